// Pluto tiles a statement by adding iterators to its domain. Eliminating them restores the original
// statement, and leaves the tiling in the schedule alone:
//
//     { [t, i] : 0 <= i < n and 32t <= i <= 32t + 31 }        { [i] : 0 <= i < n }
//     { [t, i] -> [t, i] }                               =>   { [i] -> [floor(i / 32), i] }
#pragma once

#include "model/formats/openscop/scop.h"
#include "model/polyhedral/isl_tools.h"

namespace lw::openscop {

struct ReducedDomain {
    isl::set domain;                        ///< Over the kept iterators.
    isl::multi_aff expansion;               ///< kept iterators -> all iterators
    std::vector<std::size_t> keptIterators; ///< Indices among all iterators, ascending.
};

/// Eliminates each iterator that is not `isReferenced` and is a tile index of the others. `domain`
/// must be a subset of `matrices`.
ReducedDomain eliminateTileIterators(const isl::set& domain, const MatrixRelation& matrices,
                                     const std::vector<bool>& isReferenced);

} // namespace lw::openscop
