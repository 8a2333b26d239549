#include "model/steps/perfect_nest.h"
#include "tests/support/kernels.h"

#include <gmock/gmock.h>

namespace lw::test {
namespace {

TEST(PerfectNest, SinksIntoTheLoopOfTheStatementThatTheCallerSelects) {
    Variant variant =
        makeTestVariant({{{"i", "0 <= i < n", "i, 0, 0, 0", {"w a[i]"}},
                          {"i, j", "0 <= i < n and 0 <= j < n", "i, 1, j, 0", {"w A[i, j]"}},
                          {"i, j", "0 <= i < n and 0 <= j < n", "i, 1, j, 1", {"w B[i, j]"}}}});
    const ScheduleNode outerLoop = getEnclosingLoop(variant.schedule, 0, 0);
    EXPECT_EQ(formatScript(findPerfectNestSteps(variant, outerLoop, 1)), "sink S0 S1.j");

    std::vector<Step> steps;
    const auto appendStep = [&](const Step& step) {
        variant = applyStep(variant, step);
        steps.push_back(step);
    };
    mergeIntoPerfectNest({variant, appendStep, [](ScheduleNode loop) { return loop.end - 1; }},
                         outerLoop, 1);
    EXPECT_EQ(formatScript(steps), "sink S0 S2.j");
    EXPECT_EQ(getCommonDepth(variant.schedule, 0, 2), 2U);
}

} // namespace
} // namespace lw::test
