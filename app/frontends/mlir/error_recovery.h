// MLIR's parser stops at its first error. To read the rest of a file, the construct that has the
// error is overwritten in a copy of the text, so that all other bytes keep their offsets:
//
//     %b = acme.barrier %a : tensor<4xf32>   =>   %b = "_"():()->      tensor<4xf32>
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace lw {

/// The first byte, and the byte after the last.
using ByteRange = std::pair<long, long>;

/// The name of the operation that stands for one which could not be parsed.
inline constexpr const char* placeholderOperationName = "_";

struct MaskedText {
    enum class Kind : std::uint8_t { Operation, Function, Other };

    Kind kind = Kind::Other;
    ByteRange range;
    std::string functionName; ///< For a Function.
};

/// Overwrites the construct around `errorOffset`: an operation in a function if `mayMaskOperation`
/// and its result type is evident, or else the function or other module-level construct. An unknown
/// operation around functions becomes a `module`. Returns nullopt if there is no such construct.
std::optional<MaskedText> maskConstruct(std::string& text, long errorOffset, bool mayMaskOperation);

} // namespace lw
