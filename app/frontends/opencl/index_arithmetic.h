// Translates integer instructions to arithmetic that the lifter can analyze. An operand or a result
// equals the signed value of its bits, whatever its C type. Where that requires wrapping, the
// expression has a cast, which the lifter drops for the sizes at which nothing wraps.
#pragma once

#include "model/expression/polynomial.h"

#include <llvm/Analysis/ScalarEvolution.h>

namespace lw {

/// Returns nullopt if `instruction` has no simpler form than the corresponding C operator.
std::optional<Expression>
translateIndexArithmetic(llvm::Instruction& instruction,
                         const std::function<Expression(llvm::Value*)>& translateValue,
                         llvm::ScalarEvolution& scalarEvolution);

/// Omits a multiplication by one.
Expression multiplyByConstant(Expression value, long factor);

/// Whether `expression` multiplies two non-constant operands.
bool hasNonlinearProduct(const Expression& expression);

/// Builds a select with the common terms of both arms factored out: `w * y + (c ? x - 1 : x)`.
Expression buildFactoredSelect(Expression condition, Expression thenValue, Expression elseValue);

Expression negateCondition(const Expression& condition);

} // namespace lw
