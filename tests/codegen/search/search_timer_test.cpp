// The search's decisions, with run times that are a function of the schedule.
#include "codegen/search/optimizer.h"
#include "model/steps/step.h"
#include "model/support/errors.h"
#include "model/support/text.h"
#include "tests/support/kernels.h"

#include <gmock/gmock.h>

#include <cmath>
#include <ranges>
#include <thread>

namespace lw::test {
namespace {

class DeterministicSearch : public testing::Test {
protected:
    static constexpr double baselineSeconds = 1;

    /// Returns the width of the vectorized loop around the first statement, or 0.
    static long getVectorWidth(const Variant& variant) {
        long width = 0;
        for (const LoopDimension& loop :
             variant.schedule.scheduledStatements.front().loopDimensions)
            width += loop.annotations.vectorWidth;
        return width;
    }

    bool isOriginal(const Variant& variant) const {
        return variant.schedule == startVariant.schedule;
    }

    Measurement measureVariant(const Variant& variant) const {
        Measurement measurement{.stage = Measurement::Stage::Done,
                                .checkStatus = Measurement::CheckStatus::Verified,
                                .currentTiming = Timing{baselineSeconds, 0, 1},
                                .baselineTiming = Timing{baselineSeconds, 0, 1}};
        if (isOriginal(variant))
            return measurement;
        measurement.currentTiming =
            Timing{finalSeconds.value_or(getCandidateSeconds(variant)), 0, 1};
        if (hasWrongOutputs && hasWrongOutputs(variant)) {
            measurement.checkStatus = Measurement::CheckStatus::Mismatch;
            measurement.failureReason = "the outputs differ";
        }
        return measurement;
    }

    /// Searches until no candidate is left, unless `options` or `onProbe` end it earlier.
    SearchResult runSearch(const SearchOptions& options = {{{300}, 1}, 1000}) {
        probedVariants.clear();
        const SearchTimer timer{
            [this](const Variant& variant, const RunOptions&, double cutoffSeconds,
                   const std::stop_token& stopToken) {
                if (onProbe)
                    onProbe(stopToken);
                if (stopToken.stop_requested())
                    throw Cancelled();
                if (!isOriginal(variant))
                    probedVariants.push_back(variant);
                const double seconds =
                    isOriginal(variant) ? baselineSeconds : getCandidateSeconds(variant);
                return seconds <= cutoffSeconds ? std::optional(seconds) : std::nullopt;
            },
            [this](const Variant& variant, const RunOptions&, const std::stop_token&,
                   const Measurer::ProgressCallback&) { return measureVariant(variant); }};
        return optimizeSchedule(timer, startVariant, options);
    }

    Variant applyResult(const SearchResult& result) const {
        return applyScript(startVariant, joinStrings(result.steps, "\n"));
    }

    Variant startVariant =
        makeTestVariant({{{"i, j", "0 <= i, j < n", "j, i", {"r A[i, j]", "w B[i, j]"}}}});
    std::function<double(const Variant&)> getCandidateSeconds;
    std::optional<double> finalSeconds; ///< Overrides a candidate's time in the final measurement.
    std::function<bool(const Variant&)> hasWrongOutputs;
    std::function<void(const std::stop_token&)> onProbe;
    std::vector<Variant> probedVariants; ///< The candidates, in the order of timing.
};

TEST_F(DeterministicSearch, KeepsTheFastestCandidateWhereverItIsInTheSearchOrder) {
    getCandidateSeconds = [](const Variant&) { return 0.5; };
    runSearch();
    std::set<long> widths;
    for (const Variant& variant : probedVariants)
        widths.insert(getVectorWidth(variant));
    ASSERT_GE(widths.size(), 2U);
    for (const long fastestWidth : widths) {
        getCandidateSeconds = [fastestWidth](const Variant& variant) {
            return getVectorWidth(variant) == fastestWidth ? 0.25 : 0.4;
        };
        const SearchResult result = runSearch();
        EXPECT_EQ(getVectorWidth(applyResult(result)), fastestWidth);
        EXPECT_EQ(computeSpeedup(result.measurement), 4);
    }
}

TEST_F(DeterministicSearch, RejectsCandidatesThatAreSlowerOrWithinTheNoise) {
    finalSeconds = 0.5; // So that only the probes can reject a candidate.
    for (const double seconds : {0.99, 1.1, 3.0}) {
        getCandidateSeconds = [seconds](const Variant&) { return seconds; };
        const SearchResult result = runSearch();
        EXPECT_FALSE(probedVariants.empty());
        EXPECT_THAT(result.steps, testing::IsEmpty()) << seconds;
    }
}

TEST_F(DeterministicSearch, RejectsAWinnerThatIsSlowerInTheFinalMeasurement) {
    getCandidateSeconds = [](const Variant&) { return 0.5; };
    finalSeconds = 1.2;
    const SearchResult result = runSearch();
    EXPECT_THAT(result.steps, testing::IsEmpty());
    EXPECT_EQ(computeSpeedup(result.measurement), 1);
}

TEST_F(DeterministicSearch, NeverTimesOrSelectsAnIllegalCandidate) {
    // Interchanging the loops would make the accesses contiguous, but reverse the dependence.
    startVariant =
        makeTestVariant({{{"i, j", "0 < i, j < n", "j, i", {"r A[i + 1, j - 1]", "w A[i, j]"}}}});
    ASSERT_EQ(checkLegality(applyScript(startVariant, "reorder i j")).legality, Legality::Illegal);
    getCandidateSeconds = [](const Variant& variant) {
        return checkLegality(variant).legality == Legality::Legal ? 0.5 : 0.1;
    };
    EXPECT_EQ(computeSpeedup(runSearch().measurement), 2);
    for (const Variant& variant : probedVariants)
        EXPECT_EQ(checkLegality(variant).legality, Legality::Legal) << formatLoopStructure(variant);
}

TEST_F(DeterministicSearch, ReportsAFailureAndNoSpeedupForACandidateWithWrongOutputs) {
    getCandidateSeconds = [](const Variant&) { return 0.5; };
    hasWrongOutputs = [](const Variant&) { return true; };
    const SearchResult result = runSearch();
    EXPECT_EQ(result.measurement.checkStatus, Measurement::CheckStatus::Mismatch);
    EXPECT_EQ(result.measurement.failureReason, "the outputs differ");
    EXPECT_EQ(computeSpeedup(result.measurement), std::nullopt);
    EXPECT_EQ(result.partialSpeedup, std::nullopt);
}

TEST_F(DeterministicSearch, AWinnerWithWrongOutputsGivesWayToTheRunnerUp) {
    // Each schedule is faster than the one before it.
    std::map<std::string, double> secondsBySignature;
    getCandidateSeconds = [&](const Variant& variant) {
        return secondsBySignature
            .try_emplace(computeSignature(variant.schedule),
                         0.5 * std::pow(0.9, secondsBySignature.size()))
            .first->second;
    };
    const Variant winner = applyResult(runSearch());
    hasWrongOutputs = [&](const Variant& variant) { return variant.schedule == winner.schedule; };
    const SearchResult result = runSearch();
    EXPECT_EQ(result.measurement.checkStatus, Measurement::CheckStatus::Verified);
    EXPECT_NEAR(getCandidateSeconds(applyResult(result)) * 0.9, getCandidateSeconds(winner), 1e-9);
    EXPECT_THAT(result.rejectionReasons, testing::ElementsAre("the outputs differ"));
}

TEST_F(DeterministicSearch, ATimeoutIsNotReportedAsFindingNothing) {
    getCandidateSeconds = [](const Variant&) { return 2.0; };
    EXPECT_EQ(runSearch().status, SearchStatus::Finished);
    onProbe = [](const std::stop_token& stopToken) {
        while (!stopToken.stop_requested())
            std::this_thread::yield();
    };
    const SearchResult result = runSearch({{{300}, 1}, 0.01});
    EXPECT_EQ(result.status, SearchStatus::TimedOut);
    EXPECT_EQ(describeSearchStatus(result), "The search ran out of time after 0 schedules.");
}

TEST_F(DeterministicSearch, ContinuedSearchesTimeWhatOneUninterruptedSearchTimes) {
    getCandidateSeconds = [](const Variant& variant) {
        return 0.1 + static_cast<double>(computeSignature(variant.schedule).size() % 7) / 10;
    };
    const auto appendSchedules = [&](std::vector<Schedule>& schedules) {
        schedules.append_range(probedVariants | std::views::transform(&Variant::schedule));
    };
    const SearchResult expectedResult = runSearch();
    std::vector<Schedule> expectedSchedules;
    appendSchedules(expectedSchedules);

    SearchOptions options{{{300}, 1}, 1000};
    SearchResult result;
    std::vector<Schedule> schedules;
    for (int round = 0; result.status != SearchStatus::Finished; ++round) {
        std::stop_source stopSource;
        options.finishEarlyToken = stopSource.get_token();
        // The first rounds are stopped at their second probe.
        onProbe = [&, probeCount = 0](const std::stop_token&) mutable {
            if (round < 4 && ++probeCount == 2)
                stopSource.request_stop();
        };
        result = runSearch(options);
        EXPECT_EQ(result.status == SearchStatus::Stopped, round < 4);
        appendSchedules(schedules);
        options.checkpoint = result.checkpoint;
        if (round == 2) // As after saving and reopening.
            options.checkpoint = SearchCheckpoint{result.checkpoint.probeResults};
    }
    EXPECT_TRUE(schedules == expectedSchedules);
    EXPECT_EQ(result.steps, expectedResult.steps);
    EXPECT_EQ(result.candidateCount, expectedResult.candidateCount);
}

} // namespace
} // namespace lw::test
