#include "model/lifting/grouping.h"

#include "model/expression/expression_visitors.h"
#include "model/expression/polynomial.h"

#include <algorithm>
#include <ranges>
#include <span>

namespace lw {
namespace {

using Kind = Expression::Kind;
using OperationBlock = std::span<const Operation>;

std::set<std::size_t> collectReadVariables(const Operation& operation) {
    std::set<std::size_t> reads = operation.reads;
    collectVariables(operation.value, reads);
    for (const Expression& subscript : operation.target.operands)
        collectVariables(subscript, reads);
    for (const auto& [conditionVariable, branchValue] : operation.guard)
        reads.insert(conditionVariable);
    return reads;
}

std::vector<OperationBlock> splitIntoBlocks(const std::vector<Operation>& operationList) {
    std::vector<OperationBlock> blocks;
    for (auto start = operationList.begin(); start != operationList.end();
         start += std::ssize(blocks.back()))
        blocks.emplace_back(
            start, std::find_if(start, operationList.end(), [&](const Operation& operation) {
                return operation.blockId != start->blockId;
            }));
    return blocks;
}

/// The guards under which one variable has been assigned so far.
class DefinitionGuards {
public:
    void addGuard(Guard guard) {
        // A variable that is assigned in both arms of a branch is defined after the branch.
        while (!guard.empty()) {
            Guard oppositeGuard = guard;
            oppositeGuard.back().second = !oppositeGuard.back().second;
            if (!guards_.contains(oppositeGuard))
                break;
            guard.pop_back();
        }
        guards_.insert(guard);
    }

    bool coversGuard(Guard guard) const {
        while (!guards_.contains(guard) && !guard.empty())
            guard.pop_back();
        return guards_.contains(guard);
    }

private:
    std::set<Guard> guards_;
};

/// Returns, for each variable, whether it is a scalar that is only read after an assignment in the
/// same block.
std::vector<bool> findLocals(const FlatRoutine& operations,
                             const std::vector<OperationBlock>& blocks) {
    std::vector<bool> isLocal;
    isLocal.reserve(operations.variables.size());
    for (const Variable& declaration : operations.variables)
        isLocal.push_back(!declaration.isArgument && declaration.sizes.empty());
    for (const OperationBlock block : blocks) {
        std::map<std::size_t, DefinitionGuards> definitions;
        for (const Operation& operation : block) {
            for (const std::size_t readVariable : collectReadVariables(operation))
                isLocal[readVariable] =
                    isLocal[readVariable] && definitions[readVariable].coversGuard(operation.guard);
            for (const std::size_t writtenVariable : operation.writes)
                isLocal[writtenVariable] = false;
            if (operation.unsupportedReason.empty())
                definitions[operation.target.index].addGuard(operation.guard);
        }
    }
    return isLocal;
}

/// Splits `block` after each store at which no local is live.
std::vector<OperationGroup> splitIntoGroups(OperationBlock block,
                                            const std::vector<bool>& isLocal) {
    std::vector<OperationGroup> groups;
    std::set<std::size_t> liveLocals;
    for (const Operation& operation : block | std::views::reverse) {
        const bool isStore =
            !operation.unsupportedReason.empty() || !isLocal[operation.target.index];
        if (!isStore && !liveLocals.contains(operation.target.index))
            continue;
        if (isStore && liveLocals.empty())
            groups.emplace_back();
        groups.back().operations.push_back(&operation);
        if (!isStore && operation.guard.empty())
            liveLocals.erase(operation.target.index);
        std::ranges::copy_if(collectReadVariables(operation),
                             std::inserter(liveLocals, liveLocals.end()),
                             [&](std::size_t readVariable) { return isLocal[readVariable]; });
    }
    std::ranges::reverse(groups);
    for (OperationGroup& group : groups)
        std::ranges::reverse(group.operations);
    return groups;
}

/// Converts `group` to SSA form: each assignment to a local scalar defines a new Local, numbered by
/// its index in the body.
Body buildSsaBody(const OperationGroup& group, const FlatRoutine& operations,
                  const std::vector<bool>& isLocal) {
    Body body;
    std::map<std::size_t, Expression> latestDefinitions;
    const auto renameUses = [&](const Expression& expression) {
        return rewriteExpression(expression, [&](const Expression& subexpression) {
            return subexpression.kind == Kind::Variable && isLocal[subexpression.index]
                       ? latestDefinitions.at(subexpression.index)
                       : subexpression;
        });
    };
    for (const Operation* operation : group.operations) {
        std::optional<Expression> condition;
        for (const auto& [conditionVariable, branchValue] : operation->guard) {
            const Expression conditionValue = renameUses(makeVariable(
                Kind::Variable, conditionVariable, operations.variables[conditionVariable].type));
            const Expression guardTerm =
                branchValue ? conditionValue : makeUnary(Operator::LogicalNot, conditionValue);
            condition =
                condition ? makeBinary(*condition, Operator::LogicalAnd, guardTerm) : guardTerm;
        }
        const Expression& target = operation->target;
        if (!isLocal[target.index]) {
            body.push_back({renameUses(target), renameUses(operation->value), condition});
            continue;
        }
        Expression value = makeCast(target.type, renameUses(operation->value));
        if (condition)
            value = makeSelect(*condition, std::move(value),
                               latestDefinitions.contains(target.index)
                                   ? latestDefinitions.at(target.index)
                                   : makeIntegerConstant(0));
        body.push_back(
            {latestDefinitions[target.index] = makeVariable(Kind::Local, body.size(), target.type),
             std::move(value)});
    }
    return body;
}

template <class Visitor>
void forEachAssignmentOperand(Assignment& assignment, const Visitor& visit) {
    visit(assignment.value);
    for (Expression& subscript : assignment.target.operands)
        visit(subscript);
    if (assignment.condition)
        visit(*assignment.condition);
}

/// Whether the value is a floating-point product, or becomes one once its selections are resolved.
bool canFuseIntoSum(const Expression& value) {
    if (value.opcode == Operator::Negate)
        return canFuseIntoSum(value.operands[0]);
    if (value.kind == Kind::Select)
        return canFuseIntoSum(value.operands[1]) || canFuseIntoSum(value.operands[2]);
    return isFloating(value.type) && value.opcode == Operator::Multiply;
}

/// Replaces each selection on the condition with key `knownKey` by its first arm. A selection that
/// separates a product from a sum (`isSummand`) stays, since it keeps the two from being fused.
Expression resolveSelections(const Expression& value, const std::string& knownKey, bool isSummand) {
    if (value.kind == Kind::Select && getStructuralKey(value.operands[0]) == knownKey &&
        !(isSummand && canFuseIntoSum(value.operands[1])))
        return makeCast(value.type, resolveSelections(value.operands[1], knownKey, isSummand));
    const bool isSum = isPlusOrMinus(value.opcode) && (value.kind == Kind::Binary || isSummand);
    std::vector<Expression> operands;
    operands.reserve(value.operands.size());
    for (const Expression& operand : value.operands)
        operands.push_back(resolveSelections(operand, knownKey, isSum));
    return withOperands(value, std::move(operands));
}

/// Removes from `value` the selections that are decided by `condition` or by one of its leading
/// conjuncts.
Expression simplifyUnderCondition(const Expression& condition, const Expression& value) {
    Expression simplifiedValue = resolveSelections(value, getStructuralKey(condition), false);
    return condition.opcode == Operator::LogicalAnd
               ? simplifyUnderCondition(condition.operands[0], simplifiedValue)
               : simplifiedValue;
}

void dropDecidedSelections(Assignment& assignment) {
    if (const std::optional<Expression> condition = assignment.condition) {
        assignment.value = simplifyUnderCondition(*condition, assignment.value);
        assignment.target = simplifyUnderCondition(*condition, assignment.target);
    } else if (std::vector<Expression>& selectOperands = assignment.value.operands;
               assignment.value.kind == Kind::Select) {
        selectOperands[1] = simplifyUnderCondition(selectOperands[0], selectOperands[1]);
    }
}

/// Whether `assignment` stores `local` unchanged, so that it cannot be fused into a sum.
bool isPlainStore(const Assignment& assignment, std::size_t local) {
    return assignment.target.kind != Kind::Local && assignment.value.kind == Kind::Local &&
           assignment.value.index == local;
}

/// Whether inlining `definition` into `user` could make a call that sets errno conditional.
bool wouldSkipLibraryCall(const Assignment& definition, const Assignment& user) {
    bool setsErrno = false;
    forEachEvaluatedNode(definition, [&](const Expression& subexpression) {
        setsErrno |= maySetErrno(subexpression);
    });
    bool isConditional = user.condition.has_value();
    forEachEvaluatedNode(user, [&](const Expression& subexpression) {
        isConditional |= hasGuardedOperands(subexpression);
    });
    return setsErrno && isConditional;
}

/// Inlines each local that has a single use, unless a store lies between its definition and that
/// use.
Body inlineLocals(Body body, bool preservesRounding) {
    std::vector<std::vector<std::size_t>> users(body.size());
    for (std::size_t index = 0; index < body.size(); ++index)
        forEachAssignmentOperand(body[index], [&](const Expression& expression) {
            rewriteExpression(expression, [&](const Expression& subexpression) {
                if (subexpression.kind == Kind::Local)
                    users[subexpression.index].push_back(index);
                return subexpression;
            });
        });
    const auto isStore = [](const Assignment& assignment) {
        return assignment.target.kind != Kind::Local;
    };
    constexpr std::size_t maxInlinedNodeCount = 100;
    std::vector<Expression> replacements(body.size());
    Body result;
    std::size_t localCount = 0;
    for (std::size_t index = 0; index < body.size(); ++index) {
        Assignment assignment = body[index];
        forEachAssignmentOperand(assignment, [&](Expression& expression) {
            expression = rewriteExpression(expression, [&](const Expression& subexpression) {
                return subexpression.kind == Kind::Local ? replacements[subexpression.index]
                                                         : subexpression;
            });
        });
        dropDecidedSelections(assignment);
        if (!isStore(assignment)) {
            const auto definitionPosition = body.begin() + static_cast<long>(index);
            const bool isInlinable =
                users[index].size() == 1 &&
                (!preservesRounding || !canFuseIntoSum(assignment.value) ||
                 isPlainStore(body[users[index][0]], index)) &&
                (!preservesRounding || !wouldSkipLibraryCall(assignment, body[users[index][0]])) &&
                std::none_of(definitionPosition, body.begin() + static_cast<long>(users[index][0]),
                             isStore);
            if (users[index].empty() ||
                (isInlinable && countExpressionNodes(assignment.value) <= maxInlinedNodeCount)) {
                replacements[index] = makeCast(assignment.target.type, assignment.value);
                continue;
            }
            assignment.target.index = localCount++;
            replacements[index] = assignment.target;
        }
        result.push_back(std::move(assignment));
    }
    return result;
}

} // namespace

std::vector<OperationGroup> groupOperations(const FlatRoutine& operations) {
    const std::vector<OperationBlock> blocks = splitIntoBlocks(operations.operationList);
    const std::vector<bool> isLocal = findLocals(operations, blocks);
    std::vector<OperationGroup> groups;
    for (const OperationBlock block : blocks)
        for (OperationGroup& group : splitIntoGroups(block, isLocal)) {
            if (group.operations.front()->unsupportedReason.empty())
                group.body = inlineLocals(buildSsaBody(group, operations, isLocal),
                                          operations.preservesRounding);
            groups.push_back(std::move(group));
        }
    return groups;
}

} // namespace lw
