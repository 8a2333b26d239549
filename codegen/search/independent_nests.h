// The nests of a kernel that can be searched and timed separately.
#pragma once

#include "model/kernel/kernel.h"

namespace lw {

/// Returns the outermost loops, merged if they share a statement (since steps refer to loops
/// through statements) or if one only computes a temporary for the next. Leaves out those that
/// contain one of `excludedStatements`.
std::vector<ScheduleNode>
findIndependentNests(const Variant& variant, const std::set<std::size_t>& excludedStatements = {});

/// Returns the scratch array that only `statementIndex` writes, if the next scheduled statement is
/// at the same depth but not in the same loops.
std::optional<std::size_t> findProducedTemporary(const Variant& variant,
                                                 std::size_t statementIndex);

} // namespace lw
