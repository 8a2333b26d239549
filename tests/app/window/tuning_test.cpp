// The vector report, the listings, the search and the sweep.
#include "app/window/document/search_result_tracker.h"
#include "tests/app/window/window_test.h"
#include "views/code/listing_view.h"
#include "views/code/source_editor.h"
#include "views/common/table_view.h"
#include "views/panes/sweep_view.h"
#include "views/panes/vector_view.h"

#include <QLabel>
#include <QSpinBox>

namespace lw::test {
namespace {

using testing::Contains;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;

class Tuning : public WindowTest {
protected:
    std::string getLabelText(const QString& objectName) {
        return waitForVisibleChild<QLabel>(getWindow(), objectName).text().toStdString();
    }

    void waitForLabel(const QString& objectName, const std::string& text) {
        waitUntil(objectName.toStdString() + " to contain " + text,
                  [&] { return getLabelText(objectName).contains(text); });
    }
};

class Vectors : public Tuning {
protected:
    void SetUp() override {
        openFile(sandbox.writeTextFile("k.c", R"(float total;
void f(float a[restrict 6], float b[restrict 6]) {
    for (int i = 0; i < 6; i++)
        a[i] = 3 / b[i];
    for (int j = 0; j < 6; j++)
        total += a[j];
})"));
    }

    void clickBadge(const std::string& loopName) {
        waitUntil("the badges",
                  [&] { return getNestView().getRows().front().isVectorizable.has_value(); });
        clickWidget(*getNestView().viewport(), getRowRect(loopName).topRight() + QPointF(-16, 12));
    }
};

TEST_F(Vectors, BadgeOpensTheBlockerItsLocationAndTheStepThatRemovesIt) {
    clickBadge("j");
    EXPECT_EQ(getNestView().getRows()[0].isVectorizable, true);
    EXPECT_EQ(getNestView().getRows()[2].isVectorizable, false);
    clickWidget(waitForButton(*getPanes().vectorView, "Show S1"));
    EXPECT_THAT(getHighlightedLines(*getPanes().sourceEditor),
                ElementsAre(HasSubstr("total += a[j]")));
    clickWidget(waitForButton(*getPanes().vectorView, "Remove it"));
    clickWidget(waitForButton(*getPanes().vectorView, "Vectorize"));
    EXPECT_THAT(getCurrentEdits(), ElementsAre("allow reassociate", "vectorize S1.j"));
    EXPECT_THAT(waitForMeasurementSummary(), HasSubstr(": largest error"));
    EXPECT_TRUE(findAction("Allow Reassociation").isChecked());

    QAbstractButton& fastMathCheckBox = waitForButton(*getPanes().vectorView, "allow reassociate");
    clickWidget(fastMathCheckBox, {8, fastMathCheckBox.height() / 2.0});
    EXPECT_THAT(getCurrentEdits(), ElementsAre("vectorize S1.j"));
    EXPECT_THAT(getBannerText("verdict"), StartsWith("Illegal"));
    findAction("Allow Vector Math").trigger();
    EXPECT_THAT(getCurrentEdits(), Contains("allow vector-math"));
}

TEST_F(Vectors, OnlyVectorizationCandidatesHaveABadge) {
    applySteps("tile i=2; tile j=2; vectorize i");
    std::vector<std::string> names;
    for (const OutlineRow& outlineRow : getNestView().getRows())
        if (outlineRow.isVectorCandidate)
            names.push_back(outlineRow.name);
    EXPECT_THAT(names, ElementsAre("j"));
}

TEST_F(Vectors, ReportUpdatesOnAPaletteChange) {
    clickBadge("j");
    waitForLabel("vector verdict", "not vectorizable");
    const TableView& table = getPanes().vectorView->getTable();
    const auto coloredRow =
        std::ranges::find(table.getRows(), &Theme::unknownColor, &TableRow::color);
    const QTreeWidgetItem* item =
        table.topLevelItem(static_cast<int>(coloredRow - table.getRows().begin()));
    ASSERT_NE(item, nullptr);
    for (int toggleIndex = 0; toggleIndex < 2; ++toggleIndex) {
        findAction("Dark Colours").trigger();
        QCoreApplication::processEvents();
        const Theme theme(getWindow().palette());
        EXPECT_EQ(theme.isDark, toggleIndex == 0);
        EXPECT_EQ(
            waitForVisibleChild<QLabel>(getWindow(), "vector verdict").palette().text().color(),
            theme.text);
        EXPECT_EQ(item->foreground(0).color(), theme.unknownColor);
    }
}

TEST_F(Vectors, IterationViewShowsActiveAndMaskedLanes) {
    selectRow("i");
    applySteps("vectorize i 4");
    const std::vector<LaneStrip>& strips = getCanvas().getSamples().front().currentLayout.strips;
    ASSERT_EQ(strips.size(), 2U);
    EXPECT_EQ(strips.back().maskedPositions.size(), 2U);
    exportToFile(sandbox.getPath("lanes.svg"), "Iterations…");
    EXPECT_THAT(sandbox.readTextFile("lanes.svg"),
                testing::AllOf(HasSubstr("vector of 4"), HasSubstr("masked lane")));
}

TEST_F(Vectors, ListingsHighlightTheSelectedStatement) {
    for (const auto& [title, view] :
         {std::pair("IR", getPanes().irView), {"Asm", getPanes().assemblyView}}) {
        selectRow("S0");
        clickTab(getWindow(), title);
        waitUntil("the listing", [&] { return !getHighlightedLines(*view).empty(); });
        EXPECT_THAT(getHighlightedLines(*view), Contains(HasSubstr("div")));
        selectRow("S1");
        EXPECT_THAT(getHighlightedLines(*view), Contains(HasSubstr("add")));
        EXPECT_THAT(getHighlightedLines(*view), Not(Contains(HasSubstr("div"))));
    }
}

TEST_F(Tuning, StatementWithoutInstructionsHighlightsItsLoop) {
    openFile(sandbox.writeTextFile("k.c", R"(void f(float a[restrict 999]) {
    float last = 0;
    for (int i = 0; i < 999; i++) {
        a[i] /= last + 1;
        last = a[i];
    }
})"));
    selectRow(getNestView().getRows().back().name);
    clickTab(getWindow(), "IR");
    waitUntil("the listing", [&] { return !getPanes().irView->toPlainText().isEmpty(); });
    EXPECT_THAT(getHighlightedLines(*getPanes().irView), Contains(HasSubstr("fdiv")));
}

TEST_F(Vectors, ListingOpensAtTheMainCopyOfALoopAndF3FindsTheOthers) {
    clickTab(getWindow(), "Asm");
    ListingView& view = *getPanes().assemblyView;
    waitUntil("the listing", [&] { return !view.toPlainText().isEmpty(); });
    view.setListing("edge:\n a\n b\nskip:\n c\n d\nfull:\n a\n b\n c\n",
                    {{}, 0, 0, {}, 0, 0, {}, 0, 0, 0}, {0, 0, 0, 0, 0, 0, 1, 1, 1, 1},
                    getDocument().getVariant().schedule);
    EXPECT_EQ(view.getTopLine(), 6);
    QTest::keyClick(&view, Qt::Key_F3);
    EXPECT_EQ(view.getTopLine(), 0);
}

SearchResult makeSearchResult(std::vector<std::string> steps, double seconds,
                              double baselineLowerBound) {
    return {std::move(steps),
            {.currentTiming = Timing{seconds, 0, 1}, .baselineElapsedSeconds = baselineLowerBound}};
}

TEST(SearchResultTracker, UsesTheFullBaselineTimeIfKnown) {
    SearchResultTracker tracker(
        {.currentTiming = Timing{50, 0, 1}, .baselineTiming = Timing{100, 0, 1}});
    EXPECT_EQ(tracker.updateBestResult(makeSearchResult({"a"}, 2, 4)).headline,
              "About 50.0×, not yet checked");
    EXPECT_EQ(SearchResultTracker().updateBestResult(makeSearchResult({"a"}, 2, 4)).headline,
              "At least 2.00×, not yet checked");
}

TEST(SearchResultTracker, ComparesShortRunsWithAShortBaselineRun) {
    SearchResultTracker tracker(
        {.currentTiming = Timing{50, 0, 1}, .baselineTiming = Timing{100, 0, 1}});
    EXPECT_EQ(tracker.updateBestResult(makeSearchResult({}, 10, 0)).speedup, 2);
    EXPECT_EQ(tracker.updateBestResult(makeSearchResult({"a"}, 5, 0)).speedup, 4);
}

TEST(SearchResultTracker, SpeedupDecreasesOnlyAfterVerification) {
    SearchResultTracker tracker;
    tracker.updateBestResult(makeSearchResult({"a"}, 1, 8));
    EXPECT_EQ(tracker.updateBestResult({{"a"}}).speedup, 8);
    SearchResult verifyingResult = makeSearchResult({"a"}, 1, 3);
    EXPECT_EQ(tracker.updateBestResult(verifyingResult).speedup, 8);
    verifyingResult.measurement.baselineTiming = Timing{6, 0, 1};
    EXPECT_EQ(tracker.updateBestResult(verifyingResult).speedup, 6);
}

class SearchWindow : public Tuning {
protected:
    /// The second nest traverses B by column, which every search fixes immediately.
    void SetUp() override {
        openFile(
            sandbox.writeTextFile("k.c", R"(float v[256], A[256][256], B[256][256], C[256][256];
void f(void) {
    for (int r = 0; r < 256; r++)
        v[r] = r;
    for (int i = 0; i < 256; i++)
        for (int j = 0; j < 256; j++)
            for (int k = 0; k < 256; k++)
                C[i][j] += A[i][k] * B[k][j];
})"));
    }

    /// Sets a budget that is longer than any test, and waits for the first improvement.
    void startSearch(const QString& shortcut) {
        clickTab(getWindow(), "Optimize");
        waitForVisibleChild<QSpinBox>(getWindow(), "budget").setValue(600);
        sendKeys(shortcut);
        const auto& stepsEdit = waitForVisibleChild<QPlainTextEdit>(getWindow(), "best steps");
        waitUntil("an improvement", [&] { return !stepsEdit.toPlainText().isEmpty(); });
    }

    QAbstractButton& getSearchButton() {
        return waitForVisibleChild<QAbstractButton>(getWindow(), "start or stop search");
    }

    std::string waitForBestScript() {
        const auto findOptimizedNode = [this] {
            return std::ranges::find(getDocument().getHistory().getNodes(), "optimized",
                                     &History::Node::name);
        };
        waitUntil("the winner", [&] {
            return findOptimizedNode() != getDocument().getHistory().getNodes().end();
        });
        return findOptimizedNode()->exploration->edits.back();
    }

    void startSweep(const QString& rowSizes, const QString& columnSizes) {
        clickTab(getWindow(), "Sweep");
        waitForVisibleChild<QLineEdit>(getWindow(), "Rows").setText(rowSizes);
        waitForVisibleChild<QLineEdit>(getWindow(), "Columns").setText(columnSizes);
        clickWidget(waitForVisibleChild<QAbstractButton>(getWindow(), "start or stop sweep"));
    }
};

TEST_F(SearchWindow, BestResultIsOneEditAndReusesItsVerifiedMeasurement) {
    clickTab(getWindow(), "Optimize");
    waitForVisibleChild<QSpinBox>(getWindow(), "budget").setValue(4);
    clickWidget(getSearchButton());
    waitForLabel("search status", "in the history");
    const std::string script = waitForBestScript();
    EXPECT_THAT(getCurrentEdits(), ElementsAre(script));
    EXPECT_THAT(waitForMeasurementSummary(),
                testing::AllOf(HasSubstr(", checked against the "),
                               testing::Eq(getLabelText("best so far"))));
    sendKeys("Ctrl+Z");
    EXPECT_THAT(getCurrentEdits(), IsEmpty());
}

TEST_F(SearchWindow, ConcurrentEditsAreKeptAndShowNoStaleMeasurement) {
    startSearch("Ctrl+R");
    applySteps("reverse r");
    EXPECT_THAT(waitForMeasurementSummary(), HasSubstr("once the search ends"));
    clickWidget(getSearchButton());
    const std::string script = waitForBestScript();
    EXPECT_THAT(getCurrentEdits(), ElementsAre("reverse r"));
    clickWidget(waitForButton(getWindow(), "Go to the Winner"));
    EXPECT_THAT(getCurrentEdits(), ElementsAre(script));
    EXPECT_THAT(waitForMeasurementSummary(), HasSubstr(", checked against the "));
}

TEST_F(SearchWindow, OneLoopIsSearchedFromTheCurrentSchedule) {
    applySteps("reverse r");
    selectRow("i");
    startSearch("Ctrl+Shift+R");
    sendKeys("Ctrl+R");
    const std::string script = waitForBestScript();
    EXPECT_THAT(getCurrentEdits(), ElementsAre("reverse r", script));
    EXPECT_THAT(script, Not(HasSubstr("S0")));
}

TEST_F(SearchWindow, ChangedRunOptionsStopTheSearchAndKeepOnlyItsSteps) {
    startSearch("Ctrl+R");
    waitForVisibleChild<QSpinBox>(getWindow(), "threads").stepUp();
    EXPECT_THAT(waitForBestScript(), Not(IsEmpty()));
    EXPECT_THAT(getLabelText("best so far"), Not(HasSubstr("×")));
}

TEST_F(SearchWindow, IllegalInitialScheduleIsRejected) {
    applySteps("reverse k");
    sendKeys("Ctrl+R");
    waitForLabel("search status", "needs a legal schedule");
    EXPECT_EQ(getSearchButton().text(), "Optimize");
}

TEST_F(SearchWindow, ACellOfTheSweepAppliesItsSizesWithTheLaterSteps) {
    startSweep("", "");
    EXPECT_THAT(getLabelText("sweep status"), HasSubstr("tile two loops first"));
    applySteps("tile i=8 j=8");
    applySteps("reorder k j");
    startSweep("8 x", "8");
    EXPECT_THAT(getLabelText("sweep status"), StartsWith("Cannot sweep"));
    startSweep("8 100", "16 64");
    waitForLabel("sweep status", "4 of 4");
    HeatMap& heatMap = getPanes().sweepView->getHeatMap();
    clickWidget(heatMap, heatMap.getCellRect(3).center());
    EXPECT_THAT(getCurrentEdits(), ElementsAre("tile i=100 j=64", "reorder k j"));
    EXPECT_EQ(heatMap.getGrid().currentCell, 3U);
    EXPECT_THAT(waitForMeasurementSummary(),
                StartsWith(heatMap.getGrid().cells[3].valueText.toStdString()));

    startSweep("2 3 4 5 6 7 8 9", "2 3 4 5 6 7 8 9");
    clickWidget(waitForButton(*getPanes().sweepView, "Stop"));
    waitForButton(*getPanes().sweepView, "Sweep");
    EXPECT_THAT(getLabelText("sweep status"), Not(HasSubstr("64 of 64")));
    waitForVisibleChild<QSpinBox>(getWindow(), "threads").stepUp();
    EXPECT_THAT(heatMap.getGrid().cells, IsEmpty());
}

} // namespace
} // namespace lw::test
