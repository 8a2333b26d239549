// One drag of a row: its drop targets, and the step that each would apply.
#pragma once

#include "model/steps/loop_moves.h"
#include "views/nest/nest_layout.h"

namespace lw {

/// What is known so far about the outcome of a step.
struct StepPreview {
    Legality legality = Legality::Unknown;
    QString explanation;
    QString speedup;
};

/// Keyed by the text of the step.
using StepPreviews = std::map<std::string, StepPreview>;

class NestDrag {
public:
    /// `layout` must outlive the drag.
    NestDrag(const NestLayout& layout, std::size_t row, const std::vector<LoopMove>& moves,
             QPointF startPosition);

    void moveTo(QPointF pointerPosition);

    /// Returns the step that a drop would apply; empty if the row would not move.
    std::string getStep() const;

    void paint(QPainter& painter, const QRectF& visibleRect, const StepPreviews& previews) const;

private:
    struct DropTarget {
        LoopMove move;
        QRectF box;   ///< Has zero height, except for a fusion.
        double snapY; ///< The y coordinate to which the pointer's distance is measured.
    };

    const NestLayout& layout_;
    std::size_t row_;

    QPointF pointerPosition_;
    std::vector<DropTarget> dropTargets_;
    const DropTarget* nearestTarget_ = nullptr;
};

} // namespace lw
