#include "model/analysis/must_accesses.h"

#include "model/expression/expression_visitors.h"
#include "model/expression/polynomial.h"
#include "model/kernel/access_functions.h"
#include "model/kernel/affine_value.h"

#include <algorithm>
#include <map>

namespace lw {
namespace {

using Kind = Expression::Kind;

/// With `isStrict`, operands that C evaluates conditionally do not count.
bool evaluatesAccess(const Expression& expression, std::size_t access, bool isStrict) {
    if (expression.kind == Kind::Element && expression.index == access)
        return true;
    if (isStrict && hasGuardedOperands(expression))
        return evaluatesAccess(expression.operands[0], access, isStrict);
    return std::ranges::any_of(expression.operands, [&](const Expression& operand) {
        return evaluatesAccess(operand, access, isStrict);
    });
}

bool isUnconditionalInBody(const Statement& statement, std::size_t access) {
    return !statement.body ||
           std::ranges::any_of(*statement.body, [&](const Assignment& assignment) {
               return assignment.condition ? evaluatesAccess(*assignment.condition, access, true)
                                           : evaluatesAccess(assignment.target, access, true) ||
                                                 evaluatesAccess(assignment.value, access, true);
           });
}

/// Finds the iterations of one statement that certainly evaluate one access.
class MustAccessAnalysis {
public:
    MustAccessAnalysis(const Kernel& kernel, const Statement& statement, std::size_t access)
        : kernel_(kernel), access_(access), space_((*statement.domain).space()) {}

    isl::set findInBody(const Body& body) const {
        isl::set mustIterations = isl::set::empty(space_);
        std::map<std::string, isl::set> iterationsByCondition;
        for (const Assignment& assignment : body) {
            const isl::set evaluatingIterations =
                findInExpression(assignment.target).unite(findInExpression(assignment.value));
            if (!assignment.condition) {
                mustIterations = mustIterations.unite(evaluatingIterations);
                continue;
            }
            const Expression& condition = *assignment.condition;
            mustIterations =
                mustIterations.unite(findInExpression(condition))
                    .unite(evaluatingIterations.intersect(findOutcome(condition, true)));
            // The two arms of one branch test the same Local, which no store can change.
            const auto thenArm =
                condition.opcode == Operator::LogicalNot && !containsKind(condition, Kind::Element)
                    ? iterationsByCondition.find(getStructuralKey(condition.operands[0]))
                    : iterationsByCondition.end();
            if (thenArm != iterationsByCondition.end())
                mustIterations =
                    mustIterations.unite(evaluatingIterations.intersect(thenArm->second));
            if (!evaluatingIterations.is_empty())
                iterationsByCondition.insert_or_assign(getStructuralKey(condition),
                                                       evaluatingIterations);
        }
        return mustIterations.coalesce();
    }

private:
    /// The iterations in which `condition` certainly has the truth value `outcome`.
    isl::set findOutcome(const Expression& condition, bool outcome) const {
        if (condition.opcode == Operator::LogicalNot)
            return findOutcome(condition.operands[0], !outcome);
        if (isShortCircuit(condition.opcode)) {
            const isl::set left = findOutcome(condition.operands[0], outcome);
            const isl::set right = findOutcome(condition.operands[1], outcome);
            return (condition.opcode == Operator::LogicalAnd) == outcome ? left.intersect(right)
                                                                         : left.unite(right);
        }
        bool mayWrap = false;
        forEachNode(condition, [&](const Expression& subexpression) {
            mayWrap |= subexpression.kind == Kind::Cast || isUnsigned(subexpression.type);
        });
        const std::optional<isl::set> trueIterations =
            mayWrap ? std::nullopt : toAffineCondition(condition, kernel_.parameters, space_);
        if (!trueIterations)
            return isl::set::empty(space_);
        return outcome ? *trueIterations : trueIterations->complement();
    }

    isl::set findInExpression(const Expression& expression) const {
        if (evaluatesAccess(expression, access_, true))
            return space_.universe_set();
        isl::set mustIterations = isl::set::empty(space_);
        if (!evaluatesAccess(expression, access_, false))
            return mustIterations;
        std::vector<isl::set> operands;
        for (const Expression& operand : expression.operands) {
            isl::set operandIterations = operands.emplace_back(findInExpression(operand));
            const std::optional<bool> outcome = getGuardOutcome(expression, operands.size() - 1);
            if (outcome && !operandIterations.is_empty())
                operandIterations =
                    operandIterations.intersect(findOutcome(expression.operands[0], *outcome));
            mustIterations = mustIterations.unite(operandIterations);
        }
        if (expression.kind == Kind::Select)
            mustIterations = mustIterations.unite(operands[1].intersect(operands[2]));
        return mustIterations.coalesce();
    }

    const Kernel& kernel_;
    std::size_t access_;
    isl::space space_;
};

} // namespace

isl::map computeMustAccess(const Kernel& kernel, const Statement& statement, std::size_t access) {
    const Access& accessInfo = statement.accesses[access];
    if (accessInfo.isIndirect)
        return isl::map::empty((*accessInfo.accessRelation).space());
    const isl::map elements = getAccessedElementMap(statement, accessInfo);
    return !statement.body || isUnconditionalInBody(statement, access)
               ? elements
               : elements.intersect_domain(
                     MustAccessAnalysis(kernel, statement, access).findInBody(*statement.body));
}

bool isConditionalAccess(const Kernel& kernel, const Statement& statement, std::size_t access) {
    const Access& accessInfo = statement.accesses[access];
    return accessInfo.isIndirect || (!isUnconditionalInBody(statement, access) &&
                                     !getAccessedElementMap(statement, accessInfo)
                                          .is_subset(computeMustAccess(kernel, statement, access)));
}

bool isSafeToAccess(const Kernel& kernel, std::size_t array, const isl::set& elements,
                    AccessKind kind) {
    const Array& arrayInfo = kernel.arrays[array];
    if (arrayInfo.storage != Storage::Argument ||
        (kind == AccessKind::Read && arrayInfo.sizes.empty()))
        return true;
    isl::set unprovedElements = elements;
    for (const Statement& statement : kernel.statements)
        for (std::size_t index = 0; index < statement.accesses.size(); ++index) {
            const Access& access = statement.accesses[index];
            if (access.array != array || (kind == AccessKind::Write && access.kind != kind))
                continue;
            unprovedElements =
                unprovedElements.subtract(computeMustAccess(kernel, statement, index).range());
            if (unprovedElements.is_empty())
                return true;
        }
    return false;
}

} // namespace lw
