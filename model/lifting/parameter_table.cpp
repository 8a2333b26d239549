#include "model/expression/polynomial.h"
#include "model/kernel/affine_value.h"
#include "model/lifting/operations.h"
#include "model/support/errors.h"
#include "model/support/limits.h"
#include "model/support/text.h"

#include <algorithm>
#include <ranges>

namespace lw {

Expression ParameterTable::addParameter(const std::string& name, ScalarType type) {
    if (names_.size() == limits::maxDimensions)
        throw LimitExceeded("the program has more than " + std::to_string(limits::maxDimensions) +
                            " parameters");
    names_.push_back(makeIslIdentifier(name, {names_.begin(), names_.end()}));
    types_.push_back(type);
    return makeVariable(Expression::Kind::Parameter, names_.size() - 1, ScalarType::Int64);
}

isl::set ParameterTable::getContext() const {
    isl::space space = isl::space::unit(getIslContext());
    for (const std::string& name : names_)
        space = space.add_param(makeIslId(name));
    isl::set context = space.universe_set();
    for (std::size_t index = 0; index < names_.size(); ++index) {
        // The limits of the range can appear in loop bounds, where their sums must fit in a long.
        constexpr long maxParameterBits = 56;
        const isl::val halfRange =
            makeIslValue(
                std::min(static_cast<long>(8 * getByteSize(types_[index])), maxParameterBits) - 1)
                .pow2();
        const isl::val minValue = isUnsigned(types_[index]) ? makeIslValue(0) : halfRange.neg();
        context = callIsl(isl_set_lower_bound_val, context, isl_dim_param, index, minValue);
        context = callIsl(isl_set_upper_bound_val, context, isl_dim_param, index,
                          minValue.add(halfRange.mul(2)).sub(1));
    }
    // An intersection takes the parameter order of its second operand.
    return assumptions_ ? callIsl(isl_set_align_params, context.intersect(**assumptions_), space)
                        : context;
}

void ParameterTable::addAssumption(const isl::set& constraint) {
    assumptions_ = (assumptions_ ? constraint.intersect(**assumptions_) : constraint).coalesce();
}

bool ParameterTable::excludeIterations(const isl::set& excludedSet, const isl::set& domain) {
    const isl::set allowedValues = getContext();
    const isl::set violatingValues =
        domain.intersect(excludedSet).params().intersect(allowedValues);
    if (violatingValues.is_empty())
        return true;
    // Parameters that the domain itself keeps small, as under `if (n == 1)`, are exempt.
    constexpr long minTypicalSize = 8;
    isl::set typicalValues = allowedValues.intersect(domain.params());
    for (std::size_t index = 0; index < names_.size(); ++index)
        if (const isl::set restrictedValues =
                callIsl(isl_set_lower_bound_val, typicalValues, isl_dim_param, index,
                        makeIslValue(minTypicalSize));
            !restrictedValues.is_empty())
            typicalValues = restrictedValues;
    if (typicalValues.is_subset(violatingValues))
        return false;
    addAssumption(violatingValues.gist(allowedValues).complement());
    return true;
}

bool ParameterTable::excludeIterationsByBounds(const isl::set& excludedSet, const isl::set& domain,
                                               long minBits) {
    const isl::set allowedValues = getContext();
    const isl::set violatingValues =
        domain.intersect(excludedSet).params().intersect(allowedValues);
    if (violatingValues.is_empty())
        return true;
    // The lower bound of parameter p is entry 2 p, and its upper bound entry 2 p + 1.
    std::vector<bool> isBounded(2 * names_.size(), true);
    const auto makeBox = [&](long bits) {
        isl::set box = allowedValues.space().universe_set();
        for (std::size_t boundIndex = 0; boundIndex < isBounded.size(); ++boundIndex)
            if (isBounded[boundIndex])
                box = boundIndex % 2 == 0 ? callIsl(isl_set_lower_bound_val, box, isl_dim_param,
                                                    boundIndex / 2, makeIslValue(-(1L << bits)))
                                          : callIsl(isl_set_upper_bound_val, box, isl_dim_param,
                                                    boundIndex / 2, makeIslValue(1L << bits));
        return box;
    };
    constexpr long maxBits = 55;
    const auto candidates = std::views::iota(minBits, maxBits + 1);
    const auto firstTooWide = std::ranges::partition_point(
        candidates, [&](long bits) { return makeBox(bits).is_disjoint(violatingValues); });
    if (firstTooWide == candidates.begin())
        return false;
    const long bits = *(firstTooWide - 1);
    for (auto&& isNeeded : isBounded) {
        isNeeded = false;
        isNeeded = !makeBox(bits).is_disjoint(violatingValues);
    }
    if (makeBox(bits).intersect(allowedValues).is_disjoint(domain.params()))
        return false;
    addAssumption(makeBox(bits));
    return true;
}

std::optional<Expression> ParameterTable::getOrAddSumParameter(const Expression& sum) {
    const isl::space parameterSpace = isl::space::unit(getIslContext());
    const std::optional<isl::pw_aff> value = toAffineValue(sum, parameterSpace);
    if (!value || !value->isa_aff())
        return std::nullopt;
    const auto [entry, isNew] =
        productsByKey_.try_emplace(getStructuralKey(Polynomial(sum).toExpression()));
    if (isNew) {
        entry->second = addParameter("row", ScalarType::Int64);
        products_.push_back(
            {entry->second.index, value->as_aff(), makeConstantAff(parameterSpace, 1)});
        if (const std::optional<isl::set> equality =
                toAffineCondition(makeBinary(entry->second, Operator::Equal, sum), parameterSpace))
            addAssumption(*equality);
    }
    return entry->second;
}

bool ParameterTable::runTransaction(const std::function<bool()>& transaction) {
    ParameterTable snapshot = *this;
    if (transaction())
        return true;
    *this = std::move(snapshot);
    return false;
}

std::optional<isl::pw_aff> ParameterTable::toAffineValue(const Expression& expression,
                                                         const isl::space& space) {
    const Expression linearizedExpression = introduceProductParameters(expression);
    return lw::toAffineValue(linearizedExpression, names_, space);
}

std::optional<isl::set> ParameterTable::toAffineCondition(const Expression& expression,
                                                          const isl::space& space) {
    const Expression linearizedExpression = introduceProductParameters(expression);
    return lw::toAffineCondition(linearizedExpression, names_, space);
}

Expression ParameterTable::introduceProductParameters(const Expression& expression) {
    Expression result = expression;
    for (Expression& operand : result.operands)
        operand = introduceProductParameters(operand);
    if (result.kind != Expression::Kind::Binary || result.opcode != Operator::Multiply ||
        containsKind(result, Expression::Kind::Iterator))
        return result;
    std::vector<Affine> factors;
    std::vector<std::string> factorNames;
    for (const Expression& operand : result.operands) {
        const std::optional<isl::pw_aff> value =
            lw::toAffineValue(operand, names_, isl::space::unit(getIslContext()));
        if (!value || !value->isa_aff() || value->as_aff().is_cst())
            return result;
        factors.emplace_back(value->as_aff());
        factorNames.push_back(operand.kind == Expression::Kind::Parameter ? names_[operand.index]
                                                                          : "size");
    }
    const auto [entry, isNew] =
        productsByKey_.try_emplace(getStructuralKey(Polynomial(expression).toExpression()));
    if (isNew) {
        entry->second = addParameter(joinStrings(factorNames, "_times_"), ScalarType::Int64);
        products_.push_back({entry->second.index, factors[0], factors[1]});
    }
    return entry->second;
}

} // namespace lw
