// The array sizes of a JSCoP file, which Polly prints as LLVM's scalar evolution expressions.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace lw {

/// Translates a size such as "(-1 + (sext i32 %n to i64))<nsw>" to isl's syntax. Returns nullopt
/// unless `text` is a sum of products of integers and `parameters`. isl decides whether the result
/// is affine, and whether its parentheses match.
std::optional<std::string> translateLlvmSize(const std::string& text,
                                             const std::vector<std::string>& parameters);

} // namespace lw
