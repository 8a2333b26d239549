#include "model/recovery/order_equivalence.h"

#include "model/polyhedral/isl_tools.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

namespace lw::recovery {
namespace {

/// Instances that lie in one scheduled statement of each schedule.
struct CommonPiece {
    std::size_t statement = 0;
    Set instances;
    std::array<std::size_t, 2> indices{};
    /// By depth: the text of the difference between the two schedule functions, as long as it is
    /// independent of the iterators.
    std::vector<std::string> offsets;
};

/// The loops that two pieces share in one schedule, and their order within those.
struct PairPosition {
    std::size_t commonDepth = 0;
    long textualOrder = 0; ///< -1, 0 or 1 as the first piece is before, at or after the second.
    bool operator==(const PairPosition&) const = default;
};

std::vector<std::string> computeInvariantOffsets(const ScheduledStatement& lhs,
                                                 const ScheduledStatement& rhs) {
    std::vector<std::string> offsets;
    for (std::size_t depth = 0;
         depth < std::min(lhs.loopDimensions.size(), rhs.loopDimensions.size()); ++depth) {
        const Affine& lhsFunction = lhs.loopDimensions[depth].scheduleFunction;
        const Affine& rhsFunction = rhs.loopDimensions[depth].scheduleFunction;
        if (lhsFunction == rhsFunction) {
            offsets.emplace_back();
            continue;
        }
        const isl::aff difference = (*lhsFunction).sub(*rhsFunction);
        if (isTrue(isl_aff_involves_dims(difference.get(), isl_dim_in, 0,
                                         (*lhs.instances).tuple_dim())))
            break;
        offsets.push_back(
            isTrue(isl_aff_plain_is_zero(difference.get()))
                ? ""
                : formatIslObject(callIsl(isl_aff_project_domain_on_params, difference)));
    }
    return offsets;
}

/// Returns getCommonDepth of `index` and each scheduled statement, in linear time.
std::vector<std::size_t> computeCommonDepths(const Schedule& schedule, std::size_t index) {
    const std::vector<ScheduledStatement>& statements = schedule.scheduledStatements;
    std::vector<std::size_t> depths(statements.size());
    depths[index] = statements[index].loopDimensions.size();
    for (std::size_t other = index + 1; other < statements.size(); ++other)
        depths[other] = std::min(depths[other - 1], statements[other].sharedDepth);
    for (std::size_t other = index; other > 0; --other)
        depths[other - 1] = std::min(depths[other], statements[other].sharedDepth);
    return depths;
}

class OrderComparison {
public:
    OrderComparison(const Schedule& lhs, const Schedule& rhs) : schedules_{&lhs, &rhs} {
        std::multimap<std::size_t, std::size_t> rhsIndicesByStatement;
        for (std::size_t index = 0; index < rhs.scheduledStatements.size(); ++index)
            rhsIndicesByStatement.emplace(rhs.scheduledStatements[index].statement, index);
        for (std::size_t index = 0; index < lhs.scheduledStatements.size(); ++index) {
            const auto [first, last] =
                rhsIndicesByStatement.equal_range(lhs.scheduledStatements[index].statement);
            for (auto entry = first; entry != last; ++entry)
                addCommonPiece(index, entry->second);
        }
    }

    std::set<std::size_t> findReorderedStatements() {
        for (auto first = pieces_.begin(); first != pieces_.end(); ++first) {
            const std::array commonDepths{computeCommonDepths(*schedules_[0], first->indices[0]),
                                          computeCommonDepths(*schedules_[1], first->indices[1])};
            for (auto second = first; second != pieces_.end(); ++second) {
                std::array<PairPosition, 2> positions;
                for (const std::size_t side : {0, 1})
                    positions[side] = {commonDepths[side][second->indices[side]],
                                       std::clamp(static_cast<long>(first->indices[side]) -
                                                      static_cast<long>(second->indices[side]),
                                                  -1L, 1L)};
                if (!hasEqualOrder(*first, *second, positions))
                    return {first->statement, second->statement};
            }
        }
        return {};
    }

private:
    void addCommonPiece(std::size_t lhsIndex, std::size_t rhsIndex) {
        const ScheduledStatement& lhs = schedules_[0]->scheduledStatements[lhsIndex];
        const ScheduledStatement& rhs = schedules_[1]->scheduledStatements[rhsIndex];
        Set instances = lhs.instances;
        if (lhs.instances != rhs.instances) {
            const isl::set intersection = (*lhs.instances).intersect(*rhs.instances);
            if (intersection.is_empty())
                return;
            instances = intersection;
        }
        pieces_.push_back(
            {lhs.statement, instances, {lhsIndex, rhsIndex}, computeInvariantOffsets(lhs, rhs)});
    }

    const std::vector<LoopDimension>& getLoops(const CommonPiece& piece, std::size_t side) const {
        return schedules_[side]->scheduledStatements[piece.indices[side]].loopDimensions;
    }

    /// Returns instance -> the indices of the loops [`beginDepth`, `endDepth`), then `lastValue`.
    isl::map makeTimeMap(const CommonPiece& piece, std::size_t side, std::size_t beginDepth,
                         std::size_t endDepth, long lastValue) const {
        const isl::space space = (*piece.instances).space();
        std::vector<isl::aff> members;
        members.reserve(endDepth - beginDepth + 1);
        for (std::size_t depth = beginDepth; depth < endDepth; ++depth)
            members.push_back(*getLoops(piece, side)[depth].scheduleFunction);
        members.push_back(makeConstantAff(space, lastValue));
        return makeMultiAff(space, members).as_map();
    }

    /// Returns a text that determines the result of hasEqualOrder.
    std::string makeCacheKey(const CommonPiece& first, const CommonPiece& second,
                             const std::array<PairPosition, 2>& positions) const {
        std::string key;
        for (const CommonPiece* piece : {&first, &second}) {
            key += piece->instances.getText();
            for (const std::size_t side : {0, 1}) {
                key += fmt::format("|{}|", positions[side].textualOrder);
                for (std::size_t depth = 0; depth < positions[side].commonDepth; ++depth)
                    key += getLoops(*piece, side)[depth].scheduleFunction.getText();
            }
        }
        return key;
    }

    /// Both orders are total, so they are equal unless they order some pair in opposite ways.
    bool hasEqualOrder(const CommonPiece& first, const CommonPiece& second,
                       const std::array<PairPosition, 2>& positions) {
        // In the outermost `equalDepth` loops, every pair has the same distance in both schedules.
        const std::size_t equalDepth = std::min(
            {positions[0].commonDepth, positions[1].commonDepth,
             static_cast<std::size_t>(std::ranges::mismatch(first.offsets, second.offsets).in1 -
                                      first.offsets.begin())});
        if (positions[0] == positions[1] && equalDepth == positions[0].commonDepth)
            return true;
        std::string key = makeCacheKey(first, second, positions);
        if (provedPairs_.contains(key))
            return true;

        const isl::map pairs = makeTimeMap(first, 0, 0, equalDepth, 0)
                                   .intersect_domain(*first.instances)
                                   .apply_range(makeTimeMap(second, 0, 0, equalDepth, 0)
                                                    .intersect_domain(*second.instances)
                                                    .reverse());
        const auto selectPairs = [&](auto compare, std::size_t side) {
            const PairPosition& position = positions[side];
            return callIsl(
                compare,
                makeTimeMap(first, side, equalDepth, position.commonDepth, position.textualOrder),
                makeTimeMap(second, side, equalDepth, position.commonDepth, 0));
        };
        const auto hasInversion = [&](std::size_t side) {
            return !pairs.intersect(selectPairs(isl_map_lex_lt_map, side))
                        .is_disjoint(selectPairs(isl_map_lex_gt_map, 1 - side));
        };
        if (hasInversion(0) || (&first != &second && hasInversion(1)))
            return false;
        provedPairs_.insert(std::move(key));
        return true;
    }

    std::array<const Schedule*, 2> schedules_;
    std::vector<CommonPiece> pieces_;
    std::set<std::string> provedPairs_;
};

} // namespace

std::set<std::size_t> findReorderedStatements(const Schedule& lhs, const Schedule& rhs) {
    return OrderComparison(lhs, rhs).findReorderedStatements();
}

} // namespace lw::recovery
