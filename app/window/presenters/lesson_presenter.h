// Runs the lesson that the open file is, if it is one: checks the goals of the current stage after
// each edit.
#pragma once

#include "app/window/document/document.h"
#include "app/window/presenters/panes.h"
#include "model/lessons/lesson.h"

class QMenu;

namespace lw {

class LessonPresenter : public QObject {
    Q_OBJECT

public:
    LessonPresenter(Document& document, const Panes& panes);

    void addActions(QMenu& helpMenu);

signals:
    void openRequested(const QString& path);

private:
    void onOpened();
    /// Ends the lesson if `stageIndex` is past its last stage.
    void showStage(std::size_t stageIndex);
    void startGoalCheck();
    void applyAnswer();
    void endLesson();

    Document& document_;
    LessonBar& bar_;
    Lesson lesson_; ///< Has no stages unless a lesson is running.
    std::size_t stageIndex_ = 0;
    JobQueue jobQueue_;
};

} // namespace lw
