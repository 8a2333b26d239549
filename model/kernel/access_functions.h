// The array element that generated code uses for an access, and the access's textual form.
#pragma once

#include "model/kernel/kernel.h"
#include "model/polyhedral/isl_tools.h"

namespace lw {

/// Returns iteration -> element, defined at least where the access executes. Where the relation
/// gives a range, of which the original statement accesses one unknown element, the result is the
/// first of the range.
isl::pw_multi_aff getAccessFunction(const Statement& statement, const Access& access);

/// Returns `getAccessFunction` restricted to the statement's domain.
isl::map getAccessedElementMap(const Statement& statement, const Access& access);

/// Returns a text such as "A[i][j + 1]" for each access of `statement`.
std::vector<std::string> formatAccesses(const Kernel& kernel, const Statement& statement);

} // namespace lw
