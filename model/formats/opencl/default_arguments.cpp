#include "model/formats/opencl/default_arguments.h"

#include "model/expression/expression_visitors.h"
#include "model/expression/polynomial.h"
#include "model/lifting/operations.h"
#include "model/lifting/stmt_visitors.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace lw {
namespace {

class DefaultArgumentInference {
public:
    DefaultArgumentInference(const Routine& routine, const Grid& grid,
                             std::map<std::string, long> givenValues)
        : routine_(routine), grid_(grid), values_(std::move(givenValues)) {
        const auto visitExpressions = [&](const std::function<void(const Expression&)>& visitor) {
            forEachStmt(routine.body, [&](const Stmt& stmt) {
                for (const Expression* expression : {&stmt.target, &stmt.value, &stmt.condition})
                    forEachNode(*expression, visitor);
            });
        };
        visitExpressions([&](const Expression& node) {
            inferFromMargins(node);
            inferFromDivisor(node);
        });
        forEachStmt(routine.body, [&](const Stmt& stmt) { inferFromLoopStep(stmt); });
        forEachStmt(routine.body, [&](const Stmt& stmt) {
            inferFromComparisons(stmt.condition, stmt.elseBody.empty(),
                                 stmt.kind == Stmt::Kind::Loop ? &stmt.target : nullptr);
        });
        const long loopBound = computeLoopBound();
        forEachStmt(routine.body, [&](const Stmt& stmt) {
            inferFromComparisons(stmt.value, false, nullptr);
            if (stmt.kind == Stmt::Kind::Loop)
                assignDefault(stmt.condition,
                              isOneDimensional() && countWorkItems(stmt.condition) > 1
                                  ? computeGridStrideSize(grid_.countWorkItems())
                                  : loopBound);
        });
        visitExpressions([&](const Expression& node) {
            if (node.kind == Expression::Kind::Variable && !node.operands.empty())
                inferFromStrides(node.operands.front());
        });
        for (std::size_t index = 0; index < routine.variables.size(); ++index)
            assignDefault(makeVariableReference(routine, index), 1);
    }

    std::map<std::string, long> takeValues() { return std::move(values_); }

private:
    /// The number of elements or loop iterations that the defaults aim to stay below.
    static constexpr long maxDefaultVolume = 1L << 24;

    bool isOneDimensional() const { return grid_.countWorkItems() == grid_.getGlobalSize(0); }

    /// In a one-dimensional launch, the work-items may cover an entire matrix, so the width is
    /// capped.
    long getMatrixWidth() const {
        constexpr long maxWidth = 4096;
        return isOneDimensional() ? std::min(grid_.getGlobalSize(0), maxWidth)
                                  : grid_.getGlobalSize(0);
    }

    /// The greatest number of nested loops whose bounds have no value yet.
    int countOpenLoops(const std::vector<Stmt>& stmts) const {
        int depth = 0;
        for (const Stmt& stmt : stmts) {
            const bool isOpen =
                stmt.kind == Stmt::Kind::Loop &&
                std::ranges::any_of(getUsedVariables(stmt.condition), [&](std::size_t index) {
                    return isParameter(index) && !values_.contains(routine_.variables[index].name);
                });
            depth = std::max({depth, countOpenLoops(stmt.body) + (isOpen ? 1 : 0),
                              countOpenLoops(stmt.elseBody)});
        }
        return depth;
    }

    long computeLoopBound() const {
        constexpr long minLoopBound = 4;
        const double iterationsPerWorkItem =
            static_cast<double>(maxDefaultVolume) / static_cast<double>(grid_.countWorkItems());
        const long bound = std::lround(
            std::pow(iterationsPerWorkItem, 1.0 / std::max(1, countOpenLoops(routine_.body))));
        return isOneDimensional() ? std::min(getMatrixWidth(), std::max(bound, minLoopBound))
                                  : getMatrixWidth();
    }

    bool isParameter(std::size_t index) const {
        const Variable& variable = routine_.variables[index];
        return variable.isArgument && variable.sizes.empty() && !isFloating(variable.type);
    }

    static std::set<std::size_t> getUsedVariables(const Expression& expression) {
        std::set<std::size_t> variables;
        collectVariables(expression, variables);
        return variables;
    }

    bool usesOnlyParameters(const Expression& expression) const {
        return std::ranges::all_of(getUsedVariables(expression),
                                   [&](std::size_t index) { return isParameter(index); });
    }

    void assignDefault(const Expression& expression, long value) {
        for (const std::size_t index : getUsedVariables(expression))
            if (isParameter(index))
                values_.try_emplace(routine_.variables[index].name, value);
    }

    /// The number of work-items along the IDs that `expression` uses.
    long countWorkItems(const Expression& expression) const {
        const std::set<std::size_t> variables = getUsedVariables(expression);
        long workItemCount = 1;
        for (std::size_t axis = 0; axis < firstLocalId; ++axis)
            if (variables.contains(grid_.groupCounts[axis] > 1 ? axis : firstLocalId + axis))
                workItemCount *= grid_.getGlobalSize(axis);
        return workItemCount;
    }

    /// In `id / width`, the work-items cover a square.
    void inferFromDivisor(const Expression& node) {
        if (!isDivision(node.opcode) || isFloating(node.type) ||
            !usesOnlyParameters(node.operands[1]))
            return;
        if (const long workItemCount = countWorkItems(node.operands[0]); workItemCount > 1)
            assignDefault(node.operands[1], getSquareSide(workItemCount));
    }

    /// An argument that only multiplies the loop's index is its step, which passes over the
    /// elements of the other work-items.
    void inferFromLoopStep(const Stmt& loop) {
        if (loop.kind != Stmt::Kind::Loop)
            return;
        std::map<std::size_t, int> useCounts;
        std::set<std::size_t> factors;
        forEachNode(loop.condition, [&](const Expression& node) {
            if (node.kind == Expression::Kind::Variable)
                ++useCounts[node.index];
            if (node.opcode == Operator::Multiply &&
                getUsedVariables(node).contains(loop.target.index))
                collectVariables(node, factors);
        });
        const bool usesLocalId = useCounts.contains(firstLocalId);
        for (const std::size_t index : factors)
            if (useCounts[index] == 1)
                assignDefault(makeVariableReference(routine_, index),
                              std::max(countWorkItems(loop.condition),
                                       usesLocalId ? grid_.localSizes[0] : 1));
    }

    /// Each work-item of a grid-stride loop takes several elements.
    static long computeGridStrideSize(long workItemCount) {
        constexpr long maxElementsPerWorkItem = 16;
        return workItemCount *
               std::clamp(maxDefaultVolume / workItemCount, 1L, maxElementsPerWorkItem);
    }

    static long getSquareSide(long area) {
        return static_cast<long>(std::bit_floor(static_cast<unsigned long>(std::sqrt(area))));
    }

    static Polynomial expandWithoutCasts(const Expression& expression) {
        return Polynomial(rewriteExpression(expression, [](const Expression& node) {
            return node.kind == Expression::Kind::Cast ? node.operands[0] : node;
        }));
    }

    static bool isSubtracted(const std::vector<Expression>& factors, const Polynomial& polynomial) {
        Polynomial monomial(1);
        for (const Expression& factor : factors)
            monomial = monomial * Polynomial(factor);
        return polynomial.divideByMonomial(monomial).first.getConstant().value_or(1) < 0;
    }

    /// In `(256 - 2 * halo) * group`, `halo` must stay small whatever else it bounds.
    void inferFromMargins(const Expression& node) {
        if (node.opcode != Operator::Multiply || isFloating(node.type) || countWorkItems(node) == 1)
            return;
        for (const Expression& stride : node.operands) {
            const Polynomial polynomial =
                usesOnlyParameters(stride) ? expandWithoutCasts(stride) : Polynomial();
            for (const auto terms = polynomial.getTermFactors(); const auto& factors : terms)
                if (terms.size() > 1 && isSubtracted(factors, polynomial))
                    for (const Expression& factor : factors)
                        assignDefault(factor, 1);
        }
    }

    /// Makes `bound` about `value`: in `size - offset`, only `size` gets it, and in `width *
    /// height` the factors share it.
    void assignUpperBound(const Expression& bound, long value) {
        const Polynomial polynomial = expandWithoutCasts(bound);
        for (const std::vector<Expression>& factors : polynomial.getTermFactors()) {
            long remainingValue = isSubtracted(factors, polynomial) ? 1 : value;
            std::vector<Expression> openFactors;
            for (const Expression& factor : factors)
                if (factor.kind == Expression::Kind::Variable && isParameter(factor.index) &&
                    values_.contains(routine_.variables[factor.index].name))
                    remainingValue /= std::max(1L, values_[routine_.variables[factor.index].name]);
                else if (usesOnlyParameters(factor) || factors.size() == 1)
                    openFactors.push_back(factor);
            if (openFactors.size() > 1)
                remainingValue = getSquareSide(remainingValue);
            for (const Expression& factor : openFactors)
                assignDefault(factor, std::max(1L, remainingValue));
        }
    }

    /// Infers upper bounds of IDs. If `expression` must hold for any work to be done (`mustHold`),
    /// the k in `id > k` is not a size. `loopIndex` is set if it is the condition of a loop.
    void inferFromComparisons(const Expression& expression, bool mustHold,
                              const Expression* loopIndex) {
        const Operator opcode = expression.opcode;
        if (!isRelational(opcode) && expression.function != "min") {
            for (const Expression& operand : expression.operands)
                inferFromComparisons(operand, mustHold && opcode == Operator::LogicalAnd,
                                     loopIndex);
            return;
        }
        for (const std::size_t operandIndex : {0U, 1U}) {
            const Expression& index = expression.operands[1 - operandIndex];
            const long workItemCount = countWorkItems(index);
            if (workItemCount == 1 || isFloating(index.type) ||
                (mustHold && isLessOrLessEqual(opcode) != (operandIndex == 1)))
                continue;
            const bool isGridStride = loopIndex != nullptr && isOneDimensional() &&
                                      getUsedVariables(index).contains(loopIndex->index);
            assignUpperBound(expression.operands[operandIndex],
                             isGridStride ? computeGridStrideSize(workItemCount) : workItemCount);
        }
    }

    /// In `a[stride * k + id]`, a row has an element for each work-item.
    void inferFromStrides(const Expression& subscript) {
        forEachNode(subscript, [&](const Expression& node) {
            if (node.opcode != Operator::Multiply)
                return;
            for (const std::size_t operandIndex : {0U, 1U})
                if (const Expression& row = node.operands[1 - operandIndex];
                    usesOnlyParameters(node.operands[operandIndex]) && !usesOnlyParameters(row))
                    assignDefault(node.operands[operandIndex],
                                  countWorkItems(row) == 1 && countWorkItems(subscript) > 1
                                      ? grid_.getGlobalSize(0)
                                      : getMatrixWidth());
        });
    }

    const Routine& routine_;
    const Grid& grid_;
    std::map<std::string, long> values_;
};

} // namespace

std::map<std::string, long> inferDefaultArguments(const Routine& workItem, const Grid& grid,
                                                  const std::map<std::string, long>& givenValues) {
    return DefaultArgumentInference(workItem, grid, givenValues).takeValues();
}

} // namespace lw
