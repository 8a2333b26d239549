#include "model/lifting/dynamic_loops.h"

#include "model/expression/polynomial.h"
#include "model/lifting/affine_forms.h"
#include "model/lifting/operations.h"
#include "model/lifting/stmt_visitors.h"

#include <algorithm>
#include <utility>

namespace lw {
namespace {

/// Appends conditions whose conjunction says that `condition` has the truth value `outcome`.
void collectConjuncts(const Expression& condition, bool outcome,
                      std::vector<Expression>& conjuncts) {
    if (condition.opcode == Operator::LogicalNot) {
        collectConjuncts(condition.operands[0], !outcome, conjuncts);
    } else if (condition.opcode == (outcome ? Operator::LogicalAnd : Operator::LogicalOr)) {
        for (const Expression& operand : condition.operands)
            collectConjuncts(operand, outcome, conjuncts);
    } else {
        conjuncts.push_back(makeOutcomeTest(condition, outcome));
    }
}

Expression appendConjunct(const std::optional<Expression>& conjunction, const Expression& term) {
    return conjunction ? makeBinary(*conjunction, Operator::LogicalAnd, term) : term;
}

bool referencesVariable(const Expression& expression, std::size_t variable) {
    std::set<std::size_t> variables;
    collectVariables(expression, variables);
    return variables.contains(variable);
}

std::function<Expression(const Expression&)> makeIndexSubstitution(const Stmt& loop,
                                                                   const Expression& value) {
    return [index = loop.target.index, value](const Expression& node) {
        return node.kind == Expression::Kind::Variable && node.index == index
                   ? makeCast(node.type, value)
                   : node;
    };
}

/// The loop runs while `stride` * its index < `distance`, which the loop does not change.
struct CountedCondition {
    long stride = 1;
    Expression distance;
};

std::optional<CountedCondition> matchCountedCondition(const Stmt& loop,
                                                      const Expression& condition) {
    if (!isRelational(condition.opcode) || loop.step != 1 || !equalsConstant(loop.value, 0) ||
        std::ranges::any_of(condition.operands, [](const Expression& operand) {
            return isFloating(operand.type) || isUnsigned(operand.type);
        }))
        return std::nullopt;
    const std::size_t smallerIndex = isLessOrLessEqual(condition.opcode) ? 0 : 1;
    const auto [coefficient, remainder] = (Polynomial(condition.operands[1 - smallerIndex]) -
                                           Polynomial(condition.operands[smallerIndex]) +
                                           Polynomial(isStrictInequality(condition.opcode) ? 0 : 1))
                                              .divideByMonomial(Polynomial(loop.target));
    const CountedCondition countedCondition{-coefficient.getConstant().value_or(0),
                                            remainder.toExpression()};
    bool isInvariant = !referencesVariable(countedCondition.distance, loop.target.index);
    forEachStmt(loop.body, [&](const Stmt& stmt) {
        isInvariant = isInvariant && stmt.accessedVariables.empty() &&
                      (stmt.target.kind != Expression::Kind::Variable ||
                       !referencesVariable(condition, stmt.target.index));
    });
    return isInvariant && countedCondition.stride > 0 ? std::optional(countedCondition)
                                                      : std::nullopt;
}

class DynamicLoopBounder {
public:
    DynamicLoopBounder(Routine& routine, std::size_t implicitIndexCount, long minTripLimit)
        : routine_(routine), classifier_(routine, implicitIndexCount), minTripLimit_(minTripLimit) {
        routine.body = boundLoops(std::move(routine.body));
    }

    DynamicLoops takeResult() { return std::move(result_); }

private:
    bool isAffine(const Expression& expression) const {
        return classifier_.classifyExpression(expression) <= ExpressionForm::QuasiAffine;
    }

    Expression addScalar(const char* name, ScalarType type, bool isArgument = false) {
        routine_.variables.push_back({name, type, {}, isArgument});
        return makeVariableReference(routine_, routine_.variables.size() - 1);
    }

    /// Returns `stride` times the limit.
    Expression scaleTripLimit(const Stmt& loop, long stride) {
        if (!tripLimit_) {
            tripLimit_ = addScalar(tripLimitName, ScalarType::Int32, true);
            routine_.assumptions.push_back(makeBinary(*tripLimit_, Operator::GreaterEqual,
                                                      makeIntegerConstant(minTripLimit_)));
        }
        if (!std::ranges::contains(result_.limitedLoopLocations, loop.sourceLocation))
            result_.limitedLoopLocations.push_back(loop.sourceLocation);
        return buildProduct(makeIntegerConstant(stride, ScalarType::Int64),
                            makeCast(ScalarType::Int64, *tripLimit_));
    }

    std::vector<Stmt> boundLoops(std::vector<Stmt> stmts) {
        std::vector<Stmt> result;
        for (Stmt& stmt : stmts) {
            const bool isLoop = stmt.kind == Stmt::Kind::Loop && stmt.unsupportedReason.empty();
            if (isLoop && !isAffine(stmt.value))
                countFromZero(stmt, result);
            stmt.body = boundLoops(std::move(stmt.body));
            stmt.elseBody = boundLoops(std::move(stmt.elseBody));
            if (isLoop && !isAffine(stmt.condition))
                addBoundedLoop(std::move(stmt), result);
            else
                result.push_back(std::move(stmt));
        }
        return result;
    }

    void countFromZero(Stmt& loop, std::vector<Stmt>& stmts) {
        const Expression start = addScalar("start", loop.target.type);
        stmts.push_back(makeAssignStmt(start, std::exchange(loop.value, makeIntegerConstant(0)),
                                       loop.sourceLocation));
        const auto substitution = makeIndexSubstitution(
            loop, buildSum(start, buildProduct(makeIntegerConstant(std::exchange(loop.step, 1)),
                                               loop.target)));
        loop.condition = rewriteExpression(loop.condition, substitution);
        rewriteStmts(loop.body, substitution);
    }

    void addBoundedLoop(Stmt loop, std::vector<Stmt>& stmts) {
        ++result_.loopCount;
        std::vector<Expression> conjuncts;
        collectConjuncts(loop.condition, true, conjuncts);
        if (const std::optional<CountedCondition> countedCondition =
                matchCountedCondition(loop, loop.condition)) {
            addCountedLoop(std::move(loop), *countedCondition, stmts);
            return;
        }
        const std::string location = loop.sourceLocation;
        const Expression activeFlag = addScalar("active", ScalarType::Int32);
        Expression staysActive = activeFlag;
        std::optional<Expression> affineBound;
        for (const Expression& conjunct : conjuncts)
            if (isAffine(conjunct) && referencesVariable(conjunct, loop.target.index))
                affineBound = appendConjunct(affineBound, conjunct);
            else
                staysActive = appendConjunct(staysActive, conjunct);
        stmts.push_back(makeAssignStmt(activeFlag, makeIntegerConstant(1), location));
        Stmt predicatedBody =
            makeBranchStmt(activeFlag, std::exchange(loop.body, {}), {}, location);
        loop.body.push_back(makeAssignStmt(activeFlag, staysActive, location));
        loop.body.push_back(std::move(predicatedBody));
        if (affineBound) {
            loop.condition = *affineBound;
            stmts.push_back(std::move(loop));
            return;
        }
        const Expression end = buildSum(loop.value, scaleTripLimit(loop, loop.step));
        loop.condition =
            makeBinary(loop.target, loop.step > 0 ? Operator::Less : Operator::Greater, end);
        const Expression isUnfinished =
            rewriteExpression(staysActive, makeIndexSubstitution(loop, end));
        stmts.push_back(std::move(loop));
        stmts.push_back(makeAssignStmt(
            activeFlag, makeCheckedIndex(isUnfinished, makeIntegerConstant(1)), location));
    }

    /// Its iterations do not depend on each other through a flag.
    void addCountedLoop(Stmt loop, const CountedCondition& condition, std::vector<Stmt>& stmts) {
        const Expression count = addScalar("count", ScalarType::Int64);
        const Expression distance = makeCall(
            "max", {makeCast(ScalarType::Int64, condition.distance), makeIntegerConstant(0)});
        stmts.push_back(makeAssignStmt(
            count,
            makeCheckedIndex(
                distance, buildSum(scaleTripLimit(loop, condition.stride), makeIntegerConstant(1))),
            loop.sourceLocation));
        const Expression offset =
            buildProduct(makeIntegerConstant(condition.stride, ScalarType::Int64), loop.target);
        Stmt predicatedBody = makeBranchStmt(makeBinary(offset, Operator::Less, count),
                                             std::exchange(loop.body, {}), {}, loop.sourceLocation);
        loop.body.push_back(std::move(predicatedBody));
        loop.condition = makeBinary(loop.target, Operator::Less, scaleTripLimit(loop, 1));
        stmts.push_back(std::move(loop));
    }

    Routine& routine_;
    FormClassifier classifier_;
    long minTripLimit_;
    std::optional<Expression> tripLimit_;
    DynamicLoops result_;
};

} // namespace

DynamicLoops boundDynamicLoops(Routine& routine, std::size_t implicitIndexCount,
                               long minTripLimit) {
    return DynamicLoopBounder(routine, implicitIndexCount, minTripLimit).takeResult();
}

} // namespace lw
