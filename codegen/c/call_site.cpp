#include "codegen/c/call_site.h"

#include "model/analysis/must_accesses.h"

#include <algorithm>
#include <utility>

namespace lw {
namespace {

bool usesIterators(const Assignment& assignment) {
    const auto mentionsIterator = [](const Expression& subexpression) {
        return containsKind(subexpression, Expression::Kind::Iterator);
    };
    return mentionsIterator(assignment.target) || mentionsIterator(assignment.value) ||
           (assignment.condition && mentionsIterator(*assignment.condition));
}

IndexPrinter createIndexPrinter(const isl::set& points) {
    return {points, std::vector<std::string>(points.tuple_dim())};
}

} // namespace

TaskIndices::TaskIndices(const Task& task) {
    const IndexPrinter printer = createIndexPrinter(task.points);
    const auto buildExpression = [&](const isl::pw_aff& value) {
        const bool isUsed = !value.domain().is_disjoint(task.points);
        return printer.buildExpression(isUsed ? value : makeConstantAff(task.points.space(), 0));
    };
    if (std::ranges::any_of(task.body, usesIterators))
        std::ranges::transform(task.iterators, std::back_inserter(iterators), buildExpression);
    std::ranges::transform(task.originalTime, std::back_inserter(originalTime), buildExpression);
    for (const BufferReference& reference : task.references) {
        guards.push_back(reference.guard
                             ? Condition(printer.buildCondition(reference.guard->gist(task.points)))
                             : std::nullopt);
        std::vector<isl::ast_expr>& referenceSubscripts = subscripts.emplace_back();
        for (int index = 0; !reference.livePoints &&
                            std::cmp_less(index, checkIslSize(isl_pw_multi_aff_dim(
                                                     reference.subscripts.get(), isl_dim_out)));
             ++index)
            referenceSubscripts.push_back(buildExpression(reference.subscripts.at(index)));
    }
}

CallSite::CallSite(const Kernel& kernel, const TaskNest& nest, const CSignature& signature,
                   const Task& task, const TaskIndices& indices, const isl::set& instances,
                   std::vector<LinearIndex> inductionVariables)
    : kernel_(kernel), nest_(nest), signature_(signature), task_(task), indices_(indices),
      point_(std::move(inductionVariables)), reachedPoints_(extendWithAllLanes(task, instances)) {
    point_.resize(task.points.tuple_dim());
    if (task.isVector)
        point_.back() = LinearIndex(CText{laneName});
    if (!task.laneCounts.empty())
        activeCondition_ = buildCondition(task.points, reachedPoints_);
}

const TaskBuffer& CallSite::getBuffer(std::size_t referenceIndex) const {
    return nest_.buffers[task_.references[referenceIndex].bufferIndex];
}

const std::string& CallSite::getBufferName(std::size_t referenceIndex) const {
    return signature_.getBufferName(task_.references[referenceIndex].bufferIndex);
}

bool CallSite::advanceToNextCopy() {
    for (std::size_t lane = task_.laneCounts.size() - (task_.isVector ? 1 : 0); lane-- > 0;) {
        LinearIndex& value = point_[task_.getLoopDepth() + lane];
        value = LinearIndex((value.getConstant().value_or(0) + 1) % task_.laneCounts[lane]);
        if (value.getConstant() != 0)
            return true;
    }
    return false;
}

LinearIndex CallSite::evaluateExpression(const isl::ast_expr& expression) const {
    return evaluateAtPoint(expression, point_);
}

std::vector<CText> CallSite::getOriginalTime(bool isLastLane) const {
    std::vector<LinearIndex> point = point_;
    if (isLastLane)
        point.back() = LinearIndex(task_.laneCounts.back() - 1);
    std::vector<CText> time;
    time.reserve(indices_.originalTime.size());
    for (const isl::ast_expr& component : indices_.originalTime)
        time.push_back(evaluateAtPoint(component, point).toCText());
    return time;
}

LinearIndex CallSite::evaluateAtPoint(const isl::ast_expr& expression,
                                      const std::vector<LinearIndex>& point) const {
    return LinearIndex::fromAstExpression(expression, [&](const std::string& name) {
        const std::optional<std::size_t> position = IndexPrinter::findCoordinateIndex(name);
        return position ? point[*position] : LinearIndex(signature_.formatParameter(name));
    });
}

std::vector<LinearIndex> CallSite::evaluateSubscripts(std::size_t referenceIndex) const {
    std::vector<LinearIndex> values;
    if (getBuffer(referenceIndex).kind == TaskBuffer::Kind::Registers)
        for (const std::size_t lane : task_.references[referenceIndex].laneCoordinates)
            values.push_back(point_[lane]);
    else
        for (const isl::ast_expr& subscript : indices_.subscripts[referenceIndex])
            values.push_back(evaluateExpression(subscript));
    return values;
}

std::string CallSite::formatElement(std::size_t referenceIndex,
                                    const std::vector<LinearIndex>& subscripts) const {
    std::vector<CText> subscriptTexts;
    std::ranges::transform(subscripts, std::back_inserter(subscriptTexts), &LinearIndex::toCText);
    if (subscriptTexts.empty() && getBuffer(referenceIndex).kind == TaskBuffer::Kind::Argument)
        subscriptTexts.push_back({"0"});
    return formatSubscripts(getBufferName(referenceIndex), subscriptTexts).text;
}

const Condition& CallSite::getMaskCondition(std::size_t referenceIndex) {
    if (const auto cacheEntry = maskCache_.find(referenceIndex); cacheEntry != maskCache_.end())
        return cacheEntry->second;
    const BufferReference& access = task_.references[referenceIndex];
    Condition& mask = maskCache_[referenceIndex];
    if (!access.guard && !activeCondition_)
        return mask;
    isl::set requiredPoints = access.guard.value_or(task_.points);
    if (access.kind == AccessKind::Read && !access.guard && !access.isIndirect) {
        std::set<std::string> usedVariables;
        for (const isl::ast_expr& subscript : indices_.subscripts[referenceIndex])
            formatIndexExpression(subscript, [&](const std::string& name) {
                return CText{*usedVariables.insert(name).first};
            });
        for (std::size_t lane = task_.getLoopDepth(); lane < point_.size(); ++lane)
            if (std::ranges::none_of(usedVariables, [&](const std::string& name) {
                    return IndexPrinter::findCoordinateIndex(name) == lane;
                }))
                requiredPoints = callIsl(isl_set_eliminate, requiredPoints, isl_dim_set, lane, 1);
    }
    return mask = buildCondition(requiredPoints, access.livePoints && !access.guard
                                                     ? reachedPoints_.intersect(*access.livePoints)
                                                     : reachedPoints_);
}

bool CallSite::isNeverExecuted(std::size_t referenceIndex) {
    const Condition& condition = getMaskCondition(referenceIndex);
    return condition && evaluateExpression(*condition).getConstant() == 0;
}

bool CallSite::mayReadGaps(std::size_t referenceIndex) {
    if (const auto cacheEntry = readableGapCache_.find(referenceIndex);
        cacheEntry != readableGapCache_.end())
        return cacheEntry->second;
    const BufferReference& access = task_.references[referenceIndex];
    const isl::space space = task_.points.space();
    const std::size_t lane = task_.points.tuple_dim() - 1;
    const isl::multi_aff nextLane = isl::multi_aff::identity_on_domain(space).set_at(
        static_cast<int>(lane), makeCoordinateAff(space, lane).add_constant(1));
    const isl::map accessRelation = access.subscripts.as_map().intersect_domain(task_.points);
    const isl::space elementSpace = accessRelation.space().range();
    isl::set gaps = accessRelation.apply_range(callIsl(isl_map_lex_lt, elementSpace))
                        .intersect(accessRelation.preimage_domain(nextLane).apply_range(
                            callIsl(isl_map_lex_gt, elementSpace)))
                        .range();
    const std::vector<std::optional<Affine>>& sizes = kernel_.arrays[access.bufferIndex].sizes;
    for (std::size_t dimension = 1; dimension < sizes.size(); ++dimension)
        if (const std::optional<Affine>& size = sizes[dimension]; size && (**size).is_cst())
            gaps = boundDimension(gaps, dimension, 0, toLong((**size).constant_val()) - 1);
    return readableGapCache_[referenceIndex] =
               isSafeToAccess(kernel_, access.bufferIndex, gaps, AccessKind::Read);
}

Condition CallSite::buildCondition(const isl::set& requiredPoints, const isl::set& context) const {
    if (context.is_subset(requiredPoints))
        return std::nullopt;
    if (context.is_disjoint(requiredPoints))
        return isl::manage(isl_ast_expr_from_val(makeIslValue(0).release()));
    // Simplifying against the exact context would take isl far longer, for little gain.
    const isl::set contextHull =
        callIsl(isl_set_plain_unshifted_simple_hull, callIsl(isl_set_remove_divs, context));
    return createIndexPrinter(context.space().universe_set())
        .buildCondition(requiredPoints.gist(contextHull).coalesce());
}

} // namespace lw
