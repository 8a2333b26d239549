#include "app/window/dialogs/step_form.h"
#include "model/steps/step_definition.h"
#include "tests/support/random_kernels.h"
#include "tests/views/nest_fixture.h"
#include "views/code/code_editor.h"
#include "views/code/find_bar.h"
#include "views/panes/command_palette.h"
#include "views/panes/history_view.h"
#include "views/panes/script_view.h"

#include <QCheckBox>
#include <QComboBox>
#include <QListWidget>
#include <QPushButton>
#include <QSpinBox>

namespace lw::test {
namespace {

using testing::Contains;
using testing::Key;
using testing::Not;
using testing::Pair;

class StepGuidance : public NestFixture {
protected:
    StepDialog& getDialog() { return waitForVisibleChild<StepDialog>(getWindow()); }
    QPlainTextEdit& getEditor() { return waitForVisibleChild<QPlainTextEdit>(getDialog()); }

    std::string waitForOutcome() {
        const auto& label = waitForVisibleChild<QLabel>(getDialog(), "outcome");
        waitUntil("the outcome", [&] { return label.text() != "Checking…"; });
        return label.text().toStdString();
    }

    void typeNumber(const QString& fieldName, const QString& digits) {
        auto& spinBox = waitForVisibleChild<QSpinBox>(getDialog(), fieldName);
        spinBox.selectAll();
        QTest::keyClicks(&spinBox, digits);
    }

    void clickCheckBox(const QString& title) {
        QAbstractButton& checkBox = waitForButton(getDialog(), title);
        QCoreApplication::processEvents();
        clickWidget(checkBox, QPointF(8, checkBox.height() / 2.0));
    }

    Legality getCurrentLegality() {
        waitUntilIdle();
        return checkLegality(getDocument().getVariant()).legality;
    }
};

TEST_F(StepGuidance, TheContextMenuListsWhatAppliesWithVerdicts) {
    openExample("c/lu.c");
    RowMenu& menu = openRowMenu("k");
    EXPECT_THAT(
        getMenuVerdicts(menu),
        testing::IsSupersetOf({Pair("Move Inward", "legal"), Pair("Tile…", "repairable: sink"),
                               Pair("Parallel", "illegal: flow S1 → S0 on a"),
                               Pair("Optimize This Loop", "")}));
    for (const char* title : {"Move Outward", "Fuse", "Serial", "Separate", "Type the Body…"})
        EXPECT_THAT(getMenuVerdicts(menu), Not(Contains(Key(title))));
    QTest::keyClick(&menu, Qt::Key_Escape);

    EXPECT_THAT(getMenuVerdicts(openRowMenu("S0")),
                ElementsAre(Key("Fold All"), Pair("Move Later", "repairable: shift"),
                            Pair("Sink…", "legal"), Key("Type the Body…"), Key("Unfold All")));
    menu.close();
}

TEST_F(StepGuidance, TilingLuIsOneClickFromLegalInTheDialog) {
    openExample("c/lu.c");
    clickMenuItem(openRowMenu("k"), "Tile…");
    EXPECT_THAT(waitForOutcome(), testing::StartsWith("illegal: S1["));
    clickWidget(waitForButton(getDialog(), "Repair and Apply"));
    EXPECT_THAT(getCurrentEdits(), ElementsAre("sink S0 S1.j; tile S1.k=32 S1.i=32 S1.j=32"));
    EXPECT_EQ(getCurrentLegality(), Legality::Legal);
}

TEST_F(StepGuidance, ALongRepairHasAShortButtonAndIsSpelledOutInTheBanner) {
    openExample("jacobi");
    applySteps("tile t=8 S1.i=8 S1.j=8");
    QAbstractButton& button = waitForButton(getWindow(), "Repair");
    EXPECT_EQ(button.text().toStdString(), "Repair: fuse, 2 × skew, shift");
    EXPECT_THAT(getBannerText("verdict"),
                HasSubstr("fuse S0.j S1.j; skew S0.i S0.t 2; shift S1.i 1"));
    clickWidget(button);
    EXPECT_EQ(getCurrentLegality(), Legality::Legal);
}

TEST_F(StepGuidance, ADialogStartsWithLegalArguments) {
    openExample("jacobi");
    applySteps("fuse S0.i");
    waitUntilNestIsCurrent();
    selectRow("i");
    findAction("Shift…").trigger();
    EXPECT_EQ(waitForOutcome(), "legal");
    EXPECT_EQ(getEditor().toPlainText(), "shift S0.i -1");
    typeNumber("AMOUNT", "2");
    EXPECT_THAT(waitForOutcome(), testing::StartsWith("illegal"));
    typeNumber("AMOUNT", "0");
    EXPECT_THAT(waitForOutcome(), HasSubstr("AMOUNT must not be 0"));
    EXPECT_FALSE(waitForButton(getDialog(), "Apply").isEnabled());
}

TEST_F(StepGuidance, TheFormAndTheTextFollowEachOther) {
    openExample("matmul");
    applySteps("stripmine k 8");
    clickMenuItem(openRowMenu("i"), "Tile…");
    typeNumber("SIZE 2", "64");
    clickWidget(waitForVisibleChild<QAbstractButton>(getDialog(), "remove 3"));
    EXPECT_EQ(getEditor().toPlainText(), "tile S1.i=32 S1.j=64");
    clickWidget(waitForButton(getDialog(), "Add Loop"));
    EXPECT_EQ(getEditor().toPlainText(), "tile S1.i=32 S1.j=64 S1.k_t=64");

    getEditor().setPlainText("pack B");
    EXPECT_FALSE(waitForVisibleChild<StepForm>(getDialog()).isEnabled());
    QTest::keyClick(&getEditor(), Qt::Key_End);
    QTest::keyClicks(&getEditor(), " k_t");
    EXPECT_EQ(waitForVisibleChild<QComboBox>(getDialog(), "ARRAY").currentText(), "B");
    clickCheckBox("Pad");
    typeNumber("N", "4");
    clickCheckBox("Transpose");
    EXPECT_EQ(waitForOutcome(), "legal");
    clickWidget(waitForButton(getDialog(), "Apply"));
    EXPECT_THAT(getCurrentEdits(), ElementsAre("stripmine k 8", "pack B k_t transpose pad 4"));
}

TEST_F(StepGuidance, AnEarlierEditIsChangedInTheFormAndCheckedWithTheLaterOnes) {
    openExample("gauss-seidel");
    applySteps("skew i t 1; unroll j 2");
    applySteps("tile t=4 i=4");
    TableView& table = getPanes().historyView->getTable();
    clickRightButton(*table.viewport(), table.visualItemRect(table.topLevelItem(1)).center());
    clickMenuItem(waitForVisibleChild<QMenu>(*getPanes().historyView), "Edit and Replay…");
    QTest::keyClick(&waitForVisibleChild<QComboBox>(getDialog(), "step"), Qt::Key_Up);
    typeNumber("FACTOR", "-1");
    EXPECT_THAT(waitForOutcome(), testing::StartsWith("illegal"));
    typeNumber("FACTOR", "2");
    EXPECT_EQ(waitForOutcome(), "legal");
    clickWidget(waitForButton(getDialog(), "Apply"));
    EXPECT_THAT(getCurrentEdits(), ElementsAre("skew i t 2; unroll j 2", "tile t=4 i=4"));
}

TEST(StepForms, ReturnTheStepThatTheyWereGiven) {
    const Variant variant = loadExampleVariant("column-norms");
    for (const StepDefinition& definition : getStepDefinitions())
        for (unsigned seed = 0; seed < 5; ++seed) {
            Random random(seed);
            const Step step =
                parseStep(generateRandomStep(variant, definition.signature.verb, random));
            if (StepForm::isSupported(step)) {
                EXPECT_EQ(formatStep(StepForm(step, variant).getStep()), formatStep(step));
            }
        }
}

TEST_F(StepGuidance, ATypedStepComesFirstInThePalette) {
    openExample("matmul");
    sendKeys("Ctrl+K");
    const auto& commandPalette = waitForVisibleChild<CommandPalette>(getWindow());
    auto& queryEdit = waitForVisibleChild<QLineEdit>(commandPalette);
    auto& commandList = waitForVisibleChild<QListWidget>(commandPalette);
    queryEdit.setText("schedule with");
    EXPECT_THAT(commandList.currentItem()->text().toStdString(), EndsWith("Schedule with isl"));
    queryEdit.setText("tile");
    EXPECT_THAT(commandList.currentItem()->text().toStdString(), EndsWith("Tile…"));
    EXPECT_FALSE(commandList.currentItem()->icon().isNull());
    queryEdit.setText("reverse k");
    clickWidget(*commandList.viewport(), commandList.visualItemRect(commandList.item(0)).center());
    EXPECT_THAT(getCurrentEdits(), ElementsAre("reverse k"));
}

TEST_F(StepGuidance, TheHighlightInHistoryIsAlwaysTheCurrentVariant) {
    openExample("matmul");
    applySteps("reorder k j");
    applySteps("unroll k 2");
    TableView& table = getPanes().historyView->getTable();
    const auto getRowCenter = [&](int row) {
        return table.visualItemRect(table.topLevelItem(row)).center();
    };
    clickRightButton(*table.viewport(), getRowCenter(1));
    QTest::keyClick(&waitForVisibleChild<QMenu>(*getPanes().historyView), Qt::Key_Escape);
    EXPECT_THAT(table.selectedItems(), ElementsAre(table.topLevelItem(2)));
    EXPECT_EQ(getCurrentEdits().size(), 2U);

    QTest::keyClick(&table, Qt::Key_Up);
    EXPECT_THAT(getCurrentEdits(), ElementsAre("reorder k j"));
    dragAndDrop(*table.viewport(), getRowCenter(1), getRowCenter(0));
    EXPECT_THAT(getCurrentEdits(), ElementsAre());
    EXPECT_THAT(table.selectedItems(), ElementsAre(table.topLevelItem(0)));
}

TEST_F(StepGuidance, TheScriptPaneHasFind) {
    openExample("matmul");
    showPane(getPanes().scriptView);
    auto& editor = waitForVisibleChild<CodeEditor>(*getPanes().scriptView, "script");
    clickWidget(*editor.viewport());
    sendKeys("Ctrl+F");
    EXPECT_TRUE(editor.getFindBar().isOpen());
}

} // namespace
} // namespace lw::test
