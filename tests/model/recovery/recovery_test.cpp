#include "model/recovery/recovery.h"

#include "model/analysis/schedule_import.h"
#include "model/kernel/schedule_export.h"
#include "model/recovery/order_equivalence.h"
#include "model/steps/tile.h"
#include "model/support/text.h"
#include "tests/support/brute_force.h"
#include "tests/support/random_kernels.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <ctime>

namespace lw::test {
namespace {

/// Returns the order of `variant` without any trace of the steps that gave it.
Schedule reimportFromRelations(const Variant& variant) {
    return buildScheduleFromTimes(*variant.kernel, computeTimeRelations(variant));
}

std::vector<StatementInstance> enumerateInOrder(const Kernel& kernel, const Schedule& schedule,
                                                long size) {
    Kernel kernelWithoutAccesses = kernel; // The oracle would enumerate their dependences.
    for (Statement& statement : kernelWithoutAccesses.statements) {
        statement.accesses.clear();
        statement.body.reset();
    }
    const BruteForceOracle oracle(kernelWithoutAccesses,
                                  ParameterValues(kernel.parameters.size(), size));
    return sortByTimestamp(oracle.computeTimestamps(schedule));
}

/// Returns the script, after comparing its order with that of `target` by enumeration.
std::string recoverCheckedScript(const Variant& start, const Schedule& target, long size = 7) {
    const RecoveredSteps recovered = recoverSteps(start, target);
    std::string script = joinStrings(recovered.steps, "; ");
    EXPECT_EQ(recovered.isComplete, !script.contains("schedule"));
    EXPECT_TRUE(enumerateInOrder(*start.kernel, applyScript(start, script).schedule, size) ==
                enumerateInOrder(*start.kernel, target, size))
        << script;
    return script;
}

std::string recoverFromRelations(const Variant& start, const std::string& script) {
    return recoverCheckedScript(start, reimportFromRelations(applyScript(start, script)));
}

TEST(Recovery, FindsTheScriptThatGaveTheRelations) {
    const std::vector<std::pair<std::string, std::string>> cases{
        {"matmul", "reorder S1.k S1.j"},
        {"matmul", "distribute S1.i; tile S1.i=4 S1.j=2 S1.k=3; reorder S1.k S1.j"},
        {"matmul", "distribute S1.i; move S0.i after S1.i"},
        {"matmul", "tile S1.i=4 S1.j=6; tile S1.i=2 S1.j=3"},
        {"matmul", "tile S1.i=4 S1.k=2"},
        {"matmul", "tile S1.i=2 S1.j=3; reorder S1.j_t S1.i_t; reverse S1.j_t"},
        {"matmul", "shift S1.j n - 1"},
        {"matmul", "shift S1.j i"},
        {"matmul", "sink S0 S1.k j"},
        {"matmul", "split S0.i 3; move S0@1.i after S0@2.i"},
        {"gauss-seidel", "skew S0.i S0.t 1; tile S0.t=2 S0.i=4; skew S0.t_t S0.i_t 1"},
    };
    for (const auto& [example, script] : cases) {
        const std::string recovered = recoverFromRelations(loadExampleVariant(example), script);
        EXPECT_LE(splitSteps(recovered).size(), splitSteps(script).size())
            << script << "\nrecovered as: " << recovered;
    }
}

TEST(Recovery, DropsWhatDoesNotChangeTheOrder) {
    const Variant start = loadExampleVariant("matmul");
    for (const char* script : {"shift i 3; scale j 2; skew j i 5; shift k n", "peel k; split i 2",
                               "sink S0 k", "reverse i; reverse i"})
        EXPECT_EQ(recoverFromRelations(start, script), "") << script;
    EXPECT_EQ(recoverFromRelations(start, "skew k i; shift k 1; reverse k"), "reverse S1.k");
}

TEST(Recovery, FindsTilesWhoseIndicesAreMultiplesOfTheSize) {
    const Variant start = makeTestVariant(makeBodilessMatmul(12));
    const Schedule target =
        applyScript(start, "schedule { S0[i, j] -> [0, i, j]; S1[i, j, k] -> [1, a, b, c, i, k, "
                           "v, j] : a <= i < a + 8 and b <= j < b + 8 and c <= k < c + 8 and v <= "
                           "j < v + 4 and a % 8 = 0 and b % 8 = 0 and c % 8 = 0 and v % 4 = 0 }")
            .schedule;
    EXPECT_EQ(recoverCheckedScript(start, target),
              "distribute S1.i0; tile S1.i0=8 S1.i1=8 S1.i2=8; reorder S1.i2 S1.i1; "
              "stripmine S1.i1 4");
}

TEST(Recovery, FindsTilesWhosePointLoopsCountFromZero) {
    const Variant start = loadExampleVariant("matmul");
    const Schedule target =
        applyScript(start, "schedule { S0[i, j] -> [0, i, j]; S1[i, j, k] -> [1, floor(j/6), "
                           "floor(k/5), floor(i/4), floor((j mod 6)/3), floor((i mod 4)/2), "
                           "k mod 5, i mod 2, j mod 3] }")
            .schedule;
    EXPECT_EQ(recoverCheckedScript(start, target),
              "distribute S1.i; reorder S1.j S1.k S1.i; tile S1.j=6 S1.k=5 S1.i=4; "
              "tile S1.j=3 S1.i=2; reorder S1.k S1.i S1.j");
}

TEST(Recovery, DiamondTilesStayLegalWithOtherSizes) {
    const Variant start = loadExampleVariant("jacobi");
    const Schedule target =
        applyScript(start, "schedule { S0[t, i, j] -> [floor((2t - i)/4) + floor((2t + i)/4), "
                           "floor((2t + i)/4), floor((2t + j)/4), t, 0, 2t + i, 2t + j]; "
                           "S1[t, i, j] -> [floor((2t - i + 1)/4) + floor((2t + i + 1)/4), "
                           "floor((2t + i + 1)/4), floor((2t + j + 1)/4), t, 1, 2t + i, 2t + j] }")
            .schedule;
    std::vector<Step> steps = parseScript(recoverCheckedScript(start, target));
    ASSERT_EQ(std::ranges::count(steps, "tile", &Step::verb), 1) << formatScript(steps);
    Step& tiling = *std::ranges::find(steps, "tile", &Step::verb);
    EXPECT_THAT(getTileSizes(tiling), testing::Each(testing::Field(&LoopSize::size, 4)));
    for (std::size_t index = 0; index < 3; ++index)
        setTileSize(tiling, index, 6);
    EXPECT_EQ(checkLegality(applySteps(start, steps)).legality, Legality::Legal);
}

TEST(Recovery, RestoresAnnotations) {
    const auto recoverAnnotated = [](const Variant& start, const std::string& script) {
        return recoverCheckedScript(start, applyScript(start, script).schedule);
    };
    EXPECT_EQ(recoverAnnotated(loadExampleVariant("matmul"),
                               "parallel i; reorder k j; unroll k 2; vectorize S1.j 4"),
              "reorder S1.k S1.j; parallel S1.i; unroll S1.k 2; vectorize S1.j 4");
    EXPECT_EQ(recoverAnnotated(loadExampleVariant("matmul", "parallel i"), "serial i; parallel j"),
              "serial S1.i; parallel S1.j");
    EXPECT_EQ(recoverAnnotated(loadExampleVariant("gauss-seidel"), "wavefront i j"),
              "wavefront S0.i S0.j");
}

TEST(Recovery, OnlyTheNestThatNoStepsExpressGetsAScheduleStep) {
    const Variant start = loadExampleVariant("matmul");
    const Schedule target =
        applyScript(start, "schedule { S0[i, j] -> [0, i, j] : n > 9; S0[i, j] -> [0, j, i] : "
                           "n <= 9; S1[i, j, k] -> [1, floor(i/4), floor(j/4), i, j, k] }")
            .schedule;
    EXPECT_THAT(splitSteps(recoverCheckedScript(start, target)),
                testing::ElementsAre(testing::AllOf(testing::StartsWith("schedule only { S0["),
                                                    testing::Not(testing::HasSubstr("S1"))),
                                     "tile S1.i=4 S1.j=4"));
}

TEST(Recovery, TheStepThatBreaksADependenceComesLast) {
    const Variant start = loadExampleVariant("jacobi");
    EXPECT_EQ(recoverFromRelations(start, "reverse t; reorder S1.j S1.i"),
              "reorder S1.j S1.i; reverse S0.t");
}

TEST(Recovery, HandlesStatementsWithoutLoopsOrIterations) {
    const Variant start = makeTestVariant({{{"", "n >= 0", "0, 0", {"w s[]"}},
                                            {"i", "0 <= i < 0", "1, i", {"w a[i]"}},
                                            {"i", "0 <= i < n", "2, i", {"w b[i]"}}}});
    EXPECT_THAT(
        recoverFromRelations(
            start, "schedule { S0[] -> [floor(n/2), 1]; S1[i] -> [i, 2]; S2[i] -> [i, 0] }"),
        testing::HasSubstr("floor(n/2)"));
}

TEST(Recovery, ALoopWhoseStatementsDoNotInterleaveIsASequence) {
    EXPECT_EQ(recoverFromRelations(loadExampleVariant("jacobi"),
                                   "schedule { S0[t, i, j] -> [t, n + 4294967294 + i, j]; "
                                   "S1[t, i, j] -> [t, i, j] }"),
              "move S0.i after S1.i");
}

TEST(Recovery, HandlesTwoHundredStatements) {
    const Variant start = makeTestVariant(makeStencilSweeps(200));
    std::vector<std::string> relations;
    relations.reserve(200);
    for (int index = 0; index < 200; ++index)
        relations.push_back(
            fmt::format("S{0}[t, i, j] -> [t, {0}, floor(j/2), floor(i/3), j, i]", index));
    const Schedule target =
        applyScript(start, "schedule { " + joinStrings(relations, "; ") + " }").schedule;
    const RecoveredSteps recovered = recoverSteps(start, target);
    EXPECT_TRUE(recovered.isComplete);
    EXPECT_EQ(recovered.steps.size(), 400U);
}

/// Applies one to six random steps that change the nest, and appends them to `script`.
Variant applyRandomNestSteps(Variant variant, Random& random, std::vector<std::string>& script) {
    const std::vector<std::string> verbsWithoutOrder{
        "parallel", "vectorize", "unroll", "jam", "pack", "serial", "expand", "privatize", "allow"};
    const auto stepCount = static_cast<std::size_t>(random.generateInRange(1, 6));
    while (script.size() < stepCount) {
        const std::string verb = random.pickElement(getRandomStepVerbs());
        if (std::ranges::contains(verbsWithoutOrder, verb))
            continue;
        const std::string step = generateRandomStep(variant, verb, random);
        if (captureErrorMessage([&] { variant = applyStep(variant, step); }).empty())
            script.push_back(step);
        if (getLoops(variant.schedule).empty())
            break;
    }
    return variant;
}

TEST(Recovery, TheOrderProofAgreesWithEnumeration) {
    std::array<int, 2> countByVerdict{};
    for (unsigned seed = 0; seed < 60; ++seed) {
        Random random(seed);
        const Variant start = makeTestVariant(generateRandomKernel(random));
        std::vector<std::string> script;
        const Schedule target = applyRandomNestSteps(start, random, script).schedule;
        bool isEqual = true;
        for (long size = 1; size <= maxRandomSize && isEqual; ++size)
            isEqual = enumerateInOrder(*start.kernel, start.schedule, size) ==
                      enumerateInOrder(*start.kernel, target, size);
        EXPECT_EQ(recovery::findReorderedStatements(start.schedule, target).empty(), isEqual)
            << "seed " << seed << ": " << joinStrings(script, "; ");
        ++countByVerdict[isEqual ? 1 : 0];
    }
    EXPECT_THAT(countByVerdict, testing::Each(testing::Ge(5)));
}

TEST(Recovery, StartsFromAVariantThatIsTransformedAlready) {
    int completeCount = 0;
    for (unsigned seed = 0; seed < 30; ++seed) {
        SCOPED_TRACE(seed);
        Random random(seed);
        const Variant original = makeTestVariant(generateRandomKernel(random));
        std::vector<std::string> script;
        const Variant start = applyRandomNestSteps(original, random, script);
        completeCount +=
            recoverCheckedScript(start, original.schedule, maxRandomSize).contains("schedule") ? 0
                                                                                               : 1;
    }
    EXPECT_GE(completeCount, 27);
}

/// With LOOPWRIGHT_RECOVERY_COUNT set, tries that many sequences and prints each.
TEST(Recovery, RandomStepSequencesAreRecoveredFromTheirRelations) {
    const char* const countText = std::getenv("LOOPWRIGHT_RECOVERY_COUNT");
    const long sequenceCount = countText == nullptr ? 150 : parseInteger(countText);
    long completeCount = 0;
    double maxSeconds = 0;
    for (unsigned seed = 0; std::cmp_less(seed, sequenceCount); ++seed) {
        Random random(seed);
        const Variant start = makeTestVariant(generateRandomKernel(random));
        std::vector<std::string> script;
        const Variant expected = applyRandomNestSteps(start, random, script);
        const Schedule target = reimportFromRelations(expected);

        const std::clock_t startTime = std::clock();
        const RecoveredSteps recovered = recoverSteps(start, target);
        const double seconds = static_cast<double>(std::clock() - startTime) / CLOCKS_PER_SEC;
        maxSeconds = std::max(maxSeconds, seconds);
        completeCount += recovered.isComplete ? 1 : 0;
        const std::string description =
            fmt::format("seed {} ({:.3f} s): {} => {}", seed, seconds, joinStrings(script, "; "),
                        joinStrings(recovered.steps, "; "));
        if (countText != nullptr)
            fmt::print("{} {}\n", recovered.isComplete ? "complete" : "partial", description);

        const Variant result = applyScript(start, joinStrings(recovered.steps, "; "));
        for (const long size : {1 + seed % (maxRandomSize - 1), maxRandomSize})
            ASSERT_TRUE(enumerateInOrder(*start.kernel, result.schedule, size) ==
                        enumerateInOrder(*start.kernel, expected.schedule, size))
                << description;
    }
    fmt::print("{} of {} sequences recovered completely; the slowest took {:.3f} s of CPU time\n",
               completeCount, sequenceCount, maxSeconds);
    EXPECT_GE(100 * completeCount, 95 * sequenceCount);
}

} // namespace
} // namespace lw::test
