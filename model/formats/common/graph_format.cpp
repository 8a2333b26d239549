#include "model/formats/common/graph_format.h"

#include "model/formats/common/may_alias.h"
#include "model/polyhedral/isl_context.h"
#include "model/support/errors.h"
#include "model/support/json_input.h"
#include "model/support/lenient_json.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <ranges>
#include <utility>

namespace lw {
namespace {

Routine prepareForLifting(const ParsedGraph& graph) {
    Routine routine = removeMemletMarkers(graph.routine, graph.memlets);
    addAliasEffects(routine, graph.aliasedVariables);
    return routine;
}

/// Such as `Tasklet "scale" at /nodes/0/nodes/2`.
std::string describeNode(const Json& document, const std::string& sourceLocation) {
    const Json::json_pointer pointer(sourceLocation);
    static const Json nullNode;
    const Json& node = document.contains(pointer) ? document.at(pointer) : nullNode;
    const std::string type = toDisplayText(node, "type");
    const std::string label = toDisplayText(node, "label");
    return fmt::format("{}{} at {}", type.empty() ? "the node" : replaceControlCharacters(type),
                       label.empty() ? "" : ' ' + quoteExcerpt(label),
                       replaceControlCharacters(sourceLocation));
}

/// The payload of a program from liftGraph.
struct GraphPayload {
    GraphSyntax syntax;
    LiftedRoutine source;
    StrideTable strides;
};

void numberSourceLocations(std::vector<Stmt>& stmts, std::size_t& stmtCount) {
    for (Stmt& stmt : stmts) {
        stmt.sourceLocation = std::to_string(stmtCount++);
        numberSourceLocations(stmt.body, stmtCount);
        numberSourceLocations(stmt.elseBody, stmtCount);
    }
}

std::string getDisplayedLocation(const ParsedGraph& graph, const std::string& sourceLocation) {
    const auto it = graph.displayedLocations.find(sourceLocation);
    return it == graph.displayedLocations.end() ? sourceLocation : it->second;
}

/// Stmts may share a sourceLocation, so each is lifted with its number in place of that.
LiftResult liftAndTraceStmts(const ParsedGraph& graph, LiftedRoutine& source) {
    source.routine = prepareForLifting(graph);
    Routine numberedRoutine = source.routine;
    std::size_t stmtCount = 0;
    numberSourceLocations(numberedRoutine.body, stmtCount);
    LiftResult liftResult = liftStrided(std::move(numberedRoutine), graph.strides);
    source.arrayVariables = liftResult.arrayVariables;
    const std::vector<const Stmt*> stmts = listStmts(source.routine.body);
    const auto getLocation = [&](const std::string& number) {
        return number.empty()
                   ? number
                   : getDisplayedLocation(graph, stmts[std::stoul(number)]->sourceLocation);
    };
    for (Statement& statement : liftResult.kernel.statements) {
        std::vector<std::size_t>& indices = source.statementStmts.emplace_back();
        for (const std::string& number : std::exchange(statement.sourceLocations, {})) {
            if (!number.empty())
                indices.push_back(std::stoul(number));
            if (!std::ranges::contains(statement.sourceLocations, getLocation(number)))
                statement.sourceLocations.push_back(getLocation(number));
        }
        std::ranges::transform(statement.iteratorSourceLocations,
                               statement.iteratorSourceLocations.begin(), getLocation);
    }
    return liftResult;
}

/// A graph with an invalid access becomes one unsupported statement, so it can be drawn but not
/// run.
LiftResult liftAndCheckAccesses(const ParsedGraph& graph, const Json& document,
                                LiftedRoutine& source) {
    std::string uncheckedReason;
    try {
        if (const std::optional<InvalidAccess> invalidAccess =
                withBudget(analysisBudget, "checking the accesses",
                           [&] { return findInvalidAccess(graph.routine, graph.memlets); })) {
            const std::string reason =
                describeNode(document, getDisplayedLocation(graph, invalidAccess->sourceLocation)) +
                ' ' + invalidAccess->reason;
            return liftRoutine({graph.routine.name, {}, {makeUnsupportedStmt(reason, {}, {}, "")}});
        }
    } catch (const LimitExceeded& error) {
        uncheckedReason = error.what();
    }
    LiftResult liftResult = liftAndTraceStmts(graph, source);
    addAliasDependences(liftResult.kernel, graph.routine, graph.aliasedVariables);
    if (!uncheckedReason.empty() && findFirstUnsupportedReason(liftResult.kernel).empty())
        liftResult.notes.push_back("The accesses were not checked against shapes and memlets: " +
                                   uncheckedReason);
    return liftResult;
}

SourceMapTable findSourceMaps(const Kernel& kernel, const GraphSyntax& syntax,
                              const Json& document) {
    SourceMapTable maps;
    for (const Statement& statement : kernel.statements)
        for (const std::string& sourceLocation : statement.iteratorSourceLocations)
            if (syntax.getMapParallelism(document.at(Json::json_pointer(sourceLocation))))
                maps[sourceLocation] = false; // The schedule has the threads.
    return maps;
}

/// Returns nullopt if no step has changed the graph.
std::optional<Json> editDocument(const Exploration& exploration) {
    const auto& payload = getPayload<GraphPayload>(*exploration.program);
    const Json& source = *exploration.program->document;
    const Variant& variant = exploration.variant;
    const std::vector<Statement>& statements = variant.kernel->statements;
    const bool isEntirelyOpaque = statements.size() == 1 &&
                                  !statements[0].unsupportedReason.empty() &&
                                  statements[0].iterators.empty();
    if (exploration.edits.empty() || isEntirelyOpaque)
        return std::nullopt;
    const SourceMapTable maps = findSourceMaps(*variant.kernel, payload.syntax, source);
    EditedGraph graph{payload.source.routine};
    std::ranges::transform(statements, std::back_inserter(graph.statementLocations),
                           &Statement::sourceLocations);
    while (true) {
        EditPlan plan = withBudget(analysisBudget, "comparing the schedule with the file", [&] {
            return planEdits(payload.source, variant, graph.forcedLocations);
        });
        if (plan.parts.empty())
            return std::nullopt;
        graph.lowered = lowerEditedParts(payload.source, variant, std::move(plan), maps, [&] {
            return convertToMemoryOrder(payload.source.routine, payload.strides);
        });
        graph.strides = restoreDeclaredAxes(graph.lowered, *variant.kernel);
        linkSourceParameters(graph.lowered, payload.source.routine);
        try {
            Json document = source;
            markSourceNodes(document);
            payload.syntax.editDocument(document, source, graph);
            return document;
        } catch (const WiderEditRequest& request) {
            if (graph.forcedLocations.contains(""))
                throw LimitExceeded("the new loops use a variable that the graph cannot declare");
            if (std::ranges::includes(graph.forcedLocations, *request.locations))
                graph.forcedLocations.emplace();
            graph.forcedLocations.insert_range(*request.locations);
        }
    }
}

} // namespace

Program liftGraph(const Json& document, const GraphSyntax& syntax) {
    const ParsedGraph graph = syntax.readDocument(document);
    GraphPayload payload{syntax, LiftedRoutine(), graph.strides};
    LiftResult liftResult = liftAndCheckAccesses(graph, document, payload.source);
    applyDeclaredExecution(liftResult, document, syntax.classifyLibraryNode);
    Program program{.entries = {{std::make_shared<const Kernel>(std::move(liftResult.kernel))}}};
    program.notes.append_range(liftResult.notes);
    setPayload(program, std::move(payload));
    return program;
}

WrittenGraph buildWrittenGraph(const Exploration& exploration) {
    const Json& source = *exploration.program->document;
    std::optional<Json> document = editDocument(exploration);
    if (!document)
        markSourceNodes(document.emplace(source));
    return collectOrigins(std::move(document).value_or(Json()), source);
}

std::string writeGraph(const Exploration& exploration) {
    const Program& program = *exploration.program;
    std::optional<Json> document = editDocument(exploration);
    if (!document)
        return program.text;
    return collectOrigins(std::move(*document), *program.document)
               .document->dump(getPayload<GraphPayload>(program).syntax.indentWidth) +
           '\n';
}

FormatWriter makeGraphWriter(std::vector<std::string> extensions) {
    return {.title = "SDFG",
            .extensions = std::move(extensions),
            .foreignKernelError = "only a file that is an SDFG can be written as one",
            .isTimedAsWritten = true,
            .write = [](const WriteRequest& request) { return writeGraph(request.exploration); }};
}

} // namespace lw
