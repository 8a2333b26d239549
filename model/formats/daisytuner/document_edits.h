// Removes and inserts control nodes in a file's tree, and leaves all other nodes as they are.
#pragma once

#include "model/formats/daisytuner/block.h"
#include "model/formats/daisytuner/json_builder.h"

#include <map>
#include <set>
#include <span>

namespace lw::daisytuner {

/// A location is the JSON pointer of a control node, a transition or a code node in the unedited
/// file. `removedLocations` may also name single assignments.
struct DocumentEdits {
    std::set<std::string> removedLocations;
    std::map<std::string, Json::array_t> nodesBefore;
    std::map<std::string, Json::array_t> nodesAfter;
};

/// Returns the edited sequence `root`. A block is split where an edit falls between its code nodes.
Json applyEdits(Json root, const DocumentEdits& edits, JsonBuilder& builder);

/// Returns `block` with only `codeNodes`, their edges and the other ends of those edges.
Json extractBlockPart(const Json& block, std::span<const CodeNode> codeNodes);

} // namespace lw::daisytuner
