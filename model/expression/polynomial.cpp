#include "model/expression/polynomial.h"

#include "model/support/errors.h"

#include <fmt/core.h>

#include <algorithm>
#include <climits>
#include <cstdlib>

namespace lw {
namespace {

using Kind = Expression::Kind;

constexpr std::size_t maxPolynomialTerms = 200;

template <class Predicate>
std::vector<Expression> flattenMatchingNodes(const Expression& value, const Predicate& isMatch) {
    if (!isMatch(value))
        return {value};
    std::vector<Expression> terms = flattenMatchingNodes(value.operands[0], isMatch);
    std::ranges::move(flattenMatchingNodes(value.operands[1], isMatch), std::back_inserter(terms));
    return terms;
}

} // namespace

bool equalsConstant(const Expression& expression, long value) {
    return expression.kind == Kind::Constant &&
           std::visit([&](auto number) { return number == static_cast<decltype(number)>(value); },
                      expression.constant);
}

Expression buildSum(Expression left, Expression right) {
    if (equalsConstant(left, 0))
        return right;
    return equalsConstant(right, 0) ? left
                                    : makeBinary(std::move(left), Operator::Add, std::move(right));
}

Expression buildProduct(Expression left, Expression right) {
    if (equalsConstant(left, 1) || equalsConstant(right, 0))
        return right;
    if (equalsConstant(right, 1) || equalsConstant(left, 0))
        return left;
    return makeBinary(std::move(left), Operator::Multiply, std::move(right));
}

std::string getStructuralKey(const Expression& expression) {
    std::string key = fmt::format("{}:{}:{}{}", static_cast<int>(expression.kind),
                                  static_cast<int>(expression.type), expression.index,
                                  getOperationName(expression));
    if (expression.kind == Kind::Constant)
        key +=
            std::visit([](auto value) { return fmt::format("={}", value); }, expression.constant);
    for (const Expression& operand : expression.operands)
        key += '(' + getStructuralKey(operand) + ')';
    return key;
}

std::size_t countExpressionNodes(const Expression& expression) {
    std::size_t count = 1;
    for (const Expression& operand : expression.operands)
        count += countExpressionNodes(operand);
    return count;
}

std::vector<Expression> flattenOperands(const Expression& value, Operator opcode) {
    return flattenMatchingNodes(value,
                                [&](const Expression& node) { return node.opcode == opcode; });
}

std::vector<Expression> flattenOperands(const Expression& value, const std::string& function) {
    return flattenMatchingNodes(value,
                                [&](const Expression& node) { return node.function == function; });
}

Polynomial::Polynomial(long value) {
    addTerm({}, value);
}

Polynomial::Polynomial(const Expression& expression) {
    const auto expandOperand = [&](std::size_t index) {
        return Polynomial(expression.operands[index]);
    };
    const bool isInteger = !isFloating(expression.type);
    const Operator opcode = isInteger ? expression.opcode : Operator::None;
    if (isInteger && expression.kind == Kind::Constant &&
        std::get<long>(expression.constant) != LONG_MIN) {
        addTerm({}, std::get<long>(expression.constant));
    } else if (isAdditive(opcode)) {
        *this = opcode == Operator::Add ? expandOperand(0) + expandOperand(1)
                                        : expandOperand(0) - expandOperand(1);
    } else if (opcode == Operator::Multiply) {
        *this = expandOperand(0) * expandOperand(1);
    } else if (opcode == Operator::Negate) {
        *this = Polynomial() - expandOperand(0);
    } else {
        factors_.emplace(getStructuralKey(expression), expression);
        addTerm({factors_.begin()->first}, 1);
    }
}

Polynomial Polynomial::operator+(const Polynomial& rhs) const {
    Polynomial sum = *this;
    sum.factors_.insert(rhs.factors_.begin(), rhs.factors_.end());
    for (const auto& [monomial, coefficient] : rhs.terms_)
        sum.addTerm(monomial, coefficient);
    return sum;
}

Polynomial Polynomial::operator-(const Polynomial& rhs) const {
    return *this + rhs * Polynomial(-1);
}

Polynomial Polynomial::operator*(const Polynomial& rhs) const {
    Polynomial result;
    result.factors_ = factors_;
    result.factors_.insert(rhs.factors_.begin(), rhs.factors_.end());
    for (const auto& [lhsMonomial, lhsCoefficient] : terms_)
        for (const auto& [rhsMonomial, rhsCoefficient] : rhs.terms_) {
            Monomial productMonomial;
            std::ranges::merge(lhsMonomial, rhsMonomial, std::back_inserter(productMonomial));
            result.addTerm(productMonomial, lhsCoefficient, rhsCoefficient);
        }
    return result;
}

std::optional<long> Polynomial::getConstant() const {
    if (terms_.empty())
        return 0;
    return terms_.size() == 1 && terms_.begin()->index.empty()
               ? std::optional(terms_.begin()->coefficient)
               : std::nullopt;
}

Expression Polynomial::toExpression() const {
    const auto makeConstant = [](long value) {
        return makeIntegerConstant(value, std::abs(value) >> 31 == 0 ? ScalarType::Int32
                                                                     : ScalarType::Int64);
    };
    // Positive terms come first and the constant last, as in handwritten code.
    std::vector<LinearCombination<Monomial>::Term> terms(terms_.begin(), terms_.end());
    std::ranges::sort(terms, {}, [](const auto& term) {
        return std::tuple(term.index.empty(), term.coefficient < 0, term.index);
    });
    std::optional<Expression> sum;
    for (const auto& [monomial, coefficient] : terms) {
        std::optional<Expression> term;
        if (monomial.empty() || std::abs(coefficient) != 1)
            term = makeConstant(std::abs(coefficient));
        for (const std::string& key : monomial)
            term =
                term ? makeBinary(*term, Operator::Multiply, factors_.at(key)) : factors_.at(key);
        const Expression termExpression = term.value_or(Expression());
        if (sum)
            sum = makeBinary(*sum, coefficient < 0 ? Operator::Subtract : Operator::Add,
                             termExpression);
        else
            sum = coefficient < 0 ? makeUnary(Operator::Negate, termExpression) : termExpression;
    }
    return sum.value_or(makeIntegerConstant(0));
}

std::vector<std::vector<Expression>> Polynomial::getTermFactors() const {
    std::vector<std::vector<Expression>> termFactors;
    for (const auto& [monomial, coefficient] : terms_)
        std::ranges::transform(monomial, std::back_inserter(termFactors.emplace_back()),
                               [&](const std::string& key) { return factors_.at(key); });
    return termFactors;
}

std::pair<Polynomial, Polynomial> Polynomial::divideByMonomial(const Polynomial& divisor) const {
    if (divisor.terms_.size() != 1)
        return {{}, *this};
    const auto& [factors, divisorCoefficient] = *divisor.terms_.begin();
    Polynomial quotient;
    quotient.factors_ = factors_;
    for (const auto& [monomial, coefficient] : terms_)
        if (coefficient % divisorCoefficient == 0 && std::ranges::includes(monomial, factors)) {
            Monomial quotientMonomial;
            std::ranges::set_difference(monomial, factors, std::back_inserter(quotientMonomial));
            quotient.addTerm(quotientMonomial, coefficient / divisorCoefficient);
        }
    return {quotient, *this - quotient * divisor};
}

void Polynomial::addTerm(const Monomial& monomial, long coefficient, long factor) {
    // No coefficient is LONG_MIN, so that each can be negated.
    if (terms_.addTerm(monomial, coefficient, factor) == LONG_MIN ||
        terms_.size() > maxPolynomialTerms || monomial.size() > maxPolynomialTerms)
        throw LimitExceeded(fmt::format("a subscript is too large to expand as a polynomial; the "
                                        "limits are {0} terms, degree {0} and 64-bit coefficients",
                                        maxPolynomialTerms));
}

} // namespace lw
