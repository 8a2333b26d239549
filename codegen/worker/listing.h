// Human-readable compiler output for generated C. Each output line is
//
//     LOOP <tab> LINES <tab> TEXT
//
// LOOP numbers the innermost loop that contains TEXT; it is empty outside loops, and in loops that
// contain others. LINES are the C line numbers, through all inlined calls, separated by spaces.
#pragma once

#include <string>

namespace lw {

/// Throw std::runtime_error.
std::string generateIrListing(const std::string& source);
std::string generateAssemblyListing(const std::string& source);

} // namespace lw
