// Writes a schedule in the subset of OpenScop that Pluto and CLooG both accept: convex domains, no
// local dimensions, and one affine equality for each scattering dimension. Each floor becomes a
// leading iterator of the domain (the inverse of tile_iterators.h), and each convex set of
// iterations a statement of its own.
#pragma once

#include "model/formats/openscop/statement_reader.h"

namespace lw::openscop {

/// What is written for a statement of the kernel, apart from its domain and its scattering.
struct StatementTemplate {
    std::vector<std::string> iteratorNames;
    std::vector<ScopAccess> accesses;
    std::vector<Extension> extensions; ///< The iterator lists of its bodies are replaced.
};

/// Replaces the statements of `scop`, and the extensions that describe their scattering.
/// `templates` has one entry for each statement of the kernel. Call it within a budget.
void writeScattering(Scop& scop, const Variant& variant,
                     const std::vector<StatementTemplate>& templates);

} // namespace lw::openscop
