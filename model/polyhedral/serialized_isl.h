// isl objects belong to one thread. The model stores them serialized as text, which makes kernels
// and schedules plain values that any thread can copy, compare and use.
#pragma once

#include <memory>
#include <string>

namespace isl {
class aff;
class map;
class set;
} // namespace isl

namespace lw {

template <class IslObject>
class SerializedIsl {
public:
    SerializedIsl() = default;
    SerializedIsl(const IslObject& object); // NOLINT(google-explicit-constructor): same value

    /// The object in the calling thread's context. Each thread parses it once.
    IslObject operator*() const;

    const std::string& getText() const { return *text_; }
    bool operator==(const SerializedIsl& rhs) const {
        return text_ == rhs.text_ || (text_ && rhs.text_ && *text_ == *rhs.text_);
    }

private:
    std::shared_ptr<const std::string> text_;
};

// Their tuples are unnamed: the statement or array is known from where they are stored.
using Set = SerializedIsl<isl::set>;
using Relation = SerializedIsl<isl::map>;
using Affine = SerializedIsl<isl::aff>;

} // namespace lw
