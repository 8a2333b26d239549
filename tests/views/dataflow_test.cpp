#include "app/session/files.h"
#include "model/formats/dace/graph.h"
#include "model/formats/daisytuner/graph.h"
#include "tests/support/synthetic_sdfgs.h"
#include "tests/views/dataflow_fixture.h"
#include "views/code/code_view.h"
#include "views/dataflow/minimap.h"
#include "views/panes/dependence_view.h"
#include "views/panes/workspace.h"

#include <QComboBox>
#include <QLineEdit>
#include <QShortcut>
#include <QTextBlock>

#include <fstream>
#include <random>

namespace lw::test {
namespace {

TEST_F(Sdfg, IsDrawnBeforeLiftingAndKeepsItsViewportAfterwards) {
    // Emits the signals of opening a file by hand, so that the graph is certain to be drawn before
    // the kernel exists.
    Program unliftedProgram = *openProgram(residualLayerPath);
    unliftedProgram.entries.clear();
    emit getDocument().graphRead(unliftedProgram);
    waitUntil("the graph", [&] { return getPanes().dataflowView->getScene() != nullptr; });
    EXPECT_TRUE(getGraphCanvas().isVisible());
    EXPECT_THAT(getBannerText("progress"), HasSubstr("Finding the loops of residual-layer.sdfg"));
    EXPECT_FALSE(findAction("Export Schedule…").isEnabled());
    getGraphCanvas().zoomBy(2, {});
    const QPointF cornerPosition = getGraphCanvas().toScreen({});

    getDocument().blockSignals(true);
    getDocument().openFiles({residualLayerPath});
    waitUntil("the kernel", [&] { return getDocument().isOpen(); });
    getDocument().blockSignals(false);
    emit getDocument().kernelReplaced();
    emit getDocument().opened();
    emit getDocument().changed();
    waitUntilLinked();
    EXPECT_EQ(getGraphCanvas().toScreen({}), cornerPosition);
    EXPECT_TRUE(findAction("Export Schedule…").isEnabled());
    EXPECT_FALSE(getWindow().findChild<Banner*>("progress")->isVisible());
}

TEST_F(Sdfg, CancellingLiftingRestoresThePreviousView) {
    QObject::connect(&getDocument(), &Document::graphRead, &getDocument(),
                     &Document::cancelChanges);
    const auto openAndCancel = [&] {
        getWindow().openFiles({residualLayerPath});
        waitUntil("the cancellation", [&] { return !getDocument().isBusy(); });
    };
    openAndCancel();
    EXPECT_TRUE(waitForButton(getWindow(), "Residual layer").isVisible());
    EXPECT_FALSE(getNestView().isVisible());

    openExample("matmul");
    openAndCancel();
    waitUntilLinked();
    EXPECT_LT(findNodeIndex("S1"), getGraphScene().getGraph().nodes.size());
    EXPECT_TRUE(getNestView().isEnabled());
}

TEST_F(Sdfg, ExampleSupportsTheReorderInItsDescription) {
    clickWidget(waitForButton(getWindow(), "Residual layer"));
    waitUntilLinked();
    getDocument().setParameter("N", 40);
    dragDimension(findScopeOfRank(3), 2, 1);
    EXPECT_THAT(getCurrentEdits(), ElementsAre("reorder S1.k S1.j"));
    EXPECT_THAT(waitForMeasurementSummary(), HasSubstr(", checked against the "));
}

TEST_F(Sdfg, DragContinuesAcrossACostUpdate) {
    openFile(residualLayerPath);
    waitUntilLinked();
    const std::size_t scopeIndex = findScopeOfRank(3);
    getGraphCanvas().scrollToNode(scopeIndex);
    const QPointF dropPosition = getScreenCenter(getGraphScene().getChipRect(scopeIndex, 1));
    dragWithoutDrop(getGraphCanvas(), getScreenCenter(getGraphScene().getChipRect(scopeIndex, 2)),
                    dropPosition);
    const std::shared_ptr<const DataflowScene> previousScene = getPanes().dataflowView->getScene();
    getDocument().setParameter("N", 40);
    waitUntil("the new costs",
              [&] { return getPanes().dataflowView->getScene() != previousScene; });
    releaseMouse(getGraphCanvas(), dropPosition);
    EXPECT_THAT(getCurrentEdits(), ElementsAre("reorder S1.k S1.j"));
}

TEST_F(Sdfg, ADaisytunerMapsDimensionsCanBeDragged) {
    openFile(SOURCE_DIR "/tests/fixtures/daisytuner/current/smooth.json");
    waitUntilLinked();
    const std::size_t mapIndex = findScopeOfRank(2);
    const std::vector<ScopeDimension> originalDimensions =
        getGraphScene().getGraph().nodes.at(mapIndex).dimensions;
    dragDimension(mapIndex, 1, 0);
    EXPECT_THAT(getCurrentEdits(), ElementsAre("reorder " + originalDimensions[1].stepReference +
                                               ' ' + originalDimensions[0].stepReference));
}

TEST_F(Sdfg, ReportsWhatCannotBeScheduledBeyondTheLiftingLimit) {
    openFile(sandbox.writeTextFile("large.sdfg",
                                   makeSequentialSdfg(std::vector(1400, makeMapState())).dump()));
    EXPECT_THAT(getBannerText("notice"), EndsWith("Nothing is left to schedule or run."));
    clickTab(getWindow(), "Dependences");
    waitUntil("the dependences", [&] {
        return getPanes().dependenceView->getTable().getMessage() == "No dependences";
    });
    openFile(SOURCE_DIR "/tests/fixtures/dace/loop_then_while_v2.sdfgz");
    EXPECT_THAT(getBannerText("notice"),
                EndsWith("The rest can be scheduled, and is timed without it."));
}

TEST_F(Dataflow, SelectionIsSharedBetweenViews) {
    waitUntil("the code", [&] { return !getPanes().codeView->toPlainText().isEmpty(); });
    clickBox(getGraphScene().getNode(findNodeIndex("S0")).box);
    ASSERT_EQ(getPanes().codeView->getHighlightedLines().size(), 1);
    EXPECT_EQ(getPanes().codeView->getHighlightedLines().front().trimmed(), "C[i][j] = 0;");
    selectRow("k");
    EXPECT_THAT(getGraphCanvas().getHighlight().selectedNodes,
                ElementsAre(getGraphScene().getGraph().nodes[findNodeIndex("S1")].parent));
}

TEST_F(Dataflow, DraggingADimensionReordersTheLoops) {
    const QPointF startPosition =
        getScreenCenter(getGraphScene().getChipRect(findNodeIndex("for"), 1));
    const QPointF endPosition =
        getScreenCenter(getGraphScene().getChipRect(findNodeIndex("for"), 0));
    dragWithoutDrop(getGraphCanvas(), startPosition, endPosition);
    sendKeys("Esc");
    releaseMouse(getGraphCanvas(), endPosition);
    EXPECT_FALSE(getDocument().isBusy());
    dragAndDrop(getGraphCanvas(), startPosition, endPosition);
    waitUntil("the new order", [&] {
        return getGraphScene().getGraph().nodes[findNodeIndex("for")].dimensions[0].name == "j";
    });
    EXPECT_THAT(getDocument().getHistory().getCurrentExploration().edits,
                ElementsAre("reorder S1.j S1.i"));
}

TEST_F(Dataflow, ScopeCollapsesInPlaceAndSearchExpandsIt) {
    const std::size_t nestIndex = findNodeIndex("for");
    const QPointF cornerPosition = getGraphScene().getNode(nestIndex).box.topLeft();
    const QPointF screenPosition = getGraphCanvas().toScreen(cornerPosition);
    clickBox(getGraphScene().getNode(nestIndex).layout.toggleRect.translated(cornerPosition));
    waitUntil("the collapse",
              [&] { return !getGraphScene().getNode(findNodeIndex("S1")).isVisible; });
    EXPECT_EQ(getGraphCanvas().toScreen(getGraphScene().getNode(nestIndex).box.topLeft()).toPoint(),
              screenPosition.toPoint());

    QTest::keyClicks(&waitForVisibleChild<QLineEdit>(*getPanes().dataflowView, "search"), "s1");
    waitUntil("the match", [&] { return getGraphScene().getNode(findNodeIndex("S1")).isVisible; });
    EXPECT_THAT(getGraphCanvas().getHighlight().matchedNodes, ElementsAre(findNodeIndex("S1")));
    EXPECT_TRUE(getGraphCanvas().getVisibleRect().contains(
        getGraphScene().getNode(findNodeIndex("S1")).box.center()));
}

TEST_F(Dataflow, HoveringHighlightsTheEntireMemletPath) {
    const std::vector<DataflowEdge>& edges = getGraphScene().getGraph().edges;
    const auto outermostEdge =
        std::ranges::find(edges, findNodeIndex("A"), &DataflowEdge::sourceNode);
    moveMouse(getGraphCanvas(),
              getScreenCenter(getGraphScene().getEdge(outermostEdge - edges.begin()).labelBox));
    EXPECT_EQ(getGraphCanvas().getHighlight().highlightedEdges.size(),
              std::ranges::count(edges, "A", &DataflowEdge::dataName));
}

TEST_F(Dataflow, CostsUpdateWithParameterValues) {
    clickBox(getGraphScene().getNode(findNodeIndex("S0")).box);
    waitForVisibleChild<QComboBox>(*getPanes().dataflowView, "overlay")
        .setCurrentText("Data volume");
    for (const std::string& name : getDocument().getVariant().kernel->parameters)
        getDocument().setParameter(name, 10);
    waitUntil("the volume", [&] { return getPropertiesText().contains("volume=400 B"); });
    waitUntil("the overlay", [&] { return getGraphScene().getOverlay().has_value(); });
}

TEST_F(Dataflow, ASmallGraphFillsThePaneAtAnySize) {
    getPanes().workspace->setMaximizedDock(findDock(getPanes().dataflowView));
    for (const QSize size : {QSize(1000, 600), QSize(1900, 1050)}) {
        getWindow().resize(size);
        waitUntil("the resize", [&] { return getGraphCanvas().width() > size.width() - 50; });
        const QSizeF visibleSize = getGraphCanvas().getVisibleRect().size();
        EXPECT_NEAR(std::max(getGraphScene().getSize().width() / visibleSize.width(),
                             getGraphScene().getSize().height() / visibleSize.height()),
                    1, 0.01);
    }
}

TEST_F(Dataflow, SearchTextIsClearedWhenAnotherFileOpens) {
    auto& searchEdit = waitForVisibleChild<QLineEdit>(*getPanes().dataflowView, "search");
    QTest::keyClicks(&searchEdit, "s1");
    applySteps("reorder k j");
    EXPECT_EQ(searchEdit.text(), "s1");
    getDocument().openFiles({getExamplePath("residual-layer.sdfg")});
    waitUntilIdle();
    EXPECT_EQ(searchEdit.text(), "");
}

TEST_F(Dataflow, FindKeyYieldsToAFocusedPaneThatUsesIt) {
    auto& searchEdit = waitForVisibleChild<QLineEdit>(*getPanes().dataflowView, "search");
    for (QWidget* widget : std::array<QWidget*, 2>{&getGraphCanvas(), &getNestView()}) {
        widget->setFocus();
        sendKeys("Ctrl+F");
        EXPECT_TRUE(searchEdit.hasFocus());
    }
    const QShortcut findShortcut(QKeySequence::Find, &getNestView(), nullptr, nullptr,
                                 Qt::WidgetWithChildrenShortcut);
    getNestView().setFocus();
    sendKeys("Ctrl+F");
    EXPECT_FALSE(searchEdit.hasFocus());
}

TEST_F(Sdfg, OverlayTellsCostsApartAndItsBadgesCoverNothing) {
    openFile(residualLayerPath);
    waitUntilLinked();
    waitForVisibleChild<QComboBox>(*getPanes().dataflowView, "overlay")
        .setCurrentText("Data volume");
    waitUntil("the badges", [&] { return getGraphScene().getOverlay().has_value(); });
    const DataflowGraph& graph = getGraphScene().getGraph();
    const CostOverlay overlay(graph, Metric::Volume);
    std::set<double> accessNodeFractions;
    for (std::size_t index = 1; index < graph.nodes.size(); ++index) {
        const PlacedNode& placedNode = getGraphScene().getNode(index);
        const Cost& cost = graph.nodes[index].cost;
        if (!placedNode.isVisible || !cost.bytes)
            continue;
        if (graph.nodes[index].kind == DataflowNode::Kind::Access)
            accessNodeFractions.insert(overlay.normalizeCost(cost).value_or(-1));
        // Connectors are centred on the upper and the lower border of the header.
        const QRectF badgeRect =
            getGraphScene().getBadgeRect(index, toQString(formatCost(cost, Metric::Volume)));
        const QRectF headerRect(placedNode.box.topLeft(),
                                QSizeF(placedNode.box.width(), placedNode.layout.headerHeight));
        EXPECT_TRUE(headerRect.adjusted(0, 4, 0, -4).contains(badgeRect));
        for (std::size_t chip = 0; chip < placedNode.layout.chips.size(); ++chip)
            EXPECT_FALSE(badgeRect.intersects(getGraphScene().getChipRect(index, chip)));
    }
    EXPECT_GE(accessNodeFractions.size(), 3);
}

TEST(CostOverlay, SpacesDistinctCostsEvenlyDespiteAnOutlier) {
    DataflowGraph graph;
    for (const double bytes : {1.0, 1e9, 1.01e9, 2e9, 4e9, 8e9})
        graph.addNode(DataflowGraph::root, {.cost = {.bytes = bytes}});
    const CostOverlay overlay(graph, Metric::Volume);
    std::vector<double> fractions;
    fractions.reserve(graph.nodes.size());
    for (const DataflowNode& node : graph.nodes)
        fractions.push_back(overlay.normalizeCost(node.cost).value_or(-1));
    EXPECT_THAT(fractions, ElementsAre(-1, 0, 0.25, 0.25, 0.5, 0.75, 1));
}

TEST_F(Dataflow, TheMinimapMovesTheView) {
    getGraphCanvas().zoomBy(4, {});
    auto& minimap = waitForVisibleChild<Minimap>(getGraphCanvas());
    const QPointF bottomCenter(minimap.width() / 2.0, minimap.height() - 2);
    dragAndDrop(minimap, bottomCenter, bottomCenter);
    EXPECT_GT(getGraphCanvas().getVisibleRect().bottom(), getGraphScene().getSize().height());
}

/// Names the first scope in which a box overlaps a sibling or exceeds the scope's bounds; empty if
/// there is none.
std::string findLayoutOverlap(const Json& document) {
    const auto graph = std::make_shared<const DataflowGraph>(
        document.contains("root") ? buildDaisytunerGraph(document) : buildDaceGraph(document));
    const DataflowScene scene(graph, ExpansionState(graph->nodes.size(), true),
                              Theme::createPrintTheme());
    for (std::size_t scopeIndex = 0; scopeIndex < graph->nodes.size(); ++scopeIndex) {
        std::vector<QRectF> boxes;
        for (const std::size_t child : graph->nodes[scopeIndex].children)
            boxes.push_back(scene.getNode(child).box);
        for (const std::size_t edgeIndex : graph->nodes[scopeIndex].edges)
            if (!scene.getEdge(edgeIndex).labelLines.empty())
                boxes.push_back(scene.getEdge(edgeIndex).labelBox);
        for (const QRectF& box : boxes)
            if (!scene.getNode(scopeIndex).box.contains(box) ||
                std::ranges::count_if(boxes,
                                      [&](auto otherBox) { return box.intersects(otherBox); }) > 1)
                return "in scope " + std::to_string(scopeIndex);
    }
    return "";
}

TEST(DataflowLayout, NothingOverlapsInAnyStateMachine) {
    // The graphs have cycles, self-loops and long edges. The largest exceeds the size limit for
    // Graphviz dot.
    for (const unsigned stateCount : {1, 2, 5, 12, 30, 400}) {
        std::mt19937 random(stateCount);
        Json document = makeSequentialSdfg(std::vector(stateCount, makeMapState(stateCount)));
        for (unsigned edgeIndex = 0; edgeIndex < stateCount; ++edgeIndex)
            document["edges"].push_back(
                {{"src", random() % stateCount},
                 {"dst", random() % stateCount},
                 {"attributes", {{"data", {{"attributes", {{"condition", "i < N"}}}}}}}});
        EXPECT_EQ(findLayoutOverlap(document), "") << stateCount << " states";
    }
    EXPECT_EQ(findLayoutOverlap(makeSequentialSdfg({})), "");
}

TEST(DataflowLayout, NothingOverlapsInTheSamples) {
    if (!std::filesystem::exists(getSamplesDirectory()))
        GTEST_SKIP() << "no samples";
    int checkedFileCount = 0;
    for (const char* directory : {"dace", "daisytuner"})
        for (const std::filesystem::path& path : std::filesystem::recursive_directory_iterator(
                 getSamplesDirectory().parent_path() / directory)) {
            if (path.extension() != ".sdfg" && path.extension() != ".json")
                continue;
            const Json document = Json::parse(std::ifstream(path));
            if (document.contains("root") || document.contains("nodes")) {
                EXPECT_EQ(findLayoutOverlap(document), "") << path;
                ++checkedFileCount;
            }
        }
    EXPECT_GT(checkedFileCount, 0);
}

} // namespace
} // namespace lw::test
