// The window and the command line give the same results for the same file and steps.
#include "model/formats/registry.h"
#include "model/support/json_input.h"
#include "tests/app/session/toy_format.h"
#include "tests/app/window/window_test.h"
#include "views/code/source_editor.h"
#include "views/common/table_view.h"

namespace lw::test {
namespace {

class CommandLineParity : public WindowTest {
protected:
    Json runJsonCommand(std::vector<std::string> arguments, int expectedExitCode = 0) {
        arguments.emplace_back("--json");
        return Json::parse(
            sandbox.runLoopwrightChecked(arguments, expectedExitCode).standardOutput);
    }

    std::filesystem::path sourcePath =
        sandbox.writeTextFile("k.c", R"(void f(int n, double a[n][n]) {
  for (int i = 1; i < n; i++)
    for (int j = 0; j < n - 1; j++)
      a[i][j] = a[i - 1][j + 1];
}
void g(int n, double b[n]) { for (int i = 0; i < n; i++) b[i] += 1; }
)");
};

TEST_F(CommandLineParity, ExportsAndSavedFilesAreIdentical) {
    sandbox.runLoopwrightChecked({"run", "k.c", "--param", "n=9", "--outputs", "data"});
    openFile(sourcePath);
    applySteps("reverse j");
    getDocument().setParameter("n", 30);
    getDocument().setInputDirectory(sandbox.getPath("data"));
    waitUntilIdle();
    EXPECT_THAT(getDocument().getState().parameters, ElementsAre(9));
    for (const auto& [extension, actionTitle] : std::map<std::string, QString>{
             {".c", "Export C…"}, {".mlir", "Export MLIR…"}, {".loopwright", "Save Exploration"}}) {
        exportToFile(sandbox.getPath("window" + extension), actionTitle);
        sandbox.runLoopwrightChecked({"export", "k.c", "--steps", "reverse j", "--inputs", "data",
                                      "-o", "command" + extension});
    }
    EXPECT_EQ(sandbox.readTextFile("window.c"), sandbox.readTextFile("command.c"));
    EXPECT_EQ(sandbox.readTextFile("window.mlir"), sandbox.readTextFile("command.mlir"));
    Json savedByWindow = Json::parse(sandbox.readTextFile("window.loopwright"));
    savedByWindow.erase("results"); // `export` measures nothing.
    EXPECT_EQ(savedByWindow, Json::parse(sandbox.readTextFile("command.loopwright")));
}

TEST_F(CommandLineParity, AnExportOntoTheSourceWithoutStepsLeavesItUnchanged) {
    const std::string source = sandbox.readTextFile("k.c"); // CheckedExport tests the window.
    EXPECT_EQ(sandbox.runLoopwrightChecked({"export", "k.c", "-o", "k.c"}).standardOutput,
              "Wrote k.c, with the original loops\n");
    EXPECT_EQ(sandbox.readTextFile("k.c"), source);
}

TEST_F(CommandLineParity, KernelsVerdictsAndRepairsAgree) {
    openFile(sourcePath);
    const Json kernels = runJsonCommand({"info", "k.c"})["kernels"];
    ASSERT_EQ(getPanes().kernelTable->topLevelItemCount(), kernels.size());
    for (int row = 0; const Json& kernel : kernels)
        EXPECT_THAT(getPanes().kernelTable->topLevelItem(row++)->text(0).toStdString(),
                    testing::StartsWith(kernel["name"].get<std::string>() + ", line"));

    applySteps("reorder j i");
    const Json verdict = runJsonCommand({"check", "k.c", "--steps", "reorder j i"}, 1);
    EXPECT_TRUE(
        waitForButton(getWindow(),
                      "Repair: " + toQString(verdict["repairs"].at(0)["steps"].get<std::string>()))
            .isEnabled());
    EXPECT_EQ(getPanes().problemTable->topLevelItem(0)->text(0).toStdString(),
              verdict["violations"].at(0)["message"].get<std::string>());
}

TEST_F(CommandLineParity, AFormatWithoutAWriterIsExportedAsC) {
    openFile(sandbox.writeTextFile("k.cl",
                                   "kernel void k(global int* a) { a[get_global_id(0)] += 1; }"));
    exportToFile(sandbox.getPath("window.c"), "Export Schedule…");
    sandbox.runLoopwrightChecked({"export", "k.cl", "-o", "command.c"});
    EXPECT_EQ(sandbox.readTextFile("window.c"), sandbox.readTextFile("command.c"));
}

TEST(NewFormatInWindow, IsShownAndExported) {
    const Format format = makeToyFormat();
    const FormatRegistration registration(format);
    const Sandbox sandbox;
    WindowDriver driver;
    driver.openFile(sandbox.writeTextFile("k.toy", toyFileText));
    EXPECT_EQ(driver.getPanes().sourceEditor->getText().toStdString(), toyFileText);
    driver.applySteps("reverse j");
    driver.exportToFile(sandbox.getPath("out.toy"), "Export Schedule…");
    EXPECT_EQ(sandbox.readTextFile("out.toy"), std::string(toyFileText) + "reverse j\n");
    EXPECT_FALSE(driver.getWindow().isWindowModified());
}

} // namespace
} // namespace lw::test
