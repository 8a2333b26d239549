// Prints a task as vector C. Each assignment runs for all lanes, loads first, before the next one.
#pragma once

#include "codegen/c/call_site.h"

namespace lw {

/// Whether several lanes may accumulate into one element, and so must run sequentially.
bool needsSequentialLanes(const CallSite& site);

/// Returns the statements for all copies. The variables that they declare are not in `usedNames`.
std::vector<std::string> printVectorTask(CallSite& site, const std::set<std::string>& usedNames);

} // namespace lw
