// Measurements, sweeps and searches, grouped by the conditions that they hold for. They come from a
// file, so they are only displayed: no verdict and no check before an export reads them.
#pragma once

#include "app/session/session.h"
#include "codegen/search/optimizer.h"

namespace lw {

/// The edits from the original to a variant, which identify it across sessions.
using EditList = std::vector<std::string>;

struct MachineInfo {
    std::string cpuName;
    int coreCount = 1;
    std::string compilerName;
    bool operator==(const MachineInfo&) const = default;
};

const MachineInfo& getHostMachineInfo();

struct SessionHashes {
    std::string kernelHash; ///< Of the source, its code generation flags and the kernel's model.
    std::string inputHash;  ///< Of the input files' names, sizes and times; empty if generated.
    bool operator==(const SessionHashes&) const = default;
};

SessionHashes computeSessionHashes(const Session& session);

struct RunConditions {
    MachineInfo machine;
    std::string kernelName;
    SessionHashes hashes;
    ParameterOverrides parameters;
    int threadCount = 1;
    bool operator==(const RunConditions&) const = default;
};

/// The conditions of a run on this machine.
RunConditions makeRunConditions(const Kernel& kernel, SessionHashes hashes,
                                const ParameterValues& parameters, int threadCount);

/// Such as "Saved on this machine · 8 threads · n=1000", for a `measurement` under `conditions`.
/// Another machine is named.
std::string describeResultOrigin(const RunConditions& conditions, Measurement measurement);

struct SweepRecord {
    struct Axis {
        std::string loopName;
        std::vector<long> values;
    };
    struct Cell {
        EditList edits;
        std::optional<Measurement> measurement;
        std::string statusText;    ///< Without a measurement: a word such as "illegal". Not saved.
        std::string statusDetails; ///< Explains `statusText`. Not saved.
    };

    Axis rowAxis;
    Axis columnAxis;
    std::vector<Cell> cells; ///< In row-major order.
};

struct SearchRecord {
    struct Improvement {
        double seconds = 0; ///< Since the search started.
        double speedup = 0;
    };

    EditList startEdits;
    std::optional<ScheduleNode> targetLoop;
    SearchResult result;
    std::vector<Improvement> improvements;
    double elapsedSeconds = 0;
};

struct ResultSet {
    RunConditions conditions;
    std::map<EditList, Measurement> measurements;
    std::optional<SweepRecord> sweep;
    std::optional<SearchRecord> search;

    /// Looks in `measurements`, then in the sweep. Returns null if `edits` were not measured.
    const Measurement* findMeasurement(const EditList& edits) const;
};

class SavedResults {
public:
    SavedResults() = default;
    explicit SavedResults(std::vector<ResultSet> resultSets) : resultSets_(std::move(resultSets)) {}

    /// The most recently updated set is first.
    const std::vector<ResultSet>& getResultSets() const { return resultSets_; }

    const ResultSet* findResultSet(const RunConditions& conditions) const;

    /// Returns the sets of other machines for the same kernel and source as `conditions`. Those
    /// with the same parameter values come first.
    std::vector<const ResultSet*> findOtherMachines(const RunConditions& conditions) const;

    /// Returns the set for `conditions` if it satisfies `hasResult`, otherwise the first such set
    /// of findOtherMachines, otherwise null.
    const ResultSet* findDisplayedSet(const RunConditions& conditions,
                                      const std::function<bool(const ResultSet&)>& hasResult) const;

    /// The thread count of the most recent set that equals `conditions` in everything else.
    std::optional<int> findThreadCount(RunConditions conditions) const;

    /// Returns the set for `conditions`, created if necessary, and moves it to the front. Drops
    /// this machine's least recently updated set once it has too many. Invalidates pointers to
    /// sets.
    ResultSet& updateResultSet(const RunConditions& conditions);

private:
    std::vector<ResultSet> resultSets_;
};

} // namespace lw
