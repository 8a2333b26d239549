#pragma once

namespace lw {

/// Marks the `cf.cond_br` or `cf.assert` with which an export checks its arguments.
inline constexpr const char* overlapGuardAttribute = "loopwright.guard";

} // namespace lw
