#include "model/polyhedral/isl_context.h"
#include "model/steps/step_definition.h"
#include "model/steps/tile.h"
#include "model/support/errors.h"
#include "tests/support/random_kernels.h"

#include <gmock/gmock.h>

namespace lw::test {
namespace {

/// If `isUnrolled` is set, one loop has an annotation that `serial` can remove.
Variant makeRandomTableVariant(Random& random, bool isUnrolled) {
    Variant variant = makeTestVariant(generateRandomKernel(random));
    if (isUnrolled)
        variant = applyStep(variant, generateRandomStep(variant, "unroll", random));
    return variant;
}

TEST(StepTable, GeneratedStepsParsePrintAndApply) {
    constexpr int minAppliedCount = 3;
    for (const StepDefinition& definition : getStepDefinitions()) {
        int appliedCount = 0;
        for (unsigned seed = 0; seed < 200 && (seed < 4 || appliedCount < minAppliedCount);
             ++seed) {
            Random random(seed);
            const Variant variant = makeRandomTableVariant(random, seed % 2 == 1);
            const Step step = generateStep(definition, variant, [&](std::size_t count) {
                                  return random.generateIndex(count);
                              }).value_or(Step());
            const std::string text = formatStep(step);
            SCOPED_TRACE(text);
            ASSERT_EQ(step.verb, definition.signature.verb);
            ASSERT_EQ(parseScript(text), std::vector{step});
            Variant result;
            try {
                result = applyStep(variant, step);
            } catch (const InputError&) {
                continue;
            }
            EXPECT_EQ(applyScript(variant, text).schedule, result.schedule);
            EXPECT_TRUE(result.schedule != variant.schedule || result.kernel != variant.kernel);
            ++appliedCount;
        }
        EXPECT_GE(appliedCount, minAppliedCount) << definition.signature.verb;
    }
}

/// Returns the number of selections of `variant` for which `entry` suggests a step.
int checkSuggestedSteps(const StepDefinition& definition, const StepMenuEntry& entry,
                        const Variant& variant) {
    int suggestionCount = 0;
    for (const ScheduleNode node : getScheduleNodes(variant.schedule))
        if (const SuggestedArguments arguments =
                withBudget(analysisBudget, "suggesting a step",
                           [&] { return entry.suggestArguments({variant, node, node.end - 1}); })) {
            const Step step{definition.signature.verb, *arguments};
            EXPECT_EQ(parseStep(formatStep(step)), step) << formatStep(step);
            ++suggestionCount;
        }
    return suggestionCount;
}

TEST(StepTable, EveryMenuEntrySuggestsValidSteps) {
    const Variant original = loadExampleVariant("column-norms");
    const Variant distributed = applyScript(original, "distribute j");
    for (const StepDefinition& definition : getStepDefinitions()) {
        EXPECT_FALSE(definition.help.empty() || definition.menuEntries.empty())
            << definition.signature.verb;
        for (const StepMenuEntry& entry : definition.menuEntries)
            EXPECT_GT(checkSuggestedSteps(definition, entry, original) +
                          checkSuggestedSteps(definition, entry, distributed),
                      0)
                << entry.title;
    }
}

TEST(StepTable, HasUniqueVerbsInMenuOrder) {
    EXPECT_TRUE(std::ranges::is_sorted(getStepDefinitions(), {}, &StepDefinition::menuGroup));
    for (const StepDefinition& definition : getStepDefinitions())
        EXPECT_EQ(&getStepDefinition(definition.signature.verb), &definition);
}

TEST(StepSyntax, ParsesTypedArguments) {
    const std::vector<std::pair<std::string, Step>> cases{
        {" tile  S1.i=032 j=4 ", {"tile", {LoopSize{"S1.i", 32}, LoopSize{"j", 4}}}},
        {"skew j i -2", {"skew", {"j", "i", -2}}},
        {"split i  n / 2", {"split", {"i", "n / 2"}}},
        {"pack A[i][k] j transpose pad 4", {"pack", {"A[i][k]", "j", "transpose", "pad", 4}}},
        {"pack pad transpose transpose 1", {"pack", {"pad", "transpose", "transpose", 1}}},
        {"autoschedule fusion=min", {"autoschedule", {"fusion=min"}}},
        {"schedule[n] -> { S0[i] -> [i] }", {"schedule", {"[n] -> { S0[i] -> [i] }"}}},
        {"body S0{a = 1; b = 2}", {"body", {"S0", "{a = 1; b = 2}"}}}};
    for (const auto& [text, expectedStep] : cases) {
        EXPECT_EQ(parseStep(text), expectedStep) << text;
        EXPECT_EQ(parseStep(formatStep(expectedStep)), expectedStep) << text;
    }
}

TEST(StepSyntax, RejectsArgumentsThatDoNotMatchTheSignature) {
    const std::vector<std::pair<std::string, std::string>> cases{
        {"reorder i", "usage: reorder LOOP LOOP ..."},
        {"parallel i j", "usage: parallel LOOP"},
        {"move S0 above S1", "usage: move NODE before|after SIBLING"},
        {"pack A i 1", "usage: pack ARRAY|ACCESS LOOP [transpose [DIMENSION]] [pad N]"},
        {"pack A i pad", "usage: pack"},
        {"pack A i pad 2 transpose", "usage: pack"},
        {"autoschedule fusion=max i", "usage: autoschedule [LOOP] [fusion=max|fusion=min]"},
        {"allow everything", "usage: allow reassociate|vector-math ..."},
        {"split i", "usage: split LOOP AT"},
        {"body S0 { a = 1", "usage: body STATEMENT { ASSIGNMENTS }"},
        {"body { a = 1 }", "usage: body"},
        {"unroll i two", "\"two\" is not a 64-bit integer"},
        {"unroll i 65", "65 is not between 2 and 64"}};
    for (const auto& [text, expectedMessage] : cases)
        EXPECT_THAT(captureErrorMessage([&] { parseStep(text); }),
                    testing::HasSubstr(expectedMessage))
            << text;
}

TEST(StepSyntax, ChecksConstructedStepsWhenTheyAreApplied) {
    const Variant variant = loadExampleVariant("matmul");
    EXPECT_EQ(captureErrorMessage([&] { applyStep(variant, Step{"shift", {"i", 0}}); }),
              "step \"shift i 0\": AMOUNT must not be 0");
    EXPECT_THAT(captureErrorMessage([&] { applyStep(variant, Step{"reverse", {1}}); }),
                testing::HasSubstr("usage: reverse LOOP"));
}

TEST(StepTable, OnlyOpenMpDirectivesMayBeRepeated) {
    const Variant sequential =
        loadExampleVariant("matmul", "allow reassociate; parallel i; unroll k 2");
    Kernel kernel = *sequential.kernel;
    kernel.originalSchedule = sequential.schedule;
    const Variant threaded = makeBaselineVariant(std::make_shared<const Kernel>(kernel));
    for (const char* script : {"parallel i", "allow reassociate"}) {
        EXPECT_EQ(applyScript(threaded, script).schedule, threaded.schedule);
        EXPECT_THROW(applyScript(sequential, script), InputError);
    }
    EXPECT_THROW(applyScript(threaded, "unroll k 2"), InputError);
}

TEST(TileSizes, AreReadAndReplacedInTileAndStripmineSteps) {
    std::vector<Step> steps = parseScript("tile i=8 j=16; stripmine k 4; unroll k 2");
    EXPECT_EQ(getTileSizes(steps[0]), (std::vector<LoopSize>{{"i", 8}, {"j", 16}}));
    EXPECT_EQ(getTileSizes(steps[1]), (std::vector<LoopSize>{{"k", 4}}));
    EXPECT_TRUE(getTileSizes(steps[2]).empty());
    setTileSize(steps[0], 1, 64);
    setTileSize(steps[1], 0, 128);
    EXPECT_EQ(formatScript(steps), "tile i=8 j=64; stripmine k 128; unroll k 2");
}

} // namespace
} // namespace lw::test
