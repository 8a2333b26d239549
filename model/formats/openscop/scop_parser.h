// Parses OpenScop, and ScopLib, its predecessor, whose files also end in .scop.
#pragma once

#include "model/formats/openscop/text_cursor.h"

namespace lw::openscop {

inline constexpr std::size_t maxConstraintRows = 10'000;
inline constexpr std::size_t maxUnionParts = 1000;

/// Whether a line of `text` starts a SCoP in either syntax.
bool containsScop(std::string_view text);

/// Returns at least one SCoP. Throws InputError or LimitExceeded, with the line.
std::vector<Scop> parseScops(std::string_view text);

/// Reads `rowCount` lines of `columnCount` integers.
std::vector<ConstraintRow> readConstraintRows(TextCursor& cursor, std::size_t rowCount,
                                              std::size_t columnCount);

} // namespace lw::openscop
