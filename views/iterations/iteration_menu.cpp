#include "views/iterations/iteration_menu.h"

#include "views/common/icons.h"
#include "views/iterations/overlays.h"

namespace lw {

IterationMenu::IterationMenu(const QList<QAction*>& viewActions, QWidget* parent)
    : QMenu(parent), stepSeparator_(addSeparator()) {
    setObjectName("iteration menu");
    addActions(viewActions);
    addSeparator();
    const std::array<std::pair<QString, DiagramSides>, 3> choices{
        {{"Both Sides", DiagramSides::Both},
         {"Original Side", DiagramSides::Original},
         {"Current Side", DiagramSides::Current}}};
    for (const auto& [name, sides] : choices)
        addAction(sides == DiagramSides::Both ? getIcon("clipboard") : QIcon(), "Copy " + name,
                  this, [this, sides] { emit copyRequested(sides); });
    addSeparator();
    for (const auto& [name, sides] : choices)
        addAction(sides == DiagramSides::Both ? getIcon("image") : QIcon(),
                  QString("Export %1…").arg(name), this,
                  [this, sides] { emit exportRequested(sides); });
    addAction(getIcon("film"), "Export Animation…", this, &IterationMenu::animationExportRequested);
}

void IterationMenu::setSteps(const std::vector<std::string>& scripts) {
    for (const auto& [script, action] : stepActions_)
        delete action;
    stepActions_.clear();
    for (const std::string& script : scripts) {
        auto* action = new QAction(escapeMnemonics(toQString(script)) + "\tchecking…", this);
        action->setEnabled(false);
        connect(action, &QAction::triggered, this, [this, script] { emit stepRequested(script); });
        insertAction(stepSeparator_, action);
        stepActions_[script] = action;
    }
}

void IterationMenu::setStepOutcome(const std::string& script, const ScriptOutcome& outcome) {
    const auto it = stepActions_.find(script);
    if (it == stepActions_.end())
        return;
    QAction& action = *it->second;
    action.setVisible(outcome.legality.has_value());
    action.setEnabled(outcome.legality.has_value());
    action.setStatusTip(toQString(outcome.reason));
    if (outcome.legality)
        action.setText(escapeMnemonics(toQString(script)) + '\t' +
                       formatLegalityMark(*outcome.legality));
}

} // namespace lw
