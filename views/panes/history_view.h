#pragma once

#include "model/history/history.h"
#include "views/common/table_view.h"

namespace lw {

class TileSliders;

/// The tree of edits, and sliders for the tile sizes on the path to the current variant.
class HistoryView : public QWidget {
    Q_OBJECT

public:
    explicit HistoryView(QWidget* parent = nullptr);

    /// `resultTexts` has a short text for each node of `history`.
    void setHistory(const History& history, const QStringList& resultTexts);

    TableView& getTable() const { return *table_; }

signals:
    void nodeActivated(std::size_t node);
    void renameRequested(std::size_t node);
    void editRequested(std::size_t node);
    void rewriteRequested(std::size_t node, const std::string& script);

private:
    void highlightCurrentNode();
    void showContextMenu(QPoint position);

    TableView* table_;
    TileSliders* sliders_;
    std::vector<std::size_t> nodeByRow_;
    std::size_t currentNode_ = 0;
    bool isUpdating_ = false;
};

} // namespace lw
