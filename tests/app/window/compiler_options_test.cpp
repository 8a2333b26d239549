// Compiler flags and saved settings in the window.
#include "app/window/dialogs/compiler_dialog.h"
#include "model/formats/c/c_source.h"
#include "tests/app/window/window_test.h"

#include <QComboBox>
#include <QLabel>

namespace lw::test {
namespace {

class CompilerOptions : public WindowTest {
protected:
    std::string getFirstLoopRange() {
        waitUntilIdle();
        return getNestView().getRows().front().text;
    }

    std::filesystem::path sourcePath =
        sandbox.writeTextFile("k.c", "void f(int* a) { for (int i = 0; i < N; i++) a[i] = i; }");
};

TEST_F(CompilerOptions, CompileCommandsEntryIsReportedSelectableAndPersisted) {
    sandbox.writeTextFile("compile_commands.json",
                          R"([{"directory": ".", "file": "k.c", "command": "cc -DN=10 -c k.c"},
                      {"directory": ".", "file": "k.c", "command": "cc -DN=20 -c k.c"}])");
    openFile(sourcePath);
    EXPECT_THAT(getBannerText("notice"), EndsWith("Using entry 1."));
    clickWidget(waitForButton(getWindow(), "Choose Entry…"));
    const auto& dialog = waitForVisibleChild<CompilerDialog>(getWindow());
    auto& entryComboBox = waitForVisibleChild<QComboBox>(dialog, "entry");
    QTest::keyClick(&entryComboBox, Qt::Key_Down);
    EXPECT_EQ(entryComboBox.currentText(), "2: cc -DN=20");
    clickWidget(waitForButton(dialog, "OK"));
    EXPECT_THAT(getFirstLoopRange(), EndsWith("19"));
    EXPECT_THAT(getBannerText("notice"), EndsWith("Using entry 2."));
    openFile(sourcePath);
    EXPECT_THAT(getFirstLoopRange(), EndsWith("19"));
}

TEST_F(CompilerOptions, DialogAcceptsAnyFlagAndListsIgnoredFlags) {
    sandbox.writeTextFile("size.h", "#define N 30\n");
    getWindow().openFiles({sourcePath});
    clickWidget(waitForButton(getWindow(), "Compiler Options…"));
    const auto& dialog = waitForVisibleChild<CompilerDialog>(getWindow());
    QTest::keyClicks(&waitForVisibleChild<QLineEdit>(dialog, "flags"),
                     "-std=c99 -include size.h -fplugin=p.so -fwrapv");
    EXPECT_EQ(waitForVisibleChild<QLabel>(dialog, "ignored flags").text(),
              "Ignored: -fplugin=p.so");
    clickWidget(waitForButton(dialog, "OK"));
    EXPECT_THAT(getFirstLoopRange(), EndsWith("29"));
    EXPECT_THAT(
        getPayload<CSource>(getDocument().getProgram()).flags,
        ElementsAre("-std=c99", "-include" + sandbox.getPath("size.h").string(), "-fwrapv"));
}

TEST_F(CompilerOptions, CompareWithUsesTheFlagsOfTheOpenFile) {
    sandbox.writeTextFile("include/size.h", "#define N (2 * HALF)\n");
    const std::string functionHeader = "#include <size.h>\nvoid f(double a[N][N]) {\n";
    const std::string rowLoop = "for (int i = 0; i < N; i++)\n";
    const std::string columnLoop = "for (int j = 0; j < N; j++)\n";
    sandbox.writeTextFile("k.c", functionHeader + rowLoop + columnLoop + "a[j][i] += 1; }");
    sandbox.writeTextFile("copy.c", functionHeader + columnLoop + rowLoop + "a[j][i] += 1; }");
    getWindow().openFiles({sourcePath},
                          {{.compilerFlags = {"-I", sandbox.getPath("include"), "-DHALF=8"}}});
    waitUntilIdle();
    triggerWithFile("copy.c", "Compare With…");
    waitUntilIdle();
    EXPECT_EQ(getDocument().getHistory().getNodes().back().name, "copy.c");
}

TEST_F(CompilerOptions, SavingKeepsTheSizesAndInputsOfEachKernel) {
    sandbox.writeTextFile("k.c",
                          "void f(int n, double* a) { for (int i = 0; i < n; i++) a[i] *= 2; }\n"
                          "void g(int m, double* b) { for (int i = 0; i < m; i++) b[i] += 1; }\n");
    sandbox.runLoopwrightChecked(
        {"run", "k.c", "--kernel", "g", "--param", "m=22", "--outputs", "data"});
    openFile(sourcePath);
    getDocument().setParameter("n", 11);
    getDocument().selectKernel("g");
    getDocument().setParameter("m", 22);
    getDocument().setInputDirectory(sandbox.getPath("data"));
    getDocument().selectKernel("f");
    waitUntilIdle();
    triggerWithFile("k.loopwright", "Save Exploration");

    openFile(sandbox.getPath("k.loopwright"));
    EXPECT_THAT(getDocument().getState().parameters, ElementsAre(11));
    EXPECT_THAT(getDocument().getState().inputFiles, testing::IsEmpty());
    getDocument().selectKernel("g");
    waitUntilIdle();
    EXPECT_THAT(getDocument().getState().parameters, ElementsAre(22));
    EXPECT_THAT(getDocument().getState().inputFiles, ElementsAre(sandbox.getPath("data/b.npy")));

    getDocument().selectKernel("f");
    waitUntilIdle();
    remove_all(sandbox.getPath("data"));
    getDocument().selectKernel("g");
    EXPECT_THAT(getBannerText("notice"), HasSubstr("data does not exist"));
}

} // namespace
} // namespace lw::test
