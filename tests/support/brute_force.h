// A reference implementation of legality and parallelism checks that enumerates every statement
// instance. It uses isl only to enumerate points.
#pragma once

#include "model/analysis/legality.h"
#include "model/analysis/reductions.h"

#include <set>

namespace lw::test {

using Timestamp = std::vector<long>;

class BruteForceOracle {
public:
    BruteForceOracle(const Kernel& kernel, ParameterValues parameters);

    /// `scheduleMaps` holds one map of the form "[n] -> { S[i] -> [...] }" per statement.
    std::map<StatementInstance, Timestamp>
    computeTimestamps(const std::vector<std::string>& scheduleMaps) const;
    std::map<StatementInstance, Timestamp> computeTimestamps(const Schedule& schedule) const;

    /// Whether every two instances that access the same array element, at least one of them writing
    /// it, have the same order in `originalTimes` and `transformedTimes`. Pairs of reorderable
    /// reductions with the same operation are exempt.
    bool preservesDependences(const std::map<StatementInstance, Timestamp>& originalTimes,
                              const std::map<StatementInstance, Timestamp>& transformedTimes) const;

    /// Whether two dependent instances lie in different iterations of one execution of `loop`.
    bool carriesDependence(const Schedule& schedule, ScheduleNode loop) const;

    /// The statements whose reduction updates an element that a reduction with the same operation
    /// also updates in another iteration of the same execution of `loop`.
    std::set<std::size_t> findReductionStatements(const Schedule& schedule,
                                                  ScheduleNode loop) const;

    /// Whether `loop` can run on threads that keep partial results for `reductionStatements`.
    bool canParallelize(const Schedule& schedule, ScheduleNode loop,
                        const std::set<std::size_t>& reductionStatements) const;

    /// Whether the source and target of `violation` access its array element, in that order, and
    /// `schedule` does violate the dependence.
    bool confirmsViolation(const ViolatedDependence& violation, const Schedule& schedule) const;

    /// Source, target, array and kind.
    using DependenceEdge =
        std::tuple<StatementInstance, StatementInstance, std::size_t, DependenceKind>;

    /// The dependences in the original order: from each write to the accesses that follow it up to
    /// and including the next write, and from each read to the next write.
    std::set<DependenceEdge> computeDirectDependences() const;

private:
    using ArrayElement = std::pair<std::size_t, std::vector<long>>;

    std::map<StatementInstance, Timestamp> computeInductionValues(const Schedule& schedule,
                                                                  ScheduleNode loop) const;
    std::map<StatementInstance, Timestamp> evaluateMap(std::size_t statement,
                                                       const isl::map& function) const;

    const Kernel& kernel_;
    ParameterValues parameters_;
    std::map<ArrayElement, std::set<std::pair<StatementInstance, AccessKind>>> accessesByElement_;
    std::set<std::pair<StatementInstance, StatementInstance>> dependentPairs_;
    /// Dependent pairs whose order must be preserved.
    std::set<std::pair<StatementInstance, StatementInstance>> orderedPairs_;
    /// Two reductions with the same operation.
    std::set<std::pair<StatementInstance, StatementInstance>> commutingPairs_;
    /// A reduction and any other access, which could observe a partial result.
    std::set<std::pair<StatementInstance, StatementInstance>> partialResultPairs_;
};

/// The instances in `timestamps`, in execution order.
std::vector<StatementInstance>
sortByTimestamp(const std::map<StatementInstance, Timestamp>& timestamps);

} // namespace lw::test
