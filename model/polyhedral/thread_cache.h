#pragma once

#include "model/polyhedral/isl_context.h"

#include <memory>
#include <string>
#include <unordered_map>

namespace lw {

/// Caches values that hold isl objects, for use as a `thread_local`. It is cleared when it reaches
/// `capacity`.
template <class Value>
class ThreadCache {
public:
    explicit ThreadCache(std::size_t capacity) : capacity_(capacity) {
        getIslContext(); // Created before the cache, so destroyed after it.
    }

    template <class Function>
    Value getOrCompute(const std::string& key, const Function& computeValue) {
        if (const auto it = values_.find(key); it != values_.end())
            return it->second;
        Value value = computeValue();
        if (values_.size() >= capacity_)
            values_.clear();
        return values_.emplace(key, std::move(value)).first->second;
    }

private:
    std::size_t capacity_;
    std::unordered_map<std::string, Value> values_;
};

/// Caches one value for each of the most recent objects, for use as a `thread_local`.
template <class Object, class Value>
class ObjectCache {
public:
    template <class Function>
    std::shared_ptr<const Value> getOrCompute(const std::shared_ptr<const Object>& object,
                                              const Function& computeValue) {
        // Built in place, since a value may point into itself.
        const auto createEntry = [&] { return Entry{object, new const Value(computeValue())}; };
        return entries_
            .getOrCompute(std::to_string(std::hash<const Object*>{}(object.get())), createEntry)
            .second;
    }

private:
    /// An entry keeps its object alive, so that the address cannot be reused.
    using Entry = std::pair<std::shared_ptr<const Object>, std::shared_ptr<const Value>>;
    ThreadCache<Entry> entries_{8};
};

} // namespace lw
