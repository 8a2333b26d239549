#include "tests/support/synthetic_sdfgs.h"

namespace lw::test {
namespace {

Json makeSubsetJson(bool isFullRange) {
    Json ranges = Json::array();
    for (const std::string index : {"$i", "symbol($j, dtype=dace.int64)"})
        ranges.push_back({{"start", isFullRange ? "0" : index},
                          {"end", isFullRange ? "-1 + $N" : index},
                          {"step", "1"},
                          {"tile", "1"}});
    return {{"type", "Range"}, {"ranges", ranges}};
}

} // namespace

Json makeMapState(std::size_t labelSeed) {
    Json nodes = Json::array();
    const auto addNode = [&](const char* type, const Json& scope, const Json& attributes) {
        nodes.push_back({{"type", type},
                         {"label", "step"},
                         {"id", nodes.size()},
                         {"scope_entry", scope},
                         {"attributes", attributes}});
    };
    for (const char* array : {"A", "B", "C"})
        addNode("AccessNode", nullptr, {{"data", array}});
    addNode("MapEntry", nullptr, {{"params", {"i", "j"}}, {"range", makeSubsetJson(true)}});
    addNode("MapExit", "3", Json::object());
    const std::string code = "c = a * b + " + std::string(1 + labelSeed % 40, '1');
    addNode("Tasklet", "3", {{"code", {{"string_data", code}, {"language", "Python"}}}});
    addNode("Tasklet", "3", {{"code", {{"string_data", "y = -x"}, {"language", "Python"}}}});
    nodes[3]["scope_exit"] = "4";

    Json edges = Json::array();
    const auto addEdge = [&](int sourceNode, const Json& sourceConnector, int targetNode,
                             const Json& targetConnector, const char* arrayName) {
        Json memlet{{"data", arrayName}};
        if (arrayName != std::string("t"))
            memlet["subset"] = makeSubsetJson(sourceNode < 3 || targetNode < 3);
        edges.push_back({{"type", "MultiConnectorEdge"},
                         {"src", std::to_string(sourceNode)},
                         {"dst", std::to_string(targetNode)},
                         {"src_connector", sourceConnector},
                         {"dst_connector", targetConnector},
                         {"attributes", {{"data", {{"type", "Memlet"}, {"attributes", memlet}}}}}});
    };
    addEdge(0, nullptr, 3, "IN_A", "A");
    addEdge(1, nullptr, 3, "IN_B", "B");
    addEdge(3, "OUT_A", 5, "a", "A");
    addEdge(3, "OUT_B", 5, "b", "B");
    addEdge(5, "c", 6, "x", "t");
    addEdge(6, "y", 4, "IN_C", "C");
    addEdge(4, "OUT_C", 2, nullptr, "C");
    return {{"type", "SDFGState"}, {"label", "state"}, {"nodes", nodes}, {"edges", edges}};
}

Json makeSequentialSdfg(const std::vector<Json>& blocks) {
    Json arrays;
    for (const char* name : {"A", "B", "C"})
        arrays[name] = {
            {"type", "Array"},
            {"attributes",
             {{"dtype", "float64"}, {"shape", {"$N", "$N"}}, {"strides", {"$N", "1"}}}}};
    arrays["t"] = {{"type", "Scalar"},
                   {"attributes", {{"dtype", "float64"}, {"shape", {"1"}}, {"transient", true}}}};
    Json edges = Json::array();
    for (std::size_t index = 1; index < blocks.size(); ++index)
        edges.push_back({{"type", "Edge"},
                         {"src", std::to_string(index - 1)},
                         {"dst", std::to_string(index)},
                         {"attributes", {{"data", Json::object()}}}});
    return {{"type", "SDFG"},
            {"attributes", {{"name", "drawn"}, {"_arrays", arrays}, {"symbols", {{"N", "int32"}}}}},
            {"nodes", blocks},
            {"edges", edges},
            {"dace_version", "2.0.0a6"}};
}

} // namespace lw::test
