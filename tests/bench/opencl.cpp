// Optimize against PoCL, on the same cores and inputs.
#include "app/session/files.h"
#include "codegen/search/optimizer.h"
#include "model/steps/step.h"
#include "model/support/text.h"
#include "tests/bench/bench.h"
#include "tests/support/kernels.h"
#include "tests/support/pocl.h"

#include <fmt/core.h>

#include <cmath>

namespace lw::test {
namespace {

struct OpenClCase {
    std::filesystem::path file;
    LaunchConfig launch;
};

double measureSpeedupOverPocl(const OpenClCase& openClCase, Measurer& measurer) {
    const auto kernel =
        openProgram(openClCase.file, {.launchConfig = openClCase.launch})->entries.front().kernel;
    PoclRun poclRun(readText(openClCase.file), kernel, openClCase.launch.argumentValues);
    const RunOptions options = poclRun.makeRunOptions(*kernel);
    const std::string steps =
        joinStrings(optimizeSchedule(measurer, makeBaselineVariant(kernel), {options}).steps, "; ");
    const Variant variant = applyScript(makeBaselineVariant(kernel), steps);
    if (const std::string difference = poclRun.findDifference(variant, measurer);
        !difference.empty())
        throw std::runtime_error(openClCase.file.string() + ": " + difference);
    // Take the minimum of many short interleaved runs, since other programs can only slow a run
    // down.
    constexpr int roundCount = 10;
    constexpr int runsPerRound = 5;
    constexpr double timeoutSeconds = 60;
    double loopwrightSeconds = timeoutSeconds;
    double poclSeconds = timeoutSeconds;
    for (int roundIndex = 0; roundIndex < roundCount; ++roundIndex) {
        loopwrightSeconds = std::min(
            loopwrightSeconds,
            measurer.probeRunTime(variant, options, timeoutSeconds, {}).value_or(timeoutSeconds));
        for (int runIndex = 0; runIndex < runsPerRound; ++runIndex)
            poclSeconds = std::min(poclSeconds, poclRun.measureSeconds());
    }
    reportMetric(fmt::format("{} on {}", openClCase.file.stem().string(),
                             joinStrings(openClCase.launch.globalSize, "x")),
                 1e3 * loopwrightSeconds, "ms");
    reportMetric("  PoCL", 1e3 * poclSeconds, "ms");
    reportMetric("  speedup", poclSeconds / loopwrightSeconds, "x");
    fmt::print("    {}\n", steps);
    return poclSeconds / loopwrightSeconds;
}

void compareWithPocl(const std::string& title, const std::vector<OpenClCase>& openClCases,
                     std::optional<TargetRange> target) {
    Measurer measurer;
    double logSum = 0;
    for (const OpenClCase& openClCase : openClCases)
        logSum += std::log(measureSpeedupOverPocl(openClCase, measurer));
    reportMetric(title + ", geometric mean",
                 std::exp(logSum / static_cast<double>(openClCases.size())), "x", target);
}

} // namespace

void benchmarkOpenCl() {
    const auto locateExample = [](const std::string& name) {
        return getExamplePath("opencl/" + name + ".cl");
    };
    compareWithPocl("examples",
                    {{locateExample("tiled-transpose"), {{4096, 4096}}},
                     {locateExample("tiled-matmul"), {{1024, 1024}}},
                     {locateExample("halo-stencil"), {{4096, 4096}}},
                     {locateExample("tree-reduction"), {{1L << 24}}}},
                    TargetRange{2});
    compareWithPocl("small examples",
                    {{locateExample("tiled-transpose"),
                      {{608, 400}, {}, {}, {{"width", 600}, {"height", 390}}}},
                     {locateExample("tiled-matmul"), {{240, 240}}},
                     {locateExample("halo-stencil"), {{560, 400}}},
                     {locateExample("tree-reduction"), {{200'192}, {}, {}, {{"n", 200'000}}}}},
                    TargetRange{2});
    const std::filesystem::path heldOutDirectory =
        std::filesystem::path(SOURCE_DIR) / "tests/bench/unseen";
    compareWithPocl("others",
                    {{heldOutDirectory / "plain-matmul.cl", {{768, 768}, {16, 16}}},
                     {heldOutDirectory / "box-filter.cl", {{2000, 1200}, {16, 8}}},
                     {heldOutDirectory / "tiled-n-body.cl", {{8192}, {128}}},
                     {heldOutDirectory / "prefix-sums.cl", {{1L << 22}, {128}}}},
                    std::nullopt);
}

} // namespace lw::test
