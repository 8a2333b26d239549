#pragma once

#include <QWidget>

class QPushButton;
class QToolButton;
class QVBoxLayout;

namespace lw {

class TextLabel;
struct Lesson;

/// The current stage of a lesson: its task, a checklist of its goals, and hints on request.
class LessonBar : public QWidget {
    Q_OBJECT

public:
    LessonBar();

    /// The goals are shown as not met until setGoalResults is called.
    void showStage(const Lesson& lesson, std::size_t stageIndex);
    /// `isMet` has one value for each goal of the stage.
    void setGoalResults(const std::vector<bool>& isMet);
    /// Shows why the goals could not be checked.
    void showCheckError(const QString& message);

    bool isGoalReached() const { return isGoalReached_; }

signals:
    void previousStageRequested();
    void nextStageRequested();
    void answerRequested();
    void closeRequested();

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    void showNextHint();
    void showAnswer();
    void updateNotes();

    TextLabel* titleLabel_;
    TextLabel* taskLabel_;
    TextLabel* hintLabel_;
    TextLabel* outcomeLabel_;
    QVBoxLayout* goalLayout_;
    QList<TextLabel*> goalLabels_;
    QToolButton* previousButton_;
    QPushButton* hintButton_;
    QPushButton* nextButton_;

    QStringList goalDescriptions_;
    QStringList hints_;
    QString answer_;
    QString conclusion_;
    QString checkError_;
    qsizetype requestedHintCount_ = 0;
    bool isAnswerShown_ = false;
    bool isLastStage_ = false;
    bool isGoalReached_ = false;
};

} // namespace lw
