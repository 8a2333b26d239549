#include "app/window/presentation_mode.h"

#include <QAction>
#include <QApplication>

namespace lw {
namespace {

/// All windows share the application's font, which is large while any of them is presenting.
void changePresentingWindowCount(int change) {
    constexpr double presentationFontScale = 1.5;
    static const QFont normalFont = QApplication::font();
    static int presentingWindowCount = 0;
    presentingWindowCount += change;
    QFont font = normalFont;
    if (presentingWindowCount > 0)
        font.setPointSizeF(normalFont.pointSizeF() * presentationFontScale);
    QApplication::setFont(font);
}

} // namespace

PresentationMode::PresentationMode(const Panes& panes, QAction& timingAction)
    : panes_(panes), timingAction_(timingAction) {}

PresentationMode::~PresentationMode() {
    if (normalState_)
        changePresentingWindowCount(-1);
}

void PresentationMode::setActive(bool isActive) {
    if (isActive && !normalState_) {
        normalState_ = {panes_.workspace->saveLayout(), timingAction_.isChecked()};
        timingAction_.setChecked(false);
        // The normal layout in large type could be wider than the window, so the font is enlarged
        // last.
        panes_.applyPresentationLayout();
        changePresentingWindowCount(1);
    } else if (!isActive && normalState_) {
        changePresentingWindowCount(-1);
        panes_.workspace->restoreLayout(normalState_->layout);
        timingAction_.setChecked(normalState_->isTimingEnabled);
        normalState_.reset();
    }
}

QByteArray PresentationMode::saveNormalLayout() const {
    return normalState_ ? normalState_->layout : panes_.workspace->saveLayout();
}

} // namespace lw
