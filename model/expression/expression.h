// A statement's body as a typed expression tree. It contains no text from an input file: operators
// and functions come from fixed tables, and every name is an index.
#pragma once

#include "model/expression/operator.h"
#include "model/expression/scalar_type.h"

#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace lw {

struct Expression {
    enum class Kind : std::uint8_t {
        Constant,
        /// `index` is an access of the statement. If that covers a range of
        /// elements, the operands may give the accessed element's subscripts.
        Element,
        Local,     ///< `index` is one of the body's local variables.
        Iterator,  ///< `index` is one of the statement's iterators.
        Parameter, ///< `index` is one of the kernel's parameters.
        Variable,  ///< Only in a Routine, where `index` is one of its variables.
        Unary,
        Binary,
        Select,
        Cast,
        Call,
    };

    Kind kind = Kind::Constant;
    ScalarType type = ScalarType::Int32;
    Operator opcode = Operator::None; ///< Set if and only if `kind` is Unary or Binary.
    std::string function;             ///< Set if and only if `kind` is Call.
    std::size_t index = 0;
    std::variant<long, double> constant;
    std::vector<Expression> operands;
    /// For a sum or difference: the operand whose multiplication is contracted into an FMA.
    std::optional<std::size_t> fusedOperand;
};

struct Assignment {
    Expression target; ///< An Element, or a Local, which is assigned exactly once.
    Expression value;
    std::optional<Expression> condition;
};

/// The assignments execute in order.
using Body = std::vector<Assignment>;

// These throw InputError if C has no such operator.
Operator parseUnaryOperator(std::string_view spelling);
Operator parseBinaryOperator(std::string_view spelling);

// These follow C's rules for types, and throw InputError where C would reject the operands.
Expression makeIntegerConstant(long value, ScalarType type = ScalarType::Int32);
Expression makeFloatingConstant(double value, ScalarType type);
Expression makeVariable(Expression::Kind kind, std::size_t index, ScalarType type);
Expression makeUnary(Operator opcode, Expression operand);
Expression makeBinary(Expression left, Operator opcode, Expression right);
Expression makeSelect(Expression condition, Expression trueValue, Expression falseValue);
Expression makeCast(ScalarType type, Expression operand);

/// A pure function of math.h, or min, max, abs or floord. Unlike a sum with a `fusedOperand`, fma
/// rounds once in every build.
Expression makeCall(const std::string& function, std::vector<Expression> arguments);

/// Whether the root of `expression` is a call of a math.h function that reports errors in errno.
bool maySetErrno(const Expression& expression);

/// The representation of `value` as an integer of the same size. Only generated code uses it.
Expression bitCastToInteger(Expression value);
inline constexpr std::string_view bitCastName = "float_bits";

/// Returns `index` with a run-time check that 0 <= `index` < `size`.
Expression makeCheckedIndex(Expression index, Expression size);
inline constexpr std::string_view indexCheckName = "checked_index";
Expression removeIndexChecks(const Expression& expression);

/// Returns `expression` with new `operands`; its type and FMA contraction are recomputed.
Expression withOperands(const Expression& expression, std::vector<Expression> operands);

/// Applies `rewriter` to each subexpression in post-order.
Expression rewriteExpression(const Expression& expression,
                             const std::function<Expression(const Expression&)>& rewriter);

bool containsKind(const Expression& expression, Expression::Kind kind);

/// Whether `expression` can only be 0 or 1.
bool isBooleanValued(const Expression& expression);

/// Returns the spelling of the operator or the name of the function, for printing. Empty for the
/// other kinds.
std::string_view getOperationName(const Expression& expression);

/// Whether `expression` is a call of min or max.
bool isMinOrMax(const Expression& expression);

/// Whether `expression` is `/`, `%` or a call of floord.
bool isDivisionOrFloorDivision(const Expression& expression);

/// Whether the first operand decides which of the others are evaluated, as in `?:`, `&&` and `||`.
bool hasGuardedOperands(const Expression& expression);

/// Returns the truth value that the first operand must have for operand `operandIndex` to be
/// evaluated, or nullopt if that operand is always evaluated.
std::optional<bool> getGuardOutcome(const Expression& expression, std::size_t operandIndex);

/// Returns `condition` if `outcome` is true, else `!condition`.
Expression makeOutcomeTest(const Expression& condition, bool outcome);

} // namespace lw
