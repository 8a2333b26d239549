// The commands of each tutorial run, and print the lines that it quotes.
#include "app/session/files.h"
#include "tests/support/shell.h"

#include <gmock/gmock.h>

#include <sstream>
#include <utility>

namespace lw::test {
namespace {

class Tutorial : public testing::TestWithParam<std::string> {};

TEST_P(Tutorial, CommandsPrintQuotedOutput) {
    const Sandbox sandbox;
    std::filesystem::copy(std::filesystem::path(SOURCE_DIR) / "docs/tutorials", sandbox.getPath());
    std::filesystem::create_symlink(PROGRAM_PATH, sandbox.getPath("loopwright"));
    std::istringstream lines(readText(sandbox.getPath(GetParam() + ".md")));
    std::string fence;
    std::string script;
    std::string output;
    int quotedLineCount = 0;
    for (std::string line; std::getline(lines, line);)
        if (line.starts_with("```")) {
            if (std::exchange(fence, line) == "```sh")
                output = sandbox.runShell("PATH=$PWD:$PATH\n" + std::exchange(script, {}));
        } else if (fence == "```sh") {
            script += line + '\n';
        } else if (fence == "```text") {
            EXPECT_THAT(output, testing::HasSubstr(line));
            ++quotedLineCount;
        }
    EXPECT_GT(quotedLineCount, 3);
}

INSTANTIATE_TEST_SUITE_P(Each, Tutorial, testing::Values("polly", "stencil", "skewing"),
                         [](const auto& testInfo) { return testInfo.param; });

} // namespace
} // namespace lw::test
