#pragma once

#include "app/window/document/job_queue.h"
#include "model/steps/step_definition.h"
#include "model/steps/step_proposals.h"

#include <QMenu>
#include <QTimer>

namespace lw {

/// The context menu of the loop nest and of the dataflow graph: the steps that apply to one loop or
/// statement, each with its verdict. All analysis runs in the background, and the verdicts are
/// filled in while the menu is open.
class RowMenu : public QMenu {
    Q_OBJECT

public:
    explicit RowMenu(QWidget* parent);

    /// Opens at `globalPosition` as soon as the steps for `selection` are known. `extraActions`
    /// follow them.
    void showSteps(const StepSelection& selection, const QList<QAction*>& extraActions,
                   QPoint globalPosition);

    /// Closes the menu, or keeps it from opening.
    void cancel();

signals:
    void stepChosen(const lw::StepDefinition& definition, const lw::StepMenuEntry& entry,
                    const std::string& script);
    /// The step of the active item, which is empty if there is none. `menuRect` is global.
    void stepHovered(const std::string& script, const QRect& menuRect);

protected:
    bool event(QEvent* event) override;

private:
    struct Item {
        const StepDefinition* definition = nullptr;
        const StepMenuEntry* entry = nullptr;
        Step step;
    };

    static std::vector<Item> suggestItems(const StepSelection& selection);
    void analyzeItems(const JobQueue::Job& job, const StepSelection& selection);
    void addItems(std::vector<Item> items);
    void openIfPending();
    void updateHoveredStep();
    void removeItem(std::size_t index);
    void showVerdict(std::size_t index, const StepProposal& proposal);

    std::vector<Item> items_;
    std::vector<QAction*> itemActions_;
    std::string hoveredScript_;
    QPoint position_;
    /// Runs from the suggestions until the menu opens. It bounds the wait for slow steps to apply.
    QTimer openTimer_;
    JobQueue jobQueue_;
};

/// Whether `entry` opens a dialog before its step is applied.
bool opensDialog(const StepMenuEntry& entry);

} // namespace lw
