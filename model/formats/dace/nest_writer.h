// Writes a PreparedNest: maps and tasklets into states, and the rest as blocks. The body of a map
// that needs blocks becomes a nested SDFG.
#pragma once

#include "model/formats/dace/declarations.h"
#include "model/formats/dace/state_builder.h"

namespace lw::dace {

/// What all SDFGs of one part share.
struct NestContext {
    SourceGraph& graph;
    const PreparedNest& nest;
    SymbolTable symbols{graph};
    FootprintAnalysis footprints{nest};
};

/// A tasklet, a map or a nested SDFG that is not yet connected to its data.
struct DataflowUnit {
    struct Port {
        std::size_t variable = 0;
        std::string connector;
        Json memlet;
    };

    std::size_t entry = 0;
    std::size_t exit = 0;
    std::vector<Port> inputs;
    std::vector<Port> outputs;
};

/// Blocks that run from the first to `lastBlock`.
struct BlockSequence {
    Json blocks = Json::array();
    Json edges = Json::array();
    std::size_t lastBlock = 0;
};

/// Adds `stmt`, which must be dataflow, to `scope`.
DataflowUnit writeUnit(NestContext& context, DataTable& data, StateBuilder& state, MapNodes scope,
                       const Stmt& stmt);

/// Adds one nested SDFG with `stmts` to `scope`. It declares `localVariables` itself.
DataflowUnit writeNestedGraph(NestContext& context, DataTable& data, StateBuilder& state,
                              MapNodes scope, std::span<const Stmt> stmts,
                              const std::set<std::size_t>& localVariables);

/// Adds `stmts`, which must be dataflow, to the top level of an empty `state`.
void writeDataflow(NestContext& context, DataTable& data, StateBuilder& state,
                   std::span<const Stmt> stmts);

BlockSequence writeBlocks(NestContext& context, DataTable& data, std::span<const Stmt> stmts);

/// Adds a tasklet for `assignment` to `scope`.
DataflowUnit writeTasklet(NestContext& context, DataTable& data, StateBuilder& state,
                          MapNodes scope, const Stmt& assignment);

/// The label of the first tasklet that has its name from the file, or else that of the last one.
std::string getTaskletLabel(const ExportContext& context, std::span<const Stmt> stmts);
std::string getTaskletLabel(const ExportContext& context, const Stmt& stmt);

/// Adds the subgraph of the opaque `stmt` to the top level of an empty `state`, as a nested SDFG.
void writeOpaqueStmt(NestContext& context, DataTable& data, StateBuilder& state, const Stmt& stmt);

} // namespace lw::dace
