// The Transform menu computes its suggestions on a worker thread, so their effects appear only
// after the event loop has run.
#include "app/window/dialogs/step_dialog.h"
#include "app/window/transform_menu.h"
#include "tests/app/window/window_test.h"

#include <QSignalSpy>
#include <QStatusBar>

namespace lw::test {
namespace {

class TransformMenuWindow : public WindowTest {
protected:
    TransformMenuWindow() {
        getWindow().getScheduler().setEnabled(false);
        openExample("matmul");
    }

    TransformMenu& getMenu() { return *getWindow().findChild<TransformMenu*>(); }
};

TEST_F(TransformMenuWindow, DisablesInapplicableStepsAfterItOpens) {
    selectRow("k");
    const QAction& inapplicableAction = findAction("Move Inward");
    getMenu().popup({});
    EXPECT_TRUE(inapplicableAction.isEnabled());
    waitUntil("the disabled action", [&] { return !inapplicableAction.isEnabled(); });
    EXPECT_TRUE(findAction("Move Outward").isEnabled());
    getMenu().close();
    EXPECT_TRUE(inapplicableAction.isEnabled());
}

TEST_F(TransformMenuWindow, RejectsAppliesAndOpensDialogsAsynchronously) {
    selectRow("k");
    QSignalSpy rejections(&getMenu(), &TransformMenu::stepRejected);
    findAction("Move Inward").trigger();
    EXPECT_EQ(rejections.size(), 0);
    EXPECT_THAT(getCurrentEdits(), ElementsAre());
    EXPECT_EQ(rejections.size(), 1);
    EXPECT_THAT(getWindow().statusBar()->currentMessage().toStdString(),
                HasSubstr("does not apply"));

    findAction("Move Outward").trigger();
    getDocument().undoEdit();
    EXPECT_THAT(getCurrentEdits(), ElementsAre());
    EXPECT_EQ(getDocument().getHistory().getNodes().size(), 2U);

    selectRow("k");
    findAction("Shift…").trigger();
    EXPECT_EQ(getWindow().findChild<StepDialog*>(), nullptr);
    waitForVisibleChild<StepDialog>(getWindow()).reject();
}

} // namespace
} // namespace lw::test
