#pragma once

#include "model/history/history.h"

namespace lw {

/// Returns the parent of the current node, or nullopt if that has the original's kernel and
/// schedule, so that the baseline already gives its time.
inline std::optional<std::size_t> findPreviousStep(const History& history) {
    const std::size_t parent = history.getNodes()[history.getCurrentIndex()].parent;
    const Variant& variant = history.getNodes()[parent].exploration->variant;
    const Variant& originalVariant = history.getNodes().front().exploration->variant;
    if (variant.kernel == originalVariant.kernel && variant.schedule == originalVariant.schedule)
        return std::nullopt;
    return parent;
}

} // namespace lw
