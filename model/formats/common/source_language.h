#pragma once

#include <cstdint>

namespace lw {

/// Selects the syntax highlighting of a text.
enum class Language : std::uint8_t { PlainText, C, LlvmIr, Mlir, Assembly };

} // namespace lw
