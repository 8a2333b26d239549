#include "views/nest/nest_view.h"

#include "views/nest/row_tooltip.h"

#include <QApplication>
#include <QMouseEvent>
#include <QPainter>
#include <QScrollBar>
#include <QToolTip>

#include <algorithm>

namespace lw {

NestView::NestView(QWidget* parent)
    : QAbstractScrollArea(parent), layout_({}, Theme(palette()), 0) {
    setFrameShape(QFrame::NoFrame);
    setFocusPolicy(Qt::StrongFocus);
    setAccessibleName("Loop nest");
    viewport()->setMouseTracking(true);
    verticalScrollBar()->setSingleStep(20);
}

void NestView::setNest(Variant variant, std::vector<OutlineRow> rows) {
    variant_ = std::move(variant);
    if (rows.empty()) {
        foldedLoops_.clear();
        rowTimes_.clear();
    }
    layOutRows(std::move(rows));
}

void NestView::setVectorVerdicts(const std::vector<OutlineRow>& rows) {
    layout_.updateVectorVerdicts(rows);
    viewport()->update();
}

void NestView::setRowTimes(std::vector<RowTime> rowTimes) {
    rowTimes_ = std::move(rowTimes);
    viewport()->update();
}

void NestView::setSelection(const Selection& selection) {
    selection_ = selection;
    viewport()->update();
    if (pressPosition_)
        return;
    std::vector<std::size_t> rows = findOtherLoopRows();
    if (const auto row = findRow(selection_))
        rows.push_back(*row);
    if (std::ranges::any_of(rows, [&](std::size_t row) { return layout_.isHidden(row); })) {
        std::set<std::size_t> foldedRows = findFoldedRows(getRows());
        for (const std::size_t row : rows)
            for (auto parentRow = layout_.findParentRow(row); parentRow;
                 parentRow = layout_.findParentRow(*parentRow))
                foldedRows.erase(*parentRow);
        setFoldedRows(foldedRows);
    }
    for (const std::size_t row : rows)
        scrollToRange(layout_.getRowRect(row).top(), layout_.getRowRect(row).bottom());
}

void NestView::setFolded(std::size_t row, bool shouldFold) {
    std::set<std::size_t> foldedRows = findFoldedRows(getRows());
    if (shouldFold)
        foldedRows.insert(row);
    else
        foldedRows.erase(row);
    setFoldedRows(foldedRows);
}

void NestView::foldNests() {
    const std::vector<OutlineRow>& rows = getRows();
    // Skips the loops around the whole kernel, such as a time loop.
    const auto firstNest = std::ranges::find_if(rows, [&](const OutlineRow& row) {
        return row.isLoop && (row.node.begin != 0 || row.node.end != rows.back().node.end);
    });
    const std::size_t depth = firstNest == rows.end() ? 0 : firstNest->node.depth;
    std::set<std::size_t> foldedRows;
    for (std::size_t row = 0; row < rows.size(); ++row)
        if (rows[row].isLoop && rows[row].node.depth == depth)
            foldedRows.insert(row);
    setFoldedRows(foldedRows);
}

void NestView::unfoldAll() {
    setFoldedRows({});
}

Diagram NestView::createDiagram() const {
    return createNestDiagram(getRows(), rowTimes_, findFoldedRows(getRows()));
}

void NestView::addPreview(const std::string& step, StepPreview preview) {
    previews_[step] = std::move(preview);
    if (drag_)
        describeDrag();
}

void NestView::setPreviews(StepPreviews previews) {
    previews_ = std::move(previews);
    if (drag_)
        describeDrag();
}

QRect NestView::getRowRect(std::size_t row) const {
    return layout_.getRowRect(row).translated(-getScrollOffset()).toRect();
}

void NestView::paintEvent(QPaintEvent* event) {
    QPainter painter(viewport());
    painter.setRenderHint(QPainter::Antialiasing);
    if (layout_.getRows().empty() && isEnabled()) {
        painter.setPen(Theme(palette()).mutedText);
        painter.drawText(viewport()->rect(), Qt::AlignCenter, "Checking the loops…");
    }
    painter.translate(-getScrollOffset());
    const QRectF visibleRect = QRectF(event->rect()).translated(getScrollOffset());
    NestOverlay overlay{findSelectedRow(), {}, rowTimes_, !drag_};
    for (const std::size_t row : findOtherLoopRows())
        overlay.highlightedRows.insert(layout_.findVisibleRow(row));
    layout_.paint(painter, visibleRect, overlay);
    if (drag_)
        drag_->paint(painter, visibleRect, previews_);
}

void NestView::resizeEvent(QResizeEvent* event) {
    if (event->size().width() == event->oldSize().width())
        updateScrollBars();
    else
        layOutRows(layout_.getRows());
}

void NestView::changeEvent(QEvent* event) {
    if (event->type() == QEvent::PaletteChange || event->type() == QEvent::FontChange)
        layOutRows(layout_.getRows());
    QAbstractScrollArea::changeEvent(event);
}

void NestView::mousePressEvent(QMouseEvent* event) {
    const QPointF position = event->position() + getScrollOffset();
    const std::optional<std::size_t> row = layout_.findRowAt(position);
    endDrag();
    if (row && event->button() == Qt::LeftButton) {
        if (layout_.getFoldButtonRect(*row).contains(position)) {
            setFolded(*row, !isFolded(*row));
            return;
        }
        pressPosition_ = position;
    }
    emit selected(row ? makeSelection(variant_.schedule, getRows()[*row].node) : Selection());
}

void NestView::mouseMoveEvent(QMouseEvent* event) {
    const QPointF position = event->position() + getScrollOffset();
    if (pressPosition_ && !drag_ &&
        (position - *pressPosition_).manhattanLength() >= QApplication::startDragDistance())
        if (const auto row = layout_.findRowAt(*pressPosition_))
            drag_.emplace(layout_, *row, findLoopMoves(variant_, getRows()[*row].node),
                          *pressPosition_);
    if (!drag_) {
        const std::optional<std::size_t> row = layout_.findRowAt(position);
        viewport()->setCursor(row && !layout_.getFoldButtonRect(*row).contains(position)
                                  ? Qt::OpenHandCursor
                                  : Qt::ArrowCursor);
        return;
    }
    viewport()->setCursor(Qt::ClosedHandCursor);
    drag_->moveTo(position);
    scrollToRange(position.y(), position.y());
    describeDrag();
}

void NestView::mouseReleaseEvent(QMouseEvent* /*event*/) {
    const QPointF pressPosition = pressPosition_.value_or(QPointF());
    if (const auto row = layout_.findRowAt(pressPosition);
        row && !drag_ && layout_.getVectorBadgeRect(*row).contains(pressPosition))
        emit reportRequested();
    const std::string step = drag_ ? drag_->getStep() : "";
    endDrag();
    if (!step.empty())
        emit stepRequested(step);
}

void NestView::mouseDoubleClickEvent(QMouseEvent* event) {
    const auto row = layout_.findRowAt(event->position() + getScrollOffset());
    if (row && !getRows()[*row].isLoop)
        emit activated();
    else
        mousePressEvent(event);
}

void NestView::keyPressEvent(QKeyEvent* event) {
    const std::optional<std::size_t> row = findSelectedRow();
    if (event->key() == Qt::Key_Escape)
        endDrag();
    else if (event->key() == Qt::Key_Return && row)
        getRows()[*row].isLoop ? emit reportRequested() : emit activated();
    else if (event->key() == Qt::Key_Minus)
        foldNests();
    else if (event->key() == Qt::Key_Asterisk || event->key() == Qt::Key_Plus)
        unfoldAll();
    else if (getRows().empty() || !navigateWithKey(event->key()))
        QAbstractScrollArea::keyPressEvent(event);
}

/// Implements the keys of a tree view. Returns whether `key` is one of them.
bool NestView::navigateWithKey(int key) {
    const std::optional<std::size_t> selectedRow = findSelectedRow();
    const std::size_t row = selectedRow.value_or(0);
    const std::size_t lastRow = layout_.findVisibleRow(getRows().size() - 1);
    std::size_t nextRow = std::min(row + 1, lastRow);
    while (layout_.isHidden(nextRow))
        ++nextRow;
    switch (key) {
    case Qt::Key_Home: selectRow(0); break;
    case Qt::Key_End: selectRow(lastRow); break;
    case Qt::Key_Down: selectRow(selectedRow ? nextRow : 0); break;
    case Qt::Key_Up: selectRow(row == 0 ? 0 : layout_.findVisibleRow(row - 1)); break;
    case Qt::Key_Left:
        if (selectedRow && getRows()[row].isLoop && !isFolded(row))
            setFolded(row, true);
        else
            selectRow(layout_.findParentRow(row).value_or(row));
        break;
    case Qt::Key_Right:
        if (isFolded(row))
            setFolded(row, false);
        else
            selectRow(selectedRow && getRows()[row].isLoop ? nextRow : row);
        break;
    default: return false;
    }
    return true;
}

void NestView::contextMenuEvent(QContextMenuEvent* event) {
    emit menuRequested(event->globalPos());
}

bool NestView::viewportEvent(QEvent* event) {
    if (event->type() != QEvent::ToolTip)
        return QAbstractScrollArea::viewportEvent(event);
    const auto* helpEvent = static_cast<QHelpEvent*>(event);
    const auto row = layout_.findRowAt(helpEvent->pos() + getScrollOffset());
    QString tooltip;
    if (row)
        tooltip = formatRowTooltip(
            getRows()[*row], rowTimes_.size() == getRows().size() ? rowTimes_[*row] : RowTime(),
            *variant_.kernel);
    QToolTip::showText(helpEvent->globalPos(), escapeTooltip(tooltip), this);
    return true;
}

QPointF NestView::getScrollOffset() const {
    return QPoint(horizontalScrollBar()->value(), verticalScrollBar()->value());
}

std::optional<std::size_t> NestView::findRow(const Selection& selection) const {
    const std::optional<ScheduleNode> node = findSelectedNode(variant_.schedule, selection);
    return node ? layout_.findRowByNode(*node) : std::nullopt;
}

std::optional<std::size_t> NestView::findSelectedRow() const {
    return findRow(selection_).transform([&](std::size_t row) {
        return layout_.findVisibleRow(row);
    });
}

std::vector<std::size_t> NestView::findOtherLoopRows() const {
    std::vector<std::size_t> rows;
    for (std::size_t row = 0; row < getRows().size() && !selection_.otherLoops.empty(); ++row) {
        const ScheduleNode node = getRows()[row].node;
        const auto isNamed = [&](const ScheduledStatement& scheduledStatement) {
            return std::ranges::any_of(selection_.otherLoops, [&](const auto& otherLoop) {
                return otherLoop.first == scheduledStatement.statement &&
                       otherLoop.second == scheduledStatement.loopDimensions[node.depth].name;
            });
        };
        if (getRows()[row].isLoop &&
            std::ranges::any_of(std::span(variant_.schedule.scheduledStatements)
                                    .subspan(node.begin, node.end - node.begin),
                                isNamed))
            rows.push_back(row);
    }
    return rows;
}

std::set<std::size_t> NestView::findFoldedRows(const std::vector<OutlineRow>& rows) const {
    std::set<std::size_t> foldedRows;
    for (const Selection& foldedLoop : foldedLoops_)
        if (const auto node = findSelectedNode(variant_.schedule, foldedLoop))
            if (const auto it = std::ranges::find(rows, *node, &OutlineRow::node);
                it != rows.end() && it->isLoop)
                foldedRows.insert(it - rows.begin());
    return foldedRows;
}

void NestView::setFoldedRows(const std::set<std::size_t>& foldedRows) {
    foldedLoops_.clear();
    for (const std::size_t row : foldedRows)
        foldedLoops_.push_back(makeSelection(variant_.schedule, getRows()[row].node));
    layOutRows(getRows());
    // Steps apply to the selection, so it must not stay hidden.
    if (const auto row = findRow(selection_); row && layout_.isHidden(*row))
        selectRow(layout_.findVisibleRow(*row));
}

void NestView::selectRow(std::size_t row) {
    emit selected(makeSelection(variant_.schedule, getRows()[row].node));
}

void NestView::layOutRows(std::vector<OutlineRow> rows) {
    endDrag();
    const std::set<std::size_t> foldedRows = findFoldedRows(rows);
    layout_ = NestLayout(std::move(rows), Theme(palette()), viewport()->width(), foldedRows);
    updateScrollBars();
}

void NestView::updateScrollBars() {
    const QSize overflowSize = layout_.getSize().toSize() - viewport()->size();
    horizontalScrollBar()->setRange(0, std::max(0, overflowSize.width()));
    verticalScrollBar()->setRange(0, std::max(0, overflowSize.height()));
    verticalScrollBar()->setPageStep(viewport()->height());
}

void NestView::scrollToRange(double top, double bottom) {
    constexpr int scrollMargin = 8;
    QScrollBar* scrollBar = verticalScrollBar();
    scrollBar->setValue(
        std::min(std::max(scrollBar->value(), qRound(bottom) + scrollMargin - viewport()->height()),
                 qRound(top) - scrollMargin));
}

void NestView::describeDrag() {
    const std::string step = drag_ ? drag_->getStep() : "";
    QString text = step.empty() ? "Drop on a marked position. Escape cancels." : toQString(step);
    if (const auto it = previews_.find(step);
        it != previews_.end() && !it->second.explanation.isEmpty())
        text += ": " + it->second.explanation;
    emit descriptionChanged(text);
    viewport()->update();
}

void NestView::endDrag() {
    if (drag_)
        emit descriptionChanged({});
    drag_.reset();
    pressPosition_.reset();
    viewport()->unsetCursor();
    viewport()->update();
}

} // namespace lw
