// The matmul of Polly's tutorial, against the same loops through clang and through Polly.
#include "app/session/files.h"
#include "codegen/measurement/measurer.h"
#include "model/formats/polly/jscop.h"
#include "model/steps/step.h"
#include "tests/bench/bench.h"
#include "tests/support/kernels.h"
#include "tests/support/shell.h"
#include "tests/support/window_driver.h"

#include <QCoreApplication>
#include <fmt/core.h>

namespace lw::test {
namespace {

constexpr int matmulSize = 1536;

constexpr const char* originalLoops = R"(
for (int i = 0; i < N; i++) for (int j = 0; j < N; j++) {
  C[i][j] = 0;
  for (int k = 0; k < N; k++) C[i][j] = C[i][j] + A[i][k] * B[k][j];
})";

constexpr const char* interchangedLoops = R"(
for (int i = 0; i < N; i++) for (int j = 0; j < N; j++) C[i][j] = 0;
for (int i = 0; i < N; i++) for (int k = 0; k < N; k++) for (int j = 0; j < N; j++)
  C[i][j] = C[i][j] + A[i][k] * B[k][j];)";

double measureClangMilliseconds(const char* loops, int runCount) {
    const Sandbox sandbox;
    sandbox.writeTextFile("peer.c", fmt::format(R"(
#include <stdio.h>
#include <time.h>
#define N {}
_Alignas(4096) float A[N][N], B[N][N], C[N][N];
__attribute__((noinline)) void kernel(void) {{ {} }}
int main(void) {{
  for (int i = 0; i < N; i++) for (int j = 0; j < N; j++) A[i][j] = B[i][j] = C[i][j] = 0.5f + (i + j) % 7 / 7.0f;
  for (int run = 0; run < {}; run++) {{
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    kernel();
    clock_gettime(CLOCK_MONOTONIC, &end);
    printf("%f\n", (end.tv_sec - start.tv_sec) * 1e3 + (end.tv_nsec - start.tv_nsec) / 1e6);
  }}
}})",
                                                matmulSize, loops, runCount));
    const QStringList lines =
        toQString(sandbox.runShell("clang-22 -O3 -march=native peer.c && ./a.out")).split('\n');
    return computeMedianOfRuns(runCount, [&](int runIndex) { return lines[runIndex].toDouble(); });
}

Measurement measureAndVerify(Measurer& measurer, const Variant& variant) {
    Measurement measurement = measurer.measureVariant(variant, {{}, 2});
    if (measurement.checkStatus != Measurement::CheckStatus::Verified)
        throw std::runtime_error("not verified: " + measurement.failureReason);
    return measurement;
}

double toMilliseconds(const std::optional<Timing>& timing) {
    return 1e3 * timing.value_or(Timing()).medianSeconds;
}

} // namespace

void benchmarkGeneratedCode() {
    constexpr TargetRange withinTenPercent{0.9, 1.1};
    Measurer measurer;
    const Variant interchangedVariant =
        makeTestVariant(makeBodilessMatmul(matmulSize), "distribute i0; reorder S1.i2 S1.i1");
    const Variant parallelVariant = applyStep(interchangedVariant, "parallel S1.i0");
    const double baselineMilliseconds =
        toMilliseconds(measureAndVerify(measurer, interchangedVariant).baselineTiming);
    const double clangBaselineMilliseconds = measureClangMilliseconds(originalLoops, 1);
    reportMetric("as written: Loopwright", baselineMilliseconds, "ms");
    reportMetric("as written: clang-22 -O3 -march=native", clangBaselineMilliseconds, "ms");
    reportMetric("  ratio", baselineMilliseconds / clangBaselineMilliseconds, "", withinTenPercent);

    // Interleave the runs, so that transient noise affects all three equally.
    std::vector<std::array<double, 3>> rounds(3);
    for (auto& round : rounds)
        round = {toMilliseconds(measureAndVerify(measurer, interchangedVariant).currentTiming),
                 measureClangMilliseconds(interchangedLoops, 9),
                 toMilliseconds(measureAndVerify(measurer, parallelVariant).currentTiming)};
    const auto computeColumnMedian = [&](std::size_t index) {
        return computeMedianOfRuns(3, [&](int roundIndex) { return rounds[roundIndex][index]; });
    };
    reportMetric("interchanged: Loopwright", computeColumnMedian(0), "ms");
    reportMetric("interchanged: clang-22 -O3 -march=native", computeColumnMedian(1), "ms");
    reportMetric("  ratio", computeColumnMedian(0) / computeColumnMedian(1), "", withinTenPercent);
    reportMetric("interchanged, outer loop on two threads", computeColumnMedian(2), "ms");
    reportMetric("  gain over one thread", computeColumnMedian(0) / computeColumnMedian(2), "x",
                 TargetRange{1.7});
}

void benchmarkEditLatency() {
    constexpr int runCount = 9;
    const auto makeTilingScript = [](int runIndex) {
        return fmt::format("distribute i0; reorder S1.i2 S1.i1; tile S1.i0={} S1.i2=64 S1.i1=64",
                           64 + 8 * runIndex);
    };
    const Sandbox sandbox;
    const std::filesystem::path file = exportWithPolly(sandbox, makeMatmulProgram(matmulSize));
    const double pollyMilliseconds = computeMedianOfRuns(runCount, [&](int runIndex) {
        writeFile(file.string() + ".new", writeJscop(withEdit(createExploration(openProgram(file)),
                                                              makeTilingScript(runIndex))));
        return measureMilliseconds([&] {
            sandbox.runShell(
                "opt-22 -polly-use-llvm-names -polly-process-unprofitable "
                "-polly-only-func=kernel -polly-import-jscop-postfix=new "
                "-passes='polly-custom<import-jscop;ast;codegen>' kernel.ll -o out.bc; "
                "clang-22 -O3 -march=native out.bc");
        });
    });
    reportMetric("Polly: opt, clang and link for a tiled schedule", pollyMilliseconds, "ms");

    WindowDriver driver;
    driver.openFile(file);
    const ResultSummary& results = driver.getPanes().resultsView->getResults();
    const auto waitForActivity = [&](const QString& activity) {
        while (results.activity != activity)
            QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
    };
    // Each edit interrupts the slow baseline, as a user's would.
    const double loopwrightMilliseconds = computeMedianOfRuns(runCount, [&](int runIndex) {
        const double elapsedMilliseconds = measureMilliseconds([&] {
            driver.getDocument().replayEditLines(makeTilingScript(runIndex));
            waitForActivity("Compiling");
            waitForActivity("Timing");
        });
        waitUntil("the timing", [&] { return results.activity != "Timing"; });
        return elapsedMilliseconds;
    });
    reportMetric("Loopwright: from the edit in the window to running code", loopwrightMilliseconds,
                 "ms");
    reportMetric("  ratio", loopwrightMilliseconds / pollyMilliseconds, "", TargetRange{0, 0.5});
}

} // namespace lw::test
