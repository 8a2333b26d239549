#pragma once

#include "views/common/selection.h"
#include "views/dataflow/dataflow_canvas.h"
#include "views/dataflow/scene_update.h"

#include <array>

class QComboBox;
class QLabel;
class QLineEdit;
class QToolButton;

namespace lw {

class BreadcrumbBar;
class ScopeOutline;
class TableView;

enum class GraphVersion : std::uint8_t { Original, Current };

/// The graph with its search, overlays, outline and properties. It emits layoutRequested and
/// receives each layout through applySceneUpdate.
class DataflowView : public QWidget {
    Q_OBJECT

public:
    explicit DataflowView(QWidget* parent = nullptr);

    /// The nodes that `graph` shares with the previous graph keep their expansion state, their
    /// selection and, as far as possible, their position on screen.
    void setGraph(std::shared_ptr<const DataflowGraph> graph);
    /// `update` must be the result of the latest layoutRequested.
    void applySceneUpdate(const SceneUpdate& update);
    void showMessage(const QString& text);
    void setSelection(const Selection& selection);
    /// Sets the switch between the versions. Nullopt hides it.
    void setVersion(std::optional<GraphVersion> version);

    /// Emits previewRequested if the view is on screen. An empty `script` ends the preview.
    /// `coveredRect` is the part of the screen that a menu hides.
    void previewStep(const std::string& script, const QRect& coveredRect);
    /// Shows `update` until the preview ends.
    void showPreview(const SceneUpdate& update);
    /// The request that would lay out `graph` in place of the one on screen.
    SceneRequest makeSceneRequest(std::shared_ptr<const DataflowGraph> graph) const;

    void clearSearch();

    std::optional<Metric> getMetric() const;
    DataflowCanvas& getCanvas() const { return *canvas_; }
    /// The canvas shows another scene during a preview.
    const std::shared_ptr<const DataflowScene>& getScene() const { return scene_; }

signals:
    void layoutRequested(const lw::SceneRequest& request);
    void previewRequested(const std::string& script);
    void selected(const lw::Selection& selection);
    /// Follows `selected`. The menu is to offer the steps for the selection.
    void menuRequested(QPoint globalPosition);
    void versionChosen(lw::GraphVersion version);
    void metricChanged();

protected:
    bool event(QEvent* event) override;
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    // In dataflow_view_controls.cpp.
    QLayout* makeToolBar();
    QLayout* makePathBar();
    bool handleFindKey(QEvent& event);
    void updateMatches();
    void goToMatch(std::size_t matchIndex);

    const DataflowGraph& getShownGraph() const { return scene_->getGraph(); }
    /// The current item, or its scope if it is an edge.
    std::size_t getCurrentNode() const;
    void requestLayout();
    void requestLayoutIfOutdated();
    void endPreview();
    void toggleNode(std::size_t node);
    void setAllExpanded(bool isExpanded);
    /// Expands the scopes that hide `node`, and scrolls to it.
    void revealNode(std::size_t node);
    void activateNode(std::size_t node);
    void selectItem(GraphItem item, std::optional<std::size_t> dimension);
    void requestMenu(GraphItem item, std::optional<std::size_t> dimension, QPoint globalPosition);
    void carryOverCurrentItem(const SceneUpdate& update);
    void updateHighlightAndProperties();
    void updateNavigation();

    DataflowCanvas* canvas_;
    ScopeOutline* outline_;
    BreadcrumbBar* breadcrumbBar_;
    QLineEdit* searchEdit_;
    QLabel* matchCountLabel_;
    QComboBox* overlayComboBox_;
    std::array<QToolButton*, 2> versionButtons_{}; ///< By GraphVersion.
    TableView* propertyTable_;

    std::shared_ptr<const DataflowGraph> latestGraph_; ///< Its layout may be pending.
    /// All node indices below refer to the graph of this scene.
    std::shared_ptr<const DataflowScene> scene_;
    ExpansionState expansion_;
    // Applied when the layout arrives.
    std::optional<std::size_t> anchorNode_;
    std::optional<std::size_t> scrollTargetNode_;

    std::optional<DataflowCanvas::Viewport> viewportBeforePreview_; ///< Set during a preview.
    std::optional<SceneUpdate> deferredUpdate_; ///< It arrived during the preview.
    QRect coveredRect_;

    Selection selection_;
    GraphItem currentItem_;
    bool isHandlingClick_ = false;
    std::vector<std::size_t> matches_;
    std::size_t matchIndex_ = 0;
};

} // namespace lw
