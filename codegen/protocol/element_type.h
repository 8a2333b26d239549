#pragma once

#include "model/expression/scalar_type.h"

namespace lw {

/// Calls `visitor` with a value of the C++ type that corresponds to `type`.
template <class Visitor>
auto visitElementType(ScalarType type, const Visitor& visitor) {
    switch (type) {
    case ScalarType::Int8: return visitor(std::int8_t{});
    case ScalarType::UInt8: return visitor(std::uint8_t{});
    case ScalarType::Int16: return visitor(std::int16_t{});
    case ScalarType::UInt16: return visitor(std::uint16_t{});
    case ScalarType::Int32: return visitor(std::int32_t{});
    case ScalarType::UInt32: return visitor(std::uint32_t{});
    case ScalarType::Int64: return visitor(std::int64_t{});
    case ScalarType::UInt64: return visitor(std::uint64_t{});
    case ScalarType::Float: return visitor(float{});
    default: return visitor(double{});
    }
}

} // namespace lw
