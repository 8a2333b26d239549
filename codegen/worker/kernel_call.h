// One timed call of a kernel, and the hooks that the kernel may call:
//
//     void loopwright_start_timer(void);      // Starts the timed region.
//     void loopwright_stop_timer(void);       // Ends the timed region.
//     void* loopwright_allocate(long bytes);  // Zeroed memory, freed when the kernel returns.
//     void loopwright_report_fallback(void);  // A drop-in export runs the original loops.
#pragma once

#include "codegen/worker/jit.h"

#include <ctime>

namespace lw {

inline constexpr const char* startTimerHookName = "loopwright_start_timer";

struct TimedCall {
    double wallSeconds = 0;
    double threadSeconds = 0; ///< The processor time of the calling thread.
    bool wasPaused = false;   ///< The process was stopped meanwhile, so `wallSeconds` is too long.
    bool hasFallenBack = false;
};

TimedCall callKernel(const LoadedKernel& kernel, const long* sizes, void** arrays);

/// Whether a kernel is in its timed region. Async-signal-safe.
bool isInTimedRegion();

/// The processor time that the kernel's calling thread has spent in the timed region so far, or
/// zero outside that region. Any thread may call it.
double readTimedRegionSeconds();

/// The address of one of the functions above, or null.
void* findKernelHook(const std::string& name);

/// In seconds.
double readClock(clockid_t clock = CLOCK_MONOTONIC);

} // namespace lw
