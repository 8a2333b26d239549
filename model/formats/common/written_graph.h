// An exported SDFG, with the origin of each of its nodes.
#pragma once

#include "model/kernel/schedule.h"

#include <nlohmann/json_fwd.hpp>

#include <map>

namespace lw {

struct WrittenNode {
    /// The JSON pointer of the same node in the input file; empty if the writer made the node.
    std::string sourceLocation;
    /// The kernel's statements that a new node executes. A copy into or out of a pack has none.
    std::vector<std::size_t> statements;
    /// For each dimension of a new map or loop: its loop in the variant's schedule, if it has one.
    /// A loop over lanes has the loop that was vectorized or unrolled.
    std::vector<std::optional<ScheduleNode>> loops;
};

struct WrittenGraph {
    std::shared_ptr<const nlohmann::ordered_json> document;
    /// By JSON pointer into `document`. Each object in an array has an entry, unless it is an edge
    /// or a range. The root has one too.
    std::map<std::string, WrittenNode> nodes;
};

} // namespace lw
