#include "views/panes/history_view.h"

#include "views/common/icons.h"
#include "views/common/theme.h"
#include "views/panes/tile_sliders.h"

#include <QGuiApplication>
#include <QMenu>
#include <QScopedValueRollback>
#include <QScrollBar>
#include <QVBoxLayout>

#include <algorithm>

namespace lw {
namespace {

struct HistoryRow {
    std::size_t node = 0;
    QString treePrefix;
};

/// Lists the nodes in depth-first order. A chain of edits stays in one column; only a branch
/// indents.
std::vector<HistoryRow> buildHistoryRows(const History& history) {
    std::vector<std::vector<std::size_t>> children(history.getNodes().size());
    for (std::size_t node = 1; node < children.size(); ++node)
        children[history.getNodes()[node].parent].push_back(node);
    std::vector<HistoryRow> historyRows;
    for (std::vector<std::pair<HistoryRow, QString>> worklist{{}}; !worklist.empty();) {
        const auto [historyRow, childPrefix] = worklist.back();
        worklist.pop_back();
        historyRows.push_back(historyRow);
        const std::vector<std::size_t>& childNodes = children[historyRow.node];
        for (auto child = childNodes.rbegin(); child != childNodes.rend(); ++child)
            if (childNodes.size() == 1)
                worklist.push_back({{*child, childPrefix}, childPrefix});
            else if (child == childNodes.rbegin())
                worklist.push_back({{*child, childPrefix + "└ "}, childPrefix + "   "});
            else
                worklist.push_back({{*child, childPrefix + "├ "}, childPrefix + "│ "});
    }
    return historyRows;
}

QString formatHistoryTitle(const History::Node& node) {
    QString edit =
        node.exploration->edits.empty() ? "original" : toQString(node.exploration->edits.back());
    // The names of compared files often differ only at their ends.
    constexpr qsizetype maxNameLength = 28;
    const QString name = toQString(node.name);
    if (name.isEmpty())
        return edit;
    return "★ " + (name.size() > maxNameLength ? "…" + name.right(maxNameLength - 1) : name) +
           ": " + edit;
}

} // namespace

HistoryView::HistoryView(QWidget* parent)
    : QWidget(parent), table_(new TableView({"Step", "Speedup"})), sliders_(new TileSliders) {
    table_->setObjectName("history");
    table_->setHeaderHidden(true);
    table_->wrapFirstColumn(3);
    table_->setContextMenuPolicy(Qt::CustomContextMenu);
    table_->setStatusTip(
        "Click a step to go there. Right-click to name it, or to edit it and replay the rest.");
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(table_, 1);
    layout->addWidget(sliders_);
    // The highlight marks the current variant, so whatever moves it also changes the variant. The
    // exception is a right click, which highlights its row only while the menu is open.
    connect(table_, &QTreeWidget::currentItemChanged, this, [this](const QTreeWidgetItem* item) {
        if (item != nullptr && !isUpdating_ &&
            !QGuiApplication::mouseButtons().testFlag(Qt::RightButton))
            emit nodeActivated(nodeByRow_[TableView::getRowIndex(item)]);
    });
    connect(
        table_, &QTreeWidget::itemSelectionChanged, this,
        [this] {
            if (table_->selectedItems().empty())
                highlightCurrentNode();
        },
        Qt::QueuedConnection);
    // The sliders and the verdict banner take their height from the table.
    connect(
        table_->verticalScrollBar(), &QScrollBar::rangeChanged, this,
        [this] { table_->scrollToItem(table_->currentItem()); }, Qt::QueuedConnection);
    connect(table_, &QWidget::customContextMenuRequested, this, &HistoryView::showContextMenu);
    connect(sliders_, &TileSliders::rewriteRequested, this, &HistoryView::rewriteRequested);
}

void HistoryView::setHistory(const History& history, const QStringList& resultTexts) {
    const std::vector<std::size_t> path = history.getPathFromRoot(history.getCurrentIndex());
    std::vector<TableRow> rows;
    nodeByRow_.clear();
    for (const auto& [node, treePrefix] : buildHistoryRows(history)) {
        nodeByRow_.push_back(node);
        rows.push_back({{treePrefix + formatHistoryTitle(history.getNodes()[node]),
                         resultTexts[static_cast<qsizetype>(node)]},
                        std::ranges::binary_search(path, node) ? nullptr : &Theme::mutedText,
                        node == history.getCurrentIndex()});
    }
    sliders_->setHistory(history);
    currentNode_ = history.getCurrentIndex();
    if (rows == table_->getRows())
        return;
    const QScopedValueRollback updateGuard(isUpdating_, true);
    table_->setRows(rows);
    for (int row = 0; const std::size_t node : nodeByRow_) {
        QTreeWidgetItem* item = table_->topLevelItem(row++);
        if (const History::Node& historyNode = history.getNodes()[node]; !historyNode.name.empty())
            item->setToolTip(0, escapeTooltip(toQString(historyNode.name) + '\n' + item->text(0)));
    }
    highlightCurrentNode();
}

void HistoryView::highlightCurrentNode() {
    const QScopedValueRollback updateGuard(isUpdating_, true);
    table_->setCurrentItem(table_->topLevelItem(static_cast<int>(
                               std::ranges::find(nodeByRow_, currentNode_) - nodeByRow_.begin())),
                           0, QItemSelectionModel::ClearAndSelect | QItemSelectionModel::Rows);
}

void HistoryView::showContextMenu(QPoint position) {
    const QTreeWidgetItem* item = table_->itemAt(position);
    if (item == nullptr)
        return;
    const std::size_t node = nodeByRow_[TableView::getRowIndex(item)];
    auto* menu = new QMenu(this);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    menu->addAction(getIcon("star"), "Name and Compare…", this,
                    [this, node] { emit renameRequested(node); })
        ->setEnabled(node != 0);
    menu->addAction(getIcon("pencil"), "Edit and Replay…", this,
                    [this, node] { emit editRequested(node); })
        ->setEnabled(node != 0);
    connect(menu, &QMenu::aboutToHide, this, &HistoryView::highlightCurrentNode);
    menu->popup(table_->viewport()->mapToGlobal(position));
}

} // namespace lw
