#pragma once

#include <QTimer>
#include <QWidget>

#include <optional>

class QLabel;
class QSlider;
class QToolButton;

namespace lw {

/// Returns how long playback at normal speed shows each of `pointCount` points.
double computePointMilliseconds(std::size_t pointCount);

/// Steps through the points in order of execution.
class PlaybackBar : public QWidget {
    Q_OBJECT

public:
    explicit PlaybackBar(QWidget* parent = nullptr);

    void setPointCount(std::size_t count);
    /// Moves the playhead to `rank` and pauses.
    void seekTo(std::size_t rank);
    /// Pauses and moves the playhead by `offset`. It wraps around at both ends.
    void stepBy(int offset);
    /// Makes playback at normal speed show every point, however long that takes.
    void enableSingleStepping() { isSingleStepping_ = true; }

    /// A factor; 1 is the normal speed.
    double getSpeed() const { return speed_; }

signals:
    /// `rank` is nullopt at the end, when every point has been executed.
    void playheadMoved(std::optional<std::size_t> rank);

protected:
    void hideEvent(QHideEvent* event) override;
    void changeEvent(QEvent* event) override;

private:
    QToolButton* createSpeedButton();
    void setPlaying(bool isPlaying);
    void updateReadout();

    QToolButton* playButton_;
    QSlider* slider_;
    QLabel* readoutLabel_;
    QTimer frameTimer_;
    double speed_ = 1;
    double pointsPerFrame_ = 1;
    double pendingPoints_ = 0; ///< The fraction of a point that earlier frames left over.
    bool isSingleStepping_ = false;
};

} // namespace lw
