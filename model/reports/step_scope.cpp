#include "model/reports/step_scope.h"

#include "model/steps/step_definition.h"
#include "model/support/errors.h"

#include <algorithm>

namespace lw {
namespace {

/// A statement and the name of a loop around it. An empty name stands for the statement itself.
using NodeKey = std::pair<std::size_t, std::string>;

NodeKey makeNodeKey(const Schedule& schedule, std::size_t scheduledIndex, std::size_t depth) {
    const ScheduledStatement& statement = schedule.scheduledStatements[scheduledIndex];
    return {statement.statement,
            depth < statement.loopDimensions.size() ? statement.loopDimensions[depth].name : ""};
}

/// Returns the statements for whose parts `project(schedule, scheduledIndex)` differs.
template <class Projection>
std::set<std::size_t> findDifferingStatements(const Variant& before, const Variant& after,
                                              const Projection& project) {
    const auto projectAll = [&](const Variant& variant) {
        std::vector<std::vector<decltype(project(variant.schedule, 0))>> values(
            variant.kernel->statements.size());
        for (std::size_t index = 0; index < variant.schedule.scheduledStatements.size(); ++index)
            values[variant.schedule.scheduledStatements[index].statement].push_back(
                project(variant.schedule, index));
        return values;
    };
    const auto valuesBefore = projectAll(before);
    const auto valuesAfter = projectAll(after);
    std::set<std::size_t> statements;
    for (std::size_t statement = 0; statement < valuesBefore.size(); ++statement)
        if (valuesBefore[statement] != valuesAfter[statement] ||
            before.kernel->statements[statement].accesses !=
                after.kernel->statements[statement].accesses)
            statements.insert(statement);
    return statements;
}

/// Statements whose loops or accesses change take precedence over those that only lose a neighbour,
/// as when an interchange first distributes its loops.
std::set<std::size_t> findChangedStatements(const Variant& before, const Variant& after) {
    std::set<std::size_t> statements =
        findDifferingStatements(before, after, [](const Schedule& schedule, std::size_t index) {
            const ScheduledStatement& statement = schedule.scheduledStatements[index];
            return std::tie(statement.instances, statement.loopDimensions);
        });
    if (!statements.empty())
        return statements;
    return findDifferingStatements(before, after, [](const Schedule& schedule, std::size_t index) {
        std::vector<ScheduleNode> enclosingNodes(
            schedule.scheduledStatements[index].loopDimensions.size() + 1);
        for (std::size_t depth = 0; depth < enclosingNodes.size(); ++depth)
            enclosingNodes[depth] = getEnclosingLoop(schedule, index, depth);
        return enclosingNodes;
    });
}

std::vector<std::string> listNodeReferences(const Step& step) {
    const StepSignature& signature = getStepDefinition(step.verb).signature;
    std::vector<std::string> references;
    for (std::size_t index = 0;
         const StepArgumentList& arguments : bindArguments(signature, step.arguments)) {
        const StepParameter& parameter = signature.parameters[index++];
        for (const StepArgument& argument : arguments)
            if (parameter.kind == ArgumentKind::SizedLoop)
                references.push_back(std::get<LoopSize>(argument).loop);
            else if (parameter.kind == ArgumentKind::Reference &&
                     !parameter.name.contains("ARRAY") && !parameter.name.contains("SCALAR"))
                references.push_back(std::get<std::string>(argument));
    }
    return references;
}

/// Returns the nodes that `reference` may mean. A step that names several loops resolves them
/// together, so one of them alone may be ambiguous.
std::vector<ScheduleNode> findReferencedNodes(const Variant& variant,
                                              const std::string& reference) {
    try {
        return {resolveNode(variant, reference)};
    } catch (const InputError&) {
        const std::string name = reference.substr(reference.rfind('.') + 1);
        std::vector<ScheduleNode> loops = getLoops(variant.schedule);
        std::erase_if(loops, [&](ScheduleNode loop) {
            return getLoopDimension(variant.schedule, loop).name != name;
        });
        return loops;
    }
}

std::set<NodeKey> collectLoopKeys(const Schedule& schedule) {
    std::set<NodeKey> keys;
    for (const ScheduledStatement& statement : schedule.scheduledStatements)
        for (const LoopDimension& loopDimension : statement.loopDimensions)
            keys.emplace(statement.statement, loopDimension.name);
    return keys;
}

} // namespace

StepScope findStepScope(const Step& step, const Variant& before, const Variant& after,
                        const Schedule& finalSchedule) {
    std::set<NodeKey> keys;
    for (const std::string& reference : listNodeReferences(step))
        for (const ScheduleNode node : findReferencedNodes(before, reference))
            for (std::size_t index = node.begin; index < node.end; ++index)
                keys.insert(makeNodeKey(before.schedule, index, node.depth));

    StepScope scope{findChangedStatements(before, after)};
    if (scope.statements.empty())
        for (const NodeKey& key : keys)
            scope.statements.insert(key.first);
    if (scope.statements.empty())
        for (const ScheduledStatement& statement : finalSchedule.scheduledStatements)
            scope.statements.insert(statement.statement);

    // The loops that the step creates, such as tile loops.
    std::ranges::set_difference(collectLoopKeys(after.schedule), collectLoopKeys(before.schedule),
                                std::inserter(keys, keys.end()));
    const auto selectNodes = [&](const std::vector<ScheduleNode>& nodes, bool requiresKey) {
        for (const ScheduleNode node : nodes)
            for (std::size_t index = node.begin; index < node.end; ++index)
                if (const NodeKey key = makeNodeKey(finalSchedule, index, node.depth);
                    scope.statements.contains(key.first) && (!requiresKey || keys.contains(key))) {
                    scope.nodes.push_back(node);
                    break;
                }
    };
    selectNodes(getScheduleNodes(finalSchedule), true);
    if (scope.nodes.empty())
        selectNodes(getTopLevelNodes(finalSchedule), false);
    return scope;
}

} // namespace lw
