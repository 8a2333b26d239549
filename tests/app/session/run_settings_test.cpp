// The choice of sizes: by the user, after an overflow, and for a sweep.
#include "app/session/finite_sizes.h"
#include "app/session/session.h"
#include "app/session/sweep_values.h"
#include "tests/support/kernels.h"
#include "tests/support/shell.h"

#include <gmock/gmock.h>

namespace lw::test {
namespace {

KernelSpec makeTwoSizeKernel(const std::string& context) {
    return {{{"i, j", "0 <= i < n and 0 <= j < m", "i, j", {"w A[i, j]"}}}, "n, m", context};
}

TEST(TimingParameters, SettingOneKeepsTheOthersUnlessTheContextRulesThemOut) {
    const Sandbox sandbox;
    Session session = openSession(sandbox.writeTextFile(
        "k.jscop", makeJscopText(makeTwoSizeKernel("0 <= n <= m <= 1000000"))));
    const ParameterValues defaultValues = chooseTimingParameters(session);
    setTimingParameter(session, "n", 5);
    EXPECT_THAT(chooseTimingParameters(session), testing::ElementsAre(5, defaultValues[1]));
    setTimingParameter(session, "m", 3);
    EXPECT_THAT(chooseTimingParameters(session), testing::ElementsAre(3, 3));
    EXPECT_THAT(captureErrorMessage([&] { setTimingParameter(session, "m", -1); }),
                testing::HasSubstr("m=-1 is outside"));
}

TEST(FiniteSizes, OnlyTheParameterThatOverflowsIsReduced) {
    const Variant variant = makeTestVariant(makeTwoSizeKernel("0 <= n, m <= 1000000"));
    EXPECT_EQ(findFiniteSizes(*variant.kernel, {2000, 2000},
                              [](const ParameterValues& values) { return values[1] < 128; }),
              ParameterValues({2000, 100}));
    EXPECT_EQ(findFiniteSizes(*variant.kernel, {2000, 2000},
                              [](const ParameterValues&) { return false; }),
              std::nullopt);
}

TEST(SweepValues, FitTheTripCount) {
    EXPECT_THAT(proposeSweepValues(32, 1000), testing::ElementsAre(8, 16, 32, 64, 128, 256));
    EXPECT_THAT(proposeSweepValues(128, 64), testing::ElementsAre(2, 4, 8, 16, 32, 64));
    EXPECT_THAT(proposeSweepValues(24, 100), testing::ElementsAre(3, 6, 12, 24, 48, 96));
    for (long tripCount = 1; tripCount < 70; ++tripCount)
        for (long size = 1; size < 140; ++size) {
            const std::vector<long> values = proposeSweepValues(size, tripCount);
            ASSERT_FALSE(values.empty());
            EXPECT_GE(values.front(), 2);
            EXPECT_LE(values.back(), std::max(tripCount, 2L));
            EXPECT_EQ(std::ranges::adjacent_find(values, std::greater_equal()), values.end());
            EXPECT_EQ(std::ranges::contains(values, size),
                      size >= 2 && size <= std::max(tripCount, 2L));
        }
}

TEST(SweepValues, TripCountIsThatOfTheTiledLoop) {
    const KernelSpec kernel = makeTwoSizeKernel("0 <= n, m <= 1000000");
    const Step step = parseStep("tile j=4 i=4");
    EXPECT_EQ(computeTiledTripCount(makeTestVariant(kernel), step, 0, {64, 500}), 500);
    EXPECT_EQ(computeTiledTripCount(makeTestVariant(kernel), step, 1, {64, 500}), 64);
    EXPECT_EQ(computeTiledTripCount(makeTestVariant(kernel, "tile j=48"),
                                    parseStep("stripmine j 4"), 0, {64, 500}),
              48);
}

} // namespace
} // namespace lw::test
