#include "model/lifting/array_bounds.h"

#include "model/analysis/must_accesses.h"
#include "model/kernel/array_dimensions.h"
#include "model/kernel/parameters.h"

#include <fmt/core.h>

namespace lw {
namespace {

std::string describeOverrun(const Kernel& kernel, const Access& access,
                            const isl::set& outOfBoundsSet, const ObjectExtent& extent) {
    const Array& array = kernel.arrays[access.array];
    std::vector<long> subscripts = findSimplestSample(outOfBoundsSet).coordinates;
    subscripts.erase(subscripts.begin(), subscripts.begin() + static_cast<long>(extent.dimension));
    return fmt::format("an out-of-bounds {} of {} ({} has {} {})",
                       access.kind == AccessKind::Read ? "read" : "write",
                       formatElement(array, subscripts), array.label, extent.size,
                       subscripts.size() == 1 ? "elements" : "rows");
}

/// A subscript may pass the end of a row of constant size, as long as it stays in the object.
isl::set findOutOfBounds(const Array& array, const isl::set& elements, const ObjectExtent& extent) {
    const isl::space space = elements.space();
    const RowMajorOffset rowMajor = computeRowMajorOffset(array, space, extent.dimension);
    const isl::aff& offset = rowMajor.offset;
    const isl::aff end = makeConstantAff(space, extent.size).scale(rowMajor.rowElementCount);
    return elements.subtract(
        offset.ge_set(makeConstantAff(space, 0)).intersect(offset.lt_set(end)));
}

/// The first subscripts of the accesses to `array` that are not in `excluded`.
isl::set
collectFirstSubscripts(const Kernel& kernel, std::size_t array,
                       const std::set<std::pair<std::size_t, std::size_t>>& excludedAccesses) {
    isl::set subscripts = isl::set::empty((*kernel.context).space().add_unnamed_tuple(1));
    for (std::size_t index = 0; index < kernel.statements.size(); ++index) {
        const Statement& statement = kernel.statements[index];
        for (std::size_t access = 0; access < statement.accesses.size(); ++access)
            if (statement.accesses[access].array == array && statement.unsupportedReason.empty() &&
                !excludedAccesses.contains({index, access}))
                subscripts = subscripts.unite(keepLeadingDimensions(
                    (*statement.domain).apply(*statement.accesses[access].accessRelation), 1));
    }
    return callIsl(isl_set_remove_divs, subscripts).coalesce();
}

} // namespace

void restrictToObjectBounds(Kernel& kernel, const std::map<std::size_t, ObjectExtent>& extents) {
    isl::set context = *kernel.context;
    for (Statement& statement : kernel.statements)
        for (std::size_t index = 0; index < statement.accesses.size(); ++index) {
            const Access& access = statement.accesses[index];
            const auto extent = extents.find(access.array);
            if (extent == extents.end() || !statement.unsupportedReason.empty())
                continue;
            const isl::set elements =
                computeMustAccess(kernel, statement, index).range().intersect_params(context);
            const isl::set outOfBoundsSet =
                findOutOfBounds(kernel.arrays[access.array], elements, extent->second);
            if (outOfBoundsSet.is_empty())
                continue;
            if (elements.params().is_subset(outOfBoundsSet.params())) {
                statement.unsupportedReason =
                    describeOverrun(kernel, access, outOfBoundsSet, extent->second);
                statement.body.reset();
            } else {
                context = context.subtract(outOfBoundsSet.params()).coalesce();
            }
        }
    if (context.is_equal(*kernel.context))
        return;
    kernel.context = context;
    for (Statement& statement : kernel.statements)
        statement.domain = (*statement.domain).intersect_params(context).coalesce();
}

void extendIndirectRanges(Kernel& kernel,
                          const std::set<std::pair<std::size_t, std::size_t>>& accesses) {
    for (const auto& [statement, index] : accesses) {
        Access& access = kernel.statements[statement].accesses[index];
        if (!isWritten(kernel, access.array))
            continue;
        isl::set reachedSubscripts = collectFirstSubscripts(kernel, access.array, accesses);
        const std::optional<Affine>& size = kernel.arrays[access.array].sizes.front();
        const isl::pw_aff subscript = makeCoordinateAff(reachedSubscripts.space(), 0);
        if (size)
            reachedSubscripts = reachedSubscripts.subtract(
                subscript.ge_set(makeConstantAff(reachedSubscripts.space(), 0))
                    .intersect(subscript.lt_set(
                        isl::pw_aff(**size).insert_domain(reachedSubscripts.space()))));
        if (reachedSubscripts.is_empty())
            continue;
        const isl::map elements = *access.accessRelation;
        const isl::set rows = callIsl(isl_set_add_dims, reachedSubscripts, isl_dim_set,
                                      elements.range_tuple_dim() - 1);
        access.accessRelation =
            elements
                .unite(
                    callIsl(isl_map_eliminate, elements, isl_dim_out, 0, 1).intersect_range(rows))
                .coalesce();
    }
}

} // namespace lw
