#pragma once

#include "views/dataflow/scene_legend.h"
#include "views/dataflow/scene_painter.h"

#include <QWidget>

namespace lw {

class Minimap;

/// Shows a scene. Drag or scroll to pan, Ctrl+wheel to zoom, F to fit and 1 for actual size.
class DataflowCanvas : public QWidget {
    Q_OBJECT

public:
    explicit DataflowCanvas(QWidget* parent = nullptr);

    struct Viewport {
        double scale = 1;
        QPointF offset;
        bool wasMoved = false; ///< The user has panned or zoomed since the scene was fitted.
    };

    /// Fits `scene`, unless the previous one was moved or only partly visible. In that case the
    /// viewport moves by `sceneShift`, in the scene's coordinates.
    void setScene(std::shared_ptr<const DataflowScene> scene, QPointF sceneShift);
    void setScene(std::shared_ptr<const DataflowScene> scene, const Viewport& viewport);
    void showMessage(const QString& text);
    void setHighlight(SceneHighlight highlight);
    void setOverlayNote(const QString& note);

    /// Scrolls the header of `node`, which must be visible, into view at a readable scale.
    void scrollToNode(std::size_t node);
    /// Zooms out and pans as little as possible to show `sceneRect` in the leftmost `freeWidth`
    /// pixels. If it would be unreadable, only its top is shown.
    void revealRect(const QRectF& sceneRect, double freeWidth);
    void fitScene();
    void zoomBy(double factor, QPointF zoomCenter);
    void panBy(QPointF delta);

    const std::shared_ptr<const DataflowScene>& getScene() const { return scene_; }
    const SceneHighlight& getHighlight() const { return highlight_; }
    const SceneLegend& getLegend() const { return legend_; }
    const QString& getOverlayNote() const { return overlayNote_; }
    Viewport getViewport() const { return {scale_, offset_, wasMoved_}; }
    QPointF toScreen(QPointF scenePosition) const { return scenePosition * scale_ + offset_; }
    QRectF getVisibleRect() const { return {toScene({}), QSizeF(size()) / scale_}; }

signals:
    void itemClicked(lw::GraphItem item, std::optional<std::size_t> dimension);
    void menuRequested(lw::GraphItem item, std::optional<std::size_t> dimension,
                       QPoint globalPosition, bool isFromKeyboard);
    void viewChanged();
    void nodeToggled(std::size_t node);
    void stepRequested(const std::string& step);

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void contextMenuEvent(QContextMenuEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    struct HitTestResult {
        GraphItem item;
        std::optional<std::size_t> dimension;
        bool isToggle = false;
    };
    struct PressState {
        HitTestResult hit;
        QPointF startPosition;
        bool isDragging = false;
    };

    QPointF toScene(QPointF position) const { return (position - offset_) / scale_; }
    HitTestResult performHitTest(QPointF position) const;
    bool isMovable(const HitTestResult& hit) const;
    std::size_t findDropIndex(std::size_t node) const;
    void updateHover(const HitTestResult& hit);
    void replaceScene(std::shared_ptr<const DataflowScene> scene);
    void resumeDrag(const DataflowScene* previousScene);
    void updateLegend();
    double getGraphHeight() const { return height() - legend_.getHeight(); }
    double computeFittingScale() const;
    void fitSceneIfReadable();
    void showSceneAtScale(double scale);
    void onViewChanged();
    void paintDraggedDimension(QPainter& painter, const Theme& theme) const;

    std::shared_ptr<const DataflowScene> scene_;
    SceneHighlight highlight_;
    Minimap* minimap_;
    SceneLegend legend_;
    QString overlayNote_;
    QString message_;
    double scale_ = 1;
    QPointF offset_;
    QPointF pointerPosition_;
    std::optional<PressState> pressState_;
    GraphItem hoveredEdge_;
    bool wasMoved_ = false;
};

} // namespace lw
