#include "app/window/transform_menu.h"

#include "app/session/scripts.h"
#include "app/window/dialogs/step_dialog.h"
#include "app/window/row_menu.h"
#include "model/polyhedral/isl_context.h"
#include "model/steps/step_definition.h"
#include "model/support/errors.h"
#include "model/support/text.h"
#include "views/common/icons.h"
#include "views/dataflow/dataflow_view.h"
#include "views/nest/nest_view.h"
#include "views/panes/history_view.h"

#include <QInputDialog>

#include <array>

namespace lw {
namespace {

QString formatStepHelp(const StepDefinition& definition, const StepMenuEntry& entry) {
    return toQString((entry.help.empty() ? definition.help : entry.help) + '\n' +
                     formatUsage(definition.signature));
}

/// Returns a null icon for a step that has no usual one.
QIcon getStepIcon(std::string_view verb) {
    constexpr auto iconNames = std::to_array<std::pair<std::string_view, const char*>>(
        {{"reorder", "shuffle"},
         {"move", "arrow-down-up"},
         {"distribute", "distribute-vertical"},
         {"fuse", "link-45deg"},
         {"sink", "box-arrow-in-down-right"},
         {"tile", "grid-3x3"},
         {"stripmine", "layout-three-columns"},
         {"shift", "arrow-bar-right"},
         {"skew", "type-italic"},
         {"reverse", "arrow-left-right"},
         {"wavefront", "water"},
         {"split", "scissors"},
         {"parallel", "cpu"},
         {"vectorize", "chevron-double-right"},
         {"pack", "box-seam"},
         {"body", "braces"}});
    const auto it =
        std::ranges::find(iconNames, verb, &std::pair<std::string_view, const char*>::first);
    return it == iconNames.end() ? QIcon() : getIcon(it->second);
}

} // namespace

TransformMenu::TransformMenu(Document& document, const Panes& panes,
                             const SchedulePresenter& schedulePresenter, QWidget* window)
    : QMenu("&Transform", window), document_(document), schedulePresenter_(schedulePresenter),
      nestView_(*panes.nestView), rowMenu_(new RowMenu(window)) {
    QMenu* menu = this;
    StepMenuGroup group = StepMenuGroup::Structure;
    for (const StepDefinition& definition : getStepDefinitions()) {
        if (std::exchange(group, definition.menuGroup) != definition.menuGroup) {
            menu =
                group == StepMenuGroup::IndexTransforms ? addMenu("Shift, Skew and Split") : this;
            if (menu == this)
                addSeparator();
        }
        for (const StepMenuEntry& entry : definition.menuEntries)
            addMenuEntry(*menu, definition, entry);
        if (definition.replacesSchedule)
            for (const ScheduleSyntax* syntax : listScheduleSyntaxes())
                addStepAction(*menu,
                              {toQString(syntax->actionTitle), toQString(syntax->description),
                               [syntax](const StepSelection& selection) {
                                   return syntax->formatStep(selection.variant);
                               }});
    }
    // Generating every step's text is slow, so actions are disabled only while the menu is open.
    // The shortcut of a step that does not apply shows a message instead.
    connect(this, &QMenu::aboutToShow, this, &TransformMenu::disableInapplicableActions);
    connect(this, &QMenu::aboutToHide, this, &TransformMenu::enableAllActions);
    connect(&document, &Document::kernelReplaced, this, [this] { jobQueue_.cancelJob(); });
    createFoldActions();
    connect(panes.nestView, &NestView::menuRequested, this, &TransformMenu::showRowMenu);
    connect(panes.dataflowView, &DataflowView::menuRequested, this, [this](QPoint globalPosition) {
        if (document_.isOpen() && nestView_.isEnabled())
            rowMenu_->showSteps(getStepSelection(), {}, globalPosition);
    });
    connect(rowMenu_, &RowMenu::stepHovered, panes.dataflowView, &DataflowView::previewStep);
    connect(&document, &Document::changed, rowMenu_, &RowMenu::cancel);
    connect(&schedulePresenter, &SchedulePresenter::selectionChanged, rowMenu_, &RowMenu::cancel);
    connect(rowMenu_, &RowMenu::stepChosen, this,
            [this](const StepDefinition& definition, const StepMenuEntry& entry,
                   const std::string& script) {
                if (opensDialog(entry))
                    showStepDialog(toQString(entry.title), formatStepHelp(definition, entry),
                                   script);
                else
                    document_.applyScript(script);
            });
    connect(panes.nestView, &NestView::activated, this, [this] {
        if (schedulePresenter_.getSelection().loop.empty())
            bodyAction_->trigger();
    });
    connect(panes.historyView, &HistoryView::editRequested, this, &TransformMenu::showEditDialog);
    connect(panes.historyView, &HistoryView::renameRequested, this,
            &TransformMenu::showRenameDialog);
}

void TransformMenu::addMenuEntry(QMenu& menu, const StepDefinition& definition,
                                 const StepMenuEntry& entry) {
    if (entry.toggledOption) {
        addFastMathAction(toQString(entry.title), definition.help, *entry.toggledOption);
        return;
    }
    const auto suggestStep = [&definition, &entry](const StepSelection& selection) {
        const SuggestedArguments arguments = entry.suggestArguments(selection);
        return arguments ? formatStep({definition.signature.verb, *arguments}) : "";
    };
    QAction* action = addStepAction(
        menu, {toQString(entry.title), formatStepHelp(definition, entry), suggestStep},
        QKeySequence(toQString(entry.shortcut)));
    action->setIcon(getStepIcon(definition.signature.verb));
    if (definition.signature.verb == "body")
        bodyAction_ = action;
}

QAction* TransformMenu::addStepAction(QMenu& menu, const StepAction& stepAction,
                                      const QKeySequence& shortcut) {
    QAction* action = menu.addAction(stepAction.title, shortcut, this,
                                     [this, stepAction] { triggerStep(stepAction); });
    action->setStatusTip(stepAction.helpText.section('\n', 0, 0));
    stepActions_.emplace_back(action, stepAction);
    return action;
}

void TransformMenu::addFastMathAction(const QString& title, const std::string& helpText,
                                      const FastMathOption& option) {
    QAction* action = addAction(title, this, [this, keyword = option.keyword](bool isChecked) {
        document_.setFastMathFlag(keyword, isChecked);
    });
    action->setCheckable(true);
    action->setStatusTip(toQString("The step allow " + option.keyword + ". " + helpText));
    const auto updateCheckState = [this, action, flag = option.flag] {
        action->setChecked(document_.isOpen() &&
                           document_.getVariant().kernel->fastMathFlags.*flag);
    };
    connect(&document_, &Document::changed, this, updateCheckState);
    connect(&document_, &Document::failed, this, updateCheckState);
}

void TransformMenu::disableInapplicableActions() {
    std::vector<std::pair<QAction*, std::function<std::string()>>> suggesters;
    suggesters.reserve(stepActions_.size());
    for (const auto& [action, stepAction] : stepActions_)
        suggesters.emplace_back(action, bindSuggester(stepAction));
    jobQueue_.startJob([suggesters = std::move(suggesters)](const JobQueue::Job& job) {
        for (const auto& [action, suggestScript] : suggesters)
            if (suggestScript().empty())
                job.postResult([action] { action->setEnabled(false); });
    });
}

void TransformMenu::enableAllActions() {
    jobQueue_.cancelJob();
    for (const auto& [action, stepAction] : stepActions_)
        action->setEnabled(true);
}

std::function<std::string()> TransformMenu::bindSuggester(const StepAction& stepAction) const {
    if (!document_.isOpen())
        return [] { return std::string(); };
    const StepSelection selection = getStepSelection();
    // The exploration owns the variant that `selection` refers to.
    return [exploration = document_.getCurrentExploration(), selection,
            suggestStep = stepAction.suggestStep] {
        try {
            return withBudget(detailBudget, "", [&] { return suggestStep(selection); });
        } catch (const LimitExceeded&) {
            return std::string();
        }
    };
}

StepSelection TransformMenu::getStepSelection() const {
    const Variant& variant = document_.getVariant();
    const Selection& selection = schedulePresenter_.getSelection();
    return {variant, findSelectedNode(variant.schedule, selection),
            findSelectedStatement(variant.schedule, selection).value_or(0)};
}

void TransformMenu::createFoldActions() {
    const auto createAction = [this](const QIcon& icon, const QString& title,
                                     const auto& onTriggered) {
        auto* action = new QAction(icon, title, this);
        connect(action, &QAction::triggered, this, onTriggered);
        return action;
    };
    foldAction_ = createAction({}, "Fold", [this] {
        if (const std::optional<std::size_t> row = nestView_.findSelectedRow())
            nestView_.setFolded(*row, !nestView_.isFolded(*row));
    });
    globalFoldActions_ = {
        createAction(getIcon("arrows-collapse"), "Fold All\t-", [this] { nestView_.foldNests(); }),
        createAction(getIcon("arrows-expand"), "Unfold All\t+", [this] { nestView_.unfoldAll(); })};
}

void TransformMenu::showRowMenu(QPoint globalPosition) {
    if (!document_.isOpen())
        return;
    const StepSelection selection = getStepSelection();
    QList<QAction*> extraActions;
    if (const std::optional<std::size_t> row = nestView_.findSelectedRow();
        row && selection.findLoop()) {
        for (QAction* action : actions())
            if (action->parent() != this && action->menu() == nullptr)
                extraActions << action;
        foldAction_->setText(nestView_.isFolded(*row) ? "Unfold\tRight" : "Fold\tLeft");
        extraActions << foldAction_;
    }
    rowMenu_->showSteps(selection, extraActions + globalFoldActions_, globalPosition);
}

void TransformMenu::showStepDialog(const QString& title, const QString& helpText,
                                   const std::string& script) {
    auto* dialog = new StepDialog(QString(title).remove("…"), helpText, document_.getVariant(),
                                  script, parentWidget());
    connect(dialog, &StepDialog::scriptEntered, &document_, &Document::applyScript);
    connect(&document_, &Document::kernelReplaced, dialog, &QDialog::reject);
    dialog->findLegalArguments();
    dialog->open();
}

void TransformMenu::triggerStep(const StepAction& stepAction) {
    const QString title = QString(stepAction.title).remove("…");
    const QString reason = title + (schedulePresenter_.getSelection().statement
                                        ? " does not apply to what is selected."
                                        : " needs a row of the nest; select one first.");
    const auto suggestOrReject = [this, reason, suggestScript = bindSuggester(stepAction)] {
        std::string script = suggestScript();
        if (script.empty())
            QMetaObject::invokeMethod(
                this, [this, reason] { emit stepRejected(reason); }, Qt::QueuedConnection);
        return script;
    };
    // The document's queue keeps a step in order with the edits that follow it, such as an undo.
    if (title == stepAction.title && document_.isOpen())
        document_.applyComputedScript(suggestOrReject);
    else
        jobQueue_.startComputation(
            suggestOrReject,
            [this, title, helpText = stepAction.helpText](const std::string& script) {
                if (!script.empty())
                    showStepDialog(title, helpText, script);
            },
            [this](const QString& message) { emit stepRejected(message); });
}

void TransformMenu::showEditDialog(std::size_t nodeIndex) {
    const History& history = document_.getHistory();
    const History::Node& historyNode = history.getNodes()[nodeIndex];
    if (nodeIndex == 0)
        return;
    std::vector<std::string> laterEdits;
    if (const std::vector<std::size_t> path = history.getPathFromRoot(history.getCurrentIndex());
        std::ranges::contains(path, nodeIndex))
        for (const std::size_t pathNode : path)
            if (pathNode > nodeIndex)
                laterEdits.push_back(history.getNodes()[pathNode].exploration->edits.back());
    auto* dialog = new StepDialog(
        "Edit and Replay",
        "The later steps are reapplied, on a new branch. Leave the text empty to drop this one.",
        history.getNodes()[historyNode.parent].exploration->variant,
        historyNode.exploration->edits.back(), parentWidget(), joinStrings(laterEdits, "\n"));
    connect(dialog, &StepDialog::scriptEntered, this, [this, nodeIndex](const std::string& script) {
        document_.rewriteEdit(nodeIndex, script);
    });
    connect(&document_, &Document::kernelReplaced, dialog, &QDialog::reject);
    dialog->open();
}

void TransformMenu::showRenameDialog(std::size_t nodeIndex) {
    if (nodeIndex == 0)
        return;
    auto* dialog = new QInputDialog(parentWidget());
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle("Name and Compare");
    dialog->setLabelText("A variant with a name has a bar of its own in the results:");
    dialog->setTextValue(toQString(document_.getHistory().getNodes()[nodeIndex].name));
    connect(dialog, &QInputDialog::textValueSelected, this, [this, nodeIndex](const QString& name) {
        document_.renameVariant(nodeIndex, name.trimmed().toStdString());
    });
    connect(&document_, &Document::kernelReplaced, dialog, &QDialog::reject);
    dialog->open();
}

} // namespace lw
