// Builds and lays out the graphs of the dataflow view: the current one, the original, and previews.
#pragma once

#include "app/window/presenters/explanation_presenter.h"
#include "model/formats/common/program_graph.h"
#include "views/dataflow/dataflow_view.h"

namespace lw {

class DataflowPresenter : public QObject {
    Q_OBJECT

public:
    /// `explanationPresenter` supplies the profile for the overlay of time.
    DataflowPresenter(Document& document, const Panes& panes, SchedulePresenter& schedulePresenter,
                      ExplanationPresenter& explanationPresenter);

private:
    void onDocumentChanged();
    void startGraphJob();
    void showUnliftedGraph(const Program& unliftedProgram);
    void clearGraph();
    void replaceGraphWithMessage(const QString& message);
    /// Passes the chosen version of `graphs_` to the view, with times if its overlay needs them.
    void showChosenGraph();
    void startLayoutJob(const SceneRequest& request);
    void startPreviewJob(const std::string& script);

    Document& document_;
    DataflowView& view_;
    ExplanationPresenter& explanationPresenter_;
    std::shared_ptr<const Exploration> exploration_;
    ParameterValues parameters_;
    ProgramGraphs graphs_; ///< Of `exploration_`; empty until they are built.
    GraphVersion version_ = GraphVersion::Current;
    /// The graph that the view was given last, and the total of the times that were added to it.
    std::pair<std::shared_ptr<const DataflowGraph>, std::optional<double>> shownGraphKey_;
    bool showsUnliftedGraph_ = false; ///< The dataflow view shows the file that is being opened.
    LazyViewUpdater graphUpdater_;
    LazyViewUpdater timeUpdater_;
    JobQueue graphQueue_;
    JobQueue layoutQueue_;
    JobQueue previewQueue_;
};

} // namespace lw
