#pragma once

#include "views/memory/paint_context.h"

#include <QAbstractScrollArea>

namespace lw {

/// Shows a chart, which scrolls if it is taller than the viewport.
class ChartPane : public QAbstractScrollArea {
    Q_OBJECT

public:
    explicit ChartPane(const QString& name);

    void setChart(Chart chart);
    /// Shows `text` instead of the chart.
    void showMessage(const QString& text);
    const QString& getMessage() const { return message_; }

    /// Returns the hotspots of the last paint, in chart coordinates.
    const std::vector<Hotspot>& getHotspots() const { return hotspots_; }
    QSizeF getAvailableSize() const { return viewport()->size(); }

    QSize minimumSizeHint() const override { return {200, 60}; }

signals:
    void selected(const lw::Selection& selection);
    /// In the chart's coordinates.
    void clicked(QPointF position);
    void hovered(QPointF position);

protected:
    void paintEvent(QPaintEvent* event) override;
    void changeEvent(QEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    bool viewportEvent(QEvent* event) override;

private:
    void updateScrollBar();
    QPointF mapToChart(QPointF position) const;
    const Hotspot* findHotspotAt(QPointF position) const;

    Chart chart_;
    QString message_;
    std::vector<Hotspot> hotspots_;
};

} // namespace lw
