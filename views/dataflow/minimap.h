#pragma once

#include "views/dataflow/dataflow_scene.h"

#include <QWidget>

namespace lw {

/// A thumbnail of the scene, with a frame around the visible area. Click or drag to pan.
class Minimap : public QWidget {
    Q_OBJECT

public:
    explicit Minimap(QWidget* parent);

    void setScene(std::shared_ptr<const DataflowScene> scene);

    /// Hides the minimap if `visibleRect` contains the whole scene.
    void setVisibleRect(const QRectF& visibleRect);

signals:
    void centerRequested(QPointF scenePosition);

protected:
    void paintEvent(QPaintEvent* event) override;
    void changeEvent(QEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;

private:
    QTransform getSceneTransform() const;
    QPixmap renderOverview(const Theme& theme) const;

    std::shared_ptr<const DataflowScene> scene_;
    QRectF visibleRect_;
    QPixmap overview_;
};

} // namespace lw
