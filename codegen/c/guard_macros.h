// The macros and functions that the guards of a drop-in export use.
#pragma once

#include <string>

namespace lw {

/// Returns the definitions of the guard macros that `code` uses. They may be repeated in one file.
std::string formatGuardDefinitions(const std::string& code, bool isCxx);

} // namespace lw
