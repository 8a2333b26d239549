// The types of containers and edges.
#pragma once

#include "model/expression/expression.h"
#include "model/formats/daisytuner/format_version.h"

namespace lw::daisytuner {

/// A `primitive_type`. Bool is stored in a signed byte.
struct PrimitiveType {
    long code = 0;
    ScalarType storageType = ScalarType::Int8;
    bool isBoolean = false;

    Expression convertValue(Expression value) const;
};

PrimitiveType toPrimitiveType(ScalarType type);

/// Reinterprets the bits of `value` as unsigned.
Expression castToUnsigned(Expression value);

struct DataType {
    enum class Kind : std::uint8_t { Scalar, Array, Pointer, Tensor };

    Kind kind = Kind::Scalar;
    /// Nullopt for an opaque pointer or an unsupported type.
    std::optional<PrimitiveType> elementType;
    std::optional<JsonField> length; ///< Of an array's outermost dimension.
    std::vector<JsonField> rowSizes; ///< Of the remaining dimensions.
    std::optional<JsonField> tensor; ///< With shape, strides and offset.
    std::string unsupportedReason;   ///< Such as "is a structure".

    bool hasSameRowSizes(const DataType& otherType) const;
};

DataType readType(const JsonField& field);

/// Parses the `text` of a constant node, or of a tasklet's input in the 2025 format.
Expression readLiteral(const JsonField& text, const DataType& type);

} // namespace lw::daisytuner
