#include "tests/views/nest_fixture.h"

#include <QHelpEvent>
#include <QPainter>
#include <QScrollBar>
#include <QToolTip>

namespace lw::test {
namespace {

class NestFolding : public NestFixture {
protected:
    std::vector<std::string> getVisibleRowNames() {
        waitUntilNestIsCurrent();
        std::vector<std::string> names;
        for (std::size_t row = 0; row < getNestView().getRows().size(); ++row)
            if (!getNestView().getRowRect(row).isEmpty())
                names.push_back(getNestView().getRows()[row].name);
        return names;
    }

    void clickFoldButton(const std::string& name, int occurrence = 0) {
        clickWidget(getNestViewport(), getRowRect(name, occurrence).topLeft() + QPointF(7, 11));
    }
};

TEST_F(NestFolding, AClickFoldsAndTheFoldSurvivesStepsButNotAnotherFile) {
    openExample("matmul");
    selectRow("S1");
    clickFoldButton("k");
    EXPECT_THAT(getVisibleRowNames(), ElementsAre("i", "j", "S0", "k"));
    EXPECT_EQ(getNestView().findSelectedRow(), 3U);
    applySteps("tile i=4");
    EXPECT_THAT(getVisibleRowNames(), ElementsAre("i_t", "i", "j", "S0", "k"));
    clickFoldButton("i");
    EXPECT_THAT(getVisibleRowNames(), ElementsAre("i_t", "i"));
    clickFoldButton("i");
    EXPECT_THAT(getVisibleRowNames(), ElementsAre("i_t", "i", "j", "S0", "k"));
    getDocument().markSaved();
    openExample("matmul");
    EXPECT_THAT(getVisibleRowNames(), ElementsAre("i", "j", "S0", "k", "S1"));
}

TEST_F(NestFolding, KeysFoldAndSkipHiddenRows) {
    openExample("jacobi");
    selectRow("i");
    sendKeys("Left, Down");
    EXPECT_THAT(getVisibleRowNames(), ElementsAre("t", "i", "i", "j", "S1"));
    EXPECT_EQ(getNestView().findSelectedRow(), 4U);
    sendKeys("Up, Right, Right");
    EXPECT_EQ(getNestView().findSelectedRow(), 2U);
    sendKeys("-");
    EXPECT_THAT(getVisibleRowNames(), ElementsAre("t", "i", "i"));
    sendKeys("End");
    EXPECT_EQ(getNestView().findSelectedRow(), 4U);
    clickMenuItem(openRowMenu("t"), "Unfold All");
    EXPECT_EQ(getVisibleRowNames().size(), 7U);
}

TEST_F(NestFolding, FoldedLoopsAreDraggedAndHiddenRowsAreNoTargets) {
    openExample("jacobi");
    clickFoldButton("i");
    clickFoldButton("i", 1);
    dragAndDrop(getNestViewport(), getRowRect("t").center(),
                getRowRect("i", 1).bottomLeft() + QPointF(60, 0));
    EXPECT_THAT(getCurrentEdits(), ElementsAre("reorder S1.i S1.t"));
    getDocument().undoEdit();
    waitUntilNestIsCurrent();
    dragAndDrop(getNestViewport(), getRowRect("i", 1).center(), getRowRect("i").center());
    EXPECT_THAT(getCurrentEdits(), ElementsAre("fuse S0.i S1.i"));
}

/// A nest outside a window, so that nothing else sets its times or its selection.
class StandaloneNest : public testing::Test {
protected:
    void showNest(const Variant& variant) {
        view.resize(300, 400);
        view.show();
        view.setNest(variant, buildOutline(variant));
        QCoreApplication::processEvents();
    }

    QImage grabRow(std::size_t row) {
        return view.viewport()->grab(view.getRowRect(row)).toImage();
    }

    static int countPixels(const QImage& image, const QColor& color) {
        int count = 0;
        for (int y = 0; y < image.height(); ++y)
            for (int x = 0; x < image.width(); ++x)
                count += image.pixel(x, y) == color.rgb() ? 1 : 0;
        return count;
    }

    NestView view;
};

TEST_F(StandaloneNest, TimesAreBarsThatMoveNoRowAndAreExported) {
    showNest(loadExampleVariant("jacobi"));
    const QRect lastRowRect = view.getRowRect(6);
    const QSizeF size = view.getLayout().getSize();
    const RowTime first{TimeShare{0.8, 0.8}, TimeShare{0.002, 0.25}};
    const RowTime second{TimeShare{0.2, 0.2}, TimeShare{0.006, 0.75}};
    view.setRowTimes(
        {{TimeShare{1, 1}, TimeShare{0.008, 1}}, first, first, first, second, second, second});
    EXPECT_EQ(view.getRowRect(6), lastRowRect);
    EXPECT_EQ(view.getLayout().getSize(), size);
    const NestStyle style{Theme(view.palette())};
    const auto computeLengthRatio = [&](const QColor& color) {
        return static_cast<double>(countPixels(grabRow(1), color)) / countPixels(grabRow(4), color);
    };
    EXPECT_NEAR(computeLengthRatio(style.getOriginalTimeColor()), 4, 0.5);
    EXPECT_NEAR(computeLengthRatio(style.getCurrentTimeColor()), 0.33, 0.05);

    QHelpEvent event(QEvent::ToolTip, view.getRowRect(1).center(), {});
    QCoreApplication::sendEvent(view.viewport(), &event);
    EXPECT_THAT(QToolTip::text().toStdString(), HasSubstr("Original: 800 ms, 80% of the time"));
    EXPECT_THAT(QToolTip::text().toStdString(), HasSubstr("Current: 2 ms, 25% of the time"));
    QToolTip::hideText();
    EXPECT_THAT(encodeDiagram(view.createDiagram(), "svg").toStdString(),
                testing::AllOf(HasSubstr("80% → 25%"), HasSubstr("Share of time")));
}

TEST_F(StandaloneNest, OtherLoopsAreUnfoldedAndHighlighted) {
    showNest(loadExampleVariant("jacobi"));
    const QImage plainRow = grabRow(2);
    const QImage otherPlainRow = grabRow(5);
    view.foldNests();
    view.setSelection({.otherLoops = {{1, "j"}}});
    EXPECT_TRUE(view.isFolded(1));
    EXPECT_FALSE(view.isFolded(4));
    view.unfoldAll();
    EXPECT_EQ(grabRow(2), plainRow);
    EXPECT_NE(grabRow(5), otherPlainRow);
}

TEST_F(StandaloneNest, ADeepNestFitsANarrowPaneWithItsGuardsAndWholeSubscripts) {
    showNest(loadExampleVariant("jacobi", "fuse S0.j S1.j; shift S1.i 1; skew S0.i S0.t 2; "
                                          "tile t=8 S0.i=8 S0.j=64; tile t_t=2 S0.i_t=2"));
    EXPECT_EQ(view.horizontalScrollBar()->maximum(), 0);
    for (std::size_t row = 0; row < view.getRows().size(); ++row) {
        const QStringList lines = view.getLayout().getCard(row).getLines();
        for (const QString& line : lines)
            EXPECT_EQ(line.count('['), line.count(']')) << line.toStdString();
        if (!view.getRows()[row].isLoop) {
            EXPECT_THAT(lines.front().toStdString(), testing::StartsWith("if "));
        }
    }
}

} // namespace
} // namespace lw::test
