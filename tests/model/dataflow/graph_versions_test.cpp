#include "app/session/files.h"
#include "model/dataflow/costs.h"
#include "model/dataflow/graph_changes.h"
#include "model/dataflow/inspection.h"
#include "model/dataflow/node_times.h"
#include "model/formats/common/format.h"
#include "model/formats/common/program_graph.h"
#include "model/formats/dace/graph.h"
#include "model/steps/step.h"
#include "model/support/errors.h"
#include "model/support/json_input.h"
#include "tests/support/kernels.h"
#include "tests/support/shell.h"

#include <gmock/gmock.h>

namespace lw::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* residualLayerFile = SOURCE_DIR "/resources/examples/residual-layer.sdfg";

/// Two nests, of which the second reads what the first writes.
Exploration makeTwoNestExploration() {
    return {std::make_shared<const Program>(),
            {},
            makeTestVariant({{{"i", "0 <= i < n", "0, i", {"r A[i]", "w B[i]"}, "B[i] = A[i];"},
                              {"i", "0 <= i < n", "1, i", {"r B[i]", "w C[i]"}, "C[i] = B[i];"}}})};
}

/// Returns texts such as "for i added", for the scopes and computations that have a mark.
std::vector<std::string> listMarkedNodes(const DataflowGraph& graph) {
    std::vector<std::string> texts;
    for (const DataflowNode& node : graph.nodes)
        if (node.change != GraphChange::None && node.kind != DataflowNode::Kind::Access)
            texts.push_back(formatNodeName(node).append(" ").append(getChangeName(node.change)));
    return texts;
}

TEST(GraphVersions, AGraphMatchesItself) {
    DataflowGraph graph = buildStoredGraph(*openProgram(residualLayerFile));
    for (DataflowNode& node : graph.nodes)
        node.sourceLocation.clear();
    for (std::size_t index = 0; const std::optional<std::size_t> match : matchNodes(graph, graph))
        EXPECT_EQ(match, index++);
    markChanges(graph, DataflowGraph(graph), GraphChange::Added);
    EXPECT_FALSE(graph.nodes.front().containsChange);
}

TEST(GraphVersions, ChildrenAreSortedAlongTheirEdgesDespiteACycle) {
    DataflowGraph graph;
    for (int count = 0; count < 5; ++count)
        graph.addNode(DataflowGraph::root, {});
    using Endpoints = std::pair<std::size_t, std::size_t>;
    for (const auto& [source, target] :
         std::vector<Endpoints>{{1, 5}, {5, 2}, {2, 3}, {3, 4}, {4, 3}})
        graph.addEdge(DataflowGraph::root, {.sourceNode = source, .targetNode = target});
    EXPECT_THAT(sortChildrenTopologically(graph, DataflowGraph::root), ElementsAre(1, 5, 2, 3, 4));
}

TEST(GraphVersions, FusionChangesOneScopeAndRemovesTheOther) {
    const ProgramGraphs graphs =
        buildProgramGraphs(withEdit(makeTwoNestExploration(), "fuse S0.i S1.i"), std::nullopt);
    EXPECT_THAT(listMarkedNodes(*graphs.current), ElementsAre("for i changed"));
    EXPECT_THAT(listMarkedNodes(*graphs.original), ElementsAre("for i changed", "for i removed"));
}

TEST(GraphVersions, APreviewMarksOnlyItsOwnStep) {
    const Exploration exploration = withEdit(makeTwoNestExploration(), "parallel S0.i");
    const DataflowGraph preview =
        buildPreviewGraph(exploration, *buildProgramGraphs(exploration, std::nullopt).current,
                          "tile S1.i=4", std::nullopt);
    EXPECT_THAT(listMarkedNodes(preview), ElementsAre("for i_t, i changed"));
    EXPECT_EQ(preview.caption, "Preview of tile S1.i=4");
}

TEST(GraphVersions, ARefusedExportIsDrawnFromTheScheduleWithItsReason) {
    Exploration exploration =
        withEdit(createExploration(openProgram(residualLayerFile)), "tile S2.i=8");
    Program program = *exploration.program;
    Format format = getFormat(program);
    format.buildDataflowGraph = [](const Json& document) {
        if (document.dump().contains("\"i_t\""))
            throw LimitExceeded("the mock refuses");
        return buildDaceGraph(document);
    };
    program.format = &format;
    exploration.program = std::make_shared<const Program>(program);
    const ProgramGraphs graphs = buildProgramGraphs(exploration, std::nullopt);
    EXPECT_THAT(graphs.current->caption,
                testing::AllOf(HasSubstr("export is refused"), HasSubstr("the mock refuses")));
    EXPECT_THAT(listMarkedNodes(*graphs.current), ElementsAre("for i_t, i, j changed"));
}

TEST(GraphVersions, TimesAreSummedIntoScopesAndFollowTheSamplesOfASplitStatement) {
    const Variant variant = applyScript(makeTwoNestExploration().variant, "split S1.i 4");
    DataflowGraph graph = buildDataflowGraph({}, variant, std::nullopt);
    // Each loop is followed by its statement.
    TimeProfile profile{
        .selfFractions = {0.1, 0.2, 0, 0.1, 0, 0.5}, .sampleCount = 1000, .totalSeconds = 2};
    const auto listTimes = [&] {
        addTimes(graph, variant, profile);
        std::vector<std::string> texts;
        for (const std::size_t child : graph.nodes.front().children)
            if (graph.nodes[child].cost.time)
                texts.push_back(formatCost(graph.nodes[child].cost, Metric::Time));
        return texts;
    };
    EXPECT_THAT(listTimes(), ElementsAre("600 ms, 30%", "200 ms, 10%", "1.0 s, 50%"));
    profile.source = TimeProfile::Source::Model;
    EXPECT_EQ(listTimes().front(), "about 600 ms, 30%");
    EXPECT_THAT(describeTimeProfile(profile), HasSubstr("estimated"));
}

TEST(GraphVersions, RenderDrawsTheExportOrTheOriginal) {
    const Sandbox sandbox;
    const auto render = [&](const std::vector<std::string>& options) {
        std::vector<std::string> arguments{"render",  residualLayerFile,    "--view", "dataflow",
                                           "--steps", "tile S2.i=8 S2.j=8", "-o",     "graph.svg"};
        arguments.append_range(options);
        sandbox.runLoopwrightChecked(arguments);
        return sandbox.readTextFile("graph.svg");
    };
    EXPECT_THAT(render({}), testing::AllOf(HasSubstr("as exported"), HasSubstr("i_t = ")));
    EXPECT_THAT(render({"--original", "--overlay", "operations"}),
                testing::AllOf(HasSubstr("Before the steps"), HasSubstr("op<"),
                               testing::Not(HasSubstr("i_t = "))));
    EXPECT_THAT(render({"--overlay", "time", "--param", "N=64"}), HasSubstr(" in total, from "));
}

} // namespace
} // namespace lw::test
