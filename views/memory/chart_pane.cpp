#include "views/memory/chart_pane.h"

#include <QMouseEvent>
#include <QScrollBar>
#include <QToolTip>

#include <algorithm>
#include <cmath>

namespace lw {

ChartPane::ChartPane(const QString& name) {
    setObjectName(name);
    setAccessibleName(name);
    setFrameShape(QFrame::NoFrame);
    viewport()->setMouseTracking(true);
    verticalScrollBar()->setSingleStep(20);
}

void ChartPane::setChart(Chart chart) {
    chart_ = std::move(chart);
    message_.clear();
    hotspots_.clear();
    updateScrollBar();
    viewport()->update();
}

void ChartPane::showMessage(const QString& text) {
    setChart({});
    message_ = text;
}

void ChartPane::updateScrollBar() {
    // Measure as if the scroll bar were visible; otherwise showing it could make it unnecessary.
    const QSizeF sizeWithScrollBar(width() - verticalScrollBar()->sizeHint().width(), height());
    const double requiredHeight =
        chart_ ? measureChartHeight(chart_, Theme(palette()), sizeWithScrollBar) : 0;
    verticalScrollBar()->setPageStep(height());
    verticalScrollBar()->setRange(
        0, std::max(0, static_cast<int>(std::floor(requiredHeight)) - height()));
}

void ChartPane::paintEvent(QPaintEvent* /*event*/) {
    const Theme theme(palette());
    QPainter painter(viewport());
    painter.setRenderHint(QPainter::Antialiasing);
    if (!chart_) {
        painter.setPen(theme.mutedText);
        painter.drawText(viewport()->rect().adjusted(20, 0, -20, 0),
                         Qt::AlignCenter | Qt::TextWordWrap, message_);
        return;
    }
    painter.translate(-mapToChart({}));
    PaintContext context{painter, theme, getAvailableSize(),
                         QRectF(mapToChart({}), getAvailableSize())};
    chart_(context);
    hotspots_ = std::move(context.hotspots);
}

void ChartPane::changeEvent(QEvent* event) {
    QAbstractScrollArea::changeEvent(event);
    if (event->type() == QEvent::FontChange)
        updateScrollBar();
}

void ChartPane::resizeEvent(QResizeEvent* /*event*/) {
    updateScrollBar();
}

QPointF ChartPane::mapToChart(QPointF position) const {
    return position + QPointF(0, verticalScrollBar()->value());
}

const Hotspot* ChartPane::findHotspotAt(QPointF position) const {
    const auto it = std::ranges::find_if(hotspots_, [&](const Hotspot& hotspot) {
        return hotspot.box.contains(mapToChart(position));
    });
    return it == hotspots_.end() ? nullptr : &*it;
}

void ChartPane::mouseMoveEvent(QMouseEvent* event) {
    const Hotspot* hotspot = findHotspotAt(event->position());
    viewport()->setCursor(hotspot != nullptr && hotspot->selection ? Qt::PointingHandCursor
                                                                   : Qt::ArrowCursor);
    emit hovered(mapToChart(event->position()));
}

void ChartPane::mouseReleaseEvent(QMouseEvent* event) {
    if (event->button() != Qt::LeftButton)
        return;
    const Hotspot* hotspot = findHotspotAt(event->position());
    if (const std::optional<Selection> selection =
            hotspot != nullptr ? hotspot->selection : std::nullopt)
        emit selected(*selection);
    else
        emit clicked(mapToChart(event->position()));
}

bool ChartPane::viewportEvent(QEvent* event) {
    if (event->type() == QEvent::Leave)
        emit hovered({-1, -1});
    if (event->type() != QEvent::ToolTip)
        return QAbstractScrollArea::viewportEvent(event);
    const auto* helpEvent = static_cast<QHelpEvent*>(event);
    const Hotspot* hotspot = findHotspotAt(helpEvent->pos());
    QToolTip::showText(helpEvent->globalPos(),
                       hotspot != nullptr ? escapeTooltip(hotspot->tooltip) : QString(), this);
    return true;
}

} // namespace lw
