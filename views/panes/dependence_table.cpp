#include "views/panes/dependence_table.h"

#include "views/common/drawing.h"
#include "views/common/icons.h"
#include "views/common/table_view.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QHeaderView>
#include <QKeyEvent>
#include <QScrollBar>

#include <utility>

namespace lw {
namespace {

class DependenceCellDelegate : public PaddedItemDelegate {
public:
    explicit DependenceCellDelegate(DependenceTable* table)
        : PaddedItemDelegate(table), table_(*table) {}

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& cellIndex) const override {
        const Dependence* dependence = table_.getModel().findDependence(cellIndex.row());
        if (dependence == nullptr)
            return;
        QStyleOptionViewItem cellOption = option;
        cellOption.state.setFlag(QStyle::State_Selected,
                                 table_.getModel().isRowSelected(cellIndex.row()));
        cellOption.font.setItalic(dependence->mayAccessCause != MayAccessCause::None);
        if (dependence->isViolated)
            cellOption.palette.setColor(QPalette::Text, Theme(option.palette).illegalColor);
        PaddedItemDelegate::paint(painter, cellOption, cellIndex);
    }

private:
    const DependenceTable& table_;
};

} // namespace

DependenceTable::DependenceTable() : model_(new DependenceModel(this)) {
    setObjectName("dependences");
    setAccessibleName("Dependences");
    setStatusTip("Click a dependence or a group to draw only its arrows in Iterations.");
    setModel(model_);
    setItemDelegate(new DependenceCellDelegate(this));
    setFrameShape(QFrame::NoFrame);
    setShowGrid(false);
    setWordWrap(false);
    setTabKeyNavigation(false);
    setSelectionMode(NoSelection); // The model has the selection.
    setHorizontalScrollMode(ScrollPerPixel);
    setAutoScroll(false);
    verticalHeader()->hide();
    verticalHeader()->setSectionResizeMode(QHeaderView::Fixed);
    QHeaderView& columnHeader = *horizontalHeader();
    columnHeader.setDefaultAlignment(Qt::AlignLeft | Qt::AlignVCenter);
    columnHeader.setHighlightSections(false);
    columnHeader.setMinimumSectionSize(0);
    columnHeader.setStretchLastSection(true);
    columnHeader.setSortIndicator(-1, Qt::AscendingOrder);
    columnHeader.setSortIndicatorShown(true);
    columnHeader.setSortIndicatorClearable(true);
    updateSectionSizes();
}

void DependenceTable::setList(std::shared_ptr<const DependenceList> list, const QString& message) {
    message_ = list && list->matchCount > 0 ? QString() : message;
    anchorRow_ = 0;
    model_->setList(std::move(list));
    updateSectionSizes();
    viewport()->update();
    emit selectedCountChanged();
}

/// Sizes the columns by their longest cells, which spares measuring every row.
void DependenceTable::updateSectionSizes() {
    verticalHeader()->setMinimumSectionSize(0);
    verticalHeader()->setDefaultSectionSize(PaddedItemDelegate::getRowHeight(fontMetrics()));
    const DependenceList* list = model_->getList();
    horizontalHeader()->setVisible(list != nullptr && list->matchCount > 0);
    if (list == nullptr)
        return;
    for (int column = 0; column < model_->columnCount(); ++column) {
        const QString longestCell = toQString(list->longestCells[column]);
        const auto dependenceColumn = static_cast<DependenceColumn>(column);
        const bool isRedundant =
            (dependenceColumn == DependenceColumn::Note && list->assumedCount == 0) ||
            (dependenceColumn == DependenceColumn::Status && !list->groupColumn &&
             longestCell.isEmpty());
        setColumnHidden(column, isRedundant || dependenceColumn == list->groupColumn);
        const int titleWidth =
            fontMetrics().horizontalAdvance(
                model_->headerData(column, Qt::Horizontal, Qt::DisplayRole).toString()) +
            fontMetrics().height() / 2; // For the sort indicator.
        setColumnWidth(column, std::max(titleWidth, fontMetrics().horizontalAdvance(longestCell)) +
                                   fontMetrics().height());
    }
}

void DependenceTable::deselectDependences() {
    model_->clearSelectedRows();
    viewport()->update();
    emit selectedCountChanged();
}

void DependenceTable::selectDependenceRow(int row, Qt::KeyboardModifiers modifiers) {
    if (!modifiers.testFlag(Qt::ControlModifier))
        model_->clearSelectedRows();
    if (row >= 0) {
        if (!modifiers.testFlag(Qt::ShiftModifier) || anchorRow_ >= model_->rowCount())
            anchorRow_ = row;
        model_->setRowsSelected(std::min(anchorRow_, row), std::max(anchorRow_, row),
                                anchorRow_ != row || !model_->isRowSelected(row));
    }
    viewport()->update();
    emit selectedCountChanged();
    emit dependencesSelected(model_->getSelectedDependences());
}

void DependenceTable::toggleGroup(int row) {
    if (const DependenceGroup* group = row < 0 ? nullptr : model_->findHeading(row))
        model_->setExpanded(row, !model_->isExpanded(*group));
    viewport()->update();
}

void DependenceTable::mousePressEvent(QMouseEvent* event) {
    if (event->button() != Qt::LeftButton)
        return;
    const int row = rowAt(event->pos().y());
    setCurrentIndex(indexAt(event->pos()));
    if (row >= 0 && model_->findHeading(row) != nullptr && event->pos().x() < rowHeight(row))
        toggleGroup(row);
    else
        selectDependenceRow(row, event->modifiers());
}

void DependenceTable::mouseDoubleClickEvent(QMouseEvent* event) {
    toggleGroup(rowAt(event->pos().y()));
}

bool DependenceTable::event(QEvent* event) {
    if (event->type() == QEvent::ShortcutOverride &&
        static_cast<QKeyEvent*>(event)->key() == Qt::Key_Escape &&
        model_->countSelectedDependences() > 0) {
        event->accept();
        return true;
    }
    return QTableView::event(event);
}

void DependenceTable::keyPressEvent(QKeyEvent* event) {
    const int previousRow = currentIndex().row();
    const int key = event->key();
    if (event->matches(QKeySequence::Copy)) {
        copySelectedRows();
    } else if (key == Qt::Key_Escape) {
        clearUserSelection();
    } else if (key == Qt::Key_Return || key == Qt::Key_Enter || key == Qt::Key_Space) {
        selectDependenceRow(previousRow, event->modifiers());
    } else if ((key == Qt::Key_Left || key == Qt::Key_Right) && previousRow >= 0 &&
               model_->findHeading(previousRow) != nullptr) {
        model_->setExpanded(previousRow, key == Qt::Key_Right);
        viewport()->update();
    } else {
        QTableView::keyPressEvent(event);
        if (currentIndex().isValid() && currentIndex().row() != previousRow) {
            scrollTo(currentIndex());
            selectDependenceRow(currentIndex().row(), event->modifiers() & Qt::ShiftModifier);
        }
    }
}

void DependenceTable::copySelectedRows() const {
    QStringList lines;
    for (int row = 0; row < model_->rowCount(); ++row)
        if (model_->isRowSelected(row))
            lines << model_->getRowTexts(row).join('\t').trimmed();
    if (!lines.isEmpty())
        QGuiApplication::clipboard()->setText(lines.join('\n'));
}

void DependenceTable::changeEvent(QEvent* event) {
    QTableView::changeEvent(event);
    if (event->type() == QEvent::FontChange)
        updateSectionSizes();
}

void DependenceTable::paintEvent(QPaintEvent* event) {
    QTableView::paintEvent(event);
    QPainter painter(viewport());
    for (int row = rowAt(0);
         row >= 0 && row < model_->rowCount() && rowViewportPosition(row) < viewport()->height();
         ++row)
        paintHeading(painter, row);
    paintTableMessage(painter, *viewport(), message_);
}

void DependenceTable::paintHeading(QPainter& painter, int row) const {
    const DependenceGroup* group = model_->findHeading(row);
    if (group == nullptr)
        return;
    const Theme theme(palette());
    const QRect box(0, rowViewportPosition(row), viewport()->width(), rowHeight(row));
    const bool isSelected = model_->isRowSelected(row);
    painter.fillRect(box, isSelected ? palette().color(QPalette::Highlight)
                                     : theme.tintColor(theme.text, 0.07));
    const int iconMargin = box.height() / 4;
    (model_->isExpanded(*group) ? getIcon("caret-down-fill") : getIcon("caret-right-fill"))
        .paint(&painter,
               QRect(box.topLeft(), QSize(box.height(), box.height()))
                   .adjusted(iconMargin, iconMargin, -iconMargin, -iconMargin),
               Qt::AlignCenter, isSelected ? QIcon::Selected : QIcon::Normal);
    const QColor textColor = group->violatedCount > 0 ? theme.illegalColor : theme.text;
    drawTextLine(painter, box.adjusted(box.height(), 0, 0, 0), model_->getRowTexts(row).front(),
                 makeBold(font()),
                 isSelected ? palette().color(QPalette::HighlightedText) : textColor);
}

Diagram DependenceTable::createDiagram() const {
    constexpr int maxRowCount = 1000;
    const auto keepVisibleCells = [this](const QStringList& cells) {
        QStringList visibleCells;
        for (int column = 0; column < cells.size(); ++column)
            if (cells.size() == 1 || !isColumnHidden(column))
                visibleCells << cells[column];
        return visibleCells;
    };
    QStringList titles;
    for (int column = 0; column < model_->columnCount(); ++column)
        titles << model_->headerData(column, Qt::Horizontal, Qt::DisplayRole).toString();
    std::vector<QStringList> rows{keepVisibleCells(titles)};
    for (int row = 0; row < std::min(model_->rowCount(), maxRowCount); ++row)
        rows.push_back(keepVisibleCells(model_->getRowTexts(row)));
    if (model_->rowCount() > maxRowCount)
        rows.emplace_back(QString("… and %1 more rows").arg(model_->rowCount() - maxRowCount));
    if (!message_.isEmpty())
        rows.emplace_back(message_);
    return createTableDiagram(std::move(rows));
}

} // namespace lw
