// The Results pane, saved results, the size fields, and the end of a search. Tests that need
// particular times write them into a saved file.
#include "app/window/dialogs/export_dialog.h"
#include "model/support/json_input.h"
#include "tests/app/window/window_test.h"
#include "views/panes/optimize_view.h"
#include "views/panes/sweep_view.h"

#include <QLabel>
#include <QSpinBox>

#include <ranges>

namespace lw::test {
namespace {

class ResultsWindow : public WindowTest {
protected:
    void openScaleKernel() {
        getWindow().openFiles({sandbox.writeTextFile("k.c", R"(void f(int n, double a[n][n]) {
    for (int i = 1; i < n; i++)
        for (int j = 0; j < n; j++)
            a[i][j] += a[i - 1][j];
})")},
                              {.parameterOverrides = {{"n", 64}}});
        waitUntilIdle();
    }

    const ResultSummary& getSummary() { return getPanes().resultsView->getResults(); }
    HeatMap& getHeatMap() { return getPanes().sweepView->getHeatMap(); }

    std::string readLabel(const QString& objectName) {
        return waitForVisibleChild<QLabel>(getWindow(), objectName).text().toStdString();
    }

    void waitForLabelText(const QString& objectName, const std::string& text) {
        waitUntil(objectName.toStdString() + " to contain " + text,
                  [&] { return readLabel(objectName).contains(text); });
    }

    Json saveAndParseFile() {
        remove(sandbox.getPath("work.loopwright")); // Otherwise the dialog asks to overwrite it.
        triggerWithFile("work.loopwright", "Save Exploration As…");
        return Json::parse(sandbox.readTextFile("work.loopwright"));
    }

    /// Timing is off, so that every result comes from `file`.
    void reopenFile(const Json& file) {
        getWindow().getScheduler().setEnabled(false);
        openFile(sandbox.writeTextFile("edited.loopwright", file.dump()));
    }

    void waitForSavedHeadline() {
        waitUntil("the saved result", [&] {
            return getSummary().headline.contains("saved") &&
                   !getSummary().stepChange.contains("not yet");
        });
    }

    static void setSavedTime(Json& measurement, double seconds, double spread = 0.01) {
        measurement["baseline"] = {{"seconds", 8.0}, {"spread", 0.0}, {"runs", 9}};
        measurement["current"] = {{"seconds", seconds}, {"spread", spread}, {"runs", 9}};
    }

    static Json& findSavedMeasurement(Json& file, const std::vector<std::string>& edits) {
        for (Json& variant : file["results"][0]["variants"])
            if (variant["edits"] == Json(edits))
                return variant["measurement"];
        throw std::runtime_error("the file has no measurement for " + Json(edits).dump());
    }

    /// Returns the saved file.
    Json measureTwoSteps() {
        openScaleKernel();
        getDocument().replayEditLines("reverse j\nunroll j 2");
        EXPECT_THAT(waitForMeasurementSummary(), EndsWith(", checked against the source"));
        EXPECT_THAT(getSummary().stepChange.toStdString(),
                    testing::ContainsRegex("(than|of) the previous step$"));
        return saveAndParseFile();
    }
};

TEST_F(ResultsWindow, OnlyAnImprovementBeyondNoiseIsGreen) {
    Json file = measureTwoSteps();
    const auto showTimes = [&](double previousSeconds, double seconds, double spread) {
        setSavedTime(findSavedMeasurement(file, {"reverse j"}), previousSeconds);
        setSavedTime(findSavedMeasurement(file, {"reverse j", "unroll j 2"}), seconds, spread);
        reopenFile(file);
        waitForSavedHeadline();
    };
    showTimes(2, 1, 0.01);
    EXPECT_EQ(readLabel("headline number"), "8.00×");
    EXPECT_EQ(readLabel("headline"), "±0.08 (saved), checked against the source");
    EXPECT_EQ(readLabel("step change"), "2.00× faster than the previous step");
    EXPECT_EQ(getSummary().severity, Legality::Legal);
    EXPECT_EQ(getSummary().bars.at(1).label, "previous step");

    showTimes(1, 2, 0.01);
    EXPECT_EQ(readLabel("step change"), "2.00× slower than the previous step");
    EXPECT_EQ(getSummary().severity, Legality::Unknown);
    EXPECT_TRUE(getSummary().isRegression);

    showTimes(100, 4, 2.3);
    EXPECT_THAT(readLabel("headline"), HasSubstr("within noise"));
    EXPECT_EQ(getSummary().severity, Legality::Unknown);

    getWindow().getScheduler().setEnabled(true);
    sendKeys("F5");
    EXPECT_THAT(waitForMeasurementSummary(), testing::Not(HasSubstr("saved")));
}

TEST_F(ResultsWindow, SavedResultsHoldOnlyForTheirMachineAndKernel) {
    const Json file = measureTwoSteps();
    EXPECT_THAT(getWindow().windowTitle().toStdString(),
                testing::StartsWith("work.loopwright (k.c)"));

    Json otherFile = file;
    otherFile["results"][0]["machine"]["cpu"] = "Other CPU";
    reopenFile(otherFile);
    waitUntil("the bar", [&] { return getSummary().bars.size() == 1; });
    EXPECT_EQ(getSummary().headline, "Timing is off");
    EXPECT_EQ(getSummary().bars[0].label, "on Other CPU");
    EXPECT_TRUE(getSummary().bars[0].isFromOtherMachine);
    getWindow().getScheduler().setEnabled(true);
    EXPECT_THAT(waitForMeasurementSummary(), testing::Not(HasSubstr("saved")));
    const Json resavedResults = saveAndParseFile()["results"];
    ASSERT_EQ(resavedResults.size(), 2U);
    EXPECT_EQ(resavedResults[1], otherFile["results"][0]);

    Json staleFile = file;
    staleFile["results"][0]["kernel_hash"] = "0";
    reopenFile(staleFile);
    EXPECT_EQ(getSummary().headline, "Timing is off");
    EXPECT_THAT(getSummary().bars, testing::IsEmpty());

    Json malformedFile = file;
    malformedFile["results"][0]["variants"] = 3;
    reopenFile(malformedFile);
    EXPECT_THAT(getBannerText("notice"), HasSubstr("results[0].variants: expected a list"));
    EXPECT_THAT(getCurrentEdits(), ElementsAre("reverse j", "unroll j 2"));
}

TEST_F(ResultsWindow, ASavedMeasurementOfAnIllegalScheduleIsNotShown) {
    Json file = measureTwoSteps();
    file["edits"][1]["steps"] = "reverse i";
    for (Json& variant : file["results"][0]["variants"])
        if (variant["edits"].size() == 2)
            variant["edits"][1] = "reverse i";
    reopenFile(file);
    waitUntil("the legal step's result", [&] {
        return getSummary().headline.startsWith("Illegal") &&
               std::ranges::contains(getSummary().bars, "previous step", &ResultBar::label);
    });
    EXPECT_EQ(getWindow().getScheduler().findResult(getDocument().getVariant()), nullptr);
}

TEST_F(ResultsWindow, ASweepFitsTheLoopIsSavedAndShowsTies) {
    openScaleKernel();
    applySteps("tile i=128 j=16");
    clickTab(getWindow(), "Sweep");
    auto& rowEdit = waitForVisibleChild<QLineEdit>(getWindow(), "Rows");
    auto& columnEdit = waitForVisibleChild<QLineEdit>(getWindow(), "Columns");
    waitUntil("the proposed sizes", [&] { return !rowEdit.text().isEmpty(); });
    EXPECT_EQ(rowEdit.text(), "2 4 8 16 32");
    EXPECT_EQ(columnEdit.text(), "2 4 8 16 32 64");
    rowEdit.setText("8");
    columnEdit.setText("4 8 16");
    getDocument().markSaved();
    clickWidget(waitForButton(*getPanes().sweepView, "Sweep"));
    waitForLabelText("sweep status", "3 of 3");
    EXPECT_TRUE(getWindow().isWindowModified());
    Json file = saveAndParseFile();
    EXPECT_FALSE(getWindow().isWindowModified());

    Json& cells = file["results"][0]["sweep"]["cells"];
    const auto getRanks = [&] {
        return getHeatMap().getGrid().cells | std::views::transform(&HeatMapCell::rank) |
               std::ranges::to<std::vector>();
    };
    using enum HeatMapCell::Rank;
    for (std::size_t index = 0; index < cells.size(); ++index)
        setSavedTime(cells[index]["measurement"], 1 + 0.25 * static_cast<double>(index));
    reopenFile(file);
    EXPECT_THAT(getRanks(), ElementsAre(Fastest, Other, Other));
    EXPECT_EQ(getHeatMap().getGrid().cells[0].spreadText, "±0.08");

    setSavedTime(cells[1]["measurement"], 1.25, 0.3);
    reopenFile(file);
    EXPECT_THAT(getRanks(), ElementsAre(Tied, Tied, Other));
    clickTab(getWindow(), "Sweep");
    EXPECT_THAT(readLabel("sweep status"),
                testing::AllOf(HasSubstr("2 tie"), HasSubstr("Saved on this machine")));
    QCoreApplication::processEvents();
    clickWidget(getHeatMap(), getHeatMap().getCellRect(0).center());
    EXPECT_THAT(getCurrentEdits(), ElementsAre("tile i=8 j=4"));
    waitForSavedHeadline();
}

TEST_F(ResultsWindow, ASearchThatRanOutOfTimeContinuesAfterReopening) {
    openScaleKernel();
    sandbox.runLoopwrightChecked(
        {"optimize", "k.c", "--param", "n=64", "--budget", "0.1", "-o", "search.loopwright"});
    openFile(sandbox.getPath("search.loopwright"));
    clickTab(getWindow(), "Optimize");
    EXPECT_THAT(readLabel("best so far"), testing::Not(HasSubstr("nothing faster")));
    EXPECT_THAT(readLabel("search status"), HasSubstr("ran out of time"));
    const Json firstSearch = saveAndParseFile()["results"].back()["search"];
    waitForVisibleChild<QSpinBox>(getWindow(), "budget").setValue(1);
    clickWidget(waitForButton(*getPanes().optimizeView, "Continue"));
    waitForButton(*getPanes().optimizeView, "Stop");
    waitForButton(*getPanes().optimizeView, "Optimize");
    waitUntilIdle();
    const Json secondSearch = saveAndParseFile()["results"][0]["search"];
    EXPECT_GT(secondSearch["candidates"], firstSearch["candidates"]);
    for (const auto& [key, seconds] : firstSearch["timings"].items())
        EXPECT_EQ(secondSearch["timings"].at(key), seconds);
}

TEST_F(ResultsWindow, WithTimingOffNothingWaitsForAMeasurement) {
    getWindow().getScheduler().setEnabled(false);
    openScaleKernel();
    applySteps("tile i=8 j=8");
    EXPECT_EQ(waitForMeasurementSummary(), "Timing is off");
    sendKeys("Ctrl+R");
    EXPECT_THAT(readLabel("search status"), HasSubstr("Timing is off"));
    clickTab(getWindow(), "Sweep");
    EXPECT_THAT(readLabel("sweep status"), HasSubstr("Timing is off"));
    EXPECT_FALSE(waitForButton(*getPanes().sweepView, "Sweep").isEnabled());
    EXPECT_FALSE(getWindow().getScheduler().hasExclusiveJob());
    getWindow().getScheduler().setEnabled(true);
    EXPECT_TRUE(waitForButton(*getPanes().sweepView, "Sweep").isEnabled());
}

TEST_F(ResultsWindow, TypingAndTabSetOneSizeAtATime) {
    getWindow().getScheduler().setEnabled(false);
    openFile(sandbox.writeTextFile("k.c", R"(void f(int T, int nx, int ny, double a[nx][ny]) {
    for (int t = 0; t < T; t++)
        for (int i = 0; i < nx; i++)
            for (int j = 0; j < ny; j++)
                a[i][j] += 1;
})"));
    const long defaultSize = getDocument().getState().parameters[2];
    const auto typeText = [&](const QString& text, Qt::Key finalKey) {
        QTest::keyClicks(getWindow().focusWidget(), text);
        QTest::keyClick(getWindow().focusWidget(), finalKey);
        waitUntilIdle();
    };
    auto& firstField = waitForVisibleChild<QLineEdit>(getWindow(), "timed T");
    clickWidget(firstField);
    firstField.selectAll();
    typeText("20", Qt::Key_Tab);
    EXPECT_THAT(getDocument().getState().parameters, ElementsAre(20, defaultSize, defaultSize));
    typeText("50", Qt::Key_Tab);
    EXPECT_THAT(getDocument().getState().parameters, ElementsAre(20, 50, defaultSize));
    typeText("-", Qt::Key_Tab);
    EXPECT_EQ(waitForVisibleChild<QLineEdit>(getWindow(), "timed ny").text().toLong(), defaultSize);
    EXPECT_EQ(getWindow().focusWidget()->objectName(), "threads");
}

TEST_F(ResultsWindow, AnOverflowIsNotRedAndOneClickFindsFiniteSizes) {
    getWindow().openFiles({sandbox.writeTextFile("k.c", R"(void f(int n, double a[n]) {
    for (int i = 1; i < n; i++)
        a[i] = 4 * a[i - 1] + 1;
})")},
                          {.parameterOverrides = {{"n", 2000}}});
    EXPECT_THAT(waitForMeasurementSummary(), HasSubstr("overflow"));
    EXPECT_EQ(getSummary().severity, Legality::Unknown);
    clickWidget(waitForButton(*getPanes().resultsView, "Use Smaller Sizes"));
    waitUntil("the new size", [&] { return getDocument().getState().parameters[0] == 300; });
    EXPECT_THAT(waitForMeasurementSummary(), HasSubstr("checked against the source"));
}

TEST_F(ResultsWindow, ReturnExportsToPolly) {
    getWindow().getScheduler().setEnabled(false);
    openFile(sandbox.writeTextFile("x.jscop", makeJscopText(makeBodilessMatmul(8))));
    applySteps("reverse i0");
    waitUntil("the badges",
              [&] { return getNestView().getRows().front().isVectorizable.has_value(); });
    sendKeys("Ctrl+E");
    auto& dialog = waitForVisibleChild<ExportDialog>(getWindow());
    auto& suffixEdit = waitForVisibleChild<QLineEdit>(dialog, "suffix");
    suffixEdit.setText("new");
    QTest::keyClick(&suffixEdit, Qt::Key_Return);
    EXPECT_THAT(getBannerText("notice"), HasSubstr(".jscop.new"));
}

TEST_F(ResultsWindow, CompareWithAddsSeveralFilesAndReportsTheOthers) {
    getWindow().getScheduler().setEnabled(false);
    KernelSpec kernel = makeBodilessMatmul(8);
    openFile(sandbox.writeTextFile("x.jscop", makeJscopText(kernel)));
    kernel.statements[0].schedule = "0, i0, i1, 0";
    kernel.statements[1].schedule = "1, i0, i2, i1";
    sandbox.writeTextFile("x.jscop.a", makeJscopText(kernel));
    sandbox.writeTextFile("x.jscop.b", "{}");
    kernel.statements[1].schedule = "1, i2, i0, i1";
    sandbox.writeTextFile("x.jscop.d", makeJscopText(kernel));
    choosePathInNextDialog(R"("x.jscop.a" "x.jscop.b" "x.jscop.d")");
    findAction("Compare With…").trigger();
    EXPECT_THAT(getBannerText("notice"), HasSubstr("x.jscop.b"));
    // The two files share their first step.
    EXPECT_THAT(getDocument().getHistory().getNodes() |
                    std::views::transform(&History::Node::name) | std::ranges::to<std::vector>(),
                ElementsAre("", "", "x.jscop.a", "x.jscop.d"));
}

TEST(ResultChartLayout, LabelsStayDistinctAndErrorBarsStayOutOfTheText) {
    const QString stem = "main___%for.cond1.preheader---%for.end30.jscop.interchanged";
    std::vector<ResultBar> bars;
    for (const char* suffix : {"", "+tiled", "+tiled+vector"})
        bars.push_back({stem + suffix, 1.81, 2.3, "1.81×", "125 ms ±230.0%"});
    for (const double width : {280, 480, 1200}) {
        const auto layouts = layOutResultBars(Theme::createPrintTheme(), bars, {width, 60});
        EXPECT_TRUE(layouts[0].label.endsWith("changed")) << width;
        EXPECT_TRUE(layouts[1].label.endsWith("+tiled")) << width;
        EXPECT_TRUE(layouts[2].label.endsWith("+vector")) << width;
        for (const ResultBarLayout& layout : layouts) {
            EXPECT_GT(layout.errorBar.x1(), layout.labelRect.right());
            EXPECT_LT(layout.errorBar.x2(), layout.speedupRect.left());
        }
    }
}

} // namespace
} // namespace lw::test
