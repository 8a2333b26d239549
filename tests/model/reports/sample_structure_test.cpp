// Scaled sizes, nests, axes and selected dependences in an iteration sample.
#include "model/reports/sample_steps.h"
#include "model/steps/step.h"
#include "tests/support/random_kernels.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <ranges>

namespace lw::test {
namespace {

using testing::ElementsAre;

int countSampleGroups(const IterationSample& sample, int PointLayout::* index) {
    return std::ranges::max(sample.currentLayout.pointLayouts, {}, index).*index + 1;
}

IterationSample sampleViolation(const Variant& variant, const SampleRequest& request = {}) {
    return computeSample(variant, focusOnViolation(request, *variant.kernel,
                                                   checkLegality(variant).violations.at(0)));
}

TEST(ScaledSample, ShowsSeveralTilesAndStatesBothSizes) {
    const IterationSample sample =
        computeSample(makeTestVariant(makeBodilessMatmul(768), "tile i1=32 i2=64"), {});
    EXPECT_EQ(describeGroups(sample.groupSizes, GroupKind::Tile),
              "tile of i1=32, i2=64 (drawn as 4, 4)");
    EXPECT_GE(countSampleGroups(sample, &PointLayout::tileIndex), 9);
}

TEST(ScaledSample, NestsVectorsInRegisterBlocksInTiles) {
    const IterationSample sample = computeSample(
        makeTestVariant(makeBodilessMatmul(768),
                        "reorder i2 i1; tile S1.i0=96 S1.i2=256 S1.i1=128; jam S1.i0 6; "
                        "vectorize S1.i1 16"),
        {});
    EXPECT_THAT(sample.window.axes, ElementsAre("i1", "i0"));
    EXPECT_EQ(describeGroups(sample.groupSizes, GroupKind::Tile),
              "tile of i0=96, i1=128 (drawn as 8, 8; i2=256 not plotted)");
    EXPECT_EQ(describeGroups(sample.groupSizes, GroupKind::Vector), "vector of 16 (drawn as 4)");
    EXPECT_EQ(countSampleGroups(sample, &PointLayout::tileIndex), 2 + 2 * 2) << "S0, then S1";
    EXPECT_EQ(countSampleGroups(sample, &PointLayout::registerBlockIndex), 4 * 4);
    EXPECT_EQ(sample.currentLayout.strips.size(), 16U * 4U);
}

TEST(ScaledSample, FallsBackToTrueSizesIfSmallerOnesWouldViolateMore) {
    // Only a tile boundary at a multiple of 32 leaves the dependence intact.
    const Variant variant = makeTestVariant({{{"i, j",
                                               "0 <= i, j < 64 and j mod 32 != 31",
                                               "i, j",
                                               {"r a[i - 1, j + 1]", "w a[i, j]"}}}},
                                            "tile i=32 j=32");
    ASSERT_EQ(checkLegality(variant).legality, Legality::Legal);
    const IterationSample sample = computeSample(variant, {});
    EXPECT_FALSE(isAnyGroupScaled(sample.groupSizes));
    EXPECT_EQ(countSampleGroups(sample, &PointLayout::tileIndex), 4);
    EXPECT_FALSE(std::ranges::any_of(sample.arrows, &DependenceArrow::isViolated));
}

TEST(ScaledSample, OfRandomSchedulesAgreesWithTheVerdictAndTheDrawnOrder) {
    int scaledCount = 0;
    for (unsigned seed = 0; seed < 40; ++seed) {
        Random random(seed);
        const KernelSpec kernel{{{"i, j",
                                  "0 <= i, j < 200",
                                  "i, j",
                                  {fmt::format("r a[i - {}, j + {}]", random.generateInRange(0, 2),
                                               random.generateInRange(-2, 2)),
                                   "w a[i, j]"}}}};
        const std::string script = fmt::format(
            "{}tile i={} j={}{}",
            random.pickElement(
                std::array{"", "skew j i 1; ", "skew j i 2; shift j 20; ", "reverse j; "}),
            random.generateInRange(12, 64), random.generateInRange(12, 64),
            random.pickElement(std::array{"", "; jam i 6", "; unroll j 4", "; reorder j i"}));
        const Variant variant = makeTestVariant(kernel, script);
        const IterationSample sample = computeSample(variant, {});
        const bool isLegal = checkLegality(variant, 1).legality == Legality::Legal;
        scaledCount += isAnyGroupScaled(sample.groupSizes) ? 1 : 0;
        EXPECT_GT(countSampleGroups(sample, &PointLayout::tileIndex), 1) << script;
        for (const DependenceArrow& arrow : sample.arrows) {
            ASSERT_FALSE(isLegal && arrow.isViolated) << script;
            ASSERT_EQ(arrow.isViolated, sample.currentLayout.pointLayouts[arrow.source].rank >
                                            sample.currentLayout.pointLayouts[arrow.target].rank)
                << script;
        }
    }
    EXPECT_GT(scaledCount, 10);
}

TEST(SampleNests, MergeAsLoopsAreFused) {
    const auto sampleJacobi = [](const std::string& script) {
        return computeSample(loadExampleVariant("jacobi", script), {}).currentLayout;
    };
    const SampleLayout separate = sampleJacobi("");
    EXPECT_EQ(separate.nestSummary, "2 nests in t");
    EXPECT_EQ(separate.ticks[1].size(), 2 * separate.ticks[0].size());
    EXPECT_EQ(separate.overlapCount, 0U);
    const SampleLayout fused = sampleJacobi("fuse S0.i");
    EXPECT_EQ(fused.nestSummary, "2 nests in t, i");
    EXPECT_EQ(fused.ticks[0].size(), 2 * fused.ticks[1].size());
    const SampleLayout interleaved = sampleJacobi("fuse S0.i; fuse S0.j");
    EXPECT_EQ(interleaved.nestSummary, "1 nest in t, i, j");
    EXPECT_EQ(interleaved.overlapCount, 2U);
}

TEST(SampleNests, ShareAnAxisIfFusedIteratorsHaveDifferentNames) {
    const IterationSample sample =
        computeSample(makeTestVariant({{{"i", "0 <= i < 4", "0, i", {"w a[i]"}},
                                        {"j", "0 <= j < 4", "1, j", {"r a[j]", "w b[j]"}}}},
                                      "fuse S0.i"),
                      {});
    EXPECT_EQ(sample.points.size(), 8U);
    EXPECT_EQ(sample.originalLayout.nestCount, 2);
    EXPECT_EQ(sample.currentLayout.nestCount, 1);
}

TEST(SampleNests, OfManyDistributedStatementsAreOnlyTheNearest) {
    KernelSpec kernel;
    for (int index = 0; index < 6; ++index)
        kernel.statements.push_back({"i", "0 <= i < 2", fmt::format("i, {}", index), {"w a[i]"}});
    const IterationSample sample =
        computeSample(makeTestVariant(kernel, "distribute S0.i"), {.focusStatement = 3});
    EXPECT_EQ(sample.currentLayout.nestCount, 2);
    EXPECT_THAT(sample.caption, testing::StartsWith("A sample: 2 statements around S3"));
}

TEST(SampleFocus, BreaksTheAxisBetweenTheDistantEndsOfAViolation) {
    const IterationSample sample = sampleViolation(
        makeTestVariant(makeBodilessMatmul(768), "tile i0=32 i1=32 i2=32; parallel i2_t"));
    EXPECT_THAT(sample.caption, testing::HasSubstr("i2 = 0…4 and 30…34 of"));
    EXPECT_EQ(std::ranges::count(sample.currentLayout.ticks[0], true, &AxisTick::followsBreak), 1);
    EXPECT_LT(sample.currentLayout.maxPosition[0] - sample.currentLayout.minPosition[0], 14);
    EXPECT_FALSE(
        std::ranges::any_of(sample.currentLayout.pointLayouts, &PointLayout::isOutsideWindow));
    EXPECT_FALSE(isAnyGroupScaled(sample.groupSizes));
}

TEST(SampleFocus, KeepsChosenAxesForAViolationAndForAShallowerStatement) {
    const Variant variant = makeTestVariant(makeBodilessMatmul(64), "reverse i2");
    EXPECT_THAT(sampleViolation(variant, {.axes = {"i0", "i1"}}).window.axes,
                ElementsAre("i0", "i1"));
    EXPECT_THAT(computeSample(variant, {.focusStatement = 0, .axes = {"i2", "i0"}}).window.axes,
                ElementsAre("i2", "i0"));
}

TEST(SampleFocus, DrawsEachSelectedDependenceAndNoOther) {
    for (const char* example : {"gauss-seidel", "jacobi", "matmul", "triangular-solve"}) {
        const Variant variant = loadExampleVariant(example);
        for (const Dependence& dependence : computeDependences(variant)) {
            const IterationSample sample = computeSample(variant, {.dependences = {dependence}});
            EXPECT_FALSE(sample.arrows.empty()) << example << formatDistance(dependence);
            for (const DependenceArrow& arrow : sample.arrows)
                ASSERT_EQ(std::tuple(sample.points[arrow.source].statement,
                                     sample.points[arrow.target].statement, arrow.kind,
                                     arrow.array),
                          std::tuple(dependence.source, dependence.target, dependence.kind,
                                     dependence.array));
        }
    }
}

TEST(SampleSteps, PreviewEqualsTheSampleOfTheResult) {
    const Variant variant = loadExampleVariant("gauss-seidel");
    const IterationSample sample = computeSample(variant, {});
    const std::vector<std::string> scripts = listAxisSteps(sample, 0);
    EXPECT_THAT(scripts, testing::Contains("reorder S0.j S0.i"));
    for (const std::string& script : scripts) {
        const ScriptOutcome outcome = previewScript(variant, sample.window, script);
        if (!outcome.legality)
            continue;
        const Variant result = applyScript(variant, script);
        EXPECT_EQ(outcome.legality, checkLegality(result).legality) << script;
        if (script.starts_with("reverse")) {
            EXPECT_THAT(outcome.violatedArrows,
                        testing::UnorderedElementsAreArray(
                            computeSample(result, {}).arrows |
                            std::views::filter(&DependenceArrow::isViolated) |
                            std::ranges::to<std::vector>()));
        }
    }
    EXPECT_EQ(checkScript(variant, "reverse q").legality, std::nullopt);
}

} // namespace
} // namespace lw::test
