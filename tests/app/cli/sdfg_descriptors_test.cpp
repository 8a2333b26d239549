// Strides, aliasing, storage and the access check, on graphs that need no DaCe.
#include "app/session/files.h"
#include "codegen/protocol/npy.h"
#include "model/formats/dace/json_output.h"
#include "model/formats/dace/state_builder.h"

#include "tests/support/shell.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <numeric>

namespace lw::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using StringVector = std::vector<std::string>;

struct MapGraph {
    StringVector shape;
    StringVector strides; ///< Applies to both arrays.
    dace::Subset range;
    StringVector readIndices;
    StringVector writeIndices;
    Json attributes = Json::object(); ///< Applies to both arrays.
    /// The subset of the map's input memlet. Defaults to the whole array.
    dace::Subset outerMemlet;
};

/// `B[writeIndices] = 2 * A[readIndices]` in a sequential map over i and j.
std::string formatMapGraph(const MapGraph& graph) {
    const auto toSubset = [](const StringVector& indices) {
        dace::Subset subset;
        for (const std::string& index : indices)
            subset.emplace_back(index, index);
        return subset;
    };
    dace::Subset fullRange;
    const std::string offset = graph.attributes.value("offset", StringVector{"0"}).front();
    for (const std::string& size : graph.shape)
        fullRange.emplace_back(offset == "0" ? "0" : fmt::format("-({})", offset),
                               fmt::format("{} - 1 - ({})", size, offset));
    StringVector parameters{"i", "j"};
    parameters.resize(graph.range.size());
    dace::StateBuilder state("scale");
    const auto [mapEntry, mapExit] = state.addMap("elements", "elements",
                                                  {{"params", parameters},
                                                   {"range", dace::makeRangeJson(graph.range)},
                                                   {"schedule", "Sequential"}},
                                                  {});
    const std::size_t tasklet = state.addNode(
        "Tasklet", "scale", {{"code", dace::makeCodeJson("b = 2 * a")}}, {mapEntry, mapExit});
    const auto makeMemlet = [](const char* data, const dace::Subset& subset) {
        return dace::makeMemletJson(data, subset, "1");
    };
    state.addEdge({state.addAccessNode("A")}, {mapEntry, "IN_A"},
                  makeMemlet("A", graph.outerMemlet.empty() ? fullRange : graph.outerMemlet));
    state.addEdge({mapEntry, "OUT_A"}, {tasklet, "a"},
                  makeMemlet("A", toSubset(graph.readIndices)));
    state.addEdge({tasklet, "b"}, {mapExit, "IN_B"}, makeMemlet("B", toSubset(graph.writeIndices)));
    state.addEdge({mapExit, "OUT_B"}, {state.addAccessNode("B")}, makeMemlet("B", fullRange));
    Json descriptor = dace::makeDescriptorJson("float64", graph.shape, graph.strides, false);
    descriptor["attributes"].update(graph.attributes);
    return dace::makeGraphJson("scale", {{"A", descriptor}, {"B", descriptor}}, Json::object(),
                               Json::array({state.toJson()}), Json::array())
        .dump();
}

MapGraph makeMatrixGraph(StringVector strides) {
    return {{"N", "M"},
            std::move(strides),
            {{"0", "N - 1"}, {"0", "M - 1"}},
            {"i", "j"},
            {"i", "M - 1 - j"}};
}

void saveDoubles(const Sandbox& sandbox, const std::string& name, const std::vector<long>& shape,
                 const std::vector<double>& values) {
    std::filesystem::create_directory(sandbox.getPath("in"));
    writeNpy(sandbox.getPath("in/" + name + ".npy"), {.extents = shape},
             std::as_bytes(std::span(values)));
}

/// Runs `graph` on the inputs in `sandbox`, and returns the output array `name`, which has the
/// shape `shape`.
std::vector<double> runAndReadOutput(const Sandbox& sandbox, const std::string& graph,
                                     const std::string& name, const std::vector<long>& shape,
                                     const std::string& steps = "") {
    const ProcessResult processResult = sandbox.runLoopwright(
        {"run", graph, "--inputs", "in", "--outputs", "out", "--steps", steps});
    EXPECT_EQ(processResult.exitCode, 0) << processResult.standardError;
    std::vector<double> values(std::reduce(shape.begin(), shape.end(), 1L, std::multiplies<>()));
    readNpy(sandbox.getPath("out/" + name + ".npy"), {.extents = shape},
            std::as_writable_bytes(std::span(values)));
    return values;
}

std::string readNestedOffsetsGraph() {
    return readText(SOURCE_DIR "/tests/fixtures/dace-cases/nested_offsets_2.0.0b2.sdfg");
}

TEST(SdfgStrides, KernelArraysMatchMemoryLayout) {
    const std::vector<std::pair<StringVector, std::string>> cases{
        {{"M", "1"}, "A: double[N][M]"},
        {{"1", "N"}, "A: double[M][N]"},
        {{"M + 3", "1"}, "A: double[N][M + 3]"},
        {{"1", "LD"}, "A: double[M][LD]"},
        {{"2 * M", "2"}, "A[i][2 * j]: strided by 2"},
        {{"M * S", "S"}, "A: double[N][M][S]"},
        {{"8 * int_ceil(M, 8)", "1"}, "A: double[N][*]"}};
    for (const auto& [strides, expected] : cases) {
        SCOPED_TRACE(expected);
        const Sandbox sandbox;
        sandbox.writeTextFile("a.sdfg", formatMapGraph(makeMatrixGraph(strides)));
        EXPECT_THAT(sandbox.runLoopwrightChecked({"info", "a.sdfg"}).standardOutput,
                    HasSubstr(expected));
        saveDoubles(sandbox, "A", {2, 3}, {1, 2, 3, 4, 5, 6});
        EXPECT_THAT(runAndReadOutput(sandbox, "a.sdfg", "B", {2, 3}, "vectorize j 2"),
                    ElementsAre(6, 4, 2, 12, 10, 8));
        sandbox.runLoopwrightChecked(
            {"export", "a.sdfg", "--steps", "reorder j i", "--no-timing", "-o", "b.sdfg"});
        EXPECT_THAT(runAndReadOutput(sandbox, "b.sdfg", "B", {2, 3}),
                    ElementsAre(6, 4, 2, 12, 10, 8));
    }
}

TEST(SdfgStrides, PartiallyAccessedRowKeepsItsLength) {
    const Sandbox sandbox;
    sandbox.writeTextFile("a.sdfg", formatMapGraph({{"N", "int_floor(N, 2) + 2"},
                                                    {"int_floor(N, 2) + 2", "1"},
                                                    {{"0", "N - 1"}},
                                                    {"i", "1"},
                                                    {"i", "0"}}));
    saveDoubles(sandbox, "A", {2, 3}, {1, 2, 3, 4, 5, 6});
    saveDoubles(sandbox, "B", {2, 3}, {0, 0, 0, 0, 0, 0});
    EXPECT_THAT(runAndReadOutput(sandbox, "a.sdfg", "B", {2, 3}), ElementsAre(4, 0, 0, 10, 0, 0));
}

TEST(SdfgStrides, ALeadingDimensionIsAtLeastTheRowLength) {
    const Sandbox sandbox;
    sandbox.writeTextFile("a.sdfg", formatMapGraph(makeMatrixGraph({"LD", "1"})));
    const ProcessResult processResult =
        sandbox.runLoopwright({"run", "a.sdfg", "--param", "M=5", "--param", "LD=4"});
    EXPECT_EQ(processResult.exitCode, 2);
    EXPECT_THAT(processResult.standardError, HasSubstr("outside the kernel's context"));
    EXPECT_THAT(sandbox.runLoopwrightChecked({"run", "a.sdfg", "--param", "N=3", "--param", "M=5"})
                    .standardError,
                HasSubstr("LD=5;"));
}

TEST(SdfgStrides, AWriteToOverlappingElementsIsNotLifted) {
    for (const StringVector& strides :
         {StringVector{"1", "1"}, StringVector{"0", "1"}, StringVector{"M - 1", "1"}}) {
        const Sandbox sandbox;
        const ProcessResult processResult = sandbox.runLoopwright(
            {"info", sandbox.writeTextFile("a.sdfg", formatMapGraph(makeMatrixGraph(strides)))});
        EXPECT_THAT(processResult.standardError, HasSubstr("strides make its elements overlap"));
    }
}

TEST(SdfgOffsets, AreAddedToEachIndexAndKeptInAnExport) {
    const Sandbox sandbox;
    // Both arrays are indexed from 1.
    sandbox.writeTextFile(
        "a.sdfg",
        formatMapGraph(
            {{"N"}, {"1"}, {{"1", "N - 1"}}, {"i + 1"}, {"i"}, Json{{"offset", {"-1"}}}}));
    saveDoubles(sandbox, "A", {4}, {1, 2, 3, 4});
    saveDoubles(sandbox, "B", {4}, {0, 0, 0, 9});
    EXPECT_THAT(runAndReadOutput(sandbox, "a.sdfg", "B", {4}), ElementsAre(4, 6, 8, 9));
    sandbox.runLoopwrightChecked(
        {"export", "a.sdfg", "--steps", "stripmine i 2", "--no-timing", "-o", "b.sdfg"});
    EXPECT_EQ(Json::parse(sandbox.readTextFile("b.sdfg"))["attributes"]["_arrays"],
              Json::parse(sandbox.readTextFile("a.sdfg"))["attributes"]["_arrays"]);
    EXPECT_THAT(runAndReadOutput(sandbox, "b.sdfg", "B", {4}), ElementsAre(4, 6, 8, 9));
}

TEST(SdfgAliasing, ArraysThatMayAliasHaveDependences) {
    const Sandbox sandbox;
    MapGraph graph{{"4"}, {"1"}, {{"0", "2"}}, {"i + 1"}, {"i"}};
    sandbox.writeTextFile("distinct.sdfg", formatMapGraph(graph));
    graph.attributes["may_alias"] = true;
    sandbox.writeTextFile("alias.sdfg", formatMapGraph(graph));
    for (const char* steps : {"reverse i", "parallel i", "vectorize i 2"}) {
        EXPECT_EQ(sandbox.runLoopwright({"check", "distinct.sdfg", "--steps", steps}).exitCode, 0)
            << steps;
        EXPECT_EQ(sandbox.runLoopwright({"check", "alias.sdfg", "--steps", steps}).exitCode, 1)
            << steps;
    }
    saveDoubles(sandbox, "A", {4}, {1, 2, 3, 4});
    saveDoubles(sandbox, "B", {4}, {0, 0, 0, 0});
    sandbox.runLoopwrightChecked(
        {"export", "alias.sdfg", "--steps", "unroll i 2", "--no-timing", "-o", "b.sdfg"});
    EXPECT_THAT(runAndReadOutput(sandbox, "b.sdfg", "B", {4}), ElementsAre(4, 6, 8, 0));
    EXPECT_EQ(Json::parse(sandbox.readTextFile(
                  "b.sdfg"))["attributes"]["_arrays"]["B"]["attributes"]["may_alias"],
              true);
}

TEST(SdfgStorage, AnArgumentInDeviceMemoryIsNotExportedToTheCpu) {
    const Sandbox sandbox;
    MapGraph graph = makeMatrixGraph({"M", "1"});
    graph.attributes["storage"] = "GPU_Global";
    const ProcessResult processResult =
        sandbox.runLoopwright({"export", sandbox.writeTextFile("a.sdfg", formatMapGraph(graph)),
                               "--steps", "reorder j i", "--no-timing", "-o", "b.sdfg"});
    EXPECT_EQ(processResult.exitCode, 3);
    EXPECT_THAT(processResult.standardError,
                HasSubstr(R"(the argument "A" has storage "GPU_Global")"));
}

TEST(SdfgNesting, NewGraphsUseTheCoordinatesOfTheContainer) {
    const Sandbox sandbox;
    sandbox.writeTextFile("a.sdfg", readNestedOffsetsGraph());
    saveDoubles(sandbox, "a", {8}, {1, 2, 3, 4, 5, 6, 7, 8});
    saveDoubles(sandbox, "b", {8}, std::vector<double>(8));
    EXPECT_THAT(runAndReadOutput(sandbox, "a.sdfg", "b", {8}), ElementsAre(1, 2, 3, 4, 0, 0, 0, 0));
}

TEST(SdfgAccessCheck, InjectedMistranslationIsRejected) {
    // Under an older version, the reader adds the offset of the nested graph's memlet once more.
    Json graph = Json::parse(readNestedOffsetsGraph());
    graph["dace_version"] = "2.0.0a10";
    const Sandbox sandbox;
    sandbox.writeTextFile("a.sdfg", graph.dump());
    for (const StringVector& arguments :
         {StringVector{"run", "a.sdfg"}, StringVector{"export", "a.sdfg", "-o", "a.c"},
          StringVector{"export", "a.sdfg", "--steps", "reverse i", "-o", "b.sdfg"}}) {
        const ProcessResult processResult = sandbox.runLoopwright(arguments);
        EXPECT_NE(processResult.exitCode, 0);
        EXPECT_THAT(
            processResult.standardError,
            HasSubstr(
                R"(ConditionalBlock "if_8" at /nodes/0/nodes/2/attributes/sdfg/nodes/0 accesses a[2] when i=1, which is outside the memlet a[i] of NestedSDFG "keep")"));
    }
}

TEST(SdfgAccessCheck, AccessOutsideShapeOrMapMemletIsRejected) {
    const auto getNotes = [](const std::string& index, const dace::Subset& outerMemlet = {}) {
        const Sandbox sandbox;
        const MapGraph graph{{"N"}, {"1"},          {{"0", "N - 2"}}, {index},
                             {"i"}, Json::object(), outerMemlet};
        return sandbox
            .runLoopwrightChecked({"info", sandbox.writeTextFile("a.sdfg", formatMapGraph(graph))})
            .standardError;
    };
    EXPECT_THAT(
        getNotes("i + 2"),
        HasSubstr(
            R"(Tasklet "scale" at /nodes/0/nodes/2 accesses A[8] when N=8, i=6, which is outside its declared shape)"));
    EXPECT_THAT(getNotes("i - 1"), HasSubstr("A[-1]"));
    EXPECT_THAT(getNotes("2 * i"), HasSubstr("outside its declared shape"));
    EXPECT_THAT(getNotes("i + 1", {{"0", "N - 2"}}),
                HasSubstr(R"(outside the memlet A[0:N - 1] of MapEntry "elements")"));
    // These are valid for some values of the symbols.
    for (const char* index : {"i + 1", "100", "i + K", "K"})
        EXPECT_EQ(getNotes(index), "") << index;
}

TEST(SdfgAccessCheck, DaisytunerAccessOutsideItsRowIsRejected) {
    Json graph = Json::parse(readText(SOURCE_DIR "/tests/fixtures/daisytuner/2026/mixed.json"));
    graph["root"]["children"][1]["root"]["children"][0]["dataflow"]["edges"][0]["subset"][1] =
        "1 + j";
    const Sandbox sandbox;
    const ProcessResult processResult =
        sandbox.runLoopwright({"run", sandbox.writeTextFile("a.json", graph.dump())});
    EXPECT_EQ(processResult.exitCode, 3);
    EXPECT_THAT(
        processResult.standardError,
        HasSubstr("tasklet at /root/children/1/root/children/0/dataflow/nodes/0 accesses B[0, 8]"));
}

TEST(SdfgAccessCheck, AFlatSubscriptIsCheckedRowByRow) {
    const Sandbox sandbox;
    const MapGraph graph{
        {"N * M"}, {"1"}, {{"0", "N - 1"}, {"0", "M - 1"}}, {"M * (i + 1) + j"}, {"M * i + j"}};
    EXPECT_THAT(
        sandbox
            .runLoopwrightChecked({"info", sandbox.writeTextFile("a.sdfg", formatMapGraph(graph))})
            .standardError,
        HasSubstr("accesses A[8, 0]"));
}

} // namespace
} // namespace lw::test
