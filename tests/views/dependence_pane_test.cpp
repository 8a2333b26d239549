#include "tests/app/window/window_test.h"
#include "views/code/source_editor.h"
#include "views/common/table_view.h"
#include "views/panes/dependence_view.h"

#include <QComboBox>
#include <QHeaderView>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QToolButton>

namespace lw::test {
namespace {

class DependencePane : public WindowTest {
protected:
    void SetUp() override {
        getWindow().getScheduler().setEnabled(false);
        openFile(sandbox.writeTextFile("k.c", R"(float A[20][20], B[20], C[20];
void f(void) {
    for (int i = 1; i < 19; i++)
        for (int j = 1; j < 19; j++)
            A[i][j] = A[i - 1][j + 1] + A[i][j - 1];
    for (int k = 0; k < 19; k++) {
        B[k] = B[k + 1];
        C[k] = B[k];
    }
})"));
        showPane(getPanes().dependenceView);
        waitForCount("4 dependences");
    }

    DependenceTable& getTable() const { return getPanes().dependenceView->getTable(); }
    const DependenceModel& getModel() const { return getTable().getModel(); }
    const Selection& getSharedSelection() const { return getPanes().sourceEditor->getSelection(); }

    void waitForCount(const QString& expectedText) {
        const auto& label = waitForVisibleChild<QLabel>(getWindow(), "dependence count");
        waitUntil(expectedText.toStdString(), [&] { return label.text() == expectedText; });
    }

    std::string getRowText(int row) const {
        return getModel().getRowTexts(row).join(' ').simplified().toStdString();
    }

    void clickDependenceRow(int row, int x = 80, Qt::KeyboardModifiers modifiers = {}) {
        const QPointF position(x, getTable().rowViewportPosition(row) + 5);
        pressMouse(*getTable().viewport(), position, modifiers);
        releaseMouse(*getTable().viewport(), position);
    }

    void chooseGrouping(const QString& title) {
        waitForVisibleChild<QComboBox>(getWindow(), "dependence grouping").setCurrentText(title);
        waitUntil("the groups", [&] { return getModel().findHeading(0) != nullptr; });
    }

    void toggleFilter(const QString& title) {
        QAbstractButton& button = waitForButton(*getPanes().dependenceView, "Filters");
        handleNextDialog<QMenu>([this, title](QMenu& menu) {
            QTest::mouseClick(&menu, Qt::LeftButton, {},
                              menu.actionGeometry(&findAction(title)).center());
        });
        clickWidget(button, button.rect().center());
    }
};

TEST_F(DependencePane, AClickSelectsDependencesUntilAllArrowsAreRequested) {
    selectRow("k");
    clickDependenceRow(1);
    EXPECT_EQ(getRowText(1), "S0 → S0 flow A i (1, -1)");
    EXPECT_THAT(getSharedSelection().dependences, ElementsAre(*getModel().findDependence(1)));
    EXPECT_EQ(getSharedSelection().loop, "i");
    clickDependenceRow(3, 80, Qt::ControlModifier);
    waitForCount("2 of 4 selected");
    clickWidget(waitForButton(getWindow(), "Show All Arrows"));
    EXPECT_TRUE(getSharedSelection().dependences.empty());
    EXPECT_EQ(getSharedSelection().loop, "k");

    clickDependenceRow(0);
    sendKeys("Shift+Down");
    EXPECT_EQ(getSharedSelection().dependences.size(), 2U);
    sendKeys("Escape");
    EXPECT_TRUE(getSharedSelection().dependences.empty());
    clickDependenceRow(0);
    selectRow("S2");
    waitForCount("4 dependences");
    clickDependenceRow(0);
    applySteps("reverse k");
    EXPECT_TRUE(getSharedSelection().dependences.empty());
}

TEST_F(DependencePane, GroupsCanBeSelectedAndCollapsed) {
    chooseGrouping("By array");
    EXPECT_EQ(getRowText(0), "A (2)");
    clickDependenceRow(0);
    EXPECT_THAT(getSharedSelection().dependences,
                ElementsAre(*getModel().findDependence(1), *getModel().findDependence(2)));
    clickDependenceRow(0, 8);
    EXPECT_EQ(getRowText(1), "B (2)");
    EXPECT_TRUE(getModel().isRowSelected(0));
    EXPECT_THAT(encodeDiagram(getPanes().dependenceView->createDiagram(), "svg").toStdString(),
                HasSubstr("B (2)"));
}

TEST_F(DependencePane, FiltersCombineAndAnotherFileClearsThem) {
    applySteps("reorder j i");
    waitForCount("4 dependences, 1 violated");
    EXPECT_EQ(getRowText(0), "✗ S0 → S0 flow A j (-1, 1) violated");
    toggleFilter("Violated Only");
    waitForCount("1 of 4 dependences, 1 violated");
    toggleFilter("Violated Only");
    selectRow("k");
    toggleFilter("Selection Only");
    waitForCount("2 of 4 dependences");
    toggleFilter("Flow");
    waitForCount("1 of 4 dependences");
    EXPECT_EQ(getRowText(0), "S1 → S1 anti B k (1)");
    clickDependenceRow(0);
    sendKeys("Ctrl+F");
    QTest::keyClicks(QApplication::focusWidget(), "S2");
    waitUntil("the message",
              [&] { return getTable().getMessage() == "No dependence matches the filters"; });
    getDocument().markSaved();
    openFile(SOURCE_DIR "/tests/fixtures/dace/histogram_v2.sdfgz");
    waitForCount("3 dependences, 3 assumed");
    EXPECT_EQ(getRowText(0), "? S0 → S0 flow totals i (1) assumed: unknown element");
}

TEST_F(DependencePane, SortingKeepsTheSelection) {
    clickDependenceRow(2);
    QHeaderView& header = *getTable().horizontalHeader();
    const auto kindColumn = static_cast<int>(DependenceColumn::Kind);
    for (int clickCount = 0; clickCount < 2; ++clickCount)
        clickWidget(*header.viewport(),
                    QPointF(header.sectionViewportPosition(kindColumn) + 15, 8));
    waitUntil("the order", [&] { return getRowText(0) == "S1 → S1 anti B k (1)"; });
    EXPECT_TRUE(getModel().isRowSelected(0));
}

TEST_F(DependencePane, ManyDependencesStartInCollapsedGroups) {
    const Variant variant = makeTestVariant(makeStencilSweeps(100));
    std::vector<Dependence> dependences(100UZ * 100);
    for (std::size_t index = 0; index < dependences.size(); ++index)
        dependences[index] = {.source = index / 100,
                              .target = index % 100,
                              .kind = static_cast<DependenceKind>(index % 2)};
    getPanes().dependenceView->setList(std::make_shared<const DependenceList>(arrangeDependences(
        variant.kernel, std::make_shared<const std::vector<Dependence>>(dependences),
        {.groupColumn = DependenceColumn::Kind})));
    EXPECT_EQ(getModel().rowCount(), 2);
    clickDependenceRow(1, 8);
    EXPECT_EQ(getModel().rowCount(), 2 + 5000);
}

TEST_F(DependencePane, TableColumnsDoNotTouch) {
    TableView table({"A", "B"});
    table.setRows({{{"first cell", "second cell"}}});
    table.show();
    QCoreApplication::processEvents();
    const QFontMetrics metrics = table.fontMetrics();
    EXPECT_GE(table.columnWidth(0), metrics.horizontalAdvance("first cell") + metrics.height() / 2);
    EXPECT_GE(table.visualItemRect(table.topLevelItem(0)).height(), metrics.height() + 4);
}

} // namespace
} // namespace lw::test
