// The baseline of an SDFG, its BLAS calls, and the speedup that is reported for its export.
#include "app/session/files.h"
#include "codegen/measurement/export_measurement.h"
#include "model/kernel/untimed_parts.h"
#include "model/steps/step.h"
#include "model/support/json_input.h"

#include "tests/support/kernels.h"
#include "tests/support/shell.h"

#include <gmock/gmock.h>

namespace lw::test {
namespace {

using testing::HasSubstr;

/// H = bias; H += X W; X += max(H, 0), as three parallel maps.
constexpr const char* layerGraphPath = SOURCE_DIR "/resources/examples/residual-layer.sdfg";
constexpr const char* gemmGraphPath = SOURCE_DIR "/tests/fixtures/daisytuner/current/product.json";

Variant scheduleLayerGraph(const std::string& script) {
    return applyScript(createExploration(openProgram(layerGraphPath)).variant, script);
}

Json runOnGemmGraph(const Sandbox& sandbox, std::vector<std::string> arguments) {
    arguments.insert(arguments.begin() + 1, {gemmGraphPath, "--json", "--threads", "1", "--param",
                                             "_s0=5", "--param", "_s1=6", "--param", "_s2=7"});
    return Json::parse(sandbox.runLoopwrightChecked(arguments).standardOutput);
}

TEST(DeclaredThreads, FollowTheNestAndMakeNoStepIllegal) {
    const std::string first = "i:parallel{j{S0}} ";
    const std::string last = " i:parallel{j{S2}}";
    const std::vector<std::pair<std::string, std::string>> cases{
        {"", first + "i:parallel{j{k{S1}}}" + last},
        {"reorder S1.j S1.i", first + "j:parallel{i{k{S1}}}" + last},
        {"tile S1.i=4 S1.j=4", first + "i_t:parallel{j_t{i{j{k{S1}}}}}" + last},
        {"reorder S1.k S1.i S1.j", first + "k{i:parallel{j{S1}}}" + last},
        {"parallel S1.j", first + "i{j:parallel{k{S1}}}" + last},
        {"serial S1.i; reverse S1.j", first + "i{j{k{S1}}}" + last},
        // Iteration i of the fused loop reads what iteration i - 1 wrote.
        {"shift S1.i 1; fuse S0.i", "i{j:parallel{S0} j:parallel{k{S1}}}" + last}};
    for (const auto& [script, expected] : cases) {
        const Variant variant = scheduleLayerGraph(script);
        EXPECT_EQ(formatLoopStructure(variant), expected) << script;
        EXPECT_EQ(checkLegality(variant).legality, Legality::Legal) << script;
    }
}

TEST(DeclaredThreads, AMapWithADependenceRunsSequentially) {
    EXPECT_FALSE(usesThreads(
        createExploration(openProgram(SOURCE_DIR "/tests/fixtures/dace/false_map_v2.sdfgz"))
            .variant.schedule));
}

TEST(ExportSpeedup, IsMeasuredOnTheWrittenGraph) {
    const Json reply = Json::parse(
        Sandbox()
            .runLoopwrightChecked({"export", layerGraphPath, "--param", "N=24", "--threads", "1",
                                   "--steps", "reorder S1.k S1.j; vectorize S1.j 8", "-o", "a.sdfg",
                                   "--json"})
            .standardOutput);
    const double exportSpeedup = reply["export_speedup"];
    EXPECT_DOUBLE_EQ(exportSpeedup, reply["baseline_seconds"].get<double>() /
                                        reply["export_seconds"].get<double>());
    EXPECT_EQ(reply["export_falls_short"], exportSpeedup < 0.7 * reply["speedup"].get<double>());
}

TEST(ExportSpeedup, UnderSeventyPercentOfTheSchedulesIsAWarning) {
    ExportMeasurement measurement;
    measurement.scheduleMeasurement.currentTiming = Timing{1, 0, 5};
    measurement.scheduleMeasurement.baselineTiming = Timing{10, 0, 5};
    measurement.speedup = 7.1;
    EXPECT_FALSE(isShortOfSchedule(measurement));
    measurement.speedup = 6.9;
    EXPECT_TRUE(isShortOfSchedule(measurement));
    EXPECT_THAT(describeExportMeasurement(measurement),
                HasSubstr("only 6.90× over the file, not the schedule's 10.0×"));
    measurement.speedup = 0.5;
    EXPECT_THAT(describeExportMeasurement(measurement), HasSubstr("slower than the file"));
}

TEST(ExportSpeedup, NoneIsClaimedForReplacingABlasCall) {
    const Json reply =
        runOnGemmGraph(Sandbox(), {"export", "--steps", "reverse S1.j", "-o", "a.json"});
    EXPECT_EQ(reply["export_speedup"], nullptr);
    EXPECT_EQ(reply["export_falls_short"], true);
    EXPECT_THAT(reply["export_note"].get<std::string>(), HasSubstr("GEMM (S0, S1)"));
    EXPECT_EQ(reply["blas"][1]["replaced"], true);
}

void setLibraryImplementations(Json& json, const Json& implementation) {
    if (!json.is_structured())
        return;
    if (json.is_object() && json.value("type", Json()) == "LibraryNode")
        json["attributes"]["implementation"] = implementation;
    for (Json& child : json)
        setLibraryImplementations(child, implementation);
}

TEST(ExportSpeedup, ADaceProductCallsBlasOnlyIfItNamesSuchAnImplementation) {
    const Sandbox sandbox;
    Json document = *openProgram(SOURCE_DIR "/tests/fixtures/dace/two_products_v2.sdfgz")->document;
    for (const Json& implementation : {Json(), Json("pure"), Json("OpenBLAS")}) {
        SCOPED_TRACE(implementation.dump());
        setLibraryImplementations(document, implementation);
        const auto program = openProgram(sandbox.writeTextFile("a.sdfg", document.dump()));
        EXPECT_EQ(findKeptBlasStatements(createExploration(program).variant).empty(),
                  implementation != "OpenBLAS");
        EXPECT_EQ(program->notes.size(), implementation.is_null() ? 1 : 0);
    }
}

TEST(ExportSpeedup, ATransientInsideAMapIsAllocatedOnceWhenTheExportIsReadBack) {
    const Sandbox sandbox;
    sandbox.runLoopwrightChecked({"export", layerGraphPath, "--no-timing", "--steps",
                                  "tile S1.i=8 S1.j=8 S1.k=8; pack W S1.k_t", "-o", "a.sdfg"});
    const auto program = openProgram(sandbox.getPath("a.sdfg"));
    const std::vector<Array>& arrays = program->entries.front().kernel->arrays;
    const auto packedArray = std::ranges::find_if(
        arrays, [](const Array& array) { return array.name.starts_with("W_pack"); });
    ASSERT_NE(packedArray, arrays.end());
    EXPECT_EQ(packedArray->storage, Storage::Private);
}

TEST(ExportSpeedup, ADifferenceThatOnlyFusionCausesIsNoMismatch) {
    const auto makeResidualVariant = [](const std::string& body) {
        return makeTestVariant(
            {{{"i", "0 <= i < n", "0, i", {"r a[i]", "w t[i]"}, "t[i] = a[i] * a[i];"},
              {"i", "0 <= i < n", "1, i", {"r a[i]", "r t[i]", "w r[i]"}, body}}});
    };
    // Fused, the first body gives the rounding error of the square. The second is always 0.
    const Variant original = makeResidualVariant("r[i] = a[i] * a[i] - t[i];");
    EXPECT_EQ(compareExportedKernel(
                  original, makeResidualVariant("r[i] = (a[i] - a[i]) / t[i];").kernel, 1, {}),
              "");
    EXPECT_THAT(
        compareExportedKernel(original, makeResidualVariant("r[i] = a[i] - t[i];").kernel, 1, {}),
        HasSubstr("differs"));
}

TEST(ExportSpeedup, OptimizeKeepsABlasCall) {
    const Sandbox sandbox;
    const Json reply = runOnGemmGraph(sandbox, {"optimize", "-o", "a.json"});
    EXPECT_EQ(reply["candidates"], 0);
    EXPECT_EQ(reply["export_speedup"], 1.0);
    EXPECT_EQ(sandbox.readTextFile("a.json"), readText(gemmGraphPath));
}

} // namespace
} // namespace lw::test
