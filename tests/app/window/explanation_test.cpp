// The Explanation pane, and the times that the nest view gets.
#include "tests/app/window/window_test.h"
#include "views/panes/explanation_view.h"

#include <QScrollBar>

#include <algorithm>

namespace lw::test {
namespace {

class ExplanationPane : public WindowTest {
protected:
    void SetUp() override {
        openFile(sandbox.writeTextFile("k.c", R"(void f(double a[300], double b[300]) {
#pragma scop
    for (int i = 0; i < 300; i++) {
        for (int j = 0; j < 100; j++)
            a[i] = 1 / (a[i] + 1);
        for (int j = 0; j < 900; j++)
            b[i] = 1 / (b[i] + 1);
    }
#pragma endscop
}
)"));
    }

    ExplanationView& getView() const { return *getPanes().explanationView; }

    /// The pane's lines of text, joined by spaces.
    std::string getPaneText() const {
        QStringList lines;
        for (const ExplanationLayout::Item& item : getView().getLayout().items)
            if (!item.text.isEmpty())
                lines << item.text;
        return lines.join(' ').toStdString();
    }

    void waitForPaneText(const std::string& text) const {
        waitUntil("the explanation to contain " + text,
                  [&] { return getPaneText().contains(text); });
    }

    void clickExplanationRow(const QString& label) const {
        const std::vector<ExplanationLayout::Row>& rows = getView().getLayout().rows;
        const auto row = std::ranges::find(rows, label, &ExplanationLayout::Row::label);
        ASSERT_NE(row, rows.end()) << label.toStdString();
        const QRectF rect = row->rect;
        getView().verticalScrollBar()->setValue(qRound(rect.top()));
        clickWidget(*getView().viewport(),
                    rect.center() - QPointF(0, getView().verticalScrollBar()->value()));
    }
};

TEST_F(ExplanationPane, ShowsWhereTheTimeGoesAndWhatEachStepGains) {
    waitForPaneText("is in S1");
    waitUntil("the row times", [&] { return getNestView().getRowTimes().size() == 5; });
    EXPECT_NEAR(getNestView().getRowTimes()[3].current.value_or(TimeShare()).fraction, 0.9, 0.08);

    applySteps("distribute S0.i; stripmine S1.i 64; vectorize S1.i 4");
    waitForPaneText("was in the nest of S1");
    EXPECT_THAT(getPaneText(), HasSubstr("Strip-mines i, and vectorizes i."));
    EXPECT_THAT(getPaneText(), HasSubstr("Across the nests of S0, S1"));
    EXPECT_EQ(getView().getLayout().rows.front().label, "S1");
    waitUntil("the row times", [&] { return getNestView().getRowTimes().size() == 7; });
    EXPECT_NEAR(getNestView().getRowTimes()[3].original.value_or(TimeShare()).fraction, 0.9, 0.08);

    waitUntil("the contributions", [&] { return getView().getStatus().isEmpty(); });
    for (const ExplainedStep& step : getView().getExplanation()->steps)
        EXPECT_TRUE(step.contribution.value_or(StepContribution()).isTimed()) << step.text;
    EXPECT_THAT(encodeDiagram(getView().createDiagram(), "svg").toStdString(),
                HasSubstr("vectorize S1.i 4"));
}

TEST_F(ExplanationPane, AClickSelectsTheLoopsOfAStepWhileTimingIsOff) {
    findAction("Timing").trigger();
    applySteps("distribute S0.i; tile S1.i=8 S1.j=8");
    waitForPaneText("Tiles i and j.");
    EXPECT_EQ(getView().getStatus(), "Timing is off.");
    Selection selection;
    QObject::connect(&getView(), &ExplanationView::selected,
                     [&](const Selection& newSelection) { selection = newSelection; });
    clickExplanationRow("tile S1.i=8 S1.j=8");
    EXPECT_EQ(selection.loop, "i_t");
    EXPECT_THAT(selection.otherLoops,
                ElementsAre(testing::Pair(1, "j_t"), testing::Pair(1, "i"), testing::Pair(1, "j")));
    QTest::keyClick(&getView(), Qt::Key_Up);
    EXPECT_THAT(selection.otherLoops, testing::IsEmpty());

    applySteps("move S1.i_t before S0.i; reverse S1.j");
    waitForPaneText("Only a legal schedule is timed.");
}

TEST_F(ExplanationPane, NoTextLeavesANarrowOrAWidePane) {
    applySteps("distribute S0.i; tile S1.i=8 S1.j=8; pack b S1.i_t");
    waitForPaneText("was in the nest of S1");
    for (const double width : {280, 1600}) {
        const ExplanationLayout layout =
            layOutExplanation(getView().getExplanation(), {}, Theme(getView().palette()), width);
        for (const ExplanationLayout::Item& item : layout.items)
            EXPECT_TRUE(QRectF(QPointF(), layout.size).contains(item.rect))
                << item.text.toStdString();
        EXPECT_EQ(layout.cards[0].rect.top() == layout.cards[1].rect.top(), width > 1000);
    }
}

} // namespace
} // namespace lw::test
