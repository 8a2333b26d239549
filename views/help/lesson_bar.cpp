#include "views/help/lesson_bar.h"

#include "model/lessons/lesson.h"
#include "model/support/text.h"
#include "views/common/icons.h"
#include "views/common/widgets.h"

#include <QBoxLayout>
#include <QPainter>
#include <QPushButton>
#include <QToolButton>

#include <algorithm>

namespace lw {

LessonBar::LessonBar()
    : titleLabel_(new TextLabel("lesson title")), taskLabel_(new TextLabel("lesson task")),
      hintLabel_(new TextLabel("lesson hint")), outcomeLabel_(new TextLabel("lesson outcome")),
      goalLayout_(new QVBoxLayout),
      previousButton_(createIconButton(getIcon("chevron-left"), "Previous Stage")),
      hintButton_(new QPushButton(getIcon("lightbulb"), "Hint")),
      nextButton_(new QPushButton(getIcon("chevron-right"), "Skip")) {
    QFont boldFont; // Sets only the weight, so that the size follows the application's font.
    boldFont.setBold(true);
    titleLabel_->setFont(boldFont);
    hintLabel_->setColor(&Theme::accentColor);
    auto* answerButton = new QPushButton(getIcon("eye"), "Show Answer");
    answerButton->setToolTip("Apply the answer. Your own steps stay in History.");
    QToolButton* closeButton = createIconButton(getIcon("x-lg"), "End the Lesson");
    connect(previousButton_, &QToolButton::clicked, this, &LessonBar::previousStageRequested);
    connect(hintButton_, &QPushButton::clicked, this, &LessonBar::showNextHint);
    connect(answerButton, &QPushButton::clicked, this, &LessonBar::showAnswer);
    connect(nextButton_, &QPushButton::clicked, this, &LessonBar::nextStageRequested);
    connect(closeButton, &QToolButton::clicked, this, &LessonBar::closeRequested);

    auto* buttonRow = new QHBoxLayout;
    buttonRow->setSpacing(4);
    for (QAbstractButton* button : std::initializer_list<QAbstractButton*>{
             hintButton_, answerButton, previousButton_, nextButton_, closeButton}) {
        button->setFocusPolicy(Qt::TabFocus); // The keys keep acting on the pane in focus.
        buttonRow->addWidget(button);
    }
    auto* textColumn = new QVBoxLayout;
    textColumn->setSpacing(3);
    for (TextLabel* label : {titleLabel_, taskLabel_, hintLabel_, outcomeLabel_})
        textColumn->addWidget(label);
    textColumn->addStretch();
    goalLayout_->setSpacing(1);
    auto* goalColumn = new QVBoxLayout;
    goalColumn->setSpacing(4);
    goalColumn->addLayout(buttonRow);
    goalColumn->addLayout(goalLayout_);
    goalColumn->addStretch();
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(14, 7, 6, 7);
    layout->setSpacing(20);
    layout->addLayout(textColumn, 1);
    layout->addLayout(goalColumn);
    hide();
}

void LessonBar::showStage(const Lesson& lesson, std::size_t stageIndex) {
    const LessonStage& stage = lesson.stages[stageIndex];
    titleLabel_->setText(QString("%1, stage %2 of %3: %4")
                             .arg(toQString(lesson.title), QString::number(stageIndex + 1),
                                  QString::number(lesson.stages.size()), toQString(stage.title)));
    taskLabel_->setText(toQString(stage.text));
    taskLabel_->setHidden(stage.text.empty());
    qDeleteAll(std::exchange(goalLabels_, {}));
    goalDescriptions_.clear();
    for (const LessonGoal& goal : stage.goals) {
        goalDescriptions_ << toQString(describeGoal(goal));
        goalLayout_->addWidget(goalLabels_.emplace_back(new TextLabel("lesson goal")));
    }
    hints_.clear();
    std::ranges::transform(stage.hints, std::back_inserter(hints_), toQString);
    answer_ = toQString(joinStrings(stage.answerSteps, "; "));
    conclusion_ = toQString(stage.conclusion);
    requestedHintCount_ = 0;
    isAnswerShown_ = false;
    isLastStage_ = stageIndex + 1 == lesson.stages.size();
    previousButton_->setEnabled(stageIndex > 0);
    setGoalResults(std::vector(stage.goals.size(), false));
    show();
}

void LessonBar::setGoalResults(const std::vector<bool>& isMet) {
    for (qsizetype index = 0; index < goalLabels_.size(); ++index) {
        goalLabels_[index]->setText((isMet[index] ? "✓  " : "○  ") + goalDescriptions_[index]);
        goalLabels_[index]->setColor(isMet[index] ? &Theme::legalColor : &Theme::text);
    }
    isGoalReached_ = !std::ranges::contains(isMet, false);
    checkError_.clear();
    updateNotes();
}

void LessonBar::showCheckError(const QString& message) {
    setGoalResults(std::vector(goalLabels_.size(), false));
    checkError_ = "The goals cannot be checked: " + message;
    updateNotes();
}

void LessonBar::showNextHint() {
    ++requestedHintCount_;
    isAnswerShown_ = false;
    updateNotes();
}

void LessonBar::showAnswer() {
    isAnswerShown_ = true;
    updateNotes();
    emit answerRequested();
}

void LessonBar::updateNotes() {
    QString hint;
    if (isAnswerShown_) {
        hint = "Answer: " + answer_;
    } else if (requestedHintCount_ > 0 && !isGoalReached_) {
        const qsizetype index = (requestedHintCount_ - 1) % hints_.size();
        hint = QString("Hint %1 of %2: %3").arg(index + 1).arg(hints_.size()).arg(hints_[index]);
    }
    hintLabel_->setText(hint);
    hintLabel_->setHidden(hint.isEmpty());
    outcomeLabel_->setText(isGoalReached_ ? "Goal reached. " + conclusion_ : checkError_);
    outcomeLabel_->setColor(isGoalReached_ ? &Theme::legalColor : &Theme::unknownColor);
    outcomeLabel_->setHidden(outcomeLabel_->text().isEmpty());
    hintButton_->setEnabled(!hints_.empty() && !isGoalReached_);
    const char* advanceText = isLastStage_ ? "Finish" : "Next Stage";
    nextButton_->setText(isGoalReached_ ? advanceText : "Skip");
    nextButton_->setEnabled(isGoalReached_ || !isLastStage_);
    update();
}

void LessonBar::paintEvent(QPaintEvent* /*event*/) {
    const Theme theme(palette());
    const QColor color = isGoalReached_ ? theme.legalColor : theme.accentColor;
    QPainter painter(this);
    painter.fillRect(rect(), theme.tintColor(color, 0.1));
    painter.fillRect(0, 0, 4, height(), color);
}

} // namespace lw
