#include "app/cli/invocation.h"
#include "app/cli/memory_summary.h"
#include "app/cli/vector_report.h"
#include "model/analysis/dependences.h"
#include "model/analysis/may_accesses.h"
#include "model/dataflow/kernel_graph.h"
#include "model/kernel/work_groups.h"
#include "model/reports/outline.h"
#include "model/steps/step.h"
#include "model/support/errors.h"
#include "model/support/text.h"
#include "model/vectorization/vectorization.h"

#include <fmt/core.h>

namespace lw {
namespace {

void addDeclarations(const Kernel& kernel, Reply& reply) {
    reply.json = {
        {"kernel", kernel.name}, {"parameters", kernel.parameters}, {"arrays", Json::array()}};
    reply.text = "Kernel " + replaceControlCharacters(kernel.name) + '\n';
    if (!kernel.parameters.empty())
        reply.text += "Parameters: " + joinStrings(kernel.parameters, ", ") + '\n';
    const WorkGroups workGroups = kernel.workGroups ? *kernel.workGroups : WorkGroups();
    if (kernel.workGroups) {
        reply.json["launch"] = {{"global", workGroups.globalSize},
                                {"local", workGroups.localSize},
                                {"barriers", workGroups.barriers.size()}};
        reply.text += fmt::format("Launch: {} work-items in groups of {}\n",
                                  joinStrings(workGroups.globalSize, " x "),
                                  joinStrings(workGroups.localSize, " x "));
    }
    reply.text += "\nArrays\n";
    const std::vector<std::optional<std::size_t>> localOwners = findUnliftedLocalOwners(kernel);
    std::vector<std::vector<std::string>> localsByStatement(kernel.statements.size());
    for (std::size_t index = 0; index < kernel.arrays.size(); ++index) {
        const Array& array = kernel.arrays[index];
        if (const std::optional<std::size_t> owner = localOwners[index]) {
            localsByStatement[*owner].push_back(array.label);
            continue;
        }
        const bool isLocal = std::ranges::contains(workGroups.localMemoryArrays, index);
        reply.json["arrays"].push_back(
            {{"name", array.name}, {"label", array.label}, {"type", formatArrayType(array)}});
        if (isLocal)
            reply.json["arrays"].back()["local"] = true;
        reply.text += fmt::format("  {}: {}{}\n", array.label, formatArrayType(array),
                                  isLocal ? "  (local memory, one for each group)" : "");
    }
    reply.text += "\nStatements\n";
    for (std::size_t index = 0; const Statement& statement : kernel.statements) {
        const std::vector<std::string>& locals = localsByStatement[index++];
        reply.json["statements"].push_back({{"name", statement.name},
                                            {"label", statement.label},
                                            {"iterators", statement.iterators}});
        if (!locals.empty())
            reply.json["statements"].back()["locals"] = locals;
        reply.text += fmt::format(
            "  {}: {}{}\n", statement.label, replaceControlCharacters(statement.name),
            locals.empty() ? ""
                           : fmt::format("  (not lifted; locals: {})", joinStrings(locals, ", ")));
    }
}

void addAppliedSteps(const Exploration& exploration, Reply& reply) {
    const std::vector<std::string> steps = getSteps(exploration);
    reply.json["steps"] = steps;
    if (!steps.empty())
        reply.text += "\nSteps\n  " + joinStrings(steps, "\n  ") + '\n';
}

std::string addLoop(const Variant& variant, const OutlineRow& row, bool isVectorizable,
                    Reply& reply) {
    const bool isParallel = row.isParallel.value_or(false);
    reply.json["loops"].push_back({{"name", row.name},
                                   {"reference", formatLoopReference(variant, row.node)},
                                   {"depth", row.node.depth},
                                   {"range", row.text},
                                   {"innermost", isInnermost(variant.schedule, row.node)},
                                   {"parallel", isParallel},
                                   {"vectorizable", isVectorizable}});
    std::vector<std::string> properties = formatAnnotations(row.annotations);
    if (!row.workGroupRole.empty())
        properties.insert(properties.begin(),
                          reply.json["loops"].back()["role"] = row.workGroupRole);
    properties.emplace_back(isParallel ? "independent" : "carries a dependence");
    if (isVectorizable)
        properties.emplace_back("vectorizable");
    return fmt::format("for {} in {}  ({})", row.name, row.text, joinStrings(properties, ", "));
}

void addLoopNest(const Variant& variant, Reply& reply) {
    reply.json["loops"] = Json::array();
    reply.text += "\nLoops\n";
    const std::vector<bool> isLoopVectorizable = findVectorizableLoops(variant);
    for (const OutlineRow& row : buildOutline(variant)) {
        const std::string remarks = formatRowDetails(row);
        const std::string line =
            row.isLoop
                ? addLoop(variant, row, isLoopVectorizable[reply.json["loops"].size()], reply)
                : row.name + ": " + row.text + (remarks.empty() ? "" : "  (" + remarks + ')');
        const auto addBarriers = [&](bool isAbove) {
            for (const OutlineBarrier& barrier : row.barriers)
                if (barrier.isAbove == isAbove)
                    reply.text += std::string(2 + 2 * barrier.depth, ' ') + barrier.text + '\n';
        };
        addBarriers(true);
        reply.text += std::string(2 + 2 * row.node.depth, ' ') + line + '\n';
        addBarriers(false);
    }
}

void addDependences(const Variant& variant, Reply& reply) {
    const Kernel& kernel = *variant.kernel;
    reply.json["dependences"] = Json::array();
    reply.text += "\nDependences\n";
    for (const Dependence& dependence : computeDependences(variant)) {
        const Statement& source = kernel.statements[dependence.source];
        const Statement& target = kernel.statements[dependence.target];
        const bool isAssumed = dependence.mayAccessCause != MayAccessCause::None;
        reply.json["dependences"].push_back(
            {{"source", source.name},
             {"target", target.name},
             {"array",
              dependence.isOnUnliftedLocals ? Json() : Json(kernel.arrays[dependence.array].name)},
             {"kind", toString(dependence.kind)},
             {"distance", dependence.distance},
             {"carried_by",
              dependence.carryingLoop.empty() ? Json() : Json(dependence.carryingLoop)},
             {"violated", dependence.isViolated},
             {"assumed", isAssumed},
             {"assumed_reason", isAssumed ? Json(toString(dependence.mayAccessCause)) : Json()}});
        reply.text += fmt::format(
            "  {} -> {}  {:6}  {}  {}{}{}{}\n", source.label, target.label,
            toString(dependence.kind), formatDependenceArray(kernel, dependence),
            formatDistance(dependence),
            dependence.carryingLoop.empty() ? "" : "  carried by " + dependence.carryingLoop,
            isAssumed ? fmt::format("  assumed ({})", toString(dependence.mayAccessCause)) : "",
            dependence.isViolated ? "  VIOLATED" : "");
    }
    if (reply.json["dependences"].empty())
        reply.text += "  none\n";
}

} // namespace

Reply describeCurrentKernel(const Invocation& invocation) {
    Reply reply;
    addDeclarations(invocation.getKernel(), reply);
    if (invocation.options.showsMemory) {
        const MemoryAnalysisSummary summary = withErrorContext(
            invocation.options.inputPath, [&] { return computeMemorySummary(invocation); });
        reply.json["memory"] = memorySummaryToJson(summary);
        reply.text += formatMemorySummary(summary);
        return reply;
    }
    addAppliedSteps(invocation.session.history.getCurrentExploration(), reply);
    addLoopNest(invocation.getVariant(), reply);
    addDependences(invocation.getVariant(), reply);
    addVectorReports(invocation.getVariant(), reply);
    return reply;
}

} // namespace lw
