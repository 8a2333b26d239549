// Bodies that were lifted from LLVM IR. A JSCoP file stores them as straight-line code, in which a
// line is `TYPE OPERATION ARGUMENTS`, optionally followed by `if LINE`, and is referenced by its
// index:
//
//     f32 read 0          f32 read 1          f32 * 0 1          f32 write 2 2
//
// docs/llvm.md lists the operations. Unlike C text, this format identifies each access by its
// index.
#pragma once

#include "model/kernel/kernel.h"
#include "model/support/json_input.h"

namespace lw {

/// `fields` has one entry for each statement: either its `code`, optionally with the `accesses` and
/// `parameters` that the code's indices map to, or an `obstacle` key with the unsupported
/// construct. Sets the types of scalars, and adds a scalar for each value that Polly does not
/// model. Returns a note for each statement that keeps its synthetic body.
std::vector<std::string> readLiftedBodies(const std::vector<JsonField>& fields, Kernel& kernel);

} // namespace lw
