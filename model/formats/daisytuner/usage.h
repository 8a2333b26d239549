// Summarizes how a control-flow node uses its containers, before the node is read.
#pragma once

#include "model/formats/daisytuner/block.h"
#include "model/formats/daisytuner/types.h"

#include <map>
#include <set>

namespace lw::daisytuner {

struct ContainerUsage {
    /// The scalars and pointers that are assigned.
    std::set<std::string> assignedContainers;
    std::multiset<std::string> stores; ///< One entry per assignment to a scalar.
    std::set<std::string> inductionVariables;
    /// The containers whose address is taken, or that library nodes access.
    std::set<std::string> addressTakenContainers;
    std::multimap<std::string, DataType> edgeTypes;
    std::multimap<std::string, std::string> derivedPointers;
    std::multimap<std::string, JsonField> indexLists; ///< Subsets and tensors' strides.
    bool hasReturn = false;
    bool hasLoopExit = false; ///< Has a break or continue outside any nested while loop.

    /// `container` and the pointers derived from it.
    std::vector<std::string> collectAliases(const std::string& container) const;
    /// The number of indices and strides of `container` in which `identifier` occurs.
    std::size_t countInIndices(const std::string& container, const std::string& identifier) const;
    /// The tensor type with which all edges access `container`, if they agree.
    std::optional<JsonField> findTensorType(const std::string& container) const;
    /// The type of `container`. An opaque pointer takes its element type from its edges, or from
    /// those of pointers derived from it.
    DataType inferType(const JsonField& containers, const std::string& container) const;
};

ContainerUsage computeUsage(const JsonField& controlNode);
ContainerUsage computeUsage(const CodeNode& node);

/// For each identifier in `controlNode`, which is at `location`: the longest JSON pointer that
/// contains all its uses.
std::map<std::string, std::string> findUseScopes(const Json& controlNode,
                                                 const std::string& location);

/// Adds every identifier in the strings of `value` to `identifiers`.
void collectIdentifiers(const Json& value, std::set<std::string>& identifiers);

} // namespace lw::daisytuner
