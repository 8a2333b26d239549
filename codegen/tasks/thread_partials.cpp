// parallel for i: s += a[i]   =>   each thread { s_part = 0; for its chunk of i: s_part += a[i];
//                                                ordered: s += s_part }
#include "codegen/tasks/passes.h"

#include <algorithm>
#include <utility>

namespace lw {
namespace {

constexpr long maxPartialStackBytes = 64 << 10;

/// Adds a buffer for one thread's partial results for `footprint`. Returns the map from [induction
/// variables, element] to the index in that buffer.
isl::pw_multi_aff addPartialBuffer(TaskNest& nest, std::size_t sharedBuffer,
                                   const isl::map& footprint) {
    const std::size_t depth = footprint.domain_tuple_dim();
    TaskBuffer partialBuffer{TaskBuffer::Kind::Stack, nest.buffers[sharedBuffer].name + "_part",
                             nest.buffers[sharedBuffer].type, depth};
    isl::pw_multi_aff indexMap;
    if (const std::optional<Box> box =
            computeBoundingBox(footprint, partialBuffer.type, maxPartialStackBytes)) {
        partialBuffer.sizes = box->sizes;
        indexMap = buildBoxIndexMap(*box, box->sizes.size());
    } else {
        partialBuffer.kind = TaskBuffer::Kind::Heap;
        const isl::space space = footprint.wrap().flatten().space();
        indexMap = makeMultiAff(space, {});
        for (int dimension = 0; std::cmp_less(dimension, footprint.range_tuple_dim());
             ++dimension) {
            const isl::pw_aff lowerBound =
                callIsl(isl_set_dim_min, footprint.range(), dimension).coalesce();
            partialBuffer.heapSizes.push_back(callIsl(isl_set_dim_max, footprint.range(), dimension)
                                                  .sub(lowerBound)
                                                  .add_constant(1));
            indexMap =
                indexMap.flat_range_product(isl::pw_aff(makeCoordinateAff(space, depth + dimension))
                                                .sub(lowerBound.insert_domain(space)));
        }
    }
    nest.buffers.push_back(std::move(partialBuffer));
    return indexMap;
}

void privatizeAccumulator(TaskNest& nest, ScheduleNode& team, std::size_t sharedBuffer,
                          Reduction::Operation operation) {
    std::vector<BufferUse> uses = collectBufferUses(nest, team, sharedBuffer);
    std::erase_if(uses, [&](BufferUse use) {
        return !use.reference->isSharedByThreads || use.reference->reductionOperation != operation;
    });
    const isl::map footprint = computeUseFootprint(uses, team.depth);
    const isl::pw_multi_aff indexMap = addPartialBuffer(nest, sharedBuffer, footprint);
    const std::size_t partialBuffer = nest.buffers.size() - 1;
    const ScalarType type = nest.buffers[sharedBuffer].type;

    const bool isConditional = hasConditionalUse(uses);
    redirectUses(uses, partialBuffer, team.depth, indexMap);
    std::vector<std::string> loopNames = makeCopyLoopNames(footprint.range_tuple_dim());
    addTask(nest, team, TransferDirection::In,
            withTransferBody(createTransferTask(footprint, sharedBuffer, partialBuffer, indexMap),
                             TransferDirection::In, type, operation),
            loopNames);

    loopNames.insert(loopNames.begin(), std::string(orderedLoopName));
    const isl::map orderedFootprint =
        callIsl(isl_map_fix_si, callIsl(isl_map_add_dims, footprint, isl_dim_in, 1), isl_dim_in,
                team.depth, 0);
    const isl::multi_aff dropOrderedLoop =
        callIsl(isl_multi_aff_project_out_map, orderedFootprint.wrap().flatten().space(),
                isl_dim_set, team.depth, 1);
    const Task combineTask =
        withTransferBody(createTransferTask(orderedFootprint, sharedBuffer, partialBuffer,
                                            indexMap.pullback(dropOrderedLoop)),
                         TransferDirection::Out, type, operation);
    addTask(nest, team, TransferDirection::Out,
            isConditional ? skipUnchangedElements(combineTask, operation) : combineTask, loopNames);
}

} // namespace

void privatizeThreadReductions(TaskNest& nest) {
    std::vector<ScheduleNode> loops = getLoops(nest.loopStructure);
    std::ranges::reverse(loops); // Adding a task shifts only the indices after it.
    for (ScheduleNode team : loops) {
        if (getLoopDimension(nest.loopStructure, team).name != teamLoopName)
            continue;
        ++team.depth;
        std::set<std::pair<std::size_t, Reduction::Operation>> accumulators;
        for (std::size_t index = team.begin; index < team.end; ++index)
            for (const BufferReference& reference : nest.tasks[index].references)
                if (reference.reductionOperation && reference.isSharedByThreads)
                    accumulators.emplace(reference.bufferIndex, *reference.reductionOperation);
        for (const auto& [bufferIndex, operation] : accumulators)
            privatizeAccumulator(nest, team, bufferIndex, operation);
    }
}

} // namespace lw
