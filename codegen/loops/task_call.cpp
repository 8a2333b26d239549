#include "codegen/loops/task_call.h"

#include "model/expression/expression_visitors.h"
#include "model/expression/polynomial.h"

#include <algorithm>

namespace lw {
namespace {

bool mentionsVariable(const Expression& expression, const Expression& variable) {
    bool isMentioned = false;
    forEachNode(expression, [&](const Expression& node) {
        isMentioned |= node.kind == Expression::Kind::Variable && node.index == variable.index;
    });
    return isMentioned;
}

/// For an inequality, returns the value that is at least zero if and only if it holds.
std::optional<Polynomial> computeSlack(const Expression& condition) {
    if (!isRelational(condition.opcode))
        return std::nullopt;
    const std::size_t smallerOperand = isLessOrLessEqual(condition.opcode) ? 0 : 1;
    return Polynomial(condition.operands[1 - smallerOperand]) -
           Polynomial(condition.operands[smallerOperand]) -
           Polynomial(isStrictInequality(condition.opcode) ? 1 : 0);
}

std::optional<bool> findConstantOutcome(const Expression& condition) {
    if (condition.kind == Expression::Kind::Constant)
        return !equalsConstant(condition, 0);
    if (condition.opcode == Operator::Equal)
        return (Polynomial(condition.operands[0]) - Polynomial(condition.operands[1]))
            .getConstant()
            .transform([](long difference) { return difference == 0; });
    return computeSlack(condition).and_then(&Polynomial::getConstant).transform([](long slack) {
        return slack >= 0;
    });
}

/// Returns `body` under the conjunction of `conditions`.
std::vector<Stmt> addConditions(const std::vector<Expression>& conditions, std::vector<Stmt> body) {
    std::optional<Expression> conjunction;
    for (const Expression& condition : conditions) {
        const std::optional<bool> outcome = findConstantOutcome(condition);
        if (outcome == false)
            return {};
        if (!outcome)
            conjunction =
                conjunction ? makeBinary(*conjunction, Operator::LogicalAnd, condition) : condition;
    }
    if (!conjunction || body.empty())
        return body;
    return {makeBranchStmt(*conjunction, std::move(body), {}, "")};
}

class TaskCallLowering {
public:
    TaskCallLowering(const CallSite& site, const TaskIndices& indices,
                     std::vector<Expression> inductionVariables, const TaskCallContext& context)
        : site_(site), task_(site.getTask()), indices_(indices), context_(context),
          point_(std::move(inductionVariables)) {}

    /// Appends the copies for all values of the lane coordinates that `point_` does not have yet.
    void addCopies(std::vector<Stmt>& stmts) {
        const std::size_t laneIndex = point_.size() - task_.getLoopDepth();
        if (laneIndex + (task_.isVector ? 1 : 0) == task_.laneCounts.size()) {
            locals_.clear();
            return stmts.append_range(task_.isVector ? lowerVectorCopy() : lowerScalarCopy());
        }
        for (long copy = 0; copy < task_.laneCounts[laneIndex]; ++copy) {
            point_.push_back(makeIntegerConstant(copy, ScalarType::Int64));
            addCopies(stmts);
            point_.pop_back();
        }
    }

private:
    Expression evaluateAtPoint(const isl::ast_expr& expression) const {
        return convertAstExpression(
            expression,
            [&](const std::string& name) {
                const std::optional<std::size_t> position = IndexPrinter::findCoordinateIndex(name);
                return position ? point_.at(*position) : context_.variables.lowerParameter(name);
            },
            DivisionMode::Floor);
    }

    std::vector<Expression> listConjuncts(const Condition& condition) const {
        return condition ? flattenOperands(evaluateAtPoint(*condition), Operator::LogicalAnd)
                         : std::vector<Expression>();
    }

    std::vector<Stmt> lowerScalarCopy() {
        return addConditions(listConjuncts(site_.getActiveCondition()), lowerBody());
    }

    std::vector<Stmt> lowerVectorCopy() {
        const Expression lane = context_.variables.addVariable("lane", ScalarType::Int64);
        const long width = task_.laneCounts.back();
        point_.push_back(lane);
        Expression lastLane = makeIntegerConstant(width - 1);
        std::vector<Expression> uniformConditions;
        std::vector<Expression> laneConditions;
        for (const Expression& condition : listConjuncts(site_.getActiveCondition())) {
            const std::optional<Polynomial> slack = computeSlack(condition);
            const Expression bound = slack ? (*slack + Polynomial(lane)).toExpression() : lane;
            if (!mentionsVariable(condition, lane)) {
                uniformConditions.push_back(condition);
            } else if (mentionsVariable(bound, lane)) {
                laneConditions.push_back(condition);
            } else {
                uniformConditions.push_back(
                    makeBinary(bound, Operator::GreaterEqual, makeIntegerConstant(0)));
                lastLane = makeCall("min", {lastLane, bound});
            }
        }
        std::vector<Stmt> body = addConditions(laneConditions, lowerBody());
        point_.pop_back();
        if (body.empty())
            return {};
        LaneLoop& laneLoop = context_.laneLoops[lane.index];
        laneLoop.width = width;
        laneLoop.isTransfer = !task_.scheduledStatementIndex;
        for (const auto& [index, variable] : locals_)
            laneLoop.localVariables.push_back(variable.index);
        return addConditions(uniformConditions,
                             {makeLoopStmt(lane, makeIntegerConstant(0),
                                           makeBinary(lane, Operator::LessEqual, lastLane), 1,
                                           std::move(body), "")});
    }

    static Expression selectOrZero(const Expression& condition, const Expression& value) {
        return makeCast(value.type, makeSelect(condition, value, makeIntegerConstant(0)));
    }

    std::vector<Stmt> lowerBody() {
        std::vector<Stmt> stmts;
        for (const Assignment& assignment : task_.body) {
            Stmt stmt = makeAssignStmt(lowerExpression(assignment.target), {}, "");
            stmt.value = lowerExpression(assignment.value);
            std::vector<Stmt> guardedStmts{stmt};
            if (assignment.condition && assignment.target.kind == Expression::Kind::Local)
                guardedStmts.front().value =
                    selectOrZero(lowerExpression(*assignment.condition), stmt.value);
            else if (assignment.condition)
                guardedStmts = {
                    makeBranchStmt(lowerExpression(*assignment.condition), {stmt}, {}, "")};
            stmts.append_range(
                assignment.target.kind == Expression::Kind::Local
                    ? guardedStmts
                    : addConditions(listConjuncts(site_.getGuard(assignment.target.index)),
                                    guardedStmts));
        }
        return stmts;
    }

    Expression lowerExpression(const Expression& expression) {
        return rewriteExpression(removeIndexChecks(expression),
                                 [&](const Expression& node) { return lowerLeaf(node); });
    }

    Expression lowerLeaf(const Expression& node) {
        using enum Expression::Kind;
        if (node.kind == Iterator)
            return makeCast(ScalarType::Int64,
                            simplifyIndex(evaluateAtPoint(indices_.iterators[node.index])));
        if (node.kind == Parameter)
            return context_.variables.lowerParameter(site_.getKernel().parameters[node.index]);
        if (node.kind == Local) {
            const auto [entry, isNew] = locals_.try_emplace(node.index);
            if (isNew)
                entry->second = context_.variables.addVariable("t", node.type);
            return entry->second;
        }
        return node.kind == Element ? lowerElement(node) : node;
    }

    Expression lowerElement(const Expression& node) {
        const BufferReference& reference = task_.references[node.index];
        if (reference.isIndirect && !node.operands.empty())
            return context_.resolveElement(reference.bufferIndex, node.operands);
        std::vector<Expression> subscripts;
        if (site_.getBuffer(node.index).kind == TaskBuffer::Kind::Registers)
            for (const std::size_t coordinate : reference.laneCoordinates)
                subscripts.push_back(point_.at(coordinate));
        else
            for (const isl::ast_expr& subscript : indices_.subscripts[node.index])
                subscripts.push_back(simplifyIndex(evaluateAtPoint(subscript)));
        Expression element = context_.resolveElement(reference.bufferIndex, std::move(subscripts));
        if (const Condition& guard = site_.getGuard(node.index);
            guard && reference.kind == AccessKind::Read)
            return selectOrZero(evaluateAtPoint(*guard), element);
        return element;
    }

    const CallSite& site_;
    const Task& task_;
    const TaskIndices& indices_;
    const TaskCallContext& context_;
    std::vector<Expression> point_;
    std::map<std::size_t, Expression> locals_; ///< Of the current copy.
};

} // namespace

std::vector<Stmt> lowerTaskCall(const CallSite& site, const TaskIndices& indices,
                                std::vector<Expression> inductionVariables,
                                const TaskCallContext& context) {
    std::vector<Stmt> stmts;
    TaskCallLowering(site, indices, std::move(inductionVariables), context).addCopies(stmts);
    return stmts;
}

} // namespace lw
