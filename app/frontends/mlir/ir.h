// Converts MLIR's types, attributes and affine expressions to the model's. A construct without an
// exact counterpart is rejected with an InputError that names it.
#pragma once

#include "app/frontends/mlir/arithmetic.h"
#include "model/expression/polynomial.h"

#include <mlir/IR/BuiltinOps.h>
#include <mlir/IR/IntegerSet.h>

namespace lw {

using Indices = std::vector<Expression>;

std::string getOperationName(mlir::Operation& operation);

template <class Printable>
std::string printToString(Printable printable) {
    std::string text;
    llvm::raw_string_ostream(text) << printable;
    return text;
}

/// Returns the innermost element type of a vector, memref or tensor, or else `type` itself.
NumberType getNumberType(mlir::Type type);

/// Returns the sizes of a vector type; empty for any other type.
Indices getVectorShape(mlir::Type type);

/// Throws InputError unless distinct indices address distinct elements. Dynamic strides are assumed
/// to satisfy this.
void requireInjectiveLayout(mlir::MemRefType type);

Expression makeIndexConstant(long value);
Expression convertConstant(mlir::Attribute attribute, NumberType type);

/// Returns an expression for `values[position - firstPosition]`.
Expression buildSelectTree(llvm::ArrayRef<Expression> values, const Expression& position,
                           long firstPosition = 0);

/// The largest constant that buildConstantLookup accepts, unless its elements are all equal.
inline constexpr long maxInlineElementCount = 256;

/// Returns the element of `elements` at `indices`, as a tree of selects.
Expression buildConstantLookup(mlir::DenseElementsAttr elements, const Indices& indices);

/// Reads the attribute `attributeName`, an array of integers in any of its representations.
std::vector<long> getIntegerArrayAttribute(mlir::Operation& operation, const char* attributeName);

/// Returns operand segment `groupIndex` of an operation with several variadic operand lists.
mlir::OperandRange getOperandGroup(mlir::Operation& operation, std::size_t groupIndex);

mlir::AffineMap getAffineMapAttribute(mlir::Operation& operation, const char* attributeName);

/// `operands` are the dimensions, and then the symbols.
Indices applyAffineMap(mlir::AffineMap map, const Indices& operands);
Expression buildSetCondition(mlir::IntegerSet set, const Indices& operands);

/// `function` is "min" or "max".
Expression buildMinMax(const char* function, llvm::ArrayRef<Expression> values);

/// These convert between `indices` and their `position` in row-major order.
Expression linearizeIndices(llvm::ArrayRef<Expression> indices, llvm::ArrayRef<Expression> sizes);
Indices delinearizeIndex(const Expression& position, llvm::ArrayRef<Expression> sizes);

std::optional<long> getConstantInteger(const Expression& expression);

} // namespace lw
