#include "codegen/worker/kernel_call.h"

#include <llvm/Support/MemAlloc.h>
#include <pthread.h>

#include <atomic>
#include <csignal>
#include <map>
#include <vector>

namespace lw {
namespace {

struct CallState {
    TimedCall result;
    double wallStart = 0;
    double threadStart = 0;
    bool isTimerRunning = false;
    std::vector<void*> allocations;
};

CallState currentCall;
std::atomic<bool> wasResumed;
std::atomic<clockid_t> callingThreadClock;
/// The calling thread's processor time at the start of the timed region; zero outside that region.
std::atomic<double> timedRegionStart;

void startTimer() {
    wasResumed = false;
    currentCall.isTimerRunning = true;
    currentCall.threadStart = readClock(CLOCK_THREAD_CPUTIME_ID);
    currentCall.wallStart = readClock();
    timedRegionStart.store(currentCall.threadStart, std::memory_order_release);
}

void stopTimer() {
    if (!currentCall.isTimerRunning)
        return;
    timedRegionStart.store(0, std::memory_order_release);
    currentCall.result.wallSeconds = readClock() - currentCall.wallStart;
    currentCall.result.threadSeconds = readClock(CLOCK_THREAD_CPUTIME_ID) - currentCall.threadStart;
    currentCall.result.wasPaused = wasResumed;
    currentCall.isTimerRunning = false;
}

void* allocateZeroed(long bytes) {
    constexpr std::size_t alignment = 64;
    std::size_t capacity = bytes + alignment;
    void* allocation = currentCall.allocations.emplace_back(llvm::safe_calloc(capacity, 1));
    return std::align(alignment, bytes, allocation, capacity);
}

void reportFallback() {
    currentCall.result.hasFallenBack = true;
}

} // namespace

double readClock(clockid_t clock) {
    timespec time{};
    clock_gettime(clock, &time);
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
}

TimedCall callKernel(const LoadedKernel& kernel, const long* sizes, void** arrays) {
    std::signal(SIGCONT, [](int) { wasResumed = true; });
    currentCall = {};
    clockid_t threadClock{};
    pthread_getcpuclockid(pthread_self(), &threadClock);
    callingThreadClock = threadClock;
    startTimer();
    if (kernel.callsStartTimer())
        timedRegionStart = 0;
    kernel(sizes, arrays);
    stopTimer();
    for (void* allocation : currentCall.allocations)
        std::free(allocation);
    return currentCall.result;
}

bool isInTimedRegion() {
    return timedRegionStart > 0;
}

double readTimedRegionSeconds() {
    const double start = timedRegionStart;
    const double now = start > 0 ? readClock(callingThreadClock) : 0;
    return timedRegionStart == start ? now - start : 0;
}

void* findKernelHook(const std::string& name) {
    static const std::map<std::string, void*> hooks{
        {startTimerHookName, reinterpret_cast<void*>(startTimer)},
        {"loopwright_stop_timer", reinterpret_cast<void*>(stopTimer)},
        {"loopwright_allocate", reinterpret_cast<void*>(allocateZeroed)},
        {"loopwright_report_fallback", reinterpret_cast<void*>(reportFallback)}};
    const auto entry = hooks.find(name);
    return entry == hooks.end() ? nullptr : entry->second;
}

} // namespace lw
