#include "model/steps/step.h"
#include "tests/app/window/window_test.h"
#include "views/memory/array_grids.h"
#include "views/memory/chart_pane.h"
#include "views/memory/memory_view.h"

#include <QComboBox>

namespace lw::test {
namespace {

class Memory : public WindowTest {
protected:
    MemoryView& getMemoryView() { return *getPanes().memoryView; }
    const MemoryScene& getMemoryScene() { return getMemoryView().getScene(); }

    void showMemoryView() {
        clickTab(getWindow(), "Memory");
        waitForAnalysis();
    }

    void waitForAnalysis() {
        waitUntilIdle();
        waitUntil("the memory analysis", [&] {
            return getMemoryScene().trace && getMemoryScene().report && getMemoryScene().bottleneck;
        });
    }

    SuggestionTiming::Status getSuggestionStatus() {
        return getMemoryScene().bottleneck.value_or(Bottleneck()).timing.status;
    }

    bool hasApplyButton() {
        QCoreApplication::processEvents();
        return std::ranges::any_of(
            getMemoryView().findChildren<QAbstractButton*>(), [](const QAbstractButton* button) {
                return button->isVisible() && button->text().startsWith("Apply");
            });
    }

    void storeTime(const Variant& variant, double seconds) {
        const Timing timing{seconds, 0.01, 9};
        getWindow().getScheduler().storeMeasurement(
            variant, {.stage = Measurement::Stage::Done,
                      .checkStatus = Measurement::CheckStatus::Verified,
                      .currentTiming = timing,
                      .baselineTiming = timing});
    }

    FootprintHighlight getHighlight() { return computeFootprintHighlight(getMemoryScene()); }
};

TEST_F(Memory, ComputesOnlyWhileVisibleAndNeverShowsAStaleVariant) {
    openExample("matmul");
    waitForMeasurementSummary();
    EXPECT_FALSE(getMemoryScene().report);
    showMemoryView();
    const auto isSceneCurrent = [&] {
        const Schedule& schedule = getDocument().getVariant().schedule;
        return (!getMemoryScene().report ||
                (getMemoryScene().report->variant.schedule == schedule &&
                 getMemoryScene().report->parameters == getDocument().getState().parameters)) &&
               (!getMemoryScene().trace || getMemoryScene().trace->variant.schedule == schedule);
    };
    int changeCount = 0;
    QObject connectionContext;
    QObject::connect(&getDocument(), &Document::changed, &connectionContext, [&] {
        ++changeCount;
        EXPECT_TRUE(isSceneCurrent());
        EXPECT_FALSE(getMemoryScene().bottleneck);
        EXPECT_TRUE(getMemoryScene().roofline.points.empty());
    });
    applySteps("reorder k j");
    waitForAnalysis();
    EXPECT_TRUE(getMemoryScene().originalReport);
    getDocument().setParameter("n", 90);
    waitForAnalysis();
    EXPECT_TRUE(isSceneCurrent());
    EXPECT_EQ(changeCount, 2);
}

TEST_F(Memory, HighlightsTheSelectedIterationTileOrLoop) {
    openExample("matmul");
    applySteps("reorder k j; tile S1.k=4 S1.j=8");
    showMemoryView();
    const auto selectAndDescribeHighlight = [&](const std::string& name, int occurrence = 0) {
        selectRow(name, occurrence);
        return waitForVisibleChild<QComboBox>(getMemoryView(), "Footprint")
                   .currentText()
                   .toStdString() +
               ": " + std::to_string(getHighlight().ranks.size());
    };
    EXPECT_EQ(selectAndDescribeHighlight("j", 1), "One run of j: 8");
    EXPECT_EQ(selectAndDescribeHighlight("j_t"), "One tile of j_t: 32");
    EXPECT_EQ(selectAndDescribeHighlight("S1"), "One iteration: 1");

    auto& gridPane = waitForVisibleChild<ChartPane>(getMemoryView(), "array grids");
    const Statement& productStatement = getDocument().getVariant().kernel->statements[1];
    const auto accessesArrayB = [&](const Access& access) {
        return getDocument().getVariant().kernel->arrays[access.array].label == "B";
    };
    const GridElement gridCell{
        .array = std::ranges::find_if(productStatement.accesses, accessesArrayB)->array,
        .row = 5,
        .column = 6};
    clickWidget(*gridPane.viewport(),
                getElementRect(*getMemoryScene().trace, Theme(gridPane.palette()),
                               gridPane.getAvailableSize(), gridCell)
                    .center());
    EXPECT_EQ(getMemoryScene().trace->currentEntries[getHighlight().currentRank].instance,
              (StatementInstance{1, {0, 6, 5}}));

    const std::size_t initialTime = getHighlight().currentRank;
    clickWidget(waitForButton(getMemoryView(), "Play"));
    waitUntil("playback", [&] { return getHighlight().currentRank > initialTime + 2; });
}

TEST_F(Memory, GoesToTheIterationThatWasClicked) {
    openExample("matmul");
    const Panel& panel = getCanvas().getPanels().front();
    const std::size_t pointIndex = panel.screenPositions.size() - 5;
    const StatementInstance clickedInstance = panel.sample->points[pointIndex];
    clickWidget(getCanvas(), panel.screenPositions[pointIndex]);
    showMemoryView();
    EXPECT_EQ(getMemoryScene().trace->currentEntries[getHighlight().currentRank].instance,
              clickedInstance);
}

TEST_F(Memory, OffersAStepOnlyOnceItWasMeasuredFaster) {
    using Status = SuggestionTiming::Status;
    MeasurementScheduler& scheduler = getWindow().getScheduler();
    scheduler.setEnabled(false);
    openExample("matmul");
    getDocument().setParameter("n", 2048);
    showMemoryView();
    const auto expectAdvice = [&](Status status, const std::string& text) {
        waitUntil(text, [&] { return getSuggestionStatus() == status; });
        EXPECT_THAT(getBannerText("bottleneck"), HasSubstr("“reorder S1.k S1.j”" + text));
        EXPECT_EQ(hasApplyButton(), status == Status::Faster);
    };
    expectAdvice(Status::Untimed, " has not been timed: timing is off.");
    scheduler.setEnabled(true);
    expectAdvice(Status::Pending, " is being timed");
    scheduler.setEnabled(false);

    const Variant suggestedVariant = applyScript(getDocument().getVariant(), "reorder S1.k S1.j");
    storeTime(getDocument().getVariant(), 1);
    storeTime(suggestedVariant, 2);
    expectAdvice(Status::Slower, " was timed and did not help");
    storeTime(suggestedVariant, 0.99);
    expectAdvice(Status::WithinNoise, " was timed and did not help");
    storeTime(suggestedVariant, 0.25);
    expectAdvice(Status::Faster, ": L");
    clickWidget(waitForButton(getMemoryView(), "Apply: 4.00× faster"));
    EXPECT_THAT(getCurrentEdits(), ElementsAre("reorder S1.k S1.j"));
}

TEST_F(Memory, SuggestsAStepAndPlotsEachMeasuredVariantOnTheRoofline) {
    openExample("matmul");
    getDocument().setParameter("n", 256);
    showMemoryView();
    const auto isMeasured = [&] {
        return getMemoryScene().bottleneck &&
               getMemoryScene().bottleneck->description.starts_with("Limited");
    };
    waitUntil("the measured bottleneck", isMeasured);
    // Which step is suggested, and whether it helps, depends on the timings.
    waitUntil("the timing of the suggestion", [&] {
        return isMeasured() && getSuggestionStatus() != SuggestionTiming::Status::Pending;
    });
    EXPECT_EQ(hasApplyButton(), getSuggestionStatus() == SuggestionTiming::Status::Faster);
    applySteps("reorder S1.k S1.j");
    const auto& points = getMemoryScene().roofline.points;
    waitUntil("the point of the new order",
              [&] { return isMeasured() && points.size() >= 2 && points.back().isCurrent; });
    EXPECT_EQ(points.front().label, "original");
    EXPECT_LT(points.back().trafficBytes[0], points.front().trafficBytes[0] / 4);
    clickTab(getMemoryView(), "Roofline");
    auto& rooflinePane = waitForVisibleChild<ChartPane>(getMemoryView(), "roofline");
    waitUntil("the points", [&] { return rooflinePane.getHotspots().size() >= points.size(); });

    exportToFile(sandbox.getPath("memory.svg"), "Memory…");
    EXPECT_THAT(sandbox.readTextFile("memory.svg"), HasSubstr("Operations per byte"));

    sendKeys("F5");
    waitUntil("the old ceilings to be cleared",
              [&] { return getMemoryScene().roofline.ceilings.empty(); });
    EXPECT_FALSE(isMeasured());
}

} // namespace
} // namespace lw::test
