// Array arguments that may overlap at any offset, and that no run-time check keeps apart. An access
// to one of them must stay in order with every write to another.
#pragma once

#include "model/kernel/kernel.h"
#include "model/lifting/routine.h"

#include <set>

namespace lw {

/// Call before lifting. A statement that accesses one of `aliases` is modelled as accessing all of
/// them if it turns out to be unsupported.
void addAliasEffects(Routine& routine, const std::set<std::size_t>& aliases);

/// After lifting `routine`: sets `Array::mayAlias`, and gives each statement that accesses such an
/// array a may-read of all elements of each other one that is written.
void addAliasDependences(Kernel& kernel, const Routine& routine,
                         const std::set<std::size_t>& aliases);

} // namespace lw
