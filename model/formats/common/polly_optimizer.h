// Runs Polly's schedule optimizer on a kernel of any format. Polly gets the kernel's domains,
// accesses and original order; app/frontends/polly/schedule_optimizer.h describes the exchange.
#pragma once

#include "model/formats/common/read_options.h"

namespace lw {

struct PollySteps {
    std::vector<std::string> steps;
    bool isComplete = false; ///< No `schedule` step is among them.
    /// Sentences on how Polly was run, and on what the steps do not reproduce.
    std::vector<std::string> notes;
};

/// `start` must have the original order of its kernel. Sets its own budgets. Throws LimitExceeded,
/// FrontendCrashed or Cancelled.
PollySteps runPollyOptimizer(const Variant& start, const ToolRunner& runTool,
                             const std::stop_token& stopToken);

} // namespace lw
