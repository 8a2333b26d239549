// The graph after steps: its marks, its menu, previews, the outline, the path and times.
#include "model/formats/common/format.h"
#include "model/formats/common/graph_format.h"
#include "model/support/json_input.h"
#include "tests/views/dataflow_fixture.h"
#include "views/dataflow/breadcrumb_bar.h"
#include "views/dataflow/scope_outline.h"

#include <QAbstractItemModelTester>
#include <QComboBox>
#include <QPainter>
#include <QScreen>

namespace lw::test {
namespace {

class GraphSteps : public Sdfg {
protected:
    void openWithoutTiming(const std::filesystem::path& path = residualLayerPath) {
        if (QAction& timingAction = findAction("Timing"); timingAction.isChecked())
            timingAction.trigger();
        openFile(path);
        sendKeys("Ctrl+2");
        waitForGraph();
    }

    void applyAndWait(const std::string& script) {
        applySteps(script);
        waitForGraph();
    }

    std::size_t findStatementNode(std::size_t statement) const {
        return groupNodesByStatement(getGraph(), 100).at(statement).at(0);
    }

    /// Returns the innermost scope around `statement` that has the loop `loopName`, and the index
    /// of that dimension.
    std::pair<std::size_t, std::size_t> findLoop(std::size_t statement,
                                                 const std::string& loopName) const {
        for (std::size_t node = findStatementNode(statement); node != DataflowGraph::root;
             node = getGraph().nodes[node].parent) {
            const std::vector<ScopeDimension>& dimensions = getGraph().nodes[node].dimensions;
            if (const auto it = std::ranges::find(dimensions, loopName, &ScopeDimension::loopName);
                it != dimensions.end())
                return {node, it - dimensions.begin()};
        }
        throw std::runtime_error("the graph has no loop " + loopName);
    }

    QPointF scrollToLoop(std::size_t statement, const std::string& loopName) const {
        const auto [node, dimension] = findLoop(statement, loopName);
        getGraphCanvas().scrollToNode(node);
        return getScreenCenter(getGraphScene().getChipRect(node, dimension));
    }

    /// Waits for the verdict of the item that starts with `title`, and points at it.
    static QAction& hoverMenuItem(QMenu& menu, const QString& title) {
        QAction* item = nullptr;
        waitUntil("the verdicts", [&] {
            for (QAction* action : menu.actions())
                item = action->text().startsWith(title) ? action : item;
            return std::ranges::none_of(menu.actions(), [](const QAction* action) {
                return action->text().contains("checking");
            });
        });
        if (item == nullptr)
            throw std::runtime_error("the menu has no item " + title.toStdString());
        // A menu ignores the first few movements after it opens.
        for (int offset = 0; offset < 12; ++offset)
            moveMouse(menu, menu.actionGeometry(item).center() + QPoint(offset, 0));
        return *item;
    }

    void clickPaneButton(const QString& text) const {
        clickWidget(waitForButton(*getPanes().dataflowView, text));
    }

    void chooseTimeOverlay() {
        waitForVisibleChild<QComboBox>(*getPanes().dataflowView, "overlay").setCurrentText("Time");
        waitForGraph();
    }
};

TEST_F(GraphSteps, ShowsTheExportAndSwitchesBackToTheFile) {
    openWithoutTiming();
    EXPECT_EQ(getLegendText(), "");
    applyAndWait("tile S2.i=8 S2.j=8");
    EXPECT_THAT(getLegendText(), testing::StartsWith("After the steps, as exported\nadded"));
    EXPECT_EQ(getGraph().nodes[findLoop(2, "i_t").first].change, GraphChange::Added);
    EXPECT_EQ(getGraph().nodes[findLoop(1, "k").first].change, GraphChange::None);
    EXPECT_EQ(*getGraph().document,
              Json::parse(writeGraph(*getDocument().getCurrentExploration())));

    clickPaneButton("Original");
    waitForGraph();
    EXPECT_EQ(getGraph().document, getDocument().getProgram().document);
    EXPECT_THAT(getLegendText(), testing::StartsWith("Before the steps"));
    applyAndWait("reorder S1.k S1.j");
    EXPECT_TRUE(waitForButton(*getPanes().dataflowView, "Current").isChecked());
    EXPECT_NE(getGraph().document, getDocument().getProgram().document);
}

TEST_F(GraphSteps, ExpansionSelectionSearchAndViewportSurviveAStep) {
    openWithoutTiming();
    const std::size_t collapsedMap = findLoop(0, "i").first;
    getGraphCanvas().scrollToNode(collapsedMap);
    const PlacedNode& placedMap = getGraphScene().getNode(collapsedMap);
    clickBox(placedMap.layout.toggleRect.translated(placedMap.box.topLeft()));
    waitForGraph();
    QTest::keyClicks(&waitForVisibleChild<QLineEdit>(*getPanes().dataflowView, "search"), "max");
    const std::size_t matchCount = getGraphCanvas().getHighlight().matchedNodes.size();
    ASSERT_GT(matchCount, 0);
    getGraphCanvas().zoomBy(1.3, getGraphCanvas().rect().center());
    clickWidget(getGraphCanvas(), scrollToLoop(2, "j"));
    const auto getMapPosition = [&] {
        return getScreenCenter(getGraphScene().getNode(findLoop(2, "j").first).box).toPoint();
    };
    const QPoint position = getMapPosition();

    applyAndWait("tile S1.i=8 S1.j=8");
    EXPECT_FALSE(getGraphScene().getNode(findLoop(0, "i").first).isExpanded);
    EXPECT_THAT(getGraphCanvas().getHighlight().selectedNodes, ElementsAre(findLoop(2, "j").first));
    EXPECT_EQ(getGraphCanvas().getHighlight().matchedNodes.size(), matchCount);
    EXPECT_LE((getMapPosition() - position).manhattanLength(), 2);
}

TEST_F(GraphSteps, ExportedMapsHaveCostsAndDraggableDimensions) {
    for (const auto& [path, statement] :
         {std::pair(residualLayerPath, 2),
          std::pair<const char*, int>(SOURCE_DIR "/tests/fixtures/daisytuner/current/smooth.json",
                                      0)}) {
        openWithoutTiming(path);
        const std::string volume = formatCost(getGraph().nodes.front().cost, Metric::Volume);
        applyAndWait(QString("tile S%1.i=8 S%1.j=8").arg(statement).toStdString());
        EXPECT_EQ(formatCost(getGraph().nodes.front().cost, Metric::Volume), volume);
        const auto [map, dimension] = findLoop(statement, "j_t");
        ASSERT_EQ(dimension, 1);
        dragDimension(map, 1, 0);
        EXPECT_EQ(getCurrentEdits().back(),
                  QString("reorder S%1.j_t S%1.i_t").arg(statement).toStdString());
        EXPECT_EQ(findLoop(statement, "j_t").second, 0);
        getDocument().markSaved();
    }
}

TEST_F(GraphSteps, AnIllegalVariantMarksTheStatementsOfItsViolation) {
    openWithoutTiming();
    applyAndWait("parallel S1.k");
    EXPECT_THAT(getLegendText(), HasSubstr("illegal, so it cannot be exported"));
    EXPECT_THAT(getLegendText(), HasSubstr("violates a dependence"));
    EXPECT_TRUE(getGraph().nodes[findStatementNode(1)].hasViolation);
    EXPECT_FALSE(getGraph().nodes[findStatementNode(2)].hasViolation);
}

TEST_F(GraphSteps, HoveringOverAStepPreviewsItAndLeavingRestoresTheGraph) {
    for (const std::filesystem::path& path : {std::filesystem::path(residualLayerPath),
                                              std::filesystem::path(getExamplePath("matmul"))}) {
        openWithoutTiming(path);
        QMenu& menu = openContextMenu(getGraphCanvas(), scrollToLoop(1, "k"));
        const QRectF visibleRect = getGraphCanvas().getVisibleRect();
        EXPECT_THAT(hoverMenuItem(menu, "Parallel").text().toStdString(), HasSubstr("illegal"));
        EXPECT_LE(menu.geometry().right(), menu.screen()->availableGeometry().right());
        waitUntil("the preview",
                  [&] { return getLegendText().starts_with("Preview of parallel S1.k: illegal"); });
        hoverMenuItem(menu, "Strip-Mine");
        waitUntil("the next preview",
                  [&] { return getLegendText().starts_with("Preview of stripmine S1.k"); });
        EXPECT_FALSE(computeChangeBounds(*getGraphCanvas().getScene()).isEmpty());
        EXPECT_THAT(getCurrentEdits(), testing::IsEmpty());

        moveMouse(menu, {-20, -20});
        waitUntil("the graph",
                  [&] { return getGraphCanvas().getScene().get() == &getGraphScene(); });
        EXPECT_EQ(getGraphCanvas().getVisibleRect(), visibleRect);
        menu.close();
    }
}

TEST_F(GraphSteps, ChoosingAStepAppliesItToTheClickedDimension) {
    openWithoutTiming();
    QMenu& menu = openContextMenu(getGraphCanvas(), scrollToLoop(2, "j"));
    hoverMenuItem(menu, "Reverse");
    waitUntil("the preview", [&] { return getLegendText().starts_with("Preview"); });
    clickMenuItem(menu, "Reverse");
    waitForGraph();
    EXPECT_THAT(getCurrentEdits(), ElementsAre("reverse S2.j"));
    EXPECT_THAT(getLegendText(), testing::StartsWith("After the steps"));
}

TEST_F(GraphSteps, OutlineAndPathFollowTheSelectionAndTheViewport) {
    openWithoutTiming();
    clickPaneButton("Outline");
    auto& outline = waitForVisibleChild<ScopeOutline>(*getPanes().dataflowView);
    const QAbstractItemModelTester modelTester(
        outline.model(), QAbstractItemModelTester::FailureReportingMode::Fatal);
    const auto& pathBar = waitForVisibleChild<BreadcrumbBar>(*getPanes().dataflowView);
    const std::size_t map = findLoop(2, "i").first;
    clickWidget(*outline.viewport(), outline.visualRect(outline.getNodeIndex(map)).center());
    EXPECT_THAT(getGraphCanvas().getHighlight().selectedNodes, ElementsAre(map));
    EXPECT_TRUE(getGraphCanvas().getVisibleRect().contains(getGraphScene().getNode(map).box));
    EXPECT_EQ(pathBar.getCrumbs().back().node, map);

    selectRow("S0");
    EXPECT_EQ(outline.currentIndex(), outline.getNodeIndex(findStatementNode(0)));
    getGraphCanvas().zoomBy(10, getScreenCenter(getGraphScene().getNode(map).box));
    getGraphCanvas().panBy(getGraphCanvas().rect().center() -
                           getScreenCenter(getGraphScene().getNode(map).box));
    EXPECT_EQ(pathBar.getCrumbs().back().node, map);
    EXPECT_TRUE(outline.getNodeIndex(map).data(Qt::BackgroundRole).isValid());
    EXPECT_FALSE(outline.currentIndex().data(Qt::BackgroundRole).isValid());

    outline.collapse(outline.getNodeIndex(map));
    applyAndWait("tile S0.i=8 S0.j=8");
    EXPECT_FALSE(outline.isExpanded(outline.getNodeIndex(findLoop(2, "i").first)));
}

TEST(DataflowView, PathOfADeepNodeStaysUsableInASmallPane) {
    const auto graph = std::make_shared<DataflowGraph>();
    for (std::size_t parent = 0; parent < 8; ++parent)
        graph->addNode(parent, {.title = "a_long_region_" + std::to_string(parent)});
    DataflowView view;
    QObject::connect(
        &view, &DataflowView::layoutRequested, &view, [&](const SceneRequest& request) {
            view.applySceneUpdate(buildSceneUpdate(request, Theme(view.palette()), {}));
        });
    view.resize(300, 200);
    view.show();
    view.setGraph(graph);
    view.setVersion(GraphVersion::Current);
    clickWidget(waitForButton(view, "Outline"));
    QTest::keyClicks(&waitForVisibleChild<QLineEdit>(view, "search"), "region_7");
    QCoreApplication::processEvents();
    EXPECT_EQ(view.size(), QSize(300, 200));
    EXPECT_GT(view.getCanvas().width(), 150);
    EXPECT_GT(view.getCanvas().height(), 120);

    auto& pathBar = waitForVisibleChild<BreadcrumbBar>(view);
    ASSERT_EQ(pathBar.getCrumbs().size(), 9);
    const std::vector<QRectF> rects = pathBar.computeCrumbRects();
    EXPECT_FALSE(rects.back().isEmpty());
    clickWidget(pathBar, std::ranges::find_if_not(rects, &QRectF::isEmpty)->center());
    clickMenuItem(waitForVisibleChild<QMenu>(pathBar), "a_long_region_2");
    EXPECT_EQ(pathBar.getCrumbs().back().text, "a_long_region_2");
    EXPECT_THAT(view.getCanvas().getHighlight().selectedNodes, ElementsAre(3));
}

TEST(DataflowShapes, EachKindOfNodeHasItsOwnShape) {
    using NodeKind = DataflowNode::Kind;
    std::vector<DataflowNode> nodes;
    for (const NodeKind kind :
         {NodeKind::Map, NodeKind::Loop, NodeKind::State, NodeKind::NestedGraph, NodeKind::Library,
          NodeKind::Tasklet, NodeKind::Access, NodeKind::Map})
        nodes.emplace_back(kind);
    nodes.back().dimensions.emplace_back().annotations.isParallel = true;
    std::vector<QImage> images;
    for (const DataflowNode& node : nodes) {
        QImage image(120, 50, QImage::Format_RGB32);
        image.fill(Qt::white);
        QPainter painter(&image);
        paintCollapsedShape(painter, node, {5, 5, 100, 40}, {Qt::gray, QPen(Qt::black)});
        painter.end();
        EXPECT_FALSE(std::ranges::contains(images, image)) << "node " << images.size();
        images.push_back(image);
    }
}

TEST_F(GraphSteps, TimeOverlaySaysWhyItHasNoTimesAndThenShowsThem) {
    openWithoutTiming();
    // At smaller sizes, starting the threads takes as long as a nest.
    getDocument().setParameter("N", 256);
    applyAndWait("reorder S1.k S1.j");
    chooseTimeOverlay();
    waitUntil("the note", [&] { return getLegendText().contains("Timing is off."); });
    EXPECT_FALSE(getGraph().nodes.front().cost.time.has_value());

    findAction("Timing").trigger();
    waitUntil("the times", [&] { return getGraph().nodes.front().cost.time.has_value(); });
    EXPECT_THAT(getLegendText(), HasSubstr(" in total, from "));
    const auto getSeconds = [&](std::size_t statement) {
        return getMetricValue(getGraph().nodes[findStatementNode(statement)].cost, Metric::Time);
    };
    EXPECT_GT(getSeconds(1), getSeconds(0)); // 256 times as many iterations.

    applyAndWait("parallel S1.k");
    waitUntil("the note", [&] { return getLegendText().contains("Only a legal schedule"); });
    EXPECT_FALSE(getGraph().nodes.front().cost.time.has_value());
}

} // namespace
} // namespace lw::test
