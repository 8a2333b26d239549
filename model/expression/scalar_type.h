#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace lw {

/// In the order of C's usual arithmetic conversions.
enum class ScalarType : std::uint8_t {
    Int8,
    UInt8,
    Int16,
    UInt16,
    Int32,
    UInt32,
    Int64,
    UInt64,
    Float,
    Double
};

constexpr bool isFloating(ScalarType type) {
    return type >= ScalarType::Float;
}

constexpr bool isUnsigned(ScalarType type) {
    return type == ScalarType::UInt8 || type == ScalarType::UInt16 || type == ScalarType::UInt32 ||
           type == ScalarType::UInt64;
}

constexpr std::size_t getByteSize(ScalarType type) {
    switch (type) {
    case ScalarType::Int8:
    case ScalarType::UInt8: return 1;
    case ScalarType::Int16:
    case ScalarType::UInt16: return 2;
    case ScalarType::Int32:
    case ScalarType::UInt32:
    case ScalarType::Float: return 4;
    default: return 8;
    }
}

constexpr std::string_view getCTypeName(ScalarType type) {
    switch (type) {
    case ScalarType::Int8: return "signed char";
    case ScalarType::UInt8: return "unsigned char";
    case ScalarType::Int16: return "short";
    case ScalarType::UInt16: return "unsigned short";
    case ScalarType::Int32: return "int";
    case ScalarType::UInt32: return "unsigned";
    case ScalarType::Int64: return "long";
    case ScalarType::UInt64: return "unsigned long";
    case ScalarType::Float: return "float";
    default: return "double";
    }
}

} // namespace lw
