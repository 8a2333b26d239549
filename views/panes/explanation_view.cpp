#include "views/panes/explanation_view.h"

#include "views/common/drawing.h"

#include <QHelpEvent>
#include <QScrollBar>
#include <QToolTip>

#include <algorithm>
#include <cmath>
#include <utility>

namespace lw {

ExplanationView::ExplanationView() {
    setFrameShape(QFrame::NoFrame);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setAccessibleName("Explanation");
    viewport()->setMouseTracking(true);
}

void ExplanationView::setExplanation(std::shared_ptr<const Explanation> explanation,
                                     const QString& status) {
    explanation_ = std::move(explanation);
    status_ = status;
    updateLayout();
}

void ExplanationView::setSelection(const Selection& selection) {
    const auto row = std::ranges::find(layout_.rows, selectedRowId_, &Row::id);
    if (row == layout_.rows.end() || row->selection != selection) {
        selectedRowId_.clear();
        viewport()->update();
    }
}

Diagram ExplanationView::createDiagram() const {
    const Theme theme = Theme::createPrintTheme();
    // Several nests get two columns.
    const double widthInLines = explanation_ && explanation_->nests.size() > 1 ? 52 : 30;
    ExplanationLayout printLayout = layOutExplanation(explanation_.get(), status_, theme,
                                                      widthInLines * getLineHeight(theme.font));
    const QRectF bounds(QPointF(), printLayout.size);
    return {bounds.size(), [bounds, content = std::move(printLayout)](QPainter& painter) {
                paintExplanationItems(painter, content.cards, bounds);
                paintExplanationItems(painter, content.items, bounds);
            }};
}

void ExplanationView::updateLayout() {
    const Theme theme(palette());
    layout_ = layOutExplanation(explanation_.get(), status_, theme, viewport()->width());
    verticalScrollBar()->setSingleStep(qRound(getLineHeight(theme.font)));
    verticalScrollBar()->setPageStep(viewport()->height());
    verticalScrollBar()->setRange(
        0, std::max(0, static_cast<int>(std::ceil(layout_.size.height())) - viewport()->height()));
    viewport()->update();
}

const ExplanationView::Row* ExplanationView::findRowAt(QPointF viewportPosition) const {
    const QPointF position = viewportPosition + QPointF(0, verticalScrollBar()->value());
    const auto row = std::ranges::find_if(
        layout_.rows, [&](const Row& candidate) { return candidate.rect.contains(position); });
    return row == layout_.rows.end() ? nullptr : &*row;
}

void ExplanationView::selectRow(const Row& row) {
    selectedRowId_ = row.id;
    viewport()->update();
    emit selected(Selection(row.selection));
}

void ExplanationView::setHoveredRow(const Row* row) {
    const QString id = row != nullptr ? row->id : QString();
    if (std::exchange(hoveredRowId_, id) == id)
        return;
    viewport()->setCursor(row != nullptr ? Qt::PointingHandCursor : Qt::ArrowCursor);
    viewport()->update();
}

bool ExplanationView::viewportEvent(QEvent* event) {
    if (event->type() == QEvent::Leave)
        setHoveredRow(nullptr);
    if (event->type() != QEvent::ToolTip)
        return QAbstractScrollArea::viewportEvent(event);
    const auto* helpEvent = static_cast<QHelpEvent*>(event);
    const Row* row = findRowAt(helpEvent->pos());
    QToolTip::showText(helpEvent->globalPos(),
                       row != nullptr ? escapeTooltip(row->tooltip) : QString(), viewport());
    return true;
}

void ExplanationView::paintEvent(QPaintEvent* event) {
    const Theme theme(palette());
    QPainter painter(viewport());
    painter.fillRect(event->rect(), theme.background);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.translate(0, -verticalScrollBar()->value());
    const QRectF visibleRect = event->rect().translated(0, verticalScrollBar()->value());
    paintExplanationItems(painter, layout_.cards, visibleRect);
    for (const Row& row : layout_.rows)
        if (row.id == selectedRowId_ || row.id == hoveredRowId_)
            drawCard(painter, row.rect,
                     theme.tintColor(theme.accentColor, row.id == selectedRowId_ ? 0.2 : 0.1),
                     Qt::NoPen, 4);
    paintExplanationItems(painter, layout_.items, visibleRect);
}

void ExplanationView::resizeEvent(QResizeEvent* /*event*/) {
    updateLayout();
}

void ExplanationView::changeEvent(QEvent* event) {
    if (event->type() == QEvent::FontChange || event->type() == QEvent::PaletteChange)
        updateLayout();
    QAbstractScrollArea::changeEvent(event);
}

void ExplanationView::mousePressEvent(QMouseEvent* event) {
    if (const Row* row = findRowAt(event->position());
        row != nullptr && event->button() == Qt::LeftButton)
        selectRow(*row);
}

void ExplanationView::mouseMoveEvent(QMouseEvent* event) {
    setHoveredRow(findRowAt(event->position()));
}

void ExplanationView::keyPressEvent(QKeyEvent* event) {
    if ((event->key() != Qt::Key_Up && event->key() != Qt::Key_Down) || layout_.rows.empty()) {
        QAbstractScrollArea::keyPressEvent(event);
        return;
    }
    auto row = std::ranges::find(layout_.rows, selectedRowId_, &Row::id);
    if (row == layout_.rows.end())
        row = layout_.rows.begin();
    else if (event->key() == Qt::Key_Up && row != layout_.rows.begin())
        --row;
    else if (event->key() == Qt::Key_Down && row + 1 != layout_.rows.end())
        ++row;
    const QRect rowRect = row->rect.toAlignedRect();
    verticalScrollBar()->setValue(
        std::min(rowRect.top(),
                 std::max(verticalScrollBar()->value(), rowRect.bottom() - viewport()->height())));
    selectRow(*row);
}

} // namespace lw
