#include "model/formats/dace/footprint.h"

#include "model/lifting/operations.h"
#include "model/support/errors.h"

#include <algorithm>
#include <array>
#include <ranges>

namespace lw::dace {
namespace {

using OptionalBound = std::optional<Polynomial>;

bool dependsOnVariable(const Expression& expression, std::size_t variable) {
    std::set<std::size_t> variables;
    collectVariables(expression, variables);
    return variables.contains(variable);
}

/// Returns min or max of the bounds, without the operands that others dominate. A bound that is too
/// large to be useful becomes unknown.
OptionalBound buildExtremum(const std::string& function, const Polynomial& lhs,
                            const Polynomial& rhs) {
    const long sign = function == "max" ? 1 : -1;
    std::vector<Polynomial> operands;
    for (const Polynomial* bound : {&lhs, &rhs})
        for (const Expression& expression : flattenOperands(bound->toExpression(), function)) {
            const Polynomial operand(expression);
            const auto similar = std::ranges::find_if(operands, [&](const Polynomial& other) {
                return (operand - other).getConstant().has_value();
            });
            if (similar == operands.end())
                operands.push_back(operand);
            else if (sign * (operand - *similar).getConstant().value_or(0) > 0)
                *similar = operand;
        }
    Expression result = operands.front().toExpression();
    for (const Polynomial& operand : operands | std::views::drop(1))
        result = makeCall(function, {result, operand.toExpression()});
    constexpr std::size_t maxNodeCount = 32;
    return operands.size() == 1 || countExpressionNodes(result) <= maxNodeCount
               ? std::optional(Polynomial(result))
               : std::nullopt;
}

/// Eliminates one variable from bounds.
class BoundPropagator {
public:
    BoundPropagator(std::size_t variable, Interval range)
        : variable_(variable), range_(std::move(range)) {}

    /// Returns an upper or a lower bound of `value` over the variable's range.
    OptionalBound propagate(const Polynomial& value, bool isUpper) const {
        std::vector<std::pair<Expression, long>> terms;
        for (const std::vector<Expression>& factors : value.getTermFactors()) {
            if (std::ranges::none_of(factors, [&](const Expression& factor) {
                    return dependsOnVariable(factor, variable_);
                }))
                continue;
            const std::optional<long> coefficient =
                value.divideByMonomial(Polynomial(factors.front())).first.getConstant();
            if (!coefficient)
                return std::nullopt;
            if (isMinOrMax(factors.front()))
                return propagateExtremum(value, factors.front(), *coefficient, isUpper);
            terms.emplace_back(factors.front(), *coefficient);
        }
        Polynomial result = value;
        for (const auto& [factor, coefficient] : terms) {
            const OptionalBound bound = propagateFactor(factor, isUpper == (coefficient > 0));
            if (!bound)
                return std::nullopt;
            result = result + (*bound - Polynomial(factor)) * Polynomial(coefficient);
        }
        return normalizeExtremum(result);
    }

private:
    /// Rewrites `min(a, b) + c` as `min(a + c, b + c)`, so that later bounds can be compared.
    static OptionalBound normalizeExtremum(const Polynomial& value) {
        for (const std::vector<Expression>& factors : value.getTermFactors())
            if (factors.size() == 1 && isMinOrMax(factors.front())) {
                const Polynomial extremum(factors.front());
                if (const auto coefficient = value.divideByMonomial(extremum).first.getConstant()) {
                    const auto [lhs, rhs] = distributeOver(value, factors.front(), *coefficient);
                    return buildExtremum(getFunction(factors.front(), *coefficient), lhs, rhs);
                }
            }
        return value;
    }

    static std::string getFunction(const Expression& extremum, long coefficient) {
        return (extremum.function == "max") == (coefficient > 0) ? "max" : "min";
    }

    /// `value` with each of the two operands in place of its term `extremum`.
    static std::pair<Polynomial, Polynomial>
    distributeOver(const Polynomial& value, const Expression& extremum, long coefficient) {
        const auto substitute = [&](const Expression& operand) {
            return value + (Polynomial(operand) - Polynomial(extremum)) * Polynomial(coefficient);
        };
        return {substitute(extremum.operands[0]), substitute(extremum.operands[1])};
    }

    OptionalBound propagateExtremum(const Polynomial& value, const Expression& extremum,
                                    long coefficient, bool isUpper) const {
        const std::string function = getFunction(extremum, coefficient);
        const auto [first, second] = distributeOver(value, extremum, coefficient);
        const OptionalBound lhs = propagate(first, isUpper);
        const OptionalBound rhs = propagate(second, isUpper);
        OptionalBound result = lhs && rhs ? buildExtremum(function, *lhs, *rhs) : std::nullopt;
        // Either operand of a minimum is an upper bound.
        if (!result && isUpper == (function == "min"))
            return lhs ? lhs : rhs;
        return result;
    }

    OptionalBound propagateFactor(const Expression& factor, bool isUpper) const {
        if (factor.kind == Expression::Kind::Variable)
            return isUpper ? range_.last : range_.first;
        if (factor.opcode != Operator::Divide ||
            Polynomial(factor.operands[1]).getConstant().value_or(0) <= 0)
            return std::nullopt;
        return propagate(Polynomial(factor.operands[0]), isUpper)
            .transform([&](const Polynomial& dividend) {
                const std::optional<long> constant = dividend.getConstant();
                return constant
                           ? Polynomial(*constant /
                                        Polynomial(factor.operands[1]).getConstant().value_or(1))
                           : Polynomial(makeBinary(dividend.toExpression(), Operator::Divide,
                                                   factor.operands[1]));
            });
    }

    std::size_t variable_;
    Interval range_;
};

void eliminateVariable(FootprintTable& table, std::size_t variable, const Interval& range) {
    const BoundPropagator propagator(variable, range);
    for (Footprint& footprint : std::views::values(table)) {
        for (auto& [first, last] : footprint.box) {
            first = first ? propagator.propagate(*first, false) : std::nullopt;
            last = last ? propagator.propagate(*last, true) : std::nullopt;
        }
        if (auto& volume = footprint.volume;
            volume && dependsOnVariable(volume->toExpression(), variable))
            volume.reset();
    }
}

/// The sum of `volume` over the iterations of `loop`, if it is constant or is proportional to the
/// size of each tile.
OptionalBound sumOverLoop(const Polynomial& volume, const Stmt& loop) {
    const Polynomial last(loop.condition.operands[1]);
    const Polynomial extent = last - Polynomial(loop.value) + Polynomial(1);
    if (!dependsOnVariable(volume.toExpression(), loop.target.index)) {
        if (loop.step == 1)
            return volume * extent;
        return extent.getConstant().transform(
            [&](long count) { return volume * Polynomial((count + loop.step - 1) / loop.step); });
    }
    const Polynomial tileStart(loop.target);
    const Polynomial tileEnd = tileStart + Polynomial(loop.step - 1);
    const std::vector<std::vector<Expression>> terms = volume.getTermFactors();
    for (const Expression& factor : terms | std::views::join) {
        if (factor.function != "min" ||
            !std::ranges::is_permutation(factor.operands |
                                             std::views::transform([](const Expression& operand) {
                                                 return Polynomial(operand);
                                             }),
                                         std::array{last, tileEnd}))
            continue;
        const Polynomial scale = volume.divideByMonomial(Polynomial(factor)).first;
        if (scale * (Polynomial(factor) - tileStart + Polynomial(1)) == volume &&
            !dependsOnVariable(scale.toExpression(), loop.target.index))
            return scale * extent;
    }
    return std::nullopt;
}

void addFootprint(FootprintTable& table, const FootprintTable::key_type& key,
                  const Footprint& footprint) {
    if (const auto [entry, isNew] = table.try_emplace(key, footprint); !isNew)
        entry->second.unite(footprint);
}

} // namespace

void Footprint::unite(const Footprint& other) {
    for (const auto [interval, added] : std::views::zip(box, other.box)) {
        interval.first = interval.first && added.first
                             ? buildExtremum("min", *interval.first, *added.first)
                             : std::nullopt;
        interval.last = interval.last && added.last
                            ? buildExtremum("max", *interval.last, *added.last)
                            : std::nullopt;
    }
    volume = volume && other.volume ? std::optional(*volume + *other.volume) : std::nullopt;
    if (conflictResolution != other.conflictResolution)
        conflictResolution.clear();
}

Footprint FootprintAnalysis::computeElementFootprint(const Expression& element) const {
    Footprint footprint{std::vector<Interval>(element.operands.size())};
    if (!nest_.hasSymbolicSubscripts(element))
        return footprint;
    for (const auto [interval, subscript] : std::views::zip(footprint.box, element.operands))
        interval = {Polynomial(subscript), Polynomial(subscript)};
    footprint.volume = Polynomial(1);
    return footprint;
}

void FootprintAnalysis::addReads(const Expression& expression, FootprintTable& table) const {
    if (expression.kind == Expression::Kind::Variable && !nest_.symbols.contains(expression.index))
        addFootprint(table, {expression.index, false}, computeElementFootprint(expression));
    for (const Expression& operand : expression.operands)
        addReads(operand, table);
}

FootprintTable FootprintAnalysis::computeStmtFootprints(const Stmt& stmt) {
    FootprintTable table = computeFootprints(stmt.body);
    if (!stmt.unsupportedReason.empty()) {
        for (const PassthroughGraph::Connector& connector :
             nest_.passthroughGraphs.at(stmt.sourceLocation).connectors)
            for (const bool isWrite : {false, connector.isWritten})
                table[{connector.firstElement.index, isWrite}] = {
                    std::vector<Interval>(connector.firstElement.operands.size())};
    } else if (stmt.kind == Stmt::Kind::Assign) {
        const std::optional<Update> update = stmt.isReduction ? matchUpdate(stmt) : std::nullopt;
        addReads(update ? update->operand : stmt.value, table);
        for (const Expression& subscript : stmt.target.operands)
            addReads(subscript, table);
        if (!nest_.symbols.contains(stmt.target.index))
            (table[{stmt.target.index, true}] = computeElementFootprint(stmt.target))
                .conflictResolution = update ? update->lambda : "";
    } else if (stmt.kind == Stmt::Kind::Branch) {
        for (const auto& [key, footprint] : computeFootprints(stmt.elseBody))
            addFootprint(table, key, footprint);
        for (Footprint& footprint : std::views::values(table))
            footprint.volume.reset();
        addReads(stmt.condition, table);
    } else {
        const Polynomial first(stmt.value);
        const Polynomial last(stmt.condition.operands[1]);
        std::erase_if(table, [&](const auto& entry) {
            return nest_.localVariables.at(stmt.target.index).contains(entry.first.first);
        });
        for (Footprint& footprint : std::views::values(table))
            try {
                footprint.volume = footprint.volume.and_then(
                    [&](const Polynomial& volume) { return sumOverLoop(volume, stmt); });
            } catch (const LimitExceeded&) {
                footprint.volume.reset(); // The product has too many terms.
            }
        eliminateVariable(table, stmt.target.index, {first, last});
    }
    return table;
}

const FootprintTable& FootprintAnalysis::getFootprints(const Stmt& stmt) {
    const auto it = cache_.find(&stmt);
    return it != cache_.end() ? it->second
                              : cache_.emplace(&stmt, computeStmtFootprints(stmt)).first->second;
}

FootprintTable FootprintAnalysis::computeFootprints(std::span<const Stmt> stmts) {
    FootprintTable table;
    for (const Stmt& stmt : stmts | std::views::reverse) {
        if (stmt.kind == Stmt::Kind::Assign && nest_.symbols.contains(stmt.target.index))
            eliminateVariable(table, stmt.target.index,
                              nest_.isSymbolic(stmt.value)
                                  ? Interval{Polynomial(stmt.value), Polynomial(stmt.value)}
                                  : Interval());
        for (const auto& [key, footprint] : getFootprints(stmt))
            addFootprint(table, key, footprint);
    }
    return table;
}

} // namespace lw::dace
