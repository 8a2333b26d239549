#include "model/analysis/reductions.h"

#include "model/analysis/accumulation.h"
#include "model/analysis/ordering.h"
#include "model/analysis/synthetic_bodies.h"

#include <algorithm>

namespace lw {
namespace {

/// Returns the read of the single element that `write` accesses, if no third access of the
/// iteration can alias it.
std::optional<std::size_t> findAccumulatorReadAccess(const Statement& statement,
                                                     std::size_t write) {
    const Access& writeAccess = statement.accesses[write];
    const auto readsArray = [&](const Access& otherAccess) {
        return otherAccess.array == writeAccess.array && otherAccess.kind == AccessKind::Read;
    };
    if (writeAccess.kind != AccessKind::Write || writeAccess.isIndirect ||
        std::ranges::none_of(statement.accesses, readsArray))
        return std::nullopt;
    const isl::map writeRelation =
        (*writeAccess.accessRelation).intersect_domain(*statement.domain);
    std::optional<std::size_t> read;
    for (std::size_t index = 0; index < statement.accesses.size(); ++index) {
        const Access& otherAccess = statement.accesses[index];
        if (index == write || otherAccess.array != writeAccess.array ||
            writeRelation.is_disjoint(*otherAccess.accessRelation))
            continue;
        if (read || !readsArray(otherAccess) || otherAccess.isIndirect ||
            (otherAccess.accessRelation != writeAccess.accessRelation &&
             !writeRelation.is_equal(
                 (*otherAccess.accessRelation).intersect_domain(*statement.domain))))
            return std::nullopt;
        read = index;
    }
    return read && writeRelation.is_single_valued() &&
                   (*statement.domain).is_subset(writeRelation.domain())
               ? read
               : std::nullopt;
}

bool mayReorder(const Kernel& kernel, const Statement& statement, const Access& accumulator) {
    const Array& array = kernel.arrays[accumulator.array];
    return !array.mayAlias &&
           (kernel.fastMathFlags.allowReassociation || (statement.body && !isFloating(array.type)));
}

std::vector<Reduction> findReductions(const Kernel& kernel, const Statement& statement,
                                      bool isReorderableOnly) {
    std::vector<Reduction> reductions;
    for (std::size_t write = 0; write < statement.accesses.size(); ++write)
        if (!isReorderableOnly || mayReorder(kernel, statement, statement.accesses[write]))
            if (const std::optional<std::size_t> read = findAccumulatorReadAccess(statement, write))
                reductions.append_range(matchReductions(getEffectiveBody(kernel, statement),
                                                        statement.accesses, *read, write));
    std::ranges::sort(reductions, {}, &Reduction::assignment);
    return reductions;
}

bool hasLoopCarriedOverlap(const Variant& variant, std::size_t depth, const CarriedReduction& lhs,
                           const CarriedReduction& rhs) {
    const ScheduledStatement& sourceStatement =
        variant.schedule.scheduledStatements[lhs.scheduledStatement];
    const ScheduledStatement& targetStatement =
        variant.schedule.scheduledStatements[rhs.scheduledStatement];
    const Access& sourceWrite =
        variant.kernel->statements[sourceStatement.statement].accesses[lhs.reduction.write];
    const Access& targetWrite =
        variant.kernel->statements[targetStatement.statement].accesses[rhs.reduction.write];
    if (sourceWrite.array != targetWrite.array ||
        lhs.reduction.operation != rhs.reduction.operation)
        return false;
    const isl::set pairs =
        restrictToSameLoopExecution(
            (*sourceWrite.accessRelation).apply_range((*targetWrite.accessRelation).reverse()),
            sourceStatement, targetStatement, depth)
            .wrap();
    return !pairs.is_subset(computeDependenceDistance(sourceStatement, targetStatement, depth)
                                .eq_set(makeConstantAff(pairs.space(), 0)));
}

} // namespace

std::string_view toString(const Reduction& reduction) {
    switch (reduction.operation) {
    case Reduction::Operation::Add: return reduction.isFused ? "fma" : "add";
    case Reduction::Operation::Multiply: return "multiply";
    case Reduction::Operation::Min: return "min";
    case Reduction::Operation::Max: return "max";
    case Reduction::Operation::And: return "and";
    case Reduction::Operation::Or: return "or";
    default: return "xor";
    }
}

std::vector<Reduction> findAllReductions(const Kernel& kernel, const Statement& statement) {
    return findReductions(kernel, statement, false);
}

bool isReorderable(const Kernel& kernel, const Statement& statement, const Reduction& reduction) {
    return mayReorder(kernel, statement, statement.accesses[reduction.write]);
}

std::vector<Reduction> findReorderableReductions(const Kernel& kernel, const Statement& statement) {
    return findReductions(kernel, statement, true);
}

std::vector<std::optional<Reduction::Operation>>
getReductionOperations(const Kernel& kernel, const Statement& statement) {
    std::vector<std::optional<Reduction::Operation>> operations(statement.accesses.size());
    for (const Reduction& reduction : findReorderableReductions(kernel, statement))
        operations[reduction.read] = operations[reduction.write] = reduction.operation;
    return operations;
}

std::vector<CarriedReduction> findCarriedReductions(const Variant& variant, ScheduleNode loop) {
    const Kernel& kernel = *variant.kernel;
    std::vector<CarriedReduction> loopReductions;
    for (std::size_t index = loop.begin; index < loop.end; ++index)
        for (const Reduction& reduction : findReorderableReductions(
                 kernel, kernel.statements[variant.schedule.scheduledStatements[index].statement]))
            loopReductions.push_back({index, reduction});
    const bool isParallel = getLoopDimension(variant.schedule, loop).annotations.isParallel;
    std::vector<CarriedReduction> carriedReductions;
    for (const CarriedReduction& lhs : loopReductions)
        if (std::ranges::any_of(loopReductions, [&](const CarriedReduction& rhs) {
                return (isParallel || &rhs == &lhs) &&
                       hasLoopCarriedOverlap(variant, loop.depth, lhs, rhs);
            }))
            carriedReductions.push_back(lhs);
    return carriedReductions;
}

} // namespace lw
