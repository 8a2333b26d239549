// Memory-based dependences: every pair of iterations that access the same element, at least one by
// writing. Every write is treated as a may-write, so legality is decided from these.
//
// Each dependence has a coarse form that ignores loop bounds. Large kernels have thousands of
// dependences but few distinct coarse forms. A schedule that preserves the coarse form preserves
// the exact one, which is therefore computed only when the coarse form is inconclusive.
#pragma once

#include "model/analysis/ordering.h"
#include "model/analysis/row_ranges.h"

#include <generator>
#include <map>
#include <unordered_map>

namespace lw {

/// Returns iteration -> the elements of `array` that `statement` may access with `kind`, not
/// restricted to its domain.
isl::map getMayAccessRelation(const Kernel& kernel, const Statement& statement, std::size_t array,
                              AccessKind kind);

/// Not thread-safe. Use it within a budget. Pairs are solved lazily.
class MemoryDependences {
public:
    static std::shared_ptr<const MemoryDependences>
    getForKernel(const std::shared_ptr<const Kernel>& kernel);

    explicit MemoryDependences(const std::shared_ptr<const Kernel>& kernel);
    MemoryDependences(const MemoryDependences&) = delete;
    MemoryDependences& operator=(const MemoryDependences&) = delete;

    /// Selects the dependences to enumerate.
    struct Filter {
        std::vector<bool> statements; ///< By statement: may it be an endpoint? Empty for all.
        std::optional<std::size_t> array;
        /// Called with the source and the target statement. It may reject more pairs as enumeration
        /// proceeds.
        std::function<bool(std::size_t, std::size_t)> acceptsPair;
    };

    /// Yields one coarse dependence for each source, target, array and kind. A statement's
    /// reorderable reductions are separate from its other accesses. Throws LimitExceeded if there
    /// are more than limits::maxDependences.
    std::generator<const DependentPairs&> enumerateCoarse(Filter filter) const;

    /// Returns nullopt if the loop bounds exclude every pair.
    std::optional<DependentPairs> computeExact(const DependentPairs& coarseDependence) const;

    /// Whether statements `source` and `target` have the same relative order as in the original.
    bool preservesOrder(const ScheduleIndex& otherIndex, std::size_t source,
                        std::size_t target) const;

private:
    /// All accesses of one kind that a statement makes to an array.
    struct AccessGroup {
        std::size_t statement = 0;
        Relation accessRelation;
        std::optional<Reduction::Operation> reductionOperation;
        RowRange rows;
        std::string relationId; ///< The interned text of `accessRelation`.
    };

    /// The access groups of one array that may be the sources and the targets of one kind of
    /// dependence.
    struct CandidateGroups {
        std::size_t array = 0;
        DependenceKind kind = DependenceKind::Flow;
        std::vector<const AccessGroup*> sources;
        std::vector<const AccessGroup*> targets;
    };

    struct SolvedPairs {
        OptionalPairs pairs;
        std::string cacheKey;
    };

    std::vector<CandidateGroups> collectCandidateGroups(const Filter& filter) const;
    static bool isCandidatePair(const AccessGroup& source, const AccessGroup& target,
                                const Filter& filter);
    static void checkCandidateLimit(const std::vector<CandidateGroups>& candidateGroups,
                                    const Filter& filter);
    const SolvedPairs& solveCoarse(const AccessGroup& source, const AccessGroup& target) const;
    /// Returns the pairs whose source precedes their target in the original schedule.
    const SolvedPairs& restrictToOriginalOrder(const DependentPairs& sameElementPairs) const;

    Variant originalVariant_;
    DependenceChecker checker_;
    std::map<std::pair<std::size_t, AccessKind>, std::vector<AccessGroup>>
        accessGroups_; ///< By array.
    /// Keyed by the access relations and the shared loops.
    mutable std::unordered_map<std::string, SolvedPairs> solutionCache_;
};

/// Receives an exact dependence and its violations, and returns whether to continue.
using ViolationVisitor =
    std::function<bool(const DependentPairs&, const std::vector<ViolatedPairs>&)>;

enum class DependenceSelection : std::uint8_t { All, NonReorderable, Reorderable };

/// `variant` must have its lanes expanded. If `scope` is set, only statements in it are considered.
void forEachViolatedMemoryDependence(const Variant& variant, const ViolationVisitor& visitor,
                                     std::optional<ScheduleNode> scope = {},
                                     DependenceSelection selection = DependenceSelection::All);

} // namespace lw
