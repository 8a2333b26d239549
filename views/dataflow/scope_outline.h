#pragma once

#include "views/dataflow/scene_update.h"

#include <QTreeView>

#include <map>

namespace lw {

class ScopeOutlineModel;

/// The scopes and computations of a scene as a tree. Rows whose nodes are in view are shaded.
class ScopeOutline : public QTreeView {
    Q_OBJECT

public:
    ScopeOutline();

    /// Rows that the user has collapsed or expanded keep their state, through `successors`. A null
    /// `scene` empties the tree.
    void setScene(std::shared_ptr<const DataflowScene> scene, const NodeMatches& successors);
    /// Selects the row of `node`, or of the scope around it, and scrolls to that row.
    void setCurrentNode(std::size_t node);
    /// Scrolls to the row of `centerNode` if that has changed.
    void setViewport(const QRectF& visibleRect, std::size_t centerNode);

    /// Invalid if `node` has no row.
    QModelIndex getNodeIndex(std::size_t node) const;

signals:
    void nodeActivated(std::size_t node);
    void menuRequested(std::size_t node, QPoint globalPosition);

protected:
    void contextMenuEvent(QContextMenuEvent* event) override;
    void currentChanged(const QModelIndex& current, const QModelIndex& previous) override;

private:
    ScopeOutlineModel* model_;
    std::map<std::size_t, bool> userExpansion_; ///< By node.
    std::size_t centerNode_ = 0;
    bool isUpdating_ = false; ///< The current change does not come from the user.
};

} // namespace lw
