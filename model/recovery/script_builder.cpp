#include "model/recovery/script_builder.h"

#include <algorithm>
#include <utility>

namespace lw::recovery {
namespace {

/// Marks the elements of a longest non-decreasing subsequence of `keys`.
std::vector<bool> markLongestSortedSubsequence(const std::vector<long>& keys) {
    std::vector<std::size_t> lastIndexByLength;
    std::vector<std::size_t> predecessors(keys.size(), keys.size());
    for (std::size_t index = 0; index < keys.size(); ++index) {
        const auto position = std::ranges::upper_bound(
            lastIndexByLength, keys[index], {}, [&](std::size_t last) { return keys[last]; });
        if (position != lastIndexByLength.begin())
            predecessors[index] = position[-1];
        if (position == lastIndexByLength.end())
            lastIndexByLength.push_back(index);
        else
            *position = index;
    }
    std::vector<bool> isMarked(keys.size());
    for (std::size_t index = lastIndexByLength.back(); index < keys.size();
         index = predecessors[index])
        isMarked[index] = true;
    return isMarked;
}

/// Moves the elements [`begin`, `end`) to before the element at `destination`.
template <class Element>
void moveElements(std::vector<Element>& elements, std::size_t begin, std::size_t end,
                  std::size_t destination) {
    const auto getIterator = [&](std::size_t index) {
        return elements.begin() + static_cast<long>(index);
    };
    if (destination < begin)
        std::rotate(getIterator(destination), getIterator(begin), getIterator(end));
    else
        std::rotate(getIterator(begin), getIterator(end), getIterator(destination));
}

/// Returns the scheduled statements before which a plain `distribute` cuts `loop`.
std::set<std::size_t> findChildBoundaries(const Schedule& schedule, ScheduleNode loop) {
    std::vector<ScheduleNode> children = getChildren(schedule, loop);
    while (children.size() == 1)
        children = getChildren(schedule, children.front());
    return children | std::views::drop(1) | std::views::transform(&ScheduleNode::begin) |
           std::ranges::to<std::set>();
}

} // namespace

std::optional<Variant> tryApplyStep(const Variant& variant, const Step& step) {
    try {
        return applyStep(variant, step);
    } catch (const InputError&) {
        return std::nullopt;
    }
}

ScriptBuilder::ScriptBuilder(const Variant& start)
    : symbols(start.kernel->parameters), variant_(start) {}

std::size_t ScriptBuilder::getLoopCount(std::size_t index) const {
    return getSchedule().scheduledStatements[index].loopDimensions.size();
}

std::vector<Form> ScriptBuilder::getRows(std::size_t index) {
    std::vector<Form> rows;
    rows.reserve(getLoopCount(index));
    for (const LoopDimension& loop : getSchedule().scheduledStatements[index].loopDimensions)
        rows.push_back(symbols.convertCached(loop.scheduleFunction));
    return rows;
}

std::string ScriptBuilder::formatLoop(std::size_t index, std::size_t depth) const {
    return formatLoopReference(variant_, index, depth);
}

std::string ScriptBuilder::formatExpression(std::size_t index, const Form& form) const {
    return symbols.format(form, getSchedule().scheduledStatements[index].loopDimensions |
                                    std::views::transform(&LoopDimension::name) |
                                    std::ranges::to<std::vector>());
}

std::size_t ScriptBuilder::findMainPiece(ScheduleNode group) const {
    return std::ranges::max(getIndices(group), {},
                            [&](std::size_t index) { return pieces[index].dimensionCount; });
}

bool ScriptBuilder::isSingleLoop(ScheduleNode group) const {
    return isLoop(getSchedule(), group) &&
           getEnclosingLoop(getSchedule(), group.begin, group.depth) == group;
}

std::vector<ScheduleNode> ScriptBuilder::getNodes(ScheduleNode group) const {
    std::vector<ScheduleNode> nodes;
    for (std::size_t index = group.begin; index < group.end; index = nodes.back().end)
        nodes.push_back(getEnclosingLoop(getSchedule(), index, group.depth));
    return nodes;
}

std::optional<Form> ScriptBuilder::express(std::size_t index, std::size_t depth,
                                           const Form& function) {
    return expressInLoops(symbols, function, getRows(index), depth, pieces[index].equalities);
}

std::optional<Form> ScriptBuilder::expressInOuterLoops(std::size_t index, std::size_t depth,
                                                       const Form& function) {
    std::vector<Form> rows = getRows(index);
    rows.resize(depth);
    return expressInLoops(symbols, function, rows, depth, pieces[index].equalities);
}

void ScriptBuilder::commit(const Step& step, Variant result) {
    previousVariant_ = std::exchange(variant_, std::move(result));
    steps_.push_back(step);
}

void ScriptBuilder::append(const Step& step) {
    commit(step, applyStep(variant_, step));
}

bool ScriptBuilder::tryAppend(const Step& step) {
    std::optional<Variant> result = tryApplyStep(variant_, step);
    if (result)
        commit(step, std::move(*result));
    return result.has_value();
}

void ScriptBuilder::appendWithOptionalArgument(Step step) {
    append(step);
    step.arguments.pop_back();
    if (const std::optional<Variant> result = tryApplyStep(previousVariant_, step);
        result && result->schedule == getSchedule())
        steps_.back() = step;
}

void ScriptBuilder::appendForEachStatement(const std::string& verb, ScheduleNode group,
                                           const StepArgument& argument) {
    if (group.end - group.begin > 1 && isSingleLoop(group) &&
        tryAppend({verb, {getLoopDimension(getSchedule(), group).name, argument}}))
        return;
    for (const std::size_t index : getIndices(group))
        append({verb, {formatLoop(index, group.depth), argument}});
}

void ScriptBuilder::moveLoopOutward(std::size_t index, std::size_t sourceDepth, std::size_t depth) {
    Step rotation{"reorder", {formatLoop(index, sourceDepth)}};
    for (; depth < sourceDepth; ++depth)
        rotation.arguments.emplace_back(formatLoop(index, depth));
    Variant result = applyStep(variant_, rotation);
    if (!steps_.empty() && steps_.back().verb == "reorder") {
        Step combinedStep{"reorder", {}};
        for (depth = 0; depth < getLoopCount(index); ++depth)
            if (std::string loop = formatLoopReference(result, index, depth);
                loop != formatLoopReference(previousVariant_, index, depth))
                combinedStep.arguments.emplace_back(std::move(loop));
        if (const std::optional<Variant> combinedResult =
                tryApplyStep(previousVariant_, combinedStep);
            combinedResult && combinedResult->schedule == result.schedule) {
            variant_ = std::move(result);
            steps_.back() = combinedStep;
            return;
        }
    }
    commit(rotation, std::move(result));
}

void ScriptBuilder::distribute(const std::set<std::size_t>& boundaries, std::size_t depth) {
    for (const std::size_t boundary : boundaries) {
        while (boundary < getSchedule().scheduledStatements.size() &&
               getSchedule().scheduledStatements[boundary].sharedDepth > depth) {
            const ScheduleNode loop = getEnclosingLoop(getSchedule(), boundary, depth);
            Step step{"distribute", {formatLoop(boundary, depth)}};
            if (!std::ranges::includes(boundaries, findChildBoundaries(getSchedule(), loop)))
                step.arguments.append_range(
                    StepArgumentList{"before", formatStatementReference(variant_, boundary)});
            append(step);
        }
    }
}

void ScriptBuilder::isolate(ScheduleNode group) {
    distribute({group.begin, group.end}, group.depth);
}

std::vector<ScheduleNode> ScriptBuilder::sortByKeys(ScheduleNode group, std::vector<long> keys) {
    const auto getKey = [&](std::size_t index) { return keys[index - group.begin]; };
    std::set<std::size_t> boundaries;
    for (std::size_t index = group.begin + 1; index < group.end; ++index)
        if (getKey(index) != getKey(index - 1))
            boundaries.insert(index);
    distribute(boundaries, group.depth);

    // The nodes outside a longest sorted subsequence join it one by one.
    std::vector<ScheduleNode> nodes = getNodes(group);
    const auto getNodeKey = [&](ScheduleNode node) { return getKey(node.begin); };
    const std::vector<bool> isMarked = markLongestSortedSubsequence(
        nodes | std::views::transform(getNodeKey) | std::ranges::to<std::vector>());
    std::vector<int> isPlaced(isMarked.begin(), isMarked.end());
    for (auto next = std::ranges::find(isPlaced, 0); next != isPlaced.end();
         next = std::ranges::find(isPlaced, 0)) {
        const std::size_t source = next - isPlaced.begin();
        const ScheduleNode node = nodes[source];
        *next = 1;
        // Nodes with equal keys keep their relative order.
        const auto getRank = [&](std::size_t position) {
            return std::pair(getNodeKey(nodes[position]), position);
        };
        std::size_t destination = source;
        for (std::size_t position = 0; position < nodes.size(); ++position)
            if (isPlaced[position] != 0 && position < source && getRank(position) > getRank(source))
                destination = std::min(destination, position);
            else if (isPlaced[position] != 0 && position > source &&
                     getRank(position) < getRank(source))
                destination = position;
        if (destination == source)
            continue;
        const bool isBefore = destination < source;
        append({"move",
                {formatNodeReference(variant_, node), isBefore ? "before" : "after",
                 formatNodeReference(variant_, nodes[destination])}});
        const std::size_t index = isBefore ? nodes[destination].begin : nodes[destination].end;
        moveElements(pieces, node.begin, node.end, index);
        moveElements(keys, node.begin - group.begin, node.end - group.begin, index - group.begin);
        moveElements(isPlaced, source, source + 1, isBefore ? destination : destination + 1);
        nodes = getNodes(group);
    }

    std::vector<ScheduleNode> groups;
    for (const std::size_t index : getIndices(group))
        if (index > group.begin && getKey(index) == getKey(index - 1))
            ++groups.back().end;
        else
            groups.push_back({index, index + 1, group.depth});
    return groups;
}

} // namespace lw::recovery
