// The parts of a profile and of a step's timing that need no front end.
#include "codegen/measurement/measurer.h"
#include "codegen/measurement/paired_timing.h"
#include "codegen/tasks/added_buffers.h"
#include "model/steps/step.h"
#include "model/support/errors.h"
#include "tests/support/random_kernels.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <thread>

namespace lw::test {
namespace {

TEST(Profiler, EveryStatementsLinesHaveItsRegion) {
    for (unsigned seed = 0; seed < 12; ++seed) {
        Random random(seed);
        Variant variant = makeTestVariant(generateRandomKernel(random, true), "allow reassociate");
        for (const char* verb : {"tile", "unroll", "jam", "vectorize", "parallel", "pack"})
            captureErrorMessage([&] {
                const Variant result =
                    applyStep(variant, generateRandomStep(variant, verb, random));
                if (checkLegality(result, 0).legality == Legality::Legal)
                    variant = result;
            });
        const GeneratedCode code = lowerToC(variant);
        const std::vector<ScheduleNode> nodes = getScheduleNodes(variant.schedule);
        for (std::size_t line = 0; line < code.lineRegions.size(); ++line) {
            const std::optional<ScheduleNode> region = code.lineRegions[line];
            const std::optional<ScheduleNode> node = code.lineNodes[line];
            ASSERT_TRUE(!region || std::ranges::contains(nodes, *region)) << line << code.source;
            ASSERT_TRUE(!node || (region && region->contains(node->begin))) << line << code.source;
        }
    }
}

/// Three recurrences of equal latency, with 1, 3 and 6 tenths of the iterations.
KernelSpec makeUnequalRecurrences() {
    KernelSpec kernel;
    for (const int weight : {1, 3, 6})
        kernel.statements.push_back(
            {"i, j",
             fmt::format("0 <= i < {} * n and 0 <= j < n", weight),
             fmt::format("{}, i, j", weight),
             {fmt::format("r s{}[i]", weight), fmt::format("w s{}[i]", weight)},
             fmt::format("s{0}[i] = 1 / (s{0}[i] + 1)", weight)});
    return kernel;
}

TEST(Profiler, EstimatesASlowOriginalFromPartOfItsIterations) {
    const Variant variant = makeTestVariant(makeUnequalRecurrences());
    const Timing slowTiming{10, 0, 1};
    const VariantProfile profile = Measurer().profileVariant(
        variant, {{600}}, {.currentTiming = slowTiming, .baselineTiming = slowTiming});
    EXPECT_EQ(profile.original.source, TimeProfile::Source::SubsampledModel);
    EXPECT_THAT(computeStatementFractions(profile.original, variant),
                testing::Pointwise(testing::DoubleNear(0.08), {0.1, 0.3, 0.6}));
}

/// The kernel sleeps for a second, as a preempted one would, and then computes for two.
TEST(WorkerPool, TheBoundOfAPausedBaselineNeverExceedsItsTime) {
    const RunRequest request{.source =
                                 "int usleep(unsigned); long clock(void);\n"
                                 "void loopwright_entry(const long* sizes, void** arrays) {\n"
                                 "  usleep(1000000);\n"
                                 "  for (long start = clock(); clock() < start + 2200000;) {}\n"
                                 "}\n",
                             .reportsProgress = true};
    WorkerPool pool;
    std::stop_source stopSource;
    double bound = 0;
    const auto recordBound = [&](const RunReport& report, double) {
        bound = std::max(bound, report.elapsedSeconds);
        if (bound > 0)
            stopSource.request_stop();
    };
    EXPECT_THROW(pool.runReference(request, {stopSource.get_token(), 100, recordBound}), Cancelled);
    std::this_thread::sleep_for(std::chrono::milliseconds(500));
    const RunReport report = pool.runReference(request, {{}, 100, recordBound});
    EXPECT_GT(bound, timingBudgetSeconds);
    EXPECT_LE(bound, 2.25);
    EXPECT_THAT(report.runSeconds, testing::ElementsAre(testing::Ge(bound)));
}

TEST(PairedTiming, ADriftThatAffectsBothSidesIsNoNoise) {
    using enum StepContribution::Kind;
    const std::vector<double> seconds{1, 2, 1, 3, 1, 2, 1};
    EXPECT_EQ(summarizePairedTimes(seconds, {1.1, 2.2, 1.1, 3.3, 1.1, 2.2, 1.1}).kind, Measured);
    EXPECT_EQ(summarizePairedTimes(seconds, {1.3, 1.8, 1.1, 3.6, 0.9, 2.2, 1}).kind, WithinNoise);
    EXPECT_EQ(summarizePairedTimes({1}, {1.1}).kind, WithinNoise);
}

TEST(AddedBuffers, AreSizedAtTheGivenParameters) {
    using enum TemporaryBuffer::Purpose;
    const auto listBuffers = [](const Variant& variant) {
        std::vector<std::tuple<TemporaryBuffer::Purpose, double, bool>> result;
        for (const TemporaryBuffer& buffer : findAddedBuffers(variant, {50'000}))
            result.emplace_back(buffer.purpose, buffer.bytes, buffer.isPerThread);
        return result;
    };
    const KernelSpec copyThroughScalar{
        {{"i", "0 <= i < n", "i, 0", {"r a[i]", "w t[]"}, "t = a[i]"},
         {"i", "0 <= i < n", "i, 1", {"r t[]", "w b[i]"}, "b[i] = t"}}};
    const KernelSpec columnSums{{{"i, j",
                                  "0 <= i < 4 and 0 <= j < n",
                                  "i, j",
                                  {"r s[j]", "r A[i, j]", "w s[j]"},
                                  "s[j] += A[i][j]"}}};
    using testing::ElementsAre;
    using testing::FieldsAre;
    EXPECT_THAT(listBuffers(makeTestVariant(copyThroughScalar, "privatize t i")),
                testing::IsEmpty());
    EXPECT_THAT(listBuffers(makeTestVariant(copyThroughScalar, "expand t i; distribute i")),
                ElementsAre(FieldsAre(ScratchArray, 8 * 50'000, false)));
    EXPECT_THAT(listBuffers(makeTestVariant(columnSums, "allow reassociate; parallel i")),
                ElementsAre(FieldsAre(PartialResults, 8 * 50'000, true)));
    EXPECT_THAT(listBuffers(makeTestVariant(columnSums, "stripmine j 64; pack A j_t")),
                ElementsAre(FieldsAre(Pack, 8 * 64, false)));
}

} // namespace
} // namespace lw::test
