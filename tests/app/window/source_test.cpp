#include "app/window/dialogs/compiler_dialog.h"
#include "tests/app/window/window_test.h"
#include "views/code/code_view.h"
#include "views/code/source_editor.h"
#include "views/common/table_view.h"

#include <QDockWidget>
#include <QStandardPaths>
#include <QTextBlock>

namespace lw::test {
namespace {

using testing::IsEmpty;
using testing::StartsWith;

constexpr const char* twoKernelSource = R"(void report(float);
void scale(float a[40][40]) {
    for (int i = 0; i < 40; i++)
        for (int j = 0; j < 40; j++)
            a[j][i] *= 2;
}
void clear(float b[40]) {
    for (int k = 0; k < 40; k++)
        b[k] = 0;
}
void print(float b[40]) {
    for (int k = 0; k < 40; k++)
        report(b[k]);
}
)";

std::string replaceSubstring(const std::string& text, const QString& oldText,
                             const QString& newText) {
    return toQString(text).replace(oldText, newText).toStdString();
}

class Source : public WindowTest {
protected:
    SourceEditor& getEditor() const { return *getPanes().sourceEditor; }

    void openSourceText(const std::string& text = twoKernelSource) {
        openFile(sandbox.writeTextFile("k.c", text));
    }

    void clickLine(int lineNumber) {
        const QTextCursor lineStart(getEditor().document()->findBlockByNumber(lineNumber - 1));
        clickWidget(*getEditor().viewport(),
                    getEditor().cursorRect(lineStart).center() + QPoint(30, 0));
    }

    void typeReplacement(const QString& oldText, const QString& newText) {
        clickLine(1);
        getEditor().moveCursor(QTextCursor::Start);
        ASSERT_TRUE(getEditor().find(oldText));
        QTest::keyClicks(&getEditor(), newText);
    }

    void waitForKernelContaining(const std::string& text) {
        waitUntil("a kernel with " + text, [&] {
            return getDocument().getCurrentExploration()->program->text.contains(text);
        });
        waitUntilIdle();
    }

    void clickInFileBanner(const QString& text) {
        clickWidget(waitForButton(*getPanes().sourceStateBanner, text));
    }
};

TEST_F(Source, LongFileTextIsCompleteDuringIncrementalLoading) {
    const std::string text = QString("// A line.\n").repeated(9000).toStdString() + twoKernelSource;
    getEditor().loadText(toQString(text), Language::C);
    EXPECT_LT(getEditor().blockCount(), 9000);
    EXPECT_EQ(getEditor().getText(), toQString(text));

    openSourceText(text);
    waitUntil("the kernel in view", [&] { return getEditor().getTopLine() > 8900; });
    EXPECT_EQ(getEditor().toPlainText(), toQString(text));
    EXPECT_EQ(findDock(&getEditor())->windowTitle(), "Source");
    EXPECT_FALSE(getEditor().document()->isUndoAvailable());
    QTest::keyClicks(&getEditor(), "x");
    getEditor().undo();
    EXPECT_EQ(getEditor().getText(), toQString(text));
}

TEST_F(Source, CommentThatStartsOffScreenIsHighlightedAsAComment) {
    openSourceText("/*" + std::string(300, '\n') + "for (;;)\n*/\n" + twoKernelSource);
    const auto getLoopKeywordColor = [&] {
        getEditor().goToLine(301);
        getEditor().viewport()->repaint();
        return getEditor()
            .textCursor()
            .block()
            .layout()
            ->formats()
            .at(0)
            .format.foreground()
            .color();
    };
    const Theme theme(getEditor().palette());
    EXPECT_EQ(getLoopKeywordColor(), theme.mutedText);
    QTextCursor(getEditor().document()).deleteChar();
    EXPECT_EQ(getLoopKeywordColor(), theme.accentColor);
}

TEST_F(Source, AnExampleIsFoundOnTheStartPageAndCanBeEdited) {
    QTest::keyClicks(&waitForVisibleChild<QLineEdit>(getWindow(), "search examples"), "textbook");
    clickWidget(waitForButton(getWindow(), "Matrix product"));
    EXPECT_EQ(getCurrentNestText(), "i{j{S0 k{S1}}}");
    typeReplacement("768", "24");
    waitForKernelContaining("N 24");
    triggerWithFile("mine.c", "Save Source");
    EXPECT_THAT(sandbox.readTextFile("mine.c"), HasSubstr("#define N 24"));
}

TEST_F(Source, KernelsKeepTheirHistoriesAndUnmodelledLoopsNameTheConstruct) {
    openSourceText();
    applySteps("reorder j i");
    clickRow(*getPanes().kernelTable, "clear, lines 8-9");
    EXPECT_EQ(getCurrentNestText(), "k{S0}");
    clickRow(*getPanes().kernelTable, "scale, lines 3-5");
    EXPECT_THAT(getCurrentEdits(), ElementsAre("reorder j i"));
    clickRow(*getPanes().kernelTable, "a call of report (line 13)");
    EXPECT_EQ(getEditor().textCursor().blockNumber() + 1, 13);
}

TEST_F(Source, UnmodelledEditShowsTheKernelList) {
    openSourceText(toQString(twoKernelSource).section("void clear", 0, 0).toStdString());
    EXPECT_FALSE(getPanes().kernelTable->isVisible());
    typeReplacement("i++", "i += (int)a[0][0]");
    waitUntil("the list", [&] { return getPanes().kernelTable->isVisible(); });
    clickRow(*getPanes().kernelTable, "Not modelled: scale, lines 3-5");
}

TEST_F(Source, SharesTheSelectionAndItsMarginOpensAnotherKernel) {
    openSourceText();
    selectRow("j");
    EXPECT_THAT(getHighlightedLines(getEditor()), ElementsAre(HasSubstr("for (int j")));
    clickLine(5);
    EXPECT_THAT(getHighlightedLines(getEditor()), ElementsAre(HasSubstr("*= 2")));
    clickLine(3);
    sendKeys("Ctrl+L");
    EXPECT_THAT(getCurrentEdits(), ElementsAre("parallel S0.i"));
    clickLine(9);
    EXPECT_THAT(getCurrentEdits(), ElementsAre("parallel S0.i"))
        << "the click only moves the cursor";
    clickWidget(getEditor(), {8, getEditor().cursorRect().center().y() + 0.0});
    EXPECT_EQ(getCurrentNestText(), "k{S0}");
}

TEST_F(Source, StepsAreReplayedAndASyntaxErrorLosesNoSteps) {
    openSourceText();
    applySteps("reorder j i");
    applySteps("unroll i 2");
    typeReplacement("*= 2", "*= @");
    EXPECT_THAT(getBannerText("source outcome"), HasSubstr("line 5"));
    findAction("Export C…").trigger();
    EXPECT_THAT(getBannerText("notice"), HasSubstr("would lack your latest edits"));
    typeReplacement("@", "3");
    waitForKernelContaining("*= 3");
    EXPECT_EQ(getCurrentNestText(), "j{i:unroll 2{S0}}");

    getEditor().replaceText(toQString(replaceSubstring(twoKernelSource, "j", "col")));
    waitForKernelContaining("col");
    EXPECT_THAT(getCurrentEdits(), ElementsAre("unroll i 2"));
    EXPECT_THAT(getBannerText("source outcome"), HasSubstr("reorder j i"));
    sendKeys("Ctrl+Z");
    waitForKernelContaining("*= 3");
    EXPECT_THAT(getCurrentEdits(), ElementsAre("reorder j i", "unroll i 2"));
    EXPECT_EQ(sandbox.readTextFile("k.c"), twoKernelSource) << "nothing was saved";
}

TEST_F(Source, SavingChangesOnlyWhatWasTyped) {
    const std::string crlfSource = "\xEF\xBB\xBF" + replaceSubstring(twoKernelSource, "\n", "\r\n");
    const std::string mixedEndingsSource =
        "// caf\xE9\r\n" + std::string(twoKernelSource) + "// end\r\n";
    for (std::string bytes : {crlfSource, mixedEndingsSource}) {
        openSourceText(bytes);
        typeReplacement("*= 2", "*= 3");
        EXPECT_TRUE(getWindow().isWindowModified());
        sendKeys("Ctrl+S");
        EXPECT_EQ(sandbox.readTextFile("k.c"), bytes.replace(bytes.find("*= 2"), 4, "*= 3"));
        EXPECT_FALSE(getWindow().isWindowModified());
    }
}

TEST_F(Source, FailedSaveKeepsTheEditsAndOffersSaveAs) {
    openFile(sandbox.writeTextFile("gone/k.c", twoKernelSource));
    typeReplacement("*= 2", "*= 3");
    std::filesystem::remove_all(sandbox.getPath("gone"));
    sendKeys("Ctrl+S");
    EXPECT_THAT(getBannerText("source state"), HasSubstr("cannot write the file"));
    EXPECT_TRUE(getWindow().isWindowModified());
    QAbstractButton& saveAsButton = waitForButton(*getPanes().sourceStateBanner, "Save As…");
    chooseInNextFileDialog("other.c");
    saveAsButton.click();
    EXPECT_EQ(sandbox.readTextFile("other.c"), replaceSubstring(twoKernelSource, "*= 2", "*= 3"));
}

TEST(SourceEncoding, InsertedLinesUseTheAdjacentLineEnding) {
    EXPECT_EQ(encodeSourceText("a\nnew\nb\nc", "a\r\nb\r\nc"), "a\r\nnew\r\nb\r\nc");
    EXPECT_EQ(encodeSourceText("a\nnew\nb\nc\n", "a\r\nb\nc\r\n"), "a\r\nnew\nb\nc\r\n");
    EXPECT_EQ(encodeSourceText("a\nb\n", "a\rx\r"), "a\rb\r");
    EXPECT_EQ(encodeSourceText("a\n", ""), "a\n");
    EXPECT_EQ(encodeSourceText("", "a\r\n"), "");
}

TEST_F(Source, ReloadsExternalChangesWithoutOverwritingEdits) {
    openSourceText();
    applySteps("reorder j i");
    sandbox.writeTextFile("k.c", replaceSubstring(twoKernelSource, "*= 2", "*= 4"));
    waitForKernelContaining("*= 4");
    EXPECT_THAT(getCurrentEdits(), ElementsAre("reorder j i"));

    typeReplacement("*= 4", "*= 5");
    sandbox.writeTextFile("k.c", replaceSubstring(twoKernelSource, "*= 2", "*= 6"));
    sendKeys("Ctrl+S");
    EXPECT_THAT(getBannerText("source state"), HasSubstr("changed on disk"));
    EXPECT_THAT(sandbox.readTextFile("k.c"), HasSubstr("*= 6"));
    clickInFileBanner("Keep Mine");
    clickInFileBanner("Save");
    EXPECT_THAT(sandbox.readTextFile("k.c"), HasSubstr("*= 5"));

    typeReplacement("*= 5", "*= 7");
    sandbox.writeTextFile("k.c", replaceSubstring(twoKernelSource, "*= 2", "*= 8"));
    clickInFileBanner("Load the File");
    waitForKernelContaining("*= 8");
    getEditor().undo();
    EXPECT_THAT(getEditor().getText().toStdString(), HasSubstr("*= 7"));
}

TEST_F(Source, DocumentRemainsUsableAfterItsFileIsDeleted) {
    openSourceText();
    applySteps("reorder j i");
    std::filesystem::remove(sandbox.getPath("k.c"));
    applySteps("parallel j");
    EXPECT_THAT(waitForMeasurementSummary(), HasSubstr(", checked against the "));
    exportToFile(sandbox.getPath("fast.c"), "Export C…");
    EXPECT_THAT(sandbox.readTextFile("fast.c"), HasSubstr("void print(float b[40])"));
    typeReplacement("*= 2", "*= 3");
    sendKeys("Ctrl+S");
    EXPECT_THAT(sandbox.readTextFile("k.c"), HasSubstr("*= 3"));
}

TEST_F(Source, ClickIsDeliveredAcrossABannerUpdate) {
    openSourceText();
    int clickedButtonId = 0;
    Banner& banner = *getPanes().sourceStateBanner;
    banner.showMessage("First", Banner::Severity::Info, {{"Go", [&] { clickedButtonId = 1; }}});
    QCoreApplication::processEvents();
    QWidget& button = waitForButton(banner, "Go");
    pressMouse(button, button.rect().center());
    banner.showMessage("Second", Banner::Severity::Info, {{"Go", [&] { clickedButtonId = 2; }}});
    releaseMouse(button, button.rect().center());
    EXPECT_EQ(clickedButtonId, 2);
}

TEST_F(Source, EditsAreRecoveredAfterACrashAndClosingRequiresConfirmation) {
    openSourceText();
    typeReplacement("*= 2", "*= unfinished(");
    const QDir recoveryDirectory(QStandardPaths::writableLocation(QStandardPaths::AppDataLocation) +
                                 "/recovery");
    waitUntil("the copy", [&] { return !recoveryDirectory.entryList({"*.c"}).isEmpty(); });
    for (const QString suffix : {".loopwright", ".loopwright.c"})
        QFile::copy(recoveryDirectory.filePath(recoveryDirectory.entryList({'*' + suffix}).front()),
                    recoveryDirectory.filePath("crashed" + suffix));
    EXPECT_FALSE(closeWithAnswer(QMessageBox::Cancel));

    WindowDriver secondDriver;
    secondDriver.getWindow().offerRecovery();
    clickWidget(waitForButton(secondDriver.getWindow(), "Recover"));
    secondDriver.waitUntilIdle();
    EXPECT_THAT(secondDriver.getPanes().sourceEditor->getText().toStdString(),
                HasSubstr("*= unfinished("));
    EXPECT_TRUE(secondDriver.getWindow().isWindowModified());
}

TEST_F(Source, MissingHeaderOffersCompilerOptionsWhichArePersisted) {
    sandbox.writeTextFile("include/size.h", "#define N 8\n");
    const std::filesystem::path file = sandbox.writeTextFile(
        "k.c", "#include <size.h>\nvoid f(int* a) { for (int i = 0; i < N * M; i++) a[i] = i; }");
    getWindow().openFiles({file});
    EXPECT_THAT(getBannerText("notice"), HasSubstr("'size.h' file not found"));
    clickWidget(waitForButton(getWindow(), "Compiler Options…"));
    const auto& dialog = waitForVisibleChild<CompilerDialog>(getWindow());
    QTest::keyClicks(&waitForVisibleChild<QPlainTextEdit>(dialog, "includes"), "include");
    QTest::keyClicks(&waitForVisibleChild<QPlainTextEdit>(dialog, "definitions"), "M=2");
    clickWidget(waitForButton(dialog, "OK"));
    waitUntilIdle();
    EXPECT_THAT(getNestView().getRows().front().text, EndsWith("15"));

    openFile(file);
    sandbox.writeTextFile("include/size.h", "#define N 10\n");
    waitUntil("the new header", [&] {
        return !getNestView().getRows().empty() &&
               getNestView().getRows().front().text.ends_with("19");
    });
}

TEST_F(Source, FlagsComeFromACompilationDatabase) {
    sandbox.writeTextFile("build/compile_commands.json",
                          R"([{"file": "k.c", "command": "cc -DN=12 -c k.c", "directory": ")" +
                              sandbox.getPath().string() + "\"}]");
    openSourceText("void f(int* a) { for (int i = 0; i < N; i++) a[i] = i; }");
    EXPECT_THAT(getNestView().getRows().front().text, EndsWith("11"));
}

TEST_F(Source, TheExportIsTheFileWithItsNestReplaced) {
    openSourceText();
    applySteps("reorder j i");
    exportToFile(sandbox.getPath("fast.c"), "Export Schedule…");
    EXPECT_THAT(sandbox.readTextFile("fast.c"),
                testing::AllOf(HasSubstr("reorder j i"), HasSubstr("report(b[k]);")));
    EXPECT_FALSE(getWindow().isWindowModified());
}

TEST_F(Source, OpensThroughPollyAndVerifiesWithPolly) {
    openSourceText();
    findAction("Verify with Polly").trigger();
    clickWidget(waitForButton(getWindow(), "Open as Polly Sees It"));
    waitUntil("Polly's view",
              [&] { return getWindow().windowTitle().contains("as Polly sees it"); });
    clickRow(*getPanes().kernelTable, "in print is not a SCoP");
    EXPECT_EQ(getEditor().textCursor().blockNumber() + 1, 12);
    const TableView& kernelTable = *getPanes().kernelTable;
    EXPECT_GT(kernelTable.visualItemRect(kernelTable.currentItem()).height(),
              2 * kernelTable.fontMetrics().height())
        << "Polly's reason is wrapped";
    applySteps("reorder i1 i0");
    waitForMeasurementSummary();
    findAction("Verify with Polly").trigger();
    clickWidget(waitForButton(getWindow(), "Show Polly's Loops"));
    EXPECT_THAT(getBannerText("notice"), HasSubstr("found it legal"));
    EXPECT_THAT(waitForVisibleChild<CodeView>(waitForVisibleChild<QDialog>(getWindow()))
                    .toPlainText()
                    .toStdString(),
                HasSubstr("(c1, c0)"));
}

TEST_F(Source, AttachedIrGivesRealBodiesAndKeepsTheSteps) {
    openFile(exportWithPolly(sandbox, makeMatmulProgram(24)));
    applySteps("reorder S1.i2 S1.i1");
    EXPECT_TRUE(getNestView().getRows().back().hasSyntheticBody);
    triggerWithFile("kernel.ll", "Attach C or IR…");
    EXPECT_THAT(getCurrentEdits(), ElementsAre("reorder S1.i2 S1.i1"));
    EXPECT_FALSE(getNestView().getRows().back().hasSyntheticBody);

    handleNextDialog<QMessageBox>(
        [](QMessageBox& messageBox) { messageBox.button(QMessageBox::Discard)->click(); });
    openFile(sandbox.getPath("kernel.ll"));
    EXPECT_THAT(getEditor().getText().toStdString(), StartsWith("; ModuleID"));
    EXPECT_THAT(getCurrentEdits(), IsEmpty());
}

} // namespace
} // namespace lw::test
