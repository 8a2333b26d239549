// NumPy's .npy files: a short text header and then the elements.
#pragma once

#include "codegen/protocol/protocol.h"

#include <numeric>
#include <span>

namespace lw {

/// Fills `data` from the file, which must have the type and shape of `spec`. It may be in C or
/// Fortran order, and may hold `bool` for a type of one byte. Throws InputError.
void readNpy(const std::string& path, const ArraySpec& spec, std::span<std::byte> data);

/// Like readNpy, but returns the elements in a new vector.
template <class Element>
std::vector<Element> readNpyElements(const std::string& path, const ArraySpec& spec) {
    std::vector<Element> elements(
        std::reduce(spec.extents.begin(), spec.extents.end(), 1L, std::multiplies<>()));
    readNpy(path, spec, std::as_writable_bytes(std::span(elements)));
    return elements;
}

/// Replaces the file atomically. Throws InputError.
void writeNpy(const std::string& path, const ArraySpec& spec, std::span<const std::byte> data);

/// Throws InputError.
std::vector<long> readNpyShape(const std::string& path);

/// Returns the value of a file that contains one integer. Throws InputError.
long readNpyInteger(const std::string& path);

} // namespace lw
