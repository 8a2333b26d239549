// The relative position of two scheduled statements, for analyses that query every pair.
#pragma once

#include "model/kernel/kernel.h"

namespace lw {

/// Returns, for each statement, the indices of its scheduled statements.
std::vector<std::vector<std::size_t>> groupByStatement(const Variant& variant);

/// Returns, for each statement, whether any of its instances run in `node`.
std::vector<bool> getStatementMask(const Variant& variant, ScheduleNode node);

/// Whether the placement runs only some of its statement's iterations.
bool hasPartialDomain(const Variant& variant, std::size_t scheduledStatement);

/// Not thread-safe.
class ScheduleIndex {
public:
    /// `variant` must outlive the index.
    explicit ScheduleIndex(const Variant& variant);

    const std::vector<std::size_t>& getScheduledIndices(std::size_t statement) const {
        return indicesByStatement_[statement];
    }

    /// Returns the first scheduled statement of the loop at `depth` around `scheduledStatement`.
    std::size_t getLoopBegin(std::size_t scheduledStatement, std::size_t depth) const;

    std::size_t getCommonDepth(std::size_t lhs, std::size_t rhs) const;

    /// Equal keys, even from different schedules, mean that `lhs` and `rhs` share loops with the
    /// same schedule functions and, if `includesInstances`, run the same instances.
    std::string makePairKey(std::size_t lhs, std::size_t rhs, bool includesInstances) const;

    /// Like makePairKey for all scheduled statements of two statements, including their textual
    /// order.
    std::string makeStatementPairKey(std::size_t lhs, std::size_t rhs,
                                     bool includesInstances) const;

private:
    struct InternedKeys {
        std::string instances;                 ///< Empty for the whole domain.
        std::vector<std::string> loopPrefixes; ///< For the outermost 0, 1, 2, ... loops.
    };

    const InternedKeys& getInternedKeys(std::size_t scheduledStatement) const;

    const Variant& variant_;
    std::vector<std::vector<std::size_t>> indicesByStatement_;
    std::vector<std::vector<std::size_t>> loopBegins_;
    mutable std::vector<InternedKeys> internedKeys_;
};

} // namespace lw
