#include "model/reports/sample_focus.h"

#include "model/analysis/value_dependences.h"
#include "model/reports/sample_arrows.h"

#include <algorithm>
#include <ranges>

namespace lw {
namespace {

/// Returns one pair of instances of `dependence`, at `parameters` if it has any there.
std::optional<ViolatedDependence> findExamplePair(const Variant& variant,
                                                  const Dependence& dependence,
                                                  const ParameterValues& parameters) {
    const DependenceChecker checker(variant);
    const auto valueDependences = getValueDependences(variant.kernel);
    for (const DependentPairs& candidate : *valueDependences) {
        const OptionalPairs pairs = selectPairs(variant, checker, candidate, {dependence});
        if (!pairs)
            continue;
        const isl::set fixedPairs = fixParameters(pairs->wrap(), *variant.kernel, parameters);
        const SamplePoint point =
            fixedPairs.is_empty()
                ? findSimplestSample(pairs->wrap().intersect_params(*variant.kernel->context))
                : SamplePoint{parameters, findSimplestPoint(fixedPairs)};
        const auto targetBegin = point.coordinates.begin() + pairs->domain_tuple_dim();
        return ViolatedDependence{
            .kind = dependence.kind,
            .source =
                StatementInstance{dependence.source, {point.coordinates.begin(), targetBegin}},
            .target = StatementInstance{dependence.target, {targetBegin, point.coordinates.end()}},
            .array = dependence.array,
            .parameters = point.parameters};
    }
    return std::nullopt;
}

std::map<std::string, long> getIteratorValues(const Kernel& kernel,
                                              const StatementInstance& instance) {
    std::map<std::string, long> values;
    for (const auto [name, value] :
         std::views::zip(kernel.statements[instance.statement].iterators, instance.iteration))
        values[name] = value;
    return values;
}

const StatementInstance& getDeeperInstance(const ViolatedDependence& pair) {
    return pair.source.iteration.size() > pair.target.iteration.size() ? pair.source : pair.target;
}

/// Returns the outermost iterators in which the two ends of a pair differ, then the preferred axes,
/// then the innermost others.
std::vector<std::string> chooseAxesForPairs(const SampleRequest& request, const Kernel& kernel,
                                            const std::vector<ViolatedDependence>& pairs) {
    const std::vector<std::string>& names =
        kernel.statements[getDeeperInstance(pairs.front()).statement].iterators;
    std::vector<std::string> axes;
    const auto addAxis = [&](const std::string& name) {
        if (axes.size() < request.axisCount && std::ranges::contains(names, name) &&
            !std::ranges::contains(axes, name))
            axes.push_back(name);
    };
    for (const ViolatedDependence& pair : pairs) {
        const std::map<std::string, long> sourceValues = getIteratorValues(kernel, pair.source);
        const std::map<std::string, long> targetValues = getIteratorValues(kernel, pair.target);
        for (const std::string& name : names)
            if (sourceValues.contains(name) && targetValues.contains(name) &&
                sourceValues.at(name) != targetValues.at(name))
                addAxis(name);
    }
    std::ranges::for_each(request.preferredAxes, addAxis);
    std::ranges::for_each(names | std::views::reverse, addAxis);
    if (std::ranges::is_permutation(axes, request.preferredAxes))
        return request.preferredAxes;
    std::ranges::sort(axes, std::greater<>(),
                      [&](const std::string& name) { return std::ranges::find(names, name); });
    return axes;
}

/// Makes the first of `pairs` the witness. Keeps the axes and start values that `request` has.
SampleRequest focusOnPairs(SampleRequest request, const Kernel& kernel,
                           const std::vector<ViolatedDependence>& pairs) {
    const ViolatedDependence& pair = pairs.front();
    const StatementInstance& deeperInstance = getDeeperInstance(pair);
    const StatementInstance& otherInstance =
        &deeperInstance == &pair.source ? pair.target : pair.source;
    request.witness = pair;
    request.focusStatement = deeperInstance.statement;
    for (const auto [name, value] : std::views::zip(kernel.parameters, pair.parameters))
        request.parameters[name] = value;
    if (request.axes.empty())
        request.axes = chooseAxesForPairs(request, kernel, pairs);
    const auto axes = request.axes | std::views::take(request.axisCount);
    const std::map<std::string, long> otherValues = getIteratorValues(kernel, otherInstance);
    std::map<std::string, long> values = getIteratorValues(kernel, deeperInstance);
    values.insert_range(otherValues);
    for (auto& [name, value] : values)
        if (std::ranges::contains(axes, name))
            value = std::min(value, otherValues.contains(name) ? otherValues.at(name) : value) -
                    request.getExtent() / 3;
    request.startValues.insert_range(values);
    return request;
}

} // namespace

SampleRequest focusOnViolation(SampleRequest request, const Kernel& kernel,
                               const ViolatedDependence& violation) {
    request.startValues.clear();
    return focusOnPairs(std::move(request), kernel, {violation});
}

SampleRequest focusOnDependences(SampleRequest request, const Variant& variant) {
    constexpr std::size_t maxPairCount = 8;
    if (request.dependences.empty())
        return request;
    const Kernel& kernel = *variant.kernel;
    const ParameterValues parameters =
        chooseParameters(kernel, request.parameters, SizePurpose::Display);
    std::vector<ViolatedDependence> pairs;
    for (const Dependence& dependence : request.dependences | std::views::take(maxPairCount))
        if (const auto pair = findExamplePair(variant, dependence, parameters);
            pair && (pair->parameters == parameters || request.parameters.empty()))
            pairs.push_back(*pair);
    request.witness.reset();
    if (pairs.empty())
        return request;
    SampleRequest focusedRequest = focusOnPairs(request, kernel, pairs);
    if (!request.startValues.empty()) // The user has moved the window away from the pair.
        focusedRequest.witness.reset();
    return focusedRequest;
}

} // namespace lw
