// Schedules that steps did not produce: those of other files, typed ones, and Polly's.
#include "model/support/json_input.h"
#include "model/support/text.h"
#include "tests/support/kernels.h"
#include "tests/support/shell.h"

#include <gmock/gmock.h>

namespace lw::test {
namespace {

class ForeignSchedules : public testing::Test {
protected:
    Json runJsonCommand(std::vector<std::string> arguments, int expectedExitCode = 0) const {
        arguments.emplace_back("--json");
        return Json::parse(
            sandbox.runLoopwrightChecked(arguments, expectedExitCode).standardOutput);
    }

    void writeMatmulSchedule(const std::string& fileName, const std::string& productTimes) const {
        KernelSpec kernel = makeBodilessMatmul(24);
        kernel.statements[0].schedule = "0, i0, i1";
        kernel.statements[1].schedule = productTimes;
        sandbox.writeTextFile(fileName, makeJscopText(kernel));
    }

    static std::string joinSteps(const Json& reply) {
        return joinStrings(reply["steps"].get<std::vector<std::string>>(), "; ");
    }

    static auto isOrdinaryScriptWith(const std::string& text) {
        return testing::AllOf(testing::HasSubstr(text),
                              testing::Not(testing::HasSubstr("schedule")));
    }

    Sandbox sandbox;
    std::string originalPath =
        sandbox.writeTextFile("original.jscop", makeJscopText(makeBodilessMatmul(24))).string();
};

TEST_F(ForeignSchedules, AnotherFileBecomesStepsThatReplay) {
    writeMatmulSchedule("tiled.jscop", "1, floor(i0/8), floor(i2/4), i0, i2, i1");
    const Json info = runJsonCommand({"info", originalPath, "--schedule", "tiled.jscop"});
    EXPECT_THAT(joinSteps(info), isOrdinaryScriptWith("tile"));
    EXPECT_EQ(runJsonCommand({"info", originalPath, "--steps", joinSteps(info)}), info);
}

TEST_F(ForeignSchedules, ALoneTransformedFileKeepsItsStepsWhenSavedOrExported) {
    writeMatmulSchedule("tiled.jscop", "1, floor(i0/8), floor(i2/4), i0, i2, i1");
    const Json info = runJsonCommand({"info", "tiled.jscop"});
    EXPECT_THAT(joinSteps(info), isOrdinaryScriptWith("tile"));
    for (const char* outputName : {"saved.loopwright", "exported.jscop"}) {
        runJsonCommand({"export", "tiled.jscop", "-o", outputName});
        EXPECT_EQ(runJsonCommand({"info", outputName}), info) << outputName;
    }
    EXPECT_EQ(runJsonCommand({"info", "tiled.jscop", "--reset"})["loops"],
              runJsonCommand({"info", originalPath})["loops"]);
}

TEST_F(ForeignSchedules, ASavedFileWithoutAnInferredOriginalKeepsTheOrderOfItsSource) {
    writeMatmulSchedule("swapped.jscop", "1, i2, i0, i1");
    const Json savedFile{
        {"format", "loopwright exploration"},
        {"version", 3},
        {"kernel", runJsonCommand({"info", "swapped.jscop"})["kernel"]},
        {"edits", Json::array()},
        {"current", 0},
        {"source", {{"name", "swapped.jscop"}, {"text", sandbox.readTextFile("swapped.jscop")}}}};
    sandbox.writeTextFile("old.loopwright", savedFile.dump());
    const Json info = runJsonCommand({"info", "old.loopwright"});
    EXPECT_EQ(joinSteps(info), "");
    EXPECT_EQ(info["loops"][2]["reference"], "S1.i2");
}

TEST_F(ForeignSchedules, AnIllegalScheduleIsTracedToItsStep) {
    writeMatmulSchedule("reversed.jscop", "1, floor(i0/8), floor(i1/8), i0, -i2, i1");
    const Json reply = runJsonCommand({"check", originalPath, "--schedule", "reversed.jscop"}, 1);
    EXPECT_THAT(reply["breaking_step"]["step"].get<std::string>(), testing::StartsWith("reverse"));
    EXPECT_EQ(reply["steps"][reply["breaking_step"]["number"].get<std::size_t>() - 1],
              reply["breaking_step"]["step"]);
}

TEST_F(ForeignSchedules, AStepThatALaterOneMakesLegalIsNotBlamed) {
    EXPECT_THAT(sandbox
                    .runLoopwrightChecked({"check", getExamplePath("jacobi"), "--steps",
                                           "fuse S0.i; shift S1.i 1; parallel t; unroll S0.j 2"},
                                          1)
                    .standardOutput,
                testing::HasSubstr("Step 3 of 4 breaks it: \"parallel t\""));
}

TEST_F(ForeignSchedules, AJscopFileIsComparedWithTheCFileOfItsKernel) {
    writeMatmulSchedule("swapped.jscop", "1, i0, i2, i1");
    sandbox.writeTextFile("product.c", R"(
        void multiply(float z[24][24], float x[24][24], float y[24][24]) {
          for (int i = 1; i <= 24; i++)
            for (int j = 0; j < 24; j++) {
              z[i - 1][j] = 0;
              for (int k = 0; k < 24; k++)
                z[i - 1][j] += x[i - 1][k] * y[k][j];
            }
        })");
    EXPECT_THAT(joinSteps(runJsonCommand({"check", "product.c", "--schedule", "swapped.jscop"})),
                isOrdinaryScriptWith("reorder"));
}

TEST_F(ForeignSchedules, AScalarMatchesTheCopiesThatTheCFrontEndMakes) {
    sandbox.writeTextFile("sums.c", R"(
        void sum_rows(long n, float a[n][n], float b[n]) {
          for (long i = 0; i < n; i++) {
            float s = 0;
            for (long j = 0; j < n; j++)
              s += a[i][j];
            b[i] = s;
          }
        })");
    sandbox.writeTextFile(
        "sums.jscop",
        makeJscopText(
            {{{"i", "0 <= i < n", "i, 0", {"w s[]"}},
              {"i, j", "0 <= i, j < n", "i, 1, floor(j/4), j", {"r s[]", "r a[i, j]", "w s[]"}},
              {"i", "0 <= i < n", "i, 2", {"r s[]", "w b[i]"}}}}));
    EXPECT_EQ(runJsonCommand({"check", "sums.c", "--schedule", "sums.jscop"})["verdict"], "legal");
}

TEST_F(ForeignSchedules, PollyBlocksAndPacksAMatmul) {
    const Json reply =
        runJsonCommand({"run", getExamplePath("matmul"), "--polly", "--param", "n=50"});
    EXPECT_EQ(reply["verified"], true);
    EXPECT_EQ(reply["polly_optimizer"]["complete"], true);
    for (const char* text :
         {"=32", "parallel S0", "vectorize S1.j", "jam S1.i", "pack A", "pack B"})
        EXPECT_THAT(joinSteps(reply), isOrdinaryScriptWith(text));
    EXPECT_THAT(reply["polly_optimizer"]["notes"][0].get<std::string>(),
                testing::HasSubstr("not of Polly's own code generation"));
}

TEST_F(ForeignSchedules, PollySkewsAStencilAndKeepsARecurrence) {
    EXPECT_THAT(joinSteps(runJsonCommand({"check", getExamplePath("gauss-seidel"), "--polly"})),
                isOrdinaryScriptWith("skew"));
    sandbox.writeTextFile("scan.jscop",
                          makeJscopText(makeSingleLoopKernel({"r A[i]", "w A[i + 1]"})));
    const Json reply = runJsonCommand({"check", "scan.jscop", "--polly"});
    EXPECT_EQ(joinSteps(reply), "");
    EXPECT_THAT(reply["polly_optimizer"]["notes"][0].get<std::string>(),
                testing::HasSubstr("keeps the original schedule"));
}

} // namespace
} // namespace lw::test
