// Large type, few panes and no timing, for a projector.
#pragma once

#include "app/window/presenters/panes.h"

#include <QFont>

#include <optional>

class QAction;

namespace lw {

class PresentationMode {
public:
    /// `timingAction` is the checkable action that enables timing.
    PresentationMode(const Panes& panes, QAction& timingAction);
    PresentationMode(const PresentationMode&) = delete;
    PresentationMode& operator=(const PresentationMode&) = delete;
    ~PresentationMode();

    /// Leaving the mode restores the font, the layout and the timing from before it.
    void setActive(bool isActive);

    /// The layout that the window has outside this mode.
    QByteArray saveNormalLayout() const;

private:
    struct NormalState {
        QByteArray layout;
        bool isTimingEnabled = true;
    };

    const Panes& panes_;
    QAction& timingAction_;
    std::optional<NormalState> normalState_;
};

} // namespace lw
