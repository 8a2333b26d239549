// Compares the Memory view's miss estimates with cachegrind's counts for the same code, and times
// the estimates.
#include "app/session/files.h"
#include "codegen/measurement/run_request.h"
#include "codegen/memory/diagnosis.h"
#include "codegen/memory/memory_report.h"
#include "codegen/search/machine.h"
#include "codegen/search/recipes.h"
#include "model/polyhedral/isl_context.h"
#include "model/reports/access_trace.h"
#include "model/steps/step.h"
#include "model/support/text.h"
#include "tests/bench/bench.h"
#include "tests/support/c_examples.h"
#include "tests/support/kernels.h"
#include "tests/support/shell.h"

#include <QStandardPaths>
#include <fmt/core.h>

#include <cmath>
#include <numeric>
#include <sstream>

namespace lw::test {
namespace {

Variant loadCExample(const std::string& name) {
    const std::filesystem::path directory = SOURCE_DIR "/resources/examples/c";
    return History(openProgram(directory / (name + ".c"))).getCurrentExploration().variant;
}

/// The search's first candidate for one thread, so that tiles, packs and vector widths are not
/// hand-picked.
Variant buildFirstCandidate(const Variant& originalVariant, const ParameterValues& parameters) {
    MachineModel machine = detectHostMachine(1);
    machine.vectorBytes = std::min(machine.vectorBytes, 32L); // Valgrind has no AVX-512.
    SearchContext searchContext{originalVariant, parameters, machine};
    const TuningChoices defaultChoices;
    CandidateBuilder builder(searchContext, defaultChoices);
    runWithinBudget(analysisBudget, "the first candidate", [&] {
        applyRecipes(
            builder,
            normalizeNest(builder, {0, originalVariant.schedule.scheduledStatements.size()}));
    });
    return builder.getVariant();
}

/// As in the worker, the arrays are page-aligned. They are not accessed before the call.
std::string generateDriverProgram(const RunRequest& request) {
    constexpr long pageBytes = 4096;
    std::vector<std::string> arrayPointers;
    long poolBytes = 0;
    for (const ArraySpec& spec : request.arrays) {
        const auto elementBytes = static_cast<long>(getByteSize(spec.type));
        arrayPointers.push_back(
            fmt::format("pool + {}", poolBytes + spec.baseOffset * elementBytes));
        poolBytes +=
            std::reduce(spec.extents.begin(), spec.extents.end(), elementBytes, std::multiplies());
        poolBytes = (poolBytes + pageBytes - 1) / pageBytes * pageBytes;
    }
    return fmt::format(R"({}
static _Alignas({}) char pool[{}];
long sizes[] = {{{}}};
void* arrays[] = {{{}}};
int main(int argc, char** argv) {{ if (argc > 1) {}(sizes, arrays); }})",
                       request.source, pageBytes, poolBytes,
                       request.sizes.empty() ? "0" : joinStrings(request.sizes, ", "),
                       joinStrings(arrayPointers, ", "), workerEntryName);
}

/// Returns the data misses of the entire program in the first-level cache and in `lastLevelCache`.
std::pair<double, double> runCachegrind(const Sandbox& sandbox, const CacheHierarchy& caches,
                                        CacheLevel lastLevelCache, const std::string& argument) {
    const auto formatCacheOption = [&](CacheLevel cache) {
        return fmt::format("{},{},{}", cache.capacityBytes, cache.associativity, caches.lineBytes);
    };
    sandbox.runShell(fmt::format("valgrind -q --tool=cachegrind --cache-sim=yes --D1={} --LL={} "
                                 "--cachegrind-out-file=counts ./a.out {}",
                                 formatCacheOption(caches.levels.front()),
                                 formatCacheOption(lastLevelCache), argument));
    std::istringstream events(sandbox.runShell("sed -n 's/^events://p' counts"));
    std::istringstream counts(sandbox.runShell("sed -n 's/^summary://p' counts"));
    std::map<std::string, double> totals;
    for (std::string event; events >> event;)
        counts >> totals[event];
    return {totals.at("D1mr") + totals.at("D1mw"), totals.at("DLmr") + totals.at("DLmw")};
}

/// Returns the misses of each cache level. Cachegrind simulates only two levels, so it runs once
/// for each level after the first.
std::vector<double> countMissesPerLevel(const Variant& variant, const ParameterValues& parameters,
                                        const CacheHierarchy& caches) {
    const Sandbox sandbox;
    sandbox.writeTextFile("kernel.c",
                          generateDriverProgram(buildVariantRequest(variant, parameters)));
    sandbox.runShell("clang-22 -O3 -march=x86-64-v3 -ffp-contract=off -w kernel.c -lm");
    std::vector<double> misses(caches.levels.size());
    for (std::size_t level = 1; level < misses.size(); ++level) {
        const auto startupMisses = runCachegrind(sandbox, caches, caches.levels[level], "");
        const auto totalMisses = runCachegrind(sandbox, caches, caches.levels[level], "run");
        misses[0] = totalMisses.first - startupMisses.first;
        misses[level] = totalMisses.second - startupMisses.second;
    }
    return misses;
}

/// Twenty reductions within ten loops.
KernelSpec makeDeepNestKernel() {
    KernelSpec kernel;
    for (int index = 0; index < 20; ++index) {
        const std::string iterators = "a, b, c, d, e, f, g, h, i, j";
        kernel.statements.push_back({iterators,
                                     "0 <= " + iterators + " < n",
                                     fmt::format("{}, {}", iterators, index),
                                     {"r C[a, b, c, d, e, f, g, h]", "r A[a, b, c, d, i, j]",
                                      fmt::format("r B[i, j, {}, f, g, h]", "efgh"[index % 4]),
                                      "w C[a, b, c, d, e, f, g, h]"}});
    }
    return kernel;
}

/// Times everything that the Memory view computes before it is complete.
double measureMemoryAnalysis(const Variant& variant, const ParameterValues& parameters) {
    return measureMilliseconds([&] {
        const CacheHierarchy& caches = getHostCaches();
        buildAccessTrace(variant, parameters, caches.lineBytes, {});
        const MemoryReport memoryReport = buildMemoryReport(variant, parameters, caches);
        diagnoseBottleneck(memoryReport, std::nullopt, 2);
    });
}

} // namespace

void benchmarkCacheMisses() {
    if (QStandardPaths::findExecutable("valgrind").isEmpty()) {
        fmt::print("  skipped: install valgrind\n");
        return;
    }
    // Fixed, so that the results are the same on any computer and cachegrind accepts the cache
    // sizes.
    const CacheHierarchy caches{64, {{32 << 10, 8}, {512 << 10, 8}, {8 << 20, 16}}};
    std::vector<std::vector<double>> errors(caches.levels.size());
    for (const char* name : {"matmul", "transpose", "heat-2d", "diffusion-3d", "lu", "covariance",
                             "convolution-layer", "gaussian-blur", "mttkrp", "shortest-paths"}) {
        const Variant originalVariant = loadCExample(name);
        const ParameterValues parameterValues =
            chooseParameters(*originalVariant.kernel, {}, SizePurpose::Timing);
        for (const auto& [kind, variant] :
             {std::pair{"original", originalVariant},
              {"scheduled", buildFirstCandidate(originalVariant, parameterValues)}}) {
            const std::vector<double> countedMisses =
                countMissesPerLevel(variant, parameterValues, caches);
            const Traffic estimatedTraffic =
                buildMemoryReport(variant, parameterValues, caches).totalTraffic;
            for (std::size_t level = 0; level < countedMisses.size(); ++level) {
                const double errorPercent =
                    100 * (estimatedTraffic.misses[level] / countedMisses[level] - 1);
                errors[level].push_back(std::abs(errorPercent));
                reportMetric(fmt::format("{}, {}: {} error, of {} misses", name, kind,
                                         caches.getLevelName(level),
                                         formatCount(countedMisses[level])),
                             errorPercent, "%");
            }
        }
    }
    for (std::size_t level = 0; const std::vector<double>& levelErrors : errors) {
        const std::string name = caches.getLevelName(level++);
        reportMetric(name + ": median error",
                     computeMedianOfRuns(static_cast<int>(levelErrors.size()),
                                         [&](int index) { return levelErrors[index]; }),
                     "%");
        reportMetric(name + ": mean error",
                     std::reduce(levelErrors.begin(), levelErrors.end()) / levelErrors.size(), "%");
        reportMetric(name + ": largest error", std::ranges::max(levelErrors), "%");
    }
}

void benchmarkMemoryView() {
    constexpr TargetRange latencyTarget{.maximum = 2000};
    std::vector<double> times;
    for (const std::string& name : listCExampleNames()) {
        const Variant originalVariant = loadCExample(name);
        const ParameterValues parameterValues =
            chooseParameters(*originalVariant.kernel, {}, SizePurpose::Timing);
        for (const Variant& variant :
             {originalVariant, buildFirstCandidate(originalVariant, parameterValues)})
            times.push_back(measureMemoryAnalysis(variant, parameterValues));
    }
    reportMetric("the C examples, as written and scheduled: median",
                 computeMedianOfRuns(static_cast<int>(times.size()),
                                     [&](int index) { return times[index]; }),
                 "ms");
    reportMetric("the same: slowest", std::ranges::max(times), "ms", latencyTarget);
    const Variant tiledVariant =
        loadExampleVariant("matmul", "reorder k j; tile S1.i=64 S1.k=64 S1.j=64");
    for (const long size : {100, 10'000, 1'000'000})
        reportMetric(
            fmt::format("a tiled matmul of size {}", size),
            measureMemoryAnalysis(tiledVariant,
                                  ParameterValues(tiledVariant.kernel->parameters.size(), size)),
            "ms", latencyTarget);
    for (const int sweepCount : {50, 200})
        reportMetric(fmt::format("{} stencil sweeps", sweepCount),
                     measureMemoryAnalysis(makeTestVariant(makeStencilSweeps(sweepCount)), {1000}),
                     "ms", latencyTarget);
    reportMetric("20 statements within 10 loops",
                 measureMemoryAnalysis(makeTestVariant(makeDeepNestKernel()), {12}), "ms",
                 latencyTarget);
}

} // namespace lw::test
