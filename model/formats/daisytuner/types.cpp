#include "model/formats/daisytuner/types.h"

#include "model/expression/tokens.h"
#include "model/support/limits.h"
#include "model/support/text.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace lw::daisytuner {
namespace {

using enum ScalarType;

constexpr long lastPrimitiveCode = 18;
constexpr std::array<PrimitiveType, 11> primitiveTypes{{{2, Int8},
                                                        {3, Int16},
                                                        {4, Int32},
                                                        {5, Int64},
                                                        {9, UInt32},
                                                        {10, UInt64},
                                                        {14, Float},
                                                        {15, Double},
                                                        {1, Int8, true},
                                                        {7, UInt8},
                                                        {8, UInt16}}};

bool isZeroOrOne(const Expression& value) {
    if (value.kind == Expression::Kind::Constant)
        return !isFloating(value.type) && (std::get<long>(value.constant) & ~1L) == 0;
    if (value.kind == Expression::Kind::Cast)
        return isZeroOrOne(value.operands[0]);
    return isBooleanValued(value);
}

/// Casts `value` to `type`. A constant is folded if the cast preserves its value or only rounds it.
Expression castWithConstantFolding(ScalarType type, Expression value) {
    if (value.kind != Expression::Kind::Constant)
        return makeCast(type, std::move(value));
    const double number = std::visit(
        [](auto constantValue) { return static_cast<double>(constantValue); }, value.constant);
    if (type == Double)
        return makeFloatingConstant(number, type);
    if (type == Float && std::isfinite(static_cast<float>(number)))
        return makeFloatingConstant(static_cast<float>(number), type);
    if (type == Int64 && !isFloating(value.type))
        return makeIntegerConstant(std::get<long>(value.constant), type);
    return makeCast(type, std::move(value));
}

void readElementType(const JsonField& field, DataType& type) {
    const std::string& kind = field["type"].getString();
    if (kind != "scalar") {
        type.unsupportedReason = "has a type that involves " + quoteExcerpt(kind);
        return;
    }
    const long code = readInteger(field["primitive_type"]);
    if (code < 0 || code > lastPrimitiveCode)
        field["primitive_type"].throwInputError(std::to_string(code) + " is not a primitive type");
    const auto* it = std::ranges::find(primitiveTypes, code, &PrimitiveType::code);
    if (it != primitiveTypes.end())
        type.elementType = *it;
    else if (code != 0 || type.kind != DataType::Kind::Pointer)
        type.unsupportedReason =
            "has primitive type " + std::to_string(code) + ", which Loopwright cannot compute with";
}

std::optional<Expression> parseNamedLiteral(std::string_view name) {
    const auto divideByZero = [](double dividend) {
        return makeBinary(makeFloatingConstant(dividend, Double), Operator::Divide,
                          makeFloatingConstant(0, Double));
    };
    if (name == "true" || name == "True" || name == "false" || name == "False")
        return makeIntegerConstant(name.size() == 4 ? 1 : 0);
    if (name == "INFINITY" || name == "inf")
        return divideByZero(1);
    if (name == "NAN" || name == "nan")
        return divideByZero(0);
    return std::nullopt;
}

} // namespace

Expression PrimitiveType::convertValue(Expression value) const {
    if (isBoolean)
        return isZeroOrOne(value)
                   ? value
                   : makeBinary(std::move(value), Operator::NotEqual, makeIntegerConstant(0));
    return castWithConstantFolding(storageType, std::move(value));
}

PrimitiveType toPrimitiveType(ScalarType type) {
    return *std::ranges::find(primitiveTypes, type, &PrimitiveType::storageType);
}

Expression castToUnsigned(Expression value) {
    switch (value.type) {
    case Int8: return makeCast(UInt8, std::move(value));
    case Int16: return makeCast(UInt16, std::move(value));
    case Int32: return makeCast(UInt32, std::move(value));
    case Int64: return makeCast(UInt64, std::move(value));
    default: return value;
    }
}

bool DataType::hasSameRowSizes(const DataType& otherType) const {
    return kind != Kind::Tensor && std::ranges::equal(rowSizes, otherType.rowSizes, {},
                                                      &JsonField::getValue, &JsonField::getValue);
}

DataType readType(const JsonField& field) {
    DataType type;
    JsonField innerType = field;
    const std::string& kind = field["type"].getString();
    if (kind == "pointer") {
        type.kind = DataType::Kind::Pointer;
        if (!field.hasKey("pointee_type"))
            return type;
        innerType = field["pointee_type"];
    } else if (kind == "array") {
        type.kind = DataType::Kind::Array;
        type.length = field["num_elements"];
        innerType = field["element_type"];
    } else if (kind == "tensor") {
        type.kind = DataType::Kind::Tensor;
        type.tensor = field;
        field["shape"].checkElementCount(limits::maxDimensions);
        if (field["strides"].getElements().size() != field["shape"].getElements().size())
            field["strides"].throwInputError("must have one stride per dimension of the shape");
        innerType = field["element_type"];
    }
    for (; innerType["type"].getString() == "array"; innerType = innerType["element_type"])
        type.rowSizes.push_back(innerType["num_elements"]);
    readElementType(innerType, type);
    return type;
}

Expression readLiteral(const JsonField& text, const DataType& type) {
    const std::string reason =
        "the constant " + quoteExcerpt(text.getString()) + " is not understood";
    std::string_view digits = trimWhitespace(text.getString());
    const bool isNegative = digits.starts_with('-');
    digits.remove_prefix(isNegative ? 1 : 0);
    if (digits.empty())
        text.throwInputError("is not a constant");
    if (!type.elementType || type.kind == DataType::Kind::Pointer)
        throw UnsupportedConstruct(reason);
    std::optional<Expression> value = parseNamedLiteral(digits);
    try {
        if (digits.ends_with("LL"))
            digits.remove_suffix(1);
        if (!value)
            value = parseNumberLiteral(std::string(digits));
    } catch (const InputError&) {
        throw UnsupportedConstruct(reason);
    }
    if (isNegative && value->operands.empty() && !isUnsigned(value->type))
        std::visit([](auto& constantValue) { constantValue = -constantValue; }, value->constant);
    else if (isNegative)
        value = makeUnary(Operator::Negate, *value);
    return type.elementType->convertValue(*value);
}

} // namespace lw::daisytuner
