#include "views/dataflow/minimap.h"

#include "views/dataflow/node_shapes.h"

#include <QMouseEvent>
#include <QPainter>

namespace lw {

Minimap::Minimap(QWidget* parent) : QWidget(parent) {
    setAccessibleName("Minimap");
    setCursor(Qt::PointingHandCursor);
    hide();
}

void Minimap::setScene(std::shared_ptr<const DataflowScene> scene) {
    scene_ = std::move(scene);
    overview_ = {};
}

void Minimap::setVisibleRect(const QRectF& visibleRect) {
    visibleRect_ = visibleRect;
    if (scene_) {
        const QSizeF maxSize =
            (QSizeF(8, 9) * fontMetrics().height()).boundedTo(parentWidget()->size() * 0.4);
        // A very long graph is stretched in the other direction, or it would be too thin to see.
        resize(scene_->getSize()
                   .scaled(maxSize, Qt::KeepAspectRatio)
                   .expandedTo(maxSize / 4)
                   .toSize());
    }
    setVisible(scene_ &&
               !visibleRect.adjusted(-1, -1, 1, 1).contains(QRectF({}, scene_->getSize())));
    update();
}

void Minimap::paintEvent(QPaintEvent* /*event*/) {
    const Theme theme(palette());
    if (overview_.size() != size() * devicePixelRatioF())
        overview_ = renderOverview(theme);
    QPainter painter(this);
    painter.drawPixmap(0, 0, overview_);
    const QRectF innerRect = QRectF(rect()).adjusted(0, 0, -1, -1);
    painter.setPen(theme.mutedText);
    painter.drawRect(innerRect);
    painter.setPen(QPen(theme.accentColor, 2));
    painter.drawRect(getSceneTransform().mapRect(visibleRect_) & innerRect);
}

void Minimap::changeEvent(QEvent* /*event*/) {
    overview_ = {};
}

void Minimap::mousePressEvent(QMouseEvent* event) {
    mouseMoveEvent(event);
}

void Minimap::mouseMoveEvent(QMouseEvent* event) {
    if (event->buttons().testFlag(Qt::LeftButton))
        emit centerRequested(getSceneTransform().inverted().map(event->position()));
}

QTransform Minimap::getSceneTransform() const {
    return QTransform::fromScale(width() / scene_->getSize().width(),
                                 height() / scene_->getSize().height());
}

QPixmap Minimap::renderOverview(const Theme& theme) const {
    QPixmap pixmap(size() * devicePixelRatioF());
    pixmap.setDevicePixelRatio(devicePixelRatioF());
    pixmap.fill(theme.background);
    QPainter painter(&pixmap);
    const QTransform transform = getSceneTransform();
    for (std::vector worklist = scene_->getGraph().nodes.front().children; !worklist.empty();) {
        const DataflowNode& node = scene_->getGraph().nodes[worklist.back()];
        const PlacedNode& placedNode = scene_->getNode(worklist.back());
        worklist.pop_back();
        const QRectF box = transform.mapRect(placedNode.box);
        const bool showsChildren = placedNode.isExpanded && std::min(box.width(), box.height()) > 3;
        QColor color = node.unsupportedReason.empty() ? theme.text : theme.unknownColor;
        const std::optional<NodeMark> mark = getNodeMark(node, showsChildren);
        if (mark)
            color = getMarkColor(*mark, theme);
        color.setAlpha((showsChildren ? 16 : 90) * (mark ? 2 : 1));
        painter.fillRect(box, color);
        if (showsChildren)
            worklist.append_range(node.children);
    }
    return pixmap;
}

} // namespace lw
