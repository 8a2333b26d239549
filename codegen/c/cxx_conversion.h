// Rewrites the constructs of generated C that C++ lacks. The time is linear in the length of the
// code.
#pragma once

#include <set>
#include <string>
#include <string_view>

namespace lw {

/// C++ has no parameters like `double A[restrict][n]`. Each becomes a plain pointer, and a local
/// variable restores the array type. A typedef is needed since two variably modified types are
/// equal only if they have the same name. `restrict` becomes `__restrict`.
std::string convertToCxx(const std::string& code);

/// Returns `text` with `prefix` before each identifier that is in `names`.
std::string prefixIdentifiers(std::string_view text, const std::set<std::string>& names,
                              std::string_view prefix);

} // namespace lw
