// Index expressions in MLIR's affine syntax.
#pragma once

#include "model/expression/expression.h"

namespace lw {

struct AffineName {
    std::string text;
    bool isDimension = false; ///< Else it is a symbol.
};

/// Returns nullopt for a variable that an affine expression may not use.
using AffineNamer = std::function<std::optional<AffineName>(const Expression&)>;

/// Returns nullopt unless `index` is affine. Symbols are allowed as factors.
std::optional<std::string> formatAffineExpression(const Expression& index,
                                                  const AffineNamer& getName);

/// The constraints of an `affine_set`; nullopt unless `condition` is a conjunction of affine
/// comparisons.
std::optional<std::string> formatAffineConstraints(const Expression& condition,
                                                   const AffineNamer& getName);

} // namespace lw
