#include "model/lifting/delinearization.h"

#include "model/expression/flat_subscripts.h"
#include "model/expression/polynomial.h"
#include "model/lifting/exact_indices.h"

#include <algorithm>

namespace lw {
namespace {

using Kind = Expression::Kind;

struct FlatArrayUse {
    Expression* element;
    Set domain;
    Expression subscript;
};

/// Returns the products of parameters that multiply induction variables, by decreasing degree.
std::vector<Polynomial> collectParametricStrides(const std::vector<FlatArrayUse>& uses) {
    std::map<std::size_t, Polynomial, std::greater<>> stridesByDegree;
    for (const FlatArrayUse& use : uses)
        for (std::vector<Expression> factors : Polynomial(use.subscript).getTermFactors()) {
            if (std::erase_if(
                    factors,
                    [](const Expression& factor) { return factor.kind != Kind::Parameter; }) != 1 ||
                factors.empty())
                continue;
            Polynomial stride(1);
            for (const Expression& factor : factors)
                stride = stride * Polynomial(factor);
            stridesByDegree.try_emplace(factors.size(), stride);
        }
    std::vector<Polynomial> strides;
    strides.reserve(stridesByDegree.size());
    for (const auto& [degree, stride] : stridesByDegree)
        strides.push_back(stride);
    return strides;
}

/// Rejects overlapping rows, as in a window that slides by `size`. A constant `column` is assumed
/// to be less than `size`, without proof.
bool fitsInRow(const Polynomial& column, const Polynomial& size, const isl::set& domain,
               ParameterTable& parameters, bool canRestrictContext) {
    const auto value = parameters.toAffineValue(column.toExpression(), domain.space());
    const auto bound = parameters.toAffineValue(size.toExpression(), domain.space());
    if (!value || !bound)
        return false;
    const isl::set negativeSet = value->lt_set(makeConstantAff(domain.space(), 0));
    if (canRestrictContext)
        return parameters.excludeIterations(negativeSet.unite(value->ge_set(*bound)), domain);
    return domain.is_disjoint(negativeSet) &&
           (column.getConstant() || domain.is_disjoint(value->ge_set(*bound)));
}

/// `sizes` are those of the inner dimensions. Returns an empty vector if the subscript cannot be
/// delinearized with them.
std::vector<Expression> delinearizeSubscript(const FlatArrayUse& use,
                                             const std::vector<Polynomial>& sizes,
                                             FlatRoutine& operations) {
    ParameterTable& parameters = operations.parameters;
    const auto splitDimension =
        [&](const Polynomial& offset,
            std::size_t dimension) -> std::optional<RowAndColumn<Polynomial>> {
        const Polynomial& size = sizes[dimension - 1];
        const auto [quotient, remainder] = offset.divideByMonomial(size);
        // In M * i + M - 1 - j, one M belongs to the column. In (M + 2) * i + M + 2, it does not.
        for (const long rowAdjustment : {0L, 1L, -1L})
            if (const Polynomial column = remainder + size * Polynomial(rowAdjustment);
                fitsInRow(column, size, *use.domain, parameters, operations.canRestrictContext))
                return RowAndColumn{quotient - Polynomial(rowAdjustment), column};
        return std::nullopt;
    };
    const std::vector<Polynomial> polynomials =
        delinearizeOffset(Polynomial(use.subscript), sizes.size() + 1, splitDimension);
    if (polynomials.size() != sizes.size() + 1)
        return {};
    std::vector<Expression> subscripts;
    std::ranges::transform(polynomials, std::back_inserter(subscripts), &Polynomial::toExpression);
    return parameters.toAffineValue(subscripts.front(), (*use.domain).space())
               ? subscripts
               : std::vector<Expression>();
}

/// A row has `channelCount` elements for each column, as in `3 * (width * y + x) + c`.
bool delinearizeWithChannels(Variable& array, const std::vector<FlatArrayUse>& uses,
                             long channelCount, FlatRoutine& operations) {
    std::vector<Polynomial> sizes = collectParametricStrides(uses);
    for (std::size_t index = 0; index + 1 < sizes.size(); ++index) {
        const auto [quotient, remainder] = sizes[index].divideByMonomial(sizes[index + 1]);
        if (remainder.getConstant() != 0)
            return false;
        sizes[index] = quotient;
    }
    if (sizes.empty())
        return false;
    sizes.back() = sizes.back() * Polynomial(channelCount);
    std::vector<std::vector<Expression>> subscripts;
    for (const FlatArrayUse& use : uses)
        if (subscripts.emplace_back(delinearizeSubscript(use, sizes, operations)).empty())
            return false;
    // A[step * i] alone is not evidence of a second dimension.
    if (!operations.canRestrictContext &&
        std::ranges::all_of(subscripts, [](const std::vector<Expression>& useSubscripts) {
            return Polynomial(useSubscripts.back()).getConstant().has_value();
        }))
        return false;
    if (std::optional<Expression>& length = array.sizes.front()) {
        Polynomial rowSize(1);
        for (const Polynomial& size : sizes)
            rowSize = rowSize * size;
        const auto [rowCount, remainder] = Polynomial(*length).divideByMonomial(rowSize);
        if (remainder.getConstant() != 0 && !operations.canRestrictContext)
            return false;
        length =
            remainder.getConstant() == 0 ? std::optional(rowCount.toExpression()) : std::nullopt;
    }
    for (std::size_t index = 0; index < uses.size(); ++index)
        uses[index].element->operands = subscripts[index];
    for (const Polynomial& size : sizes)
        array.sizes.emplace_back(size.toExpression());
    return true;
}

/// Replaces the sum in a stride such as `(n + 1) * i` by a new parameter.
Expression introduceStrideParameters(const Expression& subscript, ParameterTable& parameters) {
    return rewriteExpression(subscript, [&](Expression subexpression) {
        if (subexpression.opcode == Operator::Multiply)
            for (Expression& factor : subexpression.operands)
                if (!containsKind(factor, Kind::Iterator) &&
                    Polynomial(factor).getTermFactors().size() > 1)
                    factor = parameters.getOrAddSumParameter(factor).value_or(factor);
        return subexpression;
    });
}

/// Returns the largest count up to maxChannelCount that divides the row stride of every use.
long inferChannelCount(const std::vector<FlatArrayUse>& uses) {
    constexpr long maxChannelCount = 64;
    const std::vector<Polynomial> strides = collectParametricStrides(uses);
    for (long count = maxChannelCount; count > 1 && !strides.empty(); --count)
        if (std::ranges::all_of(uses, [&](const FlatArrayUse& use) {
                const Polynomial flatSubscript(use.subscript);
                return flatSubscript.divideByMonomial(strides.back() * Polynomial(count)).second ==
                       flatSubscript.divideByMonomial(strides.back()).second;
            }))
            return count;
    return 1;
}

bool tryDelinearizeArray(Variable& array, std::vector<FlatArrayUse> uses, FlatRoutine& operations) {
    if (!operations.canRestrictContext)
        return delinearizeWithChannels(array, uses, 1, operations);
    ParameterTable& parameters = operations.parameters;
    const auto tryDelinearize = [&] {
        return parameters.runTransaction([&] {
            return delinearizeWithChannels(array, uses, 1, operations);
        }) || delinearizeWithChannels(array, uses, inferChannelCount(uses), operations);
    };
    const bool hasSums = std::ranges::any_of(uses, [&](const FlatArrayUse& use) {
        ParameterTable trialParameters = parameters;
        return getStructuralKey(introduceStrideParameters(use.subscript, trialParameters)) !=
               getStructuralKey(use.subscript);
    });
    const std::vector<FlatArrayUse> originalUses = uses;
    if (hasSums && parameters.runTransaction([&] {
            for (FlatArrayUse& use : uses)
                use.subscript = introduceStrideParameters(use.subscript, parameters);
            return collectParametricStrides(uses).size() <=
                       collectParametricStrides(originalUses).size() &&
                   tryDelinearize();
        }))
        return true;
    uses = originalUses;
    return parameters.runTransaction(tryDelinearize);
}

} // namespace

std::set<std::size_t> delinearizeArrays(std::vector<OperationGroup>& groups,
                                        FlatRoutine& operations) {
    std::map<std::size_t, std::vector<FlatArrayUse>> uses;
    const auto collectUse = [&](Expression& subexpression, const isl::set& evaluationDomain) {
        if (subexpression.kind == Kind::Variable && subexpression.operands.size() == 1)
            uses[subexpression.index].push_back(
                {&subexpression, evaluationDomain, subexpression.operands[0]});
    };
    for (OperationGroup& group : groups)
        for (Assignment& assignment : group.body)
            for (Expression* subexpression :
                 {&assignment.target, &assignment.value,
                  assignment.condition ? &*assignment.condition : nullptr})
                if (subexpression != nullptr)
                    forEachEvaluatedSubexpression(*subexpression, *group.operations.front()->domain,
                                                  operations, collectUse);
    std::set<std::size_t> delinearizedVariables;
    for (const auto& [index, arrayUses] : uses) {
        Variable& array = operations.variables[index];
        // A subscript that contains an array element is not rewritten, since that would invalidate
        // the pointer to that element's use.
        if (array.sizes.size() == 1 &&
            (!array.sizes.front() || array.isArgument || operations.canRestrictContext) &&
            std::ranges::all_of(arrayUses, isIndexExpression, &FlatArrayUse::subscript) &&
            tryDelinearizeArray(array, arrayUses, operations))
            delinearizedVariables.insert(index);
    }
    return delinearizedVariables;
}

} // namespace lw
