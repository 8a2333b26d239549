#include "codegen/measurement/profiler.h"

#include "codegen/measurement/input_selection.h"
#include "codegen/measurement/run_request.h"
#include "model/kernel/schedule_export.h"
#include "model/polyhedral/isl_tools.h"

#include <algorithm>
#include <span>

namespace lw {
namespace {

/// An original that takes longer is not run again in full.
constexpr double maxRerunSeconds = 1;

/// A variant that runs only every n-th iteration of each outermost loop.
struct SubsampledVariant {
    Variant variant;
    /// For each scheduled statement: the trip count of its outermost loop, divided by what remains.
    std::vector<double> scaleFactors;
};

/// Unlike smaller sizes, this keeps the strides and the working sets of the inner loops.
SubsampledVariant subsampleOuterLoops(const Variant& variant, const ParameterValues& parameters,
                                      long maxStride) {
    constexpr long minRemainingIterations = 8;
    SubsampledVariant result{variant,
                             std::vector<double>(variant.schedule.scheduledStatements.size(), 1)};
    for (const ScheduleNode nest : getTopLevelNodes(variant.schedule)) {
        if (!isLoop(variant.schedule, nest))
            continue;
        const std::span statements = std::span(result.variant.schedule.scheduledStatements)
                                         .subspan(nest.begin, nest.end - nest.begin);
        const auto countOuterIterations = [&] {
            const isl::set values =
                fixParameters(computeInductionVariableValues(result.variant.schedule, nest),
                              *variant.kernel, parameters);
            return toLong(isl::manage(isl_set_count_val(values.get())));
        };
        const long tripCount = countOuterIterations();
        // An odd stride has no common factor with the usual steps of a loop.
        const long stride = (std::min(maxStride, tripCount / minRemainingIterations) - 1) | 1;
        if (stride < 3)
            continue;
        for (ScheduledStatement& statement : statements) {
            const isl::set instances = *statement.instances;
            statement.instances =
                instances.intersect((*statement.loopDimensions.front().scheduleFunction)
                                        .mod(stride)
                                        .eq_set(makeConstantAff(instances.space(), stride / 2)));
        }
        std::fill_n(&result.scaleFactors[nest.begin], statements.size(),
                    static_cast<double>(tripCount) /
                        static_cast<double>(std::max(1L, countOuterIterations())));
    }
    return result;
}

class ProfileRun {
public:
    ProfileRun(WorkerPool& pool, ComparedPrograms& programs, const Variant& variant,
               const RunOptions& options, double baselineSeconds, const std::stop_token& stopToken)
        : pool_(pool), programs_(programs), variant_(variant), options_(options),
          originalVariant_(makeBaselineVariant(getSourceKernel(variant.kernel))),
          baselineSeconds_(baselineSeconds), monitor_{stopToken, options.timeoutSeconds} {}

    VariantProfile profileBoth() {
        const bool isOriginal = isOriginalVariant(variant_);
        selectInputGenerator(options_, [&](InputGenerator generator) {
            result_.generator = generator;
            return isOriginal ? profileOriginal() : profileCurrent();
        });
        if (isOriginal)
            result_.current = result_.original;
        else
            profileOriginal();
        return result_;
    }

private:
    RunRequest prepareRequest(RunRequest request) const {
        request.generator = result_.generator;
        request.samplingMode = SamplingMode::Repeated;
        return withInputFiles(std::move(request), *variant_.kernel, options_);
    }

    OutputClass profileCurrent() {
        const ProfiledProgram program = programs_.buildProfiledSchedule(options_.parameters);
        const RunReport report = pool_.runRequest(prepareRequest(program.request), monitor_);
        result_.current = attributeSamples(report, program.lineMap, variant_.schedule);
        return report.outputClass;
    }

    OutputClass profileOriginal() {
        constexpr std::size_t minSampleCount = 250;
        constexpr double maxUnattributedFraction = 0.1;
        if (!programs_.canProfileBaseline())
            return profileModelOrder();
        const ProfiledProgram program = programs_.buildProfiledBaseline(options_.parameters);
        const RunRequest request = prepareRequest(program.request);
        const RunReport* const timedReport = pool_.findSampledReference(request);
        const bool hasSamples =
            timedReport != nullptr && timedReport->sampleCount >= minSampleCount;
        if (!hasSamples && baselineSeconds_ > maxRerunSeconds)
            return profileModelOrder();
        const RunReport report = hasSamples ? *timedReport : pool_.runReference(request, monitor_);
        result_.original = attributeSamples(report, program.lineMap, originalVariant_.schedule);
        // A macro may put several nests on one line.
        if (request.isLlvmIr && result_.original.unattributedFraction > maxUnattributedFraction)
            return profileModelOrder();
        return report.outputClass;
    }

    /// Samples the model's original order instead of the code that was timed.
    OutputClass profileModelOrder() {
        const long maxStride = baselineSeconds_ > maxRerunSeconds
                                   ? 3 + static_cast<long>(2 * baselineSeconds_ / maxRerunSeconds)
                                   : 1;
        const SubsampledVariant subsampled =
            withBudget(analysisBudget, "subsampling the loops", [&] {
                return subsampleOuterLoops(originalVariant_, options_.parameters, maxStride);
            });
        const GeneratedCode code = lowerToC(subsampled.variant);
        RunRequest request = buildRequest(*originalVariant_.kernel, code, options_.parameters);
        request.threadCount = usesThreads(originalVariant_.schedule) ? options_.threadCount : 1;
        const RunReport report = pool_.runReference(prepareRequest(std::move(request)), monitor_);

        TimeProfile& profile = result_.original;
        profile =
            attributeSamples(report, {.regions = code.lineRegions}, originalVariant_.schedule);
        for (std::size_t index = 0;
             const ScheduleNode node : getScheduleNodes(originalVariant_.schedule))
            profile.selfFractions[index++] *= subsampled.scaleFactors[node.begin];
        normalizeFractions(profile);
        profile.source = std::ranges::max(subsampled.scaleFactors) > 1
                             ? TimeProfile::Source::SubsampledModel
                             : TimeProfile::Source::Model;
        return report.outputClass;
    }

    WorkerPool& pool_;
    ComparedPrograms& programs_;
    const Variant& variant_;
    const RunOptions& options_;
    Variant originalVariant_;
    double baselineSeconds_;
    WorkerPool::RunMonitor monitor_;
    VariantProfile result_;
};

} // namespace

bool isOriginalVariant(const Variant& variant) {
    return !variant.kernel->sourceKernel && variant.schedule == variant.kernel->originalSchedule;
}

bool canProfile(const Measurement& measurement) {
    return measurement.checkStatus == Measurement::CheckStatus::Verified &&
           measurement.currentTiming && measurement.baselineTiming;
}

void setMeasuredTimes(VariantProfile& profile, const Measurement& measurement) {
    const auto setTiming = [](TimeProfile& side, const Timing& timing) {
        side.totalSeconds = timing.medianSeconds;
        side.relativeSpread = timing.relativeSpread;
    };
    setTiming(profile.current, measurement.currentTiming.value_or(Timing()));
    setTiming(profile.original, measurement.baselineTiming.value_or(Timing()));
}

VariantProfile collectProfile(WorkerPool& pool, ComparedPrograms& programs, const Variant& variant,
                              const RunOptions& options, const Measurement& measurement,
                              const std::stop_token& stopToken) {
    VariantProfile profile =
        ProfileRun(pool, programs, variant, options,
                   measurement.baselineTiming.value_or(Timing()).medianSeconds, stopToken)
            .profileBoth();
    setMeasuredTimes(profile, measurement);
    return profile;
}

} // namespace lw
