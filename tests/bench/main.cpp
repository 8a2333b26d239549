#include "codegen/protocol/statistics.h"
#include "tests/bench/bench.h"
#include "tests/support/window_driver.h"

#include <QApplication>
#include <QElapsedTimer>
#include <fmt/core.h>

namespace lw::test {
namespace {

int missedTargetCount = 0;

} // namespace

void reportMetric(const std::string& label, double value, const std::string& unit,
                  std::optional<TargetRange> target) {
    std::string verdict;
    if (target) {
        const bool isMet = target->minimum <= value && value <= target->maximum;
        missedTargetCount += isMet ? 0 : 1;
        verdict = fmt::format(
            "{} {}{}", isMet ? "meets " : "MISSES",
            target->minimum > 0 ? fmt::format(" >= {}", target->minimum) : "",
            target->maximum < TargetRange().maximum ? fmt::format(" <= {}", target->maximum) : "");
    }
    fmt::print("  {:<66} {:>9.2f} {:<3} {}\n", label, value, unit, verdict);
    std::fflush(stdout);
}

double measureMilliseconds(const std::function<void()>& operation) {
    QElapsedTimer timer;
    timer.start();
    operation();
    return static_cast<double>(timer.nsecsElapsed()) / 1e6;
}

double computeMedianOfRuns(int runCount, const std::function<double(int)>& takeSample) {
    std::vector<double> samples(runCount);
    for (int runIndex = 0; runIndex < runCount; ++runIndex)
        samples[runIndex] = takeSample(runIndex);
    return summarizeSamples(samples).medianSeconds;
}

} // namespace lw::test

/// Runs the benchmarks named in the arguments, or all of them. Exits with 1 if a target is missed.
int main(int argc, char** argv) {
    using namespace lw::test;
    isolateUserFiles();
    const QApplication application(argc, argv);
    const QStringList selectedNames = QApplication::arguments().mid(1);
    const std::initializer_list<std::pair<const char*, void (*)()>> benchmarks{
        {"code", benchmarkGeneratedCode},
        {"matmul", benchmarkMatmul},
        {"edit", benchmarkEditLatency},
        {"verdicts", benchmarkVerdicts},
        {"frames", benchmarkFrames},
        {"dataflow", benchmarkDataflow},
        {"c", benchmarkOpeningC},
        {"memory", benchmarkMemoryView},
        {"misses", benchmarkCacheMisses},
        {"opencl", benchmarkOpenCl},
        {"everything", benchmarkAllOperations},
        {"growth", benchmarkHeapGrowth}};
    for (const auto& [name, runBenchmark] : benchmarks)
        if (selectedNames.isEmpty() || selectedNames.contains(name)) {
            fmt::print("{}\n", name);
            try {
                runBenchmark();
            } catch (const std::exception& error) {
                reportMetric(std::string("failed: ") + error.what(), 1, "", TargetRange{0, 0});
            }
        }
    return missedTargetCount == 0 ? 0 : 1;
}
