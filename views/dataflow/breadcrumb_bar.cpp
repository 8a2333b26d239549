#include "views/dataflow/breadcrumb_bar.h"

#include "model/dataflow/inspection.h"
#include "views/common/drawing.h"

#include <QMenu>
#include <QMouseEvent>

#include <algorithm>
#include <utility>

namespace lw {

BreadcrumbBar::BreadcrumbBar() {
    setAccessibleName("Path");
    setAttribute(Qt::WA_Hover);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
}

void BreadcrumbBar::setPath(const DataflowGraph* graph, std::size_t node) {
    constexpr qsizetype maxLength = 32;
    std::vector<Crumb> crumbs;
    QStringList names;
    for (; graph != nullptr; node = graph->nodes[node].parent) {
        QString text = toQString(formatNodeName(graph->nodes[node]));
        if (text.isEmpty())
            text = node == DataflowGraph::root ? "Graph" : "unnamed";
        names.prepend(text.left(8 * maxLength));
        crumbs.emplace_back(node, text.size() > maxLength ? text.left(maxLength - 1) + u'…' : text);
        if (node == DataflowGraph::root)
            break;
    }
    std::ranges::reverse(crumbs);
    if (crumbs == crumbs_)
        return;
    crumbs_ = std::move(crumbs);
    setToolTip(escapeTooltip(names.join(" › ")));
    update();
}

QSize BreadcrumbBar::sizeHint() const {
    return {0, fontMetrics().height() * 4 / 3};
}

/// Includes the padding, but not the separator.
double BreadcrumbBar::measureCrumb(const QString& text) const {
    return getTextWidth(font(), text) + fontMetrics().height() / 2.0;
}

std::size_t BreadcrumbBar::countHiddenCrumbs() const {
    const double separatorWidth = getTextWidth(font(), "›");
    double totalWidth = -separatorWidth;
    for (const Crumb& crumb : crumbs_)
        totalWidth += measureCrumb(crumb.text) + separatorWidth;
    std::size_t hiddenCount = 0;
    for (; totalWidth > width() && hiddenCount + 1 < crumbs_.size(); ++hiddenCount)
        totalWidth -= measureCrumb(crumbs_[hiddenCount].text) +
                      (hiddenCount == 0 ? -measureCrumb("…") : separatorWidth);
    return hiddenCount;
}

std::vector<QRectF> BreadcrumbBar::computeCrumbRects() const {
    const std::size_t hiddenCount = countHiddenCrumbs();
    std::vector<QRectF> rects(crumbs_.size());
    double left = 0;
    for (std::size_t index = std::max(hiddenCount, 1UZ) - 1; index < crumbs_.size(); ++index) {
        const double crumbWidth = measureCrumb(index < hiddenCount ? "…" : crumbs_[index].text);
        rects[index] = QRectF(left, 0, crumbWidth, height()) & QRectF(rect());
        left += crumbWidth + getTextWidth(font(), "›");
    }
    return rects;
}

bool BreadcrumbBar::event(QEvent* event) {
    if (event->type() == QEvent::HoverMove)
        update();
    return QWidget::event(event);
}

void BreadcrumbBar::paintEvent(QPaintEvent* /*event*/) {
    const Theme theme(palette());
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    const std::size_t hiddenCount = countHiddenCrumbs();
    const std::vector<QRectF> rects = computeCrumbRects();
    for (std::size_t index = 0; index < rects.size(); ++index) {
        const QRectF& box = rects[index];
        if (box.isEmpty())
            continue;
        if (underMouse() && box.contains(mapFromGlobal(QCursor::pos())))
            drawCard(painter, box, theme.lineColor, Qt::NoPen, 3);
        const bool isLast = index + 1 == rects.size();
        drawTextLine(painter, box, index < hiddenCount ? "…" : crumbs_[index].text, font(),
                     isLast ? theme.text : theme.accentColor, Qt::AlignHCenter);
        if (!isLast)
            drawTextLine(painter, QRectF(box.topRight(), QSizeF(height(), height())), "›", font(),
                         theme.mutedText);
    }
}

void BreadcrumbBar::mousePressEvent(QMouseEvent* event) {
    const std::vector<QRectF> rects = computeCrumbRects();
    const auto hit = std::ranges::find_if(
        rects, [&](const QRectF& box) { return box.contains(event->position()); });
    if (hit == rects.end() || event->button() != Qt::LeftButton)
        return;
    const std::size_t hiddenCount = countHiddenCrumbs();
    if (const std::size_t index = hit - rects.begin(); index >= hiddenCount) {
        emit nodeActivated(crumbs_[index].node);
        return;
    }
    auto* menu = new QMenu(this);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    for (std::size_t index = 0; index < hiddenCount; ++index)
        menu->addAction(escapeMnemonics(crumbs_[index].text), this,
                        [this, index, crumb = crumbs_[index]] {
                            // The graph may have been replaced while the menu was open.
                            if (index < crumbs_.size() && crumbs_[index] == crumb)
                                emit nodeActivated(crumb.node);
                        });
    menu->popup(mapToGlobal(hit->bottomLeft().toPoint()));
}

} // namespace lw
