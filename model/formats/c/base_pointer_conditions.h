// The export evaluates a member access such as `bias->data` before the loops. The original may
// evaluate it only under a condition, and the pointer may be invalid when that condition is false.
#pragma once

#include "model/formats/c/bindings.h"
#include "model/lifting/routine.h"

namespace lw {

/// See CKernel::basePointerConditions. A condition holds whenever `routine` dereferences the
/// pointer. It consists of the loop-invariant tests around each use, plus a null check if other
/// tests were omitted.
std::vector<std::pair<std::string, std::string>>
findBasePointerConditions(const Routine& routine, const std::vector<Binding>& bindings);

} // namespace lw
