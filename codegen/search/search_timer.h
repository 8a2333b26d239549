// The search's only source of run times, so that a test can substitute a deterministic one.
#pragma once

#include "codegen/measurement/measurer.h"

namespace lw {

/// Each function has the contract of the Measurer method of the same name.
struct SearchTimer {
    std::function<std::optional<double>(const Variant&, const RunOptions&, double cutoffSeconds,
                                        const std::stop_token&)>
        probeRunTime;
    std::function<Measurement(const Variant&, const RunOptions&, const std::stop_token&,
                              const Measurer::ProgressCallback&)>
        measureVariant;
};

/// `measurer` must outlive the result.
inline SearchTimer makeSearchTimer(Measurer& measurer) {
    return {std::bind_front(&Measurer::probeRunTime, &measurer),
            std::bind_front(&Measurer::measureVariant, &measurer)};
}

} // namespace lw
