// Formats the elements of an SDFG, in any dialect, as readable labels.
#pragma once

#include "model/support/json_input.h"

namespace lw::dace_labels {

/// Removes `$`, and reduces `symbol($i, dtype=...)` and `SymExpr(main, approx)` to their first
/// argument.
std::string stripWrappers(std::string_view text);

/// Removes the type from each typed number: `3i64` becomes `3`, and `0.5f32` becomes `0.5`.
std::string stripTypeSuffixes(std::string_view text);

/// Formats the symbolic expression `value` plus `offset`, without the `$` prefixes and types of its
/// symbols.
std::string formatExpression(const Json& value, long offset = 0);

/// Such as "0:N:2", with the end excluded; or "i" for a single index.
std::string formatRange(const Json& value);

/// The first line is such as "A[i, 0:N]"; further lines give the memlet's other attributes.
std::vector<std::string> formatMemlet(const Json& attributes);

/// The condition and the assignments of an edge between blocks.
std::vector<std::string> formatTransition(const Json& attributes);

/// Such as "float64[N, M]".
std::string formatDescriptor(const Json& value);

std::string getCode(const Json& value);
std::vector<std::string> getCodeLines(const Json& value);

} // namespace lw::dace_labels
