#include "app/window/dialogs/step_dialog.h"
#include "tests/app/window/window_test.h"
#include "views/panes/command_palette.h"
#include "views/panes/history_view.h"
#include "views/panes/script_view.h"

#include <QDockWidget>
#include <QInputDialog>
#include <QLineEdit>
#include <QListWidget>
#include <QMenuBar>
#include <QPlainTextEdit>
#include <QSlider>
#include <QSpinBox>
#include <fmt/core.h>

namespace lw::test {
namespace {

class ExplorationWindow : public WindowTest {
protected:
    void SetUp() override { openExample("matmul"); }

    void clickHistoryRow(int rowIndex) {
        TableView& table = getPanes().historyView->getTable();
        const QPointF position = table.visualItemRect(table.topLevelItem(rowIndex)).center();
        dragAndDrop(*table.viewport(), position, position);
        waitUntilIdle();
    }

    void nameCurrentVariant(const QString& name) {
        sendKeys("F2");
        auto& dialog = waitForVisibleChild<QInputDialog>(getWindow());
        dialog.setTextValue(name);
        dialog.accept();
    }

    void enterInPalette(const QString& text) {
        sendKeys("Ctrl+K");
        auto& queryEdit =
            waitForVisibleChild<QLineEdit>(waitForVisibleChild<CommandPalette>(getWindow()));
        QTest::keyClicks(&queryEdit, text);
        QTest::keyClick(&queryEdit, Qt::Key_Return);
    }
};

TEST_F(ExplorationWindow, BranchesAreNamedAndCompared) {
    applySteps("reorder k j");
    nameCurrentVariant("ikj");
    clickHistoryRow(0);
    applySteps("reorder j i");
    nameCurrentVariant("<b>jik");
    const std::vector<ResultBar>& bars = getPanes().resultsView->getResults().bars;
    waitUntil("three bars", [&] {
        return bars.size() == 3 && bars[1].label == "<b>jik" &&
               std::ranges::all_of(
                   bars, [](const ResultBar& bar) { return bar.speedup && !bar.isProvisional; });
    });
    EXPECT_EQ(bars[2].label, "ikj");
    clickHistoryRow(1);
    EXPECT_THAT(getCurrentEdits(), ElementsAre("reorder k j"));
}

TEST_F(ExplorationWindow, AnEarlierStepIsEditedAndTheRestReplayed) {
    applySteps("tile i=8 j=8");
    applySteps("parallel i_t");
    auto& slider = waitForVisibleChild<QSlider>(getWindow(), "tile size 1");
    const QPointF sliderEnd(slider.width() - 2, slider.height() / 2.0);
    dragAndDrop(slider, sliderEnd, sliderEnd);
    EXPECT_THAT(getCurrentEdits(), ElementsAre("tile i=8 j=12", "parallel i_t"));

    emit getPanes().historyView -> editRequested(getDocument().getHistory().getPathFromRoot(
        getDocument().getHistory().getCurrentIndex())[1]);
    auto& sizeBox =
        waitForVisibleChild<QSpinBox>(waitForVisibleChild<StepDialog>(getWindow()), "SIZE 2");
    sizeBox.selectAll();
    QTest::keyClicks(&sizeBox, "5");
    QTest::keyClick(&sizeBox, Qt::Key_Return);
    EXPECT_THAT(getCurrentEdits(), ElementsAre("tile i=8 j=5", "parallel i_t"));
}

TEST_F(ExplorationWindow, ScriptAndStepsAreSynchronizedInBothDirections) {
    findDock(getPanes().scriptView)->raise();
    auto& editor = waitForVisibleChild<QPlainTextEdit>(getWindow(), "script");
    applySteps("reorder k j");
    EXPECT_EQ(editor.toPlainText(), "reorder k j\n");
    editor.appendPlainText("parallel q");
    QTest::keyClick(&editor, Qt::Key_Return, Qt::ControlModifier);
    EXPECT_THAT(getBannerText("notice"), HasSubstr("there is no loop \"q\""));
    EXPECT_THAT(editor.toPlainText().toStdString(), EndsWith("parallel q"))
        << "the typed text is kept";
    editor.setPlainText("tile i=4\nparallel i_t; unroll k 2");
    clickWidget(waitForButton(getWindow(), "Apply Script"));
    EXPECT_THAT(getCurrentEdits(), ElementsAre("tile i=4", "parallel i_t; unroll k 2"));
}

TEST_F(ExplorationWindow, CommandPaletteListsEveryActionAndAcceptsSteps) {
    selectRow("i");
    enterInPalette("transform parallel");
    EXPECT_EQ(getCurrentNestText(), "i:parallel{j{S0 k{S1}}}");
    enterInPalette("unroll k 3");
    EXPECT_EQ(getCurrentNestText(), "i:parallel{j{S0 k:unroll 3{S1}}}");

    sendKeys("Ctrl+K");
    const auto& commandList =
        waitForVisibleChild<QListWidget>(waitForVisibleChild<CommandPalette>(getWindow()));
    for (const QMenu* menu : getWindow().menuBar()->findChildren<QMenu*>())
        for (const QAction* menuAction : menu->actions())
            EXPECT_TRUE(
                menuAction->isSeparator() || menuAction->menu() != nullptr ||
                !commandList.findItems(menuAction->text().remove('&'), Qt::MatchContains).isEmpty())
                << menuAction->text().toStdString();
}

TEST_F(ExplorationWindow, AScheduleThatExhaustsIslIsCancelledWithTheEditsKept) {
    applySteps("reorder k j");
    std::string floorExpression = "0";
    for (const int prime : {3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41})
        floorExpression += fmt::format(
            " + floor(({0}i - {1}j + {2}k + floor((j + {0}k)/{1}))/{3}) - floor(({2}k + i)/{1})",
            prime, 2 * prime + 1, prime + 2, 3 * prime + 1);
    getDocument().applyScript(
        fmt::format("schedule {{ S0[i, j] -> [0, i, j]; S1[i, j, k] -> [1, ({0}) mod 97, {0}] }}",
                    floorExpression));
    clickWidget(waitForVisibleChild<QAbstractButton>(getWindow(), "cancel step"));
    EXPECT_THAT(getCurrentEdits(), ElementsAre("reorder k j"));
    applySteps("parallel i");
    EXPECT_THAT(waitForMeasurementSummary(), HasSubstr(", checked against the "));
}

TEST_F(ExplorationWindow, AMeasurementCanBeCancelledAndStartedAgain) {
    getDocument().setParameter("n", 6000);
    waitUntilIdle();
    clickWidget(waitForVisibleChild<QAbstractButton>(getWindow(), "cancel measurement"));
    EXPECT_THAT(waitForMeasurementSummary(), HasSubstr("Cancelled"));
    auto& sizeEdit = waitForVisibleChild<QLineEdit>(getWindow(), "timed n");
    sizeEdit.selectAll();
    QTest::keyClicks(&sizeEdit, "30");
    QTest::keyClick(&sizeEdit, Qt::Key_Return);
    applySteps("reorder k j");
    EXPECT_THAT(waitForMeasurementSummary(), HasSubstr(", checked against the "));
    EXPECT_EQ(getPanes().resultsView->getResults().conditions, "1 thread · n=30");
}

TEST_F(ExplorationWindow, KilledWorkerKeepsTheStepsAndReportsNoSpeedup) {
    applySteps("reorder k j");
    ASSERT_THAT(waitForMeasurementSummary(), HasSubstr(", checked against the "));
    getDocument().setParameter("n", 6000);
    waitUntilIdle();
    const ResultSummary& results = getPanes().resultsView->getResults();
    waitUntil("the failure", [&] {
        sandbox.runShell("pkill -KILL -P " + std::to_string(QCoreApplication::applicationPid()) +
                         " -f '^[^ ]*loopwright-worker' || true");
        return results.activity.isEmpty();
    });
    EXPECT_THAT(waitForMeasurementSummary(),
                testing::AllOf(HasSubstr("killed"), testing::Not(HasSubstr("×"))));
    EXPECT_THAT(getCurrentEdits(), ElementsAre("reorder k j"));
    getDocument().setParameter("n", 30);
    EXPECT_THAT(waitForMeasurementSummary(), HasSubstr(", checked against the "));
}

} // namespace
} // namespace lw::test
