#include "app/frontends/mlir/ir.h"

#include "model/expression/flat_subscripts.h"
#include "model/expression/polynomial.h"
#include "model/support/errors.h"
#include "model/support/limits.h"

#include <fmt/core.h>

#include <map>
#include <numeric>

namespace lw {
namespace {

Expression makeNarrowLiteral(long value) {
    return makeIntegerLiteral(value,
                              {std::in_range<int>(value) ? ScalarType::Int32 : ScalarType::Int64});
}

/// A remainder repeats its operand, so nested remainders grow exponentially.
Expression buildFloorRemainder(const Expression& left, const Expression& right) {
    if (countExpressionNodes(left) > limits::maxBodyTokens / 2)
        throw InputError("an affine expression that is too large");
    return makeBinary(left, Operator::Subtract,
                      makeBinary(right, Operator::Multiply, makeCall("floord", {left, right})));
}

Expression convertAffineExpr(mlir::AffineExpr expression, const Indices& operands,
                             unsigned dimensionCount) {
    using enum mlir::AffineExprKind;
    if (const auto constant = mlir::dyn_cast<mlir::AffineConstantExpr>(expression))
        return makeNarrowLiteral(constant.getValue());
    if (const auto dimension = mlir::dyn_cast<mlir::AffineDimExpr>(expression))
        return operands.at(dimension.getPosition());
    if (const auto symbol = mlir::dyn_cast<mlir::AffineSymbolExpr>(expression))
        return operands.at(dimensionCount + symbol.getPosition());
    const auto operation = mlir::cast<mlir::AffineBinaryOpExpr>(expression);
    const Expression left = makeCast(
        ScalarType::Int64, convertAffineExpr(operation.getLHS(), operands, dimensionCount));
    const Expression right = convertAffineExpr(operation.getRHS(), operands, dimensionCount);
    if (operation.getKind() == Add || operation.getKind() == Mul)
        return makeBinary(left, operation.getKind() == Add ? Operator::Add : Operator::Multiply,
                          right);
    if (getConstantInteger(right).value_or(1) <= 0)
        throw InputError("a divisor that is not positive, in " + printToString(expression));
    if (operation.getKind() == Mod)
        return buildFloorRemainder(left, right);
    return operation.getKind() == FloorDiv
               ? makeCall("floord", {left, right})
               : makeUnary(Operator::Negate,
                           makeCall("floord", {makeUnary(Operator::Negate, left), right}));
}

} // namespace

std::string getOperationName(mlir::Operation& operation) {
    return operation.getName().getStringRef().str();
}

NumberType getNumberType(mlir::Type type) {
    using enum ScalarType;
    if (const auto shapedType = mlir::dyn_cast<mlir::ShapedType>(type))
        return getNumberType(shapedType.getElementType());
    if (type.isF32() || type.isF64())
        return {type.isF32() ? Float : Double};
    if (type.isIndex())
        return {.isIndex = true};
    if (type.isSignlessInteger(1))
        return {.scalar = Int8, .isBoolean = true};
    for (const ScalarType integerType : {Int8, Int16, Int32, Int64})
        if (type.isSignlessInteger(8 * getByteSize(integerType)))
            return {integerType};
    throw InputError("the type " + printToString(type));
}

Indices getVectorShape(mlir::Type type) {
    Indices sizes;
    if (const auto vector = mlir::dyn_cast<mlir::VectorType>(type)) {
        if (vector.isScalable())
            throw InputError("the scalable type " + printToString(type));
        std::ranges::transform(vector.getShape(), std::back_inserter(sizes), makeIndexConstant);
    }
    return sizes;
}

void requireInjectiveLayout(mlir::MemRefType type) {
    llvm::SmallVector<long> strides;
    long offset = 0;
    if (type.getLayout().isIdentity())
        return;
    if (type.getStridesAndOffset(strides, offset).failed())
        throw InputError("the layout of " + printToString(type));
    std::multimap<long, long> sizeByStride;
    for (std::size_t axis = 0; axis < strides.size(); ++axis)
        if (!mlir::ShapedType::isDynamic(strides[axis]) && type.getDimSize(axis) != 1)
            sizeByStride.emplace(std::abs(strides[axis]), std::max(type.getDimSize(axis), 2L));
    double maxOffset = 0;
    for (const auto [stride, size] : sizeByStride) {
        if (static_cast<double>(stride) <= maxOffset)
            throw InputError("the overlapping layout of " + printToString(type));
        maxOffset += static_cast<double>(stride) * static_cast<double>(size - 1);
    }
}

Expression makeIndexConstant(long value) {
    return makeIntegerLiteral(value, {});
}

Expression convertConstant(mlir::Attribute attribute, NumberType type) {
    if (const auto floatAttribute = mlir::dyn_cast<mlir::FloatAttr>(attribute))
        return makeFloatingConstant(floatAttribute.getValueAsDouble(), type.scalar);
    if (const auto integerAttribute = mlir::dyn_cast<mlir::IntegerAttr>(attribute))
        return makeIntegerLiteral(integerAttribute.getValue().getSExtValue(), type);
    throw InputError("a constant that is not written out as numbers");
}

Expression buildSelectTree(llvm::ArrayRef<Expression> values, const Expression& position,
                           long firstPosition) {
    if (values.size() == 1)
        return values.front();
    const long halfCount = std::ssize(values) / 2;
    return makeSelect(
        makeBinary(position, Operator::Less, makeNarrowLiteral(firstPosition + halfCount)),
        buildSelectTree(values.take_front(halfCount), position, firstPosition),
        buildSelectTree(values.drop_front(halfCount), position, firstPosition + halfCount));
}

Expression buildConstantLookup(mlir::DenseElementsAttr elements, const Indices& indices) {
    const NumberType type = getNumberType(elements.getType());
    if (elements.isSplat() || elements.empty())
        return elements.empty() ? makeZeroLiteral(type)
                                : convertConstant(elements.getSplatValue<mlir::Attribute>(), type);
    if (elements.size() > maxInlineElementCount)
        throw InputError(fmt::format("a constant of more than {} elements (it has {})",
                                     maxInlineElementCount, elements.size()));
    Indices values;
    for (const mlir::Attribute element : elements.getValues<mlir::Attribute>())
        values.push_back(convertConstant(element, type));
    Indices sizes;
    std::ranges::transform(elements.getType().getShape(), std::back_inserter(sizes),
                           makeIndexConstant);
    return makeCast(type.scalar, buildSelectTree(values, linearizeIndices(indices, sizes)));
}

std::vector<long> getIntegerArrayAttribute(mlir::Operation& operation, const char* attributeName) {
    const mlir::Attribute array = operation.getAttr(attributeName);
    if (const auto i64Array = mlir::dyn_cast<mlir::DenseI64ArrayAttr>(array))
        return i64Array.asArrayRef().vec();
    if (const auto i32Array = mlir::dyn_cast<mlir::DenseI32ArrayAttr>(array))
        return {i32Array.asArrayRef().begin(), i32Array.asArrayRef().end()};
    std::vector<long> values;
    if (const auto elements = mlir::dyn_cast<mlir::DenseIntElementsAttr>(array))
        for (const llvm::APInt& element : elements)
            values.push_back(element.getSExtValue());
    else
        for (const mlir::Attribute element : mlir::cast<mlir::ArrayAttr>(array))
            values.push_back(mlir::cast<mlir::IntegerAttr>(element).getValue().getSExtValue());
    return values;
}

mlir::OperandRange getOperandGroup(mlir::Operation& operation, std::size_t groupIndex) {
    const std::vector<long> sizes = getIntegerArrayAttribute(operation, "operandSegmentSizes");
    return operation.getOperands().slice(
        std::reduce(sizes.begin(), sizes.begin() + static_cast<long>(groupIndex)),
        sizes.at(groupIndex));
}

mlir::AffineMap getAffineMapAttribute(mlir::Operation& operation, const char* attributeName) {
    return operation.getAttrOfType<mlir::AffineMapAttr>(attributeName).getValue();
}

Indices applyAffineMap(mlir::AffineMap map, const Indices& operands) {
    Indices results;
    for (const mlir::AffineExpr resultExpr : map.getResults()) {
        const Expression value = convertAffineExpr(resultExpr, operands, map.getNumDims());
        const std::optional<long> constant = getConstantInteger(value);
        results.push_back(constant ? makeIndexConstant(*constant) : value);
    }
    return results;
}

Expression buildSetCondition(mlir::IntegerSet set, const Indices& operands) {
    std::optional<Expression> conjunction;
    for (unsigned index = 0; index < set.getNumConstraints(); ++index) {
        const Expression constraint = makeBinary(
            convertAffineExpr(set.getConstraint(index), operands, set.getNumDims()),
            set.isEq(index) ? Operator::Equal : Operator::GreaterEqual, makeIntegerConstant(0));
        conjunction =
            conjunction ? makeBinary(*conjunction, Operator::LogicalAnd, constraint) : constraint;
    }
    return conjunction.value_or(makeIntegerConstant(1));
}

Expression buildMinMax(const char* function, llvm::ArrayRef<Expression> values) {
    if (values.empty())
        throw InputError(fmt::format("a {} with no operands", function));
    Expression result = values.front();
    for (const Expression& value : values.drop_front())
        result = makeCall(function, {result, value});
    return result;
}

Expression linearizeIndices(llvm::ArrayRef<Expression> indices, llvm::ArrayRef<Expression> sizes) {
    Expression position = makeIndexConstant(0);
    for (std::size_t axis = 0; axis < indices.size(); ++axis)
        position = buildSum(buildProduct(position, sizes[axis]), indices[axis]);
    return position;
}

Indices delinearizeIndex(const Expression& position, llvm::ArrayRef<Expression> sizes) {
    if (sizes.empty())
        return {};
    return delinearizeOffset(position, sizes.size(),
                             [&](const Expression& offset, std::size_t axis) {
                                 if (getConstantInteger(sizes[axis]) == 1)
                                     return RowAndColumn{offset, makeIndexConstant(0)};
                                 return RowAndColumn{makeCall("floord", {offset, sizes[axis]}),
                                                     buildFloorRemainder(offset, sizes[axis])};
                             });
}

std::optional<long> getConstantInteger(const Expression& expression) {
    return expression.kind == Expression::Kind::Constant && !isFloating(expression.type)
               ? std::optional(std::get<long>(expression.constant))
               : std::nullopt;
}

} // namespace lw
