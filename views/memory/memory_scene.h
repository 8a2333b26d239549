#pragma once

#include "model/reports/access_trace.h"
#include "model/reports/bottleneck.h"
#include "views/memory/charts.h"

namespace lw {

/// Everything that the Memory view shows. Null or empty members are omitted.
struct MemoryScene {
    std::shared_ptr<const AccessTrace> trace;
    SharedReport report;
    SharedReport originalReport;
    std::optional<Bottleneck> bottleneck;
    Roofline roofline;
    Selection selection;
    std::optional<std::size_t> playhead;
};

} // namespace lw
