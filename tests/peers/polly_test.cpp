// Round trips through the real Polly.
#include "app/session/files.h"
#include "model/support/json_input.h"
#include "tests/support/shell.h"

#include <gmock/gmock.h>

namespace lw::test {
namespace {

std::string exportAndGetCommands(const Sandbox& sandbox, const std::filesystem::path& file,
                                 const std::string& steps) {
    const ProcessResult processResult = sandbox.runLoopwright(
        {"export", file, "--steps", steps, "-o", file.string() + ".new", "--json"});
    EXPECT_EQ(processResult.exitCode, 0) << processResult.standardOutput;
    return Json::parse(processResult.standardOutput).value("commands", "");
}

TEST(Polly, ImportsEachKindOfScheduleAndKeepsTheResults) {
    const Sandbox sandbox;
    const std::filesystem::path file = exportWithPolly(sandbox, makeMatmulProgram(50));
    const std::string expected = sandbox.runShell("./original");
    for (const char* steps : {"", "reorder i2 i1; tile S1.i0=16 S1.i2=8 S1.i1=32; vectorize S1.i1",
                              "skew i1 i0 2; reverse i0; peel i2; jam i0 3", "autoschedule"})
        EXPECT_EQ(runAfterPollyImport(sandbox, exportAndGetCommands(sandbox, file, steps)),
                  expected)
            << steps;
    EXPECT_EQ(runAfterPollyImport(
                  sandbox, exportAndGetCommands(sandbox, file, "reorder i2 i1; parallel i0")),
              expected);
    EXPECT_THAT(sandbox.runShell("nm a.out"), testing::HasSubstr("GOMP_parallel"));
}

TEST(Polly, RunsLoopsInExportedOrder) {
    const Sandbox sandbox;
    exportAndGetCommands(sandbox, exportWithPolly(sandbox, makeMatmulProgram(50)), "reorder i2 i1");
    EXPECT_THAT(
        sandbox.runShell("opt-22 -polly-use-llvm-names -polly-process-unprofitable "
                         "-polly-only-func=kernel -polly-import-jscop-postfix=new -polly-print-ast "
                         "-passes='polly-custom<import-jscop;ast>' -disable-output kernel.ll"),
        testing::HasSubstr("(c0, c3, c2);"));
}

TEST(Polly, ImportsKernelWithParametersAndScalars) {
    const Sandbox sandbox;
    const std::filesystem::path file =
        exportWithPolly(sandbox, readText(SOURCE_DIR "/tests/fixtures/rowsums.c"));
    EXPECT_EQ(runAfterPollyImport(
                  sandbox, exportAndGetCommands(sandbox, file, "stripmine i1 8; split i0 n - 2")),
              sandbox.runShell("./original"));
    EXPECT_EQ(sandbox.runLoopwright({"check", file, "--steps", "parallel i0"}).exitCode, 1);
}

TEST(Polly, ImportsScheduleThroughClang) {
    const Sandbox sandbox;
    sandbox.writeTextFile("kernel.c", makeMatmulProgram(50));
    const std::string file =
        sandbox.runShell("clang-22 -O3 -march=native -fno-discard-value-names -mllvm -polly -mllvm "
                         "-polly-position=early "
                         "-mllvm -polly-optimizer=none -mllvm -polly-use-llvm-names -mllvm "
                         "-polly-process-unprofitable "
                         "-mllvm -polly-export kernel.c -o original; printf %s kernel___*");
    const std::string commands =
        exportAndGetCommands(sandbox, sandbox.getPath(file), "tile i0=8 i1=16");
    const ProcessResult buildResult =
        sandbox.runProgram("sh", {"-ec", commands.substr(commands.find("# If clang"))});
    EXPECT_THAT(buildResult.standardError, testing::HasSubstr(file + ".new"));
    EXPECT_EQ(sandbox.runShell("./a.out"), sandbox.runShell("./original"));
}

} // namespace
} // namespace lw::test
