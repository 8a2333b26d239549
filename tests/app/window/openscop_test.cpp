// OpenScop files in the window.
#include "tests/app/window/window_test.h"
#include "views/code/source_editor.h"

namespace lw::test {
namespace {

using OpenScopWindow = WindowTest;

TEST_F(OpenScopWindow, TheExampleShowsItsTextAndIsExportedAndReopened) {
    clickWidget(waitForButton(getWindow(), "Two matrix-vector products"));
    EXPECT_EQ(getCurrentNestText(), "i{j{S0}} i{j{S1}}");
    EXPECT_THAT(getPanes().sourceEditor->toPlainText().toStdString(), HasSubstr("<OpenScop>"));
    applySteps("reorder S1.j S1.i");
    exportToFile(sandbox.getPath("fast.scop"), "Export Schedule…");
    openFile(sandbox.getPath("fast.scop"));
    EXPECT_EQ(getCurrentNestText(), "i{j{S0}} j{i{S1}}");
}

} // namespace
} // namespace lw::test
