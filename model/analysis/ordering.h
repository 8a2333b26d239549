// How a schedule orders pairs of iterations. Legality, parallelism, dependence distances and the
// violated arrows of the diagram are all derived from this.
#pragma once

#include "model/analysis/reductions.h"
#include "model/analysis/schedule_index.h"
#include "model/kernel/violated_dependence.h"
#include "model/polyhedral/isl_tools.h"

namespace lw {

constexpr AccessKind getSourceAccessKind(DependenceKind kind) {
    return kind == DependenceKind::Anti ? AccessKind::Read : AccessKind::Write;
}

constexpr AccessKind getTargetAccessKind(DependenceKind kind) {
    return kind == DependenceKind::Flow ? AccessKind::Read : AccessKind::Write;
}

/// Pairs of iterations that access the same element, with the source first in the original order.
struct DependentPairs {
    std::size_t source = 0;
    std::size_t target = 0;
    std::size_t array = 0;
    DependenceKind kind = DependenceKind::Flow;
    isl::map pairs;       ///< source iteration -> target iteration
    std::string cacheKey; ///< Determines `pairs`; usually its interned text.
    /// If true, the pairs are not restricted to the statements' domains, nor to scheduled
    /// instances.
    bool ignoresDomains = false;
    /// For value-based dependences: the access whose nearest write was computed. That is the
    /// source's for an anti dependence, and otherwise the target's.
    std::size_t access = 0;
    /// The operation, for an endpoint whose accesses belong to a reorderable reduction.
    std::optional<Reduction::Operation> sourceReduction;
    std::optional<Reduction::Operation> targetReduction;
};

/// Whether the two endpoints may run in either order.
inline bool isReorderable(const DependentPairs& dependence) {
    return dependence.sourceReduction && dependence.sourceReduction == dependence.targetReduction;
}

/// Uses nullopt instead of an empty relation, because isl's emptiness test is slow.
using OptionalPairs = std::optional<isl::map>;

/// Pairs, classified by the outermost shared loop that carries them.
struct ClassifiedPairs {
    std::vector<OptionalPairs> forward;  ///< For each shared loop: the source comes first.
    std::vector<OptionalPairs> backward; ///< For each shared loop: the target comes first.
    OptionalPairs loopIndependent;       ///< No shared loop carries them.
};

/// Classifies the pairs that run in the scheduled statements `source` and `target`.
ClassifiedPairs classifyPairs(const DependentPairs& dependence, const Variant& variant,
                              std::size_t source, std::size_t target);

/// Returns [source iteration -> target iteration] -> the distance in the loop at `depth`.
isl::aff computeDependenceDistance(const ScheduledStatement& source,
                                   const ScheduledStatement& target, std::size_t depth);

/// Returns the `pairs` that run in `source` and `target` during one execution of their common loop
/// at `depth`. Executions that the lanes or jammed copies of an outer loop interleave count as one.
isl::map restrictToSameLoopExecution(const isl::map& pairs, const ScheduledStatement& source,
                                     const ScheduledStatement& target, std::size_t depth);

struct ViolatedPairs {
    ViolationCause cause = ViolationCause::Reversed;
    std::size_t sourceIndex = 0;
    std::size_t targetIndex = 0;
    std::optional<std::size_t> depth; ///< Of the responsible loop; none for statement order.
    isl::map pairs;
};

/// Checks dependences against one schedule. Results are cached per thread, so a schedule that
/// differs in one nest costs about as much as that nest.
class DependenceChecker {
public:
    /// `variant` must have its lanes expanded, and outlive the checker.
    explicit DependenceChecker(const Variant& variant);

    const ScheduleIndex& getIndex() const { return index_; }

    using Visitor = std::function<void(std::size_t, std::size_t, const ClassifiedPairs&)>;

    /// Calls `visitor` for each pair of scheduled statements of the source and the target.
    void forEachStatementPair(const DependentPairs& dependence, const Visitor& visitor) const;

    std::vector<ViolatedPairs> findViolations(const DependentPairs& dependence) const;

private:
    OptionalPairs findPairsInSameVector(const DependentPairs& dependence, std::size_t source,
                                        std::size_t target, const isl::map& carriedPairs) const;

    const Variant& variant_;
    ScheduleIndex index_;
};

} // namespace lw
