// Find, line numbers and wrapping in the code panes, and the Diff pane.
#include "tests/app/window/window_test.h"
#include "views/code/code_view.h"
#include "views/code/diff_column.h"
#include "views/code/diff_view.h"
#include "views/code/find_bar.h"
#include "views/code/listing_view.h"
#include "views/code/source_editor.h"

#include <QAbstractItemView>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QScopeGuard>
#include <QScrollBar>

namespace lw::test {
namespace {

class CodePanes : public WindowTest {
protected:
    void SetUp() override {
        getWindow().getScheduler().setEnabled(false);
        openFile(sandbox.writeTextFile("k.c", R"(float A[40][40], B[40][40];
void copy(void) {
    for (int i = 0; i < 40; i++)
        for (int j = 0; j < 40; j++)
            A[i][j] = 2 * B[j][i];
})"));
    }

    void openFindBar(CodeEditor& editor) {
        showPane(&editor);
        waitUntil("the text", [&] { return editor.isVisible() && !editor.getText().isEmpty(); });
        clickWidget(*editor.viewport());
        sendKeys("Ctrl+F");
        ASSERT_TRUE(editor.getFindBar().isOpen());
    }

    void typeSearchText(const QString& text) {
        QTest::keyClicks(QApplication::focusWidget(), text);
    }

    std::string getShownText(const QString& labelName) {
        return waitForVisibleChild<QLabel>(getWindow(), labelName).text().toStdString();
    }
};

TEST_F(CodePanes, FindCountsAndVisitsMatchesWithoutEditingTheSource) {
    SourceEditor& editor = *getPanes().sourceEditor;
    const QString source = editor.getText();
    openFindBar(editor);
    typeSearchText("FOR");
    EXPECT_EQ(getShownText("match count"), "1 of 2");
    EXPECT_EQ(editor.textCursor().selectedText(), "for");
    sendKeys("Return");
    EXPECT_EQ(editor.textCursor().blockNumber(), 3);
    clickWidget(waitForButton(editor, "Next Match"));
    EXPECT_EQ(getShownText("match count"), "1 of 2");
    sendKeys("Shift+F3");
    EXPECT_EQ(getShownText("match count"), "2 of 2");
    clickWidget(waitForButton(editor, "Match Case"));
    EXPECT_EQ(getShownText("match count"), "No matches");
    sendKeys("Escape");
    EXPECT_FALSE(editor.getFindBar().isOpen());
    EXPECT_TRUE(editor.hasFocus());
    EXPECT_EQ(editor.getText(), source);
}

TEST_F(CodePanes, EachHasLineNumbersAndASearchThatAnotherFileClears) {
    const std::vector<CodeEditor*> editors{getPanes().sourceEditor, getPanes().codeView,
                                           getPanes().irView, getPanes().assemblyView};
    for (CodeEditor* editor : editors) {
        openFindBar(*editor);
        typeSearchText("t");
        EXPECT_THAT(
            getShownText("match count"),
            EndsWith(" of " + std::to_string(editor->getText().count("t", Qt::CaseInsensitive))));
        EXPECT_EQ(editor->getGutterEntry(2).number, "3");
        EXPECT_GT(editor->viewport()->x(), 0);
    }
    openExample("matmul");
    for (const CodeEditor* editor : editors) {
        EXPECT_FALSE(editor->getFindBar().isOpen());
        EXPECT_EQ(editor->getFindBar().findChild<QLineEdit*>()->text(), "");
    }
}

TEST_F(CodePanes, F3JumpsBetweenLoopsOnlyWhileTheFindBarIsClosed) {
    ListingView& view = *getPanes().assemblyView;
    openFindBar(view);
    view.setListing("edge:\n a\n b\nskip:\n c\n d\nfull:\n a\n b\n c\n",
                    {{}, 0, 0, {}, 0, 0, {}, 0, 0, 0}, {0, 0, 0, 0, 0, 0, 1, 1, 1, 1},
                    getDocument().getVariant().schedule);
    typeSearchText(" ");
    EXPECT_EQ(view.textCursor().blockNumber(), 7);
    sendKeys("F3");
    EXPECT_EQ(view.textCursor().blockNumber(), 8);
    EXPECT_EQ(view.getTopLine(), 6);
    sendKeys("Escape");
    sendKeys("F3");
    EXPECT_EQ(view.getTopLine(), 0);
}

TEST_F(CodePanes, FindReachesTextThatIsStillLoading) {
    SourceEditor& editor = *getPanes().sourceEditor;
    openFindBar(editor);
    editor.setReadOnly(true);
    editor.loadText(QString("x\n").repeated(9000) + "@", Language::C);
    typeSearchText("@");
    waitUntil("the match", [&] { return getShownText("match count") == "1 of 1"; });
    EXPECT_TRUE(editor.isLineVisible(9000));
}

TEST_F(CodePanes, LongLinesWrapAndTheFontFollowsTheApplication) {
    CodeView& view = *getPanes().codeView;
    showPane(&view);
    waitUntil("the code", [&] { return !view.getText().isEmpty(); });
    view.setCode(QString("word ").repeated(40) + "\nsecond\nthird", {}, {});
    const double lineHeight = view.getLineRect(0).height();
    moveMouse(getNestView(), {5, 5});
    moveMouse(*view.viewport(), {50, 50});
    clickWidget(waitForButton(view, "Wrap Long Lines"));
    EXPECT_GT(view.getLineRect(0).height(), 1.5 * lineHeight);
    view.setTopLine(1);
    EXPECT_EQ(view.getTopLine(), 1);
    clickWidget(waitForButton(view, "Wrap Long Lines"));
    EXPECT_FALSE(view.wrapsLines());

    const double pointSize = view.getCodeFont().pointSizeF();
    const int gutterWidth = view.viewport()->x();
    const auto fontGuard =
        qScopeGuard([originalFont = QApplication::font()] { QApplication::setFont(originalFont); });
    QFont largeFont = QApplication::font();
    largeFont.setPointSizeF(1.5 * largeFont.pointSizeF());
    QApplication::setFont(largeFont);
    QCoreApplication::processEvents();
    EXPECT_NEAR(view.getCodeFont().pointSizeF(), 1.5 * pointSize, 0.1);
    EXPECT_GT(view.viewport()->x(), gutterWidth);
}

TEST_F(CodePanes, PartialCodeNamesWhatItLeavesOut) {
    openFile(SOURCE_DIR "/tests/fixtures/dace/ragged_v2.sdfgz");
    showPane(getPanes().codeView);
    waitUntil("the comment", [&] {
        return getPanes().codeView->getText().contains("this code leaves out S0, S2, S5");
    });
}

TEST_F(CodePanes, CodeThatCannotBeGeneratedIsExplained) {
    openFile(sandbox.writeTextFile("endless.json", R"({
        "name": "endless", "containers": {}, "arguments": [],
        "root": {"type": "sequence", "element_id": 0, "children": [
            {"type": "while", "root": {"type": "sequence", "children": []}}]}})"));
    showPane(getPanes().codeView);
    waitUntil("the reason", [&] {
        return getPanes().codeView->placeholderText().contains("could not be lifted");
    });
    EXPECT_EQ(getPanes().codeView->getText(), "");
    showPane(getPanes().diffView);
    clickWidget(waitForButton(*getPanes().diffView, "Code"));
    waitUntil("the reason in the diff",
              [&] { return getShownText("diff message").contains("could not be lifted"); });
}

class DiffPane : public CodePanes {
protected:
    DiffView& getDiffView() const { return *getPanes().diffView; }

    void waitForDiff(const QString& leftText, const QString& rightText) {
        waitUntil("a diff with " + rightText.toStdString(), [&] {
            return getDiffView().getDiff() &&
                   getDiffView().getColumn(0).getText().contains(leftText) &&
                   getDiffView().getColumn(1).getText().contains(rightText);
        });
    }

    void pickVariant(const QString& pickerName, const QString& title) {
        auto& picker = waitForVisibleChild<QComboBox>(getDiffView(), pickerName);
        clickWidget(picker);
        QAbstractItemView& list = *picker.view();
        waitUntil("the list of variants", [&] { return list.isVisible(); });
        list.setCurrentIndex(list.model()->index(picker.findText(title), 0));
        QTest::keyClick(&list, Qt::Key_Return);
    }

    /// Shows two texts of 200 lines that differ at lines 20, 100 and 180.
    void showLongDiff() {
        showPane(&getDiffView());
        clickWidget(waitForButton(getDiffView(), "Code"));
        waitForDiff("kernel", "kernel");
        BySide<std::vector<std::string>> texts;
        for (int line = 0; line < 200; ++line) {
            texts[0].push_back(QString("v%1 = old;").arg(line).toStdString());
            texts[1].push_back(
                QString(line % 80 == 20 ? "v%1 = new;" : "v%1 = old;").arg(line).toStdString());
        }
        getDiffView().setDiff(
            std::make_shared<const TextDiff>(computeTextDiff(texts, IndentationMode::Ignore)));
    }
};

TEST_F(DiffPane, FollowsTheEditsAsNestsStepsAndCode) {
    showPane(&getDiffView());
    waitForDiff("for i", "for i");
    EXPECT_EQ(getShownText("diff summary"), "No changes");
    applySteps("tile i=8 j=8");
    waitForDiff("for i", "for i_t");
    applySteps("unroll j 2");
    waitForDiff("for i_t", "[unroll 2]");
    EXPECT_EQ(getShownText("diff summary"), "1 change");
    clickWidget(waitForButton(getDiffView(), "Steps"));
    waitForDiff("tile", "unroll");
    EXPECT_EQ(getDiffView().getColumn(0).getText(), "tile i=8 j=8\n");
    EXPECT_EQ(getDiffView().getColumn(1).getGutterEntry(1).number, "2+");
    clickWidget(waitForButton(getDiffView(), "Code"));
    waitForDiff("for (", "for (");
    EXPECT_FALSE(getDiffView().getDiff()->changes.empty());
    EXPECT_EQ(getDiffView().getColumn(0).blockCount(), getDiffView().getColumn(1).blockCount());
}

TEST_F(DiffPane, CodeOpensAtTheKernelBelowItsHelperFunctions) {
    applySteps("vectorize j 8");
    showPane(&getDiffView());
    clickWidget(waitForButton(getDiffView(), "Code"));
    waitForDiff("void kernel", "f32x8");
    const DiffColumn& right = getDiffView().getColumn(1);
    EXPECT_GT(right.getTopLine(), 0);
    EXPECT_TRUE(right.getText().split('\n')[right.getTopLine()].startsWith("void kernel"));
}

TEST_F(DiffPane, ComparesAnyTwoVariantsWithTheirResults) {
    applySteps("reorder j i");
    getDocument().renameVariant(1, "<b>swapped");
    getDocument().undoEdit();
    applySteps("tile i=8 j=8");
    showPane(&getDiffView());
    waitForDiff("for i", "for i_t");
    pickVariant("left variant", "★ <b>swapped");
    waitForDiff("\n  for i in", "for i_t");
    applySteps("unroll j 2");
    waitForDiff("\n  for i in", "[unroll 2]");
    pickVariant("right variant", "1. tile i=8 j=8");
    waitUntil("the fixed variant",
              [&] { return !getDiffView().getColumn(1).getText().contains("unroll"); });
    waitForDiff("\n  for i in", "for i_t");
    EXPECT_EQ(getShownText("left result"), "timing is off");
    getWindow().getScheduler().setEnabled(true);
    for (const char* labelName : {"left result", "right result"})
        waitUntil(labelName, [&] { return getShownText(labelName).contains("s ±"); });
    EXPECT_THAT(encodeDiagram(getDiffView().createDiagram(), "svg").toStdString(),
                testing::AllOf(HasSubstr("&lt;b&gt;swapped"), HasSubstr("for i_t")));
}

TEST_F(DiffPane, FoldsUnchangedCodeAndScrollsBothSides) {
    showLongDiff();
    DiffColumn& left = getDiffView().getColumn(0);
    DiffColumn& right = getDiffView().getColumn(1);
    EXPECT_EQ(right.blockCount(), 4 + 3 * 7);
    clickWidget(*left.viewport(), {40, left.getLineRect(0).center().y()});
    EXPECT_TRUE(right.getText().startsWith("v0 = old;"));
    clickWidget(waitForButton(getDiffView(), "Show Unchanged Lines"));
    EXPECT_EQ(left.blockCount(), 200);
    right.verticalScrollBar()->setValue(60);
    EXPECT_EQ(left.getTopLine(), 60);
    clickWidget(waitForButton(getDiffView(), "Next Change"));
    EXPECT_EQ(getShownText("diff summary"), "Change 2 of 3");
    sendKeys("F7");
    EXPECT_TRUE(left.isLineVisible(180));
    EXPECT_EQ(left.getTopLine(), right.getTopLine());
    clickWidget(waitForButton(getDiffView(), "Previous Change"));
    EXPECT_TRUE(left.isLineVisible(100));
}

TEST_F(DiffPane, FindsFoldedLinesOnBothSidesAndWrapsInOneColumn) {
    showLongDiff();
    DiffColumn& right = getDiffView().getColumn(1);
    clickWidget(*right.viewport(), {40, right.getLineRect(2).center().y()});
    sendKeys("Ctrl+F");
    typeSearchText("v150");
    EXPECT_EQ(getShownText("match count"), "1 of 2");
    sendKeys("F3");
    EXPECT_EQ(right.textCursor().selectedText(), "v150");
    EXPECT_TRUE(right.isLineVisible(150));
    clickWidget(waitForButton(getDiffView(), "Wrap Lines"));
    EXPECT_TRUE(getDiffView().getColumn(0).isHidden());
    EXPECT_TRUE(right.wrapsLines());
    EXPECT_TRUE(right.getText().contains("v100 = old;\nv100 = new;"));
    waitUntil("the new count", [&] { return getShownText("match count") == "1 match"; });
    openExample("matmul");
    EXPECT_EQ(getDiffView().getFindBar().findChild<QLineEdit*>()->text(), "");
}

} // namespace
} // namespace lw::test
