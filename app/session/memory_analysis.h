// The estimates, the roofline and the bottleneck of the Memory view.
#pragma once

#include "codegen/measurement/measurement.h"
#include "codegen/measurement/run_options.h"
#include "model/reports/bottleneck.h"
#include "model/reports/roofline.h"

#include <set>

namespace lw {

/// Whether the current time of `measurement` may be plotted: only one whose results are verified.
bool hasVerifiedTime(const Measurement& measurement);

/// Compares the finished measurement of a suggested step with that of the current schedule.
SuggestionTiming judgeSuggestion(const Measurement& current, const Measurement& suggested);

struct TimedReport {
    const MemoryReport* report = nullptr;
    std::string label;
    double seconds = 0;
    int threadCount = 1;
    bool isCurrent = false;
};

/// Returns the roofline without its ceilings. A report without arithmetic operations gets no point,
/// since the axes are logarithmic.
Roofline plotTimedReports(const MemoryReport& currentReport,
                          const std::vector<TimedReport>& timedReports);

/// The thread counts for which the roofline of `timedReports` needs ceilings.
std::set<int> listCeilingThreadCounts(const std::vector<TimedReport>& timedReports);

struct MemoryAnalysisSummary {
    MemoryReport currentReport;
    std::optional<MemoryReport> originalReport; ///< Empty if the current variant is the original.
    Bottleneck bottleneck;
    Roofline roofline; ///< Has no ceilings unless it was measured.
};

/// Blocks until all of the analysis is done. With `measuresRoofline`, it also times the suggested
/// step. `onNote` receives progress messages, and the reason why there is no roofline.
MemoryAnalysisSummary analyzeMemory(const Variant& variant, const RunOptions& options,
                                    bool measuresRoofline,
                                    const std::function<void(const std::string&)>& onNote);

} // namespace lw
