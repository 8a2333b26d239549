// Kernels with opaque statements, which are timed on their other nests.
#include "app/session/files.h"
#include "codegen/measurement/export_measurement.h"
#include "model/kernel/untimed_parts.h"
#include "model/support/json_input.h"

#include "tests/support/kernels.h"
#include "tests/support/shell.h"

#include <gmock/gmock.h>

namespace lw::test {
namespace {

using testing::HasSubstr;

constexpr const char* whileGraphPath = SOURCE_DIR "/tests/fixtures/dace/settle_v2.sdfgz";
constexpr const char* earlyReturnPath = SOURCE_DIR "/tests/fixtures/daisytuner/current/early.json";

std::vector<std::string> makeWhileGraphCommand(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin() + 1, {whileGraphPath, "--param", "N=9", "--param", "M=7",
                                             "--threads", "1", "--steps", "reorder S0.j S0.i"});
    return arguments;
}

TEST(PartialTiming, TheHeadlineNamesTheOmittedStatement) {
    const std::string text =
        Sandbox().runLoopwrightChecked(makeWhileGraphCommand({"run"})).standardOutput;
    EXPECT_THAT(text.substr(0, text.find('\n')), HasSubstr("(without S4"));
    EXPECT_THAT(text, HasSubstr("part of the program: they leave out S4"));
}

TEST(PartialTiming, EveryJsonReportNamesTheOmittedStatement) {
    for (const std::vector<std::string>& command :
         {std::vector<std::string>{"explain", "--json"},
          std::vector<std::string>{"optimize", "--budget", "0.1", "--json"},
          std::vector<std::string>{"info", "--memory", "--json"}}) {
        const Json reply = Json::parse(
            Sandbox().runLoopwrightChecked(makeWhileGraphCommand(command)).standardOutput);
        const Json omitted = reply.value("memory", reply)["omitted"];
        ASSERT_EQ(omitted.size(), 1U) << command.front();
        EXPECT_EQ(omitted[0]["statement"], "S4");
        EXPECT_THAT(omitted[0]["reason"].get<std::string>(), HasSubstr("while loop"));
        EXPECT_TRUE(reply.value("verified", true)) << command.front();
    }
}

TEST(PartialTiming, OutputsAndWholeProgramExportsAreRefused) {
    for (const std::vector<std::string>& command :
         {std::vector<std::string>{"run", "--outputs", "out"},
          std::vector<std::string>{"export", "-o", "out.c"},
          std::vector<std::string>{"export", "-o", "out.mlir"}}) {
        const Sandbox sandbox;
        EXPECT_THAT(sandbox.runLoopwrightChecked(makeWhileGraphCommand(command), 3).standardError,
                    HasSubstr("S4 could not be lifted"));
        EXPECT_FALSE(std::filesystem::exists(sandbox.getPath(command.back())));
    }
}

TEST(PartialTiming, ATemporaryThatOnlyAnOpaqueStatementReadsIsCompared) {
    std::string text = readText(earlyReturnPath);
    const Variant variant = createExploration(parseTestProgram(text, "a.json")).variant;
    EXPECT_EQ(compareExportedKernel(variant, variant.kernel, 1, {}), "");

    // The nest computes tmp_1 = A + 1.0, and writes no argument.
    text.replace(text.find("\"1.0\""), 5, "\"3.0\"");
    EXPECT_THAT(compareExportedKernel(
                    variant, parseTestProgram(text, "a.json")->entries.front().kernel, 1, {}),
                HasSubstr("tmp_1 differs"));
}

TEST(PartialTiming, ATemporaryThatIsOverwrittenAfterItsLastReadIsOnlyAnInput) {
    Kernel kernel = *makeTestVariant({{{"i", "0 <= i < n", "0, i", {"w T[i]", "w U[i]"}},
                                       {"i", "0 <= i < n", "1, i", {"r T[i]", "r U[i]", "w V[i]"}},
                                       {"i", "0 <= i < n", "2, i", {"r V[i]", "w U[i]"}}}})
                         .kernel;
    kernel.statements[1].unsupportedReason = "a call";
    for (Array& array : kernel.arrays)
        array.storage = Storage::Scratch;
    const auto listLabels = [&](const std::vector<std::size_t>& arrays) {
        std::string labels;
        for (const std::size_t array : arrays)
            labels += kernel.arrays[array].label;
        return labels;
    };
    EXPECT_EQ(listLabels(findInterfaceArrays(kernel).compared), "T");
    EXPECT_EQ(listLabels(findInterfaceArrays(kernel).inputOnly), "UV");
}

} // namespace
} // namespace lw::test
