// Lifts the nests that loopwright-clang has found, and binds each kernel to the file's variables.
#pragma once

#include "model/formats/c/c_source.h"
#include "model/support/json_input.h"

namespace lw {

/// Adds the kernels to `program` and `source`, and the loops that cannot be modelled to `source`.
void readNests(const Json& nests, Program& program, CSource& source);

} // namespace lw
