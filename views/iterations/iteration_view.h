#pragma once

#include "views/common/selection.h"
#include "views/iterations/iteration_canvas.h"

class QComboBox;
class QMenu;
class QSpinBox;
class QToolBar;

namespace lw {

class IterationMenu;
class PlaybackBar;
class WindowControls;

/// The iteration diagram with its controls. It publishes a request, and receives the samples
/// through setSamples.
class IterationView : public QWidget {
    Q_OBJECT

public:
    explicit IterationView(QWidget* parent = nullptr);

    IterationCanvas& getCanvas() const { return *canvas_; }
    IterationMenu& getContextMenu() const { return *contextMenu_; }
    const SampleRequest& getRequest() const;
    bool showsAllPairs() const;

    /// Discards the settings for the previous file.
    void resetRequest();
    void setSamples(std::vector<IterationSample> samples);
    void setSelection(const Selection& selection);

    /// Brings `violation` into view or, without one, restores the previous window.
    void showViolation(const Kernel& kernel, const std::optional<ViolatedDependence>& violation);

signals:
    void requestChanged();
    /// The context menu needs the verdict of each of `scripts` on `variant`.
    void stepChecksRequested(const lw::Variant& variant, const std::vector<std::string>& scripts);
    void diagramExportRequested(const QString& name, const lw::Diagram& diagram);
    void animationExportRequested(const lw::Animation& animation);

protected:
    void resizeEvent(QResizeEvent* event) override;
    void changeEvent(QEvent* event) override;

private:
    using RequestEdit = std::function<void(SampleRequest&)>;

    void addWindowWidgets();
    void addStyleMenus();
    void addViewActions();
    QLayout* createPlaybackRow();
    void connectContextMenu();
    void requestAnimationExport();
    void updateControlSizes();

    /// Edits the user's request and those that override it, so that the edit outlasts them.
    void editAllRequests(const RequestEdit& edit);
    /// Edits only the request that getRequest returns.
    void editActiveRequest(const RequestEdit& edit);
    /// Returns the user's request, to be overridden. It prefers the axes that are shown.
    SampleRequest deriveRequest() const;
    void chooseAxes(const std::vector<std::string>& axes);
    void onAxisSelected(std::size_t axis);
    void fillArrowMenu();
    void updateStyle(const std::function<void(IterationStyle&)>& applyChange);

    IterationCanvas* canvas_;
    QToolBar* toolBar_;
    WindowControls* windowControls_;
    PlaybackBar* playbackBar_;
    QComboBox* projectionComboBox_;
    std::array<QComboBox*, 3> axisComboBoxes_{};
    std::array<QAction*, 3> axisActions_{};
    QSpinBox* extentSpinBox_;
    QMenu* arrowMenu_;
    QAction* controlsAction_ = nullptr;
    bool hasToggledControls_ = false;
    IterationMenu* contextMenu_ = nullptr;

    SampleRequest userRequest_;
    std::optional<SampleRequest> violationRequest_;  ///< Overrides `userRequest_`.
    std::optional<SampleRequest> dependenceRequest_; ///< Overrides both.
    std::vector<Dependence> selectedDependences_;
    /// Those of the sample, or those just chosen if their sample has not arrived yet.
    std::vector<std::string> shownAxes_;
};

} // namespace lw
