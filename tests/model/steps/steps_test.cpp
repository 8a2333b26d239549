#include "model/reports/outline.h"
#include "model/steps/loop_moves.h"
#include "model/steps/step.h"
#include "tests/support/brute_force.h"
#include "tests/support/kernels.h"

#include <gmock/gmock.h>

namespace lw::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::vector<std::string> getLoopRangeTexts(const Variant& variant) {
    std::vector<std::string> ranges;
    for (const OutlineRow& row : buildOutline(variant))
        if (row.isLoop)
            ranges.push_back(row.text);
    return ranges;
}

KernelSpec makeTriangularKernel() {
    return {{{"i, j", "0 <= i < n and 0 <= j <= i", "i, j", {"w A[i, j]"}}}};
}

TEST(Steps, ProduceExpectedNests) {
    const std::vector<std::pair<std::string, std::string>> cases{
        {"reorder k j", "i{j{S0} k{j{S1}}}"},
        {"reorder k i", "i{j{S0}} k{j{i{S1}}}"},
        {"reorder j i", "j{i{S0 k{S1}}}"},
        {"distribute j", "i{j{S0} j{k{S1}}}"},
        {"distribute i", "i{j{S0}} i{j{k{S1}}}"},
        {"distribute i before S1", "i{j{S0}} i{j{k{S1}}}"},
        {"split j 3; distribute i before S1@1", "i{j{S0}} i{j{k{S1}} j{S0 k{S1}}}"},
        {"sink S0 k j - n", "i{j{k{S0 S1}}}"},
        {"schedule only { S1[i, j, k] -> [k, j, i] }", "i{j{S0}} k{j{i{S1}}}"},
        {"parallel i; schedule only { S0[i, j] -> [j, i] }", "j{i{S0}} i:parallel{j{k{S1}}}"},
        {"distribute i; fuse S0.i S1.i", "i{j{S0} j{k{S1}}}"},
        {"distribute i; fuse S0.j", "i{j{S0 k{S1}}}"},
        {"distribute i; parallel S0.i; fuse S0.i", "i{j{S0} j{k{S1}}}"},
        {"move S0 after k", "i{j{k{S1} S0}}"},
        {"distribute i; move S1.i before S0.i", "i{j{k{S1}}} i{j{S0}}"},
        {"tile i=4 j=4", "i_t{j_t{i{j{S0 k{S1}}}}}"},
        {"tile i=4; tile i_t=2", "i_tt{i_t{i{j{S0 k{S1}}}}}"},
        {"parallel i; stripmine i 8", "i_t:parallel{i{j{S0 k{S1}}}}"},
        {"distribute S1.j; reorder S1.i S1.k S1.j; tile S1.i=96 S1.j=64; parallel S1.i_t; "
         "vectorize accumulate.j 16",
         "i_t:parallel{i{j{S0}} j_t{i{k{j:vector 16{S1}}}}}"},
        {"split j 3", "i{j{S0 k{S1}} j{S0 k{S1}}}"},
        {"peel k; unroll S1@2.k 4", "i{j{S0 k{S1} k:unroll 4{S1}}}"},
        {"jam i 2; vectorize j", "i:jam 2{j:vector 16{S0 k{S1}}}"},
        {"jam i 2; parallel i; serial i", "i{j{S0 k{S1}}}"},
        {"wavefront i j", "i{j:parallel{S0 k{S1}}}"},
        {"schedule { clear[i, j] -> [0, j, i]; S1[i, j, k] -> [1, k, i + j, j] }",
         "j{i{S0}} k{i{j{S1}}}"},
    };
    for (const auto& [script, expectedNest] : cases)
        EXPECT_EQ(formatLoopStructure(loadExampleVariant("matmul", script)), expectedNest)
            << script;
}

TEST(Steps, ReorderingDistributesNoMoreThanItMust) {
    EXPECT_EQ(formatLoopStructure(loadExampleVariant("triangular-solve", "reorder i j r")),
              "i{j{r{S0}} r{S1}}");
}

TEST(Steps, ProduceExpectedLoopRanges) {
    const std::vector<std::pair<std::string, std::vector<std::string>>> cases{
        {"reorder j i", {"0 … n - 1", "j … n - 1"}},
        {"shift j 2", {"0 … n - 1", "2 … i + 2"}},
        {"skew j i 2", {"0 … n - 1", "2 * i … 3 * i"}},
        {"shift i n - 1", {"n - 1 … 2 * n - 2", "0 … -n + i + 1"}},
        {"shift S0.j -i", {"0 … n - 1", "-i … 0"}},
        {"shift i -1", {"-1 … n - 2", "0 … i + 1"}},
        {"reverse j", {"0 … n - 1", "-i … 0"}},
        {"scale j 3", {"0 … n - 1", "0 … 3 * i by 3"}},
        {"peel j -1", {"0 … n - 1", "0 … i - 1", "i"}},
        {"split i 4", {"0 … min(3, n - 1)", "0 … i", "4 … n - 1", "0 … i"}},
    };
    for (const auto& [script, expectedRanges] : cases)
        EXPECT_EQ(getLoopRangeTexts(makeTestVariant(makeTriangularKernel(), script)),
                  expectedRanges)
            << script;
}

TEST(Steps, ReportWhyTheyDoNotApply) {
    const std::vector<std::pair<std::string, std::string>> cases{
        {"twist i", "there is no step \"twist\""},
        {"parallel x", "there is no loop \"x\"; the loops are i, j, k"},
        {"parallel S7.i", "no statement is called \"S7\"; there are S0, S1"},
        {"distribute i; parallel j",
         "several loops match; name one through a statement, as in S0.j or S1.j"},
        {"reorder i j", "in that order already"},
        {"reorder i i", "one loop is named twice in i, i"},
        {"distribute i; reorder S0.j S1.i", "no statement lies inside all of"},
        {"distribute k", "only one statement"},
        {"fuse i", "no loop of the same depth comes directly after i"},
        {"fuse i j", "different depths"},
        {"move S0 before k", "there already"},
        {"move S0 before i", "children of the same loop"},
        {"tile i", "usage: tile LOOP=SIZE"},
        {"tile i=1", "1 is not between 2 and"},
        {"tile i=99999999999999999999", "not a 64-bit integer"},
        {"shift i 0", "AMOUNT must not be 0"},
        {"shift j k", "is not affine in the parameters and the outer loops"},
        {"shift j i*n", "is not affine"},
        {"shift j min(i, n)", "is not affine"},
        {"shift j 4611686018427387904*i", "has a number whose magnitude exceeds"},
        {"shift j i - i", "the schedule is unchanged"},
        {"sink S0 k k", "is not affine"},
        {"distribute j before S0", "S0 must be inside the loop, after its first statement"},
        {"distribute j before", "usage: distribute LOOP [before NODE]"},
        {"schedule only { }", "the relations name no statement"},
        {"schedule only { S0[i, j] -> [i, j] : i > 0 }", "the schedule of S0: is partial"},
        {"split i 0", "no iteration comes before that point"},
        {"split i n*n", "is not affine"},
        {"parallel i; parallel i", "is parallel already"},
        {"parallel i; parallel j", "i and j cannot both be parallel"},
        {"vectorize j 3", "power of two"},
        {"jam k 2", "no inner loop"},
        {"jam i 64; jam j 64", "unrolled more than 256 times"},
        {"serial i", "one iteration at a time already"},
        {"schedule { S0[i, j] -> [i, j, 0, 0]; S1[i, j, k] -> [i, j, 1, k] }",
         "the schedule is unchanged"},
        {"schedule { S0[i, j] -> [i, j] }", "the schedule of S1: is partial"},
        {"expand C k", "reads a value of C from outside the same iteration of k"},
    };
    for (const auto& [script, reason] : cases)
        EXPECT_THAT(captureErrorMessage([&] { loadExampleVariant("matmul", script); }),
                    HasSubstr(reason))
            << script;
}

TEST(Steps, ScriptsHaveCommentsAndBraces) {
    EXPECT_THAT(splitSteps("a 1;b # c; d\r\n\n body S { x; y\n}; "),
                ElementsAre("a 1", "b", "body S { x; y }"));
    EXPECT_THAT(splitSteps("a # b\rc"), ElementsAre("a", "c"));
    EXPECT_THAT(splitEdits("a; b\nc"), ElementsAre("a; b", "c"));
}

TEST(Steps, ATriangleTiledAndInterchangedVisitsTheSamePoints) {
    const Variant variant =
        makeTestVariant(makeTriangularKernel(), "tile i=3 j=2; reorder j_t i_t; reorder j i");
    const BruteForceOracle oracle(*variant.kernel, {7});
    std::vector<StatementInstance> expected;
    for (long columnStart = 0; columnStart < 7; columnStart += 2)
        for (long rowStart = 0; rowStart < 7; rowStart += 3)
            for (long j = columnStart; j < columnStart + 2; ++j)
                for (long i = std::max(rowStart, j); i < std::min(rowStart + 3, 7L); ++i)
                    expected.push_back({0, {i, j}});
    ASSERT_EQ(expected.size(), 28U);
    EXPECT_EQ(sortByTimestamp(oracle.computeTimestamps(variant.schedule)), expected);
}

TEST(Steps, ExpandingNeedsWritesThatAreProvedToHappen) {
    KernelSpec kernel{{{"i", "0 <= i < n", "i, 0", {"r A[i]", "w s[]"}},
                       {"i", "0 <= i < n", "i, 1", {"r s[]", "w B[i]"}}}};
    EXPECT_THAT(captureErrorMessage([&] { makeTestVariant(kernel, "expand s i"); }),
                HasSubstr("S0 may skip its write of s"));
    EXPECT_THAT(captureErrorMessage([&] {
                    makeTestVariant(kernel, "body S0 { if (A[i] > 0) s = A[i] }; expand s i");
                }),
                HasSubstr("S0 does not always write s"));
    EXPECT_EQ(checkLegality(makeTestVariant(kernel, "body S0 { s = A[i] }; parallel i")).legality,
              Legality::Illegal);
    EXPECT_EQ(checkLegality(makeTestVariant(kernel, "body S0 { s = A[i] }; expand s i; parallel i"))
                  .legality,
              Legality::Legal);
}

TEST(Steps, IslSchedulerHonorsFusionOption) {
    const KernelSpec kernel{{{"i", "0 <= i < n", "0, i", {"w a[i]"}},
                             {"i", "0 < i < n", "1, i", {"r a[i - 1]", "r a[i]", "w b[i]"}}}};
    EXPECT_EQ(formatLoopStructure(makeTestVariant(kernel, "autoschedule fusion=max")), "i{S0 S1}");
    EXPECT_EQ(
        formatLoopStructure(makeTestVariant(kernel, "fuse S0.i; autoschedule S0.i fusion=min")),
        "i{S0} i{S1}");
}

TEST(Steps, IslsSchedulerKeepsTheLoopsAroundItsSubtree) {
    const Variant variant =
        loadExampleVariant("jacobi", "unroll t 2; reverse S0.i; autoschedule S0.i");
    EXPECT_EQ(formatLoopStructure(variant), "t:unroll 2{i{j{S0}} i{j{S1}}}");
    EXPECT_EQ(checkLegality(loadExampleVariant("gauss-seidel", "autoschedule; tile t=4 i=4 j=4"))
                  .legality,
              Legality::Legal);
}

TEST(Steps, EachDropTargetMapsToAStep) {
    const Variant variant = loadExampleVariant("matmul", "distribute j");
    std::vector<std::string> steps;
    for (const LoopMove& move : findLoopMoves(variant, {1, 2, 1}))
        steps.push_back(move.step);
    EXPECT_THAT(steps, ElementsAre("reorder S1.j S1.i", "move S1.j before S0.j", "fuse S0.j S1.j",
                                   "reorder S1.k S1.j"));
}

} // namespace
} // namespace lw::test
