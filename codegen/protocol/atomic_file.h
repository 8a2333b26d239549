#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

namespace lw {

/// Atomically replaces the file at `path` with the concatenation of `chunks`. Throws an InputError
/// that names `path`.
void writeFileAtomically(const std::string& path, std::initializer_list<std::string_view> chunks);

} // namespace lw
