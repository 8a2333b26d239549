#include "model/steps/repairs.h"
#include "model/steps/step_definition.h"
#include "model/steps/step_proposals.h"
#include "model/support/errors.h"
#include "tests/support/brute_force.h"
#include "tests/support/random_kernels.h"

#include <gmock/gmock.h>

namespace lw::test {
namespace {

using testing::ElementsAre;

KernelSpec makeRightLookingLu() {
    return {{{"k, i", "0 <= k < i < n", "k, i, 0, 0", {"r a[i, k]", "r a[k, k]", "w a[i, k]"}},
             {"k, i, j",
              "0 <= k < i < n and k < j < n",
              "k, i, 1, j",
              {"r a[i, j]", "r a[i, k]", "r a[k, j]", "w a[i, j]"}}}};
}

KernelSpec makeRowWiseCholesky() {
    return {{{"i, j, k",
              "0 <= k < j < i < n",
              "i, 0, j, 0, k",
              {"r a[i, j]", "r a[i, k]", "r a[j, k]", "w a[i, j]"}},
             {"i, j", "0 <= j < i < n", "i, 0, j, 1, 0", {"r a[i, j]", "r a[j, j]", "w a[i, j]"}},
             {"i, k", "0 <= k < i < n", "i, 1, k, 0, 0", {"r a[i, i]", "r a[i, k]", "w a[i, i]"}},
             {"i", "0 <= i < n", "i, 2, 0, 0, 0", {"r a[i, i]", "w a[i, i]"}}}};
}

KernelSpec makeFieldSolver() {
    return {{{"t, j", "0 <= t < n and 0 <= j < n", "t, 0, j, 0", {"w ey[0, j]"}},
             {"t, i, j",
              "0 <= t < n and 1 <= i < n and 0 <= j < n",
              "t, 1, i, j",
              {"r ey[i, j]", "r hz[i, j]", "r hz[i - 1, j]", "w ey[i, j]"}},
             {"t, i, j",
              "0 <= t < n and 0 <= i < n and 1 <= j < n",
              "t, 2, i, j",
              {"r ex[i, j]", "r hz[i, j]", "r hz[i, j - 1]", "w ex[i, j]"}},
             {"t, i, j",
              "0 <= t < n and 0 <= i < n - 1 and 0 <= j < n - 1",
              "t, 3, i, j",
              {"r ex[i, j + 1]", "r ex[i, j]", "r ey[i + 1, j]", "r ey[i, j]", "w hz[i, j]"}}}};
}

/// Returns the repairs of `script`, each confirmed by enumerating the instances.
std::vector<std::string> findConfirmedRepairs(const Variant& variant, const std::string& script) {
    std::vector<std::string> repairs = findRepairs(variant, script);
    const BruteForceOracle oracle(*variant.kernel, {maxRandomSize});
    for (const std::string& repair : repairs)
        if (const Variant result = applyScript(applyScript(variant, repair), script);
            result.kernel == variant.kernel) {
            EXPECT_TRUE(oracle.preservesDependences(oracle.computeTimestamps(variant.schedule),
                                                    oracle.computeTimestamps(result.schedule)))
                << repair << "; " << script;
        }
    return repairs;
}

TEST(Repairs, MakeAnImperfectNestPerfect) {
    EXPECT_THAT(findConfirmedRepairs(makeTestVariant(makeRightLookingLu()), "tile k=2 i=2 j=2"),
                ElementsAre("sink S0 S1.j"));
    EXPECT_THAT(
        findConfirmedRepairs(makeTestVariant(makeRowWiseCholesky()), "tile S0.i=2 S0.j=2 S0.k=2"),
        ElementsAre("sink S1 S0.k; sink S2.k S0.j; sink S3 S0.j; fuse S0.k S2.k; sink S3 S0.k"));
}

TEST(Repairs, SkewAndShiftOnlyTheLoopsThatAreTiled) {
    const Variant variant = makeTestVariant(makeFieldSolver());
    EXPECT_THAT(
        findConfirmedRepairs(variant, "tile t=2 S1.i=2"),
        ElementsAre(
            "fuse S1.i S2.i; fuse S1.i S3.i; sink S0.j S1.i; skew S0.i S0.t 1; shift S3.i 1"));
    EXPECT_THAT(findConfirmedRepairs(variant, "tile t=2 S1.i=2 S1.j=2"),
                ElementsAre(testing::EndsWith(
                    "skew S0.i S0.t 1; shift S3.i 1; skew S0.j S0.t 1; shift S3.j 1")));
}

TEST(Repairs, OfRandomTilingsPreserveEveryDependence) {
    int repairCount = 0;
    for (unsigned seed = 0; seed < 36; ++seed) {
        Random random(seed);
        const Variant variant = makeTestVariant(generateRandomKernel(random));
        const std::string step =
            generateRandomStep(variant, seed % 3 == 0 ? "reorder" : "tile", random);
        if (checkSteps(variant, {parseStep(step)}).legality == Legality::Illegal)
            repairCount += static_cast<int>(findConfirmedRepairs(variant, step).size());
    }
    EXPECT_GT(repairCount, 0);
}

TEST(StepProposals, PreferLegalArgumentsToARepair) {
    const Variant fusedVariant = loadExampleVariant("jacobi", "fuse S0.i");
    const StepProposal shift =
        proposeStep(fusedVariant, parseStep("shift S0.i 1"), ArgumentPolicy::Variable);
    EXPECT_EQ(formatStep(shift.step), "shift S0.i -1");
    EXPECT_EQ(shift.outcome.legality, Legality::Legal);
    const StepProposal fixedShift =
        proposeStep(fusedVariant, parseStep("shift S0.i 1"), ArgumentPolicy::Fixed);
    EXPECT_EQ(fixedShift.outcome.legality, Legality::Illegal);
    EXPECT_THAT(fixedShift.repair, ElementsAre()) << "the variant is illegal itself";

    const StepProposal tiling =
        proposeStep(makeTestVariant(makeRightLookingLu()), parseStep("tile k=4 i=4 j=4"),
                    ArgumentPolicy::Variable);
    EXPECT_EQ(formatStep(tiling.step), "tile k=4 i=4 j=4");
    EXPECT_EQ(tiling.outcome.violatedDependence, "flow S1 → S0 on a");
    EXPECT_EQ(formatScript(tiling.repair), "sink S0 S1.j");
}

TEST(StepProposals, DropTheInnerLoopOfATilingThatHasNoRepair) {
    const KernelSpec kernel{
        {{"i, j, k", "0 <= i, j, k < n", "i, j, k", {"r a[i, j - 1, n - 1 - k]", "w a[i, j, k]"}}}};
    EXPECT_EQ(formatStep(proposeStep(makeTestVariant(kernel), parseStep("tile i=4 j=4 k=4"),
                                     ArgumentPolicy::Variable)
                             .step),
              "tile i=4 j=4");
}

TEST(StepProposals, VaryAStepThatDoesNotApply) {
    const Variant variant = loadExampleVariant("matmul", "unroll k 4");
    EXPECT_EQ(findApplicableStep(variant, parseStep("unroll k 4"), ArgumentPolicy::Variable),
              parseStep("unroll k 2"));
    EXPECT_EQ(findApplicableStep(variant, parseStep("unroll k 4"), ArgumentPolicy::Fixed),
              std::nullopt);
    EXPECT_EQ(findApplicableStep(variant, parseStep("jam k 4"), ArgumentPolicy::Variable),
              std::nullopt);
}

TEST(StepProposals, TheSuggestedSplitPointIsInsideTheLoop) {
    for (const auto& [script, expectedStep] :
         {std::pair("shift k 10", "split S1.k 11"), std::pair("reverse k", "split S1.k 0")}) {
        const Variant variant = loadExampleVariant("matmul", script);
        const SuggestedArguments arguments =
            getStepDefinition("split").menuEntries.front().suggestArguments(
                {variant, resolveLoop(variant, "k"), 1});
        EXPECT_EQ(formatStep({"split", arguments.value_or(StepArgumentList())}), expectedStep);
    }
}

TEST(StepProposals, ListTheReferencesOfEachKind) {
    const Variant variant = makeTestVariant(makeRightLookingLu());
    EXPECT_THAT(listReferences(variant, ReferentKind::Node),
                ElementsAre("S0.k", "S0.i", "S0", "S1.k", "S1.i", "S1.j", "S1"));
    EXPECT_THAT(listReferences(variant, ReferentKind::Statement), ElementsAre("S0", "S1"));
    EXPECT_THAT(listReferences(variant, ReferentKind::Array), ElementsAre("a"));
}

} // namespace
} // namespace lw::test
