// Times each operation on each format, through the command line and the window.
// LOOPWRIGHT_ONLY selects the files whose names contain its value.
#include "app/session/files.h"
#include "app/window/document/lazy_view_updater.h"
#include "model/steps/repairs.h"
#include "model/steps/step.h"
#include "tests/bench/bench.h"
#include "tests/bench/inputs.h"
#include "tests/support/kernels.h"
#include "tests/support/shell.h"
#include "tests/support/window_driver.h"
#include "views/code/code_view.h"
#include "views/code/diff_view.h"
#include "views/code/listing_view.h"
#include "views/common/banner.h"
#include "views/common/table_view.h"
#include "views/dataflow/dataflow_view.h"
#include "views/memory/memory_view.h"
#include "views/panes/dependence_view.h"
#include "views/panes/explanation_view.h"
#include "views/panes/vector_view.h"

#include <QAction>
#include <QCoreApplication>
#include <QDockWidget>
#include <QElapsedTimer>
#include <QTimer>
#include <fmt/core.h>
#include <malloc.h>

#include <algorithm>
#include <utility>

namespace lw::test {
namespace {

namespace fs = std::filesystem;

/// Measures the longest stall of the event loop.
class StallMonitor {
public:
    StallMonitor() {
        elapsedTimer_.start();
        QObject::connect(&timer_, &QTimer::timeout, [this] {
            longestStall_ = std::max(longestStall_, elapsedTimer_.restart());
        });
        timer_.start(1);
    }

    /// Returns the longest stall since the last call, in milliseconds.
    double takeLongestStall() {
        QCoreApplication::processEvents();
        return static_cast<double>(std::exchange(longestStall_, 0));
    }

private:
    QTimer timer_;
    QElapsedTimer elapsedTimer_;
    qint64 longestStall_ = 0;
};

struct BenchmarkCase {
    fs::path file;
    std::string legalStep;
    std::string illegalStep;
    bool hasRepair = false;
};

BenchmarkCase makeBenchmarkCase(const fs::path& file) {
    const Variant variant = createExploration(openProgram(file)).variant;
    const std::vector<ScheduleNode> loops = getLoops(variant.schedule);
    BenchmarkCase benchmarkCase{file,
                                "unroll " + formatLoopReference(variant, loops.back()) + " 2"};
    for (std::size_t index = 0; index < std::min<std::size_t>(4, loops.size()); ++index)
        for (const std::string verb : {"fuse ", "reverse "})
            captureErrorMessage([&] { // Not every loop has a neighbour.
                const std::string step = verb + formatLoopReference(variant, loops[index]);
                if (!benchmarkCase.hasRepair &&
                    checkLegality(applyStep(variant, step), 1).legality == Legality::Illegal) {
                    benchmarkCase.illegalStep = step;
                    benchmarkCase.hasRepair = !findRepairs(variant, step).empty();
                }
            });
    return benchmarkCase;
}

void printRow(const std::string& name, const std::vector<std::string>& columnTexts) {
    fmt::print("  {:16}", name);
    for (const std::string& columnText : columnTexts)
        fmt::print("{:>9}", columnText);
    fmt::print("\n");
    std::fflush(stdout);
}

std::string formatMillisecondsColumn(double milliseconds) {
    return fmt::format("{:.0f}", milliseconds);
}

void timeCommands(const Sandbox& sandbox, const BenchmarkCase& benchmarkCase) {
    const std::string name = benchmarkCase.file.filename();
    const auto timeCommand = [&](std::vector<std::string> arguments, int expectedStatus = 0) {
        arguments.push_back(benchmarkCase.file);
        ProcessResult outcome;
        const double elapsedMilliseconds =
            measureMilliseconds([&] { outcome = sandbox.runLoopwright(arguments); });
        // The OpenCL launch configuration is guessed here, so `check` may be undecided.
        if (outcome.exitCode != expectedStatus && !outcome.standardOutput.starts_with("unknown"))
            reportMetric(name + ": failures of " + arguments.front(), 1, "", TargetRange{0, 0});
        return formatMillisecondsColumn(elapsedMilliseconds);
    };
    printRow(name,
             {timeCommand({"info"}), timeCommand({"check", "--steps", benchmarkCase.legalStep}),
              benchmarkCase.illegalStep.empty()
                  ? ""
                  : timeCommand({"check", "--steps", benchmarkCase.illegalStep}, 1),
              timeCommand({"run", "--steps", benchmarkCase.legalStep}),
              timeCommand({"export", "--synthetic-bodies", "-o", "exported.c"}),
              timeCommand({"render", "--view", "iterations", "-o", "drawn.svg"})});
}

/// The slowest frame of a drag downwards from `startPosition`.
double measureSlowestDragFrame(WindowDriver& driver, QWidget& widget, QPointF startPosition) {
    double maxMilliseconds = 0;
    pressMouse(widget, startPosition);
    for (int frameIndex = 0; frameIndex < 30; ++frameIndex)
        maxMilliseconds =
            std::max(maxMilliseconds, measureMilliseconds([&] {
                         moveMouse(widget, startPosition + QPointF(0, 5 * frameIndex));
                         QCoreApplication::processEvents();
                     }));
    driver.sendKeys("Esc");
    releaseMouse(widget, startPosition);
    return maxMilliseconds;
}

void timeWindow(const Sandbox& sandbox, const BenchmarkCase& benchmarkCase) {
    WindowDriver driver;
    driver.findAction("Measure Drop Positions When Idle").setChecked(false);
    QCoreApplication::processEvents();
    StallMonitor stallMonitor;
    std::pair<double, std::string> longestStall;
    std::vector<std::string> columnTexts;
    const auto timeOperation = [&](const std::string& label,
                                   const std::function<void()>& startOperation,
                                   const std::function<bool()>& isDone) {
        columnTexts.push_back(formatMillisecondsColumn(measureMilliseconds([&] {
            startOperation();
            waitUntil(label, isDone);
        })));
        longestStall = std::max(longestStall, {stallMonitor.takeLongestStall(), label});
    };
    const Panes& panes = driver.getPanes();
    Document& document = driver.getDocument();
    const auto isAlwaysDone = [] { return true; };
    const auto timeExport = [&](const std::string& name, const QString& title) {
        fs::remove(sandbox.getPath(name));
        timeOperation(
            name, [&] { driver.exportToFile(sandbox.getPath(name), title); }, isAlwaysDone);
    };
    timeOperation(
        "open", [&] { driver.getWindow().openFiles({benchmarkCase.file}); },
        [&] { return !driver.getNestView().getRows().empty(); });
    timeOperation(
        "diagram",
        [&] {
            clickTab(driver.getWindow(), "Iterations");
            driver.waitUntilIdle();
        },
        isAlwaysDone);
    driver.waitForMeasurementSummary();
    const double dragFrameMilliseconds = measureSlowestDragFrame(
        driver, *driver.getNestView().viewport(), driver.getNestView().getRowRect(1).center());
    const double panFrameMilliseconds = measureSlowestDragFrame(driver, driver.getCanvas(), {4, 4});
    columnTexts.push_back(formatMillisecondsColumn(dragFrameMilliseconds));
    longestStall = std::max(longestStall, {stallMonitor.takeLongestStall(), "drag"});
    timeOperation(
        "verdict", [&] { document.applyScript(benchmarkCase.legalStep); },
        [&] {
            return std::ranges::any_of(driver.getNestView().getRows(), [](const OutlineRow& row) {
                return row.annotations.unrollFactor > 0;
            });
        });
    timeOperation("run", [&] { driver.waitForMeasurementSummary(); }, isAlwaysDone);
    timeExport("exported.c", "Export C…");
    timeExport("drawn.svg", "Iterations…");
    const auto timeTab = [&](const std::string& tabTitle, const std::function<bool()>& isFilled) {
        timeOperation(
            tabTitle, [&] { clickTab(driver.getWindow(), toQString(tabTitle)); }, isFilled);
    };
    timeTab("Dataflow", [&] { return panes.dataflowView->getScene() != nullptr; });
    timeTab("Memory", [&] { // An array of ten dimensions is past the limit of the estimates.
        return panes.memoryView->getScene().report ||
               waitForVisibleChild<Banner>(*panes.memoryView).getText().startsWith("No estimates");
    });
    timeTab("Vectorization", [&] { return panes.vectorView->getTable().topLevelItemCount() > 0; });
    timeTab("Generated C", [&] { return panes.codeView->blockCount() > 1; });
    timeTab("IR", [&] { return panes.irView->blockCount() > 1; });
    timeTab("Asm", [&] { return panes.assemblyView->blockCount() > 1; });
    for (const QWidget* pane : std::initializer_list<QWidget*>{
             panes.dependenceView, panes.explanationView, panes.diffView})
        timeTab(findDock(pane)->objectName().toStdString(),
                [pane] { return LazyViewUpdater::isUpToDate(*pane); });
    timeOperation(
        "selection", [&] { driver.selectRow(driver.getNestView().getRows().front().name); },
        isAlwaysDone);
    clickTab(driver.getWindow(), "Iterations");
    if (!benchmarkCase.illegalStep.empty())
        timeOperation(
            "repair",
            [&] {
                document.applyScript(benchmarkCase.illegalStep);
                waitForButton(*panes.verdictBanner, benchmarkCase.hasRepair ? "Repair" : "Undo");
            },
            isAlwaysDone);
    const std::string name = benchmarkCase.file.filename();
    printRow(name, columnTexts);
    reportMetric("  slowest frame of the drag", dragFrameMilliseconds, "ms", TargetRange{0, 16});
    reportMetric("  slowest frame while panning the iterations", panFrameMilliseconds, "ms",
                 TargetRange{0, 16});
    reportMetric("  longest stall, during " + longestStall.second, longestStall.first, "ms",
                 TargetRange{0, 50});
}

std::vector<fs::path> writeInputs(const Sandbox& sandbox) {
    std::vector<fs::path> files;
    for (const auto& [name, source] : {std::pair{"small", generateCSweeps(2)},
                                       {"wide", generateCSweeps(200)},
                                       {"deep", generateDeepCNest(10)}}) {
        sandbox.writeTextFile(name + std::string(".c"), source);
        sandbox.runShell(
            fmt::format("clang-22 -S -emit-llvm -fno-discard-value-names {0}.c\n"
                        "for each in jscop mlir; do '{1}' export {0}.c -o {0}.$each; done",
                        name, PROGRAM_PATH));
        for (const char* extension : {".c", ".ll", ".jscop", ".mlir"})
            files.push_back(sandbox.getPath(name + std::string(extension)));
    }
    for (const auto& [name, text] :
         std::map<std::string, std::string>{{"small.cl", generateOpenClSweeps(3)},
                                            {"wide.cl", generateOpenClSweeps(200)},
                                            {"deep.cl", generateDeepOpenClNest(10)},
                                            {"small.sdfg", generateRepeatedSdfg(20, false)},
                                            {"wide.sdfg", generateRepeatedSdfg(1000, false)},
                                            {"small.json", generateRepeatedDaisytunerSdfg(1)},
                                            {"wide.json", generateRepeatedDaisytunerSdfg(100)}})
        files.push_back(sandbox.writeTextFile(name, text));
    // Tiling turns the three loops of a matrix product into ten.
    const std::string tilingScript =
        "tile {0}.i=64 {0}.j=64 {0}.k=64; tile {0}.i=8 {0}.j=8 {0}.k=8; stripmine {0}.j 2";
    for (const auto& [extension, steps] :
         {std::pair{".sdfg", fmt::format(fmt::runtime(tilingScript), "S0")},
          {".json",
           "distribute S1.j; distribute S1.i; " + fmt::format(fmt::runtime(tilingScript), "S1")}}) {
        files.push_back(sandbox.getPath(std::string("deep") + extension));
        sandbox.runLoopwrightChecked(
            {"export", std::string("small") + extension, "--steps", steps, "-o", files.back()});
    }
    std::ranges::sort(files);
    return files;
}

} // namespace

void benchmarkHeapGrowth() {
    const auto getHeapMegabytes = [] { return 1e-6 * static_cast<double>(mallinfo2().uordblks); };
    WindowDriver driver;
    driver.openExample("matmul");
    const auto applyEdits = [&](int editCount) {
        // Every new variant stays in the history, so cycle through the same ten variants.
        for (int editIndex = 0; editIndex < editCount; ++editIndex) {
            driver.getDocument().moveToNode(0);
            driver.applySteps(fmt::format("tile S1.i={} S1.j=4", 2 + editIndex % 10));
        }
    };
    applyEdits(100);
    const double initialMegabytes = getHeapMegabytes();
    applyEdits(1000);
    reportMetric("growth of the heap over 1,000 edits", getHeapMegabytes() - initialMegabytes, "MB",
                 TargetRange{-1e9, 1});

    const Sandbox sandbox;
    WindowDriver wideKernelDriver;
    wideKernelDriver.openFile(sandbox.writeTextFile("wide.c", generateCSweeps(200)));
    StallMonitor stallMonitor;
    for (int sweepIndex = 0; sweepIndex < 100; ++sweepIndex)
        wideKernelDriver.applySteps(fmt::format("tile S{}.j=8", sweepIndex));
    reportMetric("longest stall over 100 edits of 200 statements", stallMonitor.takeLongestStall(),
                 "ms", TargetRange{0, 50});
}

void benchmarkAllOperations() {
    reportMetric("start-up, until the window is drawn",
                 measureMilliseconds([] {
                     const WindowDriver driver;
                     QCoreApplication::processEvents();
                 }) + measureMilliseconds([] { Sandbox().runLoopwrightChecked({"--version"}); }),
                 "ms", TargetRange{0, 300});
    const Sandbox sandbox;
    std::vector<BenchmarkCase> benchmarkCases;
    for (const fs::path& file : writeInputs(sandbox))
        if (toQString(file.filename().string()).contains(qEnvironmentVariable("LOOPWRIGHT_ONLY")))
            benchmarkCases.push_back(makeBenchmarkCase(file));
    printRow("command line, ms", {"info", "verdict", "repair", "run", "export", "render"});
    for (const BenchmarkCase& benchmarkCase : benchmarkCases)
        timeCommands(sandbox, benchmarkCase);
    printRow("window, ms",
             {"open", "diagram", "drag", "verdict", "run", "export", "render", "dataflow", "memory",
              "vectors", "C", "IR", "asm", "deps", "explain", "diff", "select", "repair"});
    for (const BenchmarkCase& benchmarkCase : benchmarkCases)
        timeWindow(sandbox, benchmarkCase);
}

} // namespace lw::test
