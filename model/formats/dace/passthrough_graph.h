// An opaque statement as a nested SDFG: its subgraph with the names of the source file, and the
// data and symbols that the new loops must pass in for those names.
#pragma once

#include "model/formats/common/edited_graph.h"
#include "model/formats/dace/scope.h"

namespace lw::dace {

/// Its expressions refer to the variables of the lowered routine.
struct PassthroughGraph {
    struct Connector {
        std::string name;
        Expression firstElement;
        std::size_t fixedSubscriptCount = 0; ///< Leading subscripts that do not vary.
        bool isWritten = false;
        bool isEntireVariable = false; ///< Its descriptor is that of the whole variable.
    };

    Json graph;
    std::vector<Connector> connectors;
    std::map<std::string, Expression> symbols;
};

class PassthroughGraphBuilder {
public:
    /// Reads `source` again, and extracts the subgraphs that were not lifted.
    PassthroughGraphBuilder(const Json& source, const EditedGraph& graph);

    const ReadContext& getSourceContext() const { return context_; }

    /// Throws LimitExceeded if the subgraph of `opaqueStmt` cannot run inside the new loops.
    PassthroughGraph buildGraph(const Stmt& opaqueStmt, const std::string& name) const;

private:
    bool isLocalTemporary(const PassthroughRegion& region, const OpaqueSubgraph& subgraph,
                          const std::string& name) const;
    void addData(const PassthroughRegion& region, const OpaqueSubgraph& subgraph,
                 PassthroughGraph& passthroughGraph) const;
    void addSymbols(const PassthroughRegion& region, const OpaqueSubgraph& subgraph,
                    PassthroughGraph& passthroughGraph) const;

    const LoweredRoutine& loweredRoutine_;
    const StrideTable& strides_;
    ReadContext context_;
};

} // namespace lw::dace
