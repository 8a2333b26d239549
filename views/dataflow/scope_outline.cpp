#include "views/dataflow/scope_outline.h"

#include "model/dataflow/inspection.h"
#include "views/common/icons.h"
#include "views/dataflow/node_shapes.h"

#include <QContextMenuEvent>
#include <QGuiApplication>
#include <QScopedValueRollback>

#include <array>
#include <utility>

namespace lw {

/// The internal ID of an index is its node. Nothing is stored for a row.
class ScopeOutlineModel : public QAbstractItemModel {
public:
    using QAbstractItemModel::QAbstractItemModel;

    const DataflowScene* getScene() const { return scene_.get(); }

    void setScene(std::shared_ptr<const DataflowScene> scene) {
        const bool hasSameRows =
            scene && scene_ && scene->getSharedGraph() == scene_->getSharedGraph();
        if (!hasSameRows)
            beginResetModel();
        scene_ = std::move(scene);
        if (!hasSameRows)
            endResetModel();
    }

    void setVisibleRect(const QRectF& visibleRect) { visibleRect_ = visibleRect; }

    QModelIndex getNodeIndex(std::size_t node) const {
        if (!scene_ || node == DataflowGraph::root ||
            !isOutlineNode(scene_->getGraph().nodes[node]))
            return {};
        return createIndex(scene_->getOutlineRow(node), 0, node);
    }

    QModelIndex index(int row, int column, const QModelIndex& parentIndex) const override {
        return hasIndex(row, column, parentIndex)
                   ? createIndex(row, column,
                                 scene_->getOutlineChildren(parentIndex.internalId())[row])
                   : QModelIndex();
    }

    QModelIndex parent(const QModelIndex& child) const override {
        return child.isValid() ? getNodeIndex(scene_->getGraph().nodes[child.internalId()].parent)
                               : QModelIndex();
    }

    /// An invalid index has the internal ID 0, which is the root.
    int rowCount(const QModelIndex& parentIndex) const override {
        return scene_
                   ? static_cast<int>(scene_->getOutlineChildren(parentIndex.internalId()).size())
                   : 0;
    }

    int columnCount(const QModelIndex& /*parentIndex*/) const override { return 1; }

    QVariant data(const QModelIndex& rowIndex, int role) const override {
        if (!rowIndex.isValid())
            return {};
        const DataflowNode& node = scene_->getGraph().nodes[rowIndex.internalId()];
        const std::optional<NodeMark> mark = getNodeMark(node, false);
        switch (role) {
        case Qt::DisplayRole: return toQString(formatNodeName(node)).left(200);
        case Qt::ToolTipRole:
            return escapeTooltip(
                (toQString(formatNodeName(node)).left(600) + '\n' +
                 toQString(getChangeName(node.containsChange && node.change == GraphChange::None
                                             ? GraphChange::Modified
                                             : node.change)))
                    .trimmed());
        case Qt::DecorationRole: return icons_[std::to_underlying(node.kind)];
        case Qt::ForegroundRole:
            return mark ? getMarkColor(*mark, Theme(QGuiApplication::palette())) : QVariant();
        case Qt::BackgroundRole: {
            const QRectF& box =
                scene_->getNode(scene_->findVisibleAncestor(rowIndex.internalId())).box;
            QColor color = QGuiApplication::palette().color(QPalette::Highlight);
            color.setAlphaF(0.13F);
            return box.intersects(visibleRect_) ? color : QVariant();
        }
        default: return {};
        }
    }

private:
    std::shared_ptr<const DataflowScene> scene_;
    QRectF visibleRect_;
    /// By DataflowNode::Kind.
    std::array<QIcon, 7> icons_{getIcon("signpost-split"), getIcon("arrow-clockwise"),
                                getIcon("square"),         getIcon("hexagon"),
                                getIcon("stop-btn"),       getIcon("octagon"),
                                getIcon("file-earmark")};
};

ScopeOutline::ScopeOutline() : model_(new ScopeOutlineModel(this)) {
    setAccessibleName("Outline");
    setModel(model_);
    setHeaderHidden(true);
    setUniformRowHeights(true);
    setFrameShape(NoFrame);
    setIndentation(fontMetrics().height() * 2 / 3);
    setIconSize(QSize(1, 1) * fontMetrics().ascent());
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    const auto recordExpansion = [this](const QModelIndex& index) {
        if (!isUpdating_)
            userExpansion_[index.internalId()] = isExpanded(index);
    };
    connect(this, &QTreeView::expanded, this, recordExpansion);
    connect(this, &QTreeView::collapsed, this, recordExpansion);
    // A click on the current row brings its node back into view.
    connect(this, &QTreeView::clicked, this,
            [this](const QModelIndex& index) { emit nodeActivated(index.internalId()); });
}

void ScopeOutline::setScene(std::shared_ptr<const DataflowScene> scene,
                            const NodeMatches& successors) {
    // Larger trees are expanded only along the paths that are visited.
    constexpr std::size_t maxExpandedNodeCount = 500;
    const QScopedValueRollback updateGuard(isUpdating_, true);
    const DataflowGraph* graph = scene ? &scene->getGraph() : nullptr;
    const bool hasSameGraph =
        model_->getScene() != nullptr && &model_->getScene()->getGraph() == graph;
    model_->setScene(std::move(scene));
    if (hasSameGraph)
        return;
    centerNode_ = DataflowGraph::root;
    if (graph != nullptr && graph->nodes.size() <= maxExpandedNodeCount)
        expandAll();
    for (const auto& [node, wasExpanded] : std::exchange(userExpansion_, {}))
        if (const auto successor = node < successors.size() ? successors[node] : std::nullopt) {
            userExpansion_[*successor] = wasExpanded;
            setExpanded(getNodeIndex(*successor), wasExpanded);
        }
}

void ScopeOutline::setCurrentNode(std::size_t node) {
    if (model_->getScene() == nullptr)
        return;
    const QScopedValueRollback updateGuard(isUpdating_, true);
    const DataflowNode& graphNode = model_->getScene()->getGraph().nodes[node];
    const QModelIndex index = getNodeIndex(isOutlineNode(graphNode) ? node : graphNode.parent);
    if (index != currentIndex())
        setCurrentIndex(index);
}

void ScopeOutline::setViewport(const QRectF& visibleRect, std::size_t centerNode) {
    model_->setVisibleRect(visibleRect);
    viewport()->update();
    if (std::exchange(centerNode_, centerNode) == centerNode || underMouse() || hasFocus())
        return;
    // Expanding a row takes time in proportion to all rows, which is too slow while panning.
    QModelIndex target = getNodeIndex(centerNode);
    for (QModelIndex ancestor = target.parent(); ancestor.isValid(); ancestor = ancestor.parent())
        if (!isExpanded(ancestor))
            target = ancestor;
    scrollTo(target);
}

QModelIndex ScopeOutline::getNodeIndex(std::size_t node) const {
    return model_->getNodeIndex(node);
}

void ScopeOutline::contextMenuEvent(QContextMenuEvent* event) {
    if (currentIndex().isValid())
        emit menuRequested(currentIndex().internalId(), event->globalPos());
}

void ScopeOutline::currentChanged(const QModelIndex& current, const QModelIndex& previous) {
    QTreeView::currentChanged(current, previous);
    // Gaining the focus makes the first row current, which must not move the graph.
    if (!isUpdating_ && current.isValid() && previous.isValid())
        emit nodeActivated(current.internalId());
}

} // namespace lw
