// The readers for each kind of SDFG element. They throw Unsupported, which the state reader
// catches.
#pragma once

#include "model/formats/dace/state_graph.h"

#include <algorithm>

namespace lw::dace {

/// Reads the entire file into `context.routine`, and extracts `context.requestedSubgraphs`.
void readGraph(ReadContext& context, const Json& document);

/// The blocks of an SDFG.
StmtList readRegion(Scope& scope, const JsonField& region);
StmtList readState(Scope& scope, const JsonField& state);
/// Zeroes the data that the SDFG, state or map at `location` allocates with `setzero`.
StmtList readZeroing(Scope& scope, const std::string& location);
StmtList readTasklet(StateGraph& graph, std::size_t node);
StmtList readLibraryNode(StateGraph& graph, std::size_t node);

/// An opaque statement that may write all data that `subgraph` names and all symbols that it
/// assigns.
Stmt buildOpaqueStmt(Scope& scope, const OpaqueSubgraph& subgraph, const std::string& reason,
                     const std::string& sourceLocation);

/// `target = value`, through the memlet's conflict resolution if it has one.
Stmt buildStore(const ReadContext& context, const Memlet& memlet, const Expression& target,
                const Expression& value, const std::string& sourceLocation);

/// A loop nest over `shape`. `buildBody` is called with the induction variables.
StmtList buildLoopNest(Scope& scope, const std::vector<Polynomial>& shape,
                       const std::vector<std::string>& loopNames, const std::string& sourceLocation,
                       const std::function<StmtList(const std::vector<Expression>&)>& buildBody);

inline void appendStmts(StmtList& stmts, StmtList newStmts) {
    std::ranges::move(newStmts, std::back_inserter(stmts));
}

} // namespace lw::dace
