#include "model/history/history.h"

#include "model/analysis/legality.h"
#include "model/steps/repairs.h"
#include "model/support/errors.h"

#include <algorithm>
#include <ranges>

namespace lw {

History::History(const std::shared_ptr<const Program>& program, const std::string& kernelName) {
    withFileContext(program->path, [&] {
        nodes_.push_back(
            {0, "", std::make_shared<const Exploration>(createExploration(program, kernelName))});
        const Program::Entry& entry = findEntry(*program, kernelName);
        for (const SavedEdit& edit : entry.edits)
            renameNode(addChild(edit.parent, edit.script, edit.unknownReason), edit.name);
        setCurrentIndex(entry.currentEdit);
    });
}

std::vector<std::size_t> History::getPathFromRoot(std::size_t node) const {
    std::vector<std::size_t> path{node};
    while (path.back() != 0)
        path.push_back(nodes_[path.back()].parent);
    std::ranges::reverse(path);
    return path;
}

void History::setCurrentIndex(std::size_t node) {
    for (currentIndex_ = node; node != 0; node = nodes_[node].parent)
        nodes_[nodes_[node].parent].redoChild = node;
}

void History::renameNode(std::size_t node, std::string name) {
    nodes_[node].name = std::move(name);
}

void History::applyEdit(const std::string& script, const std::string& unknownReason) {
    const auto existingChild =
        std::find_if(nodes_.begin() + 1, nodes_.end(), [&](const Node& node) {
            return node.parent == currentIndex_ && node.exploration->edits.back() == script &&
                   node.exploration->variant.unknownReason ==
                       (unknownReason.empty() ? getCurrentExploration().variant.unknownReason
                                              : unknownReason);
        });
    setCurrentIndex(existingChild != nodes_.end() ? existingChild - nodes_.begin()
                                                  : addChild(currentIndex_, script, unknownReason));
}

void History::replaceEdit(std::size_t node, const std::string& script) {
    replaceEditWithSequence(node, std::vector(script.empty() ? 0 : 1, script));
}

void History::replaceEditWithSequence(std::size_t node, const std::vector<std::string>& scripts) {
    History result = *this;
    if (!std::ranges::binary_search(getPathFromRoot(currentIndex_), node))
        result.setCurrentIndex(node);
    const std::vector<std::size_t> path = result.getPathFromRoot(result.currentIndex_);
    result.setCurrentIndex(nodes_[node].parent);
    for (const std::string& script : scripts)
        result.applyEdit(script, nodes_[node].exploration->variant.unknownReason);
    for (const std::size_t pathNode : path)
        if (const Exploration& pathExploration = *nodes_[pathNode].exploration; pathNode > node)
            result.applyEdit(pathExploration.edits.back(), pathExploration.variant.unknownReason);
    *this = std::move(result);
}

std::size_t History::addChild(std::size_t parent, const std::string& script,
                              const std::string& unknownReason) {
    Exploration childExploration = withEdit(*nodes_[parent].exploration, script);
    if (!unknownReason.empty())
        childExploration.variant.unknownReason = unknownReason;
    nodes_.push_back(
        {parent, "", std::make_shared<const Exploration>(std::move(childExploration))});
    nodes_[parent].redoChild = nodes_.size() - 1;
    return nodes_.size() - 1;
}

RepairPlan planRepairs(const History& history) {
    RepairPlan plan;
    if (checkLegality(history.getNodes().front().exploration->variant, 0).legality ==
        Legality::Illegal)
        return plan;
    std::string illegalScript;
    const auto getExploration = [&](std::size_t node) -> const Exploration& {
        return *history.getNodes()[node].exploration;
    };
    std::size_t node = history.getCurrentIndex();
    for (;
         node != 0 && checkLegality(getExploration(node).variant, 0).legality == Legality::Illegal;
         node = history.getNodes()[node].parent) {
        illegalScript.insert(0, getExploration(node).edits.back() + '\n');
        plan.firstIllegalNode = node;
    }
    if (plan.firstIllegalNode != 0)
        plan.repairs = findRepairs(getExploration(node).variant, illegalScript);
    return plan;
}

Program snapshotProgramWithEdits(const History& history) {
    Program program = *history.getCurrentExploration().program;
    const std::string& name = history.getCurrentExploration().variant.kernel->name;
    auto& entry = program.entries[&findEntry(program, name) - program.entries.data()];
    entry.edits.clear();
    for (const History::Node& node : history.getNodes() | std::views::drop(1))
        entry.edits.push_back({node.parent, node.exploration->edits.back(), node.name,
                               node.exploration->variant.unknownReason});
    entry.currentEdit = history.getCurrentIndex();
    return program;
}

} // namespace lw
