// Benchmark metrics and their targets. Peers are measured in the same run, since only ratios are
// comparable between machines.
#pragma once

#include <functional>
#include <optional>
#include <string>

namespace lw::test {

struct TargetRange {
    double minimum = 0;
    double maximum = 1e300;
};

/// Prints one row, and counts a miss if `value` is outside `target`.
void reportMetric(const std::string& label, double value, const std::string& unit,
                  std::optional<TargetRange> target = {});

double measureMilliseconds(const std::function<void()>& operation);

/// Returns the median of `runCount` calls of `takeSample`, which receives the run index.
double computeMedianOfRuns(int runCount, const std::function<double(int)>& takeSample);

void benchmarkGeneratedCode();
void benchmarkMatmul();
void benchmarkOpenCl();
void benchmarkAllOperations();
void benchmarkHeapGrowth();
void benchmarkEditLatency();
void benchmarkVerdicts();
void benchmarkFrames();
void benchmarkDataflow();
void benchmarkOpeningC();
void benchmarkMemoryView();
void benchmarkCacheMisses();

} // namespace lw::test
