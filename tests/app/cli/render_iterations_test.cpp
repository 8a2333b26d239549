#include "tests/support/kernels.h"
#include "tests/support/shell.h"

#include <QImageReader>
#include <gmock/gmock.h>

namespace lw::test {
namespace {

TEST(RenderIterations, LabelsScaledTilesAndWritesAnAnimation) {
    const Sandbox sandbox;
    for (const char* outputName : {"tiles.svg", "tiles.gif"})
        sandbox.runLoopwrightChecked({"render", getExamplePath("jacobi"), "--steps",
                                      "tile S0.i=32 S0.j=32", "--view", "iterations", "-o",
                                      outputName});
    EXPECT_THAT(sandbox.readTextFile("tiles.svg"),
                testing::HasSubstr("tile of i=32, j=32 (drawn as 3, 3)"));
    EXPECT_EQ(QImageReader(sandbox.getPath("tiles.gif").c_str()).imageCount(), 2 * 6 * 6);
}

} // namespace
} // namespace lw::test
