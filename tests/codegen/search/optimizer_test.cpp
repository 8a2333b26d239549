#include "codegen/search/independent_nests.h"
#include "codegen/search/optimizer.h"
#include "codegen/search/recipes.h"
#include "codegen/search/timing_probe.h"
#include "model/analysis/legality.h"
#include "model/polyhedral/isl_context.h"
#include "model/steps/references.h"
#include "model/steps/step.h"
#include "model/support/text.h"
#include "tests/support/random_kernels.h"
#include "tests/support/shell.h"

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

namespace lw::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

constexpr MachineModel testMachine{48 << 10, 1 << 20, 64, 32, 2};

KernelSpec makeLuKernel() {
    return {{{"i, j, k",
              "0 <= k < j < i < n",
              "i, 0, j, 0, k",
              {"r A[i, j]", "r A[i, k]", "r A[k, j]", "w A[i, j]"},
              "A[i][j] -= A[i][k] * A[k][j]"},
             {"i, j",
              "0 <= j < i < n",
              "i, 0, j, 1, 0",
              {"r A[i, j]", "r A[j, j]", "w A[i, j]"},
              "A[i][j] /= A[j][j]"},
             {"i, j, k",
              "0 <= k < i <= j < n",
              "i, 1, j, 0, k",
              {"r A[i, j]", "r A[i, k]", "r A[k, j]", "w A[i, j]"},
              "A[i][j] -= A[i][k] * A[k][j]"}}};
}

KernelSpec makeFloydWarshallKernel() {
    return {{{"k, i, j",
              "0 <= i, j, k < n",
              "k, i, j",
              {"r d[i, j]", "r d[i, k]", "r d[k, j]", "w d[i, j]"},
              "d[i][j] = min(d[i][j], d[i][k] + d[k][j])"}}};
}

class CandidateGeneration : public testing::Test {
protected:
    static CandidateBuilder buildTestCandidate(SearchContext& searchContext,
                                               const TuningChoices& choices) {
        return withBudget(analysisBudget, "building a candidate", [&] {
            CandidateBuilder candidate(searchContext, choices);
            applyRecipes(
                candidate,
                normalizeNest(
                    candidate,
                    {0, searchContext.startVariant.schedule.scheduledStatements.size(), 0}));
            return candidate;
        });
    }

    /// The steps of the default candidate at a large size. Also verifies that candidate at a small
    /// size.
    std::string getDefaultCandidateScript(const Variant& initialVariant,
                                          const TuningChoices& choices = {}) {
        SearchContext searchContext{initialVariant,
                                    ParameterValues(initialVariant.kernel->parameters.size(), 1000),
                                    testMachine};
        const CandidateBuilder candidate = buildTestCandidate(searchContext, choices);
        expectVerified(candidate.getVariant(), 83);
        return formatScript(candidate.getSteps());
    }

    void expectVerified(const Variant& variant, long size) {
        ASSERT_EQ(checkLegality(variant).legality, Legality::Legal);
        const Measurement result = measurer.measureVariant(
            variant, {ParameterValues(variant.kernel->parameters.size(), size), 3});
        EXPECT_EQ(result.checkStatus, Measurement::CheckStatus::Verified) << result.failureReason;
    }

    Measurer measurer;
};

TEST_F(CandidateGeneration, MatmulGetsRegisterTileFromAnyInitialSchedule) {
    for (const char* initialSteps :
         {"", "reorder k j", "reorder S1.k S1.j S1.i", "parallel i; unroll k 2"})
        EXPECT_THAT(getDefaultCandidateScript(loadExampleVariant("matmul", initialSteps)),
                    AllOf(HasSubstr("vectorize S1.j 16; jam S1.j 4; jam S1.i 6"),
                          HasSubstr("pack B S1.j_t")))
            << initialSteps;
}

TEST_F(CandidateGeneration, SweepsAreTiledInTime) {
    EXPECT_THAT(getDefaultCandidateScript(loadExampleVariant("jacobi")),
                AllOf(HasSubstr("skew S0.i S0.t 2"), HasSubstr("wavefront")));
}

TEST_F(CandidateGeneration, DiamondTilingIsSelectable) {
    const std::string steps =
        getDefaultCandidateScript(loadExampleVariant("jacobi"), {{"S0.t 0 diamonds", 1}});
    EXPECT_THAT(steps, AllOf(HasSubstr("reverse S0.i"), HasSubstr("wavefront S0.i_t S0.i_tt")));
}

TEST_F(CandidateGeneration, RedBlackSweepsAreTiledInTime) {
    const KernelSpec kernel{{{"t, c, i, j",
                              "0 <= t, i, j < n and 0 <= c < 2",
                              "t, c, i, j",
                              {"r A[i + 1, 2j + 1 - c]", "r A[i + 2, 2j + 1 - c]",
                               "r A[i, 2j + 1 - c]", "w A[i + 1, 2j + c]"}}}};
    EXPECT_THAT(getDefaultCandidateScript(makeTestVariant(kernel)),
                AllOf(HasSubstr("peel"), HasSubstr("tile S0@1.t")));
}

TEST_F(CandidateGeneration, ProducerAndConsumerAreFusedOnEveryThread) {
    const KernelSpec kernel{
        {{"i, j", "0 <= i, j < n", "0, i, j", {"r A[i, j]", "w B[i, j]"}},
         {"i, j", "0 < i, j < n - 1", "1, i, j", {"r B[i - 1, j]", "r B[i + 1, j]", "w C[i, j]"}}}};
    SearchContext searchContext{makeTestVariant(kernel), {1000}, testMachine};
    for (const long fusesByRows : {1, 0}) {
        const TuningChoices choices{{"S1.i 0 by rows", fusesByRows}};
        CandidateBuilder candidate(searchContext, choices);
        runWithinBudget(analysisBudget, "building a candidate", [&] {
            ASSERT_TRUE(sharesStreamedArray(candidate, {0, 1, 0}, {1, 2, 0}));
            fuseNests(candidate, {0, 2, 0});
        });
        EXPECT_THAT(
            formatScript(candidate.getSteps()),
            HasSubstr(fusesByRows == 1 ? "parallel S0.i_t" : "autoschedule S0.i fusion=max"));
        // The recipes that follow isl's scheduler may distribute the nest again.
        std::vector<Step> fusionSteps = candidate.getSteps();
        while (fusesByRows == 0 && !fusionSteps.empty() &&
               fusionSteps.back().verb != "autoschedule")
            fusionSteps.pop_back();
        EXPECT_GE(
            getCommonDepth(applySteps(searchContext.startVariant, fusionSteps).schedule, 0, 1), 2U)
            << formatScript(fusionSteps);
        EXPECT_TRUE(usesThreads(candidate.getSchedule()));
        expectVerified(candidate.getVariant(), 301);
    }
}

TEST_F(CandidateGeneration, OnlyIterationsOfEqualCostAreTruncated) {
    const auto isShortened = [&](const Variant& initialVariant) {
        return withBudget(analysisBudget, "probing", [&] {
            const SearchTimer timer = makeSearchTimer(measurer);
            return TimingProbe(timer, initialVariant, {0}, {{2000}}).isShortened();
        });
    };
    KernelSpec kernel = makeFloydWarshallKernel();
    EXPECT_TRUE(isShortened(makeTestVariant(kernel)));
    kernel.statements[0].domain = "0 <= k < i, j < n";
    EXPECT_FALSE(isShortened(makeTestVariant(kernel)));
}

TEST_F(CandidateGeneration, AFactorizationIsBlocked) {
    EXPECT_THAT(getDefaultCandidateScript(makeTestVariant(makeLuKernel())),
                AllOf(HasSubstr("sink S1 S0.k"), HasSubstr("pack A[k][j]")));
}

TEST_F(CandidateGeneration, LoopsAreSplitAtAPivot) {
    EXPECT_THAT(
        getDefaultCandidateScript(makeTestVariant(makeFloydWarshallKernel())),
        AllOf(HasSubstr("split S0.j k + 1"), HasSubstr("parallel"), HasSubstr("vectorize")));
}

TEST_F(CandidateGeneration, ScalarTemporaryIsPrivatized) {
    EXPECT_THAT(getDefaultCandidateScript(loadExampleVariant("column-norms")),
                AllOf(HasSubstr("privatize sum"), HasSubstr("vectorize")));
}

TEST_F(CandidateGeneration, AnArrayExpressionBecomesOneNest) {
    const Variant argumentVariant = makeTestVariant(
        {{{"i, j", "0 <= i, j < n", "0, i, j", {"r A[i, j]", "w T[i, j]"}, "T[i][j] = 2 * A[i][j]"},
          {"i, j",
           "0 <= i, j < n",
           "1, i, j",
           {"r T[i, j]", "w B[i, j]"},
           "B[i][j] = T[i][j] + 1"}}});
    Kernel kernel = *argumentVariant.kernel;
    kernel.arrays[findArray(kernel, "T")].storage = Storage::Scratch;
    const Variant initialVariant = makeBaselineVariant(std::make_shared<const Kernel>(kernel));
    EXPECT_EQ(findIndependentNests(argumentVariant).size(), 2U);
    EXPECT_EQ(findIndependentNests(initialVariant).size(), 1U);
    EXPECT_THAT(getDefaultCandidateScript(initialVariant),
                AllOf(HasSubstr("fuse S0.j S1.j; privatize T S0.j"), HasSubstr("vectorize"),
                      Not(HasSubstr("separate"))));
}

TEST_F(CandidateGeneration, AnyChoicesGiveReplayableCorrectScript) {
    for (unsigned seed = 0; seed < 25 && !HasFailure(); ++seed) {
        Random random(seed);
        KernelSpec kernel = generateRandomKernel(random);
        kernel.context = "0 <= n <= 1000";
        SearchContext searchContext{makeTestVariant(kernel), {500}, testMachine};
        TuningChoices choices;
        for (int iteration = 0; iteration < 2; ++iteration)
            for (const CandidateBuilder candidate = buildTestCandidate(searchContext, choices);
                 const TuningParameter& tuningParameter : candidate.getTuningParameters())
                choices.emplace(tuningParameter.key, random.pickElement(tuningParameter.options));
        const CandidateBuilder candidate = buildTestCandidate(searchContext, choices);
        const std::string script = formatScript(candidate.getSteps());
        SCOPED_TRACE(fmt::format("seed {}: {}\n{}", seed, script, makeJscopText(kernel)));
        const Variant replayedVariant = applyScript(searchContext.startVariant, script);
        EXPECT_EQ(replayedVariant.schedule, candidate.getSchedule());
        expectVerified(replayedVariant, 21);
    }
}

TEST(Optimize, CancellationReturnsBestResultSoFar) {
    Measurer measurer;
    const Variant initialVariant = loadExampleVariant("matmul");
    std::stop_source stopSource;
    const SearchResult searchResult =
        optimizeSchedule(measurer, initialVariant, {{{300}, 2}, 1000}, stopSource.get_token(),
                         [&](const SearchResult&) { stopSource.request_stop(); });
    EXPECT_GE(searchResult.candidateCount, 2);
    EXPECT_EQ(searchResult.measurement.checkStatus, Measurement::CheckStatus::Pending);
    EXPECT_EQ(
        checkLegality(applyScript(initialVariant, joinStrings(searchResult.steps, ";"))).legality,
        Legality::Legal);
}

TEST(Optimize, ReportsKernelTimeOnlyAfterEveryNestIsTimed) {
    Measurer measurer;
    std::stop_source stopSource;
    std::vector<SearchResult> reports;
    const Variant initialVariant =
        makeTestVariant({{{"i, j", "0 <= i, j < n", "0, j, i", {"r A[i, j]", "w B[i, j]"}},
                          {"i, j", "0 <= i, j < n", "1, j, i", {"r C[i, j]", "w D[i, j]"}}}});
    optimizeSchedule(measurer, initialVariant, {{{300}, 1}, 1000}, stopSource.get_token(),
                     [&](const SearchResult& searchResult) {
                         if (reports.emplace_back(searchResult).measurement.currentTiming)
                             stopSource.request_stop();
                     });
    ASSERT_GE(reports.size(), 2U);
    EXPECT_FALSE(reports[0].measurement.currentTiming);
    EXPECT_EQ(reports[0].partialSpeedup.has_value(), !reports[0].steps.empty());
    EXPECT_TRUE(reports[1].measurement.currentTiming);
    EXPECT_FALSE(reports[1].partialSpeedup);
}

TEST(Optimize, WritesVerifiedResult) {
    const Sandbox sandbox;
    const std::string file = getExamplePath("matmul");
    const ProcessResult processResult = sandbox.runLoopwright(
        {"optimize", file, "--param", "n=200", "--budget", "3", "--steps", "distribute i",
         "--within", "S1.i", "-o", "best.loopwright", "--json"});
    ASSERT_EQ(processResult.exitCode, 0) << processResult.standardError;
    const auto reply = nlohmann::json::parse(processResult.standardOutput);
    EXPECT_EQ(reply["verified"], true);
    EXPECT_EQ(reply["steps"][0], "distribute i");
    EXPECT_THAT(reply["steps"].dump(), Not(HasSubstr("S0")));
    EXPECT_EQ(
        nlohmann::json::parse(sandbox.runLoopwrightChecked({"run", "best.loopwright", "--json"})
                                  .standardOutput)["steps"],
        reply["steps"]);

    EXPECT_EQ(sandbox.runLoopwright({"optimize", file, "-o", "best.txt"}).exitCode, 2);
    EXPECT_EQ(sandbox.runLoopwright({"optimize", file, "--steps", "reverse k"}).exitCode, 1);
}

TEST(Steps, SinkMakesANestPerfect) {
    const Variant variant = makeTestVariant(
        makeLuKernel(), "sink S1 S0.k; fuse S0.j S2.j; fuse S0.k S2.k; reorder S0.k S0.i S0.j");
    EXPECT_EQ(formatLoopStructure(variant), "k{i{j{S0 S1 S2}}}");
    EXPECT_EQ(checkLegality(variant).legality, Legality::Legal);
    EXPECT_THAT(captureErrorMessage([] { makeTestVariant(makeLuKernel(), "sink S1 S2.k"); }),
                HasSubstr("directly before or after"));
}

TEST(Steps, SeparateSortsComponentsAndKeepsCyclesTogether) {
    const KernelSpec kernel{{{"i", "0 < i < n", "i, 0", {"r b[i - 1]", "r c[i - 1]", "w a[i]"}},
                             {"i", "0 < i < n", "i, 1", {"r a[i]", "w b[i]"}},
                             {"i", "0 < i < n", "i, 2", {"w c[i]"}}}};
    EXPECT_EQ(formatLoopStructure(makeTestVariant(kernel, "separate i")), "i{S2} i{S0 S1}");
    EXPECT_THAT(captureErrorMessage([&] { makeTestVariant(kernel, "separate i; separate S0.i"); }),
                HasSubstr("cycle"));
}

} // namespace
} // namespace lw::test
