#include "views/iterations/playback_bar.h"

#include "views/common/icons.h"
#include "views/common/widgets.h"

#include <QActionGroup>
#include <QEvent>
#include <QHBoxLayout>
#include <QLabel>
#include <QMenu>
#include <QSlider>
#include <QToolButton>

#include <algorithm>
#include <cmath>
#include <utility>

namespace lw {

double computePointMilliseconds(std::size_t pointCount) {
    constexpr double totalMilliseconds = 10'000;
    constexpr double maxPointMilliseconds = 250;
    return std::min(totalMilliseconds / static_cast<double>(pointCount), maxPointMilliseconds);
}

PlaybackBar::PlaybackBar(QWidget* parent)
    : QWidget(parent),
      playButton_(createIconButton(
          getIcon("play-fill"), "Play",
          "Step through the order of execution, original and current side by side")),
      slider_(new QSlider(Qt::Horizontal)), readoutLabel_(new QLabel) {
    playButton_->setObjectName("play");
    playButton_->setCheckable(true);
    slider_->setObjectName("playhead");
    slider_->setAccessibleName("Playhead");
    slider_->setMaximum(0);
    slider_->setMinimumWidth(60);
    readoutLabel_->setObjectName("playback readout");
    readoutLabel_->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
    const auto createStepButton = [this](const QIcon& icon, const QString& text, int offset) {
        QToolButton* button = createIconButton(icon, text, text);
        button->setAutoRepeat(true);
        connect(button, &QToolButton::clicked, this, [this, offset] { stepBy(offset); });
        return button;
    };
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(createStepButton(getIcon("skip-start-fill"), "Previous instance", -1));
    layout->addWidget(playButton_);
    layout->addWidget(createStepButton(getIcon("skip-end-fill"), "Next instance", 1));
    layout->addSpacing(4);
    layout->addWidget(slider_, 1);
    layout->addSpacing(4);
    layout->addWidget(readoutLabel_);
    layout->addWidget(createSpeedButton());
    connect(playButton_, &QToolButton::toggled, this, &PlaybackBar::setPlaying);
    connect(slider_, &QSlider::sliderPressed, this, [this] { playButton_->setChecked(false); });
    connect(slider_, &QSlider::valueChanged, this, [this](int value) {
        const bool isAtEnd = value == slider_->maximum();
        if (isAtEnd)
            playButton_->setChecked(false);
        updateReadout();
        emit playheadMoved(isAtEnd ? std::nullopt : std::optional<std::size_t>(value));
    });
    connect(&frameTimer_, &QTimer::timeout, this, [this] {
        double wholePoints = 0;
        pendingPoints_ = std::modf(pendingPoints_ + pointsPerFrame_, &wholePoints);
        slider_->setValue(slider_->value() + static_cast<int>(wholePoints));
    });
}

QToolButton* PlaybackBar::createSpeedButton() {
    QToolButton* button = createIconButton({}, "1×", "Playback speed");
    button->setObjectName("speed");
    button->setPopupMode(QToolButton::InstantPopup);
    auto* menu = new QMenu(button);
    auto* group = new QActionGroup(menu);
    for (const double speed : {0.1, 0.25, 0.5, 1.0, 2.0, 4.0}) {
        const QString text = QString("%1×").arg(speed);
        QAction* action = menu->addAction(text, this, [this, button, text, speed] {
            speed_ = speed;
            button->setText(text);
            setPlaying(playButton_->isChecked());
        });
        action->setCheckable(true);
        action->setChecked(speed == speed_);
        group->addAction(action);
    }
    button->setMenu(menu);
    return button;
}

void PlaybackBar::setPointCount(std::size_t count) {
    if (std::cmp_equal(count, slider_->maximum()))
        return;
    slider_->setMaximum(static_cast<int>(count));
    slider_->setValue(slider_->maximum());
    updateReadout();
}

void PlaybackBar::seekTo(std::size_t rank) {
    playButton_->setChecked(false);
    slider_->setValue(static_cast<int>(rank));
}

void PlaybackBar::stepBy(int offset) {
    const int positionCount = slider_->maximum() + 1;
    seekTo((slider_->value() + offset + positionCount) % positionCount);
}

void PlaybackBar::hideEvent(QHideEvent* /*event*/) {
    playButton_->setChecked(false);
}

void PlaybackBar::changeEvent(QEvent* event) {
    if (event->type() == QEvent::FontChange)
        updateReadout();
}

void PlaybackBar::updateReadout() {
    const int count = slider_->maximum();
    const QString format("%1 of %2");
    readoutLabel_->setText(format.arg(std::min(slider_->value() + 1, count)).arg(count));
    // A constant width keeps the slider still under the pointer.
    readoutLabel_->setFixedWidth(fontMetrics().horizontalAdvance(format.arg(count).arg(count)) + 4);
}

void PlaybackBar::setPlaying(bool isPlaying) {
    constexpr double minFrameMilliseconds = 16;
    frameTimer_.stop();
    playButton_->setIcon(isPlaying ? getIcon("pause-fill") : getIcon("play-fill"));
    if (!isPlaying || slider_->maximum() == 0)
        return;
    if (slider_->value() == slider_->maximum())
        slider_->setValue(0);
    const double pointMilliseconds = std::max(computePointMilliseconds(slider_->maximum()),
                                              isSingleStepping_ ? minFrameMilliseconds : 0) /
                                     speed_;
    const double frameMilliseconds = std::max(pointMilliseconds, minFrameMilliseconds);
    pointsPerFrame_ = frameMilliseconds / pointMilliseconds;
    pendingPoints_ = 0;
    frameTimer_.start(static_cast<int>(frameMilliseconds));
}

} // namespace lw
