#include "model/lifting/local_buffers.h"

#include "model/analysis/must_accesses.h"
#include "model/kernel/access_functions.h"
#include "model/kernel/schedule_export.h"

#include <algorithm>
#include <ranges>

namespace lw {
namespace {

using BufferUses = std::set<LocalBuffer::Use>;

const Statement& getScheduledStatement(const Variant& variant, std::size_t index) {
    return variant.kernel->statements[variant.schedule.scheduledStatements[index].statement];
}

const Access& getUsedAccess(const Variant& variant, LocalBuffer::Use use) {
    return getScheduledStatement(variant, use.first).accesses[use.second];
}

BufferUses collectArrayUses(const Variant& variant, ScheduleNode range, std::size_t array) {
    BufferUses uses;
    for (std::size_t index = range.begin; index < range.end; ++index)
        for (std::size_t access = 0;
             const Access& candidate : getScheduledStatement(variant, index).accesses) {
            if (candidate.array == array)
                uses.emplace(index, access);
            ++access;
        }
    return uses;
}

/// Returns the first `depth` induction variables -> the elements of `uses`, which is not empty.
isl::map computeBufferFootprint(const Variant& variant, const BufferUses& uses, std::size_t depth) {
    isl::map footprint;
    for (const LocalBuffer::Use& use : uses) {
        const ScheduledStatement& scheduled = variant.schedule.scheduledStatements[use.first];
        const isl::map elements =
            getAccessedElementMap(getScheduledStatement(variant, use.first),
                                  getUsedAccess(variant, use))
                .intersect_domain(*scheduled.instances)
                .apply_domain(getInductionVariables(scheduled, depth).as_map());
        footprint = footprint.is_null() ? elements : footprint.unite(elements);
    }
    return footprint.coalesce();
}

/// Whether the element of each use is a known function of the iteration.
bool areDirectUses(const Variant& variant, const BufferUses& uses) {
    return std::ranges::all_of(uses, [&](LocalBuffer::Use use) {
        return !getUsedAccess(variant, use).isIndirect &&
               getScheduledStatement(variant, use.first).unsupportedReason.empty();
    });
}

class BufferPlanner {
public:
    BufferPlanner(const Variant& variant, std::size_t keptDepth)
        : variant_(variant), schedule_(variant.schedule), keptDepth_(keptDepth) {}

    void addPacks() {
        for (const ScheduleNode loop : getLoops(schedule_))
            for (const PackedTile& tile : computePackedTiles(variant_, loop)) {
                const Pack& pack = tile.pack;
                addBuffer({LocalBuffer::Kind::Pack, pack.array,
                           ScheduleNode{loop.begin, loop.end, loop.depth + 1},
                           pack.access ? BufferUses{{tile.scheduledStatement, *pack.access}}
                                       : collectArrayUses(variant_, loop, pack.array),
                           tile.box, std::vector<std::size_t>(), pack.padding},
                          pack.contiguousDimension);
            }
    }

    void contractArray(std::size_t array) {
        constexpr long maxContractedBytes = 256 << 10;
        const BufferUses uses =
            collectArrayUses(variant_, {0, schedule_.scheduledStatements.size()}, array);
        if (uses.empty() || !areDirectUses(variant_, uses) ||
            std::ranges::contains(buffers_, array, &LocalBuffer::array))
            return;
        const std::size_t firstUse = uses.begin()->first;
        for (std::size_t depth = getCommonDepth(schedule_, firstUse, uses.rbegin()->first) + 1;
             depth-- > std::max<std::size_t>(keptDepth_, 1);) {
            const isl::map footprint = computeBufferFootprint(variant_, uses, depth);
            if (!footprint.is_injective())
                continue;
            const ScheduleNode loop = getEnclosingLoop(schedule_, firstUse, depth - 1);
            if (const std::optional<Box> box = computeBoundingBox(
                    footprint, variant_.kernel->arrays[array].type, maxContractedBytes))
                addBuffer({LocalBuffer::Kind::Contracted, array,
                           ScheduleNode{loop.begin, loop.end, depth}, uses, *box});
            return;
        }
    }

    /// Promotes the elements that the lanes of a statement write in each iteration of a loop.
    void addAccumulators(std::size_t index) {
        const std::vector<LoopDimension>& loops =
            schedule_.scheduledStatements[index].loopDimensions;
        const Statement& statement = getScheduledStatement(variant_, index);
        for (std::size_t access = 0; access < statement.accesses.size(); ++access) {
            const Access& write = statement.accesses[access];
            if (write.kind != AccessKind::Write || variant_.kernel->arrays[write.array].mayAlias ||
                !areDirectUses(variant_, {{index, access}}))
                continue;
            for (std::size_t depth = keptDepth_; depth < loops.size(); ++depth) {
                const auto innerLoops = loops | std::views::drop(depth);
                long laneCount = 1;
                for (const LoopDimension& loop : innerLoops)
                    laneCount *= std::max(loop.laneCount, 1L);
                const auto isParallel = [](const LoopDimension& loop) {
                    return loop.annotations.isParallel;
                };
                if (laneCount > 1 && loops[depth].laneCount == 0 &&
                    std::ranges::none_of(innerLoops, isParallel) &&
                    promoteWrite({index, access}, getEnclosingLoop(schedule_, index, depth),
                                 laneCount))
                    break;
            }
        }
    }

    std::vector<LocalBuffer> takeBuffers() {
        std::ranges::stable_sort(buffers_, {}, [](const LocalBuffer& buffer) {
            return std::pair(buffer.scope.depth, buffer.kind);
        });
        return std::move(buffers_);
    }

private:
    void addBuffer(LocalBuffer buffer, std::optional<std::size_t> contiguousDimension = {}) {
        for (std::size_t dimension = 0; dimension < buffer.box.sizes.size(); ++dimension)
            if (buffer.box.sizes[dimension] > 1)
                buffer.dimensions.push_back(dimension);
        std::ranges::stable_partition(buffer.dimensions, [&](std::size_t dimension) {
            return dimension != contiguousDimension;
        });
        buffers_.push_back(std::move(buffer));
    }

    /// Whether a buffer for `uses` around `loop` would lie inside each earlier one that it meets.
    bool nestsInEarlierBuffers(const BufferUses& uses, ScheduleNode loop) const {
        return std::ranges::all_of(buffers_, [&](const LocalBuffer& buffer) {
            return std::ranges::find_first_of(uses, buffer.uses) == uses.end() ||
                   (buffer.kind != LocalBuffer::Kind::Accumulator &&
                    buffer.scope.depth <= loop.depth && std::ranges::includes(buffer.uses, uses));
        });
    }

    bool promoteWrite(LocalBuffer::Use write, ScheduleNode loop, long laneCount) {
        const std::size_t array = getUsedAccess(variant_, write).array;
        const ScalarType type = variant_.kernel->arrays[array].type;
        const isl::map footprint = computeBufferFootprint(variant_, {write}, loop.depth);
        const std::optional<Box> box =
            computeBoundingBox(footprint, type, laneCount * static_cast<long>(getByteSize(type)));
        const BufferUses candidates = collectArrayUses(variant_, loop, array);
        if (!box || !areDirectUses(variant_, candidates))
            return false;
        BufferUses uses;
        for (const LocalBuffer::Use& use : candidates) {
            const isl::map elements = computeBufferFootprint(variant_, {use}, loop.depth);
            if (elements.is_disjoint(footprint))
                continue;
            if (!elements.is_subset(footprint) ||
                isConditionalAccess(*variant_.kernel, getScheduledStatement(variant_, use.first),
                                    use.second))
                return false;
            uses.insert(use);
        }
        const auto isRead = [&](LocalBuffer::Use use) {
            return getUsedAccess(variant_, use).kind == AccessKind::Read;
        };
        if (std::ranges::none_of(uses, isRead) || !nestsInEarlierBuffers(uses, loop))
            return false;
        addBuffer({LocalBuffer::Kind::Accumulator, array, loop, std::move(uses), *box});
        return true;
    }

    const Variant& variant_;
    const Schedule& schedule_;
    std::size_t keptDepth_;
    std::vector<LocalBuffer> buffers_;
};

/// Gives the first `loopCount` loops of `scheduled` the coordinates of `instances` from
/// `firstCoordinate` on as their induction variables.
ScheduledStatement withCoordinateLoops(ScheduledStatement scheduled, const isl::set& instances,
                                       std::size_t firstCoordinate, std::size_t loopCount) {
    scheduled.instances = instances;
    scheduled.loopDimensions.resize(loopCount);
    for (std::size_t coordinate = firstCoordinate; LoopDimension& loop : scheduled.loopDimensions)
        loop.scheduleFunction = makeCoordinateAff(instances.space(), coordinate++);
    return scheduled;
}

/// Returns nullopt if there is nothing to copy.
std::optional<ScheduledStatement> scheduleBufferCopy(const Variant& variant,
                                                     const LocalBuffer& buffer, BufferedTask task) {
    BufferUses uses = buffer.uses;
    if (task.kind == BufferedTask::Kind::CopyOut)
        std::erase_if(uses, [&](LocalBuffer::Use use) {
            return getUsedAccess(variant, use).kind == AccessKind::Read;
        });
    if (uses.empty() || buffer.kind == LocalBuffer::Kind::Contracted)
        return std::nullopt;
    const std::size_t depth = buffer.scope.depth;
    const isl::set instances = computeBufferFootprint(variant, uses, depth).wrap().flatten();
    ScheduledStatement copy = withCoordinateLoops(
        variant.schedule.scheduledStatements[task.scheduledStatement], instances, 0, depth);
    for (const std::size_t dimension : buffer.dimensions)
        copy.loopDimensions.push_back({'c' + std::to_string(dimension),
                                       makeCoordinateAff(instances.space(), depth + dimension)});
    return copy;
}

} // namespace

long LocalBuffer::computeElementCount() const {
    long count = 1;
    for (const std::size_t dimension : dimensions)
        count *= box.sizes[dimension] + (dimension == dimensions.back() ? padding : 0);
    return count;
}

std::vector<LocalBuffer> planLocalBuffers(const Variant& variant, std::size_t keptDepth,
                                          const std::set<std::size_t>& contractibleArrays) {
    BufferPlanner planner(variant, keptDepth);
    planner.addPacks();
    for (const std::size_t array : contractibleArrays)
        planner.contractArray(array);
    for (std::size_t index = 0; index < variant.schedule.scheduledStatements.size(); ++index)
        planner.addAccumulators(index);
    return planner.takeBuffers();
}

BufferedSchedule scheduleBufferCopies(const Variant& variant,
                                      const std::vector<LocalBuffer>& buffers) {
    const std::vector<ScheduledStatement>& statements = variant.schedule.scheduledStatements;
    BufferedSchedule result;
    std::size_t previousDepth = 0;
    // `depth` counts the loops that the task can share.
    const auto append = [&](BufferedTask task, ScheduledStatement scheduled, std::size_t depth) {
        scheduled.sharedDepth = std::min(depth, std::exchange(previousDepth, depth));
        if (!result.tasks.empty() &&
            result.tasks.back().scheduledStatement != task.scheduledStatement)
            scheduled.sharedDepth =
                std::min(scheduled.sharedDepth, statements[task.scheduledStatement].sharedDepth);
        result.tasks.push_back(task);
        result.schedule.scheduledStatements.push_back(std::move(scheduled));
    };
    const auto appendCopy = [&](BufferedTask task) {
        if (auto copy = scheduleBufferCopy(variant, buffers[task.buffer], task))
            append(task, std::move(*copy), buffers[task.buffer].scope.depth);
    };
    for (std::size_t index = 0; index < statements.size(); ++index) {
        for (std::size_t buffer = 0; buffer < buffers.size(); ++buffer)
            if (buffers[buffer].scope.begin == index)
                appendCopy({BufferedTask::Kind::CopyIn, index, buffer});
        ScheduledStatement scheduled = statements[index];
        const std::size_t depth = scheduled.loopDimensions.size();
        if (std::ranges::any_of(
                buffers, [&](const LocalBuffer& buffer) { return buffer.scope.contains(index); })) {
            const isl::set instances = *scheduled.instances;
            scheduled = withCoordinateLoops(scheduled,
                                            getInductionVariables(scheduled, depth)
                                                .as_map()
                                                .intersect_domain(instances)
                                                .wrap()
                                                .flatten(),
                                            instances.tuple_dim(), depth);
        }
        append({BufferedTask::Kind::Statement, index}, std::move(scheduled), depth);
        for (std::size_t buffer = buffers.size(); buffer-- > 0;)
            if (buffers[buffer].scope.end == index + 1)
                appendCopy({BufferedTask::Kind::CopyOut, index, buffer});
    }
    return result;
}

} // namespace lw
