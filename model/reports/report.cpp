#include "model/reports/report.h"

#include <algorithm>
#include <cmath>

namespace lw {

void Traffic::addReuses(double reuseDistance, double count) {
    const auto bucket = static_cast<std::size_t>(std::log2(std::max(1.0, reuseDistance)));
    reuseHistogram.resize(std::max(reuseHistogram.size(), bucket + 1));
    reuseHistogram[bucket] += count;
}

void Traffic::addTraffic(const Traffic& rhs, double scale) {
    accessCount += scale * rhs.accessCount;
    coldMisses += scale * rhs.coldMisses;
    for (const auto member : {&Traffic::reuseHistogram, &Traffic::misses}) {
        (this->*member).resize(std::max((this->*member).size(), (rhs.*member).size()));
        for (std::size_t index = 0; const double count : rhs.*member)
            (this->*member)[index++] += scale * count;
    }
}

bool AccessStride::lacksSpatialLocality(const CacheHierarchy& caches) const {
    return kind == Kind::Indirect ||
           (kind == Kind::Regular && std::abs(strideBytes) >= caches.lineBytes);
}

std::string formatStride(const AccessStride& stride) {
    switch (stride.kind) {
    case AccessStride::Kind::Irregular: return "irregular stride";
    case AccessStride::Kind::Indirect: return "data-dependent";
    case AccessStride::Kind::InRegisters: return "in registers";
    case AccessStride::Kind::Regular: break;
    }
    const long absoluteStride = std::abs(stride.strideBytes);
    std::string text = formatBytes(static_cast<double>(absoluteStride)) + " apart";
    if (absoluteStride <= stride.elementBytes)
        text = absoluteStride == 0 ? "loop-invariant" : "contiguous";
    return text + (stride.strideBytes < 0 ? ", backwards" : "") +
           (stride.isPacked ? ", packed" : "");
}

double InstructionMix::getAccessesPerOperation() const {
    return static_cast<double>(loadCount + storeCount) /
           static_cast<double>(std::max(1L, operationCount));
}

std::size_t MemoryReport::findHottestStatement() const {
    return std::ranges::max_element(statementCosts, {}, &StatementCost::operationCount) -
           statementCosts.begin();
}

} // namespace lw
