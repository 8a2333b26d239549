// Integer expressions in expanded polynomial form, so that strides and flat subscripts can be
// compared and delinearized.
#pragma once

#include "model/expression/expression.h"
#include "model/expression/linear_combination.h"

#include <map>

namespace lw {

/// Any subexpression other than an integer sum, difference or product is one opaque factor.
class Polynomial {
public:
    Polynomial() = default;
    explicit Polynomial(long value);

    /// Throws LimitExceeded if `expression` expands to too many terms, or a coefficient overflows.
    explicit Polynomial(const Expression& expression);

    Polynomial operator+(const Polynomial& rhs) const;
    Polynomial operator-(const Polynomial& rhs) const;
    Polynomial operator*(const Polynomial& rhs) const;
    bool operator==(const Polynomial& rhs) const { return terms_ == rhs.terms_; }

    std::optional<long> getConstant() const;
    Expression toExpression() const;

    /// Each term's factors, without its coefficient.
    std::vector<std::vector<Expression>> getTermFactors() const;

    /// Returns the quotient of the terms that `divisor` divides, and the remaining terms. `divisor`
    /// must have exactly one term; otherwise the quotient is zero.
    std::pair<Polynomial, Polynomial> divideByMonomial(const Polynomial& divisor) const;

private:
    using Monomial = std::vector<std::string>; ///< Sorted keys of `factors_`.

    /// Adds `factor * coefficient * monomial`.
    void addTerm(const Monomial& monomial, long coefficient, long factor = 1);

    LinearCombination<Monomial> terms_;
    std::map<std::string, Expression> factors_;
};

/// Whether `expression` is a constant, of any type, that equals `value`.
bool equalsConstant(const Expression& expression, long value);

// Arithmetic that folds constant operands of 0 and 1.
Expression buildSum(Expression left, Expression right);
Expression buildProduct(Expression left, Expression right);

/// Returns a string that is equal for structurally equal expressions.
std::string getStructuralKey(const Expression& expression);

std::size_t countExpressionNodes(const Expression& expression);

// These return the operands of nested applications of a binary operator or function, or `value`
// itself if it is not one.
std::vector<Expression> flattenOperands(const Expression& value, Operator opcode);
std::vector<Expression> flattenOperands(const Expression& value, const std::string& function);

} // namespace lw
