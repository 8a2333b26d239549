// Layout, navigation, drag previews, the context menu and playback of the iteration view.
#include "tests/app/window/window_test.h"
#include "views/iterations/axis_painter.h"
#include "views/iterations/iteration_view.h"

#include <QApplication>
#include <QClipboard>
#include <QComboBox>
#include <QImageReader>
#include <QLabel>
#include <QMenu>
#include <QSlider>
#include <QToolBar>
#include <QToolButton>
#include <QWheelEvent>

namespace lw::test {
namespace {

class IterationCanvasTest : public WindowTest {
protected:
    void SetUp() override { findAction("Timing").setChecked(false); }

    IterationView& getIterationView() const { return *getPanes().iterationView; }
    const IterationSample& getSample() const { return getCanvas().getSamples().front(); }
    const Panel& getCurrentPanel() const { return getCanvas().getPanels().at(1); }

    /// Returns the screen position of the point of `statement` in the middle of its list.
    QPointF findMiddlePoint(std::size_t statement) const {
        const auto points = std::ranges::equal_range(getSample().points, statement, {},
                                                     &StatementInstance::statement);
        return getCurrentPanel()
            .screenPositions[points.begin() - getSample().points.begin() + std::ssize(points) / 2];
    }

    void chooseComboItem(const QString& objectName, const QString& text) {
        auto& comboBox = waitForVisibleChild<QComboBox>(getWindow(), objectName);
        const int index = comboBox.findText(text, Qt::MatchEndsWith);
        comboBox.setCurrentIndex(index);
        emit comboBox.activated(index);
    }

    const ScriptOutcome& waitForDragOutcome() {
        waitUntil("the verdict", [&] { return getCanvas().findDragOutcome() != nullptr; });
        return *getCanvas().findDragOutcome();
    }

    void scrollWheel(QPointF position, int angle, Qt::KeyboardModifiers modifiers) {
        QWheelEvent event(position, getCanvas().mapToGlobal(position), {}, {0, angle}, {},
                          modifiers, Qt::NoScrollPhase, false);
        QApplication::sendEvent(&getCanvas(), &event);
    }
};

/// Returns the fraction of the constraining side of `area` that the panels and the legend cover.
double measureFilledFraction(const IterationScene& scene, QSizeF area) {
    std::vector<QRectF> usedRects{scene.getLegendRect().adjusted(0, 0, -area.width(), 0)};
    for (const Panel& panel : scene.getPanels())
        usedRects.push_back(panel.plotRect.marginsAdded(panel.margins));
    int columnCount = 0;
    int rowCount = 0;
    for (int x = 0; x < area.width(); ++x)
        columnCount += std::ranges::any_of(
            usedRects, [&](const QRectF& rect) { return rect.left() <= x && x < rect.right(); });
    for (int y = 0; y < area.height(); ++y)
        rowCount += std::ranges::any_of(
            usedRects, [&](const QRectF& rect) { return rect.top() <= y && y < rect.bottom(); });
    return std::max(columnCount / area.width(), rowCount / area.height());
}

TEST(IterationLayout, FillsAnyPaneAtOneScale) {
    const Variant variant = loadExampleVariant("gauss-seidel", "skew j i 1");
    IterationCanvas canvas;
    for (const std::vector<IterationSample>& samples :
         {std::vector{computeSample(variant, {})},
          std::vector{computeSample(variant, {.axisCount = 3})},
          computePairwiseSamples(variant, {})})
        for (const QSize size :
             {QSize(560, 400), QSize(1900, 950), QSize(400, 900), QSize(1200, 260)}) {
            canvas.resize(size);
            canvas.setSamples(samples);
            EXPECT_GE(measureFilledFraction(canvas.getScene(), size), 0.8);
            for (const Panel& panel : canvas.getPanels()) {
                EXPECT_EQ(panel.gridSpacing, canvas.getPanels().front().gridSpacing);
                for (const QPointF position : panel.screenPositions)
                    ASSERT_TRUE(panel.plotRect.contains(position));
            }
            if (samples.size() == 1 && size.width() != 560) {
                EXPECT_EQ(canvas.getPanels()[1].bounds.top() > 0, size.height() > size.width());
            }
        }
}

TEST(IterationLayout, KeepsEveryAxisTitleOutsideThe3DBoxAtAnyAngle) {
    IterationCanvas canvas;
    canvas.resize(700, 400);
    canvas.setSamples({computeSample(loadExampleVariant("gauss-seidel"), {.axisCount = 3})});
    for (const Viewpoint& viewpoint :
         std::vector<Viewpoint>{{}, {2, 0.7}, {-0.8, -0.4}, {4, 0.2}}) {
        canvas.setIterationStyle({.viewpoint = viewpoint});
        const Panel& panel = canvas.getPanels()[1];
        const QPolygonF hull = computePaddedHull(panel.screenPositions, panel.lineHeight / 2);
        for (std::size_t axis = 0; axis < 3; ++axis) {
            const QPointF center = panel.findAxisEdge(axis).titleCenter;
            EXPECT_TRUE(panel.bounds.contains(center));
            EXPECT_FALSE(hull.containsPoint(center, Qt::OddEvenFill));
        }
    }
}

TEST(IterationLayout, PutsHandlesApartOnTheOutline) {
    IterationCanvas canvas;
    canvas.resize(560, 400);
    for (const Variant& variant : {loadExampleVariant("gauss-seidel", "skew j i 2"),
                                   loadExampleVariant("triangular-solve")}) {
        canvas.setSamples({computeSample(variant, {})});
        const DragHandles handles = computeDragHandles(
            canvas.getPanels()[1], canvas.getSamples().front().window.focusStatement);
        std::vector<QPointF> positions = handles.cornerHandles;
        positions.append_range(handles.edgeHandles);
        EXPECT_GE(positions.size(), 7U);
        const QPolygonF paddedOutline =
            computePaddedHull({handles.outline.begin(), handles.outline.end()}, 0.1);
        for (const QPointF position : positions) {
            EXPECT_TRUE(paddedOutline.containsPoint(position, Qt::OddEvenFill));
            EXPECT_EQ(std::ranges::count_if(
                          positions,
                          [&](QPointF other) { return QLineF(position, other).length() < 12; }),
                      1);
        }
    }
}

TEST(IterationLayout, FitsItsControlsIn560Pixels) {
    IterationView view;
    view.resize(560, 400);
    view.show();
    view.setSamples(
        {computeSample(loadExampleVariant("gauss-seidel"), {.axisCount = 3, .extent = 4})});
    QCoreApplication::processEvents();
    EXPECT_EQ(view.width(), 560);
    EXPECT_GT(view.findChild<QSlider*>("playhead")->width(), 250);
    EXPECT_LE(view.findChild<QToolBar*>()->sizeHint().width(), 560);
    EXPECT_LE(view.minimumSizeHint().width(), 300);
}

TEST(IterationColors, AreDistinctForStatementsAndGroups) {
    const Theme theme = Theme::createPrintTheme();
    std::vector<QColor> colors{theme.getCategoryColor(7)};
    for (std::size_t index = 0; index < 7; ++index)
        colors.insert(colors.end(), {theme.getCategoryColor(index), theme.getGroupColor(index)});
    for (std::size_t lhs = 0; lhs < colors.size(); ++lhs)
        for (std::size_t rhs = 0; rhs < lhs; ++rhs)
            EXPECT_GT(std::hypot(colors[lhs].red() - colors[rhs].red(),
                                 colors[lhs].green() - colors[rhs].green(),
                                 colors[lhs].blue() - colors[rhs].blue()),
                      55);
}

TEST_F(IterationCanvasTest, ZoomsAtThePointerPansAndFits) {
    openExample("gauss-seidel");
    const std::vector<QPointF> fittedPositions = getCurrentPanel().screenPositions;
    const double fittedSpacing = getCurrentPanel().gridSpacing;
    scrollWheel(fittedPositions[8], 360, Qt::ControlModifier);
    EXPECT_GT(getCurrentPanel().gridSpacing, 1.5 * fittedSpacing);
    EXPECT_LT(QLineF(getCurrentPanel().screenPositions[8], fittedPositions[8]).length(), 0.01);
    const QPointF start = getCanvas().getPanels().front().plotRect.center().toPoint();
    dragAndDrop(getCanvas(), start, start - QPointF(60, 0));
    EXPECT_NEAR(getCurrentPanel().screenPositions[8].x(), fittedPositions[8].x() - 60, 0.01);
    sendKeys("F");
    EXPECT_EQ(getCurrentPanel().screenPositions, fittedPositions);

    chooseComboItem("Projection", "3D");
    waitUntil("three axes", [&] { return getCurrentPanel().isThreeDimensional(); });
    dragAndDrop(getCanvas(), start, start + QPointF(60, 30));
    EXPECT_NE(getCanvas().getIterationStyle().viewpoint, Viewpoint());
    clickWidget(waitForButton(getIterationView(), "Reset View"));
    EXPECT_EQ(getCanvas().getIterationStyle().viewpoint, Viewpoint());
}

TEST_F(IterationCanvasTest, VerdictAndArrowColorsFollowTheDrag) {
    openExample("jacobi");
    applySteps("fuse S0.i");
    const auto hasViolatedArrow = [&] {
        return std::ranges::any_of(getCanvas().getMovingArrows(), &DependenceArrow::isViolated);
    };
    ASSERT_TRUE(hasViolatedArrow());
    const QPointF start = findMiddlePoint(1);
    const QPointF oneRow(0, getCurrentPanel().gridSpacing);
    dragWithoutDrop(getCanvas(), start, start + oneRow);
    EXPECT_EQ(waitForDragOutcome().legality, Legality::Legal);
    EXPECT_FALSE(hasViolatedArrow());
    moveMouse(getCanvas(), start - oneRow);
    EXPECT_EQ(waitForDragOutcome().legality, Legality::Illegal);
    EXPECT_TRUE(hasViolatedArrow());
    moveMouse(getCanvas(), start + oneRow);
    releaseMouse(getCanvas(), start + oneRow);
    EXPECT_THAT(getCurrentEdits(), ElementsAre("fuse S0.i", "shift S1.i 1"));
}

TEST_F(IterationCanvasTest, HandlesExplainThemselvesAndTheSkewPreviewStaysInView) {
    openExample("gauss-seidel");
    const DragHandles handles = computeDragHandles(getCurrentPanel(), 0);
    moveMouse(getCanvas(), handles.edgeHandles.at(0));
    EXPECT_THAT(getCanvas().getHandleInfo().join(": ").toStdString(),
                testing::AllOf(HasSubstr("Reverse: "), HasSubstr("reverse j")));
    moveMouse(getCanvas(), handles.cornerHandles.at(3));
    EXPECT_EQ(getCanvas().getHandleInfo().value(0), "Skew");
    dragWithoutDrop(getCanvas(), handles.cornerHandles.at(3),
                    handles.cornerHandles.at(3) + QPointF(getCurrentPanel().plotRect.width(), 0));
    ASSERT_FALSE(getCanvas().isAtRest());
    for (const QPointF position :
         getCanvas().getMovingPanel().value_or(getCurrentPanel()).screenPositions)
        ASSERT_TRUE(getCurrentPanel().bounds.contains(position));
    sendKeys("Esc");
    releaseMouse(getCanvas(), handles.cornerHandles.at(3));
}

TEST_F(IterationCanvasTest, GroupedStatementsShiftTogether) {
    openExample("jacobi");
    for (const std::size_t statement : {0, 1}) {
        pressMouse(getCanvas(), findMiddlePoint(statement));
        QTest::mouseRelease(getWindow().windowHandle(), Qt::LeftButton, Qt::ControlModifier,
                            getCanvas().mapTo(&getWindow(), findMiddlePoint(statement)).toPoint());
    }
    dragAndDrop(getCanvas(), findMiddlePoint(1),
                findMiddlePoint(1) + QPointF(2 * getCurrentPanel().gridSpacing, 0));
    EXPECT_THAT(getCurrentEdits(), ElementsAre("shift S0.j 2; shift S1.j 2"));
}

TEST_F(IterationCanvasTest, ChosenAxesSurviveStepsUndoAndSelection) {
    openExample("matmul");
    const std::vector<std::string> iterators =
        getDocument().getVariant().kernel->statements[1].iterators;
    chooseComboItem("Axis across", toQString(iterators[0]));
    chooseComboItem("Axis down", toQString(iterators[1]));
    waitUntil("the axes", [&] { return getSample().window.axes.front() == iterators[0]; });
    const std::vector<std::string> axes = getIterationView().getRequest().axes;
    applySteps("reverse " + iterators[2]);
    EXPECT_EQ(getSample().window.axes, axes);
    sendKeys("Ctrl+Z");
    waitUntilIdle();
    EXPECT_EQ(getSample().window.axes, axes);
    selectRow("S0");
    applySteps("shift S0." + iterators[1] + " -1");
    EXPECT_EQ(getSample().window.axes, axes);
}

TEST_F(IterationCanvasTest, SelectedDependenceGetsItsOwnAxesAndArrows) {
    openExample("gauss-seidel");
    const std::vector<Dependence> dependences = computeDependences(getDocument().getVariant());
    getIterationView().setSelection(
        {.statement = 0,
         .dependences = {*std::ranges::find(dependences, "t", &Dependence::carryingLoop)}});
    waitUntil("the arrows", [&] { return getSample().hasSelectedDependences; });
    EXPECT_THAT(getSample().window.axes, testing::Contains("t"));
    ASSERT_FALSE(getSample().arrows.empty());
    for (const DependenceArrow& arrow : getSample().arrows)
        ASSERT_LT(getSample().points[arrow.source].iteration[0],
                  getSample().points[arrow.target].iteration[0]);
    getIterationView().setSelection({.statement = 0});
    waitUntil("all arrows", [&] { return !getSample().hasSelectedDependences; });
    EXPECT_THAT(getSample().window.axes, ElementsAre("j", "i"));
}

TEST_F(IterationCanvasTest, ContextMenuAppliesCopiesAndExports) {
    openExample("gauss-seidel");
    QMenu& menu = openContextMenu(getCanvas(), findMiddlePoint(0));
    waitUntil("the verdicts", [&] {
        return std::ranges::none_of(menu.actions(), [](const QAction* action) {
            return action->isVisible() && !action->isEnabled();
        });
    });
    EXPECT_TRUE(findAction("reverse S0.j\t✗ illegal").isEnabled());
    clickMenuItem(menu, "skew S0.j S0.i 1\t✓ legal");
    EXPECT_THAT(getCurrentEdits(), ElementsAre("skew S0.j S0.i 1"));

    QApplication::clipboard()->clear();
    clickMenuItem(openContextMenu(getCanvas(), findMiddlePoint(0)), "Copy Original Side");
    EXPECT_FALSE(QApplication::clipboard()->image().isNull());
    exportToFile(sandbox.getPath("side.svg"), "Export Current Side…");
    EXPECT_THAT(sandbox.readTextFile("side.svg"),
                testing::AllOf(HasSubstr(">Current<"), testing::Not(HasSubstr(">Original<"))));
}

TEST_F(IterationCanvasTest, PlaybackStepsReadsOutAndExportsAnAnimation) {
    openExample("gauss-seidel");
    applySteps("reorder j i");
    const auto& readout = waitForVisibleChild<QLabel>(getIterationView(), "playback readout");
    EXPECT_EQ(readout.text(), "36 of 36");
    for (const char* button :
         {"Next instance", "Next instance", "Next instance", "Previous instance"})
        clickWidget(waitForButton(getIterationView(), button));
    EXPECT_EQ(readout.text(), "2 of 36");
    const auto formatSecondInstance = [&](const Panel& panel) {
        return formatPoint(getSample(), findPointWithRank(panel, 1).value_or(0));
    };
    EXPECT_EQ(formatSecondInstance(getCanvas().getPanels()[0]), "S0[t=0, i=1, j=2]");
    EXPECT_EQ(formatSecondInstance(getCurrentPanel()), "S0[t=0, i=2, j=1]");

    waitForVisibleChild<QToolButton>(getIterationView(), "speed")
        .menu()
        ->actions()
        .at(2)
        ->trigger();
    exportToFile(sandbox.getPath("order.gif"), "Export Animation…");
    QImageReader reader(toQString(sandbox.getPath("order.gif").string()));
    EXPECT_EQ(reader.imageCount(), 36);
    const QImage firstFrame = reader.read();
    EXPECT_EQ(reader.nextImageDelay(), 500);
    EXPECT_EQ(firstFrame.pixel(0, 0), qRgb(255, 255, 255));
    EXPECT_NE(reader.read(), firstFrame);
}

} // namespace
} // namespace lw::test
