// "What would Polly do?": the result of Polly's optimizer as a named variant.
#pragma once

#include "app/session/session.h"
#include "model/formats/common/polly_optimizer.h"

namespace lw {

inline constexpr const char* pollyVariantName = "Polly's schedule";

/// Adds Polly's steps to the history, and makes their result current. They start from the original,
/// after any leading edits of the current variant that change neither the order nor the accesses,
/// such as `body`. Throws LimitExceeded, FrontendCrashed or Cancelled.
PollySteps addPollyBranch(Session& session, const std::stop_token& stopToken = {});

} // namespace lw
