#pragma once

#include <functional>
#include <string>
#include <vector>

namespace lw {

/// Removes the compiler flags from the command line `arguments`, and returns them in order.
/// `takesValue` returns whether an argument is an option of this program that consumes the next
/// argument. Arguments that are not compiler flags remain, so that a misspelt option is still an
/// error.
std::vector<std::string>
extractCompilerFlags(std::vector<std::string>& arguments,
                     const std::function<bool(const std::string&)>& takesValue);

} // namespace lw
