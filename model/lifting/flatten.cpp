#include "model/expression/polynomial.h"
#include "model/lifting/constant_folding.h"
#include "model/lifting/exact_indices.h"
#include "model/lifting/index_widening.h"
#include "model/lifting/loop_iterations.h"
#include "model/support/errors.h"
#include "model/support/limits.h"

#include <algorithm>
#include <utility>

namespace lw {
namespace {

using Kind = Expression::Kind;

/// Thrown before a statement has added any operation, so that it can be added as an unsupported
/// construct instead.
struct LiftingFailure : std::runtime_error {
    using std::runtime_error::runtime_error;
};

struct VariableEffects {
    std::set<std::size_t> reads;
    std::set<std::size_t> writes;
    std::set<std::size_t> inductionVariables;
};

void addEffects(const Stmt& stmt, VariableEffects& effects) {
    if (stmt.target.kind == Kind::Variable)
        (stmt.kind == Stmt::Kind::Loop ? effects.inductionVariables : effects.writes)
            .insert(stmt.target.index);
    for (const Expression& subscript : stmt.target.operands)
        collectVariables(subscript, effects.reads);
    collectVariables(stmt.value, effects.reads);
    collectVariables(stmt.condition, effects.reads);
    effects.reads.insert(stmt.accessedVariables.begin(), stmt.accessedVariables.end());
    effects.writes.insert(stmt.accessedVariables.begin(), stmt.accessedVariables.end());
    for (const std::vector<Stmt>* block : {&stmt.body, &stmt.elseBody})
        for (const Stmt& nestedStmt : *block)
            addEffects(nestedStmt, effects);
}

VariableEffects collectVariableEffects(const std::vector<Stmt>& stmts) {
    VariableEffects effects;
    for (const Stmt& stmt : stmts)
        addEffects(stmt, effects);
    return effects;
}

class RoutineFlattener {
public:
    explicit RoutineFlattener(const Routine& routine) : widener_(routine, result_.parameters) {
        result_.variables = routine.variables;
        result_.preservesRounding = routine.preservesRounding;
        result_.canRestrictContext = routine.canRestrictContext;
        result_.defersDimensionInference = routine.defersDimensionInference;
        const VariableEffects effects = collectVariableEffects(routine.body);
        for (std::size_t index = 0; index < routine.variables.size(); ++index)
            if (const Variable& candidate = routine.variables[index];
                candidate.isArgument && candidate.sizes.empty() && !isFloating(candidate.type) &&
                !effects.writes.contains(index) && !effects.inductionVariables.contains(index)) {
                knownValues_[index] =
                    result_.parameters.addParameter(candidate.name, candidate.type);
                result_.parameterVariables.insert(index);
            }
        domain_ = callIsl(isl_set_from_params, result_.parameters.getContext());
        for (const Expression& assumption : routine.assumptions)
            if (const auto conditionSet = result_.parameters.toAffineCondition(
                    resolveSize(assumption), (*domain_).space()))
                result_.parameters.addAssumption(conditionSet->params());
        for (Variable& declaration : result_.variables)
            resolveVariableSizes(declaration);
        domain_ = callIsl(isl_set_from_params, result_.parameters.getContext());
        addStmts(routine.body);
    }

    FlatRoutine takeResult() { return std::move(result_); }

private:
    /// Resolves the sizes of `variable`. A one-element temporary becomes a scalar, and a size that
    /// may change becomes unknown.
    void resolveVariableSizes(Variable& variable) {
        for (std::optional<Expression>& size : variable.sizes)
            if (size)
                size = resolveSize(*size);
        const auto isOne = [](const std::optional<Expression>& size) {
            return size && Polynomial(*size).getConstant() == 1;
        };
        if (!variable.isArgument && std::ranges::all_of(variable.sizes, isOne))
            variable.sizes.clear();
        for (std::optional<Expression>& size : variable.sizes)
            if (size && !isIndexExpression(*size))
                size.reset();
    }

    /// Substitutes the variables with known values, each cast to its declared type.
    Expression substituteKnownValues(const Expression& expression) const {
        if (expression.kind == Kind::Variable &&
            expiredInductionVariables_.contains(expression.index))
            throw LiftingFailure("a read of the loop index " +
                                 result_.variables[expression.index].name + " after its loop");
        if (const auto it = knownValues_.find(expression.index);
            expression.kind == Kind::Variable && it != knownValues_.end())
            return makeCast(expression.type, it->second);
        return withResolvedOperands(expression);
    }

    /// For a size or an assumption, which does not overflow.
    Expression resolveSize(const Expression& size) {
        const Expression widenedExpression =
            widener_.widen(foldIntegerConversions(substituteKnownValues(size)));
        return result_.canRestrictContext
                   ? makeExactIndex(widenedExpression, *domain_, result_.parameters)
                   : widenedExpression;
    }

    /// Widens the subscripts in `expression`, and the conditions that decide whether they are
    /// evaluated.
    Expression withExactIndices(Expression expression) {
        if (isIndexExpression(expression))
            return widener_.dropRedundantCasts(std::move(expression));
        forEachEvaluatedSubexpression(
            expression, *domain_, result_,
            [&](Expression& subexpression, const isl::set& evaluationDomain) {
                const bool hasBooleanOperands = isLogical(subexpression.opcode);
                for (Expression& operand : subexpression.operands)
                    if (subexpression.kind == Kind::Variable)
                        operand = widener_.widenSubscript(foldIntegerConversions(operand),
                                                          evaluationDomain);
                    else if (containsKind(subexpression, Kind::Variable) &&
                             (hasBooleanOperands || (subexpression.kind == Kind::Select &&
                                                     &operand == subexpression.operands.data())))
                        operand = widenGuard(operand, evaluationDomain);
            });
        return widener_.dropRedundantCasts(std::move(expression));
    }

    /// Widens each operand of a logical operator separately, since some may not be affine.
    Expression widenGuard(Expression guard, const isl::set& evaluationDomain) {
        if (!isLogical(guard.opcode))
            return widener_.widenCondition(guard, evaluationDomain);
        if (!containsKind(guard, Kind::Variable))
            for (Expression& operand : guard.operands)
                operand = widenGuard(operand, evaluationDomain);
        return guard;
    }

    Expression withResolvedOperands(const Expression& expression) const {
        std::vector<Expression> operands;
        if (expression.kind != Kind::Variable || !result_.variables[expression.index].sizes.empty())
            for (const Expression& operand : expression.operands)
                operands.push_back(substituteKnownValues(operand));
        return withOperands(expression, std::move(operands));
    }

    void addStmts(const std::vector<Stmt>& stmts) {
        for (const Stmt& stmt : stmts)
            try {
                if (!stmt.unsupportedReason.empty())
                    throw LiftingFailure(stmt.unsupportedReason);
                if (stmt.kind == Stmt::Kind::Assign)
                    addAssignment(stmt);
                else if (stmt.kind == Stmt::Kind::Loop)
                    addLoop(stmt);
                else
                    addBranch(stmt);
            } catch (const LiftingFailure& failure) {
                addUnsupportedOperation(stmt, failure.what());
            }
    }

    Operation& addOperation(const std::string& sourceLocation) {
        return result_.operationList.emplace_back(Operation{.blockId = blockId_,
                                                            .loops = loops_,
                                                            .domain = domain_,
                                                            .guard = guard_,
                                                            .sourceLocation = sourceLocation});
    }

    void addAssignment(const Stmt& stmt) {
        const Expression value = substituteKnownValues(stmt.value);
        const Expression storedValue = withExactIndices(value);
        const Expression target = withExactIndices(withResolvedOperands(stmt.target));
        Operation& operation = addOperation(stmt.sourceLocation);
        operation.target = target;
        operation.value = storedValue;
        operation.isReduction = stmt.isReduction;
        knownValues_.erase(target.index);
        expiredInductionVariables_.erase(target.index);
        // Unbounded substitution could double the size of the expression with each assignment.
        constexpr std::size_t maxKeyLength = 2000;
        if (target.operands.empty() && !isFloating(target.type) &&
            (result_.canRestrictContext || getByteSize(target.type) >= 4) &&
            isIndexExpression(value) && getStructuralKey(value).size() < maxKeyLength)
            knownValues_[target.index] = value;
    }

    void addLoop(const Stmt& stmt) {
        const std::size_t inductionVariable = stmt.target.index;
        const VariableEffects bodyEffects = collectVariableEffects(stmt.body);
        if (bodyEffects.writes.contains(inductionVariable) ||
            bodyEffects.inductionVariables.contains(inductionVariable) ||
            result_.variables[inductionVariable].isArgument)
            throw LiftingFailure("the loop index " + result_.variables[inductionVariable].name +
                                 " is an argument or is assigned in the loop body");
        if (loops_.size() == limits::maxDimensions)
            throw LiftingFailure("loops are nested more than " +
                                 std::to_string(limits::maxDimensions) + " deep");
        const isl::set outerDomain = callIsl(isl_set_add_dims, *domain_, isl_dim_set, 1);
        const Expression initialValue = foldIntegerConversions(substituteKnownValues(stmt.value));
        invalidateKnownValues(bodyEffects);
        expiredInductionVariables_.erase(inductionVariable);
        knownValues_[inductionVariable] =
            makeVariable(Kind::Iterator, loops_.size(), ScalarType::Int64);
        widener_.setInductionVariableType(loops_.size(), stmt.target.type);
        const Expression condition = foldIntegerConversions(substituteKnownValues(stmt.condition));
        const std::optional<isl::set> iterations =
            computeLoopDomain({widener_.widen(initialValue), widener_.widen(condition), stmt.step},
                              outerDomain, result_);
        if (!iterations)
            throw LiftingFailure("the bounds of loop " + result_.variables[inductionVariable].name +
                                 " depend on data, or are not affine");
        if (!isTrue(isl_set_is_bounded(iterations->get())))
            throw LiftingFailure("loop " + result_.variables[inductionVariable].name +
                                 " may never end");
        if (!assumeBoundsFit(initialValue, condition, *iterations, stmt.step, outerDomain))
            throw LiftingFailure("the bounds of loop " + result_.variables[inductionVariable].name +
                                 " overflow their type");

        loops_.push_back({++blockId_, result_.variables[inductionVariable].name,
                          stmt.sourceLocation, stmt.step < 0, stmt.isParallel});
        for (const std::size_t privateVariable : stmt.privateVariables)
            result_.privateDepths[privateVariable] = loops_.size();
        addStmtsInDomain(*iterations, stmt.body);
        loops_.pop_back();
        knownValues_.erase(inductionVariable);
        expiredInductionVariables_.insert(inductionVariable);
    }

    bool assumeBoundsFit(const Expression& initialValue, const Expression& condition,
                         const isl::set& iterations, long step, const isl::set& outerDomain) {
        if (!widener_.mayOverflow(initialValue) && !widener_.mayOverflow(condition))
            return true;
        const isl::set testedIterations =
            getTestedIterations(UnboundedIndex(widener_.widen(initialValue)).getValue(), step,
                                iterations, outerDomain, result_.parameters);
        return widener_.assumeBoundFits(initialValue, outerDomain) &&
               widener_.assumeBoundFits(condition, testedIterations);
    }

    void addBranch(const Stmt& stmt) {
        const Expression condition = withExactIndices(widener_.widenCondition(
            foldIntegerConversions(substituteKnownValues(stmt.condition)), *domain_));
        const isl::set outerDomain = *domain_;
        if (const std::optional<isl::set> conditionSet =
                result_.parameters.toAffineCondition(condition, outerDomain.space())) {
            const auto savedState = std::pair(knownValues_, expiredInductionVariables_);
            addStmtsInDomain(outerDomain.intersect(*conditionSet).coalesce(), stmt.body);
            std::tie(knownValues_, expiredInductionVariables_) = savedState;
            addStmtsInDomain(outerDomain.subtract(*conditionSet).coalesce(), stmt.elseBody);
            invalidateKnownValues(collectVariableEffects(stmt.body));
            return;
        }
        if (result_.canRestrictContext && trySplitShortCircuitBranch(stmt))
            return;
        const std::size_t conditionVariable = result_.variables.size();
        result_.variables.push_back({"taken", ScalarType::Int32});
        result_.privateDepths[conditionVariable] = loops_.size();
        Operation& conditionAssignment = addOperation(stmt.sourceLocation);
        conditionAssignment.target =
            makeVariable(Kind::Variable, conditionVariable, ScalarType::Int32);
        conditionAssignment.value =
            isBooleanValued(condition)
                ? condition
                : makeBinary(condition, Operator::NotEqual, makeIntegerConstant(0));
        for (const bool branchValue : {true, false}) {
            guard_.emplace_back(conditionVariable, branchValue);
            addScopedStmts(branchValue ? stmt.body : stmt.elseBody);
            guard_.pop_back();
        }
    }

    /// Splits `if (j > 0 && A[j - 1] > 0)` into nested branches, since the affine operand keeps the
    /// accesses in bounds.
    bool trySplitShortCircuitBranch(const Stmt& stmt) {
        const Operator opcode = stmt.condition.opcode;
        if (!isShortCircuit(opcode))
            return false;
        Expression leftOperand = stmt.condition.operands[0];
        Stmt nestedStmt = stmt;
        nestedStmt.condition = stmt.condition.operands[1];
        while (leftOperand.opcode == opcode &&
               !isIndexExpression(substituteKnownValues(leftOperand))) {
            nestedStmt.condition =
                makeBinary(leftOperand.operands[1], opcode, nestedStmt.condition);
            leftOperand = Expression(leftOperand.operands[0]);
        }
        if (!isIndexExpression(substituteKnownValues(leftOperand)))
            return false;
        addBranch(
            opcode == Operator::LogicalAnd
                ? makeBranchStmt(leftOperand, {nestedStmt}, stmt.elseBody, stmt.sourceLocation)
                : makeBranchStmt(leftOperand, stmt.body, {nestedStmt}, stmt.sourceLocation));
        return true;
    }

    void addStmtsInDomain(const isl::set& iterations, const std::vector<Stmt>& stmts) {
        if (stmts.empty() || iterations.is_empty())
            return;
        const Set outerDomain = std::exchange(domain_, iterations);
        ++blockId_;
        addScopedStmts(stmts);
        ++blockId_;
        domain_ = outerDomain;
    }

    void addScopedStmts(const std::vector<Stmt>& stmts) {
        addStmts(stmts);
        invalidateKnownValues(collectVariableEffects(stmts));
    }

    void invalidateKnownValues(const VariableEffects& effects) {
        std::erase_if(knownValues_, [&](const auto& entry) {
            return effects.writes.contains(entry.first) ||
                   effects.inductionVariables.contains(entry.first);
        });
        expiredInductionVariables_.insert(effects.inductionVariables.begin(),
                                          effects.inductionVariables.end());
    }

    void addUnsupportedOperation(const Stmt& stmt, const std::string& reason) {
        VariableEffects effects;
        addEffects(stmt, effects);
        invalidateKnownValues(effects);
        ++blockId_;
        Operation& operation = addOperation(stmt.sourceLocation);
        ++blockId_;
        operation.unsupportedReason = reason;
        operation.writes = effects.writes;
        for (const auto& [conditionVariable, branchValue] : guard_)
            operation.reads.insert(conditionVariable);
        for (const std::size_t readVariable : effects.reads)
            if (const auto it = knownValues_.find(readVariable);
                !effects.inductionVariables.contains(readVariable) &&
                !expiredInductionVariables_.contains(readVariable) && it == knownValues_.end())
                operation.reads.insert(readVariable);
    }

    FlatRoutine result_;
    IndexWidener widener_;
    /// Variables that are functions of the iteration.
    std::map<std::size_t, Expression> knownValues_;
    /// Those of loops that have ended.
    std::set<std::size_t> expiredInductionVariables_;
    std::vector<EnclosingLoop> loops_;
    Set domain_;
    Guard guard_;
    std::size_t blockId_ = 0;
};

} // namespace

FlatRoutine flattenRoutine(const Routine& routine) {
    return RoutineFlattener(routine).takeResult();
}

void collectVariables(const Expression& expression, std::set<std::size_t>& variables) {
    if (expression.kind == Kind::Variable)
        variables.insert(expression.index);
    for (const Expression& operand : expression.operands)
        collectVariables(operand, variables);
}

} // namespace lw
