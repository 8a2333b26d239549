#include "model/formats/dace/region_editor.h"

#include "model/formats/dace/state_graph.h"
#include "model/support/lenient_json.h"

#include <algorithm>

namespace lw::dace {
namespace {

Json& getTransitionAttributes(Json& transition) {
    return transition["attributes"]["data"]["attributes"];
}

bool isPlainTransition(Json transition) {
    const Json& attributes = getTransitionAttributes(transition);
    const std::string condition =
        toDisplayText(getMemberOrNull(attributes, "condition"), "string_data");
    return (condition.empty() || condition == "1") &&
           getMemberOrNull(attributes, "assignments").empty();
}

} // namespace

RegionEditor::RegionEditor(Json& region)
    : region_(region), startKey_(region.contains("start_state") ? "start_state" : "start_block"),
      isRemoved_(region["nodes"].size()) {
    for (Json& edge : region["edges"])
        transitions_.push_back({parseNodeIndex(JsonField(edge["src"]), isRemoved_.size()),
                                parseNodeIndex(JsonField(edge["dst"]), isRemoved_.size()),
                                std::move(edge)});
    if (const Json& start = getMemberOrNull(region, startKey_);
        start.is_number_unsigned() && start.get<std::size_t>() < isRemoved_.size())
        startBlock_ = start.get<std::size_t>();
}

std::size_t RegionEditor::appendBlock(Json block) {
    region_["nodes"].push_back(std::move(block));
    isRemoved_.push_back(false);
    return isRemoved_.size() - 1;
}

std::size_t RegionEditor::removeBlock(std::size_t block, const std::string& label) {
    region_["nodes"][block] = StateBuilder(label).toJson();
    markUnused(block);
    return block;
}

std::size_t RegionEditor::removeConstruct(const StateMachineConstruct& construct,
                                          const std::string& label) {
    for (const std::size_t block : construct.innerBlocks)
        isRemoved_[block] = true;
    std::erase_if(transitions_, [&](const Transition& transition) {
        return isRemoved_[transition.source] ||
               (transition.source == construct.header &&
                !(construct.isLoop && transition.target == construct.nextBlock));
    });
    if (!construct.isLoop) {
        const std::size_t block = appendBlock(nullptr);
        const Json transition = makeTransitionJson(0, 0, "1", Json::object());
        transitions_.push_back({construct.header, block, transition});
        if (construct.nextBlock)
            transitions_.push_back({block, *construct.nextBlock, transition});
        return removeBlock(block, label);
    }
    for (Transition& transition : transitions_)
        if (transition.source == construct.header)
            getTransitionAttributes(transition.json)["condition"] = makeCodeJson("1");
        else if (transition.target == construct.header &&
                 getTransitionAttributes(transition.json).contains("assignments"))
            getTransitionAttributes(transition.json)["assignments"].erase(
                construct.initializedSymbol);
    return removeBlock(construct.header, label);
}

void RegionEditor::replaceBlock(std::size_t block, BlockSequence sequence) {
    unusedBlocks_.erase(block);
    std::vector<std::size_t> indices;
    for (Json& newBlock : sequence.blocks)
        if (indices.empty())
            region_["nodes"][indices.emplace_back(block)] = std::move(newBlock);
        else
            indices.push_back(appendBlock(std::move(newBlock)));
    for (Transition& transition : transitions_)
        if (transition.source == block)
            transition.source = indices[sequence.lastBlock];
    for (Json& edge : sequence.edges)
        transitions_.push_back({indices[parseNodeIndex(JsonField(edge["src"]), indices.size())],
                                indices[parseNodeIndex(JsonField(edge["dst"]), indices.size())],
                                std::move(edge)});
}

/// Removes the empty state `block` if one of its edges does nothing but connect it to a neighbor.
void RegionEditor::bypassBlock(std::size_t block) {
    const auto countEdges = [&](std::size_t node, std::size_t Transition::* end) {
        return std::ranges::count(transitions_, node, end);
    };
    if (countEdges(block, &Transition::source) > 1 || countEdges(block, &Transition::target) > 1)
        return;
    const auto plainEdge = std::ranges::find_if(transitions_, [&](const Transition& transition) {
        return (transition.source == block || transition.target == block) &&
               countEdges(transition.source, &Transition::source) == 1 &&
               countEdges(transition.target, &Transition::target) == 1 &&
               isPlainTransition(transition.json);
    });
    if (plainEdge == transitions_.end())
        return;
    const std::size_t neighbor = plainEdge->source == block ? plainEdge->target : plainEdge->source;
    transitions_.erase(plainEdge);
    for (Transition& transition : transitions_)
        for (std::size_t* end : {&transition.source, &transition.target})
            if (*end == block)
                *end = neighbor;
    if (startBlock_ == block)
        startBlock_ = neighbor;
    isRemoved_[block] = true;
}

void RegionEditor::finish() {
    for (const std::size_t block : unusedBlocks_)
        bypassBlock(block);
    const std::vector<std::size_t> ids = compactIndices(isRemoved_);
    Json blocks = Json::array();
    for (std::size_t block = 0; block < ids.size(); ++block)
        if (!isRemoved_[block])
            (blocks[ids[block]] = std::move(region_["nodes"][block]))["id"] = ids[block];
    region_["nodes"] = std::move(blocks);
    region_["edges"] = Json::array();
    for (Transition& transition : transitions_) {
        transition.json["src"] = std::to_string(ids[transition.source]);
        transition.json["dst"] = std::to_string(ids[transition.target]);
        region_["edges"].push_back(std::move(transition.json));
    }
    if (startBlock_)
        region_[startKey_] = isRemoved_[*startBlock_] ? Json() : Json(ids[*startBlock_]);
}

} // namespace lw::dace
