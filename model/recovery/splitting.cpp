#include "model/recovery/splitting.h"

#include <isl/constraint.h>

#include <algorithm>

namespace lw::recovery {
namespace {

/// `function` is zero on a set if `isEquality`, and otherwise non-negative.
struct SetConstraint {
    isl::aff function;
    bool isEquality = false;
};

std::vector<SetConstraint> listConstraints(const isl::set& set) {
    std::vector<SetConstraint> constraints;
    callIsl(isl_set_remove_unknown_divs, set).foreach_basic_set([&](const isl::basic_set& part) {
        const std::unique_ptr<isl_constraint_list, decltype(&isl_constraint_list_free)> list(
            isl_basic_set_get_constraint_list(part.get()), isl_constraint_list_free);
        for (int index = 0; index < isl_constraint_list_size(list.get()); ++index) {
            const std::unique_ptr<isl_constraint, decltype(&isl_constraint_free)> constraint(
                isl_constraint_list_get_at(list.get(), index), isl_constraint_free);
            constraints.push_back({isl::manage(isl_constraint_get_aff(constraint.get())),
                                   isTrue(isl_constraint_is_equality(constraint.get()))});
        }
    });
    return constraints;
}

/// A `split` of the loop at `depth` where its index reaches `splitPoint`.
struct Cut {
    std::size_t depth = 0;
    Form splitPoint;
};

/// Returns t such that `form` >= 0 holds either exactly if `symbol` < t, or exactly if it is not.
Form computeThreshold(SymbolTable& symbols, Form form, Symbol symbol) {
    const Fraction coefficient = getCoefficient(form, symbol);
    form.erase(symbol);
    const Form bound = scaleForm(form, -1 / coefficient);
    const long denominator = Fraction::computeLcm(
        computeDenominator(bound), getCoefficient(bound, constantSymbol).getDenominator());
    return symbols.makeFloor(
        addConstant(bound, coefficient < 0 ? 1 : Fraction(denominator - 1, denominator)));
}

class PieceSplitter {
public:
    PieceSplitter(ScriptBuilder& builder, const Schedule& target)
        : builder_(builder), target_(target),
          targetIndicesByStatement_(builder.getVariant().kernel->statements.size()) {
        for (std::size_t index = 0; index < target.scheduledStatements.size(); ++index)
            targetIndicesByStatement_[target.scheduledStatements[index].statement].push_back(index);
    }

    std::set<std::size_t> split(const std::set<std::size_t>& excluded) {
        const std::size_t maxPieceCount =
            getPieceCount() + 4 * target_.scheduledStatements.size() + 16;
        std::set<std::size_t> failedStatements;
        for (std::size_t index = 0; index < getPieceCount();) {
            const std::size_t statement = getScheduledStatement(index).statement;
            if (excluded.contains(statement) || failedStatements.contains(statement) ||
                findOverlappingTargets(index).size() <= 1)
                ++index;
            else if (const std::optional<Cut> cut = findCut(index);
                     cut && getPieceCount() < maxPieceCount && applyCut(index, *cut))
                index = 0;
            else
                failedStatements.insert(statement);
        }
        for (std::size_t index = 0; index < getPieceCount(); ++index) {
            Piece piece = analyzeInstances(index);
            const std::vector<std::size_t>& targetIndices = findOverlappingTargets(index);
            piece.targetIndex =
                targetIndices.empty()
                    ? targetIndicesByStatement_[getScheduledStatement(index).statement].at(0)
                    : targetIndices.front();
            builder_.pieces.push_back(std::move(piece));
        }
        return failedStatements;
    }

private:
    std::size_t getPieceCount() const { return builder_.getSchedule().scheduledStatements.size(); }
    const ScheduledStatement& getScheduledStatement(std::size_t index) const {
        return builder_.getSchedule().scheduledStatements[index];
    }

    const std::vector<std::size_t>& findOverlappingTargets(std::size_t index) {
        const ScheduledStatement& piece = getScheduledStatement(index);
        const std::vector<std::size_t>& candidates = targetIndicesByStatement_[piece.statement];
        if (candidates.size() == 1)
            return candidates;
        const auto [entry, isNew] =
            overlappingTargets_.try_emplace({piece.statement, piece.instances.getText()});
        if (isNew)
            std::ranges::copy_if(
                candidates, std::back_inserter(entry->second), [&](std::size_t candidate) {
                    return !(*piece.instances)
                                .is_disjoint(*target_.scheduledStatements[candidate].instances);
                });
        return entry->second;
    }

    Piece analyzeInstances(std::size_t index) {
        const isl::set instances = *getScheduledStatement(index).instances;
        Piece piece{.dimensionCount = instances.tuple_dim()};
        if (instances.is_empty())
            return piece;
        for (const SetConstraint& constraint : listConstraints(instances.affine_hull()))
            if (constraint.isEquality) {
                piece.equalities.push_back(builder_.symbols.convert(constraint.function));
                if (!involvesFloor(constraint.function) && piece.dimensionCount > 0)
                    --piece.dimensionCount;
            }
        return piece;
    }

    /// Returns the cut that separates the instances where `form` is negative from the others.
    std::optional<Cut> expressCut(std::size_t index, const Form& form,
                                  const std::vector<Form>& equalities) {
        SymbolTable& symbols = builder_.symbols;
        const std::vector<Form> rows = builder_.getRows(index);
        for (std::size_t depth = 0; depth < rows.size(); ++depth) {
            const auto express = [&](const Form& function, std::size_t rowCount) {
                return expressInLoops(symbols, function, std::span(rows).first(rowCount), depth,
                                      equalities);
            };
            std::optional<Form> solution = express(form, depth + 1);
            if (!solution)
                continue;
            // A loop with a single iteration can be split by any condition on the outer loops.
            const Symbol loopIndex = symbols.getCoordinate(depth);
            if (const std::optional<Form> value = express(rows[depth], depth))
                solution = addMultiple(addMultiple(*solution, *value, -1), {{loopIndex, 1}}, 1);
            if (solution->contains(loopIndex))
                return Cut{depth, computeThreshold(symbols, *solution, loopIndex)};
        }
        return std::nullopt;
    }

    /// Like expressCut. If that fails, tries x < t for a condition of the form floor(x) < t.
    std::optional<Cut> expressCutInFloor(std::size_t index, const Form& form,
                                         const std::vector<Form>& equalities) {
        SymbolTable& symbols = builder_.symbols;
        std::optional<Cut> cut = expressCut(index, form, equalities);
        for (const Symbol symbol : form | std::views::keys)
            if (!cut && symbols.isFloor(symbol))
                cut = expressCut(index,
                                 addMultiple(symbols.getFloorArgument(symbol),
                                             computeThreshold(symbols, form, symbol), -1),
                                 equalities);
        return cut;
    }

    /// Returns the outermost cut along a constraint of a target piece that divides the fewest.
    std::optional<Cut> findCut(std::size_t index) {
        const isl::set instances = *getScheduledStatement(index).instances;
        std::vector<isl::set> parts;
        std::vector<isl::aff> functions;
        for (const std::size_t targetIndex : findOverlappingTargets(index)) {
            parts.push_back(
                instances.intersect(*target_.scheduledStatements[targetIndex].instances));
            for (const SetConstraint& constraint : listConstraints(parts.back().gist(instances))) {
                functions.push_back(constraint.function);
                if (constraint.isEquality)
                    functions.push_back(constraint.function.neg());
            }
        }
        const std::vector<Form> equalities = analyzeInstances(index).equalities;
        std::optional<Cut> bestCut;
        std::pair<long, std::size_t> bestCost;
        for (const isl::aff& function : functions) {
            std::optional<Cut> cut =
                expressCutInFloor(index, builder_.symbols.convert(function), equalities);
            if (!cut)
                continue;
            const isl::set halfSpace = function.ge_set(makeConstantAff(instances.space(), 0));
            const auto isDivided = [&](const isl::set& set) {
                return !set.is_disjoint(halfSpace) && !set.is_subset(halfSpace);
            };
            if (!isDivided(instances))
                continue;
            if (const std::pair<long, std::size_t> cost(std::ranges::count_if(parts, isDivided),
                                                        cut->depth);
                !bestCut || cost < bestCost) {
                bestCut = std::move(cut);
                bestCost = cost;
            }
        }
        return bestCut;
    }

    /// Statements that the target does not split are distributed first, so that they stay whole.
    bool applyCut(std::size_t index, const Cut& cut) {
        const ScheduleNode loop = getEnclosingLoop(builder_.getSchedule(), index, cut.depth);
        const auto isSplitInTarget = [&](std::size_t neighbour) {
            return targetIndicesByStatement_[getScheduledStatement(neighbour).statement].size() > 1;
        };
        ScheduleNode run{index, index + 1, cut.depth};
        while (run.begin > loop.begin && isSplitInTarget(run.begin - 1))
            --run.begin;
        while (run.end < loop.end && isSplitInTarget(run.end))
            ++run.end;
        builder_.isolate(run);
        const std::size_t pieceCount = getPieceCount();
        return builder_.tryAppend({"split",
                                   {builder_.formatLoop(run.begin, cut.depth),
                                    builder_.formatExpression(run.begin, cut.splitPoint)}}) &&
               getPieceCount() > pieceCount;
    }

    ScriptBuilder& builder_;
    const Schedule& target_;
    std::vector<std::vector<std::size_t>> targetIndicesByStatement_;
    /// By statement and text of the instances.
    std::map<std::pair<std::size_t, std::string>, std::vector<std::size_t>> overlappingTargets_;
};

} // namespace

std::set<std::size_t> splitIntoPieces(ScriptBuilder& builder, const Schedule& target,
                                      const std::set<std::size_t>& excluded) {
    return PieceSplitter(builder, target).split(excluded);
}

} // namespace lw::recovery
