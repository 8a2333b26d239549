#include "model/dataflow/costs.h"
#include "model/dataflow/inspection.h"
#include "model/formats/common/program_graph.h"
#include "model/formats/dace/graph.h"
#include "model/formats/dace/graph_labels.h"
#include "model/formats/daisytuner/graph.h"

#include "model/formats/dace/dace_format.h"
#include "tests/support/kernels.h"
#include "tests/support/synthetic_sdfgs.h"

#include <gmock/gmock.h>

namespace lw::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// Returns a string such as "state{A map(i j){step}}".
std::string formatScopeTree(const DataflowGraph& graph, std::size_t scope = DataflowGraph::root) {
    std::string text;
    for (const std::size_t child : graph.nodes[scope].children) {
        const DataflowNode& node = graph.nodes[child];
        text += (text.empty() ? "" : " ") + node.title;
        for (const ScopeDimension& dimension : node.dimensions)
            text += '(' + dimension.name + ')';
        text += node.children.empty() ? "" : '{' + formatScopeTree(graph, child) + '}';
    }
    return text;
}

const DataflowNode& findNodeByText(const DataflowGraph& graph, const std::string& text) {
    return graph.nodes[findNodes(graph, text).at(0)];
}

std::vector<std::string> getMemletPathLabels(const DataflowGraph& graph, std::size_t edge) {
    std::vector<std::string> labels;
    for (const std::size_t edgeIndex : findMemletPath(graph, edge))
        labels.push_back(graph.edges[edgeIndex].textLines.at(0));
    return labels;
}

/// The graph of makeMapState, linked to a statement that represents its first tasklet.
DataflowGraph makeLiftedGraph(const std::string& unsupportedReason = "",
                              const std::string& sourceLocation = "/nodes/0/nodes/5") {
    Variant variant = makeTestVariant({{{"i, j",
                                         "0 <= i < n and 0 <= j < n",
                                         "i, j",
                                         {"r A[i, j]", "r B[i, j]", "w C[i, j]"},
                                         "C[i][j] = A[i][j] * B[i][j] + 1;"}}});
    Kernel kernel = *variant.kernel;
    Statement& statement = kernel.statements[0];
    statement.sourceLocations = {sourceLocation};
    statement.iteratorSourceLocations.assign(2, "/nodes/0/nodes/3");
    statement.unsupportedReason = unsupportedReason;
    for (Array& array : kernel.arrays)
        array.name = array.label;
    variant.kernel = std::make_shared<const Kernel>(kernel);
    Program program;
    program.format = &getDaceFormat();
    program.document = std::make_shared<const Json>(makeSequentialSdfg({makeMapState()}));
    return buildDataflowGraph(program, variant, ParameterValues{100});
}

TEST(Dataflow, DaceExpressionsFormatIdenticallyInEachDialect) {
    const auto formatDaceRange = [](const Json& start, const Json& end, const char* step = "1") {
        return dace_labels::formatRange({{"start", start}, {"end", end}, {"step", step}});
    };
    EXPECT_EQ(formatDaceRange("0", "N - 1"), "0:N");
    EXPECT_EQ(formatDaceRange("1", "-2 + $N", "2"), "1:N - 1:2");
    EXPECT_EQ(formatDaceRange("0", "7i64"), "0:8");
    EXPECT_EQ(formatDaceRange("N - 1", "0", "-1"), "N - 1:-1:-1");
    EXPECT_EQ(formatDaceRange("1 + symbol($i, dtype=dace.int64)", "i + 1"), "i + 1");
    EXPECT_EQ(formatDaceRange("t", {{"main", "Min(N - 1, t + 3)"}}), "t:Min(N - 1, t + 3) + 1");
    EXPECT_EQ(formatDaceRange("$t", "SymExpr(Min($N, $t), Max($N, 3))"), "t:Min(N, t) + 1");
}

TEST(Dataflow, AMemletRunsThroughMapsAndNestedGraphs) {
    Json outerState = makeMapState();
    outerState["nodes"][5]["type"] = "NestedSDFG";
    Json nestedSdfg = makeSequentialSdfg({makeMapState()});
    nestedSdfg["nodes"][0]["nodes"][0]["attributes"]["data"] = "b";
    outerState["nodes"][5]["attributes"]["sdfg"] = nestedSdfg;
    const Json document = makeSequentialSdfg({outerState});
    DataflowGraph graph = buildDaceGraph(document);
    joinMemlets(graph);
    EXPECT_EQ(formatScopeTree(graph),
              "state{A B C map(i)(j){step{state{b B C map(i)(j){step step}}} step}}");
    EXPECT_THAT(getMemletPathLabels(graph, 2),
                ElementsAre("A[0:N, 0:N]", "A[i, j]", "B[0:N, 0:N]", "B[i, j]"));
    EXPECT_EQ(findNodeByText(graph, "a * b").sourceLocation,
              "/nodes/0/nodes/5/attributes/sdfg/nodes/0/nodes/5");
}

TEST(Dataflow, DaceRegionsShowTheirConditions) {
    const Json document = Json::parse(R"({"nodes": [{"type": "LoopRegion",
        "attributes": {"loop_condition": {"string_data": "go"}},
        "nodes": [{"type": "ConditionalBlock", "label": "test", "branches": [
            [{"string_data": "x"}, {"nodes": [{"type": "BreakBlock"}]}], [null, {}]]}]}]})");
    EXPECT_EQ(formatScopeTree(buildDaceGraph(document)), "while go{test{if x{Break} else}}");
}

TEST(Dataflow, MalformedGraphsAreRejected) {
    const auto getPatchedGraphError = [](const char* pointer, const Json& value) {
        Json document = makeSequentialSdfg({makeMapState()});
        document[Json::json_pointer(pointer)] = value;
        return captureErrorMessage([&] { buildDaceGraph(document); });
    };
    EXPECT_THAT(getPatchedGraphError("/nodes/0/edges/0/dst", "99"),
                HasSubstr("/nodes/0/edges/0: dst"));
    EXPECT_THAT(getPatchedGraphError("/nodes/0/edges/0/src", Json::array()),
                HasSubstr("names no node"));
    EXPECT_THAT(getPatchedGraphError("/nodes/0/edges/0/dst", "5"),
                HasSubstr("crosses the boundary"));
    EXPECT_THAT(getPatchedGraphError("/nodes/0/nodes/3/scope_entry", "3"),
                HasSubstr("leads to no scope"));
    EXPECT_THAT(getPatchedGraphError("/nodes", 3), HasSubstr("no list of nodes"));
}

TEST(Dataflow, DaisytunerNestsAreOneScope) {
    Json document = Json::parse(R"json({"containers": {"A": {"type": "pointer"}},
      "root": {"children": [{"type": "for", "indvar": "i", "init": "0", "condition": "(i < N)",
        "update": "2 + i", "root": {"children": [{"type": "for", "indvar": "j", "root": {
          "children": [{"type": "block", "dataflow": {
            "nodes": [{"type": "tasklet", "element_id": 1, "code": 6},
                      {"type": "access_node", "element_id": 2, "data": "A"}],
            "edges": [{"src": 1, "dst": 2, "src_conn": "_out", "dst_conn": "void",
                       "subset": ["i", "j"]}]}}],
          "transitions": [{"assignments": [{"symbol": "k", "expression": "j"}]}]}}]}}]}})json");
    const DataflowGraph graph = buildDaisytunerGraph(document);
    EXPECT_EQ(formatScopeTree(graph), "for(i)(j){block{fma A} assign}");
    EXPECT_EQ(graph.nodes[1].dimensions[0].range, "0:N:2");
    EXPECT_EQ(graph.nodes[1].dimensions[1].sourceLocation, "/root/children/0/root/children/0");
    EXPECT_THAT(graph.edges[0].textLines, ElementsAre("A[i][j]"));

    document["root"]["children"][0]["type"] = "map";
    EXPECT_THAT(formatScopeTree(buildDaisytunerGraph(document)), HasSubstr("nest(map i)(for j)"));
    document["root"]["children"][0]["root"]["children"][0]["type"] = "map";
    document["root"]["children"][0]["schedule_type"] = {{"value", "CPU_PARALLEL"}};
    const DataflowNode map = buildDaisytunerGraph(document).nodes[1];
    EXPECT_EQ(map.kind, DataflowNode::Kind::Map);
    EXPECT_TRUE(map.dimensions[0].annotations.isParallel);
    EXPECT_FALSE(map.dimensions[1].annotations.isParallel);
    document["containers"]["A"]["storage_type"] = {{"value", "CPU_Stack"}};
    EXPECT_THAT(formatScopeTree(buildDaisytunerGraph(document)), HasSubstr("rem A"));
    document["containers"]["A"]["storage_type"] = 0;
    EXPECT_THAT(formatScopeTree(buildDaisytunerGraph(document)), HasSubstr("operation 6 A"));
}

TEST(Dataflow, MovingADimensionGivesAReorderStep) {
    EXPECT_EQ(formatReorderStep(findNodeByText(makeLiftedGraph(), "map"), 0, 1),
              "reorder S0.j S0.i");
}

TEST(Dataflow, CostsAreAggregatedIntoEnclosingScopes) {
    const DataflowGraph graph = makeLiftedGraph();
    EXPECT_EQ(formatCost(graph.edges[0].cost, Metric::Volume), "80 kB");
    EXPECT_EQ(formatCost(findNodeByText(graph, "map").cost, Metric::Operations), "20 kop");
}

TEST(Dataflow, CountsATiledDomainThatFillsLittleOfItsBoundingBox) {
    const Variant variant = makeTestVariant({{{"s, t, i, j",
                                               "0 <= s, t < n and s mod 32 = 0 and t mod 32 = 0 "
                                               "and s <= i < s + 32 and t <= j < t + 32",
                                               "s, t, i, j",
                                               {"w B[i, j]"},
                                               "B[i][j] = 1;"}}});
    EXPECT_EQ(buildDataflowGraph({}, variant, ParameterValues{960}).nodes[0].cost.bytes,
              960 * 960 * 8);
}

TEST(Dataflow, UnliftedNodeHasReasonAndNoCost) {
    const DataflowGraph graph = makeLiftedGraph("it is C++");
    const DataflowNode& node = findNodeByText(graph, "IS C++");
    EXPECT_EQ(node.sourceLocation, "/nodes/0/nodes/5");
    EXPECT_EQ(formatCost(node.cost, Metric::Operations), "");
    EXPECT_EQ(findNodeByText(makeLiftedGraph("odd", "/nodes/0/edges/1"), "odd").title, "state");
    EXPECT_EQ(findNodeByText(makeLiftedGraph("odd", "/edges/0"), "odd").title, "Control flow");
}

TEST(Dataflow, GraphIsSynthesizedForKernelWithoutOne) {
    const Variant variant = makeTestVariant(
        {{{"i, j", "0 <= j <= i < n", "i, j", {"r A[j]", "w B[i]"}, "B[i] = sqrt(A[j]) - 2;"}}});
    const DataflowGraph graph = buildDataflowGraph({}, variant, ParameterValues{10});
    EXPECT_EQ(formatScopeTree(graph), "for(i)(j){S0{sqrt 2 -}} A B");
    EXPECT_THAT(getMemletPathLabels(graph, 0), ElementsAre("A[j]", "A[j]", "A[j]"));
    EXPECT_EQ(formatCost(graph.nodes[0].cost, Metric::Volume), "880 B");
    EXPECT_EQ(formatCost(graph.nodes[0].cost, Metric::Intensity), "0.125 op/B");

    const Cost largeCost = buildDataflowGraph({}, variant, ParameterValues{1000}).nodes[0].cost;
    EXPECT_TRUE(largeCost.isEstimate);
    EXPECT_NEAR(largeCost.operationCount.value_or(0), 1000 * 1001, 150'000);
}

} // namespace
} // namespace lw::test
