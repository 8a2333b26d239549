#include "codegen/tasks/added_buffers.h"

#include "codegen/tasks/tasks.h"
#include "model/kernel/untimed_parts.h"

#include <algorithm>
#include <ranges>

namespace lw {
namespace {

double computeBufferBytes(const TaskBuffer& buffer, const std::vector<long>& arrayExtents,
                          const Kernel& kernel, const ParameterValues& parameters) {
    auto bytes = static_cast<double>(getByteSize(buffer.type));
    for (const long extent :
         buffer.kind == TaskBuffer::Kind::Argument ? arrayExtents : buffer.sizes)
        bytes *= static_cast<double>(extent);
    for (const isl::pw_aff& size : buffer.heapSizes) {
        const isl::set values =
            fixParameters(callIsl(isl_set_from_pw_aff, size), kernel, parameters);
        bytes *= static_cast<double>(std::max(0L, computeBounds(values).front().last));
    }
    return bytes;
}

/// Records in `buffer` that task `taskIndex` accesses it through `reference`.
void recordBufferUse(TemporaryBuffer& buffer, const TaskNest& nest, const Variant& variant,
                     std::size_t taskIndex, const BufferReference& reference) {
    using enum TemporaryBuffer::Purpose;
    const TaskBuffer& taskBuffer = nest.buffers[reference.bufferIndex];
    if (const std::optional<std::size_t> index = nest.tasks[taskIndex].scheduledStatementIndex)
        buffer.statements.insert(variant.schedule.scheduledStatements[*index].statement);
    else if (buffer.purpose == PrivateCopy && taskBuffer.name.ends_with("_pack"))
        buffer.purpose = Pack;
    if (buffer.purpose == PrivateCopy && taskBuffer.scopeDepth == 0)
        buffer.purpose = ScratchArray;
    if (reference.isSharedByThreads && taskBuffer.kind != TaskBuffer::Kind::Argument)
        buffer.purpose = PartialResults;
    buffer.isPerThread |=
        std::ranges::any_of(nest.loopStructure.scheduledStatements[taskIndex].loopDimensions |
                                std::views::take(taskBuffer.scopeDepth),
                            [](const LoopDimension& loop) {
                                return loop.annotations.isParallel || loop.name == teamLoopName;
                            });
}

std::vector<TemporaryBuffer> listTemporaryBuffers(const Variant& variant,
                                                  const ParameterValues& parameters) {
    const Kernel& kernel = *variant.kernel;
    const TaskNest nest = buildTasks(variant);
    std::vector<ArrayShape> shapes = computeArrayShapes(kernel, parameters);
    shapes.resize(nest.buffers.size());
    std::vector<TemporaryBuffer> buffers(nest.buffers.size());
    for (std::size_t index = 0; index < buffers.size(); ++index) {
        using enum TaskBuffer::Kind;
        const TaskBuffer& buffer = nest.buffers[index];
        const bool isScratchArray =
            buffer.kind == Argument && kernel.arrays[index].storage != Storage::Argument;
        if (isScratchArray || buffer.kind == Stack || buffer.kind == Heap)
            buffers[index] = {
                buffer.name,
                isScratchArray ? TemporaryBuffer::Purpose::ScratchArray
                               : TemporaryBuffer::Purpose::PrivateCopy,
                computeBufferBytes(buffer, shapes[index].extents, kernel, parameters)};
    }
    for (std::size_t taskIndex = 0; taskIndex < nest.tasks.size(); ++taskIndex)
        for (const BufferReference& reference : nest.tasks[taskIndex].references)
            recordBufferUse(buffers[reference.bufferIndex], nest, variant, taskIndex, reference);
    // A buffer that only copies access, such as an outer pack, belongs to the nest around them.
    for (std::size_t taskIndex = 0; taskIndex < nest.tasks.size(); ++taskIndex)
        for (const BufferReference& reference : nest.tasks[taskIndex].references) {
            std::set<std::size_t>& statements = buffers[reference.bufferIndex].statements;
            const ScheduleNode node = getEnclosingLoop(nest.loopStructure, taskIndex, 0);
            for (std::size_t index = node.begin; index < node.end && statements.empty(); ++index)
                if (const std::optional<std::size_t> scheduledIndex =
                        nest.tasks[index].scheduledStatementIndex)
                    statements.insert(
                        variant.schedule.scheduledStatements[*scheduledIndex].statement);
        }
    std::erase_if(buffers, [](const TemporaryBuffer& buffer) {
        return buffer.bytes == 0 || buffer.statements.empty();
    });
    return buffers;
}

} // namespace

std::vector<TemporaryBuffer> findAddedBuffers(const Variant& variant,
                                              const ParameterValues& parameters) {
    if (!findRunBlocker(*variant.kernel).empty())
        return {};
    return withBudget(analysisBudget, "sizing the temporary buffers", [&] {
        std::vector<TemporaryBuffer> buffers = listTemporaryBuffers(variant, parameters);
        if (buffers.empty())
            return buffers;
        for (const TemporaryBuffer& originalBuffer :
             listTemporaryBuffers(makeBaselineVariant(getSourceKernel(variant.kernel)), parameters))
            std::erase_if(buffers, [&](const TemporaryBuffer& buffer) {
                return buffer.name == originalBuffer.name && buffer.bytes <= originalBuffer.bytes &&
                       (originalBuffer.isPerThread || !buffer.isPerThread);
            });
        return buffers;
    });
}

} // namespace lw
