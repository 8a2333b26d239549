// The generated C as LLVM IR or assembly, compiled just as it is for timing.
#pragma once

#include "model/formats/common/read_options.h"

namespace lw {

enum class ListingKind : std::uint8_t { Ir, Assembly };

struct Listing {
    std::string text;
    /// For each line: the index of the scheduled statement that it comes from, and the id of its
    /// loop if that loop is innermost.
    std::vector<std::optional<std::size_t>> scheduledStatements;
    std::vector<std::optional<int>> innermostLoopIds;
};

/// Throws InputError, LimitExceeded or Cancelled.
Listing generateListing(const Variant& variant, ListingKind kind, const ToolRunner& runTool,
                        const std::stop_token& stopToken = {});

} // namespace lw
