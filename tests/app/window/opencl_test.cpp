#include "app/window/dialogs/launch_dialog.h"
#include "model/kernel/work_groups.h"
#include "tests/app/window/window_test.h"
#include "views/common/table_view.h"

namespace lw::test {
namespace {

class OpenClWindow : public WindowTest {
protected:
    void setLaunchSizes(const QString& globalSize, const QString& localSize) {
        findAction("OpenCL Launch…").trigger();
        auto& dialog = waitForVisibleChild<LaunchDialog>(getWindow());
        waitForVisibleChild<QLineEdit>(dialog, "global").setText(globalSize);
        waitForVisibleChild<QLineEdit>(dialog, "local").setText(localSize);
        dialog.accept();
        waitUntilIdle();
    }

    const WorkGroups& getWorkGroups() { return *getDocument().getVariant().kernel->workGroups; }
};

TEST_F(OpenClWindow, ChangesTheLaunchWithoutLosingSteps) {
    openFile(sandbox.writeTextFile("k.cl", "kernel void k(global int* a, local int* t) {\n"
                                           "  t[get_local_id(0)] = a[get_global_id(0)];\n"
                                           "  barrier(CLK_LOCAL_MEM_FENCE);\n"
                                           "  a[get_global_id(0) % 128] = t[0];\n}\n"));
    EXPECT_THAT(getBannerText("notice"), HasSubstr("a guess"));
    getDocument().applyScript("parallel S0.lx");
    setLaunchSizes("256", "32");
    EXPECT_THAT(getWorkGroups().localSize, ElementsAre(32));
    EXPECT_THAT(getBannerText("verdict"), HasSubstr("data race"));
    setLaunchSizes("128", "16");
    EXPECT_FALSE(getWorkGroups().hasUndefinedBehavior());
    EXPECT_EQ(getCurrentNestText(), "gx{lx:parallel{S0} lx{S1}}");

    setLaunchSizes("128", "1");
    EXPECT_THAT(getBannerText("notice"), HasSubstr("do not apply to that launch"));
    EXPECT_THAT(getWorkGroups().localSize, ElementsAre(16));
    EXPECT_THAT(getCurrentEdits(), ElementsAre("parallel S0.lx"));
}

TEST_F(OpenClWindow, ListsAKernelThatIsLeftOutWithItsCause) {
    openFile(sandbox.writeTextFile("k.cl", "kernel void easy(global int* a) { a[0] = 1; }\n"
                                           "kernel void hard(global int* a) {\n"
                                           "  a[0] = mad_sat(a[1], 2, 3);\n}\n"));
    ASSERT_EQ(getPanes().kernelTable->topLevelItemCount(), 2);
    EXPECT_THAT(getPanes().kernelTable->topLevelItem(1)->text(0).toStdString(),
                testing::AllOf(HasSubstr("kernel hard"),
                               HasSubstr("line 3: cannot model a call to mad_sat")));
}

TEST_F(OpenClWindow, ShowsOnlyTheNotesOfTheCurrentKernel) {
    const std::string body = "(global int* a) { a[get_global_id(0)] = get_local_id(0); }\n";
    openFile(
        sandbox.writeTextFile("k.cl", "kernel void first" + body + "kernel void second" + body));
    EXPECT_THAT(getBannerText("notice"), HasSubstr("first: "));
    EXPECT_THAT(getBannerText("notice"), testing::Not(HasSubstr("second: ")));
    getDocument().selectKernel("second");
    waitUntilIdle();
    EXPECT_THAT(getBannerText("notice"), HasSubstr("second: "));
    EXPECT_THAT(getBannerText("notice"), testing::Not(HasSubstr("first: ")));
}

} // namespace
} // namespace lw::test
