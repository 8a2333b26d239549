// Shrinks tiles, register blocks and vectors so that a small window shows several of them:
//
//     tile i=32 j=256; vectorize j 16    is drawn as    tile i=4 j=8; vectorize j 4
//
// The scaled schedule is only drawn. It is a different schedule, so the caller must check that it
// violates the same dependences as the real one.
#pragma once

#include "model/reports/sample_window.h"

namespace lw {

/// How a schedule groups consecutive iterations, from the outermost kind to the innermost.
enum class GroupKind : std::uint8_t { Tile, RegisterBlock, Vector };

struct GroupSize {
    GroupKind kind = GroupKind::Tile;
    std::string iterator;
    long size = 0;      ///< In iterations. That of a register block includes its vector lanes.
    long drawnSize = 0; ///< Zero if `iterator` is not an axis.
    auto operator<=>(const GroupSize&) const = default;
};

/// Leaves `drawnSize` zero. A skewed tile counts for the innermost iterator that it involves.
std::vector<GroupSize> listGroupSizes(const Kernel& kernel,
                                      const ScheduledStatement& scheduledStatement);

/// Returns the groups of the statements that `window` draws, at their true sizes.
std::vector<GroupSize> collectGroupSizes(const Variant& variant, const SampleWindow& window);

/// Returns `sizes`, with drawn sizes that fit `window`.
std::vector<GroupSize> fitGroupSizes(std::vector<GroupSize> sizes, const Kernel& kernel,
                                     const SampleWindow& window);

bool isAnyGroupScaled(const std::vector<GroupSize>& sizes);

/// Returns `request`, with the extent and the parameters that it leaves open made large enough for
/// every level of `sizes`, once they are scaled. `window` is that of `request`.
SampleRequest enlargeForScaledGroups(SampleRequest request, const std::vector<GroupSize>& sizes,
                                     const Kernel& kernel, const SampleWindow& window);

/// Returns `request`, with the start values and the parameters that it leaves open chosen so that
/// the window contains a boundary between two groups of their true size.
SampleRequest moveToGroupBoundary(SampleRequest request, const std::vector<GroupSize>& sizes,
                                  const Kernel& kernel, const SampleWindow& window);

/// Returns the schedule of `variant` with the drawn sizes. Call it within a budget.
Schedule scaleSchedule(const Variant& variant, const SampleWindow& window,
                       const std::vector<GroupSize>& sizes);

/// Such as "tile of i=32, j=32 (drawn as 4, 4)". Empty if `sizes` has no group of `kind`.
std::string describeGroups(const std::vector<GroupSize>& sizes, GroupKind kind);

} // namespace lw
