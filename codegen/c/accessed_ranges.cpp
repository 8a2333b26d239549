#include "codegen/c/accessed_ranges.h"

#include "model/support/errors.h"

#include <algorithm>
#include <climits>

namespace lw {

CText formatProduct(const CText& left, const CText& right) {
    if (left.text == "0" || right.text == "1")
        return left;
    // A literal has type int, and the product of two may overflow it.
    const bool isLiteral = left.text.find_first_not_of("-0123456789") == std::string::npos;
    return left.text == "1" ? right
                            : formatInfix({left.text + (isLiteral ? "L" : ""), left.precedence},
                                          Operator::Multiply, right);
}

AccessedRanges::AccessedRanges(const Kernel& kernel, const std::vector<ScalarType>& parameterTypes,
                               Renamer rename)
    : kernel_(kernel), parameterTypes_(parameterTypes), rename_(std::move(rename)) {}

std::string AccessedRanges::formatContextCondition() const {
    const isl::set context = *kernel_.context;
    isl::set typeBounds = context.space().universe_set();
    for (std::size_t index = 0; index < parameterTypes_.size(); ++index)
        if (const ScalarType type = parameterTypes_[index]; getByteSize(type) < sizeof(long)) {
            const long valueCount = 1L << (8 * getByteSize(type));
            const long lowerBound = isUnsigned(type) ? 0 : -valueCount / 2;
            typeBounds = callIsl(isl_set_lower_bound_val, typeBounds, isl_dim_param, index,
                                 makeIslValue(lowerBound));
            typeBounds = callIsl(isl_set_upper_bound_val, typeBounds, isl_dim_param, index,
                                 makeIslValue(lowerBound + valueCount - 1));
        }
    if (typeBounds.is_subset(context))
        return "";
    const isl::ast_build build = isl::ast_build::from_context(typeBounds);
    return formatIndexExpression(isl::manage(isl_ast_build_expr_from_set(
                                     build.get(), context.gist(typeBounds).release())),
                                 rename_)
        .text;
}

bool AccessedRanges::isUnbounded(std::size_t array) const {
    const Array& arrayInfo = kernel_.arrays[array];
    const std::optional<Affine> length =
        arrayInfo.sizes.empty() ? std::nullopt : arrayInfo.sizes.front();
    if (!length)
        return false;
    for (std::size_t index = parameterTypes_.size(); index < kernel_.parameters.size(); ++index)
        if (!std::ranges::contains(kernel_.products, index, &ParameterProduct::parameter) &&
            isTrue(isl_aff_involves_dims((**length).get(), isl_dim_param, index, 1)))
            return true;
    return false;
}

std::pair<isl::pw_aff, isl::pw_aff>
AccessedRanges::computeSubscriptRange(std::size_t array, std::size_t dimension) const {
    const isl::set context = *kernel_.context;
    isl::set accessedSubscripts = isl::set::empty(context.space().add_unnamed_tuple(1));
    for (const Statement& statement : kernel_.statements)
        for (const Access& access : statement.accesses)
            if (access.array == array) {
                const isl::set elements = (*statement.domain).apply(*access.accessRelation);
                accessedSubscripts =
                    accessedSubscripts
                        .unite(
                            callIsl(isl_set_remove_divs,
                                    elements.apply(
                                        makeCoordinateAff(elements.space(), dimension).as_map())))
                        .coalesce();
            }
    if (!isTrue(isl_set_is_bounded(accessedSubscripts.get())))
        throw InputError("the subscripts of " + kernel_.arrays[array].label + " have no bounds");
    const isl::pw_aff zero =
        isl::pw_aff(makeConstantAff(context.space(), 0)).intersect_params(context);
    // Including subscript 0 makes most ranges a single expression for all sizes.
    const isl::pw_aff lowerBound =
        callIsl(isl_pw_aff_union_min, callIsl(isl_set_dim_min, accessedSubscripts, 0), zero);
    const isl::pw_aff endRow =
        callIsl(isl_pw_aff_union_max,
                callIsl(isl_set_dim_max, accessedSubscripts, 0).add_constant(1), zero);
    return {accessedSubscripts.is_subset(boundDimension(accessedSubscripts, 0, 0, LONG_MAX))
                ? zero
                : lowerBound.coalesce(),
            endRow.coalesce()};
}

CText AccessedRanges::formatValue(const isl::pw_aff& value) const {
    return formatIndexExpression(isl::ast_build::from_context(*kernel_.context).expr_from(value),
                                 rename_);
}

std::pair<std::string, std::string> AccessedRanges::formatElementRange(std::size_t array) const {
    const std::vector<std::optional<Affine>>& sizes = kernel_.arrays[array].sizes;
    if (sizes.empty())
        return {"0", "1"};
    const auto [lowerBound, endRow] = computeSubscriptRange(array, 0);
    return scaleRowRange(array, formatValue(lowerBound), formatValue(endRow));
}

std::vector<std::string> AccessedRanges::listRowConditions(std::size_t array) const {
    std::vector<std::string> conditions;
    for (const std::optional<Affine>& size : kernel_.arrays[array].sizes | std::views::drop(1))
        if (size && !(*kernel_.context).is_subset(callIsl(isl_pw_aff_pos_set, isl::pw_aff(**size))))
            conditions.push_back(
                formatInfix(formatSizeExpression(*size, rename_), Operator::Greater, {"0"}).text);
    return conditions;
}

std::pair<std::string, std::string> AccessedRanges::scaleRowRange(std::size_t array, CText firstRow,
                                                                  CText endRow) const {
    const std::vector<std::optional<Affine>>& sizes = kernel_.arrays[array].sizes;
    std::pair range(std::move(firstRow), std::move(endRow));
    for (std::size_t dimension = 1; dimension < sizes.size(); ++dimension)
        if (const std::optional<Affine>& size = sizes[dimension])
            range = {formatProduct(range.first, formatSizeExpression(*size, rename_)),
                     formatProduct(range.second, formatSizeExpression(*size, rename_))};
    return {range.first.text, range.second.text};
}

ScratchShape AccessedRanges::computeScratchShape(std::size_t array) const {
    ScratchShape shape;
    CText elementCount{"1"};
    CText baseOffset{"0"};
    for (std::size_t dimension = 0;
         const std::optional<Affine>& size : kernel_.arrays[array].sizes) {
        const auto [lowerBound, endRow] = computeSubscriptRange(array, dimension);
        const bool isDeclared = size && dimension > 0;
        const isl::pw_aff constantOne = makeConstantAff((*kernel_.context).space(), 1);
        const CText extent = isDeclared
                                 ? formatSizeExpression(*size, rename_)
                                 : formatValue(endRow.sub(lowerBound).max(constantOne).coalesce());
        shape.extents.push_back(extent.text);
        elementCount = formatProduct(elementCount, extent);
        baseOffset = formatProduct(baseOffset, extent);
        if (const CText leadingCount = formatValue(lowerBound.neg());
            !isDeclared && leadingCount.text != "0")
            baseOffset = formatInfix(baseOffset, Operator::Add, leadingCount);
        ++dimension;
    }
    shape.elementCount = elementCount.text;
    shape.baseOffset = baseOffset.text;
    return shape;
}

} // namespace lw
