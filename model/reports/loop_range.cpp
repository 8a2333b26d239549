#include "model/reports/loop_range.h"

#include "model/polyhedral/index_text.h"

#include <fmt/core.h>

#include <algorithm>

namespace lw {
namespace {

/// A function of the parameters and the outer loop indices, which are bound as parameters.
struct LoopBound {
    CText text;
    isl::pw_aff value;
};

struct LoopBounds {
    std::vector<LoopBound> lowerBounds; ///< The smallest applies.
    std::vector<LoopBound> upperBounds; ///< The largest applies.
    long step = 0;                      ///< Zero until a bound is added.
};

isl::set makeParameterUniverse() {
    return isl::space::unit(getIslContext()).universe_set();
}

isl::pw_aff makeConstantBound(long value) {
    return callIsl(isl_pw_aff_val_on_domain, makeParameterUniverse(), makeIslValue(value));
}

isl::pw_aff makeVariableBound(const std::string& name) {
    return isl::pw_aff::param_on_domain(makeParameterUniverse(), makeIslId(name));
}

/// Follows C: division truncates, and a condition is 0 or 1.
isl::pw_aff evaluateAstOperation(const AstOperation& operation,
                                 const std::vector<isl::pw_aff>& operands) {
    const isl::pw_aff& lhs = operands.front();
    const isl::pw_aff& rhs = operands.back();
    if (operation.kind == Expression::Kind::Select)
        return lhs.cond(operands[1], rhs);
    if (operation.function == "min" || operation.opcode == Operator::LogicalAnd)
        return lhs.min(rhs);
    if (operation.function == "max" || operation.opcode == Operator::LogicalOr)
        return lhs.max(rhs);
    if (operation.function == "floord")
        return lhs.div(rhs).floor();
    switch (operation.opcode) {
    case Operator::Negate: return lhs.neg();
    case Operator::Add: return lhs.add(rhs);
    case Operator::Subtract: return lhs.sub(rhs);
    case Operator::Multiply: return lhs.mul(rhs);
    case Operator::Divide: return lhs.tdiv_q(rhs);
    case Operator::Remainder: return lhs.tdiv_r(rhs);
    case Operator::Less: return lhs.lt_set(rhs).indicator_function();
    case Operator::LessEqual: return lhs.le_set(rhs).indicator_function();
    case Operator::Greater: return lhs.gt_set(rhs).indicator_function();
    case Operator::GreaterEqual: return lhs.ge_set(rhs).indicator_function();
    default: return lhs.eq_set(rhs).indicator_function();
    }
}

std::optional<isl::ast_node_for> findGuardedAstLoop(const isl::ast_node& node) {
    if (node.isa<isl::ast_node_for>())
        return node.as<isl::ast_node_for>();
    if (node.isa<isl::ast_node_if>())
        return findGuardedAstLoop(node.as<isl::ast_node_if>().then_node());
    return std::nullopt;
}

isl::set computeIterationHull(const isl::set& iterations) {
    return callIsl(isl_set_simple_hull, iterations.detect_equalities());
}

class LoopRangeBuilder {
public:
    LoopRangeBuilder(const isl::set& iterations, const std::vector<std::string>& outerNames)
        : iterations_(iterations), outerNames_(outerNames) {
        // No parameter name can start with this character.
        for (std::size_t depth = 0; depth <= outerNames.size(); ++depth)
            indexIds_.push_back('#' + std::to_string(depth));
    }

    /// Widens the range to cover `subset`, a part of the iterations, with the simple hull of its
    /// `superset`.
    void addIterations(const isl::set& subset, const isl::set& superset) {
        const std::size_t depth = outerNames_.size();
        const isl::set outerIterations = keepLeadingDimensions(subset, depth);
        const isl::multi_id outerIds =
            makeIslIds(outerIterations.space(), {indexIds_.begin(), indexIds_.end() - 1});
        const auto build = isl::ast_build::from_context(outerIterations.bind(outerIds));
        const isl::set hull = computeIterationHull(superset);
        const isl::map outerToIndex = callIsl(isl_map_move_dims, callIsl(isl_map_from_range, hull),
                                              isl_dim_in, 0, isl_dim_out, 0, depth);
        const auto loop = findGuardedAstLoop(build.node_from_schedule_map(
            outerToIndex.bind_domain(outerIds).identity().set_domain_tuple("loop")));
        if (!loop) {
            const LoopBound onlyValue = convertExpression(
                build.expr_from(outerToIndex.lexmin_pw_multi_aff().at(0).bind_domain(outerIds)));
            bounds_.lowerBounds.push_back(onlyValue);
            bounds_.upperBounds.push_back(onlyValue);
            return;
        }
        bounds_.lowerBounds.push_back(convertExpression(loop->init()));
        bounds_.upperBounds.push_back(convertCondition(loop->cond().as<isl::ast_expr_op>()));
        const long step = toLong(loop->inc().as<isl::ast_expr_int>().val());
        bounds_.step = bounds_.step == 0 || bounds_.step == step ? step : 1;
    }

    LoopRange buildRange() {
        if (bounds_.lowerBounds.size() > 1) {
            if (!coversIterations(bounds_))
                bounds_.step = 1;
            removeRedundantBounds(&LoopBounds::lowerBounds);
            removeRedundantBounds(&LoopBounds::upperBounds);
        }
        return combineBounds(bounds_);
    }

private:
    LoopBound convertExpression(const isl::ast_expr& expression) const {
        const auto renameIndex = [&](const std::string& name) {
            const auto it = std::ranges::find(indexIds_, name);
            return CText{it == indexIds_.end() ? name : outerNames_[it - indexIds_.begin()]};
        };
        return {formatIndexExpression(expression, renameIndex),
                foldAstExpression<isl::pw_aff>(expression, makeVariableBound, makeConstantBound,
                                               evaluateAstOperation)};
    }

    /// Returns the last index that satisfies the loop's `condition`.
    LoopBound convertCondition(const isl::ast_expr_op& condition) const {
        isl::ast_expr minuend = condition.arg(1);
        if (!condition.isa<isl::ast_expr_op_lt>())
            return convertExpression(minuend);
        if (minuend.isa<isl::ast_expr_int>()) {
            const long last = toLong(minuend.as<isl::ast_expr_int>().val().sub(1));
            return {formatIntegerLiteral(last), makeConstantBound(last)};
        }
        long subtrahend = 1;
        if (minuend.isa<isl::ast_expr_op>())
            if (const auto difference = minuend.as<isl::ast_expr_op>();
                difference.isa<isl::ast_expr_op_sub>() &&
                difference.arg(1).isa<isl::ast_expr_int>()) {
                subtrahend = toLong(difference.arg(1).as<isl::ast_expr_int>().val().add(1));
                minuend = difference.arg(0);
            }
        const LoopBound bound = convertExpression(minuend);
        return {formatInfix(bound.text, Operator::Subtract, formatIntegerLiteral(subtrahend)),
                bound.value.add_constant(-subtrahend)};
    }

    static LoopBound reduceBounds(const std::vector<LoopBound>& bounds, std::string_view function) {
        const AstOperation operation{Expression::Kind::Call, Operator::None, function};
        LoopBound result = bounds.front();
        for (std::size_t index = 1; index < bounds.size(); ++index)
            result = {formatAstOperation(operation, {result.text, bounds[index].text}),
                      evaluateAstOperation(operation, {result.value, bounds[index].value})};
        return result;
    }

    LoopRange combineBounds(const LoopBounds& bounds) const {
        const LoopBound first = reduceBounds(bounds.lowerBounds, "min");
        const LoopBound last = reduceBounds(bounds.upperBounds, "max");
        const isl::pw_aff index = makeVariableBound(indexIds_.back());
        isl::set indices = index.ge_set(first.value).intersect(index.le_set(last.value));
        std::string text = first.text.text;
        if (last.text.text != text)
            text += " … " + last.text.text;
        if (bounds.step > 1) {
            indices = indices.intersect(
                index.sub(first.value).mod(bounds.step).eq_set(makeConstantBound(0)));
            text += fmt::format(" by {}", bounds.step);
        }
        return {text, indices.coalesce().unbind_params(makeIslIds(iterations_.space(), indexIds_))};
    }

    bool coversIterations(const LoopBounds& bounds) const {
        return iterations_.is_subset(combineBounds(bounds).indices);
    }

    void removeRedundantBounds(std::vector<LoopBound> LoopBounds::* side) {
        for (std::size_t index = (bounds_.*side).size();
             index-- > 0 && (bounds_.*side).size() > 1;) {
            LoopBounds fewerBounds = bounds_;
            (fewerBounds.*side).erase((fewerBounds.*side).begin() + static_cast<long>(index));
            if (coversIterations(fewerBounds))
                bounds_ = std::move(fewerBounds);
        }
    }

    isl::set iterations_;
    const std::vector<std::string>& outerNames_;
    std::vector<std::string> indexIds_;
    LoopBounds bounds_;
};

/// False for a union such as i < n or i < m.
bool hasBoundedHull(const isl::set& iterations, unsigned depth) {
    const isl::set hull = callIsl(isl_set_remove_divs, computeIterationHull(iterations));
    return isTrue(isl_set_dim_has_lower_bound(hull.get(), isl_dim_set, depth)) &&
           isTrue(isl_set_dim_has_upper_bound(hull.get(), isl_dim_set, depth));
}

} // namespace

LoopRange computeLoopRange(const isl::set& iterations, const std::vector<std::string>& outerNames,
                           const isl::set& context) {
    if (iterations.is_empty())
        return {"never", iterations};
    LoopRangeBuilder builder(iterations, outerNames);
    // The hull of a union would turn the limits of the parameters into bounds, such as INT_MAX.
    const isl::set unlimitedIterations = iterations.gist_params(context);
    if (iterations.n_basic_set() == 1)
        builder.addIterations(iterations, iterations);
    else if (hasBoundedHull(unlimitedIterations, static_cast<unsigned>(outerNames.size())))
        builder.addIterations(iterations, unlimitedIterations);
    else
        iterations.foreach_basic_set([&](const isl::basic_set& subset) {
            if (!subset.is_empty())
                builder.addIterations(subset, subset);
        });
    return builder.buildRange();
}

} // namespace lw
