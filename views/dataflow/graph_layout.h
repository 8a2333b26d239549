// Layered layout of the contents of one scope, from top to bottom. Nodes and labels occupy
// alternate layers, and an edge has a dummy vertex in each layer that it crosses.
#pragma once

#include <QPolygonF>
#include <QRectF>

#include <optional>
#include <vector>

namespace lw {

/// Length of the straight segment at the end of each edge.
inline constexpr double arrowClearance = 8;

struct ScopeGraph {
    struct Node {
        QSizeF size;
        // Ports whose order is fixed.
        std::size_t inputPortCount = 0;
        std::size_t outputPortCount = 0;
    };
    struct Edge {
        std::optional<std::size_t> from; ///< None for the scope's entry.
        std::optional<std::size_t> to;   ///< None for its exit.
        // Port indices, counted from the left.
        std::size_t outputPort = 0;
        std::size_t inputPort = 0;
        QSizeF labelSize;
    };
    std::vector<Node> nodes;
    std::vector<Edge> edges;
};

struct ScopeLayout {
    struct Edge {
        /// From the upper end to the lower. The caller sets the x coordinates of the first and the
        /// last point when it positions the connectors.
        QPolygonF points;
        QRectF labelRect;
        bool isBackEdge = false; ///< The edge closes a cycle.
    };
    QSizeF size;
    std::vector<QRectF> nodes;
    std::vector<Edge> edges;
};

/// Thread-safe. Throws std::runtime_error if Graphviz fails.
ScopeLayout layOutScope(const ScopeGraph& scopeGraph);

} // namespace lw
