// Finds the last write before an access. isl can compute this from a schedule tree too, but then
// converts the whole tree for every access, which dominates the run time.
#pragma once

#include "model/kernel/schedule.h"
#include "model/polyhedral/isl_tools.h"

#include <map>

namespace lw {

class LastWriteAnalysis {
public:
    /// A relation on iterations for each scheduled statement index.
    using RelationsByStatement = std::map<std::size_t, isl::map>;

    /// `writes` map iterations to the written elements.
    LastWriteAnalysis(const Schedule& nest, const RelationsByStatement& writes);

    /// For `accessRelation` (iteration -> elements), returns for each writer: its iteration -> the
    /// iterations whose last write it is.
    RelationsByStatement findReachingWrites(std::size_t scheduledStatement,
                                            const isl::map& accessRelation) const;

private:
    /// A top-level statement or loop that contains writes.
    struct TopLevelNest {
        ScheduleNode node;
        RelationsByStatement writes; ///< [induction variables -> iteration] -> elements
        std::string cacheKey;        ///< Equal for nests that differ only in position.
    };

    /// An access, as [induction variables -> iteration] -> elements.
    struct InternedAccess {
        isl::map accessRelation;
        std::string relationId; ///< Empty if the relation is empty.
    };

    struct FlowResult {
        RelationsByStatement reachingWrites; ///< Indexed from the start of the nest.
        InternedAccess unresolvedAccess;
    };

    static InternedAccess internAccess(const isl::map& accessRelation);
    FlowResult computeFlow(const TopLevelNest& topLevelNest, std::size_t scheduledStatement,
                           const isl::map& sinkAccess) const;

    const Schedule& nest_;
    /// By scheduled statement: [induction variables -> iteration] -> iteration
    std::vector<isl::map> executionMaps_;
    std::vector<TopLevelNest> topLevelNests_;
};

} // namespace lw
