// A matmul without statement bodies, scheduled by a script and by the search, against OpenBLAS.
// LOOPWRIGHT_OPENBLAS is the path of that library.
#include "codegen/search/machine.h"
#include "codegen/search/optimizer.h"
#include "model/steps/step.h"
#include "model/support/text.h"
#include "tests/bench/bench.h"
#include "tests/support/kernels.h"
#include "tests/support/shell.h"

#include <QtGlobal>
#include <fmt/core.h>

#include <sstream>

namespace lw::test {
namespace {

struct MatmulCase {
    long rowCount, columnCount, innerSize;
    bool isDouble;
    double targetPercent;
    bool usesSearch = false;
};

constexpr const char* openBlasDriverSource = R"(
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
void GEMM(int, int, int, int, int, int, T, const T*, int, const T*, int, T, T*, int);
static T* filled(long count) {
  T* values = aligned_alloc(4096, (count * sizeof(T) + 4095) / 4096 * 4096);
  for (long i = 0; i < count; i++) values[i] = 0.5 + i % 7 / 7.0;
  return values;
}
int main(void) {
  T *a = filled(M * K), *b = filled(K * N), *c = filled(M * N);
  for (int run = 0; run < 2; run++) {
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    GEMM(101, 111, 111, M, N, K, 1, a, K, b, N, 0, c, N);
    clock_gettime(CLOCK_MONOTONIC, &end);
    printf("%f\n", (end.tv_sec - start.tv_sec) * 1e3 + (end.tv_nsec - start.tv_nsec) / 1e6);
  }
})";

KernelSpec makeMatmulKernel(const MatmulCase& matmulCase) {
    const std::string outputDomain =
        fmt::format("0 <= i0 < {} and 0 <= i1 < {}", matmulCase.rowCount, matmulCase.columnCount);
    const auto formatArray = [&](const char* name, long width) {
        return fmt::format(R"({{"name": "{}", "sizes": ["*", "{}"], "type": "{}"}})", name, width,
                           matmulCase.isDouble ? "double" : "float");
    };
    return {{{"i0, i1", outputDomain, "i0, i1, 0, 0", {"w C[i0, i1]"}},
             {"i0, i1, i2",
              fmt::format("{} and 0 <= i2 < {}", outputDomain, matmulCase.innerSize),
              "i0, i1, 1, i2",
              {"r C[i0, i1]", "r A[i0, i2]", "r B[i2, i1]", "w C[i0, i1]"}}},
            "",
            "",
            fmt::format("[{}, {}, {}]", formatArray("C", matmulCase.columnCount),
                        formatArray("A", matmulCase.innerSize),
                        formatArray("B", matmulCase.columnCount))};
}

/// The script of docs/vectorization.md.
std::string makeMatmulScript(const MatmulCase& matmulCase) {
    const MachineModel machine = detectHostMachine(1);
    const long laneCount = machine.vectorBytes / (matmulCase.isDouble ? 8 : 4);
    const long vectorsPerRow =
        machine.vectorRegisterCount / 8; // Six rows use 3/4 of the registers.
    return fmt::format(
        "reorder S1.i2 S1.i1; tile S1.i2=1536 S1.i1={}; reorder S1.i2_t S1.i1_t S1.i0 S1.i1 S1.i2; "
        "jam S1.i0 6; vectorize S1.i1 {}; jam S1.i1 {}; pack B S1.i1_t",
        vectorsPerRow * laneCount, laneCount, vectorsPerRow);
}

Variant scheduleMatmul(const MatmulCase& matmulCase, int threadCount, Measurer& measurer) {
    const Variant originalVariant = makeTestVariant(makeMatmulKernel(matmulCase));
    if (matmulCase.usesSearch)
        return applyScript(
            originalVariant,
            joinStrings(optimizeSchedule(measurer, originalVariant, {{{}, threadCount}}).steps,
                        ";"));
    return applyScript(originalVariant,
                       makeMatmulScript(matmulCase) +
                           (threadCount == 1 ? "" : "; parallel S0.i0; parallel S1.i1_t"));
}

void compareWithOpenBlas(const MatmulCase& matmulCase, const std::string& libraryPath,
                         Measurer& measurer) {
    const Sandbox sandbox;
    sandbox.writeTextFile("peer.c", openBlasDriverSource);
    sandbox.runShell(fmt::format(
        "clang-22 -O2 peer.c -DM={}L -DN={}L -DK={}L {} '{}' -Wl,-rpath,\"$(dirname '{}')\"",
        matmulCase.rowCount, matmulCase.columnCount, matmulCase.innerSize,
        matmulCase.isDouble ? "-DT=double -DGEMM=cblas_dgemm" : "-DT=float -DGEMM=cblas_sgemm",
        libraryPath, libraryPath));
    for (const int threadCount : {1, 2}) {
        const Variant variant = scheduleMatmul(matmulCase, threadCount, measurer);
        const RunOptions options{{}, threadCount};
        if (const Measurement measurement = measurer.measureVariant(variant, options);
            measurement.checkStatus != Measurement::CheckStatus::Verified)
            throw std::runtime_error("not verified: " + measurement.failureReason);
        // Take the minimum of many short interleaved runs, since other programs can only slow a run
        // down.
        constexpr int roundCount = 15;
        constexpr double timeoutSeconds = 60;
        double loopwrightMilliseconds = 1e3 * timeoutSeconds;
        double openBlasMilliseconds = loopwrightMilliseconds;
        for (int roundIndex = 0; roundIndex < roundCount; ++roundIndex) {
            loopwrightMilliseconds =
                std::min(loopwrightMilliseconds,
                         1e3 * measurer.probeRunTime(variant, options, timeoutSeconds, {})
                                   .value_or(timeoutSeconds));
            // If set, these two variables restrict OpenBLAS to older kernels.
            std::istringstream times(sandbox.runShell(fmt::format(
                "env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE OPENBLAS_NUM_THREADS={} ./a.out",
                threadCount)));
            for (double milliseconds = 0; times >> milliseconds;)
                openBlasMilliseconds = std::min(openBlasMilliseconds, milliseconds);
        }
        reportMetric(fmt::format("{} {}x{}x{} on {}: {}", matmulCase.isDouble ? "double" : "float",
                                 matmulCase.rowCount, matmulCase.columnCount, matmulCase.innerSize,
                                 threadCount, matmulCase.usesSearch ? "optimize" : "the script"),
                     loopwrightMilliseconds, "ms");
        reportMetric("  OpenBLAS", openBlasMilliseconds, "ms");
        reportMetric("  share of its speed", 100 * openBlasMilliseconds / loopwrightMilliseconds,
                     "%", TargetRange{matmulCase.targetPercent});
    }
}

} // namespace

void benchmarkMatmul() {
    const std::string libraryPath = qEnvironmentVariable("LOOPWRIGHT_OPENBLAS").toStdString();
    if (libraryPath.empty()) {
        fmt::print("  skipped: set LOOPWRIGHT_OPENBLAS to the path of a current libopenblas.so\n");
        return;
    }
    Measurer measurer;
    for (const MatmulCase& matmulCase : {MatmulCase{1536, 1536, 1536, false, 95},
                                         {1536, 1536, 1536, false, 90, true},
                                         {1536, 1536, 1536, true, 85},
                                         {1000, 1100, 1200, false, 85},
                                         {1000, 1100, 1200, true, 85},
                                         {1021, 1021, 1021, false, 85},
                                         {1021, 1021, 1021, true, 85}})
        compareWithOpenBlas(matmulCase, libraryPath, measurer);
}

} // namespace lw::test
