#pragma once

#include "app/window/document/job_queue.h"
#include "model/steps/step.h"
#include "views/common/widgets.h"

#include <QDialog>

class QComboBox;
class QPlainTextEdit;
class QPushButton;
class QVBoxLayout;

namespace lw {

class StepForm;

/// Edits a script of steps both as a form and as text, and shows its legality meanwhile.
class StepDialog : public QDialog {
    Q_OBJECT

public:
    /// `script` applies to `variant`. The verdict also covers `laterScript`, which follows it.
    StepDialog(const QString& title, const QString& helpText, Variant variant,
               const std::string& script, QWidget* parent, std::string laterScript = {});

    /// Looks for legal arguments if the script is one step that is not legal. They replace it
    /// unless the user edits it first.
    void findLegalArguments();

signals:
    void scriptEntered(const std::string& script);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    std::string getScript() const;
    void showScript(const std::string& script);
    void parseEditorText();
    void showSelectedStep();
    void replaceSelectedStep(const Step& step);
    void startLegalityCheck();
    void showOutcome(const QString& text, ColorRole color, bool canApply);
    void showRepair(const std::string& repair);
    void acceptScript(const std::string& script);

    Variant variant_;
    std::string laterScript_;
    std::vector<Step> steps_;         ///< Of the last text that parsed.
    std::vector<Variant> stepInputs_; ///< What each step applies to, as far as that is known.
    std::string repair_;
    QComboBox* stepBox_;
    QVBoxLayout* formLayout_;
    StepForm* form_ = nullptr;
    QPlainTextEdit* editor_;
    TextLabel* outcomeLabel_;
    TextLabel* repairLabel_;
    QPushButton* applyButton_;
    QPushButton* repairButton_;
    JobQueue jobQueue_;
};

} // namespace lw
