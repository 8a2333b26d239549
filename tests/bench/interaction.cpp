// Response times of the window and the command line.
#include "model/steps/loop_moves.h"
#include "model/steps/step.h"
#include "tests/bench/bench.h"
#include "tests/support/c_examples.h"
#include "tests/support/random_kernels.h"
#include "tests/support/shell.h"
#include "tests/support/window_driver.h"

#include <QAction>
#include <QCoreApplication>
#include <QSlider>
#include <QSpinBox>
#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <thread>

namespace lw::test {
namespace {

constexpr TargetRange oneFrameTarget{0, 16};

/// Runs on a new thread, so that, as in the window, its caches hold the kernel but no drop result.
void reportVerdictTimes(const std::string& name, const Variant& variant, TargetRange target) {
    std::vector<double> times;
    double firstVerdictMilliseconds = 0;
    double tilingMilliseconds = 0;
    std::jthread([&] {
        firstVerdictMilliseconds = measureMilliseconds([&] {
            checkLegality(
                applyStep(variant, "parallel " + formatLoopReference(
                                                     variant, getLoops(variant.schedule).back())),
                1);
        });
        for (const ScheduleNode node : getScheduleNodes(variant.schedule))
            for (const LoopMove& move : findLoopMoves(variant, node))
                times.push_back(
                    measureMilliseconds([&] { checkLegality(applyStep(variant, move.step), 1); }));
        const std::string innerLoop =
            formatLoopReference(variant, variant.schedule.scheduledStatements.size() - 1, 2);
        const std::string outerLoop =
            formatLoopReference(variant, variant.schedule.scheduledStatements.size() - 1, 1);
        tilingMilliseconds = measureMilliseconds([&] {
            checkLegality(applyScript(variant, fmt::format("skew {0} {1} 2; tile {1}=32 {0}=32",
                                                           innerLoop, outerLoop)),
                          1);
        });
    }).join();
    reportMetric(name + ": first verdict, from cold", firstVerdictMilliseconds, "ms", target);
    reportMetric(fmt::format("{}: median of {} drops", name, times.size()),
                 computeMedianOfRuns(static_cast<int>(times.size()),
                                     [&](int runIndex) { return times[runIndex]; }),
                 "ms");
    reportMetric(name + ": slowest drop", std::ranges::max(times), "ms", target);
    reportMetric(name + ": skew and tile", tilingMilliseconds, "ms", target);
}

/// A few arrays that all statements access at random offsets, in fused nests under a time loop.
/// Nearly every pair of statements has a dependence, and few of those are identical.
KernelSpec makeDenseDependenceKernel(int statementCount, int nestCount) {
    Random random(1);
    KernelSpec kernel;
    const auto makeRandomAccess = [&] {
        return fmt::format("A{}[i + {}, j + {}]", random.generateInRange(0, 9),
                           random.generateInRange(-1, 1), random.generateInRange(0, 2));
    };
    for (int index = 0; index < statementCount; ++index)
        kernel.statements.push_back(
            {"t, i, j",
             fmt::format("0 <= t < n and {} <= i < n and 1 <= j < n - {}",
                         random.generateInRange(0, 2), random.generateInRange(0, 2)),
             fmt::format("t, {}, i, j, {}", index * nestCount / statementCount, index),
             {"r " + makeRandomAccess(), "r " + makeRandomAccess(), "r " + makeRandomAccess(),
              "w " + makeRandomAccess()}});
    return kernel;
}

/// Returns the 95th percentile of the frame times, each from its input event until it is painted.
double measureFramePercentile(const std::function<void(int)>& sendInput) {
    constexpr int frameCount = 120;
    std::vector<double> times(frameCount);
    for (int frameIndex = 0; frameIndex < frameCount; ++frameIndex)
        times[frameIndex] = measureMilliseconds([&] {
            sendInput(frameIndex);
            QCoreApplication::processEvents();
        });
    std::ranges::sort(times);
    return times[frameCount * 95 / 100];
}

} // namespace

void benchmarkVerdicts() {
    reportVerdictTimes("matmul", makeTestVariant(makeBodilessMatmul(1536)), oneFrameTarget);
    reportVerdictTimes("50 statements", makeTestVariant(makeStencilSweeps(50)), {0, 50});
    reportVerdictTimes("50 interdependent, five nests",
                       makeTestVariant(makeDenseDependenceKernel(50, 5)), {0, 50});
    reportVerdictTimes("50 interdependent, one nest",
                       makeTestVariant(makeDenseDependenceKernel(50, 1)), {0, 50});
}

void benchmarkFrames() {
    const Sandbox sandbox;
    const KernelSpec stencil{
        {{"i, j",
          "0 <= i, j < 72",
          "i, j",
          {"r a[i - 1, j]", "r a[i, j - 1]", "r a[i - 1, j - 1]", "w a[i, j]"}}}};
    WindowDriver driver;
    driver.findAction("Measure Drop Positions When Idle").setChecked(false);
    driver.openFile(sandbox.writeTextFile("stencil.jscop", makeJscopText(stencil)));
    driver.waitForMeasurementSummary();
    IterationCanvas& canvas = driver.getCanvas();
    const double samplingMilliseconds = measureMilliseconds([&] {
        waitForVisibleChild<QSpinBox>(driver.getWindow(), "extent").setValue(72);
        waitUntil("the points", [&] { return canvas.getSamples().front().points.size() > 5000; });
    });
    reportMetric(fmt::format("finding {} points and {} arrows, in the background",
                             canvas.getSamples().front().points.size(),
                             canvas.getSamples().front().arrows.size()),
                 samplingMilliseconds, "ms");

    const auto measureDrag = [&](QWidget& widget, QPointF startPosition, QPointF stepOffset) {
        pressMouse(widget, startPosition);
        const double milliseconds = measureFramePercentile([&](int frameIndex) {
            moveMouse(widget, startPosition + stepOffset * (12 + frameIndex % 60));
        });
        driver.sendKeys("Esc");
        releaseMouse(widget, startPosition);
        driver.waitUntilIdle();
        return milliseconds;
    };
    reportMetric("frame while shifting, 95th percentile",
                 measureDrag(canvas, canvas.getPanels()[1].plotRect.center(), {1, 1}), "ms",
                 oneFrameTarget);
    reportMetric(
        "frame while skewing",
        measureDrag(canvas, computeDragHandles(canvas.getPanels()[1], 0).cornerHandles[2], {-2, 0}),
        "ms", oneFrameTarget);
    auto& playbackSlider = waitForVisibleChild<QSlider>(driver.getWindow(), "playhead");
    reportMetric("frame of playback", measureFramePercentile([&](int frameIndex) {
                     playbackSlider.setValue(40 * frameIndex);
                 }),
                 "ms", oneFrameTarget);

    driver.openFile(sandbox.writeTextFile("sweeps.jscop", makeJscopText(makeStencilSweeps(50))));
    driver.findAction("Cancel Measuring").trigger();
    reportMetric(
        "frame while dragging a loop in a nest of 50 statements",
        measureDrag(*driver.getNestView().viewport(), driver.getRowRect("i").center(), {0, 3}),
        "ms", oneFrameTarget);
}

void benchmarkOpeningC() {
    std::vector<std::pair<double, std::string>> times;
    for (const std::string& name : listCExampleNames()) {
        WindowDriver driver; // Its threads have nothing cached.
        times.emplace_back(measureMilliseconds([&] {
                               driver.openFile(SOURCE_DIR "/resources/examples/c/" + name + ".c");
                               QCoreApplication::processEvents();
                           }),
                           name);
    }
    std::ranges::sort(times);
    reportMetric(fmt::format("from open to the first diagrams, median of {} C files", times.size()),
                 times[times.size() / 2].first, "ms", TargetRange{0, 300});
    for (const auto& [milliseconds, name] : times | std::views::reverse | std::views::take(3))
        reportMetric("among the slowest: " + name, milliseconds, "ms");
}

} // namespace lw::test
