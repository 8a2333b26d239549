// The tiles that `pack` copies. Each is a box of constant size whose offset depends on the
// induction variables.
#pragma once

#include "model/kernel/kernel.h"
#include "model/polyhedral/isl_tools.h"

namespace lw {

struct Box {
    isl::multi_aff offset; ///< induction variables -> the lowest subscripts
    std::vector<long> sizes;
};

/// Returns a box around the range of `accessRelation` (induction variables -> elements), or nullopt
/// unless a box of at most `maxBytes` covers every iteration.
std::optional<Box> computeBoundingBox(const isl::map& accessRelation, ScalarType type,
                                      long maxBytes);

struct PackedTile {
    Pack pack;
    std::size_t scheduledStatement = 0; ///< The owner of `pack.access`, if that is set.
    Box box;
};

/// `variant` must have all its lanes expanded. Throws InputError if a tile has no bounding box, or
/// if the copy of a single read could become stale.
std::vector<PackedTile> computePackedTiles(const Variant& variant, ScheduleNode loop);

/// Throws InputError unless every pack of the schedule can be generated.
void checkPacks(const Variant& variant);

} // namespace lw
