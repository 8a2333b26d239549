// Runs Polly's own import on what Loopwright would export.
#pragma once

#include "model/formats/common/format_writer.h"

namespace lw {

/// Returns why `verifyWithPolly` cannot be used for `program`; empty if it can.
std::string getVerificationUnavailableReason(const Program& program);

/// `exploration` must come from `preparePollyExport`; an illegal one makes Polly abort, which is
/// reported as a rejection. Throws InputError if verification is unavailable, LimitExceeded or
/// Cancelled.
ImportVerdict verifyWithPolly(const Exploration& exploration, const ToolRunner& runTool,
                              const std::stop_token& stopToken = {});

} // namespace lw
