#include "model/history/natural_order.h"

#include "model/analysis/legality.h"
#include "model/analysis/schedule_import.h"
#include "model/history/imported_steps.h"
#include "model/kernel/schedule_export.h"
#include "model/polyhedral/linear_form.h"
#include "model/support/errors.h"

#include <algorithm>

namespace lw {
namespace {

/// Opening a file waits for the inference, which is optional.
constexpr Budget naturalOrderBudget{20'000'000, std::chrono::seconds(10)};

/// Whether each loop runs one iterator, up or down, and the iterators are in their own order. A
/// tool may print an iterator that has one value as that value.
bool isInNaturalLoops(const ScheduledStatement& scheduledStatement) {
    const isl::set instances = *scheduledStatement.instances;
    const std::size_t iteratorCount = instances.tuple_dim();
    std::size_t iterator = 0;
    for (const LoopDimension& loopDimension : scheduledStatement.loopDimensions) {
        const isl::aff function = *loopDimension.scheduleFunction;
        const auto runsIterator = [&] {
            const isl::aff coordinate = makeCoordinateAff(instances.space(), iterator);
            return instances.is_subset(function.eq_set(coordinate)) ||
                   instances.is_subset(function.eq_set(coordinate.neg()));
        };
        while (iterator < iteratorCount && !runsIterator())
            ++iterator;
        if (iterator++ >= iteratorCount)
            return false;
    }
    return true;
}

/// Chooses how many loops each statement shares with the preceding one: as many as the dependences
/// require, and then those that have equal bounds if the dependences allow it.
class NaturalNestBuilder {
public:
    NaturalNestBuilder(const std::shared_ptr<const Kernel>& kernel, bool followsDirections)
        : kernel_(*kernel), fileTimes_(computeTimeRelations(makeBaselineVariant(kernel))) {
        for (std::size_t index = 0; const Statement& statement : kernel_.statements) {
            ScheduledStatement scheduledStatement{index, statement.domain};
            for (const int direction : findIteratorDirections(kernel_, index++))
                scheduledStatement.loopDimensions.push_back(
                    {"", makeCoordinateAff((*statement.domain).space(),
                                           scheduledStatement.loopDimensions.size())
                             .scale(followsDirections ? direction : 1)});
            statements_.push_back(std::move(scheduledStatement));
        }
    }

    /// The result may still violate a dependence.
    std::optional<Schedule> buildSchedule() {
        for (std::size_t second = 1; second < statements_.size(); ++second)
            for (std::size_t first = 0; first < second; ++first)
                if (!addDependenceLimits(first, second))
                    return std::nullopt;
        for (std::size_t index = 1; index < statements_.size(); ++index)
            while (canShareNextLoop(index))
                ++statements_[index].sharedDepth;
        return Schedule{statements_};
    }

private:
    /// Statements `first` and `second` may share at most `maxDepth` loops.
    struct DepthLimit {
        std::size_t first = 0;
        std::size_t second = 0;
        std::size_t maxDepth = 0;
    };

    std::size_t getLoopCount(std::size_t index) const {
        return statements_[index].loopDimensions.size();
    }

    /// Returns iteration of `first` -> the iterations of `second` that it conflicts with.
    static isl::map findConflicts(const Statement& first, const Statement& second) {
        isl::map conflicts =
            isl::map::empty(callIsl(isl_space_map_from_domain_and_range, (*first.domain).space(),
                                    (*second.domain).space()));
        for (const Access& firstAccess : first.accesses)
            for (const Access& secondAccess : second.accesses)
                if (firstAccess.array == secondAccess.array &&
                    (firstAccess.kind == AccessKind::Write ||
                     secondAccess.kind == AccessKind::Write))
                    conflicts =
                        conflicts.unite((*firstAccess.accessRelation)
                                            .apply_range((*secondAccess.accessRelation).reverse()));
        return conflicts.coalesce().intersect_domain(*first.domain).intersect_range(*second.domain);
    }

    bool addDependenceLimits(std::size_t first, std::size_t second) {
        const isl::map conflicts =
            findConflicts(kernel_.statements[first], kernel_.statements[second]);
        if (conflicts.is_empty())
            return true;
        const isl::map forwardPairs =
            conflicts.intersect(callIsl(isl_map_lex_lt_map, fileTimes_[first], fileTimes_[second]));
        const isl::map backwardPairs =
            conflicts.intersect(callIsl(isl_map_lex_gt_map, fileTimes_[first], fileTimes_[second]));
        const auto compareLoops = [&](auto compare, std::size_t depth) {
            return callIsl(compare, getInductionVariables(statements_[first], depth).as_map(),
                           getInductionVariables(statements_[second], depth).as_map());
        };
        const std::size_t loopCount = std::min(getLoopCount(first), getLoopCount(second));
        std::size_t depth = 0;
        while (!backwardPairs.is_disjoint(compareLoops(isl_map_lex_le_map, depth)))
            if (++depth > loopCount)
                return false;
        for (std::size_t index = first + 1; index <= second; ++index) {
            if (depth > getLoopCount(index))
                return false;
            statements_[index].sharedDepth = std::max(statements_[index].sharedDepth, depth);
        }
        while (depth < loopCount &&
               forwardPairs.is_disjoint(compareLoops(isl_map_lex_gt_map, depth + 1)))
            ++depth;
        depthLimits_.push_back({first, second, depth});
        return true;
    }

    /// The values of the iterators up to `depth`, without what inner loops imply about them.
    isl::set getLoopBounds(std::size_t index, std::size_t depth) const {
        const std::size_t innerCount = getLoopCount(index) - depth - 1;
        const isl::set bounds = keepLeadingDimensions(
            callIsl(isl_set_drop_constraints_involving_dims, *statements_[index].instances,
                    isl_dim_set, depth + 1, innerCount),
            depth + 1);
        return callIsl(isl_set_drop_constraints_not_involving_dims, bounds, isl_dim_set, depth, 1);
    }

    bool canShareNextLoop(std::size_t index) const {
        const std::size_t depth = statements_[index].sharedDepth;
        if (depth >= std::min(getLoopCount(index - 1), getLoopCount(index)) ||
            kernel_.statements[index - 1].iterators[depth] !=
                kernel_.statements[index].iterators[depth] ||
            !getLoopBounds(index - 1, depth).is_equal(getLoopBounds(index, depth)))
            return false;
        return std::ranges::none_of(depthLimits_, [&](const DepthLimit& limit) {
            if (limit.first >= index || limit.second < index || limit.maxDepth > depth)
                return false;
            for (std::size_t other = limit.first + 1; other <= limit.second; ++other)
                if (other != index && statements_[other].sharedDepth <= limit.maxDepth)
                    return false;
            return true;
        });
    }

    const Kernel& kernel_;
    std::vector<isl::map> fileTimes_;
    std::vector<ScheduledStatement> statements_;
    std::vector<DepthLimit> depthLimits_;
};

/// Returns `entry` with a natural order that its original schedule is a legal transformation of.
std::optional<Program::Entry> findNaturalEntry(const Program::Entry& entry) {
    const Schedule fileOrder =
        withoutAnnotations({entry.kernel->originalSchedule.scheduledStatements});
    if (std::ranges::all_of(fileOrder.scheduledStatements, isInNaturalLoops))
        return std::nullopt;
    for (const bool followsDirections : {false, true}) {
        const std::optional<Schedule> schedule =
            NaturalNestBuilder(entry.kernel, followsDirections).buildSchedule();
        if (!schedule)
            continue;
        const std::vector<isl::map> times = computeTimeRelations({entry.kernel, *schedule});
        Program::Entry naturalEntry = entry;
        setInferredOriginal(naturalEntry, {times.begin(), times.end()});
        if (checkLegality({naturalEntry.kernel, fileOrder}, 0).legality == Legality::Legal)
            return naturalEntry;
    }
    return std::nullopt;
}

bool inferOriginalSchedule(Program::Entry& entry, const std::string& variantName) {
    std::optional<Program::Entry> naturalEntry =
        withBudget(naturalOrderBudget, "inferring the original order",
                   [&] { return findNaturalEntry(entry); });
    if (!naturalEntry)
        return false;
    const ImportedSteps imported =
        importSchedule(makeBaselineVariant(naturalEntry->kernel),
                       {entry.kernel->originalSchedule.scheduledStatements});
    if (!hasOrdinaryStep(imported.steps) || !imported.omissions.empty())
        return false;
    for (const std::string& step : imported.steps)
        naturalEntry->edits.push_back({naturalEntry->currentEdit++, step});
    naturalEntry->edits.back().name = variantName;
    entry = *std::move(naturalEntry);
    return true;
}

} // namespace

void inferOriginalSchedules(Program& program) {
    bool hasInferredOriginal = false;
    for (Program::Entry& entry : program.entries)
        try {
            if (entry.edits.empty())
                hasInferredOriginal |= inferOriginalSchedule(entry, program.sourceName);
        } catch (const LimitExceeded& error) {
            program.notes.emplace_back(
                std::string("The file's schedule is not shown as steps, because ") + error.what() +
                '.');
        }
    if (hasInferredOriginal)
        program.notes.emplace_back(
            "The file's schedule is shown as steps. Their original, and the baseline, is inferred: "
            "each statement in the loops of its own indices, which has the same dependences.");
}

void setInferredOriginal(Program::Entry& entry, const std::vector<Relation>& times) {
    Kernel kernel = *entry.kernel;
    if (times.size() != kernel.statements.size())
        throw InputError("must have one relation for each statement");
    std::vector<isl::map> relations;
    relations.reserve(times.size());
    for (const Statement& statement : kernel.statements) {
        relations.push_back(normalizeRelation(kernel, statement, *times[relations.size()]));
        checkTimeRelation(kernel, statement, relations.back());
    }
    kernel.originalSchedule = buildScheduleFromTimes(kernel, relations);
    entry.inferredOriginalTimes.assign(relations.begin(), relations.end());
    entry.kernel = std::make_shared<const Kernel>(std::move(kernel));
}

std::vector<int> findIteratorDirections(const Kernel& kernel, std::size_t statement) {
    std::vector<int> directions(kernel.statements[statement].iterators.size(), 0);
    const auto& scheduledStatements = kernel.originalSchedule.scheduledStatements;
    const auto scheduledStatement =
        std::ranges::find(scheduledStatements, statement, &ScheduledStatement::statement);
    if (scheduledStatement != scheduledStatements.end())
        for (const LoopDimension& loopDimension : scheduledStatement->loopDimensions)
            for (int index = 0; index < std::ssize(directions); ++index)
                if (directions[index] == 0)
                    directions[index] =
                        getAffCoefficient(*loopDimension.scheduleFunction, isl_dim_in, index).sgn();
    std::ranges::replace(directions, 0, 1);
    return directions;
}

} // namespace lw
