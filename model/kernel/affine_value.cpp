#include "model/kernel/affine_value.h"

#include <map>

namespace lw {
namespace {

using Kind = Expression::Kind;

isl::set computeNonZeroSet(const isl::pw_aff& value) {
    return callIsl(isl_pw_aff_non_zero_set, value).coalesce();
}

/// Returns nullopt unless the result is quasi-affine too.
std::optional<isl::pw_aff> applyAffineOperator(const isl::pw_aff& left, const Expression& operation,
                                               const isl::pw_aff& right) {
    const Operator opcode = operation.opcode;
    const auto isConstant = [](const isl::pw_aff& value) {
        return value.isa_aff() && value.as_aff().is_cst();
    };
    if (isAdditive(opcode))
        return opcode == Operator::Add ? left.add(right) : left.sub(right);
    if (isMinOrMax(operation))
        return operation.function == "min" ? left.min(right) : left.max(right);
    if (opcode == Operator::Multiply && (isConstant(left) || isConstant(right)))
        return left.mul(right);
    if (opcode == Operator::LogicalAnd)
        return computeNonZeroSet(left).intersect(computeNonZeroSet(right)).indicator_function();
    if (opcode == Operator::LogicalOr)
        return computeNonZeroSet(left).unite(computeNonZeroSet(right)).indicator_function();
    using ComparisonMethod = isl::set (isl::pw_aff::*)(isl::pw_aff) const;
    static const std::map<Operator, ComparisonMethod> comparisons{
        {Operator::Less, &isl::pw_aff::lt_set},    {Operator::LessEqual, &isl::pw_aff::le_set},
        {Operator::Greater, &isl::pw_aff::gt_set}, {Operator::GreaterEqual, &isl::pw_aff::ge_set},
        {Operator::Equal, &isl::pw_aff::eq_set},   {Operator::NotEqual, &isl::pw_aff::ne_set}};
    if (const auto comparison = comparisons.find(opcode); comparison != comparisons.end())
        return (left.*comparison->second)(right).indicator_function();
    if (!isConstant(right) || !right.as_aff().constant_val().is_pos())
        return std::nullopt;
    if (operation.function ==
        "floord") // Printed in subscripts where C's division would round wrongly.
        return left.div(right).floor();
    if (isDivision(opcode))
        return opcode == Operator::Divide ? left.tdiv_q(right) : left.tdiv_r(right);
    return std::nullopt;
}

} // namespace

std::optional<isl::pw_aff> toAffineValue(const Expression& expression,
                                         const std::vector<std::string>& parameters,
                                         const isl::space& space) {
    if (isFloating(expression.type))
        return std::nullopt;
    std::vector<isl::pw_aff> operands;
    for (const Expression& operand : expression.operands) {
        const std::optional<isl::pw_aff> value = toAffineValue(operand, parameters, space);
        if (!value)
            return std::nullopt;
        operands.push_back(*value);
    }
    switch (expression.kind) {
    case Kind::Constant: return makeConstantAff(space, std::get<long>(expression.constant));
    case Kind::Iterator: return makeCoordinateAff(space, expression.index);
    case Kind::Parameter: {
        const isl::id name = makeIslId(parameters[expression.index]);
        return space.add_param(name).param_aff_on_domain(name);
    }
    case Kind::Select: return operands[0].cond(operands[1], operands[2]);
    case Kind::Cast:
        return getByteSize(expression.type) >= 4 ? std::optional(operands[0]) : std::nullopt;
    case Kind::Unary:
        if (expression.opcode == Operator::LogicalNot)
            return computeNonZeroSet(operands[0]).complement().indicator_function();
        return operands[0].neg().add_constant(expression.opcode == Operator::BitNot ? -1 : 0);
    case Kind::Binary:
    case Kind::Call:
        return operands.size() == 2 ? applyAffineOperator(operands[0], expression, operands[1])
                                    : std::nullopt;
    default: return std::nullopt;
    }
}

std::optional<isl::set> toAffineCondition(const Expression& expression,
                                          const std::vector<std::string>& parameters,
                                          const isl::space& space) {
    const std::optional<isl::pw_aff> value = toAffineValue(expression, parameters, space);
    return value ? std::optional(computeNonZeroSet(*value)) : std::nullopt;
}

} // namespace lw
