// Tests the program loopwright-peers on kernels that are too small for meaningful timings.

#include "tests/support/shell.h"

#include <gmock/gmock.h>

namespace lw::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

/// Compares only clang, gcc and Loopwright.
ProcessResult runPeerBenchmark(const Sandbox& sandbox, std::vector<std::string> arguments) {
    for (const char* peer : {"polly19", "polly19-par", "polly22", "polly22-par"})
        arguments.insert(arguments.end(), {"--without", peer});
    return sandbox.runProgram(
        std::filesystem::path(PROGRAM_PATH).replace_filename("loopwright-peers"), arguments);
}

TEST(PeerBenchmark, CallsTheKernelWithoutTheFilesMain) {
    const Sandbox sandbox;
    sandbox.writeTextFile("include/size.h", "#define N (2 * HALF)\n");
    sandbox.writeTextFile("an odd name.c", R"(#include <size.h>
static const double weight[2] = {0.25, 0.75};
static double out[N];
void undefined(void);
static void blend(int n, double scale, const double *in, int unused) {
    for (int i = 0; i < n; i++)
        out[i] = scale * (weight[0] * in[i] + weight[1] * in[i + 1]);
}
int main(void) { undefined(); blend(N, 2, 0, 0); }
)");
    const ProcessResult processResult = runPeerBenchmark(
        sandbox, {"an odd name.c", "-Iinclude", "-DHALF=20", "--steps", "parallel i"});
    EXPECT_EQ(processResult.exitCode, 0)
        << processResult.standardOutput << processResult.standardError;
    EXPECT_THAT(processResult.standardOutput,
                ContainsRegex("an odd name( +(> )?[0-9.e-]+){3} +[0-9.]+x"));
}

TEST(PeerBenchmark, ShowsPeersThatFailAndDoesNotCountThem) {
    const Sandbox sandbox;
    sandbox.writeTextFile("add.c",
                          "void add(float a[64]) { for (int i = 0; i < 64; i++) a[i] += 1; }\n");
    const ProcessResult processResult = runPeerBenchmark(
        sandbox,
        {"add.c", "--steps", "vectorize i 4", "--without", "gcc", "--without", "short+gcc",
         "--peer", "short=sed 's/i < 64/i < 1/' {in} >{out}", "--compiler", "broken=false"});
    EXPECT_EQ(processResult.exitCode, 0) << processResult.standardError;
    EXPECT_THAT(processResult.standardOutput,
                ContainsRegex("no build +wrong +[0-9.e-]+ .* clang\n"));
}

TEST(PeerBenchmark, FailsWithoutLoopwrightResult) {
    const Sandbox sandbox;
    sandbox.writeTextFile("sum.c",
                          "void sum(int a[64]) { for (int i = 1; i < 64; i++) a[i] += a[i-1]; }\n");
    const ProcessResult processResult =
        runPeerBenchmark(sandbox, {"sum.c", "--steps", "reverse i"});
    EXPECT_EQ(processResult.exitCode, 1);
    EXPECT_THAT(processResult.standardOutput, ContainsRegex("no build +1.00x"));
    EXPECT_THAT(processResult.standardOutput, HasSubstr("MISSED\n  sum\n"));
}

} // namespace
} // namespace lw::test
