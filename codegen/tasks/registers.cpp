// for k: C[i][j] += ...   =>   C_r = C[i][j]; for k: C_r += ...; C[i][j] = C_r
//
// for each jammed copy and each lane. If the lanes of a vector share an element, as in a reduction,
// they start from the identity instead and are combined at the end.
#include "codegen/tasks/passes.h"

#include "model/analysis/must_accesses.h"

#include <algorithm>
#include <numeric>

namespace lw {
namespace {

bool involvesDimensions(const isl::pw_multi_aff& subscripts, std::size_t firstDimension,
                        std::size_t dimensionCount) {
    bool isInvolved = false;
    subscripts.foreach_piece([&](const isl::set&, const isl::multi_aff& affinePiece) {
        isInvolved =
            isInvolved || isTrue(isl_multi_aff_involves_dims(affinePiece.get(), isl_dim_in,
                                                             firstDimension, dimensionCount));
    });
    return isInvolved;
}

bool sharesElementAmongLanes(BufferUse use) {
    return use.task->isVector &&
           !involvesDimensions(use.reference->subscripts, use.task->points.tuple_dim() - 1, 1);
}

std::vector<std::size_t> findLaneCoordinates(BufferUse use, bool splitsLanes) {
    std::vector<std::size_t> laneCoordinates;
    const std::size_t coordinateCount = use.task->points.tuple_dim();
    for (std::size_t index = use.task->getLoopDepth(); index < coordinateCount; ++index)
        if (involvesDimensions(use.reference->subscripts, index, 1) ||
            (splitsLanes && index + 1 == coordinateCount))
            laneCoordinates.push_back(index);
    return laneCoordinates;
}

/// The shape of the registers that `use` would need.
TaskBuffer computeRegisterShape(BufferUse use, const std::vector<std::size_t>& laneCoordinates) {
    TaskBuffer shape{TaskBuffer::Kind::Registers};
    for (const std::size_t index : laneCoordinates) {
        const long laneCount = use.task->laneCounts[index - use.task->getLoopDepth()];
        if (use.task->isVector && index + 1 == use.task->points.tuple_dim())
            shape.vectorWidth = laneCount;
        else
            shape.sizes.push_back(laneCount);
    }
    return shape;
}

/// Returns the uses in `loop` that must be promoted together with `write`; empty if any of them
/// cannot be.
std::vector<BufferUse> findOverlappingUses(TaskNest& nest, ScheduleNode loop, BufferUse write) {
    const isl::map writeFootprint = computeUseFootprint({write}, loop.depth);
    std::vector<BufferUse> overlappingUses;
    std::vector<BufferUse> disjointUses;
    for (const BufferUse use : collectBufferUses(nest, loop, write.reference->bufferIndex)) {
        if (use.reference->isIndirect)
            return {};
        (computeUseFootprint({use}, loop.depth).is_disjoint(writeFootprint) ? disjointUses
                                                                            : overlappingUses)
            .push_back(use);
    }
    if (overlappingUses.empty() ||
        (!disjointUses.empty() &&
         !computeUseFootprint(overlappingUses, loop.depth).is_subset(writeFootprint)))
        return {};
    return overlappingUses;
}

/// Whether registers may be loaded from (or stored to) every element that `uses` may access.
bool mayTransferAll(const Kernel& kernel, const std::vector<BufferUse>& uses, BufferUse write,
                    std::size_t depth, AccessKind kind) {
    const std::size_t bufferIndex = write.reference->bufferIndex;
    if (bufferIndex >= kernel.arrays.size() ||
        (kind == AccessKind::Read && !hasConditionalUse(uses)))
        return true;
    const isl::map footprint = computeUseFootprint(uses, depth);
    return (!write.reference->isConditional &&
            footprint.is_subset(computeUseFootprint({write}, depth))) ||
           isSafeToAccess(kernel, bufferIndex, footprint.range(), kind);
}

bool promoteAcrossLoop(TaskNest& nest, const Kernel& kernel, ScheduleNode loop, BufferUse write) {
    if (const std::size_t bufferIndex = write.reference->bufferIndex;
        bufferIndex < kernel.arrays.size() && kernel.arrays[bufferIndex].mayAlias)
        return false;
    const std::vector<BufferUse> uses = findOverlappingUses(nest, loop, write);
    const std::optional<Reduction::Operation> reductionOperation =
        sharesElementAmongLanes(write) ? write.reference->reductionOperation : std::nullopt;
    const auto isCompatibleUse = [&](BufferUse use) {
        return reductionOperation ? use.reference->reductionOperation == reductionOperation &&
                                        sharesElementAmongLanes(use)
                                  : !sharesElementAmongLanes(use);
    };
    if (uses.empty() || !std::ranges::all_of(uses, isCompatibleUse))
        return false;
    if (!reductionOperation && !mayTransferAll(kernel, uses, write, loop.depth, AccessKind::Read))
        return false;
    const bool mayStoreAll = mayTransferAll(kernel, uses, write, loop.depth, AccessKind::Write);
    const ScalarType type = nest.buffers[write.reference->bufferIndex].type;
    const std::optional<Task> transfer =
        moveToRegisters(nest, uses, loop.depth, reductionOperation.has_value());
    if (!transfer)
        return false;
    addTask(nest, loop, TransferDirection::In,
            withTransferBody(*transfer, TransferDirection::In, type, reductionOperation));
    const Task storeTask =
        withTransferBody(*transfer, TransferDirection::Out, type, reductionOperation);
    addTask(nest, loop, TransferDirection::Out,
            mayStoreAll ? storeTask : skipUnchangedElements(storeTask, reductionOperation));
    return true;
}

/// Tries the outermost loop first. Returns whether tasks were added.
bool promoteWrite(TaskNest& nest, const Kernel& kernel, std::size_t taskIndex,
                  BufferReference& write) {
    Task& task = nest.tasks[taskIndex];
    const std::vector<LoopDimension> loopDimensions =
        nest.loopStructure.scheduledStatements[taskIndex].loopDimensions;
    const TaskBuffer& buffer = nest.buffers[write.bufferIndex];
    const std::size_t scopeDepth = buffer.scopeDepth;
    const bool isRegister = buffer.kind == TaskBuffer::Kind::Registers;
    if (isRegister && !(write.reductionOperation && sharesElementAmongLanes({&task, &write})))
        return false;
    std::size_t depth = loopDimensions.size();
    const auto canHoistOutOf = [&](std::size_t loopDepth) {
        const bool isThreadPrivate =
            scopeDepth > 0 && loopDimensions[scopeDepth - 1].name == teamLoopName;
        return !involvesDimensions(write.subscripts, loopDepth, 1) &&
               loopDimensions[loopDepth].name != teamLoopName &&
               (!loopDimensions[loopDepth].annotations.isParallel || isThreadPrivate);
    };
    while (depth > scopeDepth && canHoistOutOf(depth - 1))
        --depth;
    for (; depth < loopDimensions.size(); ++depth)
        if (!loopDimensions[depth].isUnrolled &&
            promoteAcrossLoop(nest, kernel, getEnclosingLoop(nest.loopStructure, taskIndex, depth),
                              {&task, &write}))
            return true;
    return false;
}

} // namespace

std::optional<Task> moveToRegisters(TaskNest& nest, const std::vector<BufferUse>& uses,
                                    std::size_t depth, bool splitsLanes) {
    TaskBuffer registers =
        computeRegisterShape(uses.front(), findLaneCoordinates(uses.front(), splitsLanes));
    isl::map accessRelation; // [induction variables, lane coordinates] -> element
    isl::map firstUseRelation;
    for (const BufferUse use : uses) {
        const TaskBuffer shape = computeRegisterShape(use, findLaneCoordinates(use, splitsLanes));
        if (shape.sizes != registers.sizes || shape.vectorWidth != registers.vectorWidth)
            return std::nullopt;
        const isl::map useRelation =
            use.reference->subscripts.as_map()
                .intersect_domain(use.task->points)
                .apply_domain(
                    buildOuterProjection(*use.task, depth, findLaneCoordinates(use, false))
                        .as_map());
        if (accessRelation.is_null())
            accessRelation = firstUseRelation = useRelation;
        // Much cheaper than testing the whole union.
        else if (firstUseRelation.unite(useRelation).is_single_valued())
            accessRelation = accessRelation.unite(useRelation);
        else
            return std::nullopt;
    }
    accessRelation = accessRelation.coalesce();
    const isl::map relationWithIteration =
        callIsl(isl_map_flat_range_product, accessRelation,
                callIsl(isl_map_project_out, accessRelation.domain().identity(), isl_dim_out, depth,
                        accessRelation.domain_tuple_dim() - depth));
    if (!accessRelation.is_single_valued() || !relationWithIteration.is_injective())
        return std::nullopt;

    Task transfer{.points = accessRelation.domain(),
                  .laneCounts = registers.sizes,
                  .isVector = registers.vectorWidth > 0};
    if (transfer.isVector)
        transfer.laneCounts.push_back(registers.vectorWidth);
    if (splitsLanes) {
        accessRelation = callIsl(isl_map_add_dims, accessRelation, isl_dim_in, 1);
        transfer.points =
            boundDimension(accessRelation.domain(), accessRelation.domain_tuple_dim() - 1, 0,
                           registers.vectorWidth - 1);
    }
    const BufferReference originalReference = *uses.front().reference;
    const std::size_t registerBuffer = nest.buffers.size();
    BufferReference memoryReference{AccessKind::Read, originalReference.bufferIndex,
                                    accessRelation.as_pw_multi_aff()};
    for (const std::size_t lane :
         originalReference.laneCoordinates) { // Registers that are themselves split into lanes.
        const std::vector<std::size_t> firstUseLanes = findLaneCoordinates(uses.front(), false);
        memoryReference.laneCoordinates.push_back(
            depth + (std::ranges::find(firstUseLanes, lane) - firstUseLanes.begin()));
    }
    BufferReference registerReference{AccessKind::Read, registerBuffer, memoryReference.subscripts};
    registerReference.laneCoordinates.resize(transfer.laneCounts.size());
    std::ranges::iota(registerReference.laneCoordinates, depth);
    registerReference.livePoints = transfer.points;
    transfer.references = {memoryReference, memoryReference, registerReference, registerReference};
    transfer.references[1].kind = transfer.references[3].kind = AccessKind::Write;

    for (const BufferUse use : uses) {
        use.reference->laneCoordinates = findLaneCoordinates(use, splitsLanes);
        use.reference->livePoints = transfer.points.preimage(
            buildOuterProjection(*use.task, depth, use.reference->laneCoordinates));
        use.reference->bufferIndex = registerBuffer;
        if (splitsLanes)
            use.reference->reductionOperation.reset();
    }
    registers.name = nest.buffers[originalReference.bufferIndex].name + "_r";
    registers.type = nest.buffers[originalReference.bufferIndex].type;
    registers.scopeDepth = depth;
    nest.buffers.push_back(std::move(registers));
    return transfer;
}

void promoteAccumulators(TaskNest& nest, const Kernel& kernel) {
    for (std::size_t taskIndex = 0; taskIndex < nest.tasks.size(); ++taskIndex)
        for (std::size_t referenceIndex = 0;
             referenceIndex < nest.tasks[taskIndex].references.size(); ++referenceIndex) {
            Task& task = nest.tasks[taskIndex];
            BufferReference& reference = task.references[referenceIndex];
            if (task.scheduledStatementIndex && !task.laneCounts.empty() &&
                reference.kind == AccessKind::Write && !reference.isIndirect && !reference.guard &&
                promoteWrite(nest, kernel, taskIndex, reference))
                ++taskIndex; // One task was added before this one.
        }
}

} // namespace lw
