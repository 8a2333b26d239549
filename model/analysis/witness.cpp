#include "model/analysis/witness.h"

#include "model/kernel/lanes.h"

namespace lw {

ViolatedDependence findWitness(const Variant& variant, const DependentPairs& dependence,
                               const ViolatedPairs& violatedPairs,
                               const ParameterValues& displayParameters) {
    const Kernel& kernel = *variant.kernel;
    // Prefer the displayed parameter values, so that the message and the diagram agree.
    const isl::set displayedPairs =
        fixParameters(violatedPairs.pairs.wrap(), kernel, displayParameters);
    const SamplePoint samplePoint =
        displayedPairs.is_empty()
            ? findSimplestSample(violatedPairs.pairs.wrap())
            : SamplePoint{displayParameters, findSimplestPoint(displayedPairs)};
    const auto targetBegin =
        samplePoint.coordinates.begin() + violatedPairs.pairs.domain_tuple_dim();
    ViolatedDependence violation{
        dependence.kind,
        violatedPairs.cause,
        StatementInstance{dependence.source, {samplePoint.coordinates.begin(), targetBegin}},
        StatementInstance{dependence.target, {targetBegin, samplePoint.coordinates.end()}},
        dependence.array,
        {},
        samplePoint.parameters};
    const auto getAccessedElements = [&](const StatementInstance& instance, AccessKind kind) {
        const isl::map accessRelation = getMayAccessRelation(
            kernel, kernel.statements[instance.statement], dependence.array, kind);
        return makePointSet(accessRelation.space().domain(), instance.iteration)
            .apply(accessRelation);
    };
    violation.element = findSimplestPoint(fixParameters(
        getAccessedElements(violation.source, getSourceAccessKind(dependence.kind))
            .intersect(getAccessedElements(violation.target, getTargetAccessKind(dependence.kind))),
        kernel, samplePoint.parameters));
    if (violatedPairs.depth) {
        const Schedule checkedSchedule = violatedPairs.cause == ViolationCause::PartialReduction
                                             ? variant.schedule
                                             : expandLanes(variant.schedule);
        violation.loop = checkedSchedule.scheduledStatements[violatedPairs.sourceIndex]
                             .loopDimensions[*violatedPairs.depth]
                             .name;
    }
    return violation;
}

} // namespace lw
