#pragma once

#include "app/window/document/lazy_view_updater.h"
#include "tests/app/window/window_test.h"
#include "views/common/table_view.h"
#include "views/dataflow/dataflow_view.h"

namespace lw::test {

class GraphTest : public WindowTest {
protected:
    DataflowCanvas& getGraphCanvas() const { return getPanes().dataflowView->getCanvas(); }
    const DataflowScene& getGraphScene() const { return *getPanes().dataflowView->getScene(); }

    const DataflowGraph& getGraph() const { return getGraphScene().getGraph(); }

    /// Waits until the pane shows the result of all pending changes.
    void waitForGraph() {
        waitUntilIdle();
        waitUntil("the graph", [&] {
            return getPanes().dataflowView->getScene() &&
                   LazyViewUpdater::isUpToDate(*getPanes().dataflowView);
        });
    }

    std::string getLegendText() const {
        return getGraphCanvas().getLegend().getText().toStdString();
    }

    std::size_t findNodeIndex(const std::string& title) const {
        const std::vector<DataflowNode>& nodes = getGraphScene().getGraph().nodes;
        return std::ranges::find(nodes, title, &DataflowNode::title) - nodes.begin();
    }

    QPointF getScreenCenter(const QRectF& box) const {
        return getGraphCanvas().toScreen(box.center());
    }
    void clickBox(const QRectF& box) const {
        dragAndDrop(getGraphCanvas(), getScreenCenter(box), getScreenCenter(box));
    }

    std::string getPropertiesText() const {
        std::string text;
        const auto* table = getPanes().dataflowView->findChild<TableView*>("properties");
        for (int row = 0; row < table->topLevelItemCount(); ++row)
            text += (table->topLevelItem(row)->text(0) + '=' + table->topLevelItem(row)->text(1))
                        .toStdString();
        return text;
    }
};

class Dataflow : public GraphTest {
protected:
    void SetUp() override {
        openExample("matmul");
        sendKeys("Ctrl+2");
        waitUntil("the graph", [&] { return getPanes().dataflowView->getScene() != nullptr; });
    }
};

class Sdfg : public GraphTest {
protected:
    static constexpr const char* residualLayerPath = ":/examples/residual-layer.sdfg";

    void waitUntilLinked() {
        waitUntil("the links", [&] {
            return getPanes().dataflowView->getScene() &&
                   std::ranges::any_of(getGraphScene().getGraph().nodes, [](const auto& graphNode) {
                       return !graphNode.statements.empty();
                   });
        });
    }

    std::size_t findScopeOfRank(std::size_t rank) const {
        const std::vector<DataflowNode>& nodes = getGraphScene().getGraph().nodes;
        return std::ranges::find(
                   nodes, rank, [](const auto& graphNode) { return graphNode.dimensions.size(); }) -
               nodes.begin();
    }

    void dragDimension(std::size_t scopeIndex, std::size_t fromIndex, std::size_t toIndex) {
        getGraphCanvas().scrollToNode(scopeIndex);
        dragAndDrop(getGraphCanvas(),
                    getScreenCenter(getGraphScene().getChipRect(scopeIndex, fromIndex)),
                    getScreenCenter(getGraphScene().getChipRect(scopeIndex, toIndex)));
        waitForGraph();
        EXPECT_TRUE(std::ranges::any_of(getGraph().nodes, [&](const DataflowNode& node) {
            return node.change != GraphChange::None && !node.dimensions.empty();
        }));
    }
};

} // namespace lw::test
