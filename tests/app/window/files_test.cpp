#include "app/window/dialogs/export_dialog.h"
#include "tests/app/window/window_test.h"
#include "views/code/code_view.h"
#include "views/code/listing_view.h"
#include "views/code/source_editor.h"

#include <QApplication>
#include <QLabel>
#include <QMimeData>
#include <QStandardPaths>

namespace lw::test {
namespace {

class Files : public WindowTest {
protected:
    void writeOriginalAndInterchanged() {
        KernelSpec kernel = makeBodilessMatmul(24);
        sandbox.writeTextFile("x.jscop", makeJscopText(kernel));
        kernel.statements[0].schedule = "0, i0, i1, 0";
        kernel.statements[1].schedule = "1, i0, i2, i1";
        sandbox.writeTextFile("x.jscop.interchanged", makeJscopText(kernel));
    }

    void expectComparison() {
        EXPECT_EQ(getCurrentNestText(), "i0{i1{S0}} i0{i2{i1{S1}}}");
        EXPECT_EQ(formatLoopStructure(makeBaselineVariant(getDocument().getVariant().kernel)),
                  "i0{i1{S0 i2{S1}}}");
        EXPECT_THAT(waitForMeasurementSummary(), HasSubstr(", checked against the "));
        EXPECT_EQ(getPanes().resultsView->getResults().bars.back().label, "x.jscop.interchanged");
    }
};

TEST_F(Files, TheStartPageOpensAnExample) {
    clickWidget(waitForButton(getWindow(), "Triangular solve"));
    EXPECT_EQ(getCurrentNestText(), "r{i{j{S0} S1}}");
}

TEST_F(Files, EachKindOfFileLeavesRoomForTheSidePanes) {
    for (const char* name : {"c/gemm.c", "matmul.jscop", "c/lu.c"}) {
        openFile(std::filesystem::path(SOURCE_DIR "/resources/examples") / name);
        const bool isCSource = getFormat(getDocument().getProgram()).editing.has_value();
        const QWidget& codePane =
            isCSource ? static_cast<QWidget&>(*getPanes().sourceEditor) : *getPanes().codeView;
        waitUntil("the code pane", [&] { return codePane.isVisible(); });
        EXPECT_GT(getNestView().width(), getWindow().width() / 5);
        EXPECT_GT(codePane.width(), getWindow().width() / 4);
        EXPECT_GT(codePane.height(), getWindow().height() / 3);
        EXPECT_EQ(getPanes().assemblyView->toPlainText(), "")
            << "nothing is compiled for a hidden pane";
    }
}

TEST_F(Files, InvalidFileIsReportedAndTheOpenFileIsKept) {
    sandbox.writeTextFile("good.jscop", makeJscopText(makeBodilessMatmul(8)));
    sandbox.writeTextFile("bad.jscop", R"({"context": "<b>"})");
    triggerWithFile("good.jscop", "Open…");
    waitUntilIdle();
    triggerWithFile("bad.jscop", "Open…");
    EXPECT_THAT(getBannerText("notice"), HasSubstr("bad.jscop: context: \"<b>\" is not a set"));
    EXPECT_EQ(getCurrentNestText(), "i0{i1{S0 i2{S1}}}");
}

TEST_F(Files, OriginalInTheSameDirectoryIsOfferedAsTheBaseline) {
    writeOriginalAndInterchanged();
    openFile(sandbox.getPath("x.jscop.interchanged"));
    clickWidget(waitForButton(getWindow(), "Use It as the Baseline"));
    expectComparison();
}

TEST_F(Files, DroppingTwoFilesComparesThem) {
    writeOriginalAndInterchanged();
    QMimeData mimeData;
    mimeData.setUrls(
        {QUrl::fromLocalFile(toQString(sandbox.getPath("x.jscop.interchanged").string())),
         QUrl::fromLocalFile(toQString(sandbox.getPath("x.jscop").string()))});
    QDragEnterEvent enterEvent({300, 300}, Qt::CopyAction, &mimeData, Qt::LeftButton, {});
    QDropEvent dropEvent({300, 300}, Qt::CopyAction, &mimeData, Qt::LeftButton, {});
    QCoreApplication::sendEvent(&getWindow(), &enterEvent);
    QCoreApplication::sendEvent(&getWindow(), &dropEvent);
    expectComparison();
}

TEST_F(Files, ClosingWithUnsavedEditsRequiresConfirmation) {
    openExample("matmul");
    applySteps("reverse k");
    EXPECT_TRUE(getWindow().isWindowModified());
    EXPECT_FALSE(closeWithAnswer(QMessageBox::Cancel));
    triggerWithFile("work", "Save Exploration");
    EXPECT_FALSE(getWindow().isWindowModified());
    applySteps("tile i=4");
    EXPECT_TRUE(closeWithAnswer(QMessageBox::Save));

    WindowDriver secondDriver;
    secondDriver.openFile(sandbox.getPath("work.loopwright"));
    EXPECT_THAT(secondDriver.getDocument().getHistory().getCurrentExploration().edits,
                ElementsAre("reverse k", "tile i=4"));
    EXPECT_THAT(secondDriver.getDocument().getState().parameters, ElementsAre(40));
}

TEST_F(Files, UnsavedWorkIsRecoveredAfterACrash) {
    const QDir recoveryDirectory(QStandardPaths::writableLocation(QStandardPaths::AppDataLocation) +
                                 "/recovery");
    openExample("matmul");
    applySteps("reorder k j");
    waitUntil("the copy", [&] { return !recoveryDirectory.entryList({"*.loopwright"}).isEmpty(); });
    EXPECT_THAT(CrashRecovery::findOrphanedFiles(), ElementsAre()) << "its window is still open";
    // Simulate a killed process, which leaves a recovery file that is not locked.
    QFile::copy(recoveryDirectory.filePath(recoveryDirectory.entryList({"*.loopwright"}).front()),
                recoveryDirectory.filePath("crashed.loopwright"));

    WindowDriver secondDriver;
    secondDriver.getWindow().offerRecovery();
    clickWidget(waitForButton(secondDriver.getWindow(), "Recover"));
    secondDriver.waitUntilIdle();
    EXPECT_THAT(secondDriver.getDocument().getHistory().getCurrentExploration().edits,
                ElementsAre("reorder k j"));
    EXPECT_TRUE(secondDriver.getWindow().isWindowModified());
    EXPECT_THAT(CrashRecovery::findOrphanedFiles(), ElementsAre());
}

TEST_F(Files, PollyExportListsOmittedStepsAndMeasuresItsOwnSpeedup) {
    openExample("column-norms");
    applySteps("unroll i 2");
    applySteps("expand sum j; reorder i j");
    sendKeys("Ctrl+E");
    const auto& summaryLabel =
        waitForVisibleChild<QLabel>(waitForVisibleChild<ExportDialog>(getWindow()), "summary");
    waitUntil("the speedup", [&] { return summaryLabel.text().contains("checked"); });
    EXPECT_THAT(summaryLabel.text().toStdString(),
                HasSubstr("accesses: expand sum j; reorder i j\n"));
}

TEST_F(Files, AGraphRunsOnLoadedInputsAndExportsAsAGraph) {
    const std::filesystem::path fixtureDirectory = SOURCE_DIR "/tests/fixtures/dace";
    openFile(fixtureDirectory / "alignment_v2.sdfgz");
    std::filesystem::copy(fixtureDirectory / "alignment_v2.io/in", sandbox.getPath("in"));
    triggerWithFile("in", "Load Inputs…");
    applySteps("reorder j i");
    EXPECT_THAT(getDocument().getState().parameters, testing::UnorderedElementsAre(7, 5));
    EXPECT_THAT(waitForMeasurementSummary(), HasSubstr(", checked against the "));
    EXPECT_TRUE(getWindow().isWindowModified());
    exportToFile(sandbox.getPath("out.sdfg"), "Export Schedule…");
    EXPECT_FALSE(getWindow().isWindowModified());
    EXPECT_THAT(sandbox.runLoopwrightChecked({"info", "out.sdfg"}).standardOutput,
                testing::ContainsRegex("for j.*for i"));
}

TEST_F(Files, QueuedExportsCompleteWhenTheWindowCloses) {
    const std::vector<std::pair<std::string, QString>> exports{
        {"a.png", "Iterations…"}, {"b.c", "Export C…"}, {"c.mlir", "Export MLIR…"}};
    {
        WindowDriver secondDriver;
        secondDriver.openExample("matmul");
        secondDriver.waitForMeasurementSummary();
        for (const auto& [name, title] : exports) {
            secondDriver.choosePathInNextDialog(sandbox.getPath(name));
            secondDriver.findAction(title).trigger();
        }
    }
    for (const auto& [name, title] : exports)
        EXPECT_GT(file_size(sandbox.getPath(name)), 100) << name;
}

TEST_F(Files, EveryViewExportsADiagram) {
    openExample("matmul");
    waitForMeasurementSummary();
    const std::vector<std::pair<QString, std::string>> views{
        {"Loop Nest", "for k"},  {"Iterations", "Current"},    {"Results", "original"},
        {"History", "original"}, {"Dependences", "(0, 0, 1)"}, {"Generated C", "kernel"}};
    for (const auto& [viewTitle, expectedText] : views) {
        for (const char* extension : {".svg", ".png", ".pdf"})
            exportToFile(sandbox.getPath(viewTitle.toStdString() + extension), viewTitle + "…");
        EXPECT_THAT(sandbox.readTextFile(viewTitle.toStdString() + ".svg"),
                    HasSubstr(expectedText));
        EXPECT_FALSE(QImage(toQString(sandbox.getPath().string()) + viewTitle + ".png").isNull());
        EXPECT_THAT(sandbox.readTextFile(viewTitle.toStdString() + ".pdf"),
                    testing::StartsWith("%PDF"));
    }
}

} // namespace
} // namespace lw::test
