// What the SDFG formats share: lifting a graph to a kernel, and lowering a schedule to a graph.
#pragma once

#include "model/formats/common/declared_execution.h"
#include "model/formats/common/edited_graph.h"
#include "model/formats/common/format.h"
#include "model/formats/common/parsed_graph.h"

namespace lw {

/// The JSON syntax of one SDFG format.
struct GraphSyntax {
    ParsedGraph (*readDocument)(const nlohmann::ordered_json&);
    /// Whether the node may run on threads; nullopt unless it is a map.
    std::optional<bool> (*getMapParallelism)(const nlohmann::ordered_json& node);
    LibraryNodeClassifier classifyLibraryNode = nullptr;
    /// Replaces the edited parts in `document`, a copy of `source` that markSourceNodes has marked.
    /// May throw WiderEditRequest.
    void (*editDocument)(nlohmann::ordered_json& document, const nlohmann::ordered_json& source,
                         const EditedGraph&) = nullptr;
    int indentWidth = -1; ///< Of the written text. It is one line if this is negative.
};

/// Implements Format::read.
Program liftGraph(const nlohmann::ordered_json& document, const GraphSyntax& syntax);

/// Returns the file of a program from liftGraph, with the parts that the steps have changed
/// replaced. The variant need not be legal. Throws LimitExceeded if an unlifted region cannot be
/// preserved.
WrittenGraph buildWrittenGraph(const Exploration& exploration);

/// Returns the text of that graph; the file itself if no step has changed it.
std::string writeGraph(const Exploration& exploration);

/// A writer that calls writeGraph.
FormatWriter makeGraphWriter(std::vector<std::string> extensions);

} // namespace lw
