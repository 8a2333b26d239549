#include "model/analysis/legality.h"
#include "model/history/comparison.h"
#include "model/history/imported_steps.h"
#include "model/history/natural_order.h"
#include "model/steps/step.h"
#include "model/support/text.h"
#include "tests/support/brute_force.h"
#include "tests/support/kernels.h"

#include <gmock/gmock.h>

namespace lw::test {
namespace {

auto hasNoWholeScheduleStep() {
    return testing::Each(testing::Not(testing::HasSubstr("schedule")));
}

std::vector<StatementInstance> enumerateExecutionOrder(const Variant& variant) {
    const BruteForceOracle oracle(*variant.kernel,
                                  ParameterValues(variant.kernel->parameters.size(), 7));
    return sortByTimestamp(oracle.computeTimestamps(variant.schedule));
}

History openWithInferredOriginal(const KernelSpec& kernel) {
    Program program = *parseTestProgram(makeJscopText(kernel));
    inferOriginalSchedules(program);
    return History(std::make_shared<const Program>(std::move(program)));
}

History compareKernelSpecs(const KernelSpec& kernel, const KernelSpec& otherKernel) {
    History history(parseTestProgram(makeJscopText(kernel)));
    addComparisonBranch(history, parseTestProgram(makeJscopText(otherKernel)));
    return history;
}

KernelSpec makeTwoSweepStencil(const std::string& firstTimes, const std::string& secondTimes) {
    const std::string domain = "0 <= t < n and 1 <= i < n - 1";
    return {{{"t, i", domain, firstTimes, {"r A[i - 1]", "r A[i + 1]", "w B[i]"}},
             {"t, i", domain, secondTimes, {"r B[i - 1]", "r B[i + 1]", "w A[i]"}}}};
}

TEST(ImportedSteps, ReplaceWholeScheduleStepsWithTheSameOrder) {
    for (const auto& [example, script] : std::vector<std::pair<std::string, std::string>>{
             {"matmul",
              "schedule { S0[i, j] -> [0, j, i]; S1[i, j, k] -> [1, floor(k/4), i, k, j] }"},
             {"gauss-seidel", "autoschedule; tile t=2 i=3 j=4"},
             {"jacobi", "autoschedule fusion=max"}}) {
        const Variant start = loadExampleVariant(example);
        const std::vector<std::string> steps = expandScheduleSteps(start, splitSteps(script));
        EXPECT_THAT(steps, hasNoWholeScheduleStep()) << script;
        EXPECT_EQ(enumerateExecutionOrder(applyScript(start, joinStrings(steps, "\n"))),
                  enumerateExecutionOrder(applyScript(start, script)))
            << script;
    }
}

TEST(ImportedSteps, KeepAScheduleThatIsIllegalOnlyForItsEqualTimes) {
    const std::vector<std::string> steps{
        "schedule { S0[i, j] -> [0, j, i]; S1[i, j, k] -> [1, j, i] }"};
    EXPECT_EQ(expandScheduleSteps(loadExampleVariant("matmul"), steps), steps);
}

TEST(ImportedSteps, GiveExactlyTheAnnotationsAndPacksOfTheTarget) {
    const Variant target = loadExampleVariant(
        "matmul", "reorder k j; tile S1.k=8 S1.j=8; parallel S1.i; pack B S1.j_t pad 1; "
                  "vectorize S1.j 4; jam S1.k 2");
    const ImportedSteps imported = importSchedule(
        applyScript(makeBaselineVariant(target.kernel), "parallel j"), target.schedule);
    EXPECT_THAT(imported.steps, hasNoWholeScheduleStep());
    EXPECT_THAT(imported.steps, testing::Contains("pack B S1.j_t pad 1"));
    EXPECT_THAT(imported.omissions, testing::IsEmpty());
    EXPECT_EQ(formatLoopStructure(imported.variant), formatLoopStructure(target));
}

TEST(ImportedSteps, CanOmitAnIllegalAnnotation) {
    const Variant target = loadExampleVariant("matmul", "parallel k; unroll i 2");
    const ImportedSteps imported =
        importSchedule(makeBaselineVariant(target.kernel), target.schedule, target.schedule,
                       IllegalAnnotations::Omit);
    EXPECT_THAT(imported.steps, testing::ElementsAre("unroll S0.i 2"));
    EXPECT_THAT(imported.omissions, testing::ElementsAre(testing::HasSubstr("parallel S1.k")));
}

TEST(NaturalOrder, SharesOnlyTheLoopsThatTheDependencesAllow) {
    const KernelSpec tiledKernel =
        makeTwoSweepStencil("floor(t/2), floor((2t + i)/4), t, 2t + i, 0",
                            "floor(t/2), floor((2t + i + 1)/4), t, 2t + i + 1, 1");
    const History history = openWithInferredOriginal(tiledKernel);
    EXPECT_EQ(formatLoopStructure(history.getNodes().front().exploration->variant),
              "t{i{S0} i{S1}}");
    EXPECT_THAT(history.getCurrentExploration().edits, hasNoWholeScheduleStep());
    EXPECT_EQ(enumerateExecutionOrder(history.getCurrentExploration().variant),
              enumerateExecutionOrder(makeTestVariant(tiledKernel)));
}

TEST(NaturalOrder, CoversStatementsThatShareNoArray) {
    const History history =
        openWithInferredOriginal({{{"i", "0 <= i < n", "1, floor(i/4), i", {"w A[i]"}},
                                   {"j", "0 <= j < n", "0, j", {"w B[j]"}}}});
    EXPECT_EQ(formatLoopStructure(history.getNodes().front().exploration->variant), "i{S0} j{S1}");
    EXPECT_EQ(formatLoopStructure(history.getCurrentExploration().variant), "j{S1} i_t{i{S0}}");
}

TEST(NaturalOrder, IsNotUsedIfItComputesSomethingElse) {
    const History history = openWithInferredOriginal(
        {{{"i, j", "0 <= i, j < n", "j, i", {"r A[i + 1, j - 1]", "w A[i, j]"}}}});
    EXPECT_EQ(history.getNodes().size(), 1);
    EXPECT_EQ(formatLoopStructure(history.getCurrentExploration().variant), "j{i{S0}}");
}

TEST(NaturalOrder, LeavesAnUntransformedFileAlone) {
    EXPECT_EQ(openWithInferredOriginal(makeBodilessMatmul(8)).getNodes().size(), 1);
    EXPECT_EQ(openWithInferredOriginal({{{"i", "0 <= i < n", "-i", {"w A[i]"}}}}).getNodes().size(),
              1);
}

TEST(KernelMatch, MapsRenamedParametersAndArraysAndNormalizedLoops) {
    const KernelSpec kernel{
        {{"i, j", "1 <= i < n and 0 <= j < m", "i, -j", {"r A[i - 1, j]", "r s[]", "w A[i, j]"}}},
        "n, m",
        "n >= 0 and m >= 0"};
    KernelSpec otherKernel{{{"a, b",
                             "0 <= a < q - 1 and 0 <= b < p",
                             "b, a",
                             {"r X[a, p - 1 - b]", "w X[a + 1, p - 1 - b]"}}},
                           "p, q",
                           "p >= 0 and q >= 0"};
    const Variant variant = compareKernelSpecs(kernel, otherKernel).getCurrentExploration().variant;
    EXPECT_EQ(checkLegality(variant).legality, Legality::Legal);
    EXPECT_EQ(enumerateExecutionOrder(variant),
              enumerateExecutionOrder(makeTestVariant(kernel, "reorder j i")));

    otherKernel.statements[0].accesses[0] = "r X[a, b]";
    EXPECT_EQ(checkLegality(compareKernelSpecs(kernel, otherKernel).getCurrentExploration().variant)
                  .legality,
              Legality::Unknown);
}

TEST(KernelMatch, TellsAReversedLoopFromANormalizedOne) {
    const KernelSpec kernel{{{"i", "0 <= i < n", "-i", {"r A[i + 1]", "w A[i]"}}}};
    const KernelSpec normalizedKernel{{{"i", "0 <= i < n", "i", {"r A[n - i]", "w A[n - 1 - i]"}}}};
    EXPECT_EQ(compareKernelSpecs(kernel, normalizedKernel).getNodes().size(), 1);
    const KernelSpec reversedKernel{{{"i", "0 <= i < n", "i", {"r A[i + 1]", "w A[i]"}}}};
    EXPECT_EQ(
        checkLegality(compareKernelSpecs(kernel, reversedKernel).getCurrentExploration().variant)
            .legality,
        Legality::Illegal);
}

} // namespace
} // namespace lw::test
