// OpenScop files on the command line.
#include "model/support/json_input.h"
#include "tests/support/kernels.h"
#include "tests/support/shell.h"

#include <gmock/gmock.h>

namespace lw::test {
namespace {

constexpr const char* tiledScopPath = SOURCE_DIR "/tests/fixtures/openscop/tiled.scop";

TEST(OpenScopCommands, ATransformedFileIsMatchedToItsOriginalAndExported) {
    const Sandbox sandbox;
    sandbox.runLoopwrightChecked({"export", getExamplePath("matrix-vector.scop").string(),
                                  "--schedule", tiledScopPath, "-o", "out.SCOP"});
    EXPECT_THAT(sandbox.runLoopwrightChecked({"info", "out.SCOP"}).standardOutput,
                testing::ContainsRegex("for i_t[^\n]*parallel.*for j_t.*S0: u.i. \\+= A"));
}

TEST(OpenScopCommands, ASavedExplorationExportsItsUneditedFile) {
    const Sandbox sandbox;
    sandbox.runLoopwrightChecked({"export", tiledScopPath, "-o", "saved.loopwright"});
    sandbox.runLoopwrightChecked({"export", "saved.loopwright", "-o", "out.scop"});
    EXPECT_EQ(sandbox.readTextFile("out.scop"), sandbox.readTextFile(tiledScopPath));
}

TEST(OpenScopCommands, ACKernelKeepsItsTypesAndReportsOmittedSteps) {
    const Sandbox sandbox;
    sandbox.writeTextFile("k.c", R"(void scale(int n, float A[restrict n][n], int _b[restrict n]) {
                                      for (int i = 0; i < n; i++)
                                        for (int j = 0; j < n; j++)
                                          A[i][j] *= _b[j / 2];
                                    })");
    const ProcessOutput output = sandbox.runLoopwrightChecked(
        {"export", "k.c", "--steps", "tile i=4 j=4; unroll j 2", "-o", "k.scop", "--json"});
    EXPECT_EQ(parseJson(output.standardOutput)["left_out"], Json::array({"unroll S0.j 2"}));
    EXPECT_THAT(output.standardError, testing::HasSubstr("Left out, since OpenScop cannot"));
    EXPECT_THAT(sandbox.readTextFile("k.scop"), testing::HasSubstr("*= (float)_b["));
    EXPECT_THAT(sandbox.runLoopwrightChecked({"info", "k.scop"}).standardOutput,
                testing::ContainsRegex("A: float.*b: int.*for j_t.*S0: A.i..j. \\*= .float."));
}

} // namespace
} // namespace lw::test
