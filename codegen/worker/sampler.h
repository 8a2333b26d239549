// A sampling profiler for the thread that calls the kernel. Its timer follows the wall clock, so
// the samples of a parallel loop include the wait at its barrier, and add up to the measured time.
#pragma once

#include "codegen/protocol/protocol.h"

#include <atomic>
#include <cstdint>
#include <ctime>

namespace lw {

class LineTable;

/// Samples the constructing thread while it is in a timed region. At most one may exist.
class Sampler {
public:
    /// `lineTable` must outlive the object. Throws std::system_error.
    Sampler(const LineTable& lineTable, SamplingMode mode);
    ~Sampler();
    Sampler(const Sampler&) = delete;
    Sampler& operator=(const Sampler&) = delete;

    // Call these only outside a timed region.
    void stopSampling();
    void discardSamples();
    std::size_t getSampleCount() const { return sampleCount_; }
    /// Whether more runs would hardly change the profile, or would take too long.
    bool hasEnoughSamples(double secondsElapsed) const;
    std::vector<LineSample> collectLineSamples() const;

private:
    /// Runs in the signal handler, so it must not allocate or lock.
    void recordSample();

    const LineTable& lineTable_;
    long periodNanoseconds_;
    timer_t timer_{};
    double lastThreadSeconds_;
    /// For each byte of code. The last element is for samples whose stack has no frame in it.
    std::vector<double> secondsByOffset_;
    std::atomic<std::size_t> sampleCount_ = 0;
};

} // namespace lw
