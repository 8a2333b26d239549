// Memlet propagation: the elements of each variable that lowered code reads and writes.
#pragma once

#include "model/expression/polynomial.h"
#include "model/formats/dace/prepared_nest.h"

#include <span>

namespace lw::dace {

/// A bound that is not known is that of the whole dimension.
struct Interval {
    std::optional<Polynomial> first;
    std::optional<Polynomial> last;
};

struct Footprint {
    std::vector<Interval> box;        ///< One for each subscript.
    std::optional<Polynomial> volume; ///< The number of accesses, if it is known.
    std::string conflictResolution;   ///< Set if all accesses are updates with this lambda.

    void unite(const Footprint& other);
};

/// Keyed by the variable, and by whether it is written.
using FootprintTable = std::map<std::pair<std::size_t, bool>, Footprint>;

class FootprintAnalysis {
public:
    explicit FootprintAnalysis(const PreparedNest& nest) : nest_(nest) {}

    /// If a subscript is not symbolic, the footprint is the whole variable.
    Footprint computeElementFootprint(const Expression& element) const;

    /// It omits symbols, and the variables that are local to the loops of `stmt`.
    const FootprintTable& getFootprints(const Stmt& stmt);
    FootprintTable computeFootprints(std::span<const Stmt> stmts);

private:
    void addReads(const Expression& expression, FootprintTable& table) const;
    FootprintTable computeStmtFootprints(const Stmt& stmt);

    const PreparedNest& nest_;
    std::map<const Stmt*, FootprintTable> cache_;
};

} // namespace lw::dace
