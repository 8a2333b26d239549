#include "codegen/measurement/measurer.h"
#include "codegen/measurement/run_request.h"
#include "model/polyhedral/isl_tools.h"
#include "tests/support/kernels.h"

#include <gmock/gmock.h>

namespace lw::test {
namespace {

using Check = Measurement::CheckStatus;
using Stage = Measurement::Stage;
using testing::ElementsAre;
using testing::HasSubstr;

Measurement measureOnTwoThreads(const Variant& variant, const ParameterValues& parameters) {
    return Measurer().measureVariant(variant, {parameters, 2});
}

TEST(Measurer, TimesCurrentScheduleFirstAndChecksSyntheticBodiesTwice) {
    std::vector<Stage> stages;
    const Measurement result = Measurer().measureVariant(
        makeTestVariant(makeBodilessMatmul(96), "reorder i2 i1; parallel i0"), {{}, 2}, {},
        [&](const Measurement& progress) {
            if (stages.empty() || stages.back() != progress.stage)
                stages.push_back(progress.stage);
        });
    EXPECT_THAT(stages, ElementsAre(Stage::Compiling, Stage::TimingCurrent, Stage::TimingBaseline,
                                    Stage::CheckingOrder, Stage::Done));
    EXPECT_EQ(result.checkStatus, Check::Verified);
    EXPECT_EQ(result.threadCount, 2);
    EXPECT_TRUE(result.usesSyntheticBodies);
    EXPECT_THAT(formatMeasurementSummary(result), testing::EndsWith(", checked against the model"));
}

TEST(Measurer, TheOriginalIsItsOwnBaseline) {
    const Measurement result = measureOnTwoThreads(loadExampleVariant("matmul"), {40});
    EXPECT_EQ(computeSpeedup(result), 1.0);
    EXPECT_EQ(result.threadCount, 1);
    EXPECT_FALSE(result.usesSyntheticBodies);
}

TEST(Measurer, AReorderedSumIsComparedWithinATolerance) {
    const Measurement result =
        measureOnTwoThreads(loadExampleVariant("matmul", "allow reassociate; reverse k"), {40});
    EXPECT_EQ(result.checkStatus, Check::Verified);
    EXPECT_THAT(result.maxError,
                testing::Optional(testing::AllOf(testing::Gt(0), testing::Lt(1e-5))));
    EXPECT_THAT(formatMeasurementSummary(result),
                HasSubstr("checked against the model: largest error "));
    EXPECT_EQ(measureOnTwoThreads(loadExampleVariant("matmul", "reverse k"), {40}).checkStatus,
              Check::Mismatch);
    EXPECT_EQ(measureOnTwoThreads(
                  makeTestVariant(makeBodilessMatmul(24), "allow reassociate; reverse i2"), {})
                  .checkStatus,
              Check::Verified);
}

TEST(Measurer, AProductThatUnderflowsIsWithinTheTolerance) {
    const KernelSpec productKernel{
        {{"i", "0 <= i < n", "i", {"r s[0]", "w s[0]"}, "s[0] *= 0.75"}}};
    EXPECT_EQ(measureOnTwoThreads(makeTestVariant(productKernel, "allow reassociate; vectorize i"),
                                  {4000})
                  .failureReason,
              "");
}

TEST(Measurer, UnusedFastMathFlagKeepsCheckExact) {
    const Measurement result = measureOnTwoThreads(
        loadExampleVariant("matmul", "allow reassociate vector-math; reorder k j"), {40});
    EXPECT_EQ(result.checkStatus, Check::Verified);
    EXPECT_EQ(result.tolerance, std::nullopt);
}

TEST(Measurer, ToleranceMasksNeitherWrongOrderNorMissingTerm) {
    EXPECT_THAT(
        measureOnTwoThreads(
            loadExampleVariant("matmul", "allow reassociate; reverse k; move S0 after k"), {40})
            .failureReason,
        HasSubstr("and the tolerance is"));
    Variant sumVariant =
        makeTestVariant({{{"i", "0 <= i < n", "i", {"r s[0]", "w s[0]"}, "s[0] += 1e-12"}}},
                        "allow reassociate; reverse i");
    Set& instances = sumVariant.schedule.scheduledStatements[0].instances;
    instances = boundDimension(*instances, 0, 1, 100);
    EXPECT_THAT(measureOnTwoThreads(sumVariant, {40}).failureReason,
                HasSubstr("in the order check"));
}

TEST(Measurer, ResultsThatDifferShowNoSpeedup) {
    const Measurement result =
        measureOnTwoThreads(loadExampleVariant("gauss-seidel", "reverse i"), {3, 20});
    EXPECT_EQ(result.checkStatus, Check::Mismatch);
    EXPECT_EQ(computeSpeedup(result), std::nullopt);
    EXPECT_THAT(
        formatMeasurementSummary(result),
        testing::MatchesRegex(
            R"(no speedup: A\[1\]\[1\] is 1\.2303.*, but the original order gives 1\.2319.* when steps=7, n=5)"));
}

TEST(Measurer, OrderHashDetectsReorderingMaskedBySyntheticBody) {
    const Measurement result = measureOnTwoThreads(
        makeTestVariant({{{"i", "0 <= i < n", "i", {"w a[0]"}}}}, "reverse i"), {9});
    EXPECT_EQ(result.failureReason, "a differs from the original's in the order check");
}

TEST(Measurer, TriesOtherInputsUntilTheOutputsAreFinite) {
    const KernelSpec squaringKernel{{{"t, i",
                                      "0 <= t < 40 and 0 <= i < n",
                                      "t, i",
                                      {"r a[i]", "w a[i]"},
                                      "a[i] = a[i] * a[i] + 0.01"}}};
    EXPECT_EQ(measureOnTwoThreads(makeTestVariant(squaringKernel, "reorder i t"), {50}).checkStatus,
              Check::Verified);
    const KernelSpec nanKernel{
        {{"i", "0 <= i < n", "i", {"r a[i]", "w b[i]"}, "b[i] = sqrt(-a[i])"}}};
    EXPECT_EQ(measureOnTwoThreads(makeTestVariant(nanKernel, "reverse i"), {50}).checkStatus,
              Check::NotFinite);
}

TEST(Measurer, EveryRepetitionStartsWithSameScratchContents) {
    Kernel kernel = *makeTestVariant(makeSingleLoopKernel({"r a[i]", "r t[i]", "w a[i]", "w t[i]"},
                                                          "t[i] = t[i] + 1; a[i] = a[i] * t[i]"))
                         .kernel;
    kernel.arrays[1].storage = Storage::Scratch;
    EXPECT_EQ(measureOnTwoThreads(makeBaselineVariant(std::make_shared<const Kernel>(kernel)), {50})
                  .checkStatus,
              Check::Verified);
}

TEST(Measurer, RunsEmptyDomainsNegativeSubscriptsAndRanges) {
    const KernelSpec kernel{
        {{"i, j",
          "0 <= i, j < n",
          "i, j",
          {"r a[i - 3, j - n]", "r b[o]", "r c[i] : i > 4", "w d[-i, j] : j < i"}}}};
    for (const long size : {0, 1, 9})
        EXPECT_EQ(measureOnTwoThreads(makeTestVariant(kernel, "tile i=4 j=2"), {size}).checkStatus,
                  Check::Verified);
}

TEST(Measurer, CrashOrExceededLimitAffectsOnlyOneMeasurement) {
    Measurer measurer;
    const Variant crashingVariant = makeTestVariant(
        {{{"i", "0 <= i < n", "i", {"r a[i]", "w a[i]"}, "a[i] = 7000 / (a[i] / 1000)"}},
         "n",
         "n >= 0",
         R"([{"name": "a", "sizes": ["*"], "type": "i64"}])"});
#ifdef __x86_64__ // Elsewhere a division by zero does not trap.
    EXPECT_THAT(captureErrorMessage([&] { measurer.measureVariant(crashingVariant, {{3}}); }),
                HasSubstr("crashed"));
#endif
    EXPECT_THAT(captureErrorMessage([&] {
                    measurer.measureVariant(loadExampleVariant("matmul"), {{2'000'000'000}});
                }),
                HasSubstr("a quarter of this computer's memory"));
    EXPECT_THAT(captureErrorMessage([&] {
                    measurer.measureVariant(loadExampleVariant("gauss-seidel"),
                                            {{2'000'000'000, 100}, 1, 0.3});
                }),
                HasSubstr("longer than the limit"));
    EXPECT_EQ(
        measurer.measureVariant(loadExampleVariant("matmul", "reorder k j"), {{20}}).checkStatus,
        Check::Verified);
}

TEST(WorkerPool, CancelledReferenceRunResumes) {
    WorkerPool pool;
    const RunRequest request = buildVariantRequest(loadExampleVariant("matmul"), {60});
    std::stop_source stopSource;
    const auto stopOnceRunning = [&](const RunReport& report, double) {
        if (report.stage == RunReport::Stage::Running)
            stopSource.request_stop();
    };
    EXPECT_EQ(captureErrorMessage([&] {
                  pool.runReference(request, {stopSource.get_token(), 60, stopOnceRunning});
              }),
              "cancelled");
    const auto expectNoRestart = [](const RunReport& report, double) {
        EXPECT_NE(report.stage, RunReport::Stage::Ready);
    };
    const RunReport resumedReport = pool.runReference(request, {{}, 60, expectNoRestart});
    EXPECT_EQ(resumedReport.digests, pool.runRequest(request, {{}, 60}).digests);
    EXPECT_EQ(pool.runReference(request, {{}, 60}).runSeconds, resumedReport.runSeconds);
}

TEST(Measurement, IsALowerBoundWhileTheBaselineRuns) {
    EXPECT_EQ(formatMeasurementSummary(
                  {.currentTiming = Timing{0.125, 0.01, 9}, .baselineElapsedSeconds = 2}),
              "at least 16.0×, not yet checked");
    EXPECT_EQ(formatTiming(summarizeSamples({0.004, 0.001, 0.002, 0.002, 0.003})),
              "2.00 ms ±25.0%");
}

} // namespace
} // namespace lw::test
