#include "model/kernel/array_dimensions.h"

#include "model/expression/flat_subscripts.h"
#include "model/polyhedral/linear_form.h"
#include "model/support/errors.h"

#include <algorithm>

namespace lw {
namespace {

struct ArrayUse {
    const Statement* statement;
    Access* access;

    isl::set getAccessedElements() const {
        return (*statement->domain).apply(*access->accessRelation);
    }
};

Affine makeConstantSize(const Kernel& kernel, long size) {
    return makeConstantAff((*kernel.context).space(), size);
}

/// Returns the elements of `array` that lie within its known inner sizes.
isl::set computeInBoundsElements(const Array& array, const isl::space& space) {
    isl::set inBoundsElements = space.universe_set();
    for (std::size_t index = 1; index < array.sizes.size(); ++index)
        if (const std::optional<Affine>& size = array.sizes[index]) {
            const isl::pw_aff subscript = makeCoordinateAff(space, index);
            inBoundsElements =
                inBoundsElements.intersect(subscript.ge_set(makeConstantAff(space, 0)))
                    .intersect(subscript.lt_set(isl::pw_aff(**size).insert_domain(space)));
        }
    return inBoundsElements;
}

void flattenArray(Array& array, const std::vector<ArrayUse>& uses) {
    const isl::space space = (*uses.front().access->accessRelation).space().range();
    const RowMajorOffset rowMajor = computeRowMajorOffset(array, space, 0);
    if (!rowMajor.isComplete)
        throw InputError("arrays: the accesses of " + array.name +
                         " overrun its sizes for every value of the parameters");
    for (const ArrayUse& use : uses)
        use.access->accessRelation =
            (*use.access->accessRelation).apply_range(rowMajor.offset.as_map());
    array.sizes.assign(1, std::nullopt);
}

/// Returns the narrowed context.
isl::set restrictContextToBounds(Array& array, const std::vector<ArrayUse>& uses,
                                 const isl::set& context) {
    if (array.sizes.size() < 2 || uses.empty())
        return context;
    isl::set safeContext = context;
    const isl::set inBoundsElements =
        computeInBoundsElements(array, (*uses.front().access->accessRelation).space().range());
    for (const ArrayUse& use : uses) {
        // Polly represents a subscript that it could not analyse as an unconstrained integer.
        if (!isTrue(isl_set_is_bounded(use.getAccessedElements().get())))
            use.access->accessRelation =
                (*use.access->accessRelation).intersect_range(inBoundsElements);
        safeContext =
            safeContext.subtract(use.getAccessedElements().subtract(inBoundsElements).params());
    }
    const bool canRun = std::ranges::all_of(uses, [&](const ArrayUse& use) {
        const isl::set domain = *use.statement->domain;
        return domain.intersect_params(context).is_empty() ||
               !domain.intersect_params(safeContext).is_empty();
    });
    if (canRun)
        return safeContext.coalesce();
    flattenArray(array, uses);
    return context;
}

/// Splits `flatSubscript` into `stride * outer + inner`, if inner can stay within 0..stride-1 on
/// `domain`.
std::optional<RowAndColumn<isl::aff>> splitSubscript(const isl::aff& flatSubscript,
                                                     const isl::set& domain, long stride) {
    isl::aff outerSubscript = makeConstantAff(domain.space(), 0);
    for (const isl_dim_type type : {isl_dim_param, isl_dim_in})
        for (int index = 0; index < isl_aff_dim(flatSubscript.get(), type); ++index) {
            const isl::val coefficient = getAffCoefficient(flatSubscript, type, index);
            const isl::val roundedQuotient =
                coefficient.add(stride / 2 - (coefficient.is_neg() ? 0 : 1 - stride % 2))
                    .div(stride)
                    .floor();
            outerSubscript =
                callIsl(isl_aff_set_coefficient_val, outerSubscript, type, index, roundedQuotient);
        }
    const isl::aff remainder = flatSubscript.sub(outerSubscript.scale(stride));
    if (domain.is_empty())
        return RowAndColumn{outerSubscript, remainder};
    const isl::val rowOffset = domain.min_val(remainder).div(stride).floor();
    if (!rowOffset.is_int() || !domain.max_val(remainder).div(stride).floor().eq(rowOffset))
        return std::nullopt;
    return RowAndColumn{outerSubscript.add_constant(rowOffset),
                        remainder.add_constant(rowOffset.mul(-stride))};
}

/// Returns the subscripts of each use, or nothing unless every use is a single affine function.
std::vector<std::vector<isl::aff>> collectFlatSubscripts(const std::vector<ArrayUse>& uses) {
    std::vector<std::vector<isl::aff>> subscripts;
    for (const ArrayUse& use : uses) {
        const isl::map accessRelation = *use.access->accessRelation;
        if (!accessRelation.is_single_valued() || accessRelation.as_pw_multi_aff().n_piece() != 1)
            return {};
        accessRelation.as_pw_multi_aff().foreach_piece(
            [&](const isl::set&, const isl::multi_aff& accessFunction) {
                subscripts.push_back({accessFunction.at(0)});
            });
        const isl::aff& flatSubscript = subscripts.back().front();
        if (involvesFloor(flatSubscript) ||
            !isl::manage(isl_aff_get_denominator_val(flatSubscript.get())).is_one())
            return {};
    }
    return subscripts;
}

bool splitLastDimension(std::vector<std::vector<isl::aff>>& subscripts,
                        const std::vector<ArrayUse>& uses, long stride) {
    std::vector<std::vector<isl::aff>> splitSubscripts = subscripts;
    bool isTwoDimensional = false;
    for (std::size_t index = 0; index < uses.size(); ++index) {
        const isl::set accessDomain =
            (*uses[index].statement->domain)
                .intersect((*uses[index].access->accessRelation).domain());
        const auto split = splitSubscript(splitSubscripts[index].back(), accessDomain, stride);
        if (!split)
            return false;
        isTwoDimensional |= isTwoDimensionalSplit(split->row, split->column);
        splitSubscripts[index].back() = split->row;
        splitSubscripts[index].push_back(split->column);
    }
    if (isTwoDimensional)
        subscripts = std::move(splitSubscripts);
    return isTwoDimensional;
}

void delinearizeArray(const Kernel& kernel, Array& array, const std::vector<ArrayUse>& uses) {
    std::vector<std::vector<isl::aff>> subscripts = collectFlatSubscripts(uses);
    RowLengths strides;
    for (const std::vector<isl::aff>& useSubscripts : subscripts)
        for (const auto& term : getAffTerms(useSubscripts.front(), isl_dim_in))
            strides.insert(toLong(makeIslValue(term.coefficient).abs()));
    splitByRowLengths(strides, [&](long stride, long previousStride) {
        if (!splitLastDimension(subscripts, uses, stride))
            return false;
        array.sizes.back() = previousStride == 0
                                 ? std::nullopt
                                 : std::optional(makeConstantSize(kernel, previousStride / stride));
        array.sizes.emplace_back(makeConstantSize(kernel, stride));
        array.isFlatInFile = true;
        return true;
    });
    for (std::size_t index = 0; array.sizes.size() > 1 && index < uses.size(); ++index) {
        const isl::set accessDomain = (*uses[index].access->accessRelation).domain();
        uses[index].access->accessRelation = makeMultiAff(accessDomain.space(), subscripts[index])
                                                 .as_map()
                                                 .intersect_domain(accessDomain);
    }
}

void inferConstantSizes(const Kernel& kernel, Array& array, const std::vector<ArrayUse>& uses) {
    for (std::size_t index = 1; index < array.sizes.size(); ++index) {
        if (array.sizes[index])
            continue;
        long size = 1;
        const bool isConstant = std::ranges::all_of(uses, [&](const ArrayUse& use) {
            const isl::set subscriptValues = use.getAccessedElements().apply(
                makeCoordinateAff(use.getAccessedElements().space(), index).as_map());
            const isl::set simplifiedValues = subscriptValues.gist_params(subscriptValues.params());
            if (subscriptValues.is_empty() ||
                !simplifiedValues.is_equal(simplifiedValues.project_out_all_params()) ||
                !subscriptValues.dim_min_val(0).is_nonneg() ||
                !subscriptValues.dim_max_val(0).is_int())
                return subscriptValues.is_empty();
            size = std::max(size, toLong(subscriptValues.dim_max_val(0).add(1)));
            return true;
        });
        if (isConstant)
            array.sizes[index] = makeConstantSize(kernel, size);
    }
}

} // namespace

bool isTwoDimensionalSplit(const isl::aff& row, const isl::aff& column) {
    return !row.is_cst() && !column.is_cst();
}

RowMajorOffset computeRowMajorOffset(const Array& array, const isl::space& space,
                                     std::size_t firstDimension) {
    isl::aff offset = makeCoordinateAff(space, firstDimension);
    isl::val rowElementCount = makeIslValue(1);
    for (std::size_t dimension = firstDimension + 1; dimension < array.sizes.size(); ++dimension) {
        const std::optional<Affine>& size = array.sizes[dimension];
        if (!size || !(**size).is_cst())
            return {offset, rowElementCount, false};
        offset = offset.scale((**size).constant_val()).add(makeCoordinateAff(space, dimension));
        rowElementCount = rowElementCount.mul((**size).constant_val());
    }
    return {offset, rowElementCount};
}

void inferArrayDimensions(Kernel& kernel, bool shouldDelinearize, bool shouldInferArgumentSizes) {
    std::vector<std::vector<ArrayUse>> uses(kernel.arrays.size());
    for (Statement& statement : kernel.statements)
        for (Access& access : statement.accesses)
            uses[access.array].push_back({&statement, &access});

    isl::set context = *kernel.context;
    for (std::size_t index = 0; index < uses.size(); ++index)
        context = restrictContextToBounds(kernel.arrays[index], uses[index], context);
    if (!context.is_equal(*kernel.context)) {
        kernel.context = context;
        for (Statement& statement : kernel.statements)
            statement.domain = (*statement.domain).intersect_params(context).coalesce();
    }
    for (std::size_t index = 0; index < uses.size(); ++index) {
        if (shouldDelinearize && kernel.arrays[index].sizes.size() == 1 &&
            !kernel.arrays[index].sizes.front())
            delinearizeArray(kernel, kernel.arrays[index], uses[index]);
        if (shouldInferArgumentSizes || kernel.arrays[index].storage != Storage::Argument)
            inferConstantSizes(kernel, kernel.arrays[index], uses[index]);
    }
}

} // namespace lw
