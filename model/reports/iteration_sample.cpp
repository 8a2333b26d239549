#include "model/reports/iteration_sample.h"

#include "model/reports/point_layout.h"
#include "model/reports/sample_arrows.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace lw {
namespace {

std::string formatVisibleRange(const SampleWindow& window, const SampleDimension& dimension) {
    const auto& [name, range, visibleRange] = dimension;
    if (visibleRange.first == visibleRange.last)
        return fmt::format("{} = {}", name, visibleRange.first);
    const auto omittedRange = window.omittedRanges.find(name);
    const std::string gap = omittedRange != window.omittedRanges.end()
                                ? fmt::format("{} and {}…", omittedRange->second.first - 1,
                                              omittedRange->second.last + 1)
                                : "";
    return fmt::format("{} = {}…{}{} of {}…{}", name, visibleRange.first, gap, visibleRange.last,
                       range.first, range.last);
}

std::string formatSampleCaption(const IterationSample& sample) {
    std::vector<std::string> clauses;
    const std::string& focusLabel =
        sample.variant.kernel->statements[sample.window.focusStatement].label;
    if (sample.window.visibleStatementCount)
        clauses.push_back(fmt::format("{} statements around {}",
                                      *sample.window.visibleStatementCount, focusLabel));
    else if (!sample.window.omittedStatements.empty())
        clauses.push_back("the nest of " + focusLabel);
    for (const SampleDimension& dimension : sample.window.dimensions)
        if ((dimension.visibleRange != dimension.range ||
             sample.window.omittedRanges.contains(dimension.name)) &&
            dimension.range.first <= dimension.range.last)
            clauses.push_back(formatVisibleRange(sample.window, dimension));
    if (sample.arrows.size() >= maxSampleArrowCount)
        clauses.push_back(fmt::format("the first {} arrows", maxSampleArrowCount));
    const std::string parameterClause =
        formatParameterClause(*sample.variant.kernel, sample.window.parameters);
    return (clauses.empty() ? "All iterations" : "A sample: " + joinStrings(clauses, ", ")) +
           parameterClause;
}

/// Sets the window and the group sizes of `sample`, and returns the variant whose order is drawn.
Variant chooseWindowAndSizes(IterationSample& sample, const SampleRequest& request) {
    const Variant& variant = sample.variant;
    const Kernel& kernel = *variant.kernel;
    sample.window = resolveWindow(variant, request);
    sample.groupSizes = collectGroupSizes(variant, sample.window);
    if (!isAnyGroupScaled(fitGroupSizes(sample.groupSizes, kernel, sample.window)))
        return variant;
    if (request.scalesSizes && sample.window.omittedRanges.empty()) {
        const SampleWindow window = resolveWindow(
            variant, enlargeForScaledGroups(request, sample.groupSizes, kernel, sample.window));
        std::vector<GroupSize> sizes = fitGroupSizes(sample.groupSizes, kernel, window);
        Variant scaledVariant{variant.kernel, scaleSchedule(variant, window, sizes)};
        if (const ArrowFinder finder(window, kernel);
            finder.findViolatedArrows(scaledVariant) == finder.findViolatedArrows(variant)) {
            sample.window = window;
            sample.groupSizes = std::move(sizes);
            return scaledVariant;
        }
    }
    sample.window = resolveWindow(
        variant, moveToGroupBoundary(request, sample.groupSizes, kernel, sample.window));
    return variant;
}

IterationSample buildSample(const Variant& variant, const SampleRequest& request) {
    const Kernel& kernel = *variant.kernel;
    IterationSample sample{variant};
    const Variant drawnVariant = chooseWindowAndSizes(sample, request);
    const ArrowFinder finder(sample.window, kernel);
    sample.points = finder.getPoints();
    sample.originalLayout =
        layOutPoints(makeBaselineVariant(variant.kernel), sample, finder.getIterations(), 1);
    sample.currentLayout =
        layOutPoints(drawnVariant, sample, finder.getIterations(), request.threadCount);
    sample.arrows = finder.findArrows(variant, request.dependences);
    sample.hasSelectedDependences = !request.dependences.empty();
    if (const std::optional<ViolatedDependence>& witness = request.witness;
        witness && !sample.window.pinnedInstances.empty() && !sample.hasSelectedDependences) {
        sample.arrows.push_back({finder.findPointIndex(witness->source),
                                 finder.findPointIndex(witness->target), witness->kind,
                                 witness->array, true, true});
        sample.witnessElement = formatElement(kernel.arrays[witness->array], witness->element);
    }
    sample.caption = formatSampleCaption(sample);
    return sample;
}

} // namespace

IterationSample computeSample(const Variant& variant, const SampleRequest& request) {
    return withBudget(analysisBudget, "drawing the iterations", [&] {
        SampleRequest focusedRequest = focusOnDependences(request, variant);
        focusedRequest.followsSchedule = true;
        return buildSample(variant, focusedRequest);
    });
}

std::vector<IterationSample> computePairwiseSamples(const Variant& variant, SampleRequest request) {
    constexpr long maxExtent = 6;
    constexpr std::size_t maxIterators = 6;
    request.axisCount = 2;
    request.extent = std::min(request.getExtent(), maxExtent);
    request.witness.reset();
    request.axes.clear();
    std::vector<IterationSample> samples{computeSample(variant, request)};
    request.focusStatement = samples.front().window.focusStatement;
    const std::vector<std::string>& names =
        variant.kernel->statements[samples.front().window.focusStatement].iterators;
    if (names.size() > 1)
        samples.clear();
    for (std::size_t outerIndex = names.size() - std::min(names.size(), maxIterators);
         outerIndex < names.size(); ++outerIndex)
        for (std::size_t innerIndex = outerIndex + 1; innerIndex < names.size(); ++innerIndex) {
            request.axes = {names[innerIndex], names[outerIndex]};
            samples.push_back(computeSample(variant, request));
        }
    return samples;
}

} // namespace lw
