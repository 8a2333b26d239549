// Prints a task as scalar C.
#pragma once

#include "codegen/c/call_site.h"

namespace lw {

/// `variable` must be of kind Iterator or Parameter.
CText formatIntegerVariable(const CallSite& site, const Expression& variable,
                            const std::set<std::string>& usedNames);

/// Returns the statements for the current copy of `site`. `usedNames` holds the names in scope.
std::vector<std::string> printScalarTask(const CallSite& site,
                                         const std::set<std::string>& usedNames);

} // namespace lw
