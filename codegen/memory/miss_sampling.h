// Estimates reuse distances and cache misses by stratified sampling.
//
// The first access to a cache line in one execution of a loop is either a reuse that the enclosing
// loop carries, or also the first access in that enclosing loop. Each access is therefore sampled
// once for each enclosing loop: a random execution of the loop, and a random line of that
// execution. Rare reuse across outer loops is thus found as reliably as frequent reuse within inner
// ones.
#pragma once

#include "codegen/memory/access_nest.h"
#include "model/reports/report.h"

#include <stop_token>

namespace lw {

/// Takes less than 0.2 seconds.
inline constexpr OperationCount defaultSamplingBudget = 20'000'000;

/// Returns the traffic of each access of `nest`. Repeated accesses to a line within one statement
/// instance are omitted, and Traffic::accessCount is not set. Throws Cancelled.
std::vector<Traffic> sampleTraffic(const AccessNest& nest, const CacheHierarchy& caches,
                                   OperationCount operationBudget,
                                   const std::stop_token& stopToken);

/// Estimates the traffic of `accessCount` uniformly random accesses to one array, ignoring all
/// other accesses.
Traffic estimateRandomTraffic(double accessCount, const ArrayLayout& layout,
                              const CacheHierarchy& caches);

} // namespace lw
