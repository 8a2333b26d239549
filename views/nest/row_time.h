#pragma once

#include <optional>

namespace lw {

struct TimeShare {
    double seconds = 0;
    double fraction = 0; ///< Of the whole kernel's time under the same schedule.
};

/// The time of one row of the nest, including the rows inside it. Unknown values are nullopt.
struct RowTime {
    std::optional<TimeShare> original; ///< Of the row's statements, under the original schedule.
    std::optional<TimeShare> current;
};

} // namespace lw
