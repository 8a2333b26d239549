#include "views/nest/nest_drag.h"

#include "views/common/drawing.h"

#include <array>
#include <cmath>
#include <ranges>

namespace lw {

namespace {

struct DropTargetStyle {
    QColor color;
    QString label;
};

DropTargetStyle getDropTargetStyle(const LoopMove& move, const StepPreviews& previews,
                                   const Theme& theme) {
    const QString prefix = move.kind == LoopMove::Kind::Fuse ? "fuse " : "";
    const auto it = previews.find(move.step);
    if (it == previews.end())
        return {theme.mutedText, prefix + "checking…"};
    const StepPreview& preview = it->second;
    const std::array<const char*, 3> legalitySymbols{"✓ ", "✗ ", "? "};
    return {
        theme.getLegalityColor(preview.legality),
        prefix + legalitySymbols[static_cast<std::size_t>(preview.legality)] +
            (preview.speedup.isEmpty() ? toQString(toString(preview.legality)) : preview.speedup)};
}

} // namespace

NestDrag::NestDrag(const NestLayout& layout, std::size_t row, const std::vector<LoopMove>& moves,
                   QPointF startPosition)
    : layout_(layout), row_(row), pointerPosition_(startPosition) {
    constexpr double halfGap = 2;
    // A drop on a row, rather than exactly in the gap, refers to that row.
    constexpr double rowInset = 7;
    for (const LoopMove& move : moves) {
        const std::size_t targetRow = layout.findRowByNode(move.target).value_or(row);
        if (layout.isHidden(targetRow))
            continue;
        const QRectF box = move.kind == LoopMove::Kind::After ? layout.getSubtreeRect(targetRow)
                                                              : layout.getRowRect(targetRow);
        const auto makeLineRect = [&](double y) { return QRectF(box.left(), y, box.width(), 0); };
        if (move.kind == LoopMove::Kind::Fuse)
            dropTargets_.push_back({move, box, box.center().y()});
        else if (move.kind == LoopMove::Kind::Outward || move.kind == LoopMove::Kind::Before)
            dropTargets_.push_back({move, makeLineRect(box.top() - halfGap),
                                    box.top() + (layout.getRows()[targetRow].isLoop &&
                                                         move.kind == LoopMove::Kind::Before
                                                     ? -halfGap
                                                     : rowInset)});
        else
            dropTargets_.push_back(
                {move, makeLineRect(box.bottom() + halfGap), box.bottom() - rowInset});
    }
}

void NestDrag::moveTo(QPointF pointerPosition) {
    pointerPosition_ = pointerPosition;
    nearestTarget_ = nullptr;
    constexpr double maxHorizontalDistance = 60;
    if (pointerPosition.x() < -maxHorizontalDistance ||
        pointerPosition.x() > layout_.getSize().width() + maxHorizontalDistance)
        return;
    double minDistance = std::abs(pointerPosition.y() - layout_.getRowRect(row_).center().y());
    for (const DropTarget& dropTarget : dropTargets_)
        if (const double distance = std::abs(pointerPosition.y() - dropTarget.snapY);
            distance < minDistance) {
            minDistance = distance;
            nearestTarget_ = &dropTarget;
        }
}

std::string NestDrag::getStep() const {
    return nearestTarget_ != nullptr ? nearestTarget_->move.step : "";
}

void NestDrag::paint(QPainter& painter, const QRectF& visibleRect,
                     const StepPreviews& previews) const {
    const Theme& theme = layout_.getTheme();
    const double badgeHeight = getBadgeSize(theme, {}).height();
    auto visibleTargets =
        dropTargets_ | std::views::filter([&](const DropTarget& dropTarget) {
            return dropTarget.box.adjusted(0, -badgeHeight, 0, badgeHeight).intersects(visibleRect);
        });
    for (const DropTarget& dropTarget : visibleTargets) {
        const bool isNearest = &dropTarget == nearestTarget_;
        painter.setPen(QPen(getDropTargetStyle(dropTarget.move, previews, theme).color,
                            isNearest ? 3 : 1.2, isNearest ? Qt::SolidLine : Qt::DashLine,
                            Qt::RoundCap));
        painter.setBrush(Qt::NoBrush);
        if (dropTarget.move.kind == LoopMove::Kind::Fuse)
            painter.drawRoundedRect(dropTarget.box, 5, 5);
        else
            painter.drawLine(dropTarget.box.topLeft(), dropTarget.box.topRight());
    }
    // Only the name follows the pointer, so that the rows stay readable.
    const OutlineRow& row = layout_.getRows()[row_];
    drawBadge(painter, theme, pointerPosition_ - QPointF(4, 0),
              (row.isLoop ? "for " : "") + toQString(row.name), theme.accentColor, true);
    for (const DropTarget& dropTarget : visibleTargets) {
        const DropTargetStyle style = getDropTargetStyle(dropTarget.move, previews, theme);
        // The badge of a fusion is inset so that it does not overlap those in the gaps above and
        // below.
        const double inset = dropTarget.move.kind == LoopMove::Kind::Fuse
                                 ? getBadgeSize(theme, "✗ illegal ").width()
                                 : 0;
        drawBadge(painter, theme, {dropTarget.box.right() - inset, dropTarget.box.center().y()},
                  style.label, style.color, &dropTarget == nearestTarget_);
    }
}

} // namespace lw
