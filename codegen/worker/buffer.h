#pragma once

#include "codegen/protocol/protocol.h"

#include <array>
#include <span>

namespace lw {

/// The memory of one array, on separate pages between two guard pages.
class Buffer {
public:
    /// Arrays with different `seed`s get different values.
    Buffer(ArraySpec spec, InputGenerator generator, std::uint32_t seed);
    ~Buffer();
    Buffer(const Buffer&) = delete;
    Buffer& operator=(const Buffer&) = delete;

    const ArraySpec& getSpec() const { return spec_; }
    InputGenerator getGenerator() const { return generator_; }

    /// Writes the input values, which are the same on every call.
    void fillWithInputs();

    void* getBasePointer() const;
    std::span<const std::byte> getBytes() const { return data_; }
    std::string computeDigest() const;
    std::string computeRedZoneDigest() const;
    OutputClass classifyOutput() const;

private:
    ArraySpec spec_;
    InputGenerator generator_;
    std::uint32_t seed_;
    std::span<std::byte> mapping_;
    std::span<std::byte> data_;
    std::array<std::span<std::byte>, 2> redZones_;
};

} // namespace lw
