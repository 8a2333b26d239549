#include "model/kernel/schedule_export.h"

#include <algorithm>

namespace lw {
namespace {

/// Returns, for each scheduled statement and depth, its index among the siblings at that depth.
std::vector<std::vector<long>> computeSiblingPositions(const Schedule& schedule) {
    std::vector<std::vector<long>> positions;
    std::vector<long> currentPositions{-1};
    for (const ScheduledStatement& scheduledStatement : schedule.scheduledStatements) {
        currentPositions.resize(scheduledStatement.sharedDepth + 1);
        ++currentPositions.back();
        currentPositions.resize(scheduledStatement.loopDimensions.size() + 1, 0);
        positions.push_back(currentPositions);
    }
    return positions;
}

class ScheduleTreeBuilder {
public:
    ScheduleTreeBuilder(const Schedule& schedule, const BandDecorator& decorator)
        : schedule_(schedule), decorator_(decorator) {}

    isl::schedule build() const {
        const isl::union_set allInstances =
            collectInstances({0, schedule_.scheduledStatements.size(), 0});
        const isl::schedule_node leaf = isl::schedule::from_domain(allInstances).root().child(0);
        return insertSiblings(leaf, getTopLevelNodes(schedule_)).schedule();
    }

private:
    isl::union_set collectInstances(ScheduleNode node) const {
        isl::union_set instances = isl::union_set::empty(getIslContext());
        for (std::size_t index = node.begin; index < node.end; ++index)
            instances = instances.unite(callIsl(isl_set_set_tuple_id,
                                                *schedule_.scheduledStatements[index].instances,
                                                makeScheduledStatementId(index)));
        return instances;
    }

    /// These two return the topmost node that they insert at the position of `leaf`.
    isl::schedule_node insertSiblings(const isl::schedule_node& leaf,
                                      const std::vector<ScheduleNode>& siblings) const {
        if (siblings.size() <= 1)
            return siblings.empty() ? leaf : insertNode(leaf, siblings.front());
        isl::union_set_list filters(getIslContext(), static_cast<int>(siblings.size()));
        for (const ScheduleNode sibling : siblings)
            filters = filters.add(collectInstances(sibling));
        isl::schedule_node sequence = leaf.insert_sequence(filters);
        for (int index = 0; const ScheduleNode sibling : siblings)
            sequence = insertNode(sequence.child(index++).child(0), sibling).ancestor(2);
        return sequence;
    }

    isl::schedule_node insertNode(const isl::schedule_node& leaf, ScheduleNode node) const {
        if (!isLoop(schedule_, node))
            return leaf;
        isl::union_pw_aff inductionVariable;
        for (std::size_t index = node.begin; index < node.end; ++index) {
            const isl::aff scheduleFunction = callIsl(
                isl_aff_set_tuple_id,
                *schedule_.scheduledStatements[index].loopDimensions[node.depth].scheduleFunction,
                isl_dim_in, makeScheduledStatementId(index));
            inductionVariable = inductionVariable.is_null()
                                    ? isl::union_pw_aff(scheduleFunction)
                                    : inductionVariable.union_add(scheduleFunction);
        }
        isl::schedule_node band =
            leaf.insert_partial_schedule(isl::multi_union_pw_aff(inductionVariable));
        const int treeDepth = static_cast<int>(band.tree_depth());
        if (decorator_)
            band = decorator_(band.as<isl::schedule_node_band>(), node);
        band = insertSiblings(band.child(0), getChildren(schedule_, node)).parent();
        return band.ancestor(static_cast<int>(band.tree_depth()) - treeDepth);
    }

    const Schedule& schedule_;
    const BandDecorator& decorator_;
};

} // namespace

isl::multi_aff getInductionVariables(const ScheduledStatement& scheduledStatement,
                                     std::size_t depth) {
    std::vector<isl::aff> inductionVariables;
    inductionVariables.reserve(depth);
    for (std::size_t index = 0; index < depth; ++index)
        inductionVariables.push_back(*scheduledStatement.loopDimensions[index].scheduleFunction);
    return makeMultiAff((*scheduledStatement.instances).space(), inductionVariables);
}

isl::set computeInductionVariableValues(const Schedule& schedule, ScheduleNode loop) {
    isl::set values;
    for (std::size_t index = loop.begin; index < loop.end; ++index) {
        const ScheduledStatement& scheduledStatement = schedule.scheduledStatements[index];
        const isl::set statementValues =
            (*scheduledStatement.instances)
                .apply(getInductionVariables(scheduledStatement, loop.depth + 1).as_map());
        values = values.is_null() ? statementValues : values.unite(statementValues);
    }
    return values.coalesce();
}

bool hasUniformWorkload(const Schedule& schedule, ScheduleNode loop) {
    for (std::size_t index = loop.begin; index < loop.end; ++index) {
        const ScheduledStatement& scheduledStatement = schedule.scheduledStatements[index];
        const isl::set inductionVariables =
            (*scheduledStatement.instances)
                .apply(getInductionVariables(scheduledStatement,
                                             scheduledStatement.loopDimensions.size())
                           .as_map());
        const isl::set innerValues =
            callIsl(isl_set_eliminate, inductionVariables, isl_dim_set, loop.depth, 1);
        const isl::set outerValues =
            callIsl(isl_set_eliminate, inductionVariables, isl_dim_set, loop.depth + 1,
                    scheduledStatement.loopDimensions.size() - loop.depth - 1);
        if (!innerValues.intersect(outerValues).is_subset(inductionVariables))
            return false;
    }
    return true;
}

std::vector<isl::multi_aff> computeTimeVectors(const Schedule& schedule) {
    const auto positions = computeSiblingPositions(schedule);
    std::vector<bool> hasSiblings;
    for (const std::vector<long>& statementPositions : positions) {
        hasSiblings.resize(std::max(hasSiblings.size(), statementPositions.size()));
        for (std::size_t depth = 0; depth < statementPositions.size(); ++depth)
            hasSiblings[depth] = hasSiblings[depth] || statementPositions[depth] > 0;
    }
    if (hasSiblings.size() == 1)
        hasSiblings[0] = true; // Polly needs at least one dimension.

    std::vector<isl::multi_aff> times;
    for (std::size_t index = 0; index < positions.size(); ++index) {
        const ScheduledStatement& scheduledStatement = schedule.scheduledStatements[index];
        const isl::space space = (*scheduledStatement.instances).space();
        const std::size_t loopCount = scheduledStatement.loopDimensions.size();
        std::vector<isl::aff> members;
        for (std::size_t depth = 0; depth < hasSiblings.size(); ++depth) {
            if (hasSiblings[depth])
                members.push_back(
                    makeConstantAff(space, depth <= loopCount ? positions[index][depth] : 0));
            if (depth + 1 < hasSiblings.size())
                members.push_back(depth < loopCount
                                      ? *scheduledStatement.loopDimensions[depth].scheduleFunction
                                      : makeConstantAff(space, 0));
        }
        times.push_back(makeMultiAff(space, members));
    }
    return times;
}

std::vector<isl::map> computeTimeRelations(const Variant& variant) {
    const std::vector<isl::multi_aff> times = computeTimeVectors(variant.schedule);
    std::vector<isl::map> relations(variant.kernel->statements.size());
    for (std::size_t index = 0; index < times.size(); ++index) {
        const ScheduledStatement& scheduledStatement = variant.schedule.scheduledStatements[index];
        const Set& domain = variant.kernel->statements[scheduledStatement.statement].domain;
        isl::map timeRelation = times[index].as_map();
        if (scheduledStatement.instances != domain)
            timeRelation =
                timeRelation.intersect_domain((*scheduledStatement.instances).gist(*domain));
        isl::map& relation = relations[scheduledStatement.statement];
        relation = relation.is_null() ? timeRelation : relation.unite(timeRelation);
    }
    return relations;
}

isl::id makeScheduledStatementId(std::size_t scheduledStatement) {
    return makeIslId('P' + std::to_string(scheduledStatement));
}

std::size_t parseScheduledStatementId(const isl::id& id) {
    return std::stoul(id.name().substr(1));
}

isl::schedule buildScheduleTree(const Schedule& schedule, const BandDecorator& decorator) {
    return ScheduleTreeBuilder(schedule, decorator).build();
}

} // namespace lw
