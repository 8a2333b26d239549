// Dragging in the iteration diagram. A gesture moves points on the screen and produces a step,
// which the model applies.
#pragma once

#include "views/iterations/drag_handles.h"

#include <memory>

namespace lw {

class Gesture {
public:
    virtual ~Gesture() = default;

    void moveTo(QPointF pointerPosition) { pointerPosition_ = pointerPosition; }

    /// Returns where `point` is drawn during the drag.
    virtual QPointF getPreviewPosition(std::size_t point) const = 0;

    /// Returns the steps that releasing the button would apply; empty if there are none.
    virtual std::string getScript() const = 0;

    /// Returns instructions for the user, for when there is no step yet.
    virtual QString getHint() const = 0;

    /// Returns what the handle under the pointer does, in a word; empty if there is no handle.
    virtual QString getHandleName() const { return {}; }

    virtual Qt::CursorShape getCursorShape() const = 0;

    /// Returns the rectangle to draw; empty if the gesture has none.
    virtual QRectF getRubberBand() const { return {}; }

protected:
    QPointF pointerPosition_;
};

/// The statements that a gesture acts on.
struct GestureTargets {
    std::size_t statement = 0; ///< The one that has handles.
    DragHandles handles;
    std::set<std::size_t> group; ///< Shifting one of these shifts them all.
};

/// Returns the point of `panel` that is nearest to `position`, among those of `statement` if set.
std::optional<std::size_t> findNearestPoint(const Panel& panel, QPointF position,
                                            std::optional<std::size_t> statement = {});

/// Returns the gesture that a press at `position` in the 2D panel of the current schedule starts,
/// or null. `panel` must outlive the gesture.
std::unique_ptr<Gesture> createGesture(const Panel& panel, const GestureTargets& targets,
                                       QPointF position, bool forcesTiling);

} // namespace lw
