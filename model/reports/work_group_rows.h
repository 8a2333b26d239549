#pragma once

#include "model/reports/outline.h"

namespace lw {

/// Labels the loops over work-groups and over work-items, and adds the barriers that still separate
/// two regions of the schedule. The kernel must have work-groups.
void annotateWorkGroupRows(std::vector<OutlineRow>& rows, const Variant& variant);

} // namespace lw
