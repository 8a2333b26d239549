#include "model/lifting/tile_strides.h"

#include "model/expression/polynomial.h"

#include <numeric>

namespace lw {
namespace {

/// Calls `visit` on each use of `variable`, together with its constant factor if it has one.
void forEachScaledUse(Expression& expression, std::size_t variable,
                      const std::function<void(Expression& use, long factor)>& visit) {
    const auto isVariable = [&](const Expression& operand) {
        return operand.kind == Expression::Kind::Variable && operand.index == variable;
    };
    if (isVariable(expression))
        return visit(expression, 1);
    if (expression.opcode == Operator::Multiply && isVariable(expression.operands[1]) &&
        !isFloating(expression.type))
        if (const std::optional<long> factor = Polynomial(expression.operands[0]).getConstant())
            return visit(expression, *factor);
    for (Expression& operand : expression.operands)
        forEachScaledUse(operand, variable, visit);
}

void forEachScaledUse(std::vector<Stmt>& stmts, std::size_t variable,
                      const std::function<void(Expression& use, long factor)>& visit) {
    for (Stmt& stmt : stmts) {
        for (Expression* expression : {&stmt.target, &stmt.value, &stmt.condition})
            forEachScaledUse(*expression, variable, visit);
        forEachScaledUse(stmt.body, variable, visit);
        forEachScaledUse(stmt.elseBody, variable, visit);
    }
}

/// Returns `scale * bound`. An upper bound may be up to `scale - 1` above that.
Expression scaleLoopBound(const Expression& bound, long scale, bool isUpperBound) {
    if (isMinOrMax(bound))
        return makeCall(bound.function, {scaleLoopBound(bound.operands[0], scale, isUpperBound),
                                         scaleLoopBound(bound.operands[1], scale, isUpperBound)});
    const Polynomial polynomial(bound);
    for (const std::vector<Expression>& factors : polynomial.getTermFactors()) {
        if (!isUpperBound || factors.size() != 1)
            continue;
        // isl uses `/` only where the dividend is not negative.
        const Expression& quotient = factors.front();
        if ((quotient.opcode == Operator::Divide || quotient.function == "floord") &&
            equalsConstant(quotient.operands[1], scale) &&
            polynomial.divideByMonomial(Polynomial(quotient)).first.getConstant() == 1)
            return (Polynomial(quotient.operands[0]) +
                    (polynomial - Polynomial(quotient)) * Polynomial(scale))
                .toExpression();
    }
    return (polynomial * Polynomial(scale)).toExpression();
}

} // namespace

void scaleTileLoop(Stmt& loop) {
    long scale = 0;
    forEachScaledUse(loop.body, loop.target.index,
                     [&](Expression&, long factor) { scale = std::gcd(scale, factor); });
    if (scale <= 1)
        return;
    forEachScaledUse(loop.body, loop.target.index, [&](Expression& use, long factor) {
        use = (Polynomial(loop.target) * Polynomial(factor / scale)).toExpression();
    });
    loop.value = scaleLoopBound(loop.value, scale, false);
    loop.condition.operands[1] = scaleLoopBound(loop.condition.operands[1], scale, true);
    loop.step *= scale;
}

} // namespace lw
