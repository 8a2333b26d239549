#include "codegen/search/machine.h"

#include <hwloc.h>

#include <memory>

namespace lw {
namespace {

CacheHierarchy detectHostCaches() {
    hwloc_topology_t topology = nullptr;
    hwloc_topology_init(&topology);
    const std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)> topologyOwner(
        topology, hwloc_topology_destroy);
    hwloc_topology_load(topology);
    CacheHierarchy caches;
    for (const hwloc_obj_type_t type : {HWLOC_OBJ_L1CACHE, HWLOC_OBJ_L2CACHE, HWLOC_OBJ_L3CACHE}) {
        const hwloc_obj* cacheObject = hwloc_get_obj_by_type(topology, type, 0);
        if (cacheObject == nullptr || cacheObject->attr->cache.size == 0)
            break;
        const auto& cache = cacheObject->attr->cache;
        caches.levels.push_back({static_cast<long>(cache.size)});
        if (cache.associativity > 0)
            caches.levels.back().associativity = cache.associativity;
        if (type == HWLOC_OBJ_L1CACHE && cache.linesize > 0)
            caches.lineBytes = cache.linesize;
    }
    if (caches.levels.empty())
        caches.levels = {{32 << 10}, {512 << 10}};
    return caches;
}

} // namespace

const CacheHierarchy& getHostCaches() {
    static const CacheHierarchy caches = detectHostCaches();
    return caches;
}

MachineModel detectHostMachine(int threadCount) {
    MachineModel machine{.threadCount = threadCount};
    const std::vector<CacheLevel>& caches = getHostCaches().levels;
    machine.l1CacheBytes = caches.front().capacityBytes;
    if (caches.size() > 1)
        machine.l2CacheBytes = caches[1].capacityBytes;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx"))
        machine.vectorBytes = __builtin_cpu_supports("avx512f") ? 64 : 32;
    machine.vectorRegisterCount = machine.vectorBytes == 64 ? 32 : 16;
#endif
    return machine;
}

} // namespace lw
