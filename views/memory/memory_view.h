#pragma once

#include "views/memory/memory_scene.h"

#include <QWidget>

class QBoxLayout;
class QComboBox;
class QScrollArea;
class QSpinBox;
class QTabWidget;

namespace lw {

class Banner;
class ChartPane;
class PlaybackBar;

/// A bottleneck banner above four tabs. The view publishes a request for the iterations to draw,
/// and receives its data through the setters.
class MemoryView : public QWidget {
    Q_OBJECT

public:
    explicit MemoryView(QWidget* parent = nullptr);

    const MemoryScene& getScene() const { return scene_; }
    const TraceRequest& getRequest() const { return request_; }

    /// Discards the settings for the previous kernel.
    void resetRequest();

    /// Each of these removes its data and shows `message` instead.
    void clearTrace(const QString& message);
    void clearReport(const QString& message);
    void clearBottleneck(const QString& message);
    void clearRoofline(const QString& message);

    void setTrace(std::shared_ptr<const AccessTrace> trace);
    void setReports(SharedReport report, SharedReport originalReport);
    void setBottleneck(const Bottleneck& bottleneck);
    void setRoofline(Roofline roofline);
    void setSelection(const Selection& selection);

    /// Moves the playhead to `instance`, once the trace contains it.
    void showIteration(const StatementInstance& instance);

signals:
    void requestChanged();
    void selected(const lw::Selection& selection);
    void stepRequested(const std::string& script);
    void searchRequested();
    void descriptionChanged(const QString& text);

protected:
    void resizeEvent(QResizeEvent* event) override;
    void changeEvent(QEvent* event) override;

private:
    QWidget* makeArraysPage();
    void updateBannerHeight();
    bool seekToInstance(const StatementInstance& instance);
    void fillHighlightComboBox();
    void showGrids();
    void showReports();
    void onGridHovered(QPointF position);
    void onGridClicked(QPointF position);

    MemoryScene scene_;
    TraceRequest request_;
    std::optional<StatementInstance> pendingSeek_;
    std::vector<Selection> highlightSelections_; ///< One per entry of `highlightComboBox_`.
    Banner* bottleneckBanner_;
    QScrollArea* bannerArea_;
    QTabWidget* tabWidget_;
    ChartPane* gridsPane_;
    ChartPane* loopsPane_;
    ChartPane* reusePane_;
    ChartPane* rooflinePane_;
    QComboBox* highlightComboBox_;
    QSpinBox* extentSpinBox_;
    PlaybackBar* playbackBar_;
    QBoxLayout* toolRow_;
};

} // namespace lw
