// What the window says about the times of a graph with an opaque statement, and of its export.
#include "tests/app/window/window_test.h"

namespace lw::test {
namespace {

using GraphTiming = WindowTest;

TEST_F(GraphTiming, ResultsAndTheExportNameTheOmittedStatement) {
    getWindow().openFiles({SOURCE_DIR "/tests/fixtures/daisytuner/current/settle.json"},
                          {.parameterOverrides = {{"_s0", 9}, {"_s1", 7}}});
    waitUntilIdle();
    applySteps("reorder S1.j S1.i");
    EXPECT_THAT(waitForMeasurementSummary(), HasSubstr("(without S3"));
    EXPECT_THAT(getPanes().resultsView->getResults().note.toStdString(),
                HasSubstr("part of the program"));

    exportToFile(sandbox.getPath("out.json"), "Export Schedule…");
    waitUntil("the speedup of the export",
              [&] { return getBannerText("notice").contains("the export has a speedup of"); });
    EXPECT_THAT(getBannerText("notice"), HasSubstr("leave out S3"));
}

} // namespace
} // namespace lw::test
