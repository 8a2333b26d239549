#pragma once

#include <string_view>

namespace lw {

inline constexpr std::string_view utf8ByteOrderMark = "\xEF\xBB\xBF";

/// The length of the UTF-8 byte-order mark with which `text` starts; zero if it has none.
constexpr std::size_t getByteOrderMarkLength(std::string_view text) {
    return text.starts_with(utf8ByteOrderMark) ? utf8ByteOrderMark.size() : 0;
}

} // namespace lw
