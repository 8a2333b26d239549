#include "app/window/dialogs/step_dialog.h"

#include "app/session/scripts.h"
#include "app/window/dialogs/step_form.h"
#include "model/steps/step_proposals.h"
#include "model/support/errors.h"
#include "views/common/icons.h"

#include <QComboBox>
#include <QDialogButtonBox>
#include <QKeyEvent>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QScrollArea>
#include <QVBoxLayout>

#include <algorithm>

namespace lw {
namespace {

QString formatStepOutcome(const StepOutcome& outcome) {
    if (!outcome.isApplicable)
        return toQString(outcome.reason);
    return toQString(toString(outcome.legality)) +
           (outcome.reason.empty() ? "" : ": " + toQString(outcome.reason));
}

ColorRole getStepOutcomeColor(const StepOutcome& outcome) {
    return outcome.isApplicable ? getLegalityColorRole(outcome.legality) : &Theme::illegalColor;
}

bool hasValidArguments(const Step& step) {
    try {
        parseStep(formatStep(step));
        return true;
    } catch (const DiagnosticError&) {
        return false;
    }
}

} // namespace

StepDialog::StepDialog(const QString& title, const QString& helpText, Variant variant,
                       const std::string& script, QWidget* parent, std::string laterScript)
    : QDialog(parent), variant_(std::move(variant)), laterScript_(std::move(laterScript)),
      stepBox_(new QComboBox), formLayout_(new QVBoxLayout),
      editor_(new QPlainTextEdit(toQString(script))), outcomeLabel_(new TextLabel("outcome")),
      repairLabel_(new TextLabel("repair")), applyButton_(new QPushButton("Apply")),
      repairButton_(new QPushButton(getIcon("wrench"), "Repair and Apply")) {
    setAttribute(Qt::WA_DeleteOnClose);
    setWindowTitle(title);
    const int lineHeight = fontMetrics().height();
    auto* helpLabel = new TextLabel({});
    helpLabel->setText(helpText);
    stepBox_->setObjectName("step");
    stepBox_->setAccessibleName("The step that the form shows");
    stepBox_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    editor_->setAccessibleName("The step as text");
    editor_->setFont(Theme(palette()).codeFont);
    editor_->setTabChangesFocus(true);
    editor_->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Ignored);
    editor_->installEventFilter(this);
    editor_->moveCursor(QTextCursor::End);
    auto* outcomeLayout = new QVBoxLayout;
    outcomeLayout->addWidget(outcomeLabel_);
    outcomeLayout->addWidget(repairLabel_, 1);
    repairLabel_->setAlignment(Qt::AlignTop);
    // Room for a witness and a repair, so that the dialog keeps its size as verdicts change.
    auto* outcomeArea = new QWidget;
    outcomeArea->setLayout(outcomeLayout);
    outcomeLayout->setContentsMargins({});
    QScrollArea* outcomeScrollArea = wrapInScrollArea(outcomeArea);
    outcomeScrollArea->setBackgroundRole(QPalette::Window);
    outcomeScrollArea->setFocusPolicy(Qt::NoFocus);
    outcomeScrollArea->setFixedHeight(6 * lineHeight);
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
    buttons->addButton(repairButton_, QDialogButtonBox::ActionRole);
    buttons->addButton(applyButton_, QDialogButtonBox::AcceptRole);
    auto* layout = new QVBoxLayout(this);
    layout->addWidget(helpLabel);
    layout->addWidget(stepBox_);
    layout->addLayout(formLayout_);
    layout->addWidget(editor_, 1);
    layout->addWidget(outcomeScrollArea);
    layout->addWidget(buttons);

    parseEditorText();
    editor_->setMinimumHeight((form_ == nullptr ? 9 : steps_.size() > 2 ? 5 : 3) * lineHeight);
    resize(34 * lineHeight, 0);
    form_ != nullptr ? form_->focusFirstValue() : editor_->setFocus();

    connect(editor_, &QPlainTextEdit::textChanged, this, [this] {
        parseEditorText();
        startLegalityCheck();
    });
    connect(stepBox_, &QComboBox::currentIndexChanged, this, &StepDialog::showSelectedStep);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    connect(applyButton_, &QPushButton::clicked, this, [this] { acceptScript(getScript()); });
    connect(repairButton_, &QPushButton::clicked, this,
            [this] { acceptScript(repair_ + "; " + getScript()); });
    startLegalityCheck();
}

void StepDialog::findLegalArguments() {
    if (steps_.size() != 1 || form_ == nullptr)
        return;
    jobQueue_.startJob([this, variant = variant_, step = steps_.front()](const JobQueue::Job& job) {
        const StepProposal proposal = proposeStep(variant, step, ArgumentPolicy::Variable);
        job.postResult([this, proposal] {
            if (proposal.step != steps_.front()) {
                showScript(formatStep(proposal.step));
                parseEditorText();
                form_->focusFirstValue();
            }
            showOutcome(formatStepOutcome(proposal.outcome), getStepOutcomeColor(proposal.outcome),
                        proposal.outcome.isApplicable);
            showRepair(formatScript(proposal.repair));
        });
    });
}

bool StepDialog::eventFilter(QObject* /*watched*/, QEvent* event) {
    const auto* keyEvent =
        event->type() == QEvent::KeyPress ? static_cast<QKeyEvent*>(event) : nullptr;
    if (keyEvent == nullptr ||
        (keyEvent->key() != Qt::Key_Return && keyEvent->key() != Qt::Key_Enter) ||
        keyEvent->modifiers().testFlag(Qt::ShiftModifier))
        return false;
    (repair_.empty() ? applyButton_ : repairButton_)->click();
    return true;
}

std::string StepDialog::getScript() const {
    return editor_->toPlainText().toStdString();
}

void StepDialog::showScript(const std::string& script) {
    const QSignalBlocker signalBlocker(editor_);
    editor_->setPlainText(toQString(script));
    editor_->moveCursor(QTextCursor::End);
}

/// While the text does not parse, the form keeps its values but is disabled.
void StepDialog::parseEditorText() {
    try {
        steps_ = parseScript(getScript());
    } catch (const DiagnosticError&) {
        stepBox_->setHidden(stepBox_->count() < 2);
        stepBox_->setEnabled(false);
        if (form_ != nullptr)
            form_->setEnabled(false);
        return;
    }
    const QSignalBlocker signalBlocker(stepBox_);
    const int previousIndex = stepBox_->currentIndex();
    stepBox_->clear();
    for (const std::string& text : formatSteps(steps_))
        stepBox_->addItem(QString("%1. %2").arg(stepBox_->count() + 1).arg(toQString(text)));
    const int lastIndex = stepBox_->count() - 1;
    stepBox_->setCurrentIndex(previousIndex < 0 ? lastIndex : std::min(previousIndex, lastIndex));
    stepBox_->setEnabled(true);
    stepBox_->setHidden(steps_.size() < 2);
    showSelectedStep();
}

void StepDialog::showSelectedStep() {
    if (StepForm* oldForm = std::exchange(form_, nullptr)) {
        oldForm->disconnect(this);
        oldForm->hide();
        oldForm->deleteLater();
    }
    const auto index = static_cast<std::size_t>(stepBox_->currentIndex());
    if (index >= steps_.size() || !StepForm::isSupported(steps_[index]))
        return;
    form_ = new StepForm(steps_[index], index < stepInputs_.size() ? stepInputs_[index] : variant_);
    formLayout_->addWidget(form_);
    form_->show();
    connect(form_, &StepForm::edited, this, [this] { replaceSelectedStep(form_->getStep()); });
    connect(form_, &StepForm::argumentCountChanged, this, [this](const Step& step) {
        replaceSelectedStep(step);
        parseEditorText();
        form_->focusFirstValue();
    });
    // Tab leads through the new fields, and then to the text.
    QWidget* previousWidget = stepBox_;
    for (QWidget* widget : form_->findChildren<QWidget*>() << editor_ << applyButton_)
        if ((widget->focusPolicy() & Qt::TabFocus) != 0 && widget->focusProxy() == nullptr &&
            widget->window() == this)
            setTabOrder(std::exchange(previousWidget, widget), widget);
}

void StepDialog::replaceSelectedStep(const Step& step) {
    const int index = stepBox_->currentIndex();
    steps_[index] = step;
    stepBox_->setItemText(index, QString("%1. %2").arg(index + 1).arg(toQString(formatStep(step))));
    // No form could be built from an invalid step, so the user must not leave it.
    stepBox_->setEnabled(hasValidArguments(step));
    showScript(formatScript(steps_));
    startLegalityCheck();
}

void StepDialog::startLegalityCheck() {
    showOutcome("Checking…", &Theme::mutedText, true);
    const auto checkScript = [this, variant = variant_, script = getScript(),
                              laterScript = laterScript_](const JobQueue::Job& job) {
        const std::vector<Step> steps = parseScript(translateScript(script, *variant.kernel));
        std::vector<Variant> inputs{variant};
        for (std::size_t index = 0; index + 1 < steps.size(); ++index)
            inputs.push_back(applyStep(inputs.back(), steps[index]));
        if (steps.size() > 1)
            job.postResult([this, inputs] {
                stepInputs_ = inputs;
                if (const auto index = static_cast<std::size_t>(stepBox_->currentIndex());
                    form_ != nullptr && index < inputs.size())
                    form_->setVariant(inputs[index]);
            });
        std::vector<Step> allSteps = steps;
        allSteps.append_range(parseScript(laterScript));
        const StepOutcome outcome = checkSteps(variant, allSteps);
        job.postResult([this, outcome] {
            showOutcome(formatStepOutcome(outcome), getStepOutcomeColor(outcome),
                        outcome.isApplicable);
        });
        if (outcome.legality == Legality::Illegal && !steps.empty())
            job.postResult([this, repair = formatScript(findShortestRepair(variant, allSteps))] {
                showRepair(repair);
            });
    };
    jobQueue_.startJob(checkScript, [this](const QString& message) {
        showOutcome(message, &Theme::illegalColor, false);
    });
}

void StepDialog::showOutcome(const QString& text, ColorRole color, bool canApply) {
    outcomeLabel_->setColor(color);
    outcomeLabel_->setText(text);
    applyButton_->setEnabled(canApply);
    showRepair("");
}

void StepDialog::showRepair(const std::string& repair) {
    repair_ = repair;
    repairLabel_->setText(repair.empty() ? "" : "It is legal after: " + toQString(repair));
    repairButton_->setHidden(repair.empty());
    (repair.empty() ? applyButton_ : repairButton_)->setDefault(true);
}

void StepDialog::acceptScript(const std::string& script) {
    emit scriptEntered(script);
    accept();
}

} // namespace lw
