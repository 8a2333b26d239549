#include "model/formats/daisytuner/document_edits.h"

#include "model/support/lenient_json.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace lw::daisytuner {
namespace {

class TreeEditor {
public:
    TreeEditor(const DocumentEdits& edits, JsonBuilder& builder)
        : edits_(edits), builder_(builder) {}

    void editChildren(Json& node, const std::string& location) {
        if (node.contains("root"))
            editChildren(node["root"], location + "/root");
        for (std::size_t index = 0; index < getArrayOrEmpty(node, "branches").size(); ++index)
            editChildren(node["branches"][index], makeElementPointer(location, "branches", index));
        if (toDisplayText(node, "type") != "sequence")
            return;
        Json::array_t items;
        for (std::size_t index = 0; index < node["children"].size(); ++index)
            for (const char* key : {"children", "transitions"})
                if (node.contains(key))
                    addItem(std::move(node[key][index]), makeElementPointer(location, key, index),
                            items);
        if (node.contains("transitions"))
            pairTransitions(std::move(items), node);
        else
            node["children"] = std::move(items);
    }

private:
    static void addInsertedNodes(const std::map<std::string, Json::array_t>& insertions,
                                 const std::string& location, Json::array_t& items) {
        if (const auto it = insertions.find(location); it != insertions.end())
            items.append_range(it->second);
    }

    void addItem(Json item, const std::string& location, Json::array_t& items) {
        addInsertedNodes(edits_.nodesBefore, location, items);
        const bool isKept = !edits_.removedLocations.contains(location);
        if (isKept && toDisplayText(item, "type") == "block") {
            addBlock(item, location, items);
        } else if (isKept && removeAssignments(item, location)) {
            editChildren(item, location);
            items.push_back(std::move(item));
        }
        addInsertedNodes(edits_.nodesAfter, location, items);
    }

    /// Returns false if that has emptied an assignment block.
    bool removeAssignments(Json& item, const std::string& location) const {
        const std::size_t assignmentCount = getArrayOrEmpty(item, "assignments").size();
        for (std::size_t index = assignmentCount; index-- > 0;)
            if (edits_.removedLocations.contains(
                    makeElementPointer(location, "assignments", index)))
                item["assignments"].erase(index);
        return assignmentCount == 0 || !item["assignments"].empty() || item["type"] == "transition";
    }

    void addBlock(const Json& block, const std::string& location, Json::array_t& items) {
        const std::vector<CodeNode> codeNodes = readCodeNodes(JsonField(block));
        const auto getLocation = [prefix = location + "/dataflow"](const CodeNode& node) {
            return makeElementPointer(prefix, "nodes", node.nodeIndex);
        };
        const auto isEdited = [&](const CodeNode& node) {
            const std::string nodeLocation = getLocation(node);
            return edits_.removedLocations.contains(nodeLocation) ||
                   edits_.nodesBefore.contains(nodeLocation) ||
                   edits_.nodesAfter.contains(nodeLocation);
        };
        if (std::ranges::none_of(codeNodes, isEdited)) {
            items.push_back(block);
            return;
        }
        std::vector<CodeNode> pendingNodes;
        std::set<Json> usedIds;
        const auto addPendingNodes = [&] {
            if (pendingNodes.empty())
                return;
            const bool isWholeBlock = pendingNodes.size() == codeNodes.size();
            const std::vector<CodeNode> nodes = std::exchange(pendingNodes, {});
            items.push_back(builder_.copyWithUnusedIds(
                isWholeBlock ? block : extractBlockPart(block, nodes), usedIds));
        };
        for (const CodeNode& node : codeNodes) {
            const std::string nodeLocation = getLocation(node);
            if (edits_.nodesBefore.contains(nodeLocation))
                addPendingNodes();
            addInsertedNodes(edits_.nodesBefore, nodeLocation, items);
            if (!edits_.removedLocations.contains(nodeLocation))
                pendingNodes.push_back(node);
            if (edits_.nodesAfter.contains(nodeLocation))
                addPendingNodes();
            addInsertedNodes(edits_.nodesAfter, nodeLocation, items);
        }
        addPendingNodes();
    }

    /// Each child needs one transition after it.
    void pairTransitions(Json::array_t items, Json& sequence) {
        Json::array_t children;
        Json::array_t transitions;
        const auto closeLastChild = [&] {
            if (transitions.size() < children.size())
                transitions.push_back(builder_.makeTransition());
        };
        for (Json& item : items) {
            if (item["type"] != "transition") {
                closeLastChild();
                children.push_back(std::move(item));
                continue;
            }
            if (transitions.size() == children.size() && !item["assignments"].empty())
                children.push_back(builder_.makeEmptyBlock());
            if (transitions.size() < children.size())
                transitions.push_back(std::move(item));
        }
        closeLastChild();
        sequence["children"] = std::move(children);
        sequence["transitions"] = std::move(transitions);
    }

    const DocumentEdits& edits_;
    JsonBuilder& builder_;
};

} // namespace

Json applyEdits(Json root, const DocumentEdits& edits, JsonBuilder& builder) {
    TreeEditor(edits, builder).editChildren(root, "/root");
    return root;
}

Json extractBlockPart(const Json& block, std::span<const CodeNode> codeNodes) {
    std::set<const Json*> elements;
    for (const CodeNode& node : codeNodes) {
        elements.insert(&node.field.getValue());
        for (const std::vector<Port>* ports : {&node.inputs, &node.outputs})
            for (const Port& port : *ports)
                elements.insert({&port.edge.getValue(), &port.dataNode.getValue()});
    }
    Json result = block;
    for (const char* key : {"nodes", "edges"}) {
        Json& list = result["dataflow"][key] = Json::array();
        for (const Json& element : block["dataflow"][key])
            if (elements.contains(&element))
                list.push_back(element);
    }
    return result;
}

} // namespace lw::daisytuner
