// Buffers that are local to one iteration: private arrays and packed tiles.
#include "codegen/tasks/passes.h"

#include "model/analysis/must_accesses.h"
#include "model/kernel/untimed_parts.h"

#include <algorithm>

namespace lw {
namespace {

constexpr long maxPrivateBytes = 256 << 10;
/// A quarter of musl's default stack for a thread.
constexpr long maxStackBytes = 32 << 10;

std::size_t addStackArray(TaskNest& nest, std::string name, ScalarType type, std::size_t scopeDepth,
                          std::vector<long> sizes) {
    nest.buffers.push_back(
        {TaskBuffer::Kind::Stack, std::move(name), type, scopeDepth, std::move(sizes)});
    return nest.buffers.size() - 1;
}

void contractArray(TaskNest& nest, std::size_t array) {
    const std::vector<BufferUse> uses = collectBufferUses(nest, {0, nest.tasks.size()}, array);
    if (uses.empty() ||
        std::ranges::any_of(uses, [](BufferUse use) { return use.reference->isIndirect; }))
        return;
    std::size_t depth = getCommonDepth(nest.loopStructure, uses.front().task - nest.tasks.data(),
                                       uses.back().task - nest.tasks.data());
    while (depth > 0 && !computeUseFootprint(uses, depth).is_injective())
        --depth;
    const TaskBuffer originalBuffer = nest.buffers[array];

    if (moveToRegisters(nest, uses, depth, false)) {
        nest.buffers.back().name = originalBuffer.name;
    } else {
        const std::optional<Box> box = computeBoundingBox(computeUseFootprint(uses, depth),
                                                          originalBuffer.type, maxPrivateBytes);
        if (!box)
            return;
        redirectUses(
            uses, addStackArray(nest, originalBuffer.name, originalBuffer.type, depth, box->sizes),
            depth, buildBoxIndexMap(*box, box->sizes.size()));
    }
    nest.buffers[array].kind = TaskBuffer::Kind::Unused;
}

void packTile(TaskNest& nest, const Variant& variant, ScheduleNode loop, const PackedTile& tile) {
    const auto findTaskIndex = [&](std::size_t statementIndex) -> std::size_t {
        return std::ranges::find(nest.tasks, std::optional(statementIndex),
                                 &Task::scheduledStatementIndex) -
               nest.tasks.begin();
    };
    ScheduleNode body = getEnclosingLoop(nest.loopStructure, findTaskIndex(loop.begin), loop.depth);
    ++body.depth;
    const Pack& pack = tile.pack;
    std::vector<BufferUse> uses = collectBufferUses(nest, body, pack.array);
    std::erase_if(uses, [&](BufferUse use) {
        return pack.access &&
               use.reference !=
                   &nest.tasks[findTaskIndex(tile.scheduledStatement)].references[*pack.access];
    });
    if (uses.empty())
        return;
    std::vector<long> sizes = tile.box.sizes;
    const auto contiguousDimension = sizes.begin() + static_cast<long>(pack.contiguousDimension);
    std::rotate(contiguousDimension, contiguousDimension + 1, sizes.end());
    sizes.back() += pack.padding;
    const Array& array = variant.kernel->arrays[pack.array];
    const std::size_t packBuffer =
        addStackArray(nest, array.label + "_pack", array.type, body.depth, sizes);
    const isl::multi_aff indexMap = buildBoxIndexMap(tile.box, pack.contiguousDimension);

    std::vector<std::pair<TransferDirection, isl::map>> copies{
        {TransferDirection::In, computeUseFootprint(uses, body.depth)}};
    std::vector<BufferUse> writes = uses;
    std::erase_if(writes, [](BufferUse use) { return use.reference->kind == AccessKind::Read; });
    if (!writes.empty())
        copies.emplace_back(TransferDirection::Out, computeUseFootprint(writes, body.depth));
    const bool mayStoreAll = !hasConditionalUse(writes) ||
                             isSafeToAccess(*variant.kernel, pack.array,
                                            copies.back().second.range(), AccessKind::Write);
    redirectUses(uses, packBuffer, body.depth, indexMap);
    for (const auto& [direction, footprint] : copies) {
        Task copyTask = withTransferBody(
            createTransferTask(footprint, pack.array, packBuffer, indexMap), direction, array.type);
        if (direction == TransferDirection::Out && !mayStoreAll) {
            copyTask = skipUnchangedElements(std::move(copyTask));
            copyTask.references.front().isConditional = true;
        }
        addTask(nest, body, direction, std::move(copyTask), makeCopyLoopNames(sizes.size()));
    }
}

} // namespace

void contractPrivateArrays(TaskNest& nest, const Kernel& kernel) {
    for (std::size_t array = 0; array < kernel.arrays.size(); ++array)
        if (kernel.arrays[array].storage == Storage::Private &&
            !isAccessedByOmittedStatement(kernel, array))
            contractArray(nest, array);
}

void limitStackUsage(TaskNest& nest) {
    std::vector<std::pair<long, TaskBuffer*>> stackArrays;
    for (TaskBuffer& buffer : nest.buffers)
        if (buffer.kind == TaskBuffer::Kind::Stack)
            stackArrays.emplace_back(
                std::ranges::fold_left(buffer.sizes, static_cast<long>(getByteSize(buffer.type)),
                                       std::multiplies<>()),
                &buffer);
    std::ranges::sort(stackArrays);
    for (long totalBytes = 0; const auto& [bytes, buffer] : stackArrays) {
        totalBytes += bytes;
        buffer->isAllocatedOnce = totalBytes > maxStackBytes && !buffer->sizes.empty();
    }
}

void packTiles(TaskNest& nest, const Variant& variant) {
    // Innermost first, so that the copies into an inner tile read from the outer tile.
    std::vector<ScheduleNode> loops = getLoops(variant.schedule);
    std::ranges::reverse(loops);
    for (const ScheduleNode loop : loops)
        for (const PackedTile& tile : computePackedTiles(variant, loop))
            packTile(nest, variant, loop, tile);
}

} // namespace lw
