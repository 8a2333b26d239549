#include "model/history/annotation_steps.h"

#include "model/kernel/access_functions.h"
#include "model/kernel/schedule_export.h"
#include "model/steps/step.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <span>

namespace lw {
namespace {

struct LoopInSchedule {
    const Schedule& schedule;
    ScheduleNode node;

    auto getScheduledStatements() const {
        return std::span(schedule.scheduledStatements).subspan(node.begin, node.end - node.begin);
    }
};

bool haveIdenticalFunctions(const LoopInSchedule& lhs, const LoopInSchedule& rhs) {
    const auto getFunctions = [](const ScheduledStatement& scheduledStatement, std::size_t depth) {
        return scheduledStatement.loopDimensions | std::views::take(depth + 1) |
               std::views::transform(&LoopDimension::scheduleFunction);
    };
    return std::ranges::equal(lhs.getScheduledStatements(), rhs.getScheduledStatements(),
                              [&](const ScheduledStatement& left, const ScheduledStatement& right) {
                                  return left.statement == right.statement &&
                                         left.instances == right.instances &&
                                         std::ranges::equal(getFunctions(left, lhs.node.depth),
                                                            getFunctions(right, rhs.node.depth));
                              });
}

/// Whether the induction variables around `lhs` and those around `rhs` determine each other. With
/// an `extraDepth` of 1, they include those of the two loops.
bool haveSamePartition(const LoopInSchedule& lhs, const LoopInSchedule& rhs,
                       std::size_t extraDepth) {
    isl::map leftToRight;
    for (const ScheduledStatement& left : lhs.getScheduledStatements())
        for (const ScheduledStatement& right : rhs.getScheduledStatements()) {
            if (left.statement != right.statement)
                continue;
            const isl::map relation =
                getInductionVariables(left, lhs.node.depth + extraDepth)
                    .as_map()
                    .intersect_domain((*left.instances).intersect(*right.instances))
                    .reverse()
                    .apply_range(
                        getInductionVariables(right, rhs.node.depth + extraDepth).as_map());
            leftToRight = leftToRight.is_null() ? relation : leftToRight.unite(relation);
        }
    return !leftToRight.is_empty() && leftToRight.is_bijective();
}

std::optional<ScheduleNode> findCorrespondingLoop(const Schedule& schedule,
                                                  const LoopInSchedule& loop) {
    const std::set<std::size_t> statements = getStatements(loop.schedule, loop.node);
    std::vector<ScheduleNode> candidates = getLoops(schedule);
    std::erase_if(candidates, [&](ScheduleNode candidate) {
        return getStatements(schedule, candidate) != statements;
    });
    for (const ScheduleNode candidate : candidates)
        if (haveIdenticalFunctions({schedule, candidate}, loop))
            return candidate;
    for (const ScheduleNode candidate : candidates)
        if (haveSamePartition({schedule, candidate}, loop, 0) &&
            haveSamePartition({schedule, candidate}, loop, 1))
            return candidate;
    return std::nullopt;
}

std::string formatPackStep(const Kernel& kernel, const Statement& statement, const Pack& pack,
                           const std::string& loopReference) {
    const Array& array = kernel.arrays[pack.array];
    std::string operand =
        pack.access ? formatAccesses(kernel, statement)[*pack.access] : array.label;
    std::erase(operand, ' ');
    std::string step = fmt::format("pack {} {}", operand, loopReference);
    if (pack.contiguousDimension + 1 != array.sizes.size())
        step += fmt::format(" transpose {}", pack.contiguousDimension);
    if (pack.padding > 0)
        step += fmt::format(" pad {}", pack.padding);
    return step;
}

/// Returns the steps that give the plain loop `loopReference` the annotations and packs of `loop`.
std::vector<std::string> formatAnnotationSteps(const Kernel& kernel, const LoopInSchedule& loop,
                                               const std::string& loopReference) {
    const LoopAnnotations& annotations = getLoopDimension(loop.schedule, loop.node).annotations;
    std::vector<std::string> steps;
    if (annotations.isParallel)
        steps.push_back("parallel " + loopReference);
    if (annotations.vectorWidth > 0)
        steps.push_back(fmt::format("vectorize {} {}", loopReference, annotations.vectorWidth));
    if (annotations.unrollFactor > 0)
        steps.push_back(fmt::format("{} {} {}", annotations.isJammed ? "jam" : "unroll",
                                    loopReference, annotations.unrollFactor));
    for (const ScheduledStatement& scheduledStatement : loop.getScheduledStatements())
        for (const Pack& pack : scheduledStatement.loopDimensions[loop.node.depth].packs)
            if (std::string step = formatPackStep(
                    kernel, kernel.statements[scheduledStatement.statement], pack, loopReference);
                !std::ranges::contains(steps, step))
                steps.push_back(std::move(step));
    return steps;
}

AnnotationSteps compareAnnotations(const Variant& variant, const Schedule& annotated) {
    const Kernel& kernel = *variant.kernel;
    const Schedule& schedule = variant.schedule;
    AnnotationSteps result;
    std::vector<ScheduleNode> unchangedLoops;
    std::vector<std::string> addingSteps;
    for (const ScheduleNode node : getLoops(annotated)) {
        if (!isAnnotated(annotated, node))
            continue;
        const std::optional<ScheduleNode> loop = findCorrespondingLoop(schedule, {annotated, node});
        if (!loop) {
            result.omissions.push_back(fmt::format(
                "The annotations of the loop at depth {} around {} are omitted, because no "
                "recovered loop has the same iterations.",
                node.depth + 1,
                kernel.statements[annotated.scheduledStatements[node.begin].statement].label));
            continue;
        }
        const std::string reference = formatLoopReference(variant, *loop);
        const std::vector<std::string> steps =
            formatAnnotationSteps(kernel, {annotated, node}, reference);
        if (steps == formatAnnotationSteps(kernel, {schedule, *loop}, reference))
            unchangedLoops.push_back(*loop);
        else
            addingSteps.append_range(steps);
    }
    for (const ScheduleNode loop : getLoops(schedule))
        if (isAnnotated(schedule, loop) && !std::ranges::contains(unchangedLoops, loop))
            result.steps.push_back("serial " + formatLoopReference(variant, loop));
    result.steps.append_range(addingSteps);
    return result;
}

} // namespace

bool isAnnotated(const Schedule& schedule, ScheduleNode loop) {
    return getLoopDimension(schedule, loop).annotations != LoopAnnotations() ||
           std::ranges::any_of(
               LoopInSchedule{schedule, loop}.getScheduledStatements(),
               [&](const ScheduledStatement& scheduledStatement) {
                   return !scheduledStatement.loopDimensions[loop.depth].packs.empty();
               });
}

AnnotationSteps findAnnotationSteps(const Variant& variant, const Schedule& annotated) {
    return withBudget(analysisBudget, "matching the annotated loops",
                      [&] { return compareAnnotations(variant, annotated); });
}

} // namespace lw
