#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace lw {

/// Wraps C text to lines of at most `columnCount` characters. It breaks before the operators of the
/// lowest precedence first, and never inside a subscript, so a line with a single long operand may
/// exceed `columnCount`. Continuation lines are indented.
std::vector<std::string> wrapCode(std::string_view code, std::size_t columnCount);

} // namespace lw
