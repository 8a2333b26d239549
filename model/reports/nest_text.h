// The loop ranges, index functions and guards that the nest displays. Together they are exact: a
// statement runs for those values of its iterators whose loop indices lie in the ranges, and for
// which its guard holds.
#pragma once

#include "model/kernel/kernel.h"
#include "model/reports/loop_range.h"

namespace lw {

/// Formats the nodes of a schedule, which must be visited in program order.
class NestTextBuilder {
public:
    explicit NestTextBuilder(const Variant& variant) : variant_(variant) {}

    struct LoopText {
        std::string name; ///< Differs from the names of the enclosing loops.
        LoopRange range;
    };

    struct StatementText {
        /// Each loop index that is not the iterator of the same name, unless `guard` determines it.
        std::string indexFunctions;
        /// A C condition on the iterators, and on the indices of tile loops and of loops that the
        /// statement was sunk into. Empty if the statement runs in every iteration.
        std::string guard;
    };

    const LoopText& enterLoop(ScheduleNode loop);
    StatementText formatStatement(std::size_t scheduledIndex) const;

private:
    std::string chooseLoopName(ScheduleNode loop) const;
    std::vector<bool> findGuardVariables(const ScheduledStatement& scheduledStatement) const;
    std::string formatGuard(const ScheduledStatement& scheduledStatement,
                            const std::vector<bool>& isGuardVariable) const;

    const Variant& variant_;
    std::vector<LoopText> enclosingLoops_;
};

} // namespace lw
