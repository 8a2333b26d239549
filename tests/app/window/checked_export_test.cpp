// Tests which reference the window reports for an export, and which exports it refuses.
#include "tests/app/window/window_test.h"
#include "views/code/source_editor.h"

#include <QCheckBox>
#include <QPushButton>
#include <QStatusBar>

namespace lw::test {
namespace {

class CheckedExport : public WindowTest {
protected:
    std::string getStatusMessage() {
        return getWindow().statusBar()->currentMessage().toStdString();
    }

    void exportOntoSource() {
        getWindow().statusBar()->clearMessage();
        handleNextDialog<QFileDialog>([this](QFileDialog& dialog) {
            dialog.setOption(QFileDialog::DontConfirmOverwrite);
            waitForVisibleChild<QLineEdit>(dialog, "fileNameEdit")
                .setText(toQString(sandbox.getPath("k.c").string()));
            static_cast<QDialog&>(dialog).accept();
        });
        findAction("Export C…").trigger();
        waitUntil("the export", [&] { return getStatusMessage().contains("k.c"); });
    }

    /// Opens `source` with `header` in a system directory, applies a step and measures it. The
    /// window reloads after a change to any header but a system header.
    void openWithSystemHeader(const std::string& header, const std::string& source) {
        writeSystemHeader(header);
        getWindow().openFiles({sandbox.writeTextFile("k.c", "#include <value.h>\n" + source)},
                              {{.compilerFlags = {"-idirafter", sandbox.getPath("system")}}});
        waitUntilIdle();
        applySteps("reverse i");
        waitForMeasurementSummary();
    }

    void writeSystemHeader(const std::string& header) {
        sandbox.writeTextFile("system/value.h", header);
    }

    std::string transposedScalingSource = R"(void scale(double a[40][40]) {
  for (int i = 0; i < 40; i++)
    for (int j = 0; j < 40; j++)
      a[j][i] *= 3;
}
)";
};

TEST_F(CheckedExport, CIsCheckedAgainstItsSource) {
    openFile(sandbox.writeTextFile("k.c", transposedScalingSource));
    EXPECT_THAT(waitForMeasurementSummary(),
                HasSubstr("The baseline, checked against the source."));
    applySteps("reorder j i");
    EXPECT_THAT(waitForMeasurementSummary(), EndsWith(", checked against the source"));
    exportToFile(sandbox.getPath("fast.c"), "Export C…");
    EXPECT_THAT(getStatusMessage(), EndsWith("fast.c, checked against the source"));
}

TEST_F(CheckedExport, OverwritingTheOpenFileKeepsTheSourcePaneAndIsUndoable) {
    openFile(sandbox.writeTextFile("k.c", transposedScalingSource));
    applySteps("reorder j i");
    exportOntoSource();
    EXPECT_THAT(sandbox.readTextFile("k.c"), HasSubstr("reorder j i"));
    waitForMeasurementSummary(); // Waits until the file change has been handled.
    EXPECT_EQ(getPanes().sourceEditor->getText().toStdString(), transposedScalingSource);
    EXPECT_THAT(getCurrentEdits(), ElementsAre("reorder j i"));
    EXPECT_FALSE(getWindow().isWindowModified());

    getDocument().undoEdit();
    waitUntilIdle();
    exportOntoSource();
    EXPECT_EQ(sandbox.readTextFile("k.c"), transposedScalingSource);
}

TEST_F(CheckedExport, AnOpenedExportShowsItsStepsAndSurvivesAnEdit) {
    sandbox.writeTextFile("k.c", transposedScalingSource);
    sandbox.runLoopwrightChecked({"export", "k.c", "--steps", "reorder j i", "-o", "k.c"});
    const std::string exportedText = sandbox.readTextFile("k.c");
    openFile(sandbox.getPath("k.c"));
    EXPECT_THAT(getCurrentEdits(), ElementsAre("reorder j i"));
    EXPECT_THAT(getBannerText("notice"), HasSubstr("k.c is an export"));
    EXPECT_EQ(getPanes().sourceEditor->getText().toStdString(), transposedScalingSource);
    emit getPanes().sourceEditor -> saveRequested();
    EXPECT_EQ(sandbox.readTextFile("k.c"), exportedText);

    getPanes().sourceEditor->replaceText(
        toQString(transposedScalingSource).replace("*= 3", "*= 5"));
    emit getPanes().sourceEditor -> saveRequested();
    EXPECT_THAT(getBannerText("notice"), HasSubstr("without the exported code"));
    EXPECT_TRUE(getWindow().isWindowModified());
    waitForMeasurementSummary();
    clickWidget(waitForButton(getWindow(), "Export Again"));
    waitUntil("the export", [&] { return getStatusMessage().contains("against the source"); });
    EXPECT_THAT(sandbox.readTextFile("k.c"),
                testing::AllOf(HasSubstr("reorder j i"), HasSubstr("*= 5")));

    sandbox.runShell("sed -i 's/a.j..i. \\*= 5/a[j][i] *= 7/' k.c");
    waitUntil("the warning",
              [&] { return getBannerText("notice").contains("edited after its export"); });
}

TEST_F(CheckedExport, AMismatchStopsTheExportAndNamesTheElement) {
    // System headers are not watched, so the model keeps the old body. This simulates a front-end
    // bug.
    openWithSystemHeader("static inline double scale(double x) { return x * 3; }\n",
                         "void f(double a[8]) { for (int i = 0; i < 8; i++) a[i] = scale(a[i]); }");
    writeSystemHeader("static inline double scale(double x) { return x * 4; }\n");
    triggerWithFile("fast.c", "Export C…");
    EXPECT_THAT(getBannerText("notice"),
                testing::AllOf(HasSubstr("Nothing was exported"), HasSubstr("a[0]")));
    EXPECT_FALSE(exists(sandbox.getPath("fast.c")));
}

TEST_F(CheckedExport, ResultsReportGuardFailuresAndSourceCompileErrors) {
    openWithSystemHeader("enum { K = 2 };\n",
                         "void f(int a[64]) { for (int i = 0; i < 64; i++) a[i] = K; }");
    const ResultSummary& results = getPanes().resultsView->getResults();
    EXPECT_EQ(results.note, "");

    writeSystemHeader("enum { K = 3 };\n");
    sendKeys("F5");
    EXPECT_EQ(waitForMeasurementSummary(), "A guard failed, so the original loops ran");
    EXPECT_NE(results.severity, Legality::Legal);

    remove(sandbox.getPath("system/value.h"));
    sendKeys("F5");
    EXPECT_THAT(waitForMeasurementSummary(), EndsWith(", checked against the model"));
    EXPECT_THAT(results.note.toStdString(), HasSubstr("'value.h' file not found"));
}

TEST_F(CheckedExport, SyntheticBodiesRequireConfirmation) {
    openFile(sandbox.writeTextFile("k.jscop", makeJscopText(makeBodilessMatmul(16))));
    applySteps("reorder i2 i1");
    EXPECT_THAT(waitForMeasurementSummary(), EndsWith(", checked against the model"));
    for (const char* title : {"Export C…", "Export MLIR…"}) {
        handleNextDialog<QMessageBox>([](QMessageBox& messageBox) {
            EXPECT_FALSE(waitForButton(messageBox, "Export…").isEnabled());
            messageBox.button(QMessageBox::Cancel)->click();
        });
        findAction(title).trigger();
    }
    handleNextDialog<QMessageBox>([this](QMessageBox& messageBox) {
        messageBox.checkBox()->click();
        chooseInNextFileDialog("out.c");
        waitForButton(messageBox, "Export…").click();
    });
    findAction("Export C…").trigger();
    waitUntil("the export", [&] { return getStatusMessage().contains("out.c"); });
    EXPECT_THAT(getStatusMessage(), EndsWith("checked against the model"));
}

} // namespace
} // namespace lw::test
