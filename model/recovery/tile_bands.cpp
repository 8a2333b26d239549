#include "model/recovery/tile_bands.h"

#include <algorithm>
#include <functional>

namespace lw::recovery {
namespace {

/// The tile loop floor(`pointRow` / `size`).
struct TileDimension {
    GroupRow pointRow;
    long size = 1;
};

class TileBandBuilder {
public:
    TileBandBuilder(ScriptBuilder& builder, ScheduleNode group)
        : builder_(builder), symbols_(builder.symbols), group_(group) {}

    bool isExpressible(const GroupRow& row) {
        return std::ranges::all_of(getIndices(group_), [&](std::size_t index) {
            return isExpressible(index, row[index - group_.begin]);
        });
    }

    /// Adds tile loops that supply at least one missing floor term of `rows`.
    void addTileLoops(std::span<const GroupRow> rows) {
        std::vector<GroupRow> tileRows;
        for (const GroupRow& row : rows) {
            if (isExpressible(row))
                break;
            tileRows.push_back(row);
        }
        removeTileSkews(tileRows);
        std::vector<TileDimension> band;
        for (const GroupRow& row : tileRows) {
            std::optional<TileDimension> dimension = findTileDimension(row);
            if (!dimension || !isIndependent(dimension->pointRow, band))
                break;
            band.push_back(std::move(*dimension));
        }
        if (band.empty())
            stripMineFirstMissingFloors(rows.front());
        else
            tileBand(band);
    }

private:
    bool isExpressible(std::size_t index, const Form& function) {
        return builder_.express(index, group_.depth, function).has_value();
    }

    /// Returns the floor terms of `function` that the loops of piece `index` do not supply.
    Form getMissingFloors(std::size_t index, Form function) {
        std::erase_if(function, [&](const auto& term) {
            if (!symbols_.isFloor(term.first))
                return true;
            const auto [entry, isNew] = isSupplied_.try_emplace({index, term.first});
            if (isNew)
                entry->second = isExpressible(index, {{term.first, 1}});
            return entry->second;
        });
        return function;
    }

    std::size_t countMissingFloors(const GroupRow& row) {
        std::size_t count = 0;
        for (const std::size_t index : getIndices(group_))
            count += getMissingFloors(index, row[index - group_.begin]).size();
        return count;
    }

    /// Returns the piece with the most dimensions among those with a missing floor term in `row`.
    std::size_t selectReferencePiece(const GroupRow& row) {
        return std::ranges::max(getIndices(group_), {}, [&](std::size_t index) {
            return std::pair(!getMissingFloors(index, row[index - group_.begin]).empty(),
                             builder_.pieces[index].dimensionCount);
        });
    }

    /// Subtracts a multiple of `otherRow` from `row` if that leaves fewer missing floor terms.
    bool tryEliminateFloor(GroupRow& row, const GroupRow& otherRow) {
        const std::size_t reference = selectReferencePiece(otherRow);
        for (const auto& [floor, coefficient] :
             getMissingFloors(reference, otherRow[reference - group_.begin])) {
            const Fraction factor =
                getCoefficient(row[reference - group_.begin], floor) / coefficient;
            if (factor == 0 || !factor.isInteger())
                continue;
            GroupRow difference = row;
            for (std::size_t index = 0; index < row.size(); ++index)
                difference[index] = addMultiple(row[index], otherRow[index], -factor);
            if (countMissingFloors(difference) < countMissingFloors(row)) {
                row = std::move(difference);
                return true;
            }
        }
        return false;
    }

    /// Turns sums of tile indices, as in a wavefront of tiles, into the single indices.
    void removeTileSkews(std::vector<GroupRow>& rows) {
        for (bool isChanged = true; isChanged;) {
            isChanged = false;
            for (GroupRow& row : rows | std::views::reverse)
                for (const GroupRow& otherRow : rows)
                    isChanged |= &row != &otherRow && tryEliminateFloor(row, otherRow);
        }
    }

    /// Returns x such that `function` is floor(x), if it has at most one missing floor term.
    std::optional<Form> removeFloor(std::size_t index, const Form& function) {
        const Form floors = getMissingFloors(index, function);
        if (floors.empty())
            return function;
        const auto& [floor, sign] = *floors.begin();
        if (floors.size() > 1 || sign.abs() != 1)
            return std::nullopt;
        const Form& argument = symbols_.getFloorArgument(floor);
        const long denominator = computeDenominator(argument);
        return addConstant(addMultiple(addMultiple(function, floors, -1), argument, sign),
                           sign < 0 ? Fraction(denominator - 1, denominator) : 0);
    }

    /// Returns the terms of `function`, written in the loops of piece `index`, that are (or if
    /// `isInner` is false, are not) loops at the group's depth or inside it.
    Form selectTerms(std::size_t index, const Form& function, bool isInner) {
        Form terms = builder_.express(index, group_.depth, function).value_or(Form());
        std::erase_if(terms, [&](const auto& term) {
            return isInner != (symbols_.isCoordinate(term.first) &&
                               symbols_.getCoordinateIndex(term.first) >= group_.depth);
        });
        return terms;
    }

    /// Returns `sign` * `row`, less the whole tiles by which the outer loops and the constant
    /// offset it for the piece `reference`.
    GroupRow removeTileOffset(GroupRow row, std::size_t reference, long sign) {
        for (Form& function : row)
            function = scaleForm(function, sign);
        const Form argument =
            removeFloor(reference, row[reference - group_.begin]).value_or(Form());
        Form offset;
        for (const auto& [symbol, coefficient] : selectTerms(reference, argument, false))
            offset = addMultiple(std::move(offset), {{symbol, 1}},
                                 symbol == constantSymbol
                                     ? -(Fraction(1, 2) - coefficient).floor()
                                     : coefficient.getNumerator() / coefficient.getDenominator());
        for (const std::size_t index : getIndices(group_))
            row[index - group_.begin] =
                addMultiple(row[index - group_.begin],
                            symbols_.substitute(offset, builder_.getRows(index)), -1);
        return row;
    }

    /// Returns `row` without the offset and the reversal that were applied to it after tiling, or
    /// nullopt if it is not one tile index.
    std::optional<GroupRow> normalizeTileRow(const GroupRow& row) {
        const std::size_t reference = selectReferencePiece(row);
        const Form floors = getMissingFloors(reference, row[reference - group_.begin]);
        if (floors.size() != 1 || floors.begin()->second.abs() != 1)
            return std::nullopt;
        const auto computePointFunction = [&](const GroupRow& candidate) {
            const Form argument =
                removeFloor(reference, candidate[reference - group_.begin]).value_or(Form());
            return scaleForm(argument, computeDenominator(argument));
        };

        const GroupRow forwardRow = removeTileOffset(row, reference, 1);
        const GroupRow reversedRow = removeTileOffset(row, reference, -1);
        for (const GroupRow& candidate : {forwardRow, row})
            if (isTargetRow(builder_.pieces[reference], computePointFunction(candidate)))
                return candidate;
        const Form reversedFunction = computePointFunction(reversedRow);
        const Form reversedTerms = selectTerms(reference, reversedFunction, true);
        const bool isReversed =
            !reversedTerms.empty() &&
            std::ranges::all_of(reversedTerms, [](const auto& term) { return term.second > 0; });
        // A tile loop that was skewed by an inner loop is better built from its floor term alone.
        if (reversedTerms.size() >
            selectTerms(reference, symbols_.getFloorArgument(floors.begin()->first), true).size())
            return std::nullopt;
        return isReversed ? reversedRow : forwardRow;
    }

    std::optional<TileDimension> findTileDimension(const GroupRow& row) {
        const std::optional<GroupRow> tileRow = normalizeTileRow(row);
        if (!tileRow)
            return std::nullopt;
        TileDimension dimension;
        for (const std::size_t index : getIndices(group_)) {
            std::optional<Form> argument = removeFloor(index, (*tileRow)[index - group_.begin]);
            if (!argument)
                return std::nullopt;
            dimension.size = Fraction::computeLcm(dimension.size, computeDenominator(*argument));
            dimension.pointRow.push_back(std::move(*argument));
        }
        // Several point loops give the same tiles; the target's own needs no further steps.
        for (const std::size_t index : getIndices(group_)) {
            Form& pointFunction = dimension.pointRow[index - group_.begin];
            pointFunction = scaleForm(pointFunction, dimension.size);
            for (const Form& targetRow : builder_.pieces[index].targetRows)
                if (symbols_.makeFloor(scaleForm(targetRow, Fraction(1, dimension.size))) ==
                    (*tileRow)[index - group_.begin]) {
                    pointFunction = targetRow;
                    break;
                }
        }
        return dimension;
    }

    /// Whether the outer loops and the point loops of `band` leave `pointRow` undetermined.
    bool isIndependent(const GroupRow& pointRow, const std::vector<TileDimension>& band) {
        return std::ranges::any_of(getIndices(group_), [&](std::size_t index) {
            std::vector<Form> rows = builder_.getRows(index);
            rows.resize(group_.depth);
            for (const TileDimension& dimension : band)
                rows.push_back(dimension.pointRow[index - group_.begin]);
            return !expressInLoops(symbols_, pointRow[index - group_.begin], rows, rows.size(),
                                   builder_.pieces[index].equalities);
        });
    }

    /// Returns the depth of the loop over `row` that the group shares, if there is one.
    std::optional<std::size_t> findSharedLoop(const GroupRow& row) {
        for (std::size_t depth = group_.depth;
             builder_.isSingleLoop({group_.begin, group_.end, depth}); ++depth)
            if (std::ranges::all_of(getIndices(group_), [&](std::size_t index) {
                    return builder_.getRows(index)[depth] == row[index - group_.begin];
                }))
                return depth;
        return std::nullopt;
    }

    /// Returns the depth of each point loop of `band` if they can be tiled where they are: the
    /// group shares them, in the order of either the target's tile loops or its point loops.
    std::vector<std::size_t> findLoopsInPlace(const std::vector<TileDimension>& band) {
        const std::size_t leader = builder_.findMainPiece(group_);
        const std::vector<Form>& targetRows = builder_.pieces[leader].targetRows;
        std::vector<std::size_t> depths;
        std::map<std::size_t, long> targetDepthByDepth;
        for (const TileDimension& dimension : band) {
            const std::optional<std::size_t> depth = findSharedLoop(dimension.pointRow);
            if (!depth)
                return {};
            depths.push_back(*depth);
            targetDepthByDepth[*depth] =
                std::ranges::find(targetRows, dimension.pointRow[leader - group_.begin]) -
                targetRows.begin();
        }
        if (std::ranges::is_sorted(depths) ||
            std::ranges::is_sorted(targetDepthByDepth | std::views::values))
            return depths;
        return {};
    }

    /// Whether the first point loop of `band` can replace the group's outermost loop after the
    /// others have been built inside that, as for diamond tiles. The statements then share all
    /// loops, so each step is needed only once.
    bool canBuildFirstLoopLast(const std::vector<TileDimension>& band) {
        if (band.size() < 2 || !builder_.isSingleLoop(group_))
            return false;
        bool usesOutermostLoop = false;
        for (const std::size_t index : getIndices(group_)) {
            std::vector<Form> rows = builder_.getRows(index);
            rows.resize(group_.depth + 1);
            for (const TileDimension& dimension : band | std::views::drop(1))
                rows.push_back(dimension.pointRow[index - group_.begin]);
            const std::optional<Form> solution =
                expressInLoops(symbols_, band.front().pointRow[index - group_.begin], rows,
                               group_.depth, builder_.pieces[index].equalities);
            if (!solution)
                return false;
            usesOutermostLoop |= solution->contains(symbols_.getCoordinate(group_.depth));
        }
        std::vector<TileDimension> loops(1);
        for (const std::size_t index : getIndices(group_))
            loops.front().pointRow.push_back(builder_.getRows(index)[group_.depth]);
        for (const TileDimension& dimension : band | std::views::drop(1)) {
            if (!isIndependent(dimension.pointRow, loops))
                return false;
            loops.push_back(dimension);
        }
        return usesOutermostLoop;
    }

    /// Returns the factor by which the index of the loop exceeds its `pointRow`.
    Fraction buildPointLoop(const std::vector<TileDimension>& band, std::size_t position) {
        return buildLoop(builder_, {group_.begin, group_.end, group_.depth + position},
                         std::span(&band[position].pointRow, 1), Precision::Index);
    }

    void tileBand(const std::vector<TileDimension>& band) {
        std::vector<std::size_t> depths = findLoopsInPlace(band);
        const bool hasLoops = !depths.empty();
        if (!hasLoops && canBuildFirstLoopLast(band)) {
            for (std::size_t position = 1; position < band.size(); ++position)
                buildPointLoop(band, position);
            if (isExpressible(band.front().pointRow))
                buildAffineLoop(builder_, group_, band.front().pointRow, Precision::Index,
                                PivotChoice::Outermost);
        }
        const std::size_t leader = builder_.findMainPiece(group_);
        Step step{"tile", {}};
        for (std::size_t position = 0; position < band.size(); ++position) {
            Fraction size = band[position].size;
            if (!hasLoops) {
                depths.push_back(group_.depth + position);
                size = size * buildPointLoop(band, position);
            }
            step.arguments.emplace_back(
                LoopSize{builder_.formatLoop(leader, depths[position]), size.getNumerator()});
        }
        if (band.size() == 1) {
            const LoopSize loopSize = std::get<LoopSize>(step.arguments.front());
            step = {"stripmine", {loopSize.loop, loopSize.size}};
        }
        builder_.append(step);

        // A tile index may be spelled differently from the term that it equals on the instances.
        for (const std::size_t index : getIndices(group_))
            for (std::size_t position = 0; position < band.size(); ++position) {
                const Form floor =
                    symbols_.makeFloor(scaleForm(band[position].pointRow[index - group_.begin],
                                                 Fraction(1, band[position].size)));
                const std::size_t tileDepth =
                    std::ranges::min(depths) +
                    std::ranges::count_if(depths, std::bind_back(std::less(), depths[position]));
                if (Form difference = addMultiple(builder_.getRows(index)[tileDepth], floor, -1);
                    !difference.empty())
                    builder_.pieces[index].equalities.push_back(std::move(difference));
            }
    }

    /// Supplies one floor term to each piece of the first run of pieces that lack any in `row`.
    void stripMineFirstMissingFloors(const GroupRow& row) {
        ScheduleNode run = group_;
        TileDimension dimension;
        for (const std::size_t index : getIndices(group_)) {
            const Form& function = row[index - group_.begin];
            const Form floors =
                isExpressible(index, function) ? Form() : getMissingFloors(index, function);
            if (floors.empty() && !dimension.pointRow.empty())
                break;
            if (floors.empty()) {
                run.begin = index + 1;
                continue;
            }
            const Form& argument = symbols_.getFloorArgument(floors.rbegin()->first);
            dimension.size = Fraction::computeLcm(dimension.size, computeDenominator(argument));
            dimension.pointRow.push_back(argument);
        }
        if (dimension.pointRow.empty())
            throw InputError("the loops of a statement do not determine its iterators");
        run.end = run.begin + dimension.pointRow.size();
        for (Form& function : dimension.pointRow)
            function = scaleForm(function, dimension.size);
        builder_.isolate(run);
        TileBandBuilder(builder_, run).tileBand({dimension});
    }

    ScriptBuilder& builder_;
    SymbolTable& symbols_;
    ScheduleNode group_;
    /// By piece and floor term, for the loops at the time of construction.
    std::map<std::pair<std::size_t, Symbol>, bool> isSupplied_;
};

} // namespace

Fraction buildLoop(ScriptBuilder& builder, ScheduleNode group, std::span<const GroupRow> rows,
                   Precision precision) {
    // Each round adds a loop, so the limit on the depth of a nest bounds their number.
    while (!TileBandBuilder(builder, group).isExpressible(rows.front()))
        TileBandBuilder(builder, group).addTileLoops(rows);
    return buildAffineLoop(builder, group, rows.front(), precision);
}

} // namespace lw::recovery
