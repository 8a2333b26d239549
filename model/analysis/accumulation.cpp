#include "model/analysis/accumulation.h"

#include "model/expression/polynomial.h"

#include <algorithm>
#include <map>

namespace lw {
namespace {

using Kind = Expression::Kind;
using Operation = Reduction::Operation;

/// Whether converting from `narrow` to `wide` changes no value.
bool canRepresent(ScalarType wideType, ScalarType narrowType) {
    if (isFloating(narrowType))
        return wideType >= narrowType;
    return wideType == narrowType || (getByteSize(wideType) > getByteSize(narrowType) &&
                                      (isUnsigned(narrowType) || !isUnsigned(wideType)));
}

Expression stripWideningCasts(const Expression& value) {
    return value.kind == Kind::Cast && canRepresent(value.type, value.operands[0].type)
               ? stripWideningCasts(value.operands[0])
               : value;
}

std::optional<Operation> getReductionOperation(const Expression& node,
                                               std::size_t accumulatorIndex) {
    using enum Reduction::Operation;
    static const std::map<Operator, Operation> commutativeOperators{{Operator::Add, Add},
                                                                    {Operator::Multiply, Multiply},
                                                                    {Operator::BitAnd, And},
                                                                    {Operator::BitOr, Or},
                                                                    {Operator::BitXor, Xor}};
    static const std::map<std::string, Operation> commutativeFunctions{
        {"min", Min}, {"fmin", Min}, {"fminf", Min}, {"max", Max}, {"fmax", Max}, {"fmaxf", Max}};
    if (node.operands.size() == 3 && node.function.starts_with("fma") && accumulatorIndex == 2)
        return Add;
    if (node.operands.size() != 2 || node.kind == Kind::Element)
        return std::nullopt;
    if (const auto it = commutativeOperators.find(node.opcode); it != commutativeOperators.end())
        return it->second;
    if (const auto it = commutativeFunctions.find(node.function); it != commutativeFunctions.end())
        return it->second;
    if (accumulatorIndex == 0 && node.opcode == Operator::Subtract)
        return Add;
    if (accumulatorIndex == 0 && node.opcode == Operator::Divide && isFloating(node.type))
        return Multiply;
    return std::nullopt;
}

/// Traces the accumulator's value from its read to its stores.
class ReductionMatcher {
public:
    ReductionMatcher(const Body& body, const std::vector<Access>& accesses, std::size_t read,
                     std::size_t write)
        : body_(body), accesses_(accesses), read_(read), write_(write) {}

    std::vector<Reduction> match() {
        std::vector<Reduction> reductions;
        for (std::size_t index = 0; index < body_.size(); ++index) {
            const Assignment& assignment = body_[index];
            const bool usesAccumulator =
                dependsOnAccumulator(assignment.value) ||
                dependsOnAccumulator(assignment.condition) ||
                std::ranges::any_of(assignment.target.operands, [&](const auto& operand) {
                    return dependsOnAccumulator(operand);
                });
            if (assignment.target.kind == Kind::Local) {
                if (usesAccumulator)
                    dependentLocals_[assignment.target.index] = &assignment;
                continue;
            }
            if (assignment.target.index == write_) {
                accumulatorType_ = assignment.target.type;
                isFused_ = false;
                if (!isReductionStore(assignment))
                    return {};
                reductions.push_back({Operation::Add, index, read_, write_, isFused_});
            } else if (usesAccumulator) {
                return {};
            }
            storedArrays_.push_back(accesses_[assignment.target.index].array);
        }
        // A comparison with a value from before an earlier store could undo that store.
        if (!operation_ || (isMinOrMax() && reductions.size() > 1 && !dependentLocals_.empty()))
            return {};
        for (Reduction& reduction : reductions)
            reduction.operation = *operation_;
        return reductions;
    }

private:
    bool isMinOrMax() const { return operation_ == Operation::Min || operation_ == Operation::Max; }

    bool dependsOnAccumulator(const std::optional<Expression>& value) const {
        return value && dependsOnAccumulator(*value);
    }

    bool dependsOnAccumulator(const Expression& value) const {
        if (value.kind == Kind::Element && (value.index == read_ || value.index == write_))
            return true;
        if (value.kind == Kind::Local)
            return dependentLocals_.contains(value.index);
        return std::ranges::any_of(value.operands, [&](const Expression& operand) {
            return dependsOnAccumulator(operand);
        });
    }

    /// Returns the operand of a cast, or the definition of a local that depends on the accumulator;
    /// null for anything else.
    const Expression* getDefiningExpression(const Expression& value) const {
        if (value.kind == Kind::Cast)
            return value.operands.data();
        const auto local = dependentLocals_.find(value.index);
        return value.kind == Kind::Local && local != dependentLocals_.end() &&
                       !local->second->condition
                   ? &local->second->value
                   : nullptr;
    }

    bool unifyOperation(Operation operation) {
        operation_ = operation_.value_or(operation);
        return operation_ == operation;
    }

    bool isAccumulator(const Expression& value) const {
        if (const Expression* definition = getDefiningExpression(value))
            return canRepresent(value.type, accumulatorType_) && isAccumulator(*definition);
        return value.kind == Kind::Element && value.index == read_;
    }

    /// Storing `candidate` in the accumulator must not change the result of a comparison.
    bool isComparableCandidate(const Expression& candidate, ScalarType comparisonType) const {
        return canRepresent(comparisonType, accumulatorType_) &&
               (isFloating(accumulatorType_) ||
                canRepresent(accumulatorType_, stripWideningCasts(candidate).type));
    }

    bool isReductionStore(const Assignment& assignment) {
        if (assignment.condition && dependsOnAccumulator(*assignment.condition))
            return !dependsOnAccumulator(assignment.value) &&
                   matchMinMaxCondition(*assignment.condition, true, assignment.value);
        return isReductionChain(assignment.value) && (!isMinOrMax() || !changesOrder_);
    }

    /// Whether `value` is the accumulator combined with any number of terms.
    bool isReductionChain(const Expression& value) {
        constexpr int maxVisits = 10'000; // Locals can make a small body a huge tree.
        if (++visitCount_ > maxVisits)
            return false;
        // Integer arithmetic wraps identically in any type at least as wide; min and max need exact
        // values.
        const bool isExact = canRepresent(value.type, accumulatorType_);
        changesOrder_ |= !isExact;
        if (!isExact && (isFloating(accumulatorType_) || isFloating(value.type) ||
                         getByteSize(value.type) < getByteSize(accumulatorType_)))
            return false;
        if (const Expression* definition = getDefiningExpression(value))
            return isReductionChain(*definition);
        if (value.kind == Kind::Select)
            return isReductionSelect(value);
        if (value.operands.empty())
            return isAccumulator(value);
        const auto usesAccumulator = [&](const Expression& operand) {
            return dependsOnAccumulator(operand);
        };
        if (std::ranges::count_if(value.operands, usesAccumulator) != 1)
            return false;
        const auto accumulatorIndex = static_cast<std::size_t>(
            std::ranges::find_if(value.operands, usesAccumulator) - value.operands.begin());
        const std::optional<Operation> operation = getReductionOperation(value, accumulatorIndex);
        if (!operation || !unifyOperation(*operation))
            return false;
        if (isMinOrMax() ? !isComparableCandidate(value.operands[1 - accumulatorIndex], value.type)
                         : isFloating(value.type) != isFloating(accumulatorType_))
            return false;
        isFused_ |= value.fusedOperand.has_value() || value.operands.size() == 3;
        return isReductionChain(value.operands[accumulatorIndex]);
    }

    bool isReductionSelect(const Expression& selection) {
        const std::vector<Expression>& operands = selection.operands;
        if (!dependsOnAccumulator(operands[0]))
            return isReductionChain(operands[1]) && isReductionChain(operands[2]);
        const bool isCandidateTrueValue = isAccumulator(operands[2]);
        const Expression& candidate = operands[isCandidateTrueValue ? 1 : 2];
        return isAccumulator(operands[isCandidateTrueValue ? 2 : 1]) &&
               !dependsOnAccumulator(candidate) &&
               matchMinMaxCondition(operands[0], isCandidateTrueValue, candidate);
    }

    bool readsStoredArray(const Expression& value) const {
        return (value.kind == Kind::Element &&
                std::ranges::contains(storedArrays_, accesses_[value.index].array)) ||
               std::ranges::any_of(value.operands, [&](const Expression& operand) {
                   return readsStoredArray(operand);
               });
    }

    /// Whether `condition` equals `outcome` exactly when `candidate` is smaller (or larger) than
    /// the accumulator, optionally in conjunction with a condition that does not depend on the
    /// accumulator.
    bool matchMinMaxCondition(const Expression& condition, bool outcome,
                              const Expression& candidate) {
        if (const Expression* definition = getDefiningExpression(condition))
            return matchMinMaxCondition(*definition, outcome, candidate);
        const std::vector<Expression>& operands = condition.operands;
        const auto isZero = [](const Expression& value) {
            return stripWideningCasts(value).kind == Kind::Constant &&
                   std::visit([](auto number) { return number == 0; },
                              stripWideningCasts(value).constant);
        };
        if (condition.opcode == Operator::LogicalNot)
            return matchMinMaxCondition(operands[0], !outcome, candidate);
        if (isEquality(condition.opcode) && isZero(operands[1]))
            return matchMinMaxCondition(
                operands[0], outcome == (condition.opcode == Operator::NotEqual), candidate);
        if (condition.opcode == (outcome ? Operator::LogicalAnd : Operator::LogicalOr) ||
            (condition.kind == Kind::Select && outcome && isZero(operands[2])))
            return dependsOnAccumulator(operands[0]) != dependsOnAccumulator(operands[1]) &&
                   matchMinMaxCondition(operands[dependsOnAccumulator(operands[0]) ? 0 : 1],
                                        outcome, candidate);
        const bool isLess = isLessOrLessEqual(condition.opcode);
        if (!isRelational(condition.opcode))
            return false;
        const bool isCandidateLeft = isAccumulator(operands[1]);
        const Expression comparedValue = stripWideningCasts(operands[isCandidateLeft ? 0 : 1]);
        return isAccumulator(operands[isCandidateLeft ? 1 : 0]) &&
               getStructuralKey(comparedValue) == getStructuralKey(stripWideningCasts(candidate)) &&
               !readsStoredArray(comparedValue) &&
               isComparableCandidate(comparedValue, std::max({operands[0].type, operands[1].type,
                                                              ScalarType::Int32})) &&
               unifyOperation((isLess == isCandidateLeft) == outcome ? Operation::Min
                                                                     : Operation::Max);
    }

    const Body& body_;
    const std::vector<Access>& accesses_;
    std::size_t read_;
    std::size_t write_;
    ScalarType accumulatorType_ = ScalarType::Double;
    std::map<std::size_t, const Assignment*> dependentLocals_;
    std::vector<std::size_t> storedArrays_;
    std::optional<Operation> operation_;
    bool isFused_ = false;
    bool changesOrder_ = false;
    int visitCount_ = 0;
};

} // namespace

std::vector<Reduction> matchReductions(const Body& body, const std::vector<Access>& accesses,
                                       std::size_t read, std::size_t write) {
    return ReductionMatcher(body, accesses, read, write).match();
}

} // namespace lw
