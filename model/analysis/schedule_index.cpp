#include "model/analysis/schedule_index.h"

#include "model/polyhedral/string_interning.h"

#include <algorithm>

namespace lw {

std::vector<std::vector<std::size_t>> groupByStatement(const Variant& variant) {
    std::vector<std::vector<std::size_t>> indicesByStatement(variant.kernel->statements.size());
    for (std::size_t index = 0; index < variant.schedule.scheduledStatements.size(); ++index)
        indicesByStatement[variant.schedule.scheduledStatements[index].statement].push_back(index);
    return indicesByStatement;
}

std::vector<bool> getStatementMask(const Variant& variant, ScheduleNode node) {
    std::vector<bool> isInside(variant.kernel->statements.size());
    for (std::size_t index = node.begin; index < node.end; ++index)
        isInside[variant.schedule.scheduledStatements[index].statement] = true;
    return isInside;
}

bool hasPartialDomain(const Variant& variant, std::size_t scheduledStatement) {
    const ScheduledStatement& entry = variant.schedule.scheduledStatements[scheduledStatement];
    return entry.instances != variant.kernel->statements[entry.statement].domain;
}

ScheduleIndex::ScheduleIndex(const Variant& variant)
    : variant_(variant), indicesByStatement_(groupByStatement(variant)),
      internedKeys_(variant.schedule.scheduledStatements.size()) {
    std::vector<std::size_t> loopBegins;
    for (const ScheduledStatement& scheduledStatement : variant.schedule.scheduledStatements) {
        loopBegins.resize(scheduledStatement.sharedDepth);
        loopBegins.resize(scheduledStatement.loopDimensions.size(), loopBegins_.size());
        loopBegins_.push_back(loopBegins);
    }
}

std::size_t ScheduleIndex::getLoopBegin(std::size_t scheduledStatement, std::size_t depth) const {
    return loopBegins_[scheduledStatement][depth];
}

std::size_t ScheduleIndex::getCommonDepth(std::size_t lhs, std::size_t rhs) const {
    return std::ranges::mismatch(loopBegins_[lhs], loopBegins_[rhs]).in1 - loopBegins_[lhs].begin();
}

std::string ScheduleIndex::makePairKey(std::size_t lhs, std::size_t rhs,
                                       bool includesInstances) const {
    const std::size_t sharedDepth = getCommonDepth(lhs, rhs);
    std::string key;
    for (const std::size_t endpoint : {lhs, rhs}) {
        const InternedKeys& keys = getInternedKeys(endpoint);
        if (includesInstances)
            key += keys.instances;
        key += keys.loopPrefixes[sharedDepth];
    }
    return key;
}

std::string ScheduleIndex::makeStatementPairKey(std::size_t lhs, std::size_t rhs,
                                                bool includesInstances) const {
    std::string key;
    for (const std::size_t sourceIndex : indicesByStatement_[lhs])
        for (const std::size_t targetIndex : indicesByStatement_[rhs]) {
            key += sourceIndex < targetIndex ? '<' : '>';
            key += makePairKey(sourceIndex, targetIndex, includesInstances);
        }
    return key;
}

const ScheduleIndex::InternedKeys&
ScheduleIndex::getInternedKeys(std::size_t scheduledStatement) const {
    InternedKeys& keys = internedKeys_[scheduledStatement];
    if (!keys.loopPrefixes.empty())
        return keys;
    const ScheduledStatement& entry = variant_.schedule.scheduledStatements[scheduledStatement];
    if (hasPartialDomain(variant_, scheduledStatement))
        keys.instances = internString(entry.instances.getText());
    keys.loopPrefixes.emplace_back(".");
    for (const LoopDimension& loopDimension : entry.loopDimensions)
        keys.loopPrefixes.push_back(
            internString(keys.loopPrefixes.back() + loopDimension.scheduleFunction.getText()));
    return keys;
}

} // namespace lw
