#include "app/window/presenters/lesson_presenter.h"

#include "app/session/lesson_file.h"
#include "app/window/document/examples.h"
#include "model/support/text.h"
#include "views/common/icons.h"
#include "views/help/lesson_bar.h"

#include <QMenu>

namespace lw {

LessonPresenter::LessonPresenter(Document& document, const Panes& panes)
    : document_(document), bar_(*panes.lessonBar) {
    connect(&document, &Document::opened, this, &LessonPresenter::onOpened);
    connect(&document, &Document::changed, this, &LessonPresenter::startGoalCheck);
    connect(&bar_, &LessonBar::previousStageRequested, this,
            [this] { showStage(stageIndex_ - 1); });
    connect(&bar_, &LessonBar::nextStageRequested, this, [this] { showStage(stageIndex_ + 1); });
    connect(&bar_, &LessonBar::answerRequested, this, &LessonPresenter::applyAnswer);
    connect(&bar_, &LessonBar::closeRequested, this, &LessonPresenter::endLesson);
}

void LessonPresenter::addActions(QMenu& helpMenu) {
    QMenu* lessonMenu = helpMenu.addMenu(getIcon("mortarboard"), "&Lessons");
    for (const ExampleEntry& entry : listLessons().entries)
        lessonMenu
            ->addAction(entry.title, this, [this, path = entry.path] { emit openRequested(path); })
            ->setStatusTip(entry.description);
    helpMenu.addSeparator();
}

void LessonPresenter::onOpened() {
    endLesson();
    const std::filesystem::path path = document_.getProgram().path;
    if (isLessonFile(path))
        jobQueue_.startComputation(
            [path] { return readLesson(path); },
            [this](Lesson lesson) {
                lesson_ = std::move(lesson);
                showStage(0);
            },
            [this](const QString& message) { emit document_.failed(message); });
}

void LessonPresenter::showStage(std::size_t stageIndex) {
    if (stageIndex >= lesson_.stages.size()) {
        endLesson();
        return;
    }
    stageIndex_ = stageIndex;
    bar_.showStage(lesson_, stageIndex);
    startGoalCheck();
}

void LessonPresenter::startGoalCheck() {
    if (!lesson_.stages.empty())
        jobQueue_.startComputation(
            [variant = document_.getVariant(), stage = lesson_.stages[stageIndex_]] {
                return checkStageGoals(variant, stage);
            },
            [this](const std::vector<bool>& isMet) { bar_.setGoalResults(isMet); },
            [this](const QString& message) { bar_.showCheckError(message); });
}

void LessonPresenter::applyAnswer() {
    document_.replayEditLines(joinStrings(lesson_.stages[stageIndex_].answerSteps, "\n"));
}

void LessonPresenter::endLesson() {
    jobQueue_.cancelJob();
    lesson_ = {};
    bar_.hide();
}

} // namespace lw
