#include "model/reports/instance_info.h"
#include "model/reports/iteration_sample.h"
#include "model/support/text.h"
#include "tests/support/kernels.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <ranges>

namespace lw::test {
namespace {

using testing::ElementsAre;

const PointLayout& findPointLayout(const IterationSample& sample,
                                   const std::vector<long>& iteration) {
    return sample.currentLayout.pointLayouts.at(
        std::ranges::find(sample.points, iteration, &StatementInstance::iteration) -
        sample.points.begin());
}

KernelSpec makeGridKernel() {
    return {{{"i, j", "0 <= i, j < n", "i, j", {"r a[i - 1, j + 1]", "w a[i, j]"}}}};
}

TEST(IterationSample, HasExactlyThePointsOfHolesStridesAndUnions) {
    const IterationSample sample = computeSample(
        makeTestVariant(
            {{{"i", "(0 <= i < 7 and i mod 2 = 0 and i != 4) or i = 9", "i", {"w a[i]"}}}}),
        {});
    EXPECT_THAT(sample.points, ElementsAre(StatementInstance{0, {0}}, StatementInstance{0, {2}},
                                           StatementInstance{0, {6}}, StatementInstance{0, {9}}));
    EXPECT_EQ(sample.caption, "All iterations when n=1");
}

TEST(IterationSample, OfLargeDomainIsCaptionedAsSample) {
    const IterationSample sample =
        computeSample(makeTestVariant(makeBodilessMatmul(1536)),
                      {.startValues = {{"i0", 7}, {"i2", 5000}}, .extent = 4});
    EXPECT_EQ(sample.caption, "A sample: i0 = 7, i1 = 0…3 of 0…1535, i2 = 1532…1535 of 0…1535");
    EXPECT_EQ(sample.points.size(), 16U + 4U);
}

TEST(IterationSample, OfLargeNestShowsStatementsAroundFocusAndViolation) {
    KernelSpec kernel;
    for (int index = 0; index < 30; ++index)
        kernel.statements.push_back({"i", "0 <= i < 2", fmt::format("i, {}", index), {"w a[i]"}});
    const auto getSampledStatements = [](const IterationSample& sample) {
        return sample.points | std::views::transform(&StatementInstance::statement) |
               std::ranges::to<std::set>();
    };
    const IterationSample sample = computeSample(makeTestVariant(kernel), {.focusStatement = 10});
    EXPECT_THAT(getSampledStatements(sample), ElementsAre(6, 7, 8, 9, 10, 11, 12, 13));
    EXPECT_THAT(sample.caption, testing::StartsWith("A sample: 8 statements around S10"));
    const ViolatedDependence distantViolation{
        .source = {0, {0}}, .target = {29, {0}}, .element = {0}};
    EXPECT_THAT(getSampledStatements(computeSample(
                    makeTestVariant(kernel), {.focusStatement = 29, .witness = distantViolation})),
                ElementsAre(0, 23, 24, 25, 26, 27, 28, 29));
}

TEST(IterationSample, OfManyStatementsShowsOnlyTheNestOfItsFocus) {
    KernelSpec kernel;
    for (int index = 0; index < 10; ++index)
        kernel.statements.push_back(
            {"i", "0 <= i < 2", fmt::format("{}, i, {}", index / 2, index), {"w a[i]"}});
    const IterationSample sample = computeSample(makeTestVariant(kernel), {.focusStatement = 3});
    EXPECT_THAT(sample.points, ElementsAre(StatementInstance{2, {0}}, StatementInstance{2, {1}},
                                           StatementInstance{3, {0}}, StatementInstance{3, {1}}));
    EXPECT_THAT(sample.caption, testing::StartsWith("A sample: the nest of S3"));
    EXPECT_EQ(computeSample(makeTestVariant(kernel, "fuse S3.i S4.i"), {.focusStatement = 3})
                  .points.size(),
              8U);
    EXPECT_EQ(
        computeSample(makeTestVariant(kernel, "distribute S3.i"), {.focusStatement = 3}).points,
        sample.points);
}

TEST(IterationSample, PositionsPointsByInductionVariablesTilesAndThreads) {
    const IterationSample sample =
        computeSample(makeTestVariant(makeGridKernel(), "skew j i; tile i=2 j=2; parallel i_t"),
                      {.parameters = {{"n", 4}}, .threadCount = 2});
    EXPECT_THAT(findPointLayout(sample, {2, 1}).position, ElementsAre(3, 2, 0));
    EXPECT_THAT(sample.currentLayout.axisTitles, ElementsAre("i + j", "i"));
    EXPECT_EQ(findPointLayout(sample, {1, 0}).rank, 2U);
    EXPECT_EQ(findPointLayout(sample, {1, 0}).tileIndex, findPointLayout(sample, {0, 1}).tileIndex);
    EXPECT_NE(findPointLayout(sample, {1, 0}).tileIndex, findPointLayout(sample, {1, 1}).tileIndex);
    EXPECT_EQ(findPointLayout(sample, {1, 3}).threadIndex, 0);
    EXPECT_EQ(findPointLayout(sample, {2, 0}).threadIndex, 1);
}

/// Formats each strip along the horizontal axis, such as "(0) 1 2 3" for a vector whose first lane
/// is masked off.
std::vector<std::string> formatLaneStrips(const IterationSample& sample) {
    std::vector<std::string> texts;
    for (const LaneStrip& strip : sample.currentLayout.strips) {
        std::map<double, std::string> lanes;
        for (const std::size_t point : strip.points)
            lanes[sample.currentLayout.pointLayouts[point].position[0]] = "{}";
        for (const std::array<double, 3>& position : strip.maskedPositions)
            lanes[position[0]] = "({})";
        std::vector<std::string> laneTexts;
        laneTexts.reserve(lanes.size());
        for (const auto& [inductionValue, format] : lanes)
            laneTexts.push_back(fmt::format(fmt::runtime(format), inductionValue));
        texts.push_back(joinStrings(laneTexts, " "));
    }
    return texts;
}

IterationSample sampleSingleLoop(const std::string& domain, const std::string& script,
                                 const SampleRequest& request = {}) {
    return computeSample(makeTestVariant({{{"i", domain, "i", {"w a[i]"}}}}, script), request);
}

TEST(LaneStrips, StartAtMultiplesOfTheWidthAndMaskWhatDoesNotRun) {
    EXPECT_THAT(formatLaneStrips(sampleSingleLoop("1 <= i < 6", "vectorize i 4")),
                ElementsAre("(0) 1 2 3", "4 5 (6) (7)"));
    EXPECT_THAT(formatLaneStrips(sampleSingleLoop("-3 <= i < 2", "vectorize i 4")),
                ElementsAre("(-4) -3 -2 -1", "0 1 (2) (3)"));
    EXPECT_THAT(formatLaneStrips(sampleSingleLoop("0 <= i < 4 and i != 2", "vectorize i 4")),
                ElementsAre("0 1 (2) 3"));
    EXPECT_THAT(formatLaneStrips(sampleSingleLoop("0 <= i < 4", "unroll i 4")), ElementsAre());
}

TEST(LaneStrips, DoNotMaskIterationsThatAreOnlyOutOfView) {
    EXPECT_THAT(formatLaneStrips(sampleSingleLoop(
                    "0 <= i < 100", "vectorize i 8",
                    {.startValues = {{"i", 6}}, .extent = 4, .scalesSizes = false})),
                ElementsAre("6 7", "8 9"));
}

TEST(LaneStrips, FollowEachRowOfATriangle) {
    const KernelSpec triangularKernel{{{"i, j", "0 <= j <= i < 3", "i, j", {"w a[i, j]"}}}};
    EXPECT_THAT(
        formatLaneStrips(computeSample(makeTestVariant(triangularKernel, "vectorize j 2"), {})),
        ElementsAre("0 (1)", "0 1", "0 1", "2 (3)"));
}

TEST(IterationSample, MarksViolatedDependenceEdges) {
    const IterationSample sample = computeSample(makeTestVariant(makeGridKernel(), "tile i=2 j=2"),
                                                 {.parameters = {{"n", 4}}});
    EXPECT_EQ(sample.arrows.size(), 9U);
    EXPECT_EQ(std::ranges::count(sample.arrows, true, &DependenceArrow::isViolated), 2);
    for (const DependenceArrow& edge : sample.arrows)
        EXPECT_EQ(edge.isViolated, sample.currentLayout.pointLayouts[edge.source].rank >
                                       sample.currentLayout.pointLayouts[edge.target].rank);
    EXPECT_TRUE(computeSample(makeTestVariant(makeGridKernel(), "reorder j i"), {})
                    .currentLayout.isTransposed);
}

TEST(IterationSample, IncludesWitnessAtAnyPosition) {
    const Variant variant = makeTestVariant(makeGridKernel(), "tile i=100 j=100");
    const ViolatedDependence violation = checkLegality(variant).violations.at(0);
    const IterationSample sample =
        computeSample(variant, focusOnViolation({}, *variant.kernel, violation));
    EXPECT_TRUE(sample.arrows.back().isWitness);
    EXPECT_EQ(sample.points[sample.arrows.back().source], (StatementInstance{0, {0, 100}}));
    EXPECT_EQ(sample.witnessElement, "a[0][100]");
}

TEST(IterationSample, ListsElementsSourcesAndSinksOfAnInstance) {
    EXPECT_THAT(describeInstance(makeTestVariant(makeGridKernel()).kernel, {0, {2, 3}}, {8}),
                ElementsAre("S0[i=2, j=3]", "reads a[1][4]", "writes a[2][3]",
                            "source S0[i=1, j=4] (flow a)", "sink S0[i=3, j=2] (flow a)"));
}

} // namespace
} // namespace lw::test
