#include "app/cli/interrupt_handler.h"
#include "app/cli/invocation.h"
#include "app/cli/run.h"
#include "app/session/saved_results.h"
#include "model/steps/references.h"
#include "model/support/errors.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <iostream>
#include <mutex>
#include <utility>

namespace lw {
namespace {

/// Prints to standard error whenever the best schedule or the measurement stage changes.
class SearchProgressPrinter {
public:
    void operator()(const SearchResult& searchResult) {
        const Measurement& measurement = searchResult.measurement;
        if (measurement.stage == Measurement::Stage::Compiling)
            isVerifying_ = true;
        if (isVerifying_ && std::exchange(lastStage_, measurement.stage) != measurement.stage &&
            measurement.stage != Measurement::Stage::Done)
            printNote(describeMeasurementStage(measurement.stage) + "…");
        if (isVerifying_ || std::exchange(lastSteps_, searchResult.steps) == searchResult.steps)
            return;
        const std::string headline = measurement.currentTiming
                                         ? formatMeasurementSummary(measurement)
                                         : formatPartialSpeedup(searchResult);
        printNote(fmt::format(
            "Best of {} so far{}{}", searchResult.candidateCount,
            measurement.currentTiming ? ": about " + formatTiming(*measurement.currentTiming) : "",
            headline.empty() ? "" : ", " + headline));
    }

private:
    bool isVerifying_ = false;
    Measurement::Stage lastStage_ = Measurement::Stage::Compiling;
    std::vector<std::string> lastSteps_;
};

/// Stops the search on SIGINT or SIGTERM. The best steps are printed immediately, since a second
/// signal may terminate the process before they are verified.
class SearchInterruption {
public:
    std::stop_token getStopToken() const { return stopSource_.get_token(); }

    void recordBestSteps(const std::vector<std::string>& steps) {
        const std::scoped_lock lock(mutex_);
        bestSteps_ = steps;
    }

private:
    void onInterrupt() {
        stopSource_.request_stop();
        const std::scoped_lock lock(mutex_);
        printNote(bestSteps_.empty() ? "Interrupted before a faster schedule was found."
                                     : "Interrupted. The best so far, not yet checked: " +
                                           joinStrings(bestSteps_, "; "));
        printNote("Finishing with the final check. A second signal ends the program at once.");
    }

    std::stop_source stopSource_;
    std::mutex mutex_;
    std::vector<std::string> bestSteps_;
    InterruptHandler interruptHandler_{[this] { onInterrupt(); }};
};

/// A failed export must not lose the result of the search.
void addExportResult(const Invocation& optimizedInvocation, const Measurement& measurement,
                     Reply& reply) {
    Reply exportReply =
        catchErrors([&] { return exportSearchResult(optimizedInvocation, measurement); });
    reply.status = exportReply.status;
    reply.text += exportReply.text;
    for (const char* key : {"error", "export_speedup"})
        if (exportReply.json.contains(key))
            reply.json[key] = exportReply.json[key];
    reply.json["export"] = std::move(exportReply.json);
}

/// Adds the search to the results that `-o X.loopwright` saves.
void recordSearch(Session& session, const RunOptions& runOptions, SearchRecord search) {
    if (!getVerifiedTiming(search.result.measurement))
        return;
    SavedResults results = session.savedResults ? *session.savedResults : SavedResults();
    ResultSet& resultSet = results.updateResultSet(
        makeRunConditions(session.getOriginalKernel(), computeSessionHashes(session),
                          runOptions.parameters, runOptions.threadCount));
    resultSet.measurements[session.history.getCurrentExploration().edits] =
        search.result.measurement;
    search.improvements = {
        {search.elapsedSeconds, computeSpeedup(search.result.measurement).value_or(1)}};
    resultSet.search = std::move(search);
    session.savedResults = std::make_shared<const SavedResults>(std::move(results));
}

std::string formatSearchResult(const SearchResult& result) {
    std::string text = describeSearchStatus(result);
    if (result.status == SearchStatus::TimedOut)
        text += " A larger --budget tries more.";
    return result.steps.empty()
               ? fmt::format("{}.\n{}\n", describeEmptySearchResult(result.status), text)
               : fmt::format("{}\nThe best of them:\n  {}\n", text,
                             joinStrings(result.steps, "\n  "));
}

} // namespace

Reply runOptimizeCommand(const Invocation& invocation) {
    const Options& options = invocation.options;
    Reply verdictReply = checkSchedule(invocation);
    if (verdictReply.status != ExitStatus::Success)
        return withMeasurement(std::move(verdictReply), invocation, {});
    if (!options.outputPath.empty())
        requireExportable(invocation);
    SearchInterruption interruption;
    Measurer measurer;
    SearchOptions searchOptions{.runOptions = RunOptions(),
                                .budgetSeconds = options.budgetSeconds,
                                .finishEarlyToken = interruption.getStopToken()};
    const auto startTime = std::chrono::steady_clock::now();
    const SearchResult searchResult = withFileContext(options.inputPath, [&] {
        searchOptions.runOptions = makeRunOptions(invocation);
        if (!options.withinLoop.empty())
            searchOptions.targetLoop = resolveLoop(invocation.getVariant(),
                                                   std::string(trimWhitespace(options.withinLoop)));
        SearchProgressPrinter printProgress;
        return optimizeSchedule(measurer, invocation.getVariant(), searchOptions, {},
                                [&](const SearchResult& bestResult) {
                                    interruption.recordBestSteps(bestResult.steps);
                                    printProgress(bestResult);
                                });
    });

    const double searchSeconds =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - startTime).count();

    Invocation optimizedInvocation = invocation;
    if (!searchResult.steps.empty())
        optimizedInvocation.session.history.applyEdit(joinStrings(searchResult.steps, "; "));
    Reply reply =
        withMeasurement(std::move(verdictReply), optimizedInvocation, searchResult.measurement);
    if (searchResult.startMeasurement)
        addStepChange(reply, *searchResult.startMeasurement, searchResult.measurement);
    reply.json.update({{"candidates", searchResult.candidateCount},
                       {"interrupted", interruption.getStopToken().stop_requested()},
                       {"search", getSearchStatusName(searchResult.status)},
                       {"timed_out", searchResult.status == SearchStatus::TimedOut},
                       {"rejected", searchResult.rejectionReasons}});
    reply.text += formatSearchResult(searchResult);
    if (options.outputPath.empty() || reply.status != ExitStatus::Success)
        return reply;
    if (options.outputPath.ends_with(explorationExtension))
        recordSearch(optimizedInvocation.session, searchOptions.runOptions,
                     {invocation.session.history.getCurrentExploration().edits,
                      searchOptions.targetLoop,
                      searchResult,
                      {},
                      searchSeconds});
    if (!options.printsJson) // Before a signal can end the export.
        std::cout << std::exchange(reply.text, "") << std::flush;
    addExportResult(optimizedInvocation, searchResult.measurement, reply);
    return reply;
}

} // namespace lw
