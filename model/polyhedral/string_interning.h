#pragma once

#include <string>

namespace lw {

/// Returns a short identifier for `text`, for use in cache keys. Within one thread, distinct texts
/// never share an identifier; a text may get a new one after cache eviction.
std::string internString(const std::string& text);

} // namespace lw
