#include "model/polyhedral/serialized_isl.h"

#include "model/polyhedral/isl_tools.h"
#include "model/polyhedral/thread_cache.h"

namespace lw {
namespace {

template <class IslObject>
ThreadCache<IslObject>& getParsedObjectCache() {
    thread_local ThreadCache<IslObject> cache(50'000);
    return cache;
}

} // namespace

template <class IslObject>
SerializedIsl<IslObject>::SerializedIsl(const IslObject& object)
    : text_(std::make_shared<const std::string>(formatIslObject(object))) {
    getParsedObjectCache<IslObject>().getOrCompute(*text_, [&] { return object; });
}

template <class IslObject>
IslObject SerializedIsl<IslObject>::operator*() const {
    return getParsedObjectCache<IslObject>().getOrCompute(
        *text_, [&] { return IslObject(getIslContext(), *text_); });
}

template class SerializedIsl<isl::set>;
template class SerializedIsl<isl::map>;
template class SerializedIsl<isl::aff>;

} // namespace lw
