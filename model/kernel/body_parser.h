#pragma once

#include "model/kernel/kernel.h"

namespace lw {

/// Parses C assignments, such as `C[i][j] += A[i][k] * B[k][j];`, as the body of `statement`.
/// Throws InputError, with the column, unless they perform exactly the statement's accesses.
Body parseBody(const Kernel& kernel, const Statement& statement, std::string_view text);

} // namespace lw
