#pragma once

#include "model/reports/sample_steps.h"
#include "views/iterations/gestures.h"
#include "views/iterations/iteration_diagram.h"

#include <QTimer>
#include <QVariantAnimation>
#include <QWidget>

namespace lw {

/// The iteration diagram on the screen. It handles gestures, zooms and pans, and animates from one
/// sample to the next. Its event handlers for input are in iteration_canvas_input.cpp.
class IterationCanvas : public QWidget {
    Q_OBJECT

public:
    explicit IterationCanvas(QWidget* parent = nullptr);

    /// One sample, or one for each pair of axes.
    void setSamples(std::vector<IterationSample> samples);
    void showMessage(const QString& text);
    void setIterationStyle(const IterationStyle& style);

    /// Shows only the points up to `rank` as executed.
    void setPlayhead(std::optional<std::size_t> rank);
    void setInstanceInfo(const StatementInstance& instance, const std::vector<std::string>& lines);

    /// Gives `statement` the handles, if it is in view. Otherwise the focus statement has them.
    void setSelectedStatement(std::optional<std::size_t> statement);

    /// Answers previewRequested.
    void setScriptOutcome(const std::string& script, ScriptOutcome outcome);

    /// Zooms by `factor` around `center`, which is in the widget's coordinates.
    void zoomBy(double factor, QPointF center);
    /// Shows everything, at the largest scale that allows.
    void fitView();
    /// Like fitView, and also restores the default angles of a 3D diagram.
    void resetView();

    const std::vector<IterationSample>& getSamples() const { return samples_; }
    const IterationScene& getScene() const { return scene_; }
    const std::vector<Panel>& getPanels() const { return scene_.getPanels(); }
    const IterationStyle& getIterationStyle() const { return style_; }
    const QStringList& getInstanceInfo() const { return instanceInfo_; }
    /// The explanation of the handle under the pointer.
    const QStringList& getHandleInfo() const { return handleInfo_; }
    /// The current panel as it is drawn during a drag or an animation.
    const std::optional<Panel>& getMovingPanel() const { return movingPanel_; }
    const std::vector<DependenceArrow>& getMovingArrows() const;
    /// The outcome of releasing the button now. Null until it is known, or if there is no step.
    const ScriptOutcome* findDragOutcome() const;
    bool isAtRest() const { return !movingPanel_; }

    QSize minimumSizeHint() const override { return {160, 90}; }

signals:
    void stepRequested(const std::string& script);
    /// A drag has reached a position at which it would apply `script`.
    void previewRequested(const std::string& script);
    void statementClicked(std::size_t statement);
    void iterationClicked(const lw::StatementInstance& instance);
    void hovered(const lw::StatementInstance& instance);
    /// A panel of the overview was clicked.
    void axesSelected(const std::vector<std::string>& axes);
    /// `sample` is the index of the sample under the pointer, and `point` its nearest point.
    void menuRequested(QPoint globalPosition, std::size_t sample, std::optional<std::size_t> point);
    /// An arrow key was pressed.
    void playbackStepped(int offset);
    void descriptionChanged(const QString& text);

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void changeEvent(QEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void contextMenuEvent(QContextMenuEvent* event) override;
    void leaveEvent(QEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    /// The index of the panel that gestures and animations move.
    static constexpr std::size_t currentPanelIndex = 1;

    struct HoveredPoint {
        std::size_t panelIndex = 0;
        std::size_t pointIndex = 0;
        bool operator==(const HoveredPoint&) const = default;
    };

    struct PressState {
        QPointF position; ///< While the camera moves: where the pointer last was.
        Qt::MouseButton button = Qt::LeftButton;
        bool rotates = false;
        bool isDragging = false;
    };

    struct DragState {
        std::unique_ptr<Gesture> gesture;
        std::string script;
        std::map<std::string, ScriptOutcome> outcomes;
    };

    bool acceptsGestures() const;
    const Panel* findPanelAt(QPointF position) const;
    void rebuildScene();
    void layOutPanels();
    void updateGestureTargets();
    /// Moves the camera, and draws without antialiasing until it has come to rest.
    void setViewpoint(Viewpoint viewpoint);
    void animateFrom(std::vector<QPointF> screenPositions);
    void animateToRest();
    void renderBackground();
    void paintMovingPanel(QPainter& painter, const Panel& panel) const;
    void paintHoveredPoint(QPainter& painter, const HoveredPoint& point) const;

    void updateHover(QPointF position, Qt::KeyboardModifiers modifiers);
    void clearHover();
    void moveGesture(QPointF position);
    void showDragOutcome();
    void endGesture();
    void handleClick(QPointF position, Qt::KeyboardModifiers modifiers);

    Theme theme_;
    IterationStyle style_;
    std::vector<IterationSample> samples_;
    IterationScene scene_;
    QString message_;
    std::optional<std::size_t> playhead_;
    std::optional<std::size_t> selectedStatement_;
    GestureTargets targets_;

    std::optional<QPointF> hoverPosition_;
    std::optional<HoveredPoint> hoveredPoint_;
    QStringList instanceInfo_;
    QStringList handleInfo_;

    /// Everything except the points and the moving panel. Null when it is out of date.
    QPixmap backgroundCache_;
    bool isBackgroundForMotion_ = false;
    QTimer cameraTimer_; ///< Active while the camera counts as moving.

    std::optional<PressState> pressState_;
    DragState dragState_;
    /// To be laid out once the gesture ends.
    std::optional<std::vector<IterationSample>> pendingSamples_;
    std::optional<Panel> movingPanel_;
    /// The arrows of the moving panel, if the script of a drag has changed their colours.
    std::optional<std::vector<DependenceArrow>> previewArrows_;
    std::vector<QPointF> animationStartPositions_;
    QVariantAnimation animation_;
    QTimer revertTimer_; ///< Moves the points back if a gesture's step yields no new sample.
};

} // namespace lw
