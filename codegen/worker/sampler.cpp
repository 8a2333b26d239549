#include "codegen/worker/sampler.h"

#include "codegen/worker/kernel_call.h"
#include "codegen/worker/line_table.h"

#include <unistd.h>
#include <unwind.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <map>
#include <system_error>

namespace lw {
namespace {

// Neither period is a round number, so that it does not resonate with the scheduler's tick.
constexpr long lowRatePeriodNanoseconds = 1'997'000;
constexpr long highRatePeriodNanoseconds = 199'000;

std::atomic<Sampler*> activeSampler;

/// Returns the offset in the kernel's code of the innermost stack frame that lies in it, or the
/// size of the code if there is none. Time in libm, libomp or memcpy thus goes to the call site.
std::size_t findInnermostKernelFrame(const LineTable& lineTable) {
    struct FrameSearch {
        std::uintptr_t codeAddress;
        std::size_t codeSize;
        std::size_t offset;
    };
    FrameSearch result{lineTable.getCodeAddress(), lineTable.getCodeSize(),
                       lineTable.getCodeSize()};
    _Unwind_Backtrace(
        [](_Unwind_Context* context, void* argument) {
            FrameSearch& search = *static_cast<FrameSearch*>(argument);
            int isInterruptedFrame = 0;
            std::uintptr_t address = _Unwind_GetIPInfo(context, &isInterruptedFrame);
            if (isInterruptedFrame == 0)
                --address; // A return address may already belong to the next line.
            if (address - search.codeAddress >= search.codeSize)
                return _URC_NO_REASON;
            search.offset = address - search.codeAddress;
            return _URC_END_OF_STACK;
        },
        &result);
    return result.offset;
}

} // namespace

Sampler::Sampler(const LineTable& lineTable, SamplingMode mode)
    : lineTable_(lineTable),
      periodNanoseconds_(mode == SamplingMode::FirstRun ? lowRatePeriodNanoseconds
                                                        : highRatePeriodNanoseconds),
      lastThreadSeconds_(readClock(CLOCK_THREAD_CPUTIME_ID)),
      secondsByOffset_(lineTable.getCodeSize() + 1) {
    findInnermostKernelFrame(lineTable); // The unwinder must not initialize itself in the handler.
    struct sigaction action{};
    action.sa_flags = SA_RESTART;
    action.sa_handler = [](int) {
        const int savedErrno = errno;
        if (Sampler* const sampler = activeSampler)
            sampler->recordSample();
        errno = savedErrno;
    };
    sigevent event{};
    event.sigev_notify = SIGEV_THREAD_ID;
    event.sigev_signo = SIGPROF;
    event._sigev_un._tid = gettid();
    if (sigaction(SIGPROF, &action, nullptr) != 0 ||
        timer_create(CLOCK_MONOTONIC, &event, &timer_) != 0)
        throw std::system_error(errno, std::generic_category(), "cannot create the sampling timer");
    activeSampler = this;
    const itimerspec interval{{0, periodNanoseconds_}, {0, periodNanoseconds_}};
    timer_settime(timer_, 0, &interval, nullptr);
}

Sampler::~Sampler() {
    activeSampler = nullptr;
    timer_delete(timer_);
}

void Sampler::stopSampling() {
    const itimerspec disarmed{};
    timer_settime(timer_, 0, &disarmed, nullptr);
}

void Sampler::discardSamples() {
    std::ranges::fill(secondsByOffset_, 0);
    sampleCount_ = 0;
}

bool Sampler::hasEnoughSamples(double secondsElapsed) const {
    constexpr std::size_t targetSampleCount = 2500;
    constexpr double budgetSeconds = 1;
    return sampleCount_ >= targetSampleCount || secondsElapsed > budgetSeconds;
}

void Sampler::recordSample() {
    // Signals coalesce during a long system call, so a sample is weighted by the CPU time since the
    // last one. That also leaves out the time for which the thread was preempted or stopped.
    const double threadSeconds = readClock(CLOCK_THREAD_CPUTIME_ID);
    const double seconds = std::max(threadSeconds - lastThreadSeconds_,
                                    static_cast<double>(periodNanoseconds_) * 1e-9);
    lastThreadSeconds_ = threadSeconds;
    if (!isInTimedRegion())
        return;
    secondsByOffset_[findInnermostKernelFrame(lineTable_)] += seconds;
    ++sampleCount_;
}

std::vector<LineSample> Sampler::collectLineSamples() const {
    std::map<std::vector<unsigned>, double> secondsByLines{{{}, secondsByOffset_.back()}};
    for (std::size_t offset = 0; offset < lineTable_.getCodeSize(); ++offset)
        if (secondsByOffset_[offset] > 0)
            secondsByLines[lineTable_.findLines(offset)] += secondsByOffset_[offset];
    std::vector<LineSample> samples;
    samples.reserve(secondsByLines.size());
    for (const auto& [lines, seconds] : secondsByLines)
        samples.push_back({lines, seconds});
    return samples;
}

} // namespace lw
