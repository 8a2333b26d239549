#include "tests/bench/inputs.h"

#include "app/session/files.h"
#include "model/support/json_input.h"

#include <fmt/core.h>

namespace lw::test {
namespace {

/// Returns `state` with `idOffset` added to the ids in its nodes and edges.
Json renumberState(Json state, std::size_t idOffset) {
    for (const char* listKey : {"nodes", "edges"})
        for (Json& element : state[listKey])
            for (const char* key : {"id", "src", "dst", "scope_entry", "scope_exit"})
                if (const Json id = element.value(key, Json()); id.is_string())
                    element[key] = std::to_string(idOffset + std::stoul(id.get<std::string>()));
                else if (id.is_number())
                    element[key] = idOffset + id.get<std::size_t>();
    return state;
}

/// Merges `copyCount` copies of `state` into one state, in rows that fill the screen. Each copy
/// reads what the copy above it wrote.
Json replicateWithinState(const Json& state, std::size_t copyCount) {
    constexpr std::size_t columnCount = 40;
    const std::size_t nodesPerCopy = state["nodes"].size();
    std::vector<std::size_t> accessNodeIds; // The nodes that read and write X.
    for (const Json& node : state["nodes"])
        if (node["label"] == "X")
            accessNodeIds.push_back(node["id"]);
    Json mergedState = state;
    mergedState.erase("scope_dict");
    for (std::size_t index = 1; index < copyCount; ++index) {
        Json stateCopy = renumberState(state, index * nodesPerCopy);
        for (Json& edge : stateCopy["edges"])
            if (index >= columnCount &&
                edge["src"] == std::to_string(index * nodesPerCopy + accessNodeIds.at(0)))
                edge["src"] =
                    std::to_string((index - columnCount) * nodesPerCopy + accessNodeIds.at(1));
        for (const char* listKey : {"nodes", "edges"})
            std::ranges::move(stateCopy[listKey], std::back_inserter(mergedState[listKey]));
    }
    return mergedState;
}

/// Adds `offset` to Daisytuner's element ids, and to the ids that edges refer to.
void shiftElementIds(Json& json, long offset) {
    if (json.is_object())
        for (const char* key : {"element_id", "src", "dst"})
            if (json.contains(key))
                json[key] = json[key].get<long>() + offset;
    if (json.is_structured())
        for (Json& child : json)
            shiftElementIds(child, offset);
}

} // namespace

std::string generateCSweeps(int sweepCount) {
    std::string loops;
    for (int sweepIndex = 0; sweepIndex < sweepCount; ++sweepIndex)
        loops += fmt::format("for (int i = 1; i < 63; i++) for (int j = 1; j < 63; j++)\n"
                             "  a[{1}][i][j] = (a[{0}][i + 1][j] + a[{0}][i][j - 1]) / 2;\n",
                             sweepIndex, (sweepIndex + 1) % sweepCount);
    return fmt::format("void f(float a[{}][64][64]) {{ for (int t = 0; t < 8; t++) {{\n{}}} }}\n",
                       sweepCount, loops);
}

std::string generateDeepCNest(int depth) {
    std::string loops;
    std::string sizes;
    std::string subscripts;
    for (int loopIndex = 0; loopIndex < depth; ++loopIndex) {
        loops += fmt::format("for (int i{0} = 1; i{0} < 4; i{0}++)\n", loopIndex);
        sizes += "[4]";
        subscripts += loopIndex == 0 ? "" : fmt::format("[i{}]", loopIndex);
    }
    return fmt::format("void f(float a{0}) {{\n{1}a[i0]{2} += a[i0 - 1]{2} / 2; }}\n", sizes, loops,
                       subscripts);
}

std::string generateOpenClSweeps(int sweepCount) {
    std::string regions;
    for (int sweepIndex = 0; sweepIndex < sweepCount - 2; ++sweepIndex)
        regions +=
            fmt::format("barrier(1); t[{1}][l + 1] = (t[{0}][l + 1] + t[{0}][63 - l + 1]) / 2;\n",
                        sweepIndex, sweepIndex + 1);
    return fmt::format(
        "__attribute__((reqd_work_group_size(64, 1, 1))) kernel void f(global float* a) {{\n"
        "local float t[{0}][65]; const int l = get_local_id(0);\n"
        "t[0][l + 1] = a[get_global_id(0)];\n{1}barrier(1); a[get_global_id(0)] = t[{2}][64 - l]; "
        "}}\n",
        sweepCount - 1, regions, sweepCount - 2);
}

std::string generateDeepOpenClNest(int depth) {
    std::string loops;
    std::string sum = "1";
    for (int loopIndex = 2; loopIndex < depth; ++loopIndex) {
        loops += fmt::format("for (int i{0} = 0; i{0} < 3; i{0}++)\n", loopIndex);
        sum += fmt::format(" + i{}", loopIndex);
    }
    return fmt::format("__attribute__((reqd_work_group_size(64, 1, 1)))\n"
                       "kernel void f(global float* a, global const float* b) {{\n"
                       "{}a[get_global_id(0)] += b[{}]; }}\n",
                       loops, sum);
}

std::string generateRepeatedSdfg(std::size_t nodeCount, bool isFlat) {
    Json sdfg = parseJson(readText(SOURCE_DIR "/resources/examples/residual-layer.sdfg"));
    Json state = sdfg["nodes"][1];
    Json edge = sdfg["edges"][0];
    sdfg["attributes"]["_arrays"]["H"]["attributes"]["transient"] = false; // No state clears it.
    const std::size_t copyCount = nodeCount / state["nodes"].size();
    sdfg["nodes"] = sdfg["edges"] = Json::array();
    if (isFlat)
        state = replicateWithinState(state, copyCount);
    for (std::size_t index = 0; index < (isFlat ? 1 : copyCount); ++index) {
        state["id"] = index;
        state["label"] = "layer_" + std::to_string(index);
        sdfg["nodes"].push_back(state);
        edge["src"] = std::to_string(index - 1);
        edge["dst"] = std::to_string(index);
        if (index > 0)
            sdfg["edges"].push_back(edge);
    }
    return sdfg.dump();
}

std::string generateRepeatedDaisytunerSdfg(int copyCount) {
    Json sdfg = parseJson(readText(SOURCE_DIR "/tests/fixtures/daisytuner/current/product.json"));
    const long elementCount = sdfg["element_counter"];
    Json originalChildren = sdfg["root"]["children"];
    for (int copyIndex = 1; copyIndex < copyCount; ++copyIndex) {
        shiftElementIds(originalChildren, elementCount);
        std::ranges::copy(originalChildren, std::back_inserter(sdfg["root"]["children"]));
    }
    sdfg["element_counter"] = elementCount * copyCount;
    return sdfg.dump();
}

} // namespace lw::test
