// The new code of one edited part, rewritten so that each Stmt has a direct form in DaCe.
#pragma once

#include "model/formats/dace/passthrough_graph.h"

namespace lw::dace {

class SourceGraph;

/// An assignment `target = lambda(target, operand)`.
struct Update {
    std::string lambda;
    Expression operand;
};

std::optional<Update> matchUpdate(const Stmt& assignment);

/// - Loop bounds are symbolic, and a branch tests only symbols or one new scalar.
/// - An assignment to one of `symbols` belongs on an edge between blocks.
/// - An assignment with `isReduction` is an Update that an enclosing map needs as write-conflict
/// resolution.
struct PreparedNest {
    std::vector<Stmt> body;
    std::set<std::size_t> symbols; ///< The variables that are not data.
    // Loops are identified by their induction variables.
    std::set<std::size_t> maps;
    std::set<std::size_t> reductionMaps;
    std::set<std::size_t> copies; ///< Maps that copy a box, never empty, to or from a pack.
    std::map<std::size_t, std::set<std::size_t>> localVariables;
    std::set<std::size_t> topLevelVariables; ///< Temporaries that no other part uses.
    /// By the sourceLocation of their opaque Stmts.
    std::map<std::string, PassthroughGraph> passthroughGraphs;

    /// Whether `index` can be written in a range.
    bool isSymbolic(const Expression& index) const;
    bool hasSymbolicSubscripts(const Expression& element) const;
    /// Whether `stmt` can be written inside a state.
    bool isDataflow(const Stmt& stmt) const;
};

/// May add variables to the routine of `graph`.
PreparedNest prepareNest(SourceGraph& graph, std::size_t partIndex);

} // namespace lw::dace
