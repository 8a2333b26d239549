// Grouping a script by nest, and the words for it. The profiles here are given, not measured.
#include "model/reports/explanation_text.h"
#include "model/reports/step_description.h"
#include "model/steps/step_definition.h"
#include "tests/support/random_kernels.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <ranges>

namespace lw::test {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// for i { for j: S0; for j: S1 }  for i: S2, where S1 reads what S0 writes.
StepReplay replayOnThreeStatements(const std::string& script) {
    const KernelSpec kernel{
        {{"i, j", "0 <= i < n and 0 <= j < n", "0, i, 0, j", {"w A[i, j]"}},
         {"i, j", "0 <= i < n and 0 <= j < n", "0, i, 1, j", {"r A[i, j]", "w B[i, j]"}},
         {"i", "0 <= i < n", "1, i, 0, 0", {"w c[i]"}}}};
    const Exploration original = createExploration(parseTestProgram(makeJscopText(kernel)));
    return replaySteps(script.empty() ? original : withEdit(original, script));
}

std::vector<std::string> listScopeReferences(const Explanation& explanation, std::size_t step) {
    std::vector<std::string> references;
    for (const ScheduleNode node : explanation.steps[step].scope.nodes)
        references.emplace_back(formatNodeReference(explanation.variant, node));
    return references;
}

TEST(Explanation, GroupsStepsByTheNestsOfTheResult) {
    const Explanation explanation = explainSteps(replayOnThreeStatements(
        "allow reassociate; distribute S0.i; tile S1.i=8 S1.j=4; parallel S2.i; parallel S1.i_t"));
    ASSERT_EQ(explanation.nests.size(), 3);
    EXPECT_THAT(explanation.nests[0].stepIndices, IsEmpty());
    EXPECT_THAT(explanation.nests[1].stepIndices, ElementsAre(2, 4));
    EXPECT_THAT(explanation.nests[2].stepIndices, ElementsAre(3));
    EXPECT_THAT(explanation.sharedGroup.stepIndices, ElementsAre(0, 1));
    EXPECT_EQ(explanation.nests[1].summary, "Tiles i and j, and runs i_t in parallel.");
    EXPECT_EQ(explanation.steps[2].description, "Runs i and j in tiles of 8 × 4 iterations.");
    EXPECT_THAT(listScopeReferences(explanation, 1), ElementsAre("S0.i", "S1.i"));
    EXPECT_THAT(listScopeReferences(explanation, 2),
                ElementsAre("S1.i_t", "S1.j_t", "S1.i", "S1.j"));
}

TEST(Explanation, AnInterchangeThatDistributesBelongsToItsOwnNest) {
    const Explanation explanation = explainSteps(replayOnThreeStatements("reorder S1.j S1.i"));
    EXPECT_THAT(explanation.steps[0].scope.statements, ElementsAre(1));
    EXPECT_THAT(explanation.sharedGroup.stepIndices, IsEmpty());
}

TEST(Explanation, ThePartsOfASplitStatementFormOneGroup) {
    const Explanation explanation = explainSteps(replayOnThreeStatements("split S2.i 4"));
    ASSERT_EQ(explanation.nests.size(), 2);
    EXPECT_EQ(explanation.nests[1].nodes.size(), 2);
    EXPECT_THAT(explanation.nests[1].stepIndices, ElementsAre(0));
}

TEST(Explanation, MatchesTimesThroughStatements) {
    Explanation explanation =
        explainSteps(replayOnThreeStatements("distribute S0.i; fuse S1.i S2.i"));
    // The nodes are i, j, S0, j, S1, i, S2 before, and i, j, S0, i, j, S1, S2 after.
    const Explanation::Profiles profiles{{.selfFractions = {0.2, 0, 0.1, 0.1, 0.2, 0, 0.3},
                                          .unattributedFraction = 0.1,
                                          .sampleCount = 10000,
                                          .totalSeconds = 10},
                                         {.selfFractions = {0, 0, 0.75, 0.05, 0, 0.1, 0.1},
                                          .sampleCount = 10000,
                                          .totalSeconds = 2}};
    assignTimes(explanation, profiles);
    const StepGroup& hottest = explanation.nests.front();
    EXPECT_THAT(hottest.statements, ElementsAre(1, 2));
    const TimeComparison times = hottest.times.value_or(TimeComparison());
    EXPECT_THAT(times.original.seconds, DoubleNear(7.5, 1e-9)); // With 3/4 of the shared loop.
    EXPECT_THAT(times.current.seconds, DoubleNear(0.5, 1e-9));
    EXPECT_EQ(describeGain(times).label, "15× faster");
    EXPECT_EQ(describeGain(explanation.nests.back().times.value_or(TimeComparison())).label,
              "within noise");
    EXPECT_THAT(formatExplanation(explanation),
                testing::AllOf(HasSubstr("75% of the original's 10 s was in the nest of S1, S2"),
                               HasSubstr("The hottest is now the nest of S0, with 75%."),
                               HasSubstr("1.0 s (10%) of the original's time could not be")));
    const std::vector<NodeTime> nodeTimes =
        computeNodeTimes(explanation.variant, profiles.current, profiles.original);
    EXPECT_THAT(nodeTimes[3].current.fraction, DoubleNear(0.25, 1e-9));
    EXPECT_THAT(nodeTimes[3].original.value_or(TimeEstimate()).fraction, DoubleNear(0.75, 1e-9));
}

TEST(Explanation, FewSamplesGiveOnlyABound) {
    const TimeProfile profile{.sampleCount = 1000, .totalSeconds = 1};
    const TimeComparison times{estimateTime(profile, 0.5), estimateTime(profile, 0)};
    EXPECT_THAT(formatTimeEstimate(times.current), testing::StartsWith("<"));
    EXPECT_THAT(describeGain(times).label, testing::MatchesRegex("over 1[0-9][0-9]× faster"));
}

TEST(Explanation, SaysWhyAStepCannotBeLeftOut) {
    using enum StepContribution::Kind;
    const auto findObstacle = [](const std::string& script, std::size_t stepIndex) {
        const auto result = omitStep(replayOnThreeStatements(script), stepIndex);
        return result ? Measured : result.error().kind;
    };
    EXPECT_EQ(findObstacle("stripmine S2.i 8; parallel S2.i_t", 0), NeededByLaterStep);
    EXPECT_EQ(findObstacle("stripmine S2.i 8; parallel S2.i_t", 1), Measured);
    EXPECT_EQ(findObstacle("shift S1.i 1; shift S0.i 1", 0), NeededForLegality);
    EXPECT_EQ(findObstacle("unroll S2.i 2; unroll S2.i 4", 0), NoEffect);
    EXPECT_EQ(findObstacle("body S2 { c[i] = 2 }", 0), DefinesResults);
}

TEST(Explanation, HasWordsForEveryKindOfStep) {
    for (const StepDefinition& definition : getStepDefinitions())
        for (const Step& step : parseScript(definition.example.script)) {
            EXPECT_NE(describeStepEffect(step), getStepDefinition(step.verb).help) << step.verb;
            EXPECT_THAT(summarizeSteps({step}), testing::Not(HasSubstr("Applies"))) << step.verb;
        }
}

TEST(Explanation, PartitionsTheStepsAndStatementsOfRandomScripts) {
    for (unsigned seed = 0; seed < 25; ++seed) {
        Random random(seed);
        Exploration exploration =
            createExploration(parseTestProgram(makeJscopText(generateRandomKernel(random))));
        std::size_t stepCount = 0;
        for (int attempt = 0; attempt < 6; ++attempt) {
            const std::string step = generateRandomStep(
                exploration.variant, random.pickElement(getRandomStepVerbs()), random);
            if (captureErrorMessage([&] { exploration = withEdit(exploration, step); }).empty())
                ++stepCount;
        }
        SCOPED_TRACE(testing::PrintToString(exploration.edits));
        const Explanation explanation = explainSteps(replaySteps(exploration));
        std::vector<std::size_t> stepIndices = listStepsByNest(explanation);
        std::ranges::sort(stepIndices);
        EXPECT_TRUE(std::ranges::equal(stepIndices, std::views::iota(0UZ, stepCount)));
        std::size_t statementCount = 0;
        for (const StepGroup& nest : explanation.nests)
            statementCount += nest.statements.size();
        EXPECT_EQ(statementCount, exploration.variant.kernel->statements.size());
        for (const ExplainedStep& step : explanation.steps)
            EXPECT_THAT(step.scope.nodes, testing::Not(IsEmpty())) << step.text;
    }
}

} // namespace
} // namespace lw::test
