// Opens each C example as the start page does.
#include "app/session/files.h"
#include "model/formats/c/c_source.h"
#include "model/history/exploration.h"
#include "model/steps/step.h"
#include "model/support/json_input.h"
#include "tests/support/c_examples.h"

#include <gmock/gmock.h>

namespace lw::test {
namespace {

class CExample : public testing::TestWithParam<std::string> {};

TEST_P(CExample, HasATitleAndOpensAsOneKernel) {
    const std::string path = SOURCE_DIR "/resources/examples/c/" + GetParam() + ".c";
    EXPECT_THAT(readText(path), testing::MatchesRegex("// [A-Z][^:\n]+: [^\n]+\\.\n[^/].*"));
    const std::shared_ptr<const Program> program = openProgram(path);
    ASSERT_EQ(program->entries.size(), 1);
    EXPECT_THAT(getPayload<CSource>(*program).unmodelledLoops, testing::IsEmpty());
    const Kernel& kernel = *program->entries.front().kernel;
    EXPECT_EQ(findFirstUnsupportedReason(kernel), "");
    EXPECT_EQ(kernel.defaultParameterValues.empty(), kernel.parameters.empty());
}

TEST_P(CExample, RunsVerifiedAtASmallSize) {
    const Sandbox sandbox;
    const std::string path = sandbox.writeTextFile("kernel.c", readSmallExample(GetParam()));
    const Variant baseline = createExploration(openProgram(path)).variant;
    std::size_t statementIndex = 0;
    while (baseline.schedule.scheduledStatements.at(statementIndex).loopDimensions.empty())
        ++statementIndex;
    // Without a step, the kernel would be its own baseline.
    const std::string step = "stripmine " + formatLoopReference(baseline, statementIndex, 0) + " 5";
    const ProcessResult processResult =
        sandbox.runLoopwright({"run", path, "--steps", step, "--json"});
    ASSERT_EQ(processResult.exitCode, 0) << processResult.standardError;
    const Json result = Json::parse(processResult.standardOutput);
    EXPECT_EQ(result["verified"], true);
    EXPECT_EQ(result["bodies"], "real");
}

INSTANTIATE_TEST_SUITE_P(Examples, CExample, testing::ValuesIn(listCExampleNames()),
                         [](const auto& testInfo) { return toTestName(testInfo.param); });

} // namespace
} // namespace lw::test
