// The expressions in bounds, conditions and subsets, which are in SymEngine's syntax.
#pragma once

#include "model/expression/polynomial.h"

#include <functional>

namespace lw::daisytuner {

/// Returns nullopt for a name that is not a container.
using SymbolLookup = std::function<std::optional<Expression>(const std::string&)>;

/// Throws InputError, LimitExceeded or UnsupportedConstruct.
Expression parseSymbolic(const std::string& text, const SymbolLookup& lookUpSymbol);

/// Whether `rhs` is the condition that Daisytuner writes for the else branch of `lhs`.
bool isNegation(const Expression& lhs, const Expression& rhs);

/// Like isNegation, but also accepts `a < b` and `b <= a`, which are both false for NaN.
bool isNegationIgnoringNan(const Expression& lhs, const Expression& rhs);

/// What to add to `dividend` so that C's division by a positive `divisor` rounds down.
Expression buildFloorCorrection(const Expression& dividend, const Expression& divisor);

} // namespace lw::daisytuner
