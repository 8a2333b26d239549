#pragma once

#include "model/reports/sample_steps.h"
#include "views/iterations/iteration_scene.h"

#include <QMenu>

namespace lw {

/// The context menu of the iteration diagram.
class IterationMenu : public QMenu {
    Q_OBJECT

public:
    /// `viewActions` are listed between the steps and the exports.
    IterationMenu(const QList<QAction*>& viewActions, QWidget* parent);

    /// Replaces the steps. Each is disabled until setStepOutcome is called for it.
    void setSteps(const std::vector<std::string>& scripts);

    /// Shows the verdict beside `script`, or removes the step if it does not apply.
    void setStepOutcome(const std::string& script, const ScriptOutcome& outcome);

signals:
    void stepRequested(const std::string& script);
    void copyRequested(lw::DiagramSides sides);
    void exportRequested(lw::DiagramSides sides);
    void animationExportRequested();

private:
    QAction* stepSeparator_;
    std::map<std::string, QAction*> stepActions_;
};

} // namespace lw
