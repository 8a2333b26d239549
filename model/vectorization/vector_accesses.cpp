#include "model/vectorization/vector_accesses.h"

#include "model/expression/expression_visitors.h"
#include "model/kernel/access_functions.h"
#include "model/kernel/body_text.h"
#include "model/kernel/schedule_export.h"
#include "model/polyhedral/index_text.h"
#include "model/support/text.h"

#include <algorithm>

namespace lw {
namespace {

using Pattern = LaneAccess::Pattern;

/// Returns iteration -> the iteration in the next lane, with all other induction variables equal.
isl::map computeNextLaneMap(const ScheduledStatement& scheduledStatement, std::size_t depth,
                            long step) {
    const isl::multi_aff inductionVariables =
        getInductionVariables(scheduledStatement, scheduledStatement.loopDimensions.size());
    const int laneDimension = static_cast<int>(depth);
    return inductionVariables
        .set_at(laneDimension, inductionVariables.at(laneDimension).add_constant(step))
        .as_map()
        .apply_range(inductionVariables.as_map().reverse())
        .intersect_domain(*scheduledStatement.instances)
        .intersect_range(*scheduledStatement.instances);
}

/// Returns the distance in elements for subscripts that differ by `subscriptDeltas`, such as "2" or
/// "n + 1".
std::string formatStride(const Array& array, const std::vector<long>& subscriptDeltas) {
    std::string text;
    long constant = 0;
    for (std::size_t dimension = 0; dimension < subscriptDeltas.size(); ++dimension) {
        long coefficient = subscriptDeltas[dimension];
        std::vector<std::string> factors;
        for (std::size_t innerDimension = dimension + 1; innerDimension < subscriptDeltas.size();
             ++innerDimension) {
            const std::optional<Affine>& size = array.sizes[innerDimension];
            if (size && (**size).is_cst()) {
                coefficient *= toLong((**size).constant_val());
                continue;
            }
            const std::string name = size ? formatSizeExpression(*size, {}).text
                                          : array.label + "_size" + std::to_string(innerDimension);
            factors.push_back(name.contains(' ') ? '(' + name + ')' : name);
        }
        if (factors.empty() || coefficient == 0) {
            constant += coefficient;
            continue;
        }
        if (std::abs(coefficient) != 1)
            factors.insert(factors.begin(), std::to_string(std::abs(coefficient)));
        const bool isNegative = coefficient < 0;
        text += text.empty() ? std::string(isNegative ? 1 : 0, '-') : (isNegative ? " - " : " + ");
        text += joinStrings(factors, " * ");
    }
    if (text.empty())
        return std::to_string(constant);
    return constant == 0
               ? text
               : text + (constant < 0 ? " - " : " + ") + std::to_string(std::abs(constant));
}

std::pair<Pattern, std::string> classifyPattern(const Array& array, const Access& access,
                                                const isl::map& nextLaneMap) {
    const Pattern irregularPattern =
        access.kind == AccessKind::Read ? Pattern::Gather : Pattern::Scatter;
    if (access.isIndirect)
        return {irregularPattern, ""};
    const isl::set subscriptDeltas = nextLaneMap.apply_domain(*access.accessRelation)
                                         .apply_range(*access.accessRelation)
                                         .deltas()
                                         .project_out_all_params();
    if (subscriptDeltas.is_empty())
        return {Pattern::SingleLane, ""};
    if (!subscriptDeltas.is_singleton())
        return {irregularPattern, ""};
    const std::string stride = formatStride(array, getCoordinates(subscriptDeltas.sample_point()));
    if (stride == "0")
        return {Pattern::Constant, ""};
    if (stride == "1" || stride == "-1")
        return {stride == "1" ? Pattern::Contiguous : Pattern::Reversed, ""};
    return {Pattern::Strided, stride};
}

/// Whether `scheduledStatement` runs in some lanes of a vector but not in all.
bool skipsLanes(const ScheduledStatement& scheduledStatement, std::size_t depth,
                const isl::set& loopValues) {
    const std::size_t count = scheduledStatement.loopDimensions.size();
    const isl::set statementValues =
        (*scheduledStatement.instances)
            .apply(getInductionVariables(scheduledStatement, count).as_map());
    const isl::set allLanes =
        callIsl(isl_set_eliminate, statementValues, isl_dim_set, depth, 1)
            .intersect(callIsl(isl_set_add_dims, loopValues, isl_dim_set, count - depth - 1));
    return !allLanes.is_subset(statementValues);
}

} // namespace

std::vector<LaneAccess> classifyLaneAccesses(const Variant& variant, ScheduleNode loop) {
    const Kernel& kernel = *variant.kernel;
    const long step = computeLoopStep(variant.schedule, loop);
    std::vector<LaneAccess> laneAccesses;
    for (std::size_t index = loop.begin; index < loop.end; ++index) {
        const ScheduledStatement& scheduledStatement = variant.schedule.scheduledStatements[index];
        const Statement& statement = kernel.statements[scheduledStatement.statement];
        const isl::map nextLaneMap = computeNextLaneMap(scheduledStatement, loop.depth, step);
        const std::vector<std::string> texts = formatBodyAccesses(kernel, statement);
        for (std::size_t accessIndex = 0;
             accessIndex < texts.size() && statement.unsupportedReason.empty(); ++accessIndex) {
            const Access& access = statement.accesses[accessIndex];
            const auto [pattern, stride] =
                classifyPattern(kernel.arrays[access.array], access, nextLaneMap);
            laneAccesses.push_back(
                {ReportLocation{index, scheduledStatement.statement, accessIndex},
                 texts[accessIndex], access.kind, pattern, stride});
        }
    }
    return laneAccesses;
}

std::vector<LaneMask> findLaneMasks(const Variant& variant, ScheduleNode loop) {
    const Kernel& kernel = *variant.kernel;
    const isl::set values = computeInductionVariableValues(variant.schedule, loop);
    std::vector<LaneMask> masks;
    for (std::size_t index = loop.begin; index < loop.end; ++index) {
        const ScheduledStatement& scheduledStatement = variant.schedule.scheduledStatements[index];
        const Statement& statement = kernel.statements[scheduledStatement.statement];
        if (skipsLanes(scheduledStatement, loop.depth, values))
            masks.push_back(
                {{index, scheduledStatement.statement}, "runs in only some of the lanes"});
        for (const Assignment& assignment : statement.body.value_or(Body()))
            if (assignment.condition && assignment.target.kind == Expression::Kind::Element)
                masks.push_back(
                    {ReportLocation{index, scheduledStatement.statement, assignment.target.index},
                     formatBodyLines(kernel, statement, {assignment}).front()});
        for (std::size_t accessIndex = 0; accessIndex < statement.accesses.size(); ++accessIndex)
            if (const Access& access = statement.accesses[accessIndex];
                !access.isIndirect &&
                !(*scheduledStatement.instances).is_subset((*access.accessRelation).domain()))
                masks.push_back({ReportLocation{index, scheduledStatement.statement, accessIndex},
                                 "only some iterations access " +
                                     formatAccesses(kernel, statement)[accessIndex]});
    }
    return masks;
}

bool hasRemainderIterations(const Schedule& schedule, ScheduleNode loop, long width) {
    const isl::map outerToInductionVariable =
        callIsl(isl_map_move_dims,
                callIsl(isl_map_from_range, computeInductionVariableValues(schedule, loop)),
                isl_dim_in, 0, isl_dim_out, 0, loop.depth);
    const long step = computeLoopStep(schedule, loop);
    const isl::pw_aff length = outerToInductionVariable.lexmax_pw_multi_aff().at(0).sub(
        outerToInductionVariable.lexmin_pw_multi_aff().at(0));
    return !callIsl(isl_pw_aff_non_zero_set, length.add_constant(step).mod(width * step))
                .is_empty();
}

long computeLoopStep(const Schedule& schedule, ScheduleNode loop) {
    return std::max(
        1L,
        toLong(
            computeInductionVariableValues(schedule, loop).stride(static_cast<int>(loop.depth))));
}

std::vector<std::string> formatBodyAccesses(const Kernel& kernel, const Statement& statement) {
    std::vector<std::string> texts = formatAccesses(kernel, statement);
    const auto recordSubscripts = [&](const Expression& subexpression) {
        if (subexpression.kind != Expression::Kind::Element || subexpression.operands.empty())
            return;
        const std::string line =
            formatBodyLines(kernel, statement, {{subexpression, makeIntegerConstant(0)}}).front();
        texts[subexpression.index] = line.substr(0, line.rfind(" = "));
    };
    for (const Assignment& assignment : statement.body.value_or(Body())) {
        forEachEvaluatedNode(assignment, recordSubscripts);
        recordSubscripts(assignment.target);
    }
    return texts;
}

} // namespace lw
