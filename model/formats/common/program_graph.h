// Builds the dataflow graphs of a program. The functions add costs if `parameters` is given, and
// throw InputError if the file's graph is malformed.
#pragma once

#include "model/dataflow/graph.h"
#include "model/history/exploration.h"
#include "model/kernel/parameters.h"

namespace lw {

/// Returns the graph stored in the file or, if there is none, one derived from `variant`. It has no
/// marks.
DataflowGraph buildDataflowGraph(const Program& program, const Variant& variant,
                                 const std::optional<ParameterValues>& parameters);

/// Returns the graph stored in the file, which needs no kernel. The format must have the hook
/// `buildDataflowGraph`.
DataflowGraph buildStoredGraph(const Program& program);

/// Each has the differences from the other marked.
struct ProgramGraphs {
    std::shared_ptr<const DataflowGraph> original; ///< Linked to the source kernel's own schedule.
    /// The graph of the document that would be exported. If the format stores no graph, or its
    /// writer refuses the variant, it is derived from the schedule. Null if there are no edits, or
    /// if it cannot be built; the caption of `original` then says why.
    std::shared_ptr<const DataflowGraph> current;
};

ProgramGraphs buildProgramGraphs(const Exploration& exploration,
                                 const std::optional<ParameterValues>& parameters);

/// Returns the graph after `script`, with its differences from `currentGraph` marked. That is the
/// graph of `exploration`. Throws InputError if a step does not apply.
DataflowGraph buildPreviewGraph(const Exploration& exploration, const DataflowGraph& currentGraph,
                                const std::string& script,
                                const std::optional<ParameterValues>& parameters);

} // namespace lw
