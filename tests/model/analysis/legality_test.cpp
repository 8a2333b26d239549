#include "model/analysis/dependences.h"
#include "model/analysis/legality.h"
#include "model/analysis/loop_traits.h"
#include "model/polyhedral/isl_tools.h"
#include "model/steps/repairs.h"
#include "tests/support/kernels.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <gmock/gmock.h>

namespace lw::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

KernelSpec makeTwoLoopKernel(const std::vector<std::string>& firstAccesses,
                             const std::vector<std::string>& secondAccesses) {
    return {
        {{"i", "0 <= i < n", "0, i", firstAccesses}, {"i", "0 <= i < n", "1, i", secondAccesses}}};
}

std::string describeLegality(const Variant& variant) {
    return describeVerdict(*variant.kernel, checkLegality(variant));
}

std::vector<std::string> formatAllDependences(const Variant& variant) {
    std::vector<std::string> texts;
    for (const Dependence& dependence : computeDependences(variant))
        texts.push_back(fmt::format("S{}>S{} {} {} {}{}", dependence.source, dependence.target,
                                    toString(dependence.kind), formatDistance(dependence),
                                    dependence.carryingLoop, dependence.isViolated ? "!" : ""));
    return texts;
}

TEST(Isl, ComesFromSystemLibraryNotLlvm) {
    Dl_info library{};
    ASSERT_NE(dladdr(dlsym(RTLD_DEFAULT, "isl_ctx_alloc"), &library), 0);
    EXPECT_THAT(library.dli_fname, HasSubstr("libisl"));
}

TEST(Dependences, OfMatmulFollowTheSchedule) {
    EXPECT_THAT(formatAllDependences(loadExampleVariant("matmul")),
                UnorderedElementsAre("S0>S1 flow (0, 0) ", "S0>S1 output (0, 0) ",
                                     "S1>S1 flow (0, 0, 1) k", "S1>S1 anti (0, 0, 1) k",
                                     "S1>S1 output (0, 0, 1) k"));
    EXPECT_THAT(formatAllDependences(loadExampleVariant("matmul", "reorder k j")),
                Contains("S1>S1 flow (0, 1, 0) k"));
    EXPECT_THAT(formatAllDependences(loadExampleVariant("matmul", "reverse k")),
                Contains("S1>S1 flow (0, 0, -1) k!"));
}

TEST(Dependences, OfAStencilIndexedModuloTwoAreExact) {
    const KernelSpec kernel{
        {{"t, i",
          "0 <= t < n and 1 <= i < n",
          "t, i",
          {"r A[t mod 2, i - 1]", "r A[t mod 2, i + 1]", "w A[(t + 1) mod 2, i]"}}}};
    EXPECT_THAT(formatAllDependences(makeTestVariant(kernel)),
                UnorderedElementsAre("S0>S0 flow (1, 1) t", "S0>S0 flow (1, -1) t",
                                     "S0>S0 anti (1, 1) t", "S0>S0 anti (1, -1) t",
                                     "S0>S0 output (2, 0) t"));
    EXPECT_THAT(findParallelLoops(makeTestVariant(kernel)), ElementsAre(false, true));
}

TEST(Dependences, OfManyStatementsThatWriteEachElementOnce) {
    KernelSpec kernel;
    for (int index = 0; index < 8; ++index)
        kernel.statements.push_back(
            {"i",
             "0 <= i < n",
             "i, " + std::to_string(index),
             {"r A[8i + " + std::to_string(index == 0 ? -9 : index + 8) + ']',
              "w A[8i + " + std::to_string(index) + ']'}});
    std::vector<std::string> actual;
    for (const Dependence& dependence : computeDependences(makeTestVariant(kernel)))
        actual.push_back(std::to_string(dependence.source) +
                         std::string(toString(dependence.kind)) +
                         std::to_string(dependence.target) + formatDistance(dependence));
    EXPECT_THAT(actual,
                testing::UnorderedElementsAre("7flow0(2)", "1anti1(1)", "2anti2(1)", "3anti3(1)",
                                              "4anti4(1)", "5anti5(1)", "6anti6(1)", "7anti7(1)"));
}

TEST(Dependences, OfTwoHundredSweepsOverThePlanesOfOneArray) {
    KernelSpec kernel;
    for (int sweep = 0; sweep < 200; ++sweep)
        kernel.statements.push_back({"t, i",
                                     "0 <= t, i < n",
                                     "t, " + std::to_string(sweep) + ", i",
                                     {"r A[" + std::to_string(sweep) + ", i]",
                                      "w A[" + std::to_string((sweep + 1) % 200) + ", i]"}});
    std::map<DependenceKind, int> counts;
    for (const Dependence& dependence : computeDependences(makeTestVariant(kernel))) {
        ++counts[dependence.kind];
        EXPECT_TRUE(dependence.kind != DependenceKind::Flow ||
                    dependence.target == (dependence.source + 1) % 200);
    }
    EXPECT_THAT(counts,
                testing::AllOf(testing::SizeIs(3), testing::Each(testing::Pair(testing::_, 200))));
}

TEST(Dependences, BetweenRangesOfAFlatArrayRequireOverlap) {
    KernelSpec kernel;
    for (int sweep = 0; sweep < 200; ++sweep)
        kernel.statements.push_back(
            {"i",
             "0 <= i < 64",
             std::to_string(sweep) + ", i",
             {fmt::format("r A[{} + i]", 64 * sweep + (sweep == 7 ? -1 : 0)),
              fmt::format("w A[{} + i]", 64 * (sweep + 1))}});
    std::vector<std::pair<std::size_t, std::size_t>> distantPairs;
    const std::vector<Dependence> dependences = computeDependences(makeTestVariant(kernel));
    for (const Dependence& dependence : dependences)
        if (dependence.target != dependence.source + 1)
            distantPairs.emplace_back(dependence.source, dependence.target);
    EXPECT_EQ(dependences.size(), 200);
    EXPECT_THAT(distantPairs, ElementsAre(testing::Pair(5, 7)));
}

TEST(Legality, ALoopThatWritesTwoNeighboursIsNotParallel) {
    const KernelSpec kernel = makeSingleLoopKernel({"w a[i + 1]", "w a[i]"});
    EXPECT_THAT(findParallelLoops(makeTestVariant(kernel)), ElementsAre(false));
    EXPECT_EQ(describeLegality(makeTestVariant(kernel, "parallel i")),
              "S0[i=0] must write a[1] before S0[i=1] overwrites it when n=8. Parallel loop i runs "
              "them on different threads.");
}

TEST(Legality, FusionIsIllegalWhenConsumerReadsBackwards) {
    const KernelSpec kernel = makeTwoLoopKernel({"w a[i]"}, {"r a[n - 1 - i]", "w b[i]"});
    EXPECT_THAT(describeLegality(makeTestVariant(kernel, "fuse S0.i")),
                HasSubstr("S0[i=4] must write a[4] before S1[i=3] reads it when n=8"));
    EXPECT_EQ(checkScriptLegality(makeTwoLoopKernel({"w a[i]"}, {"r a[i]", "w b[i]"}), "fuse S0.i"),
              Legality::Legal);
}

TEST(Legality, FusionIsIllegalWhenSecondLoopOverwritesElementReadByFirst) {
    EXPECT_THAT(describeLegality(makeTestVariant(
                    makeTwoLoopKernel({"r a[2]", "w b[i]"}, {"w a[i]"}), "fuse S0.i")),
                HasSubstr("S0[i=3] must read a[2] before S1[i=2] overwrites it"));
}

TEST(Legality, HoldsForEveryParameterValueThatTheContextAllows) {
    KernelSpec kernel{{{"i", "0 <= i < 20", "i", {"r a[i + n]", "w a[i]"}}}, "n", "n >= 20"};
    EXPECT_EQ(checkScriptLegality(kernel, "reverse i"), Legality::Legal);
    kernel.context = "n >= 20 or n = -3";
    EXPECT_THAT(describeLegality(makeTestVariant(kernel, "reverse i")), HasSubstr("when n=-3"));
}

TEST(Legality, RangeAccessDependsOnEveryElementInRange) {
    EXPECT_EQ(checkScriptLegality(makeSingleLoopKernel({"r a[o]", "w a[i]"}), "parallel i"),
              Legality::Illegal);
    EXPECT_EQ(checkScriptLegality(makeSingleLoopKernel({"r a[o] : 4i <= o < 4i + 4", "w a[4i]"}),
                                  "parallel i"),
              Legality::Legal);
}

TEST(Legality, VectorsMayBeAsWideAsTheShortestBackwardDistance) {
    const KernelSpec distanceFourKernel = makeSingleLoopKernel({"r a[i - 4]", "w a[i]"});
    EXPECT_EQ(checkScriptLegality(distanceFourKernel, "vectorize i 4"), Legality::Legal);
    EXPECT_EQ(checkScriptLegality(distanceFourKernel, "vectorize i 8"), Legality::Illegal);
    EXPECT_EQ(checkScriptLegality(distanceFourKernel, "scale i 2; vectorize i 8"),
              Legality::Illegal);
    EXPECT_EQ(checkScriptLegality(makeSingleLoopKernel({"r a[i + 1]", "w a[i]"}), "vectorize i 8"),
              Legality::Legal);
}

TEST(Legality, UnrollAndJamIsCheckedByResultingOrder) {
    const KernelSpec kernel{
        {{"i, j", "0 <= i, j < n", "i, j", {"r a[i - 1, j + 1]", "w a[i, j]"}}}};
    EXPECT_EQ(checkScriptLegality(kernel, "unroll i 2"), Legality::Legal);
    EXPECT_EQ(checkScriptLegality(kernel, "jam i 2"), Legality::Illegal);
    EXPECT_EQ(checkScriptLegality(kernel, "skew j i; jam i 2"), Legality::Legal);
}

TEST(Budget, ExhaustionOrCancellationThrows) {
    const auto loopForever = [] {
        for (long value = 0;; ++value)
            makeIslValue(value);
    };
    for (const Budget budget :
         {Budget{1000, std::chrono::hours(1)}, Budget{0, std::chrono::milliseconds(5)}})
        EXPECT_EQ(captureErrorMessage([&] { runWithinBudget(budget, "counting", loopForever); }),
                  "counting is too complex for the solver's budget");
    const Variant variant = loadExampleVariant("matmul", "reorder k j");
    {
        const std::stop_source stopSource;
        const CancelScope scope(stopSource.get_token());
        stopSource.request_stop();
        EXPECT_EQ(captureErrorMessage([&] { checkLegality(variant); }), "cancelled");
    }
    EXPECT_EQ(checkLegality(variant).legality, Legality::Legal);
}

TEST(Legality, IsUnknownWhereTooManyStatementsShareRows) {
    KernelSpec kernel;
    for (int index = 0; index < 900; ++index)
        kernel.statements.push_back(
            {"i", "0 <= i < n", "i, " + std::to_string(index), {"r a[i]", "w a[i]"}});
    const Verdict verdict = checkLegality(makeTestVariant(kernel, "reverse S0.i"));
    EXPECT_EQ(verdict.legality, Legality::Unknown);
    EXPECT_EQ(verdict.unknownReason,
              "over 2000000 pairs of statements access the same rows of an array");
}

TEST(Legality, DistinguishesFieldsInAnySubscript) {
    KernelSpec kernel;
    for (int index = 0; index < 900; ++index)
        kernel.statements.push_back(
            {"i",
             "0 <= i < n",
             "i, " + std::to_string(index),
             {fmt::format("r a[i, {}]", index), fmt::format("w a[i, {}]", index + 1)}});
    EXPECT_EQ(checkScriptLegality(kernel, "reverse S0.i"), Legality::Legal);
    kernel.statements.front().accesses.front() = "r a[i - 1, 900]";
    EXPECT_EQ(checkScriptLegality(kernel, "reverse S0.i"), Legality::Illegal);
}

TEST(Repairs, AreTheSmallestOfEachKind) {
    EXPECT_THAT(findRepairs(loadExampleVariant("gauss-seidel"), "tile t=4 i=4 j=4"),
                ElementsAre("skew S0.i S0.t 1; skew S0.j S0.t 1"));
    EXPECT_THAT(findRepairs(loadExampleVariant("gauss-seidel"), "tile t=4 i=4"),
                ElementsAre("skew S0.i S0.t 1"));
    EXPECT_THAT(findRepairs(loadExampleVariant("jacobi"), "fuse S0.i"),
                ElementsAre("shift S1.i 1"));
    EXPECT_THAT(findRepairs(loadExampleVariant("column-norms"), "reorder i j"),
                ElementsAre("expand sum S1.j"));
    EXPECT_THAT(findRepairs(loadExampleVariant("column-norms"), "parallel j"),
                Contains(testing::MatchesRegex("privatize sum S..j")));
    const KernelSpec pipelineKernel{{{"i", "0 <= i < n", "i, 0", {"w a[i]"}},
                                     {"i", "0 <= i < n", "i, 1", {"r a[i - 2]", "w b[i]"}}}};
    EXPECT_THAT(findRepairs(makeTestVariant(pipelineKernel), "parallel S1.i"),
                UnorderedElementsAre("distribute S1.i", "shift S1.i -2"));
    EXPECT_THAT(findRepairs(loadExampleVariant("matmul"), "reverse k"), ElementsAre());
}

} // namespace
} // namespace lw::test
