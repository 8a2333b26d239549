// MLIR files and affine maps in the window.
#include "tests/app/window/window_test.h"
#include "views/code/source_editor.h"
#include "views/common/widgets.h"

#include <QDialog>

namespace lw::test {
namespace {

using MlirWindow = WindowTest;

TEST_F(MlirWindow, AnExampleShowsItsSourceAndIsExportedSavedAndReopened) {
    clickWidget(waitForButton(getWindow(), "Affine matmul"));
    EXPECT_EQ(getCurrentNestText(), "i{j{k{S0}}}");
    selectRow("k");
    EXPECT_THAT(getHighlightedLines(*getPanes().sourceEditor),
                ElementsAre(HasSubstr("affine.for %k")));
    applySteps("reorder k j; vectorize j 8");
    exportToFile(sandbox.getPath("fast.mlir"), "Export Schedule…");
    EXPECT_THAT(sandbox.readTextFile("fast.mlir"), HasSubstr("vector.transfer_write"));
    triggerWithFile("saved.loopwright", "Save Exploration As…");
    openFile(sandbox.getPath("fast.mlir"));
    // Whole vectors, then the masked remainder.
    EXPECT_EQ(getCurrentNestText(), "i{k{j_v{S0 lane{S1}} S2 lane{S3}}}");
    openFile(sandbox.getPath("saved.loopwright"));
    EXPECT_THAT(getCurrentEdits(), ElementsAre("reorder k j; vectorize j 8"));
    EXPECT_THAT(getPanes().sourceEditor->getText().toStdString(), HasSubstr("func.func @matmul"));
}

TEST_F(MlirWindow, AnyKernelAcceptsAffineMapsAndExportsAsMlir) {
    openExample("matmul");
    findAction("Type Affine Maps…").trigger();
    auto& dialog = waitForVisibleChild<QDialog>(getWindow());
    auto& editor = waitForVisibleChild<QPlainTextEdit>(dialog);
    EXPECT_THAT(editor.toPlainText().toStdString(), HasSubstr("S1: affine_map<(i, j, k) -> ("));
    editor.setPlainText("schedule { S0: affine_map<(i, j) -> (0, i, j)>; "
                        "S1: affine_map<(i, j, k) -> (1, i, k, j)> }");
    waitUntil("the verdict", [&] {
        return waitForVisibleChild<TextLabel>(dialog, "outcome").text().toLower() == "legal";
    });
    clickWidget(waitForButton(dialog, "Apply"));
    EXPECT_EQ(getCurrentNestText(), "i{j{S0}} i{k{j{S1}}}");
    exportToFile(sandbox.getPath("other.mlir"), "Export C…");
    EXPECT_THAT(sandbox.readTextFile("other.mlir"), HasSubstr("affine.for %k"));
}

} // namespace
} // namespace lw::test
