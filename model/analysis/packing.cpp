#include "model/analysis/packing.h"

#include "model/analysis/memory_dependences.h"
#include "model/analysis/must_accesses.h"
#include "model/kernel/access_functions.h"
#include "model/kernel/lanes.h"
#include "model/kernel/schedule_export.h"
#include "model/support/errors.h"
#include "model/support/limits.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace lw {
namespace {

using AccessFilter = std::function<bool(std::size_t scheduledStatement, std::size_t access)>;

/// Returns [induction variables down to `loop`] -> the elements of `array` that the selected
/// accesses use.
isl::map computeElementsPerIteration(const Variant& variant, ScheduleNode loop, std::size_t array,
                                     const AccessFilter& isSelected) {
    const Array& arrayInfo = variant.kernel->arrays[array];
    isl::map result = isl::map::empty(isl::space::unit(getIslContext())
                                          .add_unnamed_tuple(loop.depth + 1)
                                          .add_unnamed_tuple(arrayInfo.sizes.size()));
    for (std::size_t index = loop.begin; index < loop.end; ++index) {
        const ScheduledStatement& scheduledStatement = variant.schedule.scheduledStatements[index];
        const Statement& statement = variant.kernel->statements[scheduledStatement.statement];
        for (std::size_t accessIndex = 0; accessIndex < statement.accesses.size(); ++accessIndex) {
            const Access& access = statement.accesses[accessIndex];
            if (access.array != array || !isSelected(index, accessIndex))
                continue;
            if (access.isIndirect)
                throw InputError(
                    fmt::format("{} cannot be packed: the elements that {} accesses depend on data",
                                arrayInfo.label, statement.label));
            result = result.unite(
                getAccessedElementMap(statement, access)
                    .intersect_domain(*scheduledStatement.instances)
                    .apply_domain(
                        getInductionVariables(scheduledStatement, loop.depth + 1).as_map()));
        }
    }
    return result.coalesce();
}

/// Whether the read may follow a write of the same element in the same iteration of `loop`.
bool mayReadAfterWrite(const Variant& variant, ScheduleNode loop, std::size_t reader,
                       std::size_t access) {
    const Kernel& kernel = *variant.kernel;
    const std::vector<ScheduledStatement>& scheduledStatements =
        variant.schedule.scheduledStatements;
    const Access& read = kernel.statements[scheduledStatements[reader].statement].accesses[access];
    for (std::size_t writer = loop.begin; writer < loop.end; ++writer) {
        const isl::map sameElement =
            getMayAccessRelation(kernel, kernel.statements[scheduledStatements[writer].statement],
                                 read.array, AccessKind::Write)
                .intersect_domain(*scheduledStatements[writer].instances)
                .apply_range((*read.accessRelation)
                                 .intersect_domain(*scheduledStatements[reader].instances)
                                 .reverse());
        const ClassifiedPairs classifiedPairs = classifyPairs(
            {scheduledStatements[writer].statement, scheduledStatements[reader].statement,
             read.array, DependenceKind::Flow, sameElement},
            variant, writer, reader);
        if ((classifiedPairs.loopIndependent && writer <= reader) ||
            std::any_of(classifiedPairs.forward.begin() + static_cast<long>(loop.depth) + 1,
                        classifiedPairs.forward.end(), std::mem_fn(&OptionalPairs::has_value)))
            return true;
    }
    return false;
}

std::optional<PackedTile> computePackedTile(const Variant& variant, ScheduleNode loop,
                                            std::size_t scheduledStatement, const Pack& pack) {
    const Array& array = variant.kernel->arrays[pack.array];
    const std::string& name = getLoopDimension(variant.schedule, loop).name;
    bool isConditional = false;
    const isl::map accessRelation = computeElementsPerIteration(
        variant, loop, pack.array, [&](std::size_t index, std::size_t access) {
            if (pack.access && (index != scheduledStatement || access != pack.access))
                return false;
            const Kernel& kernel = *variant.kernel;
            isConditional |= isConditionalAccess(
                kernel, kernel.statements[variant.schedule.scheduledStatements[index].statement],
                access);
            return true;
        });
    if (accessRelation.is_empty())
        return std::nullopt;
    if (pack.access && mayReadAfterWrite(variant, loop, scheduledStatement, *pack.access))
        throw InputError(fmt::format("an iteration of {} writes elements of {} that it would have "
                                     "packed; pack the whole array instead",
                                     name, array.label));
    if (isConditional &&
        !isSafeToAccess(*variant.kernel, pack.array, accessRelation.range(), AccessKind::Read))
        throw InputError(
            fmt::format("{0} cannot be packed: it is accessed under a condition on data, "
                        "so the copy could read elements of {0} that the original does not",
                        array.label));
    const std::optional<Box> box =
        computeBoundingBox(accessRelation, array.type, limits::maxLocalBytes);
    if (!box)
        throw InputError(
            fmt::format("an iteration of {} may access over {} KiB of {}, which is too "
                        "much to pack; tile the loops inside it first",
                        name, limits::maxLocalBytes >> 10, array.label));
    return PackedTile{pack, scheduledStatement, *box};
}

bool packsOverlap(const Pack& lhs, const Pack& rhs) {
    return lhs.array == rhs.array && (!lhs.access || !rhs.access || lhs.access == rhs.access);
}

} // namespace

std::optional<Box> computeBoundingBox(const isl::map& accessRelation, ScalarType type,
                                      long maxBytes) {
    const isl::fixed_box hull = accessRelation.range_simple_fixed_box_hull();
    if (!hull.is_valid())
        return std::nullopt;
    Box box{hull.offset(), {}};
    isl::val bytes = makeIslValue(static_cast<long>(getByteSize(type)));
    for (int dimension = 0; std::cmp_less(dimension, box.offset.size()); ++dimension) {
        bytes = bytes.mul(hull.size().at(dimension));
        if (bytes.gt(maxBytes) || !bytes.is_pos())
            return std::nullopt;
        box.sizes.push_back(toLong(hull.size().at(dimension)));
    }
    return box;
}

std::vector<PackedTile> computePackedTiles(const Variant& variant, ScheduleNode loop) {
    std::vector<PackedTile> tiles;
    for (std::size_t index = loop.begin; index < loop.end; ++index)
        for (const Pack& pack :
             variant.schedule.scheduledStatements[index].loopDimensions[loop.depth].packs) {
            const auto coversArray = [&](const PackedTile& tile) {
                return !tile.pack.access && tile.pack.array == pack.array;
            };
            if (std::ranges::none_of(tiles, coversArray))
                if (std::optional<PackedTile> tile = computePackedTile(variant, loop, index, pack))
                    tiles.push_back(std::move(*tile));
        }
    return tiles;
}

void checkPacks(const Variant& variant) {
    bool hasPacks = false;
    for (const ScheduledStatement& scheduledStatement : variant.schedule.scheduledStatements) {
        std::vector<Pack> earlierPacks;
        for (const LoopDimension& loopDimension : scheduledStatement.loopDimensions)
            for (const Pack& pack : loopDimension.packs) {
                if (std::ranges::any_of(earlierPacks, [&](const Pack& earlierPack) {
                        return packsOverlap(pack, earlierPack);
                    }))
                    throw InputError(variant.kernel->arrays[pack.array].label +
                                     " is packed there already");
                earlierPacks.push_back(pack);
                hasPacks = true;
            }
    }
    if (!hasPacks)
        return;
    const Variant expandedVariant{variant.kernel, expandAllLanes(variant.schedule)};
    for (const ScheduleNode loop : getLoops(expandedVariant.schedule))
        computePackedTiles(expandedVariant, loop);
}

} // namespace lw
