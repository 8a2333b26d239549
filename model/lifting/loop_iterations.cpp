#include "model/lifting/loop_iterations.h"

#include "model/expression/polynomial.h"
#include "model/lifting/exact_indices.h"

#include <algorithm>
#include <utility>

namespace lw {
namespace {

using Kind = Expression::Kind;

/// Returns the iterations of a loop that starts at `start` and ends before the first point outside
/// `conditionSet`.
isl::set computeIterationsUntilExit(const isl::set& outerDomain, const isl::pw_aff& start,
                                    const isl::set& conditionSet, long step) {
    const std::size_t lastDimension = outerDomain.tuple_dim() - 1;
    const isl::pw_aff distanceFromStart =
        isl::pw_aff(makeCoordinateAff(outerDomain.space(), lastDimension))
            .sub(start)
            .scale(step > 0 ? 1 : -1);
    const isl::pw_aff zero = makeConstantAff(outerDomain.space(), 0);
    const isl::set stridedPoints =
        outerDomain.intersect(distanceFromStart.ge_set(zero))
            .intersect(distanceFromStart.mod(std::abs(step)).eq_set(zero));
    isl::map laterIterations = callIsl(isl_map_universe, outerDomain.space().map_from_set());
    for (int index = 0; std::cmp_less(index, lastDimension); ++index)
        laterIterations =
            callIsl(isl_map_equate, laterIterations, isl_dim_in, index, isl_dim_out, index);
    laterIterations = callIsl(step > 0 ? isl_map_order_le : isl_map_order_ge, laterIterations,
                              isl_dim_in, lastDimension, isl_dim_out, lastDimension);
    const isl::set candidateIterations = stridedPoints.intersect(conditionSet).coalesce();
    const isl::set pointsAfterExit = stridedPoints.subtract(conditionSet).apply(laterIterations);
    return candidateIterations.is_disjoint(pointsAfterExit)
               ? candidateIterations
               : candidateIterations.subtract(pointsAfterExit).coalesce();
}

/// Returns one convex set for `for (i = max(a, b); i <= min(c, d); ++i)`.
/// computeIterationsUntilExit would produce a disjunct for each choice of bounds, which is
/// exponentially many in a tiled nest.
std::optional<isl::set> computeConvexIterations(isl::set outerDomain, const Expression& start,
                                                const Expression& condition,
                                                ParameterTable& parameters) {
    const unsigned lastDimension = outerDomain.tuple_dim() - 1;
    if ((condition.opcode != Operator::LessEqual && condition.opcode != Operator::Less) ||
        condition.operands[0].kind != Kind::Iterator ||
        condition.operands[0].index != lastDimension)
        return std::nullopt;
    const isl::pw_aff inductionVariable = makeCoordinateAff(outerDomain.space(), lastDimension);
    for (const bool isUpper : {false, true})
        for (const Expression& term : isUpper ? flattenOperands(condition.operands[1], "min")
                                              : flattenOperands(start, "max")) {
            const std::optional<isl::pw_aff> bound =
                parameters.toAffineValue(term, outerDomain.space());
            if (!bound ||
                isTrue(isl_pw_aff_involves_dims(bound->get(), isl_dim_in, lastDimension, 1)))
                return std::nullopt;
            const isl::pw_aff slack =
                isUpper ? bound->sub(inductionVariable) : inductionVariable.sub(*bound);
            const long minSlack = isUpper && condition.opcode == Operator::Less ? 1 : 0;
            outerDomain =
                outerDomain.intersect(slack.ge_set(makeConstantAff(outerDomain.space(), minSlack)))
                    .coalesce();
        }
    return outerDomain;
}

std::optional<isl::set> computeAffineIterations(const LoopHeader& loop, const isl::set& outerDomain,
                                                ParameterTable& parameters) {
    const auto start = parameters.toAffineValue(loop.start, outerDomain.space());
    const auto conditionSet = parameters.toAffineCondition(loop.condition, outerDomain.space());
    if (!start || !conditionSet)
        return std::nullopt;
    const std::optional<isl::set> convexDomain =
        loop.step == 1
            ? computeConvexIterations(outerDomain, loop.start, loop.condition, parameters)
            : std::nullopt;
    return convexDomain ? *convexDomain
                        : computeIterationsUntilExit(outerDomain, *start, *conditionSet, loop.step);
}

/// Rewrites the condition `i != n` to `i < n`, if the context can exclude that the loop starts
/// beyond `n`.
void normalizeNotEqualCondition(LoopHeader& loop, const isl::set& outerDomain,
                                ParameterTable& parameters) {
    if (loop.condition.opcode != Operator::NotEqual || std::abs(loop.step) != 1)
        return;
    const Expression inductionVariable = loop.condition.operands[0];
    const Expression end = loop.condition.operands[1];
    if (inductionVariable.kind != Kind::Iterator ||
        inductionVariable.index + 1 != outerDomain.tuple_dim())
        return;
    const std::optional<isl::set> startsBeyondEnd = parameters.toAffineCondition(
        makeBinary(loop.start, loop.step > 0 ? Operator::Greater : Operator::Less, end),
        outerDomain.space());
    if (startsBeyondEnd && parameters.excludeIterations(*startsBeyondEnd, outerDomain))
        loop.condition =
            makeBinary(inductionVariable, loop.step > 0 ? Operator::Less : Operator::Greater, end);
}

} // namespace

std::optional<isl::set> computeLoopDomain(const LoopHeader& loop, const isl::set& outerDomain,
                                          FlatRoutine& operations) {
    ParameterTable& parameters = operations.parameters;
    if (!operations.canRestrictContext)
        return computeAffineIterations(loop, outerDomain, parameters);
    if (!isIndexExpression(loop.condition))
        return std::nullopt;
    const Expression initialValue = makeExactIndex(loop.start, outerDomain, parameters);
    const UnboundedIndex condition(loop.condition);
    LoopHeader normalizedHeader{initialValue, condition.getValue(), loop.step};
    normalizeNotEqualCondition(normalizedHeader, outerDomain, parameters);
    std::optional<isl::set> iterations =
        computeAffineIterations(normalizedHeader, outerDomain, parameters);
    if (!iterations || !condition.mayWrap())
        return iterations;
    const isl::set testedIterations =
        getTestedIterations(initialValue, loop.step, *iterations, outerDomain, parameters);
    return condition.assumeNoWrap(testedIterations, parameters) ? iterations : std::nullopt;
}

isl::set getTestedIterations(const Expression& initialValue, long step, const isl::set& iterations,
                             const isl::set& outerDomain, ParameterTable& parameters) {
    const isl::space space = outerDomain.space();
    const int lastDimension = static_cast<int>(outerDomain.tuple_dim()) - 1;
    const isl::aff inductionVariable = makeCoordinateAff(space, lastDimension);
    const isl::set nextIterations =
        iterations.preimage(isl::multi_aff::identity_on_domain(space).set_at(
            lastDimension, inductionVariable.add_constant(-step)));
    const std::optional<isl::pw_aff> start = parameters.toAffineValue(initialValue, space);
    return start ? nextIterations.unite(outerDomain.intersect(start->eq_set(inductionVariable)))
                 : nextIterations;
}

} // namespace lw
