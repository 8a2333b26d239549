#include "model/formats/common/program_graph.h"

#include "model/dataflow/costs.h"
#include "model/dataflow/graph_changes.h"
#include "model/dataflow/kernel_graph.h"
#include "model/dataflow/kernel_links.h"
#include "model/formats/common/graph_format.h"
#include "model/formats/common/written_graph_links.h"
#include "model/support/errors.h"
#include "model/support/json_input.h"

namespace lw {
namespace {

bool storesGraph(const Program& program) {
    return getFormat(program).buildDataflowGraph != nullptr;
}

DataflowGraph buildDocumentGraph(const Program& program, std::shared_ptr<const Json> document) {
    DataflowGraph graph = getFormat(program).buildDataflowGraph(*document);
    graph.document = std::move(document);
    joinMemlets(graph);
    return graph;
}

DataflowGraph buildDerivedGraph(const Variant& variant) {
    DataflowGraph graph = buildKernelGraph(variant);
    joinMemlets(graph);
    return graph;
}

DataflowGraph buildExportedGraph(const Exploration& exploration) {
    const WrittenGraph writtenGraph = buildWrittenGraph(exploration);
    DataflowGraph graph = buildDocumentGraph(*exploration.program, writtenGraph.document);
    linkWrittenGraph(graph, writtenGraph, exploration.variant);
    return graph;
}

/// Returns the graph of an edited variant, with its verdict. Its caption starts with `subject`.
DataflowGraph buildEditedGraph(const Exploration& exploration, const std::string& subject,
                               const std::optional<ParameterValues>& parameters) {
    const Variant& variant = exploration.variant;
    const bool isExported = storesGraph(*exploration.program);
    std::optional<DataflowGraph> exportedGraph;
    std::string exportError;
    try {
        if (isExported)
            exportedGraph = buildExportedGraph(exploration);
    } catch (const Cancelled&) {
        throw;
    } catch (const std::exception& error) {
        exportError = error.what();
    }
    DataflowGraph graph = exportedGraph ? *std::move(exportedGraph) : buildDerivedGraph(variant);

    const Verdict verdict = checkLegality(variant, 1);
    graph.legality = verdict.legality;
    graph.caption = subject;
    if (verdict.legality != Legality::Legal) {
        graph.caption += verdict.legality == Legality::Illegal ? ": illegal" : ": legality unknown";
        graph.caption += isExported ? ", so it cannot be exported" : "";
    } else if (!exportError.empty()) {
        graph.legality = Legality::Unknown;
        graph.caption += ": the export is refused";
    } else if (isExported) {
        graph.caption += ", as exported";
    }
    if (!exportError.empty())
        graph.caption += ". This graph is derived from the loops, because " + exportError;
    if (!verdict.violations.empty())
        markViolation(graph, verdict.violations.front());
    if (parameters)
        addCosts(graph, *variant.kernel, *parameters);
    return graph;
}

/// A derived graph has little in common with a stored one, so it is compared with its own kind.
void markChangesSince(DataflowGraph& graph, const DataflowGraph& earlierGraph,
                      const Variant& earlierVariant) {
    if ((graph.document == nullptr) == (earlierGraph.document == nullptr))
        markChanges(graph, earlierGraph, GraphChange::Added);
    else if (graph.document == nullptr)
        markChanges(graph, buildDerivedGraph(earlierVariant), GraphChange::Added);
}

} // namespace

DataflowGraph buildStoredGraph(const Program& program) {
    return buildDocumentGraph(program, program.document);
}

DataflowGraph buildDataflowGraph(const Program& program, const Variant& variant,
                                 const std::optional<ParameterValues>& parameters) {
    DataflowGraph graph =
        storesGraph(program) ? buildStoredGraph(program) : buildDerivedGraph(variant);
    if (storesGraph(program))
        linkToKernel(graph, variant);
    if (parameters)
        addCosts(graph, *variant.kernel, *parameters);
    return graph;
}

ProgramGraphs buildProgramGraphs(const Exploration& exploration,
                                 const std::optional<ParameterValues>& parameters) {
    const Variant originalVariant =
        makeBaselineVariant(getSourceKernel(exploration.variant.kernel));
    const auto original = std::make_shared<DataflowGraph>(
        buildDataflowGraph(*exploration.program, originalVariant, parameters));
    if (exploration.edits.empty())
        return {original};
    // A drag reorders the current loops, which this graph does not show.
    for (DataflowNode& node : original->nodes)
        for (ScopeDimension& dimension : node.dimensions)
            dimension.stepReference.clear();
    original->caption = "Before the steps";
    try {
        const auto current = std::make_shared<DataflowGraph>(
            buildEditedGraph(exploration, "After the steps", parameters));
        markChangesSince(*current, *original, originalVariant);
        if ((current->document == nullptr) == (original->document == nullptr))
            markChanges(*original, *current, GraphChange::Removed);
        return {original, current};
    } catch (const LimitExceeded& error) {
        original->caption += std::string(". Their result cannot be drawn: ") + error.what();
        original->legality = Legality::Unknown;
        return {original};
    }
}

DataflowGraph buildPreviewGraph(const Exploration& exploration, const DataflowGraph& currentGraph,
                                const std::string& script,
                                const std::optional<ParameterValues>& parameters) {
    DataflowGraph graph =
        buildEditedGraph(withEdit(exploration, script), "Preview of " + script, parameters);
    markChangesSince(graph, currentGraph, exploration.variant);
    return graph;
}

} // namespace lw
