#include "model/analysis/loop_traits.h"
#include "model/steps/step.h"
#include "model/support/text.h"
#include "tests/support/brute_force.h"
#include "tests/support/random_kernels.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>

namespace lw::test {
namespace {

struct RandomScheduleCase {
    KernelSpec kernel;
    std::vector<std::string> originalMaps;
    std::vector<std::string> transformedMaps;
    std::string step;
};

RandomScheduleCase generateScheduleCase(unsigned seed, bool hasReductions) {
    Random random(seed);
    RandomScheduleCase result{generateRandomKernel(random, hasReductions)};
    std::vector<std::string> scheduleMaps;
    for (const std::string& timestamp : generateRandomTimestamps(result.kernel, random)) {
        const StatementSpec& statement = result.kernel.statements[scheduleMaps.size()];
        const std::string domainTuple =
            fmt::format("S{}[{}]", scheduleMaps.size(), statement.iterators);
        scheduleMaps.push_back(fmt::format("{} -> [{}]", domainTuple, timestamp));
        result.originalMaps.push_back(
            fmt::format("{{ {} -> [{}] }}", domainTuple, statement.schedule));
        result.transformedMaps.push_back("{ " + scheduleMaps.back() + " }");
    }
    result.step = "schedule { " + joinStrings(scheduleMaps, "; ") + " }";
    return result;
}

void compareWithBruteForce(const RandomScheduleCase& testCase, const Variant& variant,
                           const Verdict& verdict) {
    const std::vector<ScheduleNode> loops = getLoops(variant.schedule);
    bool isLegal = true;
    std::vector<bool> expectedParallelLoops(loops.size(), true);
    for (long size = 1; size <= maxRandomSize; ++size) {
        const BruteForceOracle oracle(*variant.kernel, {size});
        const auto transformedTimes = oracle.computeTimestamps(testCase.transformedMaps);
        ASSERT_EQ(sortByTimestamp(oracle.computeTimestamps(variant.schedule)),
                  sortByTimestamp(transformedTimes))
            << "the nest is not the schedule that was given";
        isLegal = isLegal && oracle.preservesDependences(
                                 oracle.computeTimestamps(testCase.originalMaps), transformedTimes);
        for (std::size_t index = 0; index < loops.size(); ++index)
            expectedParallelLoops[index] =
                expectedParallelLoops[index] &&
                !oracle.carriesDependence(variant.schedule, loops[index]);
    }
    EXPECT_EQ(verdict.legality, isLegal ? Legality::Legal : Legality::Illegal);
    EXPECT_EQ(findParallelLoops(variant), expectedParallelLoops);
    for (const ViolatedDependence& violation : verdict.violations)
        EXPECT_TRUE(BruteForceOracle(*variant.kernel, violation.parameters)
                        .confirmsViolation(violation, variant.schedule))
            << describeViolation(*variant.kernel, violation);
}

void compareRandomSchedules(unsigned caseCount, bool hasReductions) {
    std::map<Legality, unsigned> counts;
    for (unsigned seed = 0, checkedCount = 0;
         checkedCount < caseCount && !testing::Test::HasFailure(); ++seed) {
        const RandomScheduleCase testCase = generateScheduleCase(seed, hasReductions);
        SCOPED_TRACE(
            fmt::format("seed {}: {}\n{}", seed, testCase.step, makeJscopText(testCase.kernel)));
        Variant variant =
            makeTestVariant(testCase.kernel, hasReductions ? "allow reassociate" : "");
        // An unchanged schedule is rejected, and would prove little.
        if (const std::string error =
                captureErrorMessage([&] { variant = applyStep(variant, testCase.step); });
            !error.empty()) {
            ASSERT_TRUE(error.ends_with("the schedule is unchanged")) << error;
            continue;
        }
        const Verdict verdict = checkLegality(variant, 2);
        ++checkedCount;
        ++counts[verdict.legality];
        if (verdict.legality != Legality::Unknown)
            compareWithBruteForce(testCase, variant, verdict);
    }
    fmt::print("{} legal, {} illegal, {} unknown\n", counts[Legality::Legal],
               counts[Legality::Illegal], counts[Legality::Unknown]);
    EXPECT_GE(counts[Legality::Legal], caseCount * 3 / 10);
    EXPECT_GE(counts[Legality::Illegal], caseCount * 3 / 10);
    EXPECT_LT(counts[Legality::Unknown], caseCount / 100);
}

TEST(RandomSchedules, LegalityAndParallelismAgreeWithBruteForce) {
    compareRandomSchedules(600, false);
}

TEST(RandomSchedules, ReorderedReductionsAgreeWithBruteForce) {
    compareRandomSchedules(200, true);
}

/// Returns whether `loop` carries a reduction and can legally run in parallel with partial results.
bool checkParallelReduction(const Variant& variant, ScheduleNode loop,
                            const std::vector<BruteForceOracle>& oracles) {
    const Variant parallelVariant =
        applyStep(variant, "parallel " + formatLoopReference(variant, loop));
    std::set<std::size_t> expectedStatements;
    for (const BruteForceOracle& oracle : oracles)
        expectedStatements.merge(oracle.findReductionStatements(variant.schedule, loop));
    std::set<std::size_t> actualStatements;
    for (const CarriedReduction& reduction : findCarriedReductions(parallelVariant, loop))
        actualStatements.insert(
            variant.schedule.scheduledStatements[reduction.scheduledStatement].statement);
    EXPECT_EQ(actualStatements, expectedStatements);
    const bool isLegal = std::ranges::all_of(oracles, [&](const BruteForceOracle& oracle) {
        return oracle.canParallelize(variant.schedule, loop, expectedStatements);
    });
    const Verdict verdict = checkLegality(parallelVariant);
    EXPECT_EQ(verdict.legality, isLegal ? Legality::Legal : Legality::Illegal);
    for (const ViolatedDependence& violation : verdict.violations)
        EXPECT_TRUE(oracles.at(violation.parameters[0] - 1)
                        .confirmsViolation(violation, parallelVariant.schedule))
            << describeViolation(*variant.kernel, violation);
    return isLegal && !expectedStatements.empty();
}

TEST(RandomSchedules, ParallelReductionsAgreeWithBruteForce) {
    int parallelReductionCount = 0;
    for (unsigned seed = 0; seed < 120 && !HasFailure(); ++seed) {
        Random random(seed);
        const KernelSpec kernel = generateRandomKernel(random, true);
        SCOPED_TRACE(fmt::format("seed {}\n{}", seed, makeJscopText(kernel)));
        const Variant variant = makeTestVariant(kernel, "allow reassociate");
        std::vector<BruteForceOracle> oracles;
        for (long size = 1; size <= maxRandomSize; ++size)
            oracles.emplace_back(*variant.kernel, ParameterValues{size});
        for (const ScheduleNode loop : getLoops(variant.schedule))
            parallelReductionCount += checkParallelReduction(variant, loop, oracles) ? 1 : 0;
    }
    EXPECT_GE(parallelReductionCount, 40);
}

} // namespace
} // namespace lw::test
