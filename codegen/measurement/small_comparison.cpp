#include "codegen/measurement/small_comparison.h"

#include "codegen/measurement/output_comparison.h"
#include "model/polyhedral/isl_context.h"

#include <csignal>

namespace lw {
namespace {

/// Compares the two programs at one size.
class SizeComparer {
public:
    SizeComparer(ComparedPrograms& programs, const ParameterValues& parameters, WorkerPool& pool,
                 const WorkerPool::RunMonitor& monitor)
        : programs_(programs), parameters_(parameters), pool_(pool), monitor_(monitor),
          tolerance_(programs.computeTolerance(parameters)),
          scheduleRequest_(programs.buildScheduleRequest(parameters)),
          referenceRequest_(programs.buildReferenceRequest(parameters)) {
        referenceRequest_.threadCount = 1; // The user's own OpenMP loop may have a race.
    }

    SmallComparison comparePrograms() {
        for (const InputGenerator generator :
             {InputGenerator::Positive, InputGenerator::DiagonallyDominant, InputGenerator::Small})
            if (compareWithGenerator(generator))
                break;
        // Sums of mixed signs cancel, so no relative tolerance holds for them.
        if (result_.mismatch.empty() && !tolerance_ && programs_.canDetectUndefinedBehavior() &&
            isQuickToRun(programs_.getKernel(), parameters_))
            compareWithGenerator(InputGenerator::MixedSign);
        return result_;
    }

private:
    /// Returns nullopt, and sets `crashSignal_`, if the kernel crashes.
    std::optional<FinishedRun> tryRun(RunRequest request, InputGenerator generator, bool isCached) {
        constexpr long redZoneElements = 4096;
        constexpr long maxIndexLimit = 13; // So that subscripts computed from data stay in range.
        request.generator = generator;
        request.isTimed = false;
        for (ArraySpec& spec : request.arrays) {
            spec.redZoneLength = redZoneElements;
            spec.indexLimit = std::min(spec.indexLimit, maxIndexLimit);
            spec.isWritten = !spec.isScratch; // The source may write what the model only reads.
        }
        try {
            return FinishedRun{request, isCached ? pool_.runReference(request, monitor_)
                                                 : pool_.runRequest(request, monitor_)};
        } catch (const KernelCrashed& crash) {
            crashSignal_ = crash.signalNumber;
            if (crashSignal_ == SIGKILL || crashSignal_ == SIGINT || crashSignal_ == SIGTERM)
                throw;
            return std::nullopt;
        }
    }

    bool hasTrapped() const {
        return crashSignal_ == SIGILL || crashSignal_ == SIGTRAP || crashSignal_ == SIGFPE;
    }

    bool hasUndefinedBehavior(InputGenerator generator) {
        if (!programs_.canDetectUndefinedBehavior())
            return generator != InputGenerator::Small && programs_.hasPartialOperations();
        return !tryRun(programs_.buildTrappingRequest(parameters_), generator, true) &&
               hasTrapped();
    }

    /// Returns whether these inputs decided the comparison.
    bool compareWithGenerator(InputGenerator generator) {
        if (programs_.hasUncheckedSubscripts() &&
            !tryRun(programs_.buildModelRequest(parameters_), generator, true))
            return false;
        const std::optional<FinishedRun> referenceRun = tryRun(referenceRequest_, generator, true);
        const bool isFinite =
            referenceRun && referenceRun->report.outputClass != OutputClass::NotFinite;
        if (referenceRun ? !isFinite && generator != InputGenerator::MixedSign : hasTrapped())
            return false;
        const std::optional<FinishedRun> scheduleRun = tryRun(scheduleRequest_, generator, false);
        if (!referenceRun && !scheduleRun)
            return false;
        const std::string mismatch =
            !referenceRun  ? "the source crashes on arrays of the sizes that the model gives them"
            : !scheduleRun ? "the schedule crashes where the original does not"
                           : compareOutputs(programs_, *scheduleRun, *referenceRun, tolerance_,
                                            pool_, monitor_)
                                 .mismatch;
        if (mismatch.empty()) {
            result_.isConclusive |= isFinite && scheduleRun && !scheduleRun->report.hasFallenBack;
            return true;
        }
        if (hasUndefinedBehavior(generator))
            return false;
        result_.mismatch = mismatch + formatParameterClause(programs_.getKernel(), parameters_);
        return true;
    }

    ComparedPrograms& programs_;
    const ParameterValues& parameters_;
    WorkerPool& pool_;
    const WorkerPool::RunMonitor& monitor_;
    std::optional<double> tolerance_;
    RunRequest scheduleRequest_;
    RunRequest referenceRequest_;
    SmallComparison result_;
    int crashSignal_ = 0;
};

} // namespace

bool isQuickToRun(const Kernel& kernel, const ParameterValues& parameters) {
    constexpr double maxIterations = 2e7;
    return withBudget(analysisBudget, "counting iterations",
                      [&] { return countIterations(kernel, parameters) <= maxIterations; });
}

SmallComparison compareAtSizes(ComparedPrograms& programs,
                               const std::vector<ParameterValues>& sizes, WorkerPool& pool,
                               const WorkerPool::RunMonitor& monitor) {
    SmallComparison combinedResult;
    for (const ParameterValues& parameters : sizes) {
        const SmallComparison result =
            SizeComparer(programs, parameters, pool, monitor).comparePrograms();
        if (!result.mismatch.empty())
            return result;
        combinedResult.isConclusive |= result.isConclusive;
    }
    return combinedResult;
}

} // namespace lw
