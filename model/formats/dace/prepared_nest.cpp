#include "model/formats/dace/prepared_nest.h"

#include "model/formats/dace/python_text.h"
#include "model/formats/dace/source_graph.h"
#include "model/lifting/operations.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <ranges>

namespace lw::dace {
namespace {

std::set<std::size_t> collectStmtVariables(const Stmt& stmt) {
    std::set<std::size_t> variables;
    for (const Expression* expression : {&stmt.target, &stmt.value, &stmt.condition})
        collectVariables(*expression, variables);
    return variables;
}

void forEachNestedStmt(StmtList& stmts, const std::function<void(Stmt&)>& visit) {
    for (Stmt& stmt : stmts) {
        visit(stmt);
        forEachNestedStmt(stmt.body, visit);
        forEachNestedStmt(stmt.elseBody, visit);
    }
}

void collectSubscriptVariables(const Expression& expression, std::set<std::size_t>& variables) {
    for (const Expression& operand : expression.operands)
        if (expression.kind == Expression::Kind::Variable)
            collectVariables(operand, variables);
        else
            collectSubscriptVariables(operand, variables);
}

class NestPreparer {
public:
    NestPreparer(SourceGraph& graph, std::size_t partIndex)
        : graph_(graph), context_(graph.getContext()), lowered_(context_.graph.lowered) {
        nest_.body = lowered_.routine.body[partIndex].body;
        nest_.topLevelVariables.insert_range(lowered_.localVariables[partIndex]);
    }

    PreparedNest prepare() {
        StmtList body = copyParameters();
        body.append_range(prepareStmts(std::move(nest_.body), nest_.topLevelVariables));
        nest_.body = std::move(body);
        return std::move(nest_);
    }

private:
    /// Finds the symbols. New bounds may be negative and a range cannot read data, so a parameter
    /// that is unsigned or a scalar is read through a new symbol. Returns the assignments to those.
    StmtList copyParameters() {
        std::set<std::size_t> variables;
        std::set<std::size_t> indexVariables;
        forEachNestedStmt(nest_.body, [&](const Stmt& stmt) {
            variables.merge(collectStmtVariables(stmt));
            collectSubscriptVariables(stmt.target, indexVariables);
            collectSubscriptVariables(stmt.value, indexVariables);
            if (stmt.kind != Stmt::Kind::Assign)
                indexVariables.merge(collectStmtVariables(stmt));
            if (stmt.kind == Stmt::Kind::Loop)
                nest_.symbols.insert(stmt.target.index);
            if (!stmt.unsupportedReason.empty())
                for (const auto& binding :
                     std::views::values(lowered_.getPassthroughRegion(stmt).bindings))
                    collectVariables(binding.lvalue, variables);
        });
        StmtList assignments;
        std::map<std::size_t, Expression> copies;
        for (const std::size_t variable : variables) {
            const bool isSymbol = graph_.isSymbol(variable);
            if (isSymbol)
                nest_.symbols.insert(variable);
            if (!context_.isUnsignedIndex(variable) &&
                (isSymbol || !context_.isParameter(variable) || !indexVariables.contains(variable)))
                continue;
            const Expression parameter = makeVariableReference(context_.routine, variable);
            copies[variable] = assignToSymbol(context_.routine.variables[variable].name + "_value",
                                              parameter, assignments, nest_.topLevelVariables);
        }
        forEachNestedStmt(nest_.body, [&](Stmt& stmt) {
            for (Expression* expression : {&stmt.target, &stmt.value, &stmt.condition})
                substituteInPlace(*expression, copies);
        });
        return assignments;
    }

    /// In place, so that fused operands stay as they are.
    static void substituteInPlace(Expression& expression,
                                  const std::map<std::size_t, Expression>& replacements) {
        if (expression.kind == Expression::Kind::Variable &&
            replacements.contains(expression.index))
            expression = replacements.at(expression.index);
        for (Expression& operand : expression.operands)
            substituteInPlace(operand, replacements);
    }

    /// Returns an expression that an edge can evaluate. If `value` is none, a tasklet computes it.
    Expression makeEdgeValue(const Expression& value, StmtList& stmts,
                             std::set<std::size_t>& locals) {
        std::set<std::size_t> variables;
        collectVariables(value, variables);
        if (!needsTasklet(value) && std::ranges::includes(nest_.symbols, variables))
            return value;
        Expression scalar = context_.addVariable({"value", value.type});
        locals.insert(scalar.index);
        stmts.push_back(makeAssignStmt(scalar, value, ""));
        return scalar;
    }

    Expression assignToSymbol(const std::string& name, const Expression& value, StmtList& stmts,
                              std::set<std::size_t>& locals) {
        const Expression edgeValue = makeEdgeValue(value, stmts, locals);
        Expression symbol =
            context_.addVariable({name, isFloating(value.type) ? value.type : ScalarType::Int64});
        nest_.symbols.insert(symbol.index);
        stmts.push_back(makeAssignStmt(symbol, edgeValue, ""));
        return symbol;
    }

    void makeSymbolic(Expression& value, StmtList& stmts, std::set<std::size_t>& locals) {
        if (!nest_.isSymbolic(value))
            value = assignToSymbol("index", value, stmts, locals);
    }

    StmtList prepareStmts(StmtList stmts, std::set<std::size_t>& locals) {
        StmtList result;
        for (Stmt& stmt : stmts) {
            if (!stmt.unsupportedReason.empty()) {
                prepareOpaqueStmt(stmt, result, locals);
            } else if (stmt.kind == Stmt::Kind::Branch) {
                stmt.condition = makeEdgeValue(stmt.condition, result, locals);
                stmt.body = prepareStmts(std::move(stmt.body), locals);
                stmt.elseBody = prepareStmts(std::move(stmt.elseBody), locals);
            } else if (stmt.kind == Stmt::Kind::Loop) {
                makeSymbolic(stmt.value, result, locals);
                makeSymbolic(stmt.condition.operands[1], result, locals);
                prepareLoop(stmt);
            }
            result.push_back(std::move(stmt));
        }
        return result;
    }

    void prepareOpaqueStmt(const Stmt& stmt, StmtList& stmts, std::set<std::size_t>& locals) {
        graph_.requireRoot();
        PassthroughGraph& passthrough = nest_.passthroughGraphs[stmt.sourceLocation] =
            context_.passthroughBuilder.buildGraph(stmt, context_.makeGraphName("kept"));
        for (Expression& value : std::views::values(passthrough.symbols))
            makeSymbolic(value, stmts, locals);
        for (PassthroughGraph::Connector& connector : passthrough.connectors)
            for (Expression& subscript : connector.firstElement.operands)
                makeSymbolic(subscript, stmts, locals);
    }

    void prepareLoop(Stmt& loop) {
        const std::size_t variable = loop.target.index;
        const LoweredLoop& info = lowered_.loops.at(variable);
        std::set<std::size_t>& locals = nest_.localVariables[variable];
        std::set<std::size_t> usedVariables;
        forEachNestedStmt(
            loop.body, [&](const Stmt& stmt) { usedVariables.merge(collectStmtVariables(stmt)); });
        for (const std::size_t local : info.localVariables)
            if (usedVariables.contains(local))
                locals.insert(local);
        upperBounds_[variable] = Polynomial(loop.condition.operands[1]);
        loop.body = prepareStmts(std::move(loop.body), locals);
        if (!info.carriedVariables.empty() && !markReductions(loop, info.carriedVariables))
            return;
        nest_.maps.insert(variable);
        if (!info.carriedVariables.empty())
            nest_.reductionMaps.insert(variable);
        if (!info.scheduleLoop && isBoxCopy(loop))
            nest_.copies.insert(variable);
    }

    /// Returns false, and marks nothing, unless each carried variable is only updated, and always
    /// in the same way.
    bool markReductions(Stmt& loop, const std::set<std::size_t>& carriedVariables) const {
        std::vector<Stmt*> updates;
        std::map<std::size_t, std::string> lambdas;
        std::set<std::size_t> otherVariables;
        bool isMappable = true;
        forEachNestedStmt(loop.body, [&](Stmt& stmt) {
            isMappable &= stmt.unsupportedReason.empty();
            const std::optional<Update> update =
                stmt.kind == Stmt::Kind::Assign && carriedVariables.contains(stmt.target.index) &&
                        nest_.hasSymbolicSubscripts(stmt.target)
                    ? matchUpdate(stmt)
                    : std::nullopt;
            if (!update)
                return otherVariables.merge(collectStmtVariables(stmt));
            collectVariables(update->operand, otherVariables);
            isMappable &= lambdas.try_emplace(stmt.target.index, update->lambda).first->second ==
                          update->lambda;
            updates.push_back(&stmt);
        });
        if (!isMappable ||
            std::ranges::find_first_of(carriedVariables, otherVariables) != carriedVariables.end())
            return false;
        for (Stmt* update : updates)
            update->isReduction = true;
        return true;
    }

    bool isNeverEmpty(const Stmt& loop) const {
        const Polynomial first(loop.value);
        return std::ranges::all_of(
            flattenOperands(loop.condition.operands[1], "min"), [&](const Expression& last) {
                return (Polynomial(last) - first).getConstant() >= 0 ||
                       (loop.value.kind == Expression::Kind::Variable &&
                        upperBounds_.contains(loop.value.index) &&
                        (Polynomial(last) - upperBounds_.at(loop.value.index)).getConstant() >= 0);
            });
    }

    /// Whether the subscripts of `element` are the induction variables of `loops` in order, each
    /// plus an offset, between subscripts that do not depend on them.
    bool followsLoops(const Expression& element, const std::vector<const Stmt*>& loops) const {
        auto nextLoop = loops.begin();
        for (const Expression& subscript : element.operands) {
            if (!dependsOnLoops(subscript, loops))
                continue;
            if (nextLoop == loops.end() ||
                dependsOnLoops(
                    (Polynomial(subscript) - Polynomial((*nextLoop)->target)).toExpression(),
                    loops))
                return false;
            ++nextLoop;
        }
        return nextLoop == loops.end() && nest_.hasSymbolicSubscripts(element);
    }

    static bool dependsOnLoops(const Expression& expression,
                               const std::vector<const Stmt*>& loops) {
        std::set<std::size_t> variables;
        collectVariables(expression, variables);
        return std::ranges::any_of(
            loops, [&](const Stmt* loop) { return variables.contains(loop->target.index); });
    }

    bool isBoxCopy(const Stmt& outerLoop) const {
        std::vector<const Stmt*> loops;
        const Stmt* stmt = &outerLoop;
        for (; stmt->kind == Stmt::Kind::Loop; stmt = &stmt->body.front()) {
            if (stmt->step != 1 || stmt->body.size() != 1 || !isNeverEmpty(*stmt) ||
                dependsOnLoops(stmt->value, loops) ||
                dependsOnLoops(stmt->condition.operands[1], loops))
                return false;
            loops.push_back(stmt);
        }
        const auto isPack = [&](const Expression& element) {
            return lowered_.packVariables.contains(element.index);
        };
        // A copy of an accumulator stays a loop, which lets the C++ compiler keep it in registers.
        return stmt->kind == Stmt::Kind::Assign && isPack(stmt->target) != isPack(stmt->value) &&
               std::ranges::none_of(std::array{&stmt->target, &stmt->value},
                                    [&](const Expression* element) {
                                        return lowered_.accumulatorVariables.contains(
                                            element->index);
                                    }) &&
               followsLoops(stmt->target, loops) && followsLoops(stmt->value, loops);
    }

    SourceGraph& graph_;
    ExportContext& context_;
    const LoweredParts& lowered_;
    PreparedNest nest_;
    std::map<std::size_t, Polynomial> upperBounds_; ///< By induction variable.
};

} // namespace

std::optional<Update> matchUpdate(const Stmt& assignment) {
    const Expression& value = assignment.value;
    static const std::set commutativeOperators{Operator::Add, Operator::Multiply, Operator::BitAnd,
                                               Operator::BitOr, Operator::BitXor};
    const bool isCommutative = commutativeOperators.contains(value.opcode);
    if (value.type != assignment.target.type ||
        (!isCommutative && value.opcode != Operator::Subtract && !isMinOrMax(value)))
        return std::nullopt;
    const std::string targetKey = getStructuralKey(assignment.target);
    const bool isFirst = getStructuralKey(value.operands[0]) == targetKey;
    if (!isFirst && !(isCommutative && getStructuralKey(value.operands[1]) == targetKey))
        return std::nullopt;
    const Expression operand = makeCast(value.type, value.operands[isFirst ? 1 : 0]);
    if (isMinOrMax(value))
        return Update{fmt::format("(lambda x, y: {}(x, y))", value.function), operand};
    return Update{fmt::format("(lambda x, y: (x {} y))",
                              getSpelling(isCommutative ? value.opcode : Operator::Add)),
                  isCommutative ? operand : makeUnary(Operator::Negate, operand)};
}

bool PreparedNest::isSymbolic(const Expression& index) const {
    if (isFloating(index.type) || isUnsigned(index.type))
        return false;
    if (index.kind == Expression::Kind::Variable)
        return symbols.contains(index.index);
    return (index.kind == Expression::Kind::Constant || index.opcode == Operator::Negate ||
            index.opcode == Operator::Add || index.opcode == Operator::Subtract ||
            index.opcode == Operator::Multiply || isDivisionOrFloorDivision(index) ||
            isMinOrMax(index)) &&
           hasSymbolicSubscripts(index);
}

bool PreparedNest::hasSymbolicSubscripts(const Expression& element) const {
    return std::ranges::all_of(element.operands,
                               [&](const Expression& operand) { return isSymbolic(operand); });
}

bool PreparedNest::isDataflow(const Stmt& stmt) const {
    return stmt.kind == Stmt::Kind::Assign
               ? !symbols.contains(stmt.target.index)
               : stmt.kind == Stmt::Kind::Loop && maps.contains(stmt.target.index);
}

PreparedNest prepareNest(SourceGraph& graph, std::size_t partIndex) {
    return NestPreparer(graph, partIndex).prepare();
}

} // namespace lw::dace
