// The threads of a file whose maps are parallel by declaration, as in an SDFG. They belong to the
// original schedule, and follow the nest through the steps: no step is rejected or becomes illegal
// because of them.
//
//     parallel for i                      parallel for j
//       for j: S0          reorder j i      for i: S0
#pragma once

#include "model/kernel/kernel.h"

#include <functional>

namespace lw {

/// Returns the original schedule of `kernel`, with threads on each outermost loop of
/// Statement::isIteratorParallel that is proved to carry no dependence.
Schedule addDeclaredThreads(const std::shared_ptr<const Kernel>& kernel);

/// Applies `transform` to `variant` without its declared threads. In the result, they go to the
/// outermost loop that scans only parallel iterators and still carries no dependence, unless a step
/// has made a loop inside or around that one parallel.
Variant transformUnderDeclaredThreads(const Variant& variant,
                                      const std::function<Variant(const Variant&)>& transform);

/// The statements that the file runs on threads, but the original schedule does not.
std::set<std::size_t> findUnprovedParallelStatements(const Kernel& kernel);

} // namespace lw
