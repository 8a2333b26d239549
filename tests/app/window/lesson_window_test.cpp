#include "tests/app/window/window_test.h"
#include "views/help/lesson_bar.h"

#include <QAction>
#include <QLabel>

namespace lw::test {
namespace {

class Lessons : public WindowTest {
protected:
    Lessons() { findAction("Timing").setChecked(false); }

    LessonBar& getBar() const { return *getPanes().lessonBar; }

    std::string getLabelText(const QString& name) const {
        return waitForVisibleChild<QLabel>(getBar(), name).text().toStdString();
    }

    void clickBarButton(const QString& text) const { clickWidget(waitForButton(getBar(), text)); }

    void waitForGoal(bool isReached = true) {
        waitUntilIdle();
        waitUntil("the goal", [&] { return getBar().isGoalReached() == isReached; });
    }

    void dragLoopAbove(const std::string& loop, const std::string& targetLoop) {
        waitUntilIdle();
        QCoreApplication::processEvents(); // The bar's height may have changed.
        const QPointF start = getRowRect(loop).center();
        dragAndDrop(*getNestView().viewport(), start,
                    {start.x(), getRowRect(targetLoop).top() + 1});
    }
};

TEST_F(Lessons, InterchangeIsDoneWithTheMouse) {
    clickWidget(waitForButton(getWindow(), "Loop interchange"));
    EXPECT_THAT(getLabelText("lesson title"), HasSubstr("stage 1 of 3"));
    clickBarButton("Hint");
    clickBarButton("Hint");
    EXPECT_THAT(getLabelText("lesson hint"), HasSubstr("Hint 2 of 2: In the Loop Nest pane"));
    EXPECT_FALSE(getBar().isGoalReached());
    dragLoopAbove("i", "j");
    waitForGoal();
    EXPECT_THAT(getLabelText("lesson outcome"), HasSubstr("Goal reached."));

    clickBarButton("Next Stage");
    EXPECT_FALSE(getBar().isGoalReached());
    dragLoopAbove("i", "t");
    waitForGoal();
    sendKeys("Ctrl+Z");
    waitForGoal(false);

    clickBarButton("Skip");
    dragLoopAbove("j", "t");
    EXPECT_EQ(getCurrentNestText(), "j{t{i{S0}}}");
    clickBarButton("Show Answer");
    waitForGoal();
    EXPECT_EQ(getLabelText("lesson hint"), "Answer: reorder j t i; parallel j");
    clickBarButton("Finish");
    EXPECT_FALSE(getBar().isVisible());
    EXPECT_EQ(getCurrentNestText(), "j:parallel{t{i{S0}}}");
}

TEST_F(Lessons, ATeachersFileOpensAndItsTextStaysText) {
    const std::filesystem::path kernelPath =
        sandbox.writeTextFile("k.jscop", makeJscopText(makeBodilessMatmul(8)));
    openFile(sandbox.writeTextFile(
        "own.lesson", "title: <b>%2</b>\nkernel: k.jscop\nstage: S\ntext: <img src=x>\n"
                      "goal: parallel S0\nanswer: parallel S0.i0\n"));
    EXPECT_EQ(getLabelText("lesson title"), "<b>%2</b>, stage 1 of 1: S");
    for (const QLabel* label : getBar().findChildren<QLabel*>())
        EXPECT_EQ(label->textFormat(), Qt::PlainText);

    getWindow().openFiles({sandbox.writeTextFile("bad.lesson", "title: T\ncolour: red\n")});
    EXPECT_THAT(getBannerText("notice"), HasSubstr("bad.lesson: line 2: unknown key \"colour\""));
    EXPECT_TRUE(getBar().isVisible());
    openFile(kernelPath);
    EXPECT_FALSE(getBar().isVisible());
}

} // namespace
} // namespace lw::test
