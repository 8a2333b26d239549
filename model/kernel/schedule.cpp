#include "model/kernel/schedule.h"

#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace lw {
namespace {

std::vector<ScheduleNode> collectNodesAtDepth(const Schedule& schedule, std::size_t beginIndex,
                                              std::size_t end, std::size_t depth) {
    std::vector<ScheduleNode> nodes;
    for (; beginIndex < end; beginIndex = nodes.back().end)
        nodes.push_back(getEnclosingLoop(schedule, beginIndex, depth));
    return nodes;
}

} // namespace

bool isLoop(const Schedule& schedule, ScheduleNode node) {
    return schedule.scheduledStatements[node.begin].loopDimensions.size() > node.depth;
}

ScheduleNode getEnclosingLoop(const Schedule& schedule, std::size_t scheduledStatement,
                              std::size_t depth) {
    const auto& scheduledStatements = schedule.scheduledStatements;
    ScheduleNode loop{scheduledStatement, scheduledStatement + 1, depth};
    while (scheduledStatements[loop.begin].sharedDepth > depth)
        --loop.begin;
    while (loop.end < scheduledStatements.size() &&
           scheduledStatements[loop.end].sharedDepth > depth)
        ++loop.end;
    return loop;
}

const LoopDimension& getLoopDimension(const Schedule& schedule, ScheduleNode loop) {
    return schedule.scheduledStatements[loop.begin].loopDimensions[loop.depth];
}

bool isInnermost(const Schedule& schedule, ScheduleNode loop) {
    return std::ranges::none_of(getChildren(schedule, loop),
                                [&](ScheduleNode child) { return isLoop(schedule, child); });
}

bool areSiblings(const Schedule& schedule, ScheduleNode lhs, ScheduleNode rhs) {
    return lhs.depth == rhs.depth && getCommonDepth(schedule, lhs.begin, rhs.begin) >= lhs.depth;
}

std::vector<ScheduleNode> getTopLevelNodes(const Schedule& schedule) {
    return collectNodesAtDepth(schedule, 0, schedule.scheduledStatements.size(), 0);
}

std::vector<ScheduleNode> getChildren(const Schedule& schedule, ScheduleNode loop) {
    return collectNodesAtDepth(schedule, loop.begin, loop.end, loop.depth + 1);
}

std::set<std::size_t> getStatements(const Schedule& schedule, ScheduleNode node) {
    std::set<std::size_t> statements;
    for (std::size_t index = node.begin; index < node.end; ++index)
        statements.insert(schedule.scheduledStatements[index].statement);
    return statements;
}

std::vector<ScheduleNode> getScheduleNodes(const Schedule& schedule) {
    std::vector<ScheduleNode> nodes;
    for (std::size_t index = 0; index < schedule.scheduledStatements.size(); ++index) {
        const ScheduledStatement& scheduledStatement = schedule.scheduledStatements[index];
        for (std::size_t depth = scheduledStatement.sharedDepth;
             depth <= scheduledStatement.loopDimensions.size(); ++depth)
            nodes.push_back(getEnclosingLoop(schedule, index, depth));
    }
    return nodes;
}

std::vector<ScheduleNode> getLoops(const Schedule& schedule) {
    std::vector<ScheduleNode> nodes = getScheduleNodes(schedule);
    std::erase_if(nodes, [&](ScheduleNode node) { return !isLoop(schedule, node); });
    return nodes;
}

std::size_t getCommonDepth(const Schedule& schedule, std::size_t lhs, std::size_t rhs) {
    const auto [first, last] = std::minmax(lhs, rhs);
    std::size_t depth = schedule.scheduledStatements[first].loopDimensions.size();
    for (std::size_t index = first + 1; index <= last && depth > 0; ++index)
        depth = std::min(depth, schedule.scheduledStatements[index].sharedDepth);
    return depth;
}

std::string makeUniqueLoopName(const Schedule& schedule, ScheduleNode loop, const std::string& name,
                               const std::string& suffix) {
    std::set<std::string> usedNames;
    for (std::size_t index = loop.begin; index < loop.end; ++index)
        for (const LoopDimension& loopDimension :
             schedule.scheduledStatements[index].loopDimensions)
            usedNames.insert(loopDimension.name);
    return makeUniqueName(name, usedNames, suffix);
}

std::string computeSignature(const Schedule& schedule) {
    std::string text;
    for (const ScheduledStatement& scheduledStatement : schedule.scheduledStatements) {
        text += fmt::format("{} {} {}", scheduledStatement.statement,
                            scheduledStatement.sharedDepth, scheduledStatement.instances.getText());
        for (const LoopDimension& loopDimension : scheduledStatement.loopDimensions) {
            text += fmt::format(
                "{}{} {} {} {}", loopDimension.scheduleFunction.getText(),
                loopDimension.annotations.isParallel, loopDimension.annotations.vectorWidth,
                loopDimension.annotations.unrollFactor, loopDimension.annotations.isJammed);
            for (const Pack& pack : loopDimension.packs)
                text += fmt::format("({} {} {} {})", pack.array, pack.access.value_or(SIZE_MAX),
                                    pack.contiguousDimension, pack.padding);
        }
    }
    return text;
}

bool usesThreads(const Schedule& schedule) {
    return std::ranges::any_of(getLoops(schedule), [&](ScheduleNode loop) {
        return getLoopDimension(schedule, loop).annotations.isParallel;
    });
}

void setAnnotations(Schedule& schedule, ScheduleNode loop, LoopAnnotations annotations) {
    for (std::size_t index = loop.begin; index < loop.end; ++index)
        schedule.scheduledStatements[index].loopDimensions[loop.depth].annotations = annotations;
}

} // namespace lw
