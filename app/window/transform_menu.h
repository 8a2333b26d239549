#pragma once

#include "app/window/document/job_queue.h"
#include "app/window/presenters/schedule_presenter.h"

#include <QMenu>

namespace lw {

class RowMenu;
struct FastMathOption;
struct StepDefinition;
struct StepMenuEntry;
struct StepSelection;

/// A menu with one action for each step on the selection. It also opens the loop nest's context
/// menu, which repeats the actions that were appended to this one if a loop is selected.
class TransformMenu : public QMenu {
    Q_OBJECT

public:
    TransformMenu(Document& document, const Panes& panes,
                  const SchedulePresenter& schedulePresenter, QWidget* window);

    void showEditDialog(std::size_t nodeIndex);
    void showRenameDialog(std::size_t nodeIndex);

signals:
    void stepRejected(const QString& reason);

private:
    struct StepAction {
        QString title;    ///< If it ends in "…", a dialog opens first.
        QString helpText; ///< Its first line is the status tip.
        /// Returns an empty string if the step does not apply to the selection.
        std::function<std::string(const StepSelection&)> suggestStep;
    };

    void addMenuEntry(QMenu& menu, const StepDefinition& definition, const StepMenuEntry& entry);
    QAction* addStepAction(QMenu& menu, const StepAction& stepAction,
                           const QKeySequence& shortcut = {});
    void addFastMathAction(const QString& title, const std::string& helpText,
                           const FastMathOption& option);
    void disableInapplicableActions();
    void enableAllActions();
    /// Returns a function that suggests the script of `stepAction` for a copy of the current
    /// selection. It calls isl, so it must not run on the GUI thread.
    std::function<std::string()> bindSuggester(const StepAction& stepAction) const;
    StepSelection getStepSelection() const;
    void triggerStep(const StepAction& stepAction);
    void showStepDialog(const QString& title, const QString& helpText, const std::string& script);
    void createFoldActions();
    void showRowMenu(QPoint globalPosition);

    Document& document_;
    const SchedulePresenter& schedulePresenter_;
    std::vector<std::pair<QAction*, StepAction>> stepActions_;
    QAction* bodyAction_ = nullptr;
    NestView& nestView_;
    RowMenu* rowMenu_;
    QAction* foldAction_ = nullptr;
    QList<QAction*> globalFoldActions_;
    JobQueue jobQueue_;
};

} // namespace lw
