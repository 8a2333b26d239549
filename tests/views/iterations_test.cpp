#include "app/window/dialogs/step_dialog.h"
#include "tests/app/window/window_test.h"

#include <QComboBox>
#include <QMenu>
#include <QSlider>
#include <QSpinBox>

namespace lw::test {
namespace {

class Iterations : public WindowTest {
protected:
    void SetUp() override { openExample("gauss-seidel"); }

    const IterationSample& getSample() const { return getCanvas().getSamples().front(); }
    const Panel& getCurrentPanel() const { return getCanvas().getPanels().at(1); }
    DragHandles getDragHandles() const {
        return computeDragHandles(getCurrentPanel(), getSample().window.focusStatement);
    }
    QPointF projectPoint(double x, double y) const {
        return getCurrentPanel().projectPoint({x, y});
    }

    void selectComboItem(const QString& objectName, const QString& text) {
        auto& comboBox = waitForVisibleChild<QComboBox>(getWindow(), objectName);
        const int targetIndex = comboBox.findText(text, Qt::MatchEndsWith);
        for (int keyPressCount = std::abs(targetIndex - comboBox.currentIndex()); keyPressCount > 0;
             --keyPressCount)
            QTest::keyClick(&comboBox,
                            targetIndex > comboBox.currentIndex() ? Qt::Key_Down : Qt::Key_Up);
    }
};

TEST_F(Iterations, DraggingAStatementShiftsItInOneUndoEntry) {
    dragAndDrop(getCanvas(), projectPoint(2.5, 2.5), projectPoint(4.5, 1.5));
    EXPECT_THAT(getCurrentEdits(), ElementsAre("shift S0.i -1; shift S0.j 2"));
    sendKeys("Ctrl+Z");
    EXPECT_THAT(getCurrentEdits(), ElementsAre());
}

TEST_F(Iterations, DraggingACornerSkews) {
    const QPointF corner = getDragHandles().cornerHandles.at(2);
    dragAndDrop(getCanvas(), corner, corner + QPointF(2 * getCurrentPanel().gridSpacing, 0));
    EXPECT_THAT(getCurrentEdits(), ElementsAre("skew S0.j S0.i 1"));
    EXPECT_THAT(getSample().currentLayout.axisTitles, ElementsAre("i + j", "i"));
}

TEST_F(Iterations, DraggingAnAxisOntoTheOtherInterchanges) {
    dragAndDrop(getCanvas(), getCurrentPanel().getHorizontalAxisRect().center(),
                getCurrentPanel().getVerticalAxisRect().center());
    EXPECT_EQ(getCurrentNestText(), "t{j{i{S0}}}");
    EXPECT_TRUE(getSample().currentLayout.isTransposed);
}

TEST_F(Iterations, DraggingAnEdgePastItsOppositeReversesAndTheArrowsTurnRed) {
    dragAndDrop(getCanvas(), getDragHandles().edgeHandles.at(1),
                getDragHandles().edgeHandles.at(0) + QPointF(20, 0));
    EXPECT_THAT(getCurrentEdits(), ElementsAre()) << "the drag ended before the opposite edge";
    dragAndDrop(getCanvas(), getDragHandles().edgeHandles.at(1),
                getDragHandles().edgeHandles.at(0) - QPointF(15, 0));
    EXPECT_THAT(getCurrentEdits(), ElementsAre("reverse S0.j"));
    EXPECT_THAT(
        getBannerText("verdict"),
        HasSubstr("S0[t=0, i=1, j=1] must write A[1][1] before S0[t=0, i=1, j=2] reads it"));
    EXPECT_EQ(getSample().witnessElement, "A[1][1]");
    const QImage screenshot = getCanvas().grab().toImage();
    const QPointF arrowMidpoint =
        (getCurrentPanel().screenPositions[getSample().arrows.back().source] +
         getCurrentPanel().screenPositions[getSample().arrows.back().target]) /
        2;
    const QColor pixelColor =
        screenshot.pixelColor((arrowMidpoint * screenshot.devicePixelRatio()).toPoint());
    // Antialiasing lightens the colour, depending on the line's subpixel position.
    EXPECT_NEAR(pixelColor.hue(), Theme(getCanvas().palette()).illegalColor.hue(), 3);
    EXPECT_GT(pixelColor.saturation(), 100);
    EXPECT_THAT(waitForMeasurementSummary(), HasSubstr("neither timed nor exported"));
    sendKeys("Ctrl+E");
    EXPECT_THAT(getBannerText("notice"), HasSubstr("Only a legal schedule is exported"));
}

TEST_F(Iterations, RubberBandSelectionTiles) {
    dragAndDrop(getCanvas(), projectPoint(0.7, 0.7), projectPoint(3.4, 2.4), Qt::ShiftModifier);
    EXPECT_THAT(getCurrentEdits(), ElementsAre("tile S0.i=2 S0.j=3"));
    EXPECT_EQ(std::ranges::max(getSample().currentLayout.pointLayouts, {}, &PointLayout::tileIndex)
                  .tileIndex,
              4 * 3 - 1);
}

TEST_F(Iterations, DragContinuesAcrossAResizeAndASampleUpdate) {
    const QPointF dropPosition = projectPoint(4.5, 1.5);
    dragWithoutDrop(getCanvas(), projectPoint(2.5, 2.5), dropPosition);
    getCanvas().setSamples(getCanvas().getSamples());
    getCanvas().resize(getCanvas().size() - QSize(40, 40));
    releaseMouse(getCanvas(), dropPosition);
    EXPECT_THAT(getCurrentEdits(), ElementsAre("shift S0.i -1; shift S0.j 2"));
    EXPECT_EQ(getCurrentPanel().bounds.right(), getCanvas().width());
}

TEST_F(Iterations, PointsFollowThePointerAndEscapeRestoresThem) {
    const QImage initialImage = getCanvas().grab(getCurrentPanel().plotRect.toRect()).toImage();
    dragWithoutDrop(getCanvas(), projectPoint(2.5, 2.5), projectPoint(4, 4));
    EXPECT_NE(getCanvas().grab(getCurrentPanel().plotRect.toRect()).toImage(), initialImage);
    sendKeys("Esc");
    releaseMouse(getCanvas(), projectPoint(4, 4));
    EXPECT_THAT(getCurrentEdits(), ElementsAre());
    EXPECT_EQ(getCanvas().grab(getCurrentPanel().plotRect.toRect()).toImage(), initialImage);
}

TEST_F(Iterations, TilingGaussSeidelIsRefusedRepairedAndRunAsAWavefront) {
    selectRow("t");
    sendKeys("Ctrl+T");
    clickWidget(waitForButton(waitForVisibleChild<StepDialog>(getWindow()), "Apply"));
    EXPECT_THAT(getBannerText("verdict"), HasSubstr("Illegal"));
    clickWidget(waitForButton(getWindow(), "Repair: skew S0.i S0.t 1; skew S0.j S0.t 1"));
    waitUntilIdle();
    EXPECT_FALSE(getPanes().verdictBanner->isVisible());

    selectRow("t_t");
    findAction("Wavefront…").trigger();
    clickWidget(waitForButton(waitForVisibleChild<StepDialog>(getWindow()), "Apply"));
    waitForVisibleChild<QSpinBox>(getWindow(), "threads").setValue(2);
    getDocument().setParameter("n", 150);
    EXPECT_EQ(getCurrentNestText(), "t_t{i_t:parallel{j_t{t{i{j{S0}}}}}}");
    EXPECT_THAT(waitForMeasurementSummary(), HasSubstr(", checked against the "));
    EXPECT_THAT(getPanes().resultsView->getResults().conditions.toStdString(),
                testing::StartsWith("2 threads"));
}

TEST_F(Iterations, HoveringShowsAccessedElementsSourcesAndSinks) {
    moveMouse(getCanvas(), projectPoint(2, 1));
    waitUntil("the instance details", [&] { return !getCanvas().getInstanceInfo().isEmpty(); });
    EXPECT_THAT(getCanvas().getInstanceInfo().join('\n').toStdString(),
                testing::AllOf(HasSubstr("S0[t=0, i=1, j=2]"), HasSubstr("writes A[1][2]"),
                               HasSubstr("source S0[t=0, i=1, j=1]"),
                               HasSubstr("sink S0[t=1, i=1, j=1]")));
}

TEST_F(Iterations, ControlsSelectAxesSamplesAndDisplaySizes) {
    waitForVisibleChild<QSlider>(getWindow(), "slider t").setValue(3);
    waitForVisibleChild<QSpinBox>(getWindow(), "display n").setValue(30);
    waitUntil("the sample", [&] {
        return getSample().caption ==
               "A sample: t = 3, i = 1…10 of 1…28, j = 1…10 of 1…28 when steps=8, n=30";
    });
    EXPECT_THAT(getDocument().getState().parameters, ElementsAre(40, 40))
        << "the timed sizes are unchanged";
    selectComboItem("Axis down", "t");
    waitUntil("other axes",
              [&] { return getSample().window.axes == std::vector<std::string>{"j", "t"}; });
}

TEST_F(Iterations, ThreeDimensionalViewRotatesAndOverviewSelectsAxes) {
    selectComboItem("Projection", "3D");
    waitUntil("three axes", [&] { return getCurrentPanel().isThreeDimensional(); });
    const std::vector<QPointF> initialPixels = getCurrentPanel().screenPositions;
    dragAndDrop(getCanvas(), {100, 100}, {160, 130});
    EXPECT_NE(getCurrentPanel().screenPositions, initialPixels);

    selectComboItem("Projection", "Pairs");
    waitUntil("three pairs", [&] { return getCanvas().getSamples().size() == 3; });
    const QPointF firstPanelCenter = getCanvas().getPanels().front().bounds.center();
    dragAndDrop(getCanvas(), firstPanelCenter, firstPanelCenter);
    waitUntil("the pair", [&] { return getCanvas().getSamples().size() == 1; });
    EXPECT_THAT(getSample().window.axes, ElementsAre("i", "t"));
}

TEST_F(Iterations, ArrowsCanBeFilteredAndPlaybackAdvances) {
    QMenu& menu = *getWindow().findChild<QMenu*>("arrows");
    menu.popup({});
    findAction("flow").trigger();
    EXPECT_THAT(selectVisibleArrows(getSample(), getCanvas().getIterationStyle()),
                testing::Each(testing::Field(&DependenceArrow::kind, DependenceKind::Anti)));
    findAction("A").trigger();
    menu.hide();
    EXPECT_TRUE(selectVisibleArrows(getSample(), getCanvas().getIterationStyle()).empty());

    const auto getLastPointColor = [&] {
        return getCanvas().grab().toImage().pixelColor(
            (projectPoint(6, 6) * getCanvas().devicePixelRatio()).toPoint());
    };
    const Theme theme(getCanvas().palette());
    EXPECT_EQ(getLastPointColor().rgb(), theme.getCategoryColor(0).rgb());
    clickWidget(waitForButton(getWindow(), "Play"));
    const auto& playbackSlider = waitForVisibleChild<QSlider>(getWindow(), "playhead");
    waitUntil("a second step", [&] { return playbackSlider.value() >= 1; });
    EXPECT_EQ(getLastPointColor().rgb(), theme.lineColor.rgb());
}

} // namespace
} // namespace lw::test
