#include "model/formats/openscop/tile_iterators.h"

#include <algorithm>
#include <numeric>

namespace lw::openscop {
namespace {

/// Whether `lower` and `upper` are `e - size * x >= 0` and `-e + size * x + size - 1 >= 0`.
bool areTileBounds(const ConstraintRow& lower, const ConstraintRow& upper, long size) {
    long constantSum = 0;
    return lower.front() == 1 && upper.front() == 1 &&
           !__builtin_add_overflow(lower.back(), upper.back(), &constantSum) &&
           constantSum == size - 1 &&
           std::equal(lower.begin() + 1, lower.end() - 1, upper.begin() + 1,
                      [](long lhs, long rhs) { return lhs == -rhs; });
}

/// Returns each floor(e / size) that a pair of rows equates with `iterator`. The rows are read as
/// written, because isl would simplify the index of a domain's only tile to 0.
std::vector<isl::aff> findWrittenDefinitions(const MatrixRelation& matrices, std::size_t iterator,
                                             const isl::space& space) {
    const ConstraintMatrix& part = matrices.parts.front();
    std::vector<isl::aff> definitions;
    for (const ConstraintRow& row : part.rows) {
        const long size = -row[1 + iterator];
        const auto iterators = std::span(row).subspan(1, matrices.outputCount);
        const auto locals = std::span(row).subspan(1 + matrices.outputCount, part.localCount);
        // A loop with one iteration is not a tile loop.
        const bool isSingleIteration =
            size == 1 && std::ranges::count(iterators, 0) == std::ssize(iterators) - 1;
        if (size <= 0 || isSingleIteration || !std::ranges::all_of(locals, std::logical_not()) ||
            std::ranges::none_of(part.rows, [&](const ConstraintRow& otherRow) {
                return areTileBounds(row, otherRow, size);
            }))
            continue;
        isl::aff numerator = makeConstantAff(space, row.back());
        for (std::size_t index = 0; index < matrices.outputCount; ++index)
            numerator = callIsl(isl_aff_set_coefficient_val, numerator, isl_dim_in, index,
                                makeIslValue(index == iterator ? 0 : iterators[index]));
        for (std::size_t index = 0; index < matrices.parameterCount; ++index)
            numerator =
                callIsl(isl_aff_set_coefficient_val, numerator, isl_dim_param, index,
                        makeIslValue(row[1 + matrices.outputCount + part.localCount + index]));
        definitions.push_back(numerator.scale_down(size).floor());
    }
    return definitions;
}

/// Finds tile loops that count 0, 32, 64, and those whose bounds have been rewritten.
std::vector<isl::aff> solveForDefinitions(const isl::set& domain, std::size_t position) {
    const isl::map coordinate =
        makeCoordinateAff(domain.space(), position).as_map().intersect_domain(domain);
    const isl::map othersToCoordinate =
        callIsl(isl_map_eliminate, coordinate, isl_dim_in, position, 1);
    std::vector<isl::aff> definitions;
    if (othersToCoordinate.is_single_valued())
        othersToCoordinate.as_pw_multi_aff().foreach_piece(
            [&](const isl::set&, const isl::multi_aff& value) {
                if (involvesFloor(value.at(0)))
                    definitions.push_back(value.at(0));
            });
    return definitions;
}

/// Substitutes the first of `definitions` that holds on the whole domain for the iterator at
/// `position`. Returns false if none does.
bool substituteIterator(ReducedDomain& reduced, std::size_t position,
                        const std::vector<isl::aff>& definitions) {
    const isl::space space = reduced.domain.space();
    for (const isl::aff& definition : definitions) {
        if (involvesCoordinate(definition, position) ||
            !reduced.domain.is_subset(definition.eq_set(makeCoordinateAff(space, position))))
            continue;
        const isl::multi_aff substitution = callIsl(
            isl_multi_aff_drop_dims,
            space.identity_multi_aff_on_domain().set_at(static_cast<int>(position), definition),
            isl_dim_in, position, 1);
        reduced.domain = reduced.domain.preimage(substitution);
        reduced.expansion = reduced.expansion.pullback(substitution);
        reduced.keptIterators.erase(reduced.keptIterators.begin() + static_cast<long>(position));
        return true;
    }
    return false;
}

} // namespace

ReducedDomain eliminateTileIterators(const isl::set& domain, const MatrixRelation& matrices,
                                     const std::vector<bool>& isReferenced) {
    ReducedDomain reduced{domain, domain.space().identity_multi_aff_on_domain(),
                          std::vector<std::size_t>(isReferenced.size())};
    std::ranges::iota(reduced.keptIterators, std::size_t{0});
    for (std::size_t iterator = 0, position = 0; iterator < isReferenced.size(); ++iterator) {
        if (!isReferenced[iterator]) {
            std::vector<isl::aff> definitions =
                findWrittenDefinitions(matrices, iterator, domain.space());
            for (isl::aff& definition : definitions)
                definition = definition.pullback(reduced.expansion);
            if (substituteIterator(reduced, position, definitions) ||
                substituteIterator(reduced, position,
                                   solveForDefinitions(reduced.domain, position)))
                continue;
        }
        ++position;
    }
    if (reduced.keptIterators.size() < isReferenced.size())
        if (const isl::set withoutFloors = callIsl(isl_set_remove_divs, reduced.domain);
            withoutFloors.is_subset(reduced.domain))
            reduced.domain = withoutFloors;
    return reduced;
}

} // namespace lw::openscop
