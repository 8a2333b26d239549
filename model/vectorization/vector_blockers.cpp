#include "model/vectorization/vector_blockers.h"

#include "model/analysis/legality.h"
#include "model/steps/step.h"
#include "model/steps/vector_plan.h"
#include "model/support/errors.h"
#include "model/support/text.h"
#include "model/vectorization/vector_accesses.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <map>

namespace lw {
namespace {

constexpr std::size_t maxBlockers = 8;

/// The array, and the two statements with the lower first. Each is one blocker.
using BlockerKey = std::tuple<std::size_t, std::size_t, std::size_t>;

struct BlockingDependence {
    DependentPairs dependence;
    ViolatedPairs violation;
};

/// Returns up to `maxCount` violations that `vectorize` cannot remove by privatization.
std::map<BlockerKey, BlockingDependence>
findBlockingDependences(const Variant& variant, ScheduleNode loop, std::size_t maxCount) {
    std::map<BlockerKey, BlockingDependence> blockingDependences;
    std::map<std::size_t, bool> isPrivate;
    forEachVectorViolation(
        variant, loop, 2,
        [&](const DependentPairs& dependence, const std::vector<ViolatedPairs>& violations) {
            if (!isPrivate.contains(dependence.array))
                isPrivate[dependence.array] = isPrivatizable(variant, dependence.array, loop);
            const auto [lowerStatement, higherStatement] =
                std::minmax(dependence.source, dependence.target);
            if (!isPrivate[dependence.array])
                blockingDependences.try_emplace({dependence.array, lowerStatement, higherStatement},
                                                dependence, violations.front());
            return blockingDependences.size() < maxCount;
        });
    return blockingDependences;
}

std::optional<Variant> tryApplyScript(const Variant& variant, const std::string& script) {
    try {
        return applyScript(variant, script);
    } catch (const InputError&) {
        return std::nullopt;
    }
}

bool isLegal(const std::optional<Variant>& variant) {
    return variant && checkLegality(*variant, 0).legality == Legality::Legal;
}

class BlockerFinder {
public:
    BlockerFinder(const Variant& variant, ScheduleNode loop, VectorReport& report)
        : variant_(variant), kernel_(*variant.kernel), loop_(loop), report_(report),
          loopReference_(formatLoopReference(variant, loop)),
          blockingDependences_(findBlockingDependences(variant, loop, maxBlockers + 1)) {}

    void run() {
        addUnsupportedStatements();
        for (const ScheduleNode otherVectorLoop : findNestedVectorLoops(variant_.schedule, loop_)) {
            const std::string name = formatLoopReference(variant_, otherVectorLoop);
            report_.blockers.push_back(
                {.text = fmt::format(
                     "Loop {} {} is vectorized already, and a statement can have "
                     "only one vector loop.",
                     name, otherVectorLoop.depth < loop_.depth ? "around it" : "inside it"),
                 .location = makeLocation(std::max(otherVectorLoop.begin, loop_.begin)),
                 .fixScript =
                     isLegal(tryApplyScript(variant_, "serial " + name)) ? "serial " + name : ""});
        }
        findAlternative();
        report_.hasMoreBlockers = blockingDependences_.size() > maxBlockers;
        for (const auto& [key, blockingDependence] : blockingDependences_)
            if (report_.blockers.size() < maxBlockers &&
                !isOpaque(blockingDependence.dependence.source) &&
                !isOpaque(blockingDependence.dependence.target))
                report_.blockers.push_back(buildBlocker(key, blockingDependence));
    }

private:
    bool isOpaque(std::size_t statement) const {
        return !kernel_.statements[statement].unsupportedReason.empty();
    }

    ReportLocation makeLocation(std::size_t scheduledStatement,
                                std::optional<std::size_t> access = {}) const {
        return {scheduledStatement,
                variant_.schedule.scheduledStatements[scheduledStatement].statement, access};
    }

    void addUnsupportedStatements() {
        for (std::size_t index = loop_.begin; index < loop_.end; ++index)
            if (const Statement& statement = kernel_.statements[makeLocation(index).statement];
                !statement.unsupportedReason.empty())
                report_.blockers.push_back(
                    {fmt::format("{} could not be lifted: {}.", statement.label,
                                 replaceControlCharacters(statement.unsupportedReason)),
                     makeLocation(index)});
    }

    /// Returns the indices of the source's and the target's access.
    std::pair<std::size_t, std::size_t>
    findAccessPair(const BlockingDependence& blockingDependence) const {
        const DependentPairs& dependence = blockingDependence.dependence;
        const std::vector<Access>& sourceAccesses = kernel_.statements[dependence.source].accesses;
        const std::vector<Access>& targetAccesses = kernel_.statements[dependence.target].accesses;
        for (std::size_t i = 0; i < sourceAccesses.size(); ++i)
            for (std::size_t j = 0; j < targetAccesses.size(); ++j)
                if (sourceAccesses[i].array == dependence.array &&
                    targetAccesses[j].array == dependence.array &&
                    sourceAccesses[i].kind == getSourceAccessKind(dependence.kind) &&
                    targetAccesses[j].kind == getTargetAccessKind(dependence.kind) &&
                    !blockingDependence.violation.pairs.is_disjoint(
                        (*sourceAccesses[i].accessRelation)
                            .apply_range((*targetAccesses[j].accessRelation).reverse())))
                    return {i, j};
        throw std::logic_error("a dependence without accesses");
    }

    bool hasUnitDistance(const BlockingDependence& blockingDependence) const {
        const isl::aff distance = computeDependenceDistance(
            variant_.schedule.scheduledStatements[blockingDependence.violation.sourceIndex],
            variant_.schedule.scheduledStatements[blockingDependence.violation.targetIndex],
            loop_.depth);
        return blockingDependence.violation.pairs.wrap().min_val(distance).eq(
            computeLoopStep(variant_.schedule, loop_));
    }

    std::string explainBlocker(const BlockingDependence& blockingDependence,
                               std::size_t sourceAccessIndex, std::size_t targetAccessIndex) const {
        const DependentPairs& dependence = blockingDependence.dependence;
        const Statement& source = kernel_.statements[dependence.source];
        const Statement& target = kernel_.statements[dependence.target];
        const std::string sourceText = formatBodyAccesses(kernel_, source)[sourceAccessIndex];
        const std::string targetText = formatBodyAccesses(kernel_, target)[targetAccessIndex];
        const LaneVariable& variable =
            *std::ranges::find(report_.variables, dependence.array, &LaneVariable::array);
        if (blockingDependence.violation.cause == ViolationCause::PartialReduction)
            return fmt::format("{} accesses {} while the lanes still hold partial results of it.",
                               dependence.sourceReduction ? target.label : source.label,
                               dependence.sourceReduction ? targetText : sourceText);
        if (variable.role == LaneVariable::Role::Reduction)
            return fmt::format("{} reduces into {} ({}). Vectorizing would reorder the terms, {}.",
                               target.label, targetText, variable.reduction,
                               target.body ? "which can change a floating-point result"
                                           : "and its real body is not known to allow that");
        if (source.accesses[sourceAccessIndex].isIndirect ||
            target.accesses[targetAccessIndex].isIndirect)
            return fmt::format("The data decide whether {} in {} is the element that {} {} as {} "
                               "in an earlier lane.",
                               targetText, target.label, source.label,
                               dependence.kind == DependenceKind::Anti ? "reads" : "writes",
                               sourceText);
        return fmt::format(
            "{} {} {}, which {} must first {}{} {}.", target.label,
            dependence.kind == DependenceKind::Flow ? "reads" : "overwrites", targetText,
            source.label, dependence.kind == DependenceKind::Anti ? "read" : "write",
            sourceText == targetText ? "" : " as " + sourceText,
            hasUnitDistance(blockingDependence) ? "in the iteration before" : "in another lane");
    }

    /// The least intrusive first.
    std::vector<std::string>
    listCandidateFixes(const BlockingDependence& blockingDependence) const {
        const std::string source =
            formatStatementReference(variant_, blockingDependence.violation.sourceIndex);
        const std::string target =
            formatStatementReference(variant_, blockingDependence.violation.targetIndex);
        const std::string& array = kernel_.arrays[blockingDependence.dependence.array].label;
        std::vector<std::string> scripts;
        if (std::ranges::find(report_.variables, blockingDependence.dependence.array,
                              &LaneVariable::array)
                ->role == LaneVariable::Role::Reduction)
            scripts.emplace_back("allow reassociate");
        if (source != target) {
            const auto formatChildReference = [&](std::size_t scheduledStatement) {
                return formatNodeReference(
                    variant_,
                    getEnclosingLoop(variant_.schedule, scheduledStatement, loop_.depth + 1));
            };
            const std::string sourceChild =
                formatChildReference(blockingDependence.violation.sourceIndex);
            const std::string targetChild =
                formatChildReference(blockingDependence.violation.targetIndex);
            scripts.insert(scripts.end(),
                           {fmt::format("move {} before {}", sourceChild, targetChild),
                            fmt::format("move {} after {}", targetChild, sourceChild),
                            "distribute " + loopReference_,
                            fmt::format("expand {} {}", array, loopReference_)});
        }
        if (!isInnermost(variant_.schedule, loop_))
            return scripts;
        scripts.insert(scripts.end(), {"peel " + loopReference_, "peel " + loopReference_ + " -1"});
        // If the enclosing loop is blocked too, only a wavefront makes this one vectorizable.
        if (loop_.depth > 0 && report_.alternativeScript.empty())
            scripts.push_back(fmt::format(
                "skew {} {}", formatLoopReference(variant_, loop_.begin, loop_.depth - 1),
                loopReference_));
        return scripts;
    }

    /// Returns the blockers of the loops that `script` derives from this one; nullopt if `script`
    /// is illegal or adds a blocker.
    std::optional<std::set<BlockerKey>> findRemainingBlockers(const std::string& script) const {
        const std::optional<Variant> changedVariant = tryApplyScript(variant_, script);
        if (!changedVariant || !isLegal(changedVariant))
            return std::nullopt;
        const std::vector<bool> isInLoop = getStatementMask(variant_, loop_);
        constexpr std::size_t noLimit = std::numeric_limits<std::size_t>::max();
        const std::map<BlockerKey, BlockingDependence> initialBlockers =
            blockingDependences_.size() > maxBlockers
                ? findBlockingDependences(variant_, loop_, noLimit)
                : blockingDependences_;
        std::set<BlockerKey> remainingBlockers;
        for (const ScheduleNode loop : getLoops(changedVariant->schedule))
            if (loop.depth == loop_.depth &&
                isInLoop[changedVariant->schedule.scheduledStatements[loop.begin].statement])
                for (const auto& [key, blockingDependence] :
                     findBlockingDependences(*changedVariant, loop, noLimit)) {
                    if (!initialBlockers.contains(key))
                        return std::nullopt;
                    remainingBlockers.insert(key);
                }
        return remainingBlockers;
    }

    VectorizationBlocker buildBlocker(const BlockerKey& key,
                                      const BlockingDependence& blockingDependence) {
        const auto [sourceAccessIndex, targetAccessIndex] = findAccessPair(blockingDependence);
        VectorizationBlocker blocker{
            explainBlocker(blockingDependence, sourceAccessIndex, targetAccessIndex),
            makeLocation(blockingDependence.violation.targetIndex, targetAccessIndex),
            makeLocation(blockingDependence.violation.sourceIndex, sourceAccessIndex),
            blockingDependence.dependence.array};
        for (const std::string& script : listCandidateFixes(blockingDependence)) {
            if (!remainingBlockersByScript_.contains(script))
                remainingBlockersByScript_[script] = findRemainingBlockers(script);
            if (const auto& remainingBlockers = remainingBlockersByScript_[script];
                remainingBlockers && !remainingBlockers->contains(key)) {
                blocker.fixScript = script;
                break;
            }
        }
        return blocker;
    }

    void findAlternative() {
        if (blockingDependences_.empty() || !isInnermost(variant_.schedule, loop_))
            return;
        for (std::size_t depth = loop_.depth; depth-- > 0 && report_.alternativeScript.empty();) {
            if (involvesFloor(*variant_.schedule.scheduledStatements[loop_.begin]
                                   .loopDimensions[depth]
                                   .scheduleFunction))
                continue;
            const std::string outerLoop = formatLoopReference(variant_, loop_.begin, depth);
            for (const std::string& script :
                 {fmt::format("reorder {0} {1}; vectorize {1}", loopReference_, outerLoop),
                  "vectorize " + outerLoop})
                if (report_.alternativeScript.empty() && isLegal(tryApplyScript(variant_, script)))
                    report_.alternativeScript = script;
        }
    }

    const Variant& variant_;
    const Kernel& kernel_;
    ScheduleNode loop_;
    VectorReport& report_;
    std::string loopReference_;
    std::map<BlockerKey, BlockingDependence> blockingDependences_;
    std::map<std::string, std::optional<std::set<BlockerKey>>> remainingBlockersByScript_;
};

} // namespace

void addBlockers(const Variant& variant, ScheduleNode loop, VectorReport& report) {
    BlockerFinder(variant, loop, report).run();
}

} // namespace lw
