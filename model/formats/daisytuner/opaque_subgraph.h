// An opaque statement that a step has moved: its control node, copied from the source file, and the
// bindings of its containers to the variables of the new loops.
#pragma once

#include "model/formats/daisytuner/new_containers.h"

namespace lw::daisytuner {

/// Expressions refer to the variables of the lowered routine; names are container names.
struct OpaqueSubgraph {
    struct Pointer {
        Address address; ///< In the source routine.
        Expression array;
    };

    Json node;
    bool isWholeNode = false; ///< No element of `node` also stays where it was.
    NameSet containers;
    std::map<std::string, Expression> scalarInputs;
    std::map<std::string, Expression> scalarOutputs;
    std::map<std::string, Pointer> pointers;
};

/// Returns one for each passthrough region. Throws LimitExceeded if a region cannot run inside the
/// new loops.
std::vector<OpaqueSubgraph> extractSubgraphs(const EditContext& context);

} // namespace lw::daisytuner
