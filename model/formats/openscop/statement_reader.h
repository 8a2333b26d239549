// Converts the relations of one statement to isl, over the iterators that are not tile indices.
#pragma once

#include "model/formats/openscop/extensions.h"
#include "model/polyhedral/isl_tools.h"

namespace lw::openscop {

struct ScopAccess {
    RelationType type = RelationType::Read;
    long arrayIdentifier = 0;
    Relation relation; ///< iteration -> element
};

struct ConvertedStatement {
    std::vector<std::string> iteratorNames; ///< As in the file; empty where it has none.
    isl::set domain;
    std::optional<isl::map> times; ///< iteration -> time
    std::vector<ScopAccess> accesses;
    std::optional<std::string> bodyText;
    /// The scattering gives no time to some points of the file's domain, which `domain` omits.
    bool hasPartialScattering = false;
};

/// Throws InputError, with the line, if the relations disagree or the domain is unbounded.
ConvertedStatement convertStatement(const ScopStatement& statement, const isl::set& context);

/// Whether `lhs` and `rhs` are disjoint sets of iterations of the same code.
bool arePartsOfOneStatement(const ConvertedStatement& lhs, const ConvertedStatement& rhs);

} // namespace lw::openscop
