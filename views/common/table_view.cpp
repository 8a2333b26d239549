#include "views/common/table_view.h"

#include "views/common/drawing.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QHeaderView>
#include <QKeyEvent>
#include <QPainter>

#include <numeric>
#include <utility>

namespace lw {
namespace {

QStringList getCellTexts(const QTreeWidgetItem* item) {
    QStringList cells;
    for (int column = 0; column < item->columnCount(); ++column)
        cells << item->text(column);
    return cells;
}

/// In addition to the style's own margin.
int getCellPadding(const QFontMetrics& metrics) {
    return metrics.height() / 5;
}

/// A tree view wraps text, but does not make its rows tall enough for that.
class WrappingDelegate : public PaddedItemDelegate {
public:
    WrappingDelegate(QTreeView* view, int maxLineCount)
        : PaddedItemDelegate(view), view_(*view), maxLineCount_(maxLineCount) {}

    QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override {
        QStyleOptionViewItem columnOption = option;
        const int padding = getCellPadding(option.fontMetrics);
        columnOption.rect = {0, 0, view_.columnWidth(index.column()) - 2 * padding, 1};
        const QSize size = PaddedItemDelegate::sizeHint(columnOption, index);
        return {size.width(), std::min(size.height(),
                                       getRowHeight(option.fontMetrics) +
                                           (maxLineCount_ - 1) * option.fontMetrics.lineSpacing())};
    }

private:
    const QTreeView& view_;
    int maxLineCount_;
};

} // namespace

int PaddedItemDelegate::getRowHeight(const QFontMetrics& metrics) {
    return metrics.height() + 2 * getCellPadding(metrics);
}

void PaddedItemDelegate::paint(QPainter* painter, const QStyleOptionViewItem& option,
                               const QModelIndex& index) const {
    QStyleOptionViewItem textOption = option;
    textOption.showDecorationSelected = true;
    textOption.state.setFlag(QStyle::State_HasFocus, false);
    option.widget->style()->drawPrimitive(QStyle::PE_PanelItemViewItem, &textOption, painter,
                                          option.widget);
    const int padding = getCellPadding(option.fontMetrics);
    textOption.rect.adjust(padding, 0, -padding, 0);
    QStyledItemDelegate::paint(painter, textOption, index);
}

QSize PaddedItemDelegate::sizeHint(const QStyleOptionViewItem& option,
                                   const QModelIndex& index) const {
    const int padding = getCellPadding(option.fontMetrics);
    return QStyledItemDelegate::sizeHint(option, index) + QSize(2 * padding, 2 * padding);
}

void paintTableMessage(QPainter& painter, const QWidget& viewport, const QString& message) {
    painter.setFont(viewport.font());
    painter.setPen(Theme(viewport.palette()).mutedText);
    painter.drawText(viewport.rect().adjusted(8, 8, -8, -8), Qt::AlignCenter | Qt::TextWordWrap,
                     message);
}

Diagram createTableDiagram(std::vector<QStringList> rows) {
    const Theme theme = Theme::createPrintTheme();
    const QFont boldFont = makeBold(theme.font);
    constexpr double gap = 16;
    std::vector<double> columnWidths(rows.front().size());
    double headingWidth = 0;
    for (const QStringList& cells : rows)
        for (int column = 0; column < cells.size(); ++column) {
            double& width =
                cells.size() < rows.front().size() ? headingWidth : columnWidths[column];
            width = std::max(width, getTextWidth(boldFont, cells[column]) + gap);
        }
    const double rowHeight = getLineHeight(theme.font) + 5;
    const QSizeF size(
        gap + std::max(headingWidth, std::reduce(columnWidths.begin(), columnWidths.end())),
        rowHeight * static_cast<double>(rows.size()) + gap);
    return {size, [=, rows = std::move(rows)](QPainter& painter) {
                for (double top = gap / 2; const QStringList& cells : rows) {
                    const bool isBold =
                        &cells == &rows.front() || cells.size() < rows.front().size();
                    double left = gap;
                    for (int column = 0; column < cells.size(); left += columnWidths[column++])
                        drawTextLine(painter, {left, top, size.width() - left, rowHeight},
                                     cells[column], isBold ? boldFont : theme.font, theme.text);
                    top += rowHeight;
                }
            }};
}

TableView::TableView(const QStringList& headers, QWidget* parent) : QTreeWidget(parent) {
    setHeaderLabels(headers);
    setItemDelegate(new PaddedItemDelegate(this));
    setRootIsDecorated(false);
    setFrameShape(QFrame::NoFrame);
    header()->setMinimumSectionSize(20);
    header()->setSectionResizeMode(QHeaderView::ResizeToContents);
    header()->setResizeContentsPrecision(50);
    for (const auto signal : {&QTreeWidget::itemClicked, &QTreeWidget::itemActivated})
        connect(this, signal, this,
                [this](const QTreeWidgetItem* item) { emit rowActivated(getRowIndex(item)); });
}

void TableView::wrapFirstColumn(int maxLineCount) {
    setWordWrap(true);
    setVerticalScrollMode(ScrollPerPixel);
    setItemDelegateForColumn(0, new WrappingDelegate(this, maxLineCount));
    header()->setStretchLastSection(false);
    header()->setSectionResizeMode(0, QHeaderView::Stretch);
    connect(header(), &QHeaderView::sectionResized, this, &TableView::scheduleDelayedItemsLayout);
}

void TableView::setRows(const std::vector<TableRow>& rows) {
    const Theme theme(palette());
    rows_ = rows;
    message_.clear();
    viewport()->update();
    // Items are reused; otherwise a click would be lost whenever a result arrived between press and
    // release.
    const bool wasSorted = isSortingEnabled();
    setSortingEnabled(false);
    header()->setSectionsClickable(true);
    while (std::cmp_greater(topLevelItemCount(), rows.size()))
        delete takeTopLevelItem(topLevelItemCount() - 1);
    QList<QTreeWidgetItem*> newItems;
    // Otherwise each changed cell would re-measure its column.
    QSignalBlocker signalBlocker(model());
    for (int index = 0; const TableRow& row : rows) {
        QTreeWidgetItem* item = index < topLevelItemCount()
                                    ? topLevelItem(index)
                                    : newItems.emplace_back(new QTreeWidgetItem);
        item->setData(0, Qt::UserRole, index++);
        item->setToolTip(0, escapeTooltip(row.cells.join("  ")));
        for (int column = 0; column < columnCount(); ++column) {
            item->setText(column, row.cells.value(column));
            item->setData(column, Qt::ForegroundRole,
                          row.color != nullptr ? QBrush(theme.*row.color) : QVariant());
            item->setData(column, Qt::FontRole, row.isBold ? makeBold(font()) : QVariant());
        }
    }
    signalBlocker.unblock();
    scheduleDelayedItemsLayout();
    addTopLevelItems(newItems);
    if (wasSorted)
        setSortingEnabled(true);
}

void TableView::showMessage(const QString& text) {
    clear();
    rows_.clear();
    message_ = text;
    viewport()->update();
}

void TableView::changeEvent(QEvent* event) {
    QTreeWidget::changeEvent(event);
    if ((event->type() == QEvent::PaletteChange || event->type() == QEvent::FontChange) &&
        !rows_.empty())
        setRows(rows_);
}

void TableView::paintEvent(QPaintEvent* event) {
    QTreeWidget::paintEvent(event);
    QPainter painter(viewport());
    paintTableMessage(painter, *viewport(), message_);
}

std::size_t TableView::getRowIndex(const QTreeWidgetItem* item) {
    return item->data(0, Qt::UserRole).toULongLong();
}

void TableView::keyPressEvent(QKeyEvent* event) {
    if (event->matches(QKeySequence::Copy) && currentItem() != nullptr)
        QGuiApplication::clipboard()->setText(getCellTexts(currentItem()).join('\t'));
    else
        QTreeWidget::keyPressEvent(event);
}

Diagram TableView::createDiagram() const {
    std::vector<QStringList> rows{getCellTexts(headerItem())};
    for (int row = 0; row < topLevelItemCount(); ++row)
        rows.push_back(getCellTexts(topLevelItem(row)));
    return createTableDiagram(std::move(rows));
}

} // namespace lw
