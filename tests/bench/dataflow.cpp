// Times large SDFGs in the real window, from opening the file until it is drawn.
#include "tests/bench/bench.h"
#include "tests/bench/inputs.h"
#include "tests/support/shell.h"
#include "tests/support/window_driver.h"
#include "views/dataflow/dataflow_view.h"

#include <QElapsedTimer>
#include <fmt/core.h>
#include <malloc.h>

#include <fstream>

namespace lw::test {
namespace {

double readPeakMegabytes() {
    std::ifstream statusFile("/proc/self/status");
    double kilobytes = 0;
    for (std::string token; statusFile >> token;)
        if (token == "VmHWM:")
            statusFile >> kilobytes;
    return kilobytes / 1024;
}

void resetPeakMemory() {
    malloc_trim(0);
    std::ofstream("/proc/self/clear_refs") << "5";
}

/// Returns the median frame time at the zoom level where it is largest.
double measureSlowestFrame(DataflowCanvas& canvas, const std::function<void(int)>& moveView) {
    double maxMilliseconds = 0;
    canvas.scrollToNode(
        canvas.getScene()->findVisibleAncestor(canvas.getScene()->getGraph().nodes.size() / 2));
    for (int zoomLevel = 0; zoomLevel < 14; ++zoomLevel) {
        maxMilliseconds = std::max(maxMilliseconds, computeMedianOfRuns(20, [&](int frameIndex) {
                                       return measureMilliseconds([&] {
                                           moveView(frameIndex);
                                           canvas.repaint();
                                       });
                                   }));
        canvas.zoomBy(0.68, canvas.rect().center());
    }
    return maxMilliseconds;
}

double measureFirstPaint(WindowDriver& driver, const std::filesystem::path& path) {
    driver.getWindow().resize(2560, 1440); // So that the graph alone has more than 1280 by 720.
    DataflowCanvas& canvas = driver.getPanes().dataflowView->getCanvas();
    return measureMilliseconds([&] {
        driver.getWindow().openFiles({path});
        waitUntil("the first paint", [&] { return canvas.getScene() && canvas.isVisible(); });
        canvas.repaint();
    });
}

/// Returns the milliseconds until the first paint.
double benchmarkGraphSize(std::size_t nodeCount, bool isFlat) {
    const double targetScale = std::max(1.0, static_cast<double>(nodeCount) / 10'000);
    const std::string labelPrefix =
        fmt::format("{} nodes in {}: ", nodeCount, isFlat ? "one state" : "states");
    const Sandbox sandbox;
    const std::filesystem::path path =
        sandbox.writeTextFile("large.sdfg", generateRepeatedSdfg(nodeCount, isFlat));
    // The median of three runs, each with freshly mapped memory. The last window is kept.
    std::unique_ptr<WindowDriver> driver;
    double lastFirstPaintMilliseconds = 0;
    const double firstPaintMilliseconds = computeMedianOfRuns(3, [&](int) {
        driver.reset();
        resetPeakMemory();
        driver = std::make_unique<WindowDriver>();
        return lastFirstPaintMilliseconds = measureFirstPaint(*driver, path);
    });
    const DataflowView& view = *driver->getPanes().dataflowView;
    DataflowCanvas& canvas = view.getCanvas();
    const auto measureUntilShown = [&](const std::string& label,
                                       const std::function<bool()>& condition) {
        return measureMilliseconds([&] {
            waitUntil(label, [&] { return view.getScene() && canvas.isVisible() && condition(); });
            canvas.repaint();
        });
    };
    const double linkMilliseconds = measureUntilShown("the kernel", [&] {
        return std::ranges::any_of(view.getScene()->getGraph().nodes,
                                   [](const auto& node) { return !node.statements.empty(); });
    });
    reportMetric(labelPrefix + "first paint", firstPaintMilliseconds, "ms",
                 TargetRange{0, 1000 * targetScale});
    reportMetric(labelPrefix + "linked to its kernel",
                 lastFirstPaintMilliseconds + linkMilliseconds, "ms");
    clickWidget(waitForButton(view, "Expand"));
    reportMetric(
        labelPrefix + "expanding everything",
        measureUntilShown(
            "all nodes",
            [&] { return !std::ranges::contains(view.getScene()->getExpansion(), false); }),
        "ms");
    clickWidget(waitForButton(view, "Outline")); // It follows the viewport in each frame.
    const auto panView = [&](int frameIndex) {
        canvas.panBy({0, frameIndex % 2 == 0 ? 40.0 : -37.0});
    };
    const auto zoomView = [&](int frameIndex) {
        canvas.zoomBy(frameIndex % 2 == 0 ? 1.05 : 0.953, canvas.rect().center());
    };
    reportMetric(labelPrefix + "frame while panning", measureSlowestFrame(canvas, panView), "ms",
                 TargetRange{0, 16 * targetScale});
    reportMetric(labelPrefix + "frame while zooming", measureSlowestFrame(canvas, zoomView), "ms",
                 TargetRange{0, 16 * targetScale});
    reportMetric(labelPrefix + "peak memory", readPeakMegabytes(), "MB",
                 TargetRange{0, 500 * targetScale});
    return firstPaintMilliseconds;
}

} // namespace

void benchmarkDataflow() {
    benchmarkGraphSize(2'000,
                       false); // Small enough to be lifted, which takes longer than refusing to.
    // The small ones first, since the process keeps some of the memory that the large ones took.
    const double multiStateMilliseconds = benchmarkGraphSize(10'000, false);
    const double singleStateMilliseconds = benchmarkGraphSize(10'000, true);
    for (const bool isFlat : {false, true})
        reportMetric("first paint of ten times the nodes",
                     benchmarkGraphSize(100'000, isFlat) /
                         (isFlat ? singleStateMilliseconds : multiStateMilliseconds),
                     "x", TargetRange{0, 13});
}

} // namespace lw::test
