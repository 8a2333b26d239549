#include "app/session/memory_analysis.h"
#include "app/session/tools.h"
#include "codegen/c/listing.h"
#include "codegen/memory/diagnosis.h"
#include "codegen/memory/instruction_mix.h"
#include "codegen/memory/memory_report.h"
#include "codegen/memory/step_suggestions.h"
#include "tests/support/kernels.h"

#include <gmock/gmock.h>

#include <sstream>

namespace lw::test {
namespace {

/// The steps that Optimize finds for the first matrix product of attention.c.
constexpr const char* attentionRegisterTile =
    "privatize score S0.i; separate S0.i; stripmine S2.d 512; stripmine S2.j 256; "
    "reorder S2.d_t S2.j_t S2.i S2.j S2.d; vectorize S2.j 16; jam S2.j 4; jam S2.i 6; "
    "pack k S2.j_t transpose pad 16; parallel S2.j_t";

MemoryReport buildExampleReport(const std::string& exampleName, const std::string& script) {
    const Variant variant = loadExampleVariant(exampleName, script);
    return buildMemoryReport(variant, ParameterValues(variant.kernel->parameters.size(), 960),
                             {64, {{32 << 10, 8}, {512 << 10, 8}, {8 << 20, 16}}});
}

bool isArithmeticMnemonic(std::string mnemonic) {
    if (mnemonic.starts_with('v'))
        mnemonic.erase(0, 1);
    const auto hasPrefix = [&](const char* prefix) { return mnemonic.starts_with(prefix); };
    const auto hasSuffix = [&](const char* suffix) { return mnemonic.ends_with(suffix); };
    return std::ranges::any_of(std::array{"add", "sub", "mul", "div", "fm", "fnm"}, hasPrefix) &&
           std::ranges::any_of(std::array{"ps", "pd", "ss", "sd"}, hasSuffix);
}

/// Counts the x86 instructions of the innermost loop of the hottest statement. Of the versions of
/// that loop, it takes the one with the most arithmetic, and then the fewest accesses, since the
/// versions for partial vectors also load masks. `loadCount` includes the stores.
InstructionMix countAssemblyInstructions(const MemoryReport& report) {
    const Listing listing = generateListing(report.variant, ListingKind::Assembly, runTool);
    std::map<int, InstructionMix> loops;
    std::set<int> hotLoopIds;
    std::istringstream lines(listing.text);
    std::size_t lineIndex = 0;
    for (std::string line; std::getline(lines, line); ++lineIndex) {
        const std::optional<int> loopId = listing.innermostLoopIds[lineIndex];
        if (!loopId)
            continue;
        line = line.substr(0, line.find('#'));
        std::string mnemonic;
        std::istringstream(line) >> mnemonic;
        if (isArithmeticMnemonic(mnemonic)) {
            ++loops[*loopId].operationCount;
            if (listing.scheduledStatements[lineIndex] == report.findHottestStatement())
                hotLoopIds.insert(*loopId);
        }
        if (line.find_first_of("([") != std::string::npos && !mnemonic.starts_with("lea"))
            ++loops[*loopId].loadCount;
    }
    if (hotLoopIds.empty())
        throw std::runtime_error("no loop has the hottest statement in:\n" + listing.text);
    return loops.at(std::ranges::max(hotLoopIds, {}, [&](int loopId) {
        return std::pair(loops.at(loopId).operationCount, -loops.at(loopId).loadCount);
    }));
}

TEST(InstructionMix, AgreesWithTheAssemblyOfTheInnerLoop) {
#ifdef __x86_64__
    const bool hasFma = __builtin_cpu_supports("fma");
#else
    const bool hasFma = false;
#endif
    if (!hasFma)
        GTEST_SKIP() << "the test reads x86 assembly with FMA instructions";
    // The register tiles fit in 16 registers of 32 bytes, so that nothing is spilled.
    for (const auto& [exampleName, script] : std::vector<std::pair<std::string, std::string>>{
             {"c/matmul.c", ""},
             {"c/matmul.c", "reorder k j"},
             {"c/matmul.c", "reorder k j; jam S1.k 4"},
             {"c/matmul.c", "reorder k j; vectorize S1.j 8; unroll S1.j 2"},
             {"c/matmul.c", "distribute S1.j; vectorize S1.j 8"},
             {"c/matmul.c", "distribute S1.j; distribute S1.i; vectorize S1.j 8; jam S1.j 2; "
                            "jam S1.i 4"},
             {"c/heat-2d.c", "vectorize S0.x 4"},
             {"c/heat-2d.c", "vectorize S0.x 4; jam S0.y 2"},
             {"c/fir-filter.c", "vectorize i 8; jam i 4"}}) {
        SCOPED_TRACE(testing::Message() << exampleName << ": " << script);
        const MemoryReport report = buildExampleReport(exampleName, script);
        const double expectedRatio = countAssemblyInstructions(report).getAccessesPerOperation();
        EXPECT_NEAR(report.innerLoop.value_or(InstructionMix()).getAccessesPerOperation(),
                    expectedRatio, 0.15 * expectedRatio);
    }
}

TEST(InstructionMix, CountsSharedLoadsOfARegisterTileOnce) {
    const Variant variant = loadExampleVariant("c/attention.c", attentionRegisterTile);
    const std::optional<InstructionMix> mix = withBudget(analysisBudget, "the test", [&] {
        return estimateInstructionMix(buildTasks(variant), 2, 64);
    });
    EXPECT_THAT(mix, testing::Optional(testing::FieldsAre("d", 10, 0, 24)));
}

TEST(Advice, DetectsAStepThatWeakensAnAnnotation) {
    const Variant variant = loadExampleVariant(
        "matmul", "distribute S1.j; distribute S1.i; parallel S1.i; jam S1.i 6; vectorize S1.j 8");
    const auto weakens = [&](const char* script) {
        return weakensAnnotations(variant.schedule, applyScript(variant, script).schedule);
    };
    for (const char* script :
         {"jam S1.i 4", "vectorize S1.j 4", "serial S1.j", "reorder S1.j S1.i"})
        EXPECT_TRUE(weakens(script)) << script;
    for (const char* script : {"jam S1.i 8", "jam S1.j 2", "parallel S0.i", "stripmine S1.k 64"})
        EXPECT_FALSE(weakens(script)) << script;
}

TEST(Advice, DoesNotShrinkARegisterTile) {
    const MemoryReport report = buildExampleReport(
        "c/matmul.c",
        "distribute S1.j; distribute S1.i; vectorize S1.j 16; jam S1.j 4; jam S1.i 6");
    const Ceilings ceilings{1, report.dominantType, 1e11, {1e13, 1e13, 1e13}};
    const Bottleneck bottleneck = diagnoseBottleneck(report, MeasuredTime{0.5, ceilings}, 1);
    EXPECT_EQ(bottleneck.kind, Bottleneck::Kind::InstructionThroughput);
    EXPECT_THAT(bottleneck.description, testing::ContainsRegex("about 0.[1-4] loads and stores"));
    EXPECT_EQ(bottleneck.suggestedStep, "");
}

TEST(Advice, IsFasterOnlyBeyondTheNoiseOfVerifiedTimes) {
    using Status = SuggestionTiming::Status;
    const auto makeMeasurement = [](double seconds, double spread, std::size_t runCount = 9) {
        return Measurement{.checkStatus = Measurement::CheckStatus::Verified,
                           .currentTiming = Timing{seconds, spread, runCount}};
    };
    const Measurement current = makeMeasurement(1, 0.002);
    Measurement savedCurrent = current;
    savedCurrent.isSaved = true;
    EXPECT_NE(judgeSuggestion(savedCurrent, makeMeasurement(0.8, 0.01)).status, Status::Faster);
    EXPECT_EQ(judgeSuggestion(current, makeMeasurement(0.8, 0.01)),
              (SuggestionTiming{Status::Faster, 1.25, "1.25×"}));
    EXPECT_EQ(judgeSuggestion(current, makeMeasurement(0.8, 0.3)).status, Status::WithinNoise);
    EXPECT_EQ(judgeSuggestion(current, makeMeasurement(0.995, 0)).status, Status::WithinNoise);
    EXPECT_EQ(judgeSuggestion(current, makeMeasurement(0.97, 0, 1)).status, Status::WithinNoise);
    EXPECT_EQ(judgeSuggestion(current, makeMeasurement(2, 0.01)).status, Status::Slower);
    Measurement mismatch = makeMeasurement(0.1, 0);
    mismatch.checkStatus = Measurement::CheckStatus::Mismatch;
    EXPECT_EQ(judgeSuggestion(current, mismatch).status, Status::Failed);
    EXPECT_EQ(judgeSuggestion(mismatch, current).status, Status::Untimed);
}

} // namespace
} // namespace lw::test
