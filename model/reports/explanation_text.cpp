#include "model/reports/explanation_text.h"

#include "model/kernel/untimed_parts.h"
#include "model/reports/cache_hierarchy.h"
#include "model/reports/step_description.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace lw {
namespace {

std::string formatTimeRatio(double ratio) {
    return fmt::format("{:.{}f}×", ratio, ratio < 1.1 ? 2 : static_cast<int>(ratio < 9.95));
}

std::string describeBuffer(const TemporaryBuffer& buffer) {
    constexpr std::array purposes{"the scratch array", "the private copy", "the packed copy",
                                  "the partial results"};
    return fmt::format("{}{} for {} {}", formatBytes(buffer.bytes),
                       buffer.isPerThread ? " per thread" : "",
                       purposes.at(std::to_underlying(buffer.purpose)), buffer.name);
}

std::string describeTotalAddedMemory(const Explanation& explanation) {
    std::vector<TemporaryBuffer> buffers = explanation.sharedGroup.addedBuffers;
    for (const StepGroup& nest : explanation.nests)
        buffers.append_range(nest.addedBuffers);
    double sharedBytes = 0;
    double perThreadBytes = 0;
    for (const TemporaryBuffer& buffer : buffers)
        (buffer.isPerThread ? perThreadBytes : sharedBytes) += buffer.bytes;
    if (buffers.empty())
        return "";
    if (sharedBytes > 0 && perThreadBytes > 0)
        return fmt::format("The steps add {} of memory, and {} per thread.",
                           formatBytes(sharedBytes), formatBytes(perThreadBytes));
    return fmt::format("The steps add {} of memory{}.", formatBytes(sharedBytes + perThreadBytes),
                       perThreadBytes > 0 ? " per thread" : "");
}

/// A nest, or a statement if the kernel has only one nest.
struct HotRegion {
    std::string name;
    TimeComparison times;
};

std::vector<HotRegion> listHotRegions(const Explanation& explanation) {
    const Kernel& kernel = *explanation.variant.kernel;
    std::vector<HotRegion> regions;
    if (explanation.nests.size() > 1)
        for (const StepGroup& nest : explanation.nests)
            regions.emplace_back("the nest of " + formatStatementSet(kernel, nest.statements),
                                 nest.times.value_or(TimeComparison()));
    else
        for (std::size_t statement = 0; statement < kernel.statements.size(); ++statement)
            regions.emplace_back(
                kernel.statements[statement].label,
                explanation.statements[statement].times.value_or(TimeComparison()));
    return regions;
}

void describeHotRegions(const Explanation& explanation, const Explanation::Profiles& profiles,
                        ExplanationOverview& overview) {
    const std::vector<HotRegion> regions = listHotRegions(explanation);
    if (regions.empty() || profiles.original.unattributedFraction > 0.5)
        return;
    const HotRegion hottest = std::ranges::max(
        regions, {}, [](const HotRegion& region) { return region.times.original.fraction; });
    const std::string percentage = formatTimePercentage(hottest.times.original.fraction);
    if (explanation.steps.empty()) {
        overview.headline = fmt::format("{} of the time is in {}", percentage, hottest.name);
        return;
    }
    overview.headline = fmt::format("{} of the original's {} was in {}", percentage,
                                    formatRunTime(profiles.original.totalSeconds), hottest.name);
    overview.details =
        fmt::format("That part now takes {}: {}.", formatTimeEstimate(hottest.times.current),
                    describeGain(hottest.times).label);
    const HotRegion hottestNow = std::ranges::max(
        regions, {}, [](const HotRegion& region) { return region.times.current.fraction; });
    if (hottestNow.name != hottest.name)
        overview.details += fmt::format(" The hottest is now {}, with {}.", hottestNow.name,
                                        formatTimePercentage(hottestNow.times.current.fraction));
}

void addProfileNotes(const TimeProfile& profile, std::string_view subject,
                     std::vector<std::string>& notes) {
    constexpr double minFraction = 0.005;
    constexpr std::size_t minSampleCount = 100;
    const auto formatPart = [&](double fraction) {
        return fmt::format("{} ({}) of {}", formatRunTime(fraction * profile.totalSeconds),
                           formatTimePercentage(fraction), subject);
    };
    if (profile.setupFraction >= minFraction)
        notes.push_back(formatPart(profile.setupFraction) +
                        " is outside the nests, in allocation and run-time checks.");
    if (profile.unattributedFraction >= minFraction)
        notes.push_back(formatPart(profile.unattributedFraction) +
                        " could not be attributed to a nest.");
    if (profile.sampleCount < minSampleCount)
        notes.push_back(fmt::format("The shares of {} rest on only {} samples; use larger sizes.",
                                    subject, profile.sampleCount));
    if (profile.source != TimeProfile::Source::TimedCode)
        notes.push_back(fmt::format(
            "The shares of {} are estimated from the model's original order{}.", subject,
            profile.source == TimeProfile::Source::SubsampledModel
                ? ", with a sample of the outer loops' iterations"
                : ""));
}

std::string formatGroupBody(const Explanation& explanation, const StepGroup& group) {
    const Kernel& kernel = *explanation.variant.kernel;
    std::string text;
    for (const std::size_t statement : listHotStatements(explanation, group))
        if (const auto& [code, times] = explanation.statements[statement]; times)
            text += fmt::format("  {:>4} {:>8}{}  {}  {}\n",
                                formatTimePercentage(times->original.fraction),
                                formatTimeEstimate(times->original),
                                explanation.steps.empty()
                                    ? ""
                                    : fmt::format(" → {:>8}", formatTimeEstimate(times->current)),
                                kernel.statements[statement].label, code);
    for (const std::string& sentence : {group.summary, describeAddedBuffers(group.addedBuffers)})
        if (!sentence.empty())
            text += fmt::format("  {}\n", sentence);
    constexpr std::size_t maxStepColumnWidth = 40;
    std::size_t stepColumnWidth = 0;
    for (const std::size_t index : group.stepIndices)
        stepColumnWidth = std::max(
            stepColumnWidth, std::min(explanation.steps[index].text.size(), maxStepColumnWidth));
    for (const std::size_t index : group.stepIndices) {
        const ExplainedStep& step = explanation.steps[index];
        text += fmt::format(
            "    {:{}}  {}{}\n", step.text, stepColumnWidth, step.description,
            step.contribution ? fmt::format(" [{}]", describeContribution(*step.contribution).label)
                              : "");
    }
    return text;
}

std::string formatNestHeading(const Explanation& explanation, const StepGroup& nest) {
    std::string text = formatStatementSet(*explanation.variant.kernel, nest.statements);
    if (nest.statements.size() == 1)
        text += "  " + explanation.statements[nest.mainStatement].code;
    if (!nest.times)
        return text + '\n';
    text += fmt::format("\n  {} ({})", formatTimeEstimate(nest.times->original),
                        formatTimePercentage(nest.times->original.fraction));
    if (!explanation.steps.empty())
        text += fmt::format(" → {} ({}): {}", formatTimeEstimate(nest.times->current),
                            formatTimePercentage(nest.times->current.fraction),
                            describeGain(*nest.times).label);
    return text + '\n';
}

} // namespace

std::string formatRunTime(double seconds) {
    const char* unit = "s";
    for (const char* smallerUnit : {"ms", "µs", "ns"})
        if (seconds < 0.9995) {
            seconds *= 1000;
            unit = smallerUnit;
        }
    return fmt::format("{:.{}f} {}", seconds, static_cast<int>(seconds < 9.95), unit);
}

std::string formatTimeEstimate(const TimeEstimate& estimate) {
    return estimate.isPrecise ? formatRunTime(estimate.seconds)
                              : '<' + formatRunTime(estimate.maxSeconds);
}

std::string formatTimePercentage(double fraction) {
    return fraction < 0.005 ? "<1%" : fmt::format("{:.0f}%", 100 * fraction);
}

std::string formatStatementSet(const Kernel& kernel, const std::set<std::size_t>& statements) {
    std::vector<std::string> ranges;
    for (const std::size_t first : statements) {
        if (first > 0 && statements.contains(first - 1))
            continue;
        std::size_t last = first;
        while (statements.contains(last + 1))
            ++last;
        ranges.push_back(last == first ? kernel.statements[first].label
                                       : fmt::format("{}{}{}", kernel.statements[first].label,
                                                     last == first + 1 ? ", " : "–",
                                                     kernel.statements[last].label));
    }
    return joinStrings(ranges, ", ");
}

GainText describeGain(const TimeComparison& times) {
    const bool isFaster = times.current.maxSeconds < times.original.minSeconds;
    const std::string evidence =
        fmt::format("It took {} in the original, and takes {} now.",
                    formatTimeEstimate(times.original), formatTimeEstimate(times.current));
    if (!isFaster && times.current.minSeconds <= times.original.maxSeconds)
        return {GainSign::Neutral, "within noise",
                evidence + " The profiles cannot tell these apart."};
    const TimeEstimate& longer = isFaster ? times.original : times.current;
    const TimeEstimate& shorter = isFaster ? times.current : times.original;
    const std::string ratioText =
        longer.isPrecise && shorter.isPrecise
            ? formatTimeRatio(longer.seconds / shorter.seconds)
            : "over " + formatTimeRatio(longer.minSeconds / shorter.maxSeconds);
    return {isFaster ? GainSign::Positive : GainSign::Negative,
            ratioText + (isFaster ? " faster" : " slower"), evidence};
}

GainText describeContribution(const StepContribution& contribution) {
    using enum StepContribution::Kind;
    const double savedSeconds = contribution.secondsWithoutStep - contribution.secondsWithStep;
    const std::string evidence =
        fmt::format("Without this step, the kernel takes {}{} instead of {}.",
                    contribution.kind == LowerBound ? "over " : "",
                    formatRunTime(contribution.secondsWithoutStep),
                    formatRunTime(contribution.secondsWithStep));
    switch (contribution.kind) {
    case Measured:
        return {savedSeconds > 0 ? GainSign::Positive : GainSign::Negative,
                (savedSeconds > 0 ? "saves " : "costs ") + formatRunTime(std::abs(savedSeconds)),
                evidence};
    case LowerBound:
        return {GainSign::Positive, "saves over " + formatRunTime(savedSeconds), evidence};
    case WithinNoise:
        return {GainSign::Neutral, "within noise",
                fmt::format("Leaving this step out changes the time by less than the noise of {}.",
                            formatRunTime(contribution.noiseSeconds))};
    case NeededByLaterStep:
        return {GainSign::Neutral, "needed by a later step",
                fmt::format("The later step {} does not apply without this one.",
                            quoteExcerpt(contribution.detail))};
    case NeededForLegality:
        return {GainSign::Neutral, "needed for legality",
                "The schedule is illegal without this step."};
    case DefinesResults:
        return {GainSign::Neutral, "defines the results",
                "The kernel computes something else without this step."};
    case NoEffect:
        return {GainSign::Neutral, "no effect",
                "The script gives the same schedule without this step."};
    default:
        return {GainSign::Neutral, "not measured",
                fmt::format("This step could not be measured: {}.", contribution.detail)};
    }
}

std::string describeAddedBuffers(const std::vector<TemporaryBuffer>& buffers) {
    std::vector<std::string> descriptions(buffers.size());
    std::ranges::transform(buffers, descriptions.begin(), describeBuffer);
    return buffers.empty() ? "" : fmt::format("Adds {}.", formatEnumeration(descriptions));
}

ExplanationOverview summarizeExplanation(const Explanation& explanation) {
    const auto formatCounted = [](std::size_t count, std::string_view noun) {
        return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
    };
    ExplanationOverview overview{
        fmt::format("{}, with {}", formatCounted(explanation.nests.size(), "nest"),
                    explanation.steps.empty() ? "the original schedule"
                                              : formatCounted(explanation.steps.size(), "step"))};
    if (const std::optional<Explanation::Profiles>& profiles = explanation.profiles) {
        for (const std::string& note : {describeOmittedStatements(*explanation.variant.kernel),
                                        describeBlasTiming(explanation.variant)})
            if (!note.empty())
                overview.notes.push_back(note);
        describeHotRegions(explanation, *profiles, overview);
        if (!explanation.steps.empty())
            addProfileNotes(profiles->current, "the current time", overview.notes);
        addProfileNotes(profiles->original, "the original's time", overview.notes);
    }
    if (const std::string memoryText = describeTotalAddedMemory(explanation); !memoryText.empty())
        overview.details += (overview.details.empty() ? "" : " ") + memoryText;
    return overview;
}

std::string formatExplanation(const Explanation& explanation) {
    const ExplanationOverview overview = summarizeExplanation(explanation);
    std::string text = overview.headline + ".\n";
    if (!overview.details.empty())
        text += overview.details + '\n';
    for (const std::string& note : overview.notes)
        text += note + '\n';
    for (const StepGroup& nest : explanation.nests)
        text += fmt::format("\n{}{}", formatNestHeading(explanation, nest),
                            formatGroupBody(explanation, nest));
    if (const StepGroup& group = explanation.sharedGroup; !group.statements.empty())
        text += fmt::format("\nAcross the nests of {}\n{}",
                            formatStatementSet(*explanation.variant.kernel, group.statements),
                            formatGroupBody(explanation, group));
    return text;
}

} // namespace lw
