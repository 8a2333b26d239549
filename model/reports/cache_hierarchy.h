#pragma once

#include <string>
#include <vector>

namespace lw {

struct CacheLevel {
    long capacityBytes = 0;
    long associativity = 8;
};

/// The data caches of one core, L1 first.
struct CacheHierarchy {
    long lineBytes = 64;
    std::vector<CacheLevel> levels;

    /// Returns the first level with a capacity of at least `bytes`, or levels.size() if there is
    /// none.
    std::size_t findFittingLevel(double bytes) const;

    /// "L1", "L2", ..., and "memory" for the level after the last.
    std::string getLevelName(std::size_t level) const;
};

/// Such as "48 KiB".
std::string formatBytes(double bytes);

/// Such as "453 M".
std::string formatCount(double count);

} // namespace lw
