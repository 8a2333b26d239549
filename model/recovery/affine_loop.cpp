#include "model/recovery/affine_loop.h"

#include <algorithm>

namespace lw::recovery {
namespace {

/// Consecutive pieces whose new loop is the same combination of their current loops.
struct Unit {
    ScheduleNode group;
    std::size_t leader = 0; ///< The piece through which steps name the loops.
    /// By depth, from that of the new loop inwards. Empty if the outer loops determine the goal.
    std::map<std::size_t, Fraction> coefficients;
    bool isSunk = false; ///< The pieces have no loop to use, and join that of another unit.
};

class AffineLoopBuilder {
public:
    AffineLoopBuilder(ScriptBuilder& builder, ScheduleNode group, GroupRow goal,
                      PivotChoice pivotChoice)
        : builder_(builder), symbols_(builder.symbols), group_(group), goal_(std::move(goal)),
          pivotChoice_(pivotChoice) {}

    Fraction build(Precision precision) {
        findUnits();
        for (std::size_t count = 0; count < goal_.size() && transformSharedPivot(); ++count)
            findUnits();
        // What the pieces have in common is dropped, or applied once after they are fused.
        const Form offset = findCommonOffset(precision);
        for (const std::size_t index : getIndices(group_))
            getGoal(index) = addMultiple(getGoal(index),
                                         symbols_.substitute(offset, builder_.getRows(index)), -1);
        const Fraction factor = computeScaleFactor(precision, offset);
        for (Form& function : goal_)
            function = scaleForm(function, factor);

        std::set<std::size_t> boundaries;
        for (const Unit& unit : units_)
            if (needsIsolation(unit))
                boundaries.insert({unit.group.begin, unit.group.end});
        builder_.distribute(boundaries, group_.depth);
        for (const Unit& unit : units_)
            if (!unit.coefficients.empty())
                combineLoops(unit, factor);
        for (const ScheduleNode node : builder_.getNodes(group_))
            if (!getUnit(node.begin).isSunk)
                shiftToGoal(node);
        mergeNodes();
        if (precision == Precision::Index)
            addToIndex(group_, scaleForm(offset, factor));
        return factor;
    }

private:
    Form& getGoal(std::size_t index) { return goal_[index - group_.begin]; }

    const Unit& getUnit(std::size_t index) const {
        return *std::ranges::find_if(units_,
                                     [&](const Unit& unit) { return unit.group.contains(index); });
    }

    /// Returns the goal of piece `index` minus the combination `coefficients` of its loops, as a
    /// form of the outer loops, or nullopt if they do not determine it.
    std::optional<Form> findRemainder(std::size_t index,
                                      const std::map<std::size_t, Fraction>& coefficients) {
        const std::vector<Form> rows = builder_.getRows(index);
        Form remainder = getGoal(index);
        for (const auto& [depth, coefficient] : coefficients) {
            if (depth >= rows.size())
                return std::nullopt;
            remainder = addMultiple(std::move(remainder), rows[depth], -coefficient);
        }
        return builder_.expressInOuterLoops(index, group_.depth, remainder);
    }

    Form getRemainder(std::size_t index, const std::map<std::size_t, Fraction>& coefficients) {
        std::optional<Form> remainder = findRemainder(index, coefficients);
        if (!remainder)
            throw InputError("the loops of a statement do not give the index of the target's loop");
        return std::move(*remainder);
    }

    std::map<std::size_t, Fraction> computeCoefficients(std::size_t index) {
        std::map<std::size_t, Fraction> coefficients;
        for (const auto& [symbol, coefficient] :
             builder_.express(index, group_.depth, getGoal(index)).value_or(Form()))
            if (symbols_.isCoordinate(symbol) &&
                symbols_.getCoordinateIndex(symbol) >= group_.depth)
                coefficients[symbols_.getCoordinateIndex(symbol)] = coefficient;
        return coefficients;
    }

    void findUnits() {
        units_.clear();
        std::vector<std::size_t> leaders = getIndices(group_) | std::ranges::to<std::vector>();
        std::ranges::stable_sort(leaders, std::greater(), [&](std::size_t index) {
            return builder_.pieces[index].dimensionCount;
        });
        std::set<std::size_t> unassigned(leaders.begin(), leaders.end());
        for (const std::size_t leader : leaders) {
            if (!unassigned.contains(leader))
                continue;
            Unit unit{ScheduleNode{leader, leader + 1, group_.depth}, leader,
                      computeCoefficients(leader)};
            if (unit.coefficients.empty())
                continue;
            const ScheduleNode loop =
                getEnclosingLoop(builder_.getSchedule(), leader, unit.coefficients.rbegin()->first);
            const auto canJoin = [&](std::size_t index) {
                return unassigned.contains(index) && findRemainder(index, unit.coefficients);
            };
            while (unit.group.begin > loop.begin && canJoin(unit.group.begin - 1))
                --unit.group.begin;
            while (unit.group.end < loop.end && canJoin(unit.group.end))
                ++unit.group.end;
            for (const std::size_t index : getIndices(unit.group))
                unassigned.erase(index);
            units_.push_back(std::move(unit));
        }
        for (const std::size_t index : unassigned)
            addDeterminedPiece(index);
        std::ranges::sort(units_, {}, [](const Unit& unit) { return unit.group.begin; });
    }

    /// A piece that runs once per iteration of the outer loops keeps a loop that has a single
    /// iteration, and is sunk otherwise.
    void addDeterminedPiece(std::size_t index) {
        const bool isSunk = !findRemainder(index, {{group_.depth, 1}});
        if (isSunk && !units_.empty() && units_.back().isSunk && units_.back().group.end == index &&
            builder_.getSchedule().scheduledStatements[index].sharedDepth > group_.depth &&
            getRemainder(index, {}) == getRemainder(index - 1, {}))
            ++units_.back().group.end;
        else
            units_.push_back({ScheduleNode{index, index + 1, group_.depth}, index, {}, isSunk});
    }

    /// Returns the most frequent remainder. For Precision::Index, only its skews count.
    Form findCommonOffset(Precision precision) {
        std::map<Form, long> weights;
        Form offset;
        long maxWeight = 0;
        for (const Unit& unit : units_)
            for (const std::size_t index : getIndices(unit.group)) {
                if (unit.coefficients.empty())
                    continue;
                Form remainder = getRemainder(index, unit.coefficients);
                if (precision == Precision::Index)
                    std::erase_if(remainder, [&](const auto& term) {
                        return !symbols_.isCoordinate(term.first);
                    });
                const long weight = weights[remainder] += 1 + builder_.pieces[index].dimensionCount;
                if (weight > maxWeight || (weight == maxWeight && remainder.empty())) {
                    maxWeight = weight;
                    offset = std::move(remainder);
                }
            }
        return offset;
    }

    /// Returns the smallest factor that makes the arguments of all steps integers.
    Fraction computeScaleFactor(Precision precision, const Form& offset) {
        Fraction divisor;
        const auto includeCoefficients = [&](const auto& terms) {
            for (const Fraction coefficient : terms | std::views::values)
                divisor = Fraction::computeGcd(divisor, coefficient);
        };
        if (precision == Precision::Index) {
            divisor = 1;
            includeCoefficients(offset);
        }
        for (const Unit& unit : units_) {
            includeCoefficients(unit.coefficients);
            for (const std::size_t index : getIndices(unit.group))
                includeCoefficients(getRemainder(index, unit.coefficients));
        }
        return divisor == 0 ? 1 : 1 / divisor;
    }

    /// Returns the depth of the loop that becomes the new one. The others are kept, so a loop that
    /// the target also has is the last choice.
    std::size_t selectPivotDepth(const Unit& unit) {
        if (pivotChoice_ == PivotChoice::Outermost)
            return unit.coefficients.begin()->first;
        const std::vector<Form> rows = builder_.getRows(unit.leader);
        return std::ranges::min(unit.coefficients | std::views::keys, {}, [&](std::size_t depth) {
            const Fraction coefficient = unit.coefficients.at(depth);
            return std::tuple(coefficient.abs(),
                              isTargetRow(builder_.pieces[unit.leader], rows[depth]),
                              coefficient < 0);
        });
    }

    /// If several units fill one loop and all need it moved outwards, or all need it reversed, does
    /// that once for all of them. Returns false if there is no such loop.
    bool transformSharedPivot() {
        for (const Unit& unit : units_) {
            if (unit.coefficients.empty())
                continue;
            const std::size_t depth = selectPivotDepth(unit);
            const ScheduleNode loop = getEnclosingLoop(builder_.getSchedule(), unit.leader, depth);
            const auto needsStep = [&](const Unit& other) {
                return !loop.contains(other.leader) ||
                       (!other.coefficients.empty() && selectPivotDepth(other) == depth &&
                        (depth > group_.depth || other.coefficients.at(depth) < 0));
            };
            if (loop.begin != unit.group.begin || loop.end == unit.group.end ||
                !std::ranges::all_of(units_, needsStep))
                continue;
            if (depth > group_.depth)
                builder_.moveLoopOutward(unit.leader, depth, group_.depth);
            else
                builder_.append({"reverse", {builder_.formatLoop(unit.leader, depth)}});
            return true;
        }
        return false;
    }

    /// Whether the steps for `unit` would also transform other pieces.
    bool needsIsolation(const Unit& unit) {
        if (unit.coefficients.empty())
            return unit.isSunk;
        const std::size_t pivotDepth = selectPivotDepth(unit);
        std::size_t scopeDepth = pivotDepth;
        if (pivotDepth == group_.depth && unit.coefficients.at(pivotDepth) > 0) {
            if (unit.coefficients.size() == 1)
                return false;
            scopeDepth = std::next(unit.coefficients.begin())->first;
        }
        return !builder_.isSingleLoop({unit.group.begin, unit.group.end, scopeDepth});
    }

    void combineLoops(const Unit& unit, Fraction factor) {
        const std::size_t pivotDepth = selectPivotDepth(unit);
        if (pivotDepth > group_.depth)
            builder_.moveLoopOutward(unit.leader, pivotDepth, group_.depth);
        const std::string loop = builder_.formatLoop(unit.leader, group_.depth);
        const long pivotFactor = (unit.coefficients.at(pivotDepth) * factor).getNumerator();
        if (pivotFactor < 0)
            builder_.append({"reverse", {loop}});
        if (std::abs(pivotFactor) > 1)
            builder_.appendForEachStatement("scale", unit.group, std::abs(pivotFactor));
        for (const auto& [depth, coefficient] : unit.coefficients)
            if (depth != pivotDepth)
                builder_.append(
                    {"skew",
                     {loop, builder_.formatLoop(unit.leader, depth + (depth < pivotDepth ? 1 : 0)),
                      (coefficient * factor).getNumerator()}});
    }

    StepArgument makeAmountArgument(std::size_t index, const Form& amount) const {
        if (isConstant(amount))
            return getCoefficient(amount, constantSymbol).getNumerator();
        return builder_.formatExpression(index, amount);
    }

    /// Adds `amount`, a form of the outer loops, to the index of all pieces in `loop`.
    void addToIndex(ScheduleNode loop, const Form& amount) {
        const std::size_t leader = builder_.findMainPiece(loop);
        Form invariantAmount;
        for (const auto& [symbol, coefficient] : amount)
            if (symbols_.isInvariant(symbol))
                invariantAmount[symbol] = coefficient;
            else
                builder_.append({"skew",
                                 {builder_.formatLoop(leader, loop.depth),
                                  builder_.formatLoop(leader, symbols_.getCoordinateIndex(symbol)),
                                  coefficient.getNumerator()}});
        if (!invariantAmount.empty())
            builder_.appendForEachStatement("shift", loop,
                                            makeAmountArgument(leader, invariantAmount));
    }

    void shiftToGoal(ScheduleNode loop) {
        std::vector<Form> amounts;
        amounts.reserve(loop.end - loop.begin);
        for (const std::size_t index : getIndices(loop))
            amounts.push_back(getRemainder(index, {{loop.depth, 1}}));
        const auto isSimpleTerm = [&](const auto& term) {
            return !symbols_.isFloor(term.first) && term.second.isInteger();
        };
        if (std::ranges::count(amounts, amounts.front()) == std::ssize(amounts) &&
            std::ranges::all_of(amounts.front(), isSimpleTerm)) {
            addToIndex(loop, amounts.front());
            return;
        }
        for (const std::size_t index : getIndices(loop))
            if (const Form& amount = amounts[index - loop.begin]; !amount.empty())
                builder_.append(
                    {"shift",
                     {builder_.formatLoop(index, loop.depth), makeAmountArgument(index, amount)}});
    }

    void mergeNodes() {
        const std::vector<ScheduleNode> nodes = builder_.getNodes(group_);
        const auto isSunk = [&](ScheduleNode node) { return getUnit(node.begin).isSunk; };
        const auto firstLoop = std::ranges::find_if_not(nodes, isSunk);
        if (firstLoop == nodes.end())
            throw InputError("no statement has a loop into which the others can be sunk");
        const std::size_t leader = builder_.findMainPiece(*firstLoop);
        const auto mergeNode = [&](ScheduleNode node) {
            const std::string loop = builder_.formatLoop(leader, group_.depth);
            const std::string reference = formatNodeReference(builder_.getVariant(), node);
            if (isSunk(node))
                builder_.appendWithOptionalArgument(
                    {"sink",
                     {reference, loop,
                      builder_.formatExpression(leader, getRemainder(node.begin, {}))}});
            else
                builder_.append({"fuse", {loop, reference}});
        };
        std::for_each(std::reverse_iterator(firstLoop), nodes.rend(), mergeNode);
        std::for_each(firstLoop + 1, nodes.end(), mergeNode);
    }

    ScriptBuilder& builder_;
    SymbolTable& symbols_;
    ScheduleNode group_;
    GroupRow goal_;
    PivotChoice pivotChoice_;
    std::vector<Unit> units_;
};

} // namespace

Fraction buildAffineLoop(ScriptBuilder& builder, ScheduleNode group, const GroupRow& goal,
                         Precision precision, PivotChoice pivotChoice) {
    return AffineLoopBuilder(builder, group, goal, pivotChoice).build(precision);
}

bool isTargetRow(const Piece& piece, const Form& row) {
    return std::ranges::any_of(piece.targetRows, [&](const Form& targetRow) {
        return isConstant(addMultiple(targetRow, row, -1));
    });
}

} // namespace lw::recovery
