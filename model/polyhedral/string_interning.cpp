#include "model/polyhedral/string_interning.h"

#include "model/polyhedral/thread_cache.h"

namespace lw {

std::string internString(const std::string& text) {
    thread_local ThreadCache<std::string> cache(100'000);
    thread_local unsigned long nextId = 0;
    return cache.getOrCompute(text, [] { return '#' + std::to_string(nextId++); });
}

} // namespace lw
