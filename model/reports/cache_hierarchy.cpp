#include "model/reports/cache_hierarchy.h"

#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace lw {

std::size_t CacheHierarchy::findFittingLevel(double bytes) const {
    const auto hasCapacity = [&](CacheLevel cache) {
        return bytes <= static_cast<double>(cache.capacityBytes);
    };
    return std::ranges::find_if(levels, hasCapacity) - levels.begin();
}

std::string CacheHierarchy::getLevelName(std::size_t level) const {
    return level < levels.size() ? 'L' + std::to_string(level + 1) : "memory";
}

std::string formatBytes(double bytes) {
    constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    std::size_t unitIndex = 0;
    for (; bytes >= 999.5 && unitIndex + 1 < units.size(); ++unitIndex)
        bytes /= 1024;
    return fmt::format("{:.{}g} {}", bytes, bytes < 99.5 || bytes >= 999.5 ? 2 : 3,
                       units[unitIndex]);
}

std::string formatCount(double count) {
    constexpr double maxPrefixedCount = 999e18;
    if (count >= maxPrefixedCount)
        return fmt::format("{:.2g}", count);
    return std::string(trimWhitespace(formatWithSiPrefix(std::round(count), "")));
}

} // namespace lw
