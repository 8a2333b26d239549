#include "model/reports/bottleneck.h"

#include <fmt/core.h>

#include <utility>

namespace lw {

std::string describeSuggestion(const Bottleneck& bottleneck) {
    using Status = SuggestionTiming::Status;
    const std::string& step = bottleneck.suggestedStep;
    const std::string& detail = bottleneck.timing.detail;
    if (step.empty())
        return "";
    switch (bottleneck.timing.status) {
    case Status::Untimed:
        return detail.empty() ? fmt::format("Untimed estimate: with “{}”, {}.", step,
                                            bottleneck.expectedEffect)
                              : fmt::format("“{}” has not been timed: {}.", step, detail);
    case Status::Pending: return fmt::format("“{}” is being timed…", step);
    case Status::Faster:
        return fmt::format("Measured {} faster with “{}”: {}.", detail, step,
                           bottleneck.expectedEffect);
    case Status::WithinNoise:
        return fmt::format("“{}” was timed and did not help: {} is within the noise.", step,
                           detail);
    case Status::Slower:
        return fmt::format("“{}” was timed and did not help: it runs at {} the speed.", step,
                           detail);
    case Status::Failed: return fmt::format("“{}” could not be timed: {}.", step, detail);
    }
    std::unreachable();
}

} // namespace lw
