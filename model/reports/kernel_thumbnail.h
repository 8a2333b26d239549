// The data of a thumbnail: the shape of a loop nest, and a few of its iterations and dependences.
#pragma once

#include "model/kernel/kernel.h"

namespace lw {

struct KernelThumbnail {
    struct Row {
        std::size_t depth = 0;
        std::string text; ///< The loop's name, or the array that the statement writes.
        bool isLoop = false;
        bool isIndependent = false;
        std::size_t statement = 0;
        bool operator==(const Row&) const = default;
    };

    /// All iterations at one position. Coordinates start at 0.
    struct Point {
        long x = 0;
        long y = 0;
        std::set<std::size_t> statements;
        bool operator==(const Point&) const = default;
    };

    std::vector<Row> rows;
    std::vector<Point> points;
    std::set<std::pair<std::size_t, std::size_t>> arrows; ///< Indices of the source and the target.
    bool operator==(const KernelThumbnail&) const = default;
};

/// Plots the two loops of the deepest statement that show the most structure. Throws InputError or
/// LimitExceeded.
KernelThumbnail computeKernelThumbnail(const Variant& variant);

} // namespace lw
