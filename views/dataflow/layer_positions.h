// Horizontal coordinate assignment for a graph whose edges join adjacent layers. Graphviz is given
// sizes, never text.
#pragma once

#include <cstddef>
#include <vector>

namespace lw {

struct LayeredGraph {
    struct Vertex {
        std::size_t layer = 0;
        double width = 0;
        // Ports whose order is fixed.
        std::size_t inputPortCount = 0;
        std::size_t outputPortCount = 0;
    };
    struct Edge {
        std::size_t upperVertex = 0;
        std::size_t lowerVertex = 0;
        // A port index is ignored unless it is less than the port count of its vertex.
        std::size_t outputPort = 0;
        std::size_t inputPort = 0;
    };
    std::vector<Vertex> vertices;
    std::vector<Edge> edges;
};

/// Returns the centre of each vertex, with no overlap in any layer. Uses `dot`, unless the graph is
/// trivial or too large for it. Thread-safe. Throws std::runtime_error if Graphviz fails.
std::vector<double> computeVertexPositions(const LayeredGraph& graph);

/// Moves the `centers` of `vertices` as little as possible so that their `widths` do not overlap.
void removeOverlaps(std::vector<std::size_t> vertices, const std::vector<double>& widths,
                    std::vector<double>& centers);

} // namespace lw
