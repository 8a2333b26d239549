#pragma once

#include "model/reports/cache_hierarchy.h"

namespace lw {

/// The processor model that the search uses. Cache sizes are per core.
struct MachineModel {
    long l1CacheBytes = 32 << 10;
    long l2CacheBytes = 512 << 10;
    long vectorBytes = 16;
    long vectorRegisterCount = 32;
    int threadCount = 1;
};

/// Returns the caches of the host's first core, or typical ones if the system reports none.
const CacheHierarchy& getHostCaches();

MachineModel detectHostMachine(int threadCount);

} // namespace lw
