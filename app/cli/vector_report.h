#pragma once

#include "app/cli/invocation.h"

namespace lw {

/// Appends the Vectorization section to `reply.text`, and adds the key `vectorization` to each
/// element of `loops` in `reply.json`.
void addVectorReports(const Variant& variant, Reply& reply);

} // namespace lw
