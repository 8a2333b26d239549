#include "app/window/dialogs/export_dialog.h"
#include "model/steps/step.h"
#include "tests/views/nest_fixture.h"
#include "views/code/code_view.h"

#include <QLabel>
#include <QMenu>

namespace lw::test {
namespace {

class Nest : public NestFixture {
protected:
    void triggerInContextMenu(const std::string& rowName, const QString& title) {
        clickMenuItem(openRowMenu(rowName), title);
        if (title.endsWith("…"))
            clickWidget(waitForButton(waitForVisibleChild<StepDialog>(getWindow()), "Apply"));
        waitUntilIdle();
    }

    StepPreview waitForPreview(const std::string& step) const {
        waitUntil("the verdict on " + step,
                  [&] { return getNestView().getPreviews().contains(step); });
        return getNestView().getPreviews().at(step);
    }
};

TEST_F(Nest, OneDragSpeedsUpPollysMatmulAndPollyImportsTheExport) {
    const std::filesystem::path file = exportWithPolly(sandbox, makeMatmulProgram(192));
    openFile(file);
    const QPointF dropPosition = getRowRect("i1").topLeft() + QPointF(60, 0);
    dragWithoutDrop(getNestViewport(), getRowRect("i2").center(), dropPosition);
    EXPECT_EQ(waitForPreview("reorder S1.i2 S1.i1").legality, Legality::Legal);
    releaseMouse(getNestViewport(), dropPosition);
    EXPECT_EQ(getCurrentNestText(), "i0{i1{S0} i2{i1{S1}}}");
    EXPECT_THAT(waitForMeasurementSummary(),
                testing::MatchesRegex("[0-9.]+× ±[0-9.]+.*, checked against the model"));
    EXPECT_THAT(getPanes().resultsView->getResults().conditions.toStdString(),
                HasSubstr("synthetic"));

    clickWidget(waitForButton(getWindow(), "Export"));
    const auto& dialog = waitForVisibleChild<ExportDialog>(getWindow());
    const std::string commands =
        waitForVisibleChild<QPlainTextEdit>(dialog).toPlainText().toStdString();
    clickWidget(waitForButton(dialog, "Export"));
    EXPECT_THAT(getBannerText("notice"),
                EndsWith(file.filename().string() + ".tuned, checked against the model."));
    EXPECT_FALSE(getWindow().isWindowModified());
    EXPECT_EQ(runAfterPollyImport(sandbox, commands), sandbox.runShell("./original"));
}

TEST_F(Nest, EveryDropPositionPreviewsItsVerdictAndEscapeCancels) {
    openExample("gauss-seidel");
    dragWithoutDrop(getNestViewport(), getRowRect("j").center(), getRowRect("t").center());
    EXPECT_EQ(waitForPreview("reorder S0.j S0.i").legality, Legality::Legal);
    EXPECT_EQ(waitForPreview("reorder S0.j S0.t S0.i").legality, Legality::Illegal);
    EXPECT_THAT(waitForPreview("reorder S0.j S0.t S0.i").explanation.toStdString(),
                HasSubstr("must write A["));
    sendKeys("Esc");
    releaseMouse(getNestViewport(), getRowRect("t").center());
    EXPECT_THAT(getCurrentEdits(), ElementsAre());
}

TEST_F(Nest, DropPositionsAreMeasuredWhenIdle) {
    openExample("matmul");
    waitUntil("an idle measurement",
              [&] { return waitForPreview("reorder S1.k S1.j").speedup.endsWith("×"); });
    EXPECT_THAT(getCurrentEdits(), ElementsAre());
}

TEST_F(Nest, DragsMoveInwardsFuseAndMoveSiblings) {
    openExample("matmul");
    dragAndDrop(getNestViewport(), getRowRect("j").center(),
                getRowRect("k").bottomLeft() + QPointF(60, 0));
    EXPECT_EQ(getCurrentNestText(), "i{j{S0} k{j{S1}}}");
    dragAndDrop(getNestViewport(), getRowRect("k").center(), getRowRect("j").center());
    EXPECT_EQ(getCurrentNestText(), "i{j{S0 j{S1}}}");
    dragAndDrop(getNestViewport(), getRowRect("S0").center(),
                getRowRect("S1").bottomLeft() + QPointF(60, 0));
    EXPECT_THAT(getCurrentEdits(),
                ElementsAre("reorder S1.k S1.j", "fuse S0.j S1.k", "move S0 after S1.j"));
}

TEST_F(Nest, KeyboardShortcutsMoveLoopsUndoAndRedo) {
    openExample("matmul");
    sendKeys("Down, Down, Down, Down");
    sendKeys("Alt+Up");
    EXPECT_EQ(getCurrentNestText(), "i{j{S0} k{j{S1}}}");
    sendKeys("Alt+Up");
    EXPECT_EQ(getCurrentNestText(), "i{j{S0}} k{i{j{S1}}}");
    sendKeys("Ctrl+Z, Ctrl+Z");
    EXPECT_EQ(getCurrentNestText(), "i{j{S0 k{S1}}}");
    sendKeys("Ctrl+Shift+Z");
    EXPECT_EQ(getCurrentNestText(), "i{j{S0} k{j{S1}}}");
}

TEST_F(Nest, TheContextMenuAppliesEachStep) {
    openExample("column-norms");
    const std::vector<std::tuple<std::string, const char*, std::string>> cases{
        {"i", "Move Outward", "reorder S1.i S1.j"},
        {"j", "Move Inward", "reorder S1.i S1.j"},
        {"i", "Move Earlier", "move S1.i before S0"},
        {"i", "Move Later", "move S1.i after S2"},
        {"j", "Distribute", "distribute S1.j"},
        {"S2", "Sink…", "sink S2 S1.i"},
        {"j", "Tile…", "tile S1.j=32 S1.i=32"},
        {"j", "Strip-Mine…", "stripmine S1.j 32"},
        {"j", "Shift…", "shift S1.j 1"},
        {"i", "Skew…", "skew S1.i S1.j 1"},
        {"i", "Reverse", "reverse S1.i"},
        {"i", "Scale…", "scale S1.i 2"},
        {"j", "Wavefront…", "wavefront S1.j S1.i"},
        {"i", "Split…", "split S1.i 4"},
        {"i", "Peel…", "peel S1.i 1"},
        {"j", "Parallel", "parallel S1.j"},
        {"j", "Vectorize…", "vectorize S1.j"},
        {"i", "Unroll…", "unroll S1.i 4"},
        {"j", "Unroll and Jam…", "jam S1.j 4"},
        {"j", "Expand Scalar…", "expand sum S1.j"},
        {"j", "Privatize Scalar…", "privatize sum S1.j"},
        {"S0", "Type the Body…", "body S0 { sum = 0; }"}};
    for (const auto& [rowName, title, step] : cases) {
        triggerInContextMenu(rowName, title);
        EXPECT_THAT(getCurrentEdits(), ElementsAre(step));
        getDocument().undoEdit();
        waitUntilIdle();
    }
}

TEST_F(Nest, ALoopIsSeparatedAndPackedFromTheMenu) {
    openExample("matmul");
    triggerInContextMenu("j", "Separate");
    applySteps("tile S1.j=8 S1.k=8");
    triggerInContextMenu("k_t", "Pack…");
    EXPECT_THAT(getCurrentEdits(),
                ElementsAre("separate S1.j", "tile S1.j=8 S1.k=8", "pack A S1.k_t"));
    EXPECT_THAT(getNestView().getRows(),
                testing::Contains(testing::Field(&OutlineRow::packs, ElementsAre("pack A"))));
}

TEST_F(Nest, ATypedBodyIsCheckedAgainstTheAccesses) {
    openFile(sandbox.writeTextFile("m.jscop", makeJscopText(makeBodilessMatmul(16))));
    applySteps("body S0 { C[i0][i1] = 0 }");
    selectRow("S1");
    sendKeys("Return");
    const auto& dialog = waitForVisibleChild<StepDialog>(getWindow());
    auto& editor = waitForVisibleChild<QPlainTextEdit>(dialog);
    editor.setPlainText("body S1 { C[i0][i1] += A[i2][i0] * B[i2][i1] }");
    waitUntil("the refusal", [&] { return !waitForButton(dialog, "Apply").isEnabled(); });
    EXPECT_THAT(waitForVisibleChild<QLabel>(dialog, "outcome").text().toStdString(),
                HasSubstr("S1 does not read this element of A"));
    editor.setPlainText("body S1 { C[i0][i1] -= A[i0][i2] / B[i2][i1] }");
    QTest::keyClick(&editor, Qt::Key_Return);
    waitForMeasurementSummary();
    EXPECT_EQ(getPanes().resultsView->getResults().conditions, "1 thread");
    waitUntil("the code", [&] {
        return getPanes().codeView->toPlainText().contains("-= A[i0][i2] / B[i2][i1]");
    });
}

} // namespace
} // namespace lw::test
