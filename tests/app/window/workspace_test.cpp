#include "tests/app/window/window_test.h"
#include "views/code/code_view.h"
#include "views/dataflow/dataflow_view.h"
#include "views/iterations/iteration_view.h"
#include "views/panes/pane_header.h"

#include <QApplication>
#include <QClipboard>
#include <QDockWidget>
#include <QMimeData>
#include <QStatusBar>
#include <QToolBar>

namespace lw::test {
namespace {

class WorkspaceWindow : public WindowTest {
protected:
    void SetUp() override {
        getWindow().resize(1280, 720);
        findAction("Timing").setChecked(false);
        openExample("matmul");
    }

    static PaneHeader& getHeader(const QWidget* pane) {
        return *qobject_cast<PaneHeader*>(findDock(pane)->titleBarWidget());
    }

    /// The centre of the tab of `pane`, in the header of `frontPane`.
    static QPoint getTabCenter(const QWidget* frontPane, const QWidget* pane) {
        const std::vector<PaneHeader::Tab> tabs = getHeader(frontPane).layOutTabs();
        return std::ranges::find(tabs, findDock(pane), &PaneHeader::Tab::dock)->rect.center();
    }

    /// The geometry of each dock whose pane is visible, by name.
    std::map<std::string, std::array<int, 4>> getVisibleDockRects() {
        QTest::qWait(20);
        std::map<std::string, std::array<int, 4>> rects;
        for (const QDockWidget* dock : getPanes().workspace->getDocks())
            if (!dock->visibleRegion().isEmpty())
                rects[dock->objectName().toStdString()] = {dock->x(), dock->y(), dock->width(),
                                                           dock->height()};
        return rects;
    }
};

TEST_F(WorkspaceWindow, EveryPaneCanBeMaximizedAndRestored) {
    for (QDockWidget* dock : getPanes().workspace->getDocks()) {
        getPanes().workspace->showDock(dock);
        const auto initialRects = getVisibleDockRects();
        auto& button = waitForVisibleChild<QAbstractButton>(*dock, "maximize pane");
        clickWidget(button);
        EXPECT_THAT(getVisibleDockRects(),
                    ElementsAre(testing::Key(dock->objectName().toStdString())));
        EXPECT_EQ(dock->size(), getPanes().workspace->size());
        clickWidget(button);
        EXPECT_EQ(getVisibleDockRects(), initialRects);
    }
}

TEST_F(WorkspaceWindow, ShowingAnotherPaneEndsTheMaximization) {
    clickTab(getWindow(), "Iterations");
    sendKeys("Ctrl+M");
    waitUntil("the maximization", [&] { return !getNestView().isVisible(); });
    sendKeys("Ctrl+2");
    waitUntil("the graph", [&] { return getPanes().dataflowView->isVisible(); });
    EXPECT_TRUE(getNestView().isVisible());
    EXPECT_FALSE(getCanvas().isVisible());
}

TEST_F(WorkspaceWindow, TheMenuOfATabDocksItsPaneOnEachSideOfAnother) {
    const QWidget* iterations = getPanes().iterationView;
    const QWidget* dataflow = getPanes().dataflowView;
    for (const auto& [side, direction] :
         {std::pair("Left of", QPoint(-1, 0)), std::pair("Right of", QPoint(1, 0)),
          std::pair("Above", QPoint(0, -1)), std::pair("Below", QPoint(0, 1))}) {
        findAction("Restore the Default Layout").trigger();
        QTest::qWait(20);
        QMenu& menu = openContextMenu(getHeader(iterations), getTabCenter(iterations, dataflow));
        clickMenuItem(*clickMenuItem(*clickMenuItem(menu, "Move"), side), "Iterations");
        QTest::qWait(20);
        ASSERT_TRUE(iterations->isVisible() && dataflow->isVisible()) << side;
        const QPoint offset = findDock(dataflow)->pos() - findDock(iterations)->pos();
        EXPECT_GT(QPoint::dotProduct(offset, direction), 100) << side;
        EXPECT_EQ(QPoint::dotProduct(offset, direction.transposed()), 0) << side;
        EXPECT_EQ(getHeader(iterations).layOutTabs().size(), 6) << side;
    }
}

TEST_F(WorkspaceWindow, DraggingATabInTheBackgroundMovesItsOwnPane) {
    const QWidget* iterations = getPanes().iterationView;
    const QPoint start =
        getHeader(iterations)
            .mapTo(&getWindow(), getTabCenter(iterations, getPanes().dataflowView));
    const QPoint end = getNestView().mapTo(&getWindow(), getNestView().rect().center());
    dragAndDrop(getWindow(), start, end);
    QTest::qWait(20);
    EXPECT_FALSE(getPanes()
                     .workspace->getTabGroup(findDock(iterations))
                     .contains(findDock(getPanes().dataflowView)));
    EXPECT_FALSE(findDock(iterations)->isFloating());
}

TEST_F(WorkspaceWindow, TabsFitTheirHeaderAndShowAWholeTitleOrAnIcon) {
    for (const int width : {800, 1280}) {
        getWindow().resize(width, 500);
        for (QDockWidget* dock : getPanes().workspace->getDocks()) {
            getPanes().workspace->showDock(dock);
            QCoreApplication::processEvents();
            const PaneHeader& header = getHeader(dock->widget());
            const int buttonLeft = header.findChild<QWidget*>("maximize pane")->x();
            for (const PaneHeader::Tab& tab : header.layOutTabs()) {
                EXPECT_LE(tab.rect.right(), buttonLeft) << qPrintable(tab.dock->objectName());
                EXPECT_TRUE(tab.showsTitle || tab.showsIcon);
            }
        }
    }
}

TEST_F(WorkspaceWindow, EveryToolbarButtonAndTabHasAnIconThatFollowsThePalette) {
    QList<QIcon> icons;
    for (const QDockWidget* dock : getPanes().workspace->getDocks())
        icons << dock->windowIcon();
    for (const QAction* action : getWindow().findChild<QToolBar*>("toolbar")->actions())
        if (!action->text().isEmpty())
            icons << action->icon();
    for (const bool isDark : {true, false}) {
        findAction("Dark Colours").setChecked(isDark);
        for (const QIcon& icon : icons) {
            const QImage image = icon.pixmap(32).toImage();
            int opaquePixelCount = 0;
            for (int y = 0; y < image.height(); ++y)
                for (int x = 0; x < image.width(); ++x)
                    if (const QColor color = image.pixelColor(x, y); color.alpha() > 200) {
                        ++opaquePixelCount;
                        ASSERT_EQ(color.lightness() > 128, isDark);
                    }
            EXPECT_GT(opaquePixelCount, 10);
        }
    }
}

TEST_F(WorkspaceWindow, PresentationModeEnlargesTheTypeAndTurnsTimingOffUntilItEnds) {
    findAction("Timing").setChecked(true);
    const double initialRowHeight = getRowRect("i").height();
    const int initialFontHeight = getNestView().fontMetrics().height();
    const auto initialRects = getVisibleDockRects();
    QWidget& button = *getWindow().findChild<QToolBar*>("toolbar")->widgetForAction(
        &findAction("Presentation Mode"));
    clickWidget(button);
    EXPECT_THAT(getVisibleDockRects(),
                ElementsAre(testing::Key("History"), testing::Key("Iterations"),
                            testing::Key("Loop Nest")));
    EXPECT_GT(getNestView().fontMetrics().height(), initialFontHeight * 1.3);
    EXPECT_GT(getRowRect("i").height(), initialRowHeight * 1.15);
    EXPECT_FALSE(findAction("Timing").isChecked());
    EXPECT_EQ(getWindow().size(), QSize(1280, 720));
    clickWidget(button);
    EXPECT_TRUE(std::ranges::equal(getVisibleDockRects() | std::views::keys,
                                   initialRects | std::views::keys));
    EXPECT_EQ(getNestView().fontMetrics().height(), initialFontHeight);
    EXPECT_TRUE(findAction("Timing").isChecked());
}

TEST_F(WorkspaceWindow, AHiddenPaneIsExportedWithTheCurrentSchedule) {
    clickTab(getWindow(), "Generated C");
    waitUntil("the code", [&] { return getPanes().codeView->blockCount() > 1; });
    clickTab(getWindow(), "Asm");
    applySteps("stripmine i 37");
    exportToFile(sandbox.getPath("code.svg"), "Generated C…");
    EXPECT_THAT(sandbox.readTextFile("code.svg"), HasSubstr("37"));
    exportToFile(sandbox.getPath("graph.svg"), "Dataflow…");
    EXPECT_THAT(sandbox.readTextFile("graph.svg"), HasSubstr("i_t"));
}

TEST_F(WorkspaceWindow, ADiagramIsCopiedAsAnImageAndAsSvgWithCssFontFamilies) {
    const QWidget* nest = &getNestView();
    clickMenuItem(openContextMenu(getHeader(nest), getTabCenter(nest, nest)), "Copy as a Picture");
    EXPECT_GT(QApplication::clipboard()->image().width(), 300);
    const QString svg = QApplication::clipboard()->mimeData()->data("image/svg+xml");
    EXPECT_TRUE(svg.contains("for k"));
    EXPECT_GT(svg.count(", monospace\""), 0);
    EXPECT_EQ(svg.count("font-family="), svg.count(", monospace\"") + svg.count(", sans-serif\""));
}

TEST_F(WorkspaceWindow, OpeningAFileRemovesTheMessagesAboutThePreviousOne) {
    exportToFile(sandbox.getPath("nest.svg"), "Loop Nest…");
    getDocument().applyScript("reverse nothing");
    const auto& notice = waitForVisibleChild<Banner>(getWindow(), "notice");
    const QString errorText = notice.getText();
    openExample("jacobi");
    EXPECT_EQ(getWindow().statusBar()->currentMessage(), "");
    EXPECT_TRUE(notice.isHidden() || notice.getText() != errorText);
}

} // namespace
} // namespace lw::test
