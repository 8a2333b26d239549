#pragma once

#include "model/reports/outline.h"
#include "views/nest/row_time.h"

#include <QString>

namespace lw {

/// Returns plain text: the row in full, its times, and what the mouse can do with it.
QString formatRowTooltip(const OutlineRow& row, const RowTime& time, const Kernel& kernel);

} // namespace lw
