#include "model/steps/loop_moves.h"

#include "model/steps/nest_edits.h"

#include <algorithm>

namespace lw {
namespace {

/// Returns a reorder step that rotates the loops from `outerLoop` to `innerLoop` by one position.
Step makeRotationStep(const Variant& variant, ScheduleNode outerLoop, ScheduleNode innerLoop,
                      bool movesInnerOutward) {
    std::vector<std::size_t> order = makeIdentityPermutation(innerLoop.depth + 1);
    order.erase(order.begin(), order.begin() + static_cast<long>(outerLoop.depth));
    std::ranges::rotate(order, movesInnerOutward ? order.end() - 1 : order.begin() + 1);
    Step step{"reorder", {}};
    for (const std::size_t depth : order)
        step.arguments.emplace_back(formatLoopReference(variant, innerLoop.begin, depth));
    return step;
}

Step makeMoveStep(const Variant& variant, ScheduleNode draggedNode, const LoopMove& move) {
    using enum LoopMove::Kind;
    if (move.kind == Outward)
        return makeRotationStep(variant, move.target, draggedNode, true);
    if (move.kind == Inward)
        return makeRotationStep(variant, draggedNode, move.target, false);
    const std::string draggedReference = formatNodeReference(variant, draggedNode);
    const std::string targetReference = formatNodeReference(variant, move.target);
    if (move.kind == Fuse)
        return {"fuse", {targetReference, draggedReference}};
    return {"move", {draggedReference, move.kind == Before ? "before" : "after", targetReference}};
}

/// Returns the moves of `draggedNode` without their steps.
std::vector<LoopMove> findMoveTargets(const Schedule& schedule, ScheduleNode draggedNode) {
    using enum LoopMove::Kind;
    std::vector<LoopMove> moves;
    for (const ScheduleNode targetNode : getScheduleNodes(schedule)) {
        const bool isSibling =
            targetNode != draggedNode && areSiblings(schedule, targetNode, draggedNode);
        if (isSibling && targetNode.begin < draggedNode.begin)
            moves.push_back({Before, targetNode});
        if (isLoop(schedule, draggedNode) && isLoop(schedule, targetNode)) {
            if (targetNode.depth < draggedNode.depth && targetNode.contains(draggedNode.begin))
                moves.push_back({Outward, targetNode});
            else if (targetNode.depth > draggedNode.depth && draggedNode.contains(targetNode.begin))
                moves.push_back({Inward, targetNode});
            else if (targetNode.depth == draggedNode.depth &&
                     (targetNode.end == draggedNode.begin || draggedNode.end == targetNode.begin))
                moves.push_back({Fuse, targetNode});
        }
        if (isSibling && targetNode.begin > draggedNode.begin)
            moves.push_back({After, targetNode});
    }
    return moves;
}

} // namespace

std::vector<LoopMove> findLoopMoves(const Variant& variant, ScheduleNode draggedNode) {
    std::vector<LoopMove> moves = findMoveTargets(variant.schedule, draggedNode);
    for (LoopMove& move : moves)
        move.step = formatStep(makeMoveStep(variant, draggedNode, move));
    return moves;
}

ArgumentSuggester makeMoveSuggester(LoopMove::Kind kind) {
    return [kind](const StepSelection& selection) -> SuggestedArguments {
        if (!selection.node)
            return std::nullopt;
        const bool isInward = kind == LoopMove::Kind::Inward;
        std::vector<LoopMove> moves = findMoveTargets(selection.variant.schedule, *selection.node);
        std::erase_if(moves, [&](const LoopMove& move) {
            return move.kind != kind ||
                   (isInward && !move.target.contains(selection.scheduledStatement));
        });
        if (moves.empty())
            return std::nullopt;
        const LoopMove& nearestMove =
            isInward || kind == LoopMove::Kind::After ? moves.front() : moves.back();
        return makeMoveStep(selection.variant, *selection.node, nearestMove).arguments;
    };
}

} // namespace lw
