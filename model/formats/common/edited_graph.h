// What the writer of an SDFG format receives: the parts of its file to replace, and their new code.
#pragma once

#include "model/formats/common/strided_layout.h"
#include "model/formats/common/written_graph.h"
#include "model/lifting/part_lowering.h"

#include <stdexcept>

namespace lw {

struct EditedGraph {
    /// As the reader built it, but without memlet markers. The parts point into it.
    const Routine& sourceRoutine;
    LoweredParts lowered; ///< In the declared axes.
    StrideTable strides;  ///< Of the lowered variables that are not dense and row-major.
    /// All that the writer has requested with WiderEditRequest. No Stmt within them is kept.
    std::set<std::string> forcedLocations;
    /// For each statement of the kernel: the nodes that it was lifted from.
    std::vector<std::vector<std::string>> statementLocations;
};

/// A writer throws this if it cannot replace a part without also replacing all that is within
/// `locations`. It is then called again with wider parts. An empty location is the whole graph.
struct WiderEditRequest : std::runtime_error {
    explicit WiderEditRequest(std::set<std::string> newLocations);

    std::shared_ptr<const std::set<std::string>>
        locations; ///< Shared, so that copying cannot throw.
};

/// Adds a temporary member to each node of `document`, which records its JSON pointer.
void markSourceNodes(nlohmann::ordered_json& document);

/// Records in a temporary member of the new `node` that it represents the lowered `stmts`: the
/// loops of a map or a loop, outermost first, or assignments.
void markOrigin(nlohmann::ordered_json& node, const EditedGraph& graph,
                const std::vector<const Stmt*>& stmts);

/// Removes those members from `document`, and returns what they record. `source` is the document
/// as it was before markSourceNodes.
WrittenGraph collectOrigins(nlohmann::ordered_json document, const nlohmann::ordered_json& source);

} // namespace lw
