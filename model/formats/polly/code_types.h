// The names of types in the straight-line code that loopwright-polly writes for each statement.
#pragma once

#include <array>
#include <string_view>

namespace lw {

/// In the order of ScalarType.
inline constexpr std::array<std::string_view, 10> codeTypeNames{"i8",  "u8",  "i16", "u16", "i32",
                                                                "u32", "i64", "u64", "f32", "f64"};

} // namespace lw
