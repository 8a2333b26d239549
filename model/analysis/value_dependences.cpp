#include "model/analysis/value_dependences.h"

#include "model/analysis/last_writes.h"
#include "model/analysis/memory_dependences.h"
#include "model/analysis/row_ranges.h"
#include "model/kernel/schedule_export.h"
#include "model/polyhedral/string_interning.h"
#include "model/polyhedral/thread_cache.h"

#include <algorithm>

namespace lw {
namespace {

/// Returns `schedule` with only `selectedIndices`, since the cost of the analysis grows with the
/// statement count.
Schedule extractSubschedule(const Schedule& schedule,
                            const std::set<std::size_t>& selectedIndices) {
    Schedule subschedule;
    for (std::size_t previousIndex = 0; const std::size_t index : selectedIndices) {
        ScheduledStatement scheduledStatement = schedule.scheduledStatements[index];
        scheduledStatement.sharedDepth = subschedule.scheduledStatements.empty()
                                             ? 0
                                             : getCommonDepth(schedule, previousIndex, index);
        subschedule.scheduledStatements.push_back(std::move(scheduledStatement));
        previousIndex = index;
    }
    return subschedule;
}

/// A range of rows of an array whose accesses use no row outside the range.
struct RowPartition {
    std::size_t array = 0;
    unsigned subscript = 0;
    RowRange rows;
    std::set<std::size_t> scheduledStatements;
};

std::vector<RowPartition> partitionRows(const Kernel& kernel, std::size_t array,
                                        unsigned subscript) {
    std::vector<std::pair<RowRange, std::size_t>> accessedRows;
    for (std::size_t index = 0; index < kernel.originalSchedule.scheduledStatements.size();
         ++index) {
        const Statement& statement =
            kernel.statements[kernel.originalSchedule.scheduledStatements[index].statement];
        for (const Access& access : statement.accesses)
            if (access.array == array)
                accessedRows.emplace_back(
                    computeRowRange(access.accessRelation, statement.domain, subscript), index);
    }
    std::ranges::sort(accessedRows, {}, [](const auto& entry) { return entry.first.first; });
    std::vector<RowPartition> partitions;
    for (const auto& [rows, scheduledStatement] : accessedRows) {
        if (partitions.empty() || !rangesOverlap(partitions.back().rows, rows))
            partitions.push_back({array, subscript, rows, {}});
        partitions.back().rows.last = std::max(partitions.back().rows.last, rows.last);
        partitions.back().scheduledStatements.insert(scheduledStatement);
    }
    return partitions;
}

Schedule reverseSchedule(const Schedule& schedule) {
    Schedule result = schedule;
    std::ranges::reverse(result.scheduledStatements);
    const std::size_t count = schedule.scheduledStatements.size();
    for (std::size_t index = 0; index < count; ++index) {
        ScheduledStatement& scheduledStatement = result.scheduledStatements[index];
        scheduledStatement.sharedDepth =
            index == 0 ? 0 : schedule.scheduledStatements[count - index].sharedDepth;
        for (LoopDimension& loopDimension : scheduledStatement.loopDimensions)
            loopDimension.scheduleFunction = (*loopDimension.scheduleFunction).neg();
    }
    return result;
}

/// Pairs each access of one partition with the last write before it in `nest`.
class PartitionFlowAnalysis {
public:
    PartitionFlowAnalysis(const Kernel& kernel, const RowPartition& partition, Schedule nest)
        : kernel_(kernel), partition_(partition), nest_(std::move(nest)), writes_(collectWrites()),
          lastWrites_(nest_, writes_) {}

    bool isSingleAssignment() const {
        std::vector<isl::set> writtenSets;
        for (const auto& [scheduledStatement, accessRelation] : writes_) {
            const isl::set writtenElements = accessRelation.range();
            if (!accessRelation.is_injective() ||
                !std::ranges::all_of(writtenSets, [&](const isl::set& earlierElements) {
                    return writtenElements.is_disjoint(earlierElements);
                }))
                return false;
            writtenSets.push_back(writtenElements);
        }
        return true;
    }

    /// For anti dependences the nest must run backwards, so that the last write is the next one.
    void appendDependences(DependenceKind kind, std::vector<DependentPairs>& dependences) const {
        const auto addAccessDependences = [&](std::size_t scheduledStatement, std::size_t access,
                                              const isl::map& accessRelation) {
            for (auto [writer, pairs] :
                 lastWrites_.findReachingWrites(scheduledStatement, accessRelation)) {
                std::size_t source = nest_.scheduledStatements[writer].statement;
                std::size_t target = nest_.scheduledStatements[scheduledStatement].statement;
                if (kind == DependenceKind::Anti) {
                    std::swap(source, target);
                    pairs = pairs.reverse();
                }
                for (const isl::map& basicMap : getBasicMaps(stripTupleNames(pairs).coalesce()))
                    dependences.push_back({source, target, partition_.array, kind, basicMap,
                                           internString(formatIslObject(basicMap)), false, access});
            }
        };
        forEachAccess(kind == DependenceKind::Output ? AccessKind::Write : AccessKind::Read,
                      addAccessDependences);
    }

private:
    LastWriteAnalysis::RelationsByStatement collectWrites() const {
        LastWriteAnalysis::RelationsByStatement result;
        forEachAccess(AccessKind::Write, [&](std::size_t scheduledStatement, std::size_t,
                                             const isl::map& accessRelation) {
            if (const auto [it, isNew] = result.try_emplace(scheduledStatement, accessRelation);
                !isNew)
                it->second = it->second.unite(accessRelation);
        });
        return result;
    }

    /// Partitions that differ only in their single row then share cached results.
    isl::map dropFixedRowSubscript(const isl::map& accessRelation) const {
        return partition_.rows.first == partition_.rows.last
                   ? callIsl(isl_map_project_out, accessRelation, isl_dim_out, partition_.subscript,
                             1)
                   : accessRelation;
    }

    /// Calls `visitor` with the scheduled statement, the access index, and iteration -> elements.
    void forEachAccess(
        AccessKind kind,
        const std::function<void(std::size_t, std::size_t, const isl::map&)>& visitor) const {
        for (std::size_t index = 0; index < nest_.scheduledStatements.size(); ++index) {
            const ScheduledStatement& scheduledStatement = nest_.scheduledStatements[index];
            const Statement& statement = kernel_.statements[scheduledStatement.statement];
            const std::vector<Access>& accesses = statement.accesses;
            for (std::size_t access = 0; access < accesses.size(); ++access)
                if (accesses[access].array == partition_.array && accesses[access].kind == kind &&
                    rangesOverlap(partition_.rows,
                                  computeRowRange(accesses[access].accessRelation, statement.domain,
                                                  partition_.subscript)))
                    visitor(index, access,
                            dropFixedRowSubscript(*accesses[access].accessRelation)
                                .intersect_domain(*scheduledStatement.instances));
        }
    }

    const Kernel& kernel_;
    const RowPartition& partition_;
    Schedule nest_;
    LastWriteAnalysis::RelationsByStatement writes_;
    LastWriteAnalysis lastWrites_;
};

using Operations = std::vector<std::optional<Reduction::Operation>>;

/// The operation by which all of the statement's writes to the array reduce, if there is one.
std::optional<Reduction::Operation>
findWriteReduction(const Statement& statement, std::size_t array, const Operations& operations) {
    std::set<std::optional<Reduction::Operation>> writeOperations;
    for (std::size_t index = 0; index < operations.size(); ++index)
        if (statement.accesses[index].array == array &&
            statement.accesses[index].kind == AccessKind::Write)
            writeOperations.insert(operations[index]);
    return writeOperations.size() == 1 ? *writeOperations.begin() : std::nullopt;
}

void markReductions(const Kernel& kernel, std::vector<DependentPairs>& dependences) {
    std::vector<Operations> operations;
    operations.reserve(kernel.statements.size());
    for (const Statement& statement : kernel.statements)
        operations.push_back(getReductionOperations(kernel, statement));
    for (DependentPairs& dependence : dependences) {
        const auto getOperation = [&](std::size_t statement, bool hasAccess) {
            return hasAccess ? operations[statement][dependence.access]
                             : findWriteReduction(kernel.statements[statement], dependence.array,
                                                  operations[statement]);
        };
        dependence.sourceReduction =
            getOperation(dependence.source, dependence.kind == DependenceKind::Anti);
        dependence.targetReduction =
            getOperation(dependence.target, dependence.kind != DependenceKind::Anti);
    }
}

/// Returns the index of the statement's read of `array`, or nullopt if there are several.
std::optional<std::size_t> findSingleRead(const Statement& statement, std::size_t array) {
    const auto isArrayRead = [&](const Access& access) {
        return access.array == array && access.kind == AccessKind::Read;
    };
    if (std::ranges::count_if(statement.accesses, isArrayRead) > 1)
        return std::nullopt;
    return std::ranges::find_if(statement.accesses, isArrayRead) - statement.accesses.begin();
}

/// If no element is written twice, every memory-based dependence is value-based. With many writers,
/// computing those is much faster than isl's dataflow analysis.
void appendMemoryDependences(const std::shared_ptr<const Kernel>& kernel, std::size_t array,
                             std::vector<DependentPairs>& dependences) {
    const auto memoryDependences = MemoryDependences::getForKernel(kernel);
    for (const DependentPairs& coarseDependence :
         memoryDependences->enumerateCoarse({.array = array})) {
        if (coarseDependence.kind == DependenceKind::Output)
            continue;
        const std::size_t reader = coarseDependence.kind == DependenceKind::Anti
                                       ? coarseDependence.source
                                       : coarseDependence.target;
        if (const std::optional<DependentPairs> exactDependence =
                memoryDependences->computeExact(coarseDependence))
            for (const isl::map& basicMap : getBasicMaps(exactDependence->pairs))
                dependences.push_back(
                    {coarseDependence.source, coarseDependence.target, array, coarseDependence.kind,
                     basicMap, internString(formatIslObject(basicMap)), false,
                     findSingleRead(kernel->statements[reader], array).value_or(0)});
    }
}

std::vector<DependentPairs>
computeValueDependences(const std::shared_ptr<const Kernel>& kernelPointer) {
    constexpr std::size_t minStatementsForShortcut = 8;
    const Kernel& kernel = *kernelPointer;
    const auto subscripts = selectRowSubscripts(kernelPointer);
    std::vector<DependentPairs> dependences;
    for (std::size_t array = 0; array < kernel.arrays.size(); ++array) {
        if (!isWritten(kernel, array))
            continue;
        const std::vector<RowPartition> partitions =
            partitionRows(kernel, array, (*subscripts)[array]);
        for (const RowPartition& partition : partitions) {
            const Schedule nest =
                extractSubschedule(kernel.originalSchedule, partition.scheduledStatements);
            const PartitionFlowAnalysis forwardAnalysis(kernel, partition, nest);
            if (partitions.size() == 1 &&
                nest.scheduledStatements.size() >= minStatementsForShortcut &&
                std::ranges::all_of(kernel.statements,
                                    [&](const Statement& statement) {
                                        return findSingleRead(statement, array).has_value();
                                    }) &&
                forwardAnalysis.isSingleAssignment()) {
                appendMemoryDependences(kernelPointer, array, dependences);
                continue;
            }
            forwardAnalysis.appendDependences(DependenceKind::Flow, dependences);
            PartitionFlowAnalysis(kernel, partition, reverseSchedule(nest))
                .appendDependences(DependenceKind::Anti, dependences);
            forwardAnalysis.appendDependences(DependenceKind::Output, dependences);
        }
    }
    markReductions(kernel, dependences);
    return dependences;
}

} // namespace

std::shared_ptr<const std::vector<DependentPairs>>
getValueDependences(const std::shared_ptr<const Kernel>& kernel) {
    thread_local ObjectCache<Kernel, std::vector<DependentPairs>> cache;
    return cache.getOrCompute(kernel, [&] { return computeValueDependences(kernel); });
}

} // namespace lw
