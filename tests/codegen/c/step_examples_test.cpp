// Checks docs/steps.md against the table of steps and the generated code.
#include "app/session/files.h"
#include "codegen/c/lowering.h"
#include "model/history/exploration.h"
#include "model/steps/step_definition.h"
#include "model/support/text.h"
#include "tests/support/shell.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <sstream>

namespace lw::test {
namespace {

/// Returns the body of the kernel function in `source` without its indentation, conditional
/// compilation, compiler hints and casts to void.
std::string extractKernelBody(const std::string& source) {
    const std::size_t functionIndex = source.rfind(fmt::format("void {}(", kernelFunctionName));
    std::istringstream lines(source.substr(source.find("{\n", functionIndex) + 2));
    std::string body;
    for (std::string line; std::getline(lines, line) && line != "}";) {
        const std::string_view code = trimWhitespace(line);
        const bool isOmitted = code.starts_with('#') ? !code.starts_with("#pragma omp")
                                                     : code.empty() || code.starts_with("(void)");
        if (!isOmitted)
            body.append(line, 2).append("\n");
    }
    return body;
}

std::string formatExampleBlock(const StepExample& example) {
    const Sandbox sandbox;
    const std::filesystem::path path =
        sandbox.writeTextFile("example.c", "void example(long n, float A[n][n], float B[n][n], "
                                           "float a[n], float b[n], float c[n]) {\n" +
                                               example.source + "\n}\n");
    const Variant variant =
        applyScript(createExploration(openProgram(path)).variant, example.script);
    return fmt::format("```c\n// Before\n{}\n\n// After: {}\n{}```\n", example.source,
                       example.script, extractKernelBody(lowerToC(variant).source));
}

TEST(StepDocumentation, ShowsTheUsageAndTheGeneratedCodeOfEveryStep) {
    const std::string page = readText(SOURCE_DIR "/docs/steps.md");
    for (const StepDefinition& definition : getStepDefinitions()) {
        const std::string& verb = definition.signature.verb;
        SCOPED_TRACE(verb);
        EXPECT_TRUE(
            std::ranges::contains(parseScript(definition.example.script), verb, &Step::verb));
        const std::string heading =
            fmt::format("\n### {}\n\n    {}\n", verb, formatUsage(definition.signature));
        const std::size_t begin = std::min(page.find(heading), page.size());
        const std::string section = page.substr(begin, page.find("\n##", begin + 1) - begin);
        const std::string expectedBlock = formatExampleBlock(definition.example);
        EXPECT_TRUE(section.contains(expectedBlock))
            << "docs/steps.md must have this section:" << heading << "\n...\n\n"
            << expectedBlock;
    }
}

} // namespace
} // namespace lw::test
