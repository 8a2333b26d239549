#include "codegen/worker/buffer.h"

#include "codegen/protocol/element_type.h"
#include "codegen/protocol/npy.h"

#include <QByteArray>
#include <llvm/Support/xxhash.h>

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>
#include <system_error>

namespace lw {
namespace {

template <class Visitor>
void visitElements(ScalarType type, std::span<std::byte> data, const Visitor& visitor) {
    visitElementType(type, [&]<class Element>(Element) {
        visitor(std::span(reinterpret_cast<Element*>(data.data()), data.size() / sizeof(Element)));
    });
}

/// Returns a pseudo-random value between 0.5 and 1.5. It is a pure function of `position` and
/// `seed`, so that filling vectorizes and needs no saved copy.
float computeNoise(std::size_t position, std::uint32_t seed) {
    std::uint32_t bits = (static_cast<std::uint32_t>(position) + seed * 0x3779b1U) * 0x9e3779b1U;
    bits = (bits ^ (bits >> 15U)) * 0x85ebca6bU;
    return 0.5F + static_cast<float>(static_cast<std::int32_t>(bits >> 9U)) * 0x1p-23F;
}

/// Maps `noise` to an integer from 1 to 100 or, if `limit` is not zero, from 0 to below `limit`.
unsigned long scaleNoiseToInteger(float noise, unsigned long limit, unsigned long maxValue) {
    if (limit == 0)
        return static_cast<unsigned long>(noise * 100 - 49);
    return static_cast<unsigned long>((noise - 0.5) *
                                      static_cast<double>(std::min(limit, maxValue)));
}

template <class Element>
void fillWithScaledNoise(std::span<Element> elements, std::uint32_t seed, Element scale) {
    for (std::size_t index = 0; index < elements.size(); ++index)
        elements[index] = scale * computeNoise(index, seed);
}

template <class Element>
void fillDiagonallyDominant(std::span<Element> elements, std::size_t rowCount,
                            std::size_t columnCount, std::uint32_t seed) {
    const Element offDiagonalScale =
        Element{0.25} / static_cast<Element>(std::max(rowCount, columnCount));
    for (std::size_t flatRow = 0; flatRow < elements.size() / columnCount; ++flatRow)
        for (std::size_t column = 0, row = flatRow % rowCount; column < columnCount; ++column) {
            const Element value =
                computeNoise(std::min(row, column) * 0x10001U + std::max(row, column), seed);
            elements[flatRow * columnCount + column] =
                row == column ? value + Element{0.5} : value * offDiagonalScale;
        }
}

/// Keeps `indices` away from the first elements, so that no particle is its own neighbor.
template <class Element>
void moveToUpperHalf(std::span<Element> indices, long limit) {
    const auto halfLimit = static_cast<Element>(
        std::min<unsigned long>(limit, std::numeric_limits<Element>::max()) / 2);
    for (Element& index : indices)
        index = static_cast<Element>(halfLimit + index / 2);
}

void generateInputs(const ArraySpec& spec, InputGenerator generator, std::uint32_t seed,
                    std::span<std::byte> data) {
    const std::vector<long>& extents = spec.extents;
    visitElements(spec.type, data, [&]<class Element>(std::span<Element> elements) {
        if constexpr (std::is_integral_v<Element>)
            for (std::size_t index = 0; index < elements.size(); ++index)
                elements[index] = static_cast<Element>(
                    scaleNoiseToInteger(computeNoise(index, seed), spec.indexLimit,
                                        std::numeric_limits<Element>::max()));
        else if (generator == InputGenerator::DiagonallyDominant && extents.size() >= 2)
            fillDiagonallyDominant(elements, extents[extents.size() - 2], extents.back(), seed);
        else
            fillWithScaledNoise(
                elements, seed,
                static_cast<Element>(generator == InputGenerator::Small ? 0x1p-12 : 1));
        const bool isIndex = std::is_integral_v<Element> && spec.indexLimit != 0;
        if constexpr (std::is_integral_v<Element>)
            if (generator == InputGenerator::Small && (!isIndex || spec.indexLimit > 6))
                for (Element& element : elements)
                    element = static_cast<Element>(1 + element % 6);
        if constexpr (std::is_integral_v<Element>)
            if (generator == InputGenerator::DiagonallyDominant && isIndex)
                moveToUpperHalf(elements, spec.indexLimit);
        if (generator == InputGenerator::MixedSign && !isIndex)
            for (std::size_t index = 0; index < elements.size(); ++index)
                if (computeNoise(index, ~seed) < 1)
                    elements[index] = static_cast<Element>(-elements[index]);
    });
}

std::string hashBytes(std::span<const std::byte> bytes) {
    const llvm::XXH128_hash_t hash =
        llvm::xxh3_128bits({reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()});
    return std::to_string(hash.high64) + ':' + std::to_string(hash.low64);
}

} // namespace

Buffer::Buffer(ArraySpec spec, InputGenerator generator, std::uint32_t seed)
    : spec_(std::move(spec)), generator_(generator), seed_(seed) {
    const auto pageBytes = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    const std::size_t dataBytes = std::reduce(spec_.extents.begin(), spec_.extents.end(),
                                              getByteSize(spec_.type), std::multiplies<>());
    const std::size_t redZoneBytes = spec_.redZoneLength * getByteSize(spec_.type);
    const std::size_t accessibleBytes = dataBytes + 2 * redZoneBytes;
    const std::size_t mappedBytes =
        (accessibleBytes + pageBytes - 1) / pageBytes * pageBytes + 2 * pageBytes;
    void* mappingStart = mmap(nullptr, mappedBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mappingStart == MAP_FAILED)
        throw std::system_error(errno, std::generic_category(), "cannot allocate an array");
    mapping_ = {static_cast<std::byte*>(mappingStart), mappedBytes};
    data_ = mapping_.subspan(pageBytes + redZoneBytes, dataBytes);
    redZones_ = {mapping_.subspan(pageBytes, redZoneBytes),
                 mapping_.subspan(pageBytes + redZoneBytes + dataBytes, redZoneBytes)};
    if (mprotect(&mapping_[pageBytes], accessibleBytes, PROT_READ | PROT_WRITE) != 0)
        throw std::system_error(errno, std::generic_category(), "cannot allocate an array");
    // One call is quicker than a fault per page.
    madvise(&mapping_[pageBytes], accessibleBytes, MADV_POPULATE_WRITE);
}

Buffer::~Buffer() {
    munmap(mapping_.data(), mapping_.size());
}

void Buffer::fillWithInputs() {
    for (const std::span<std::byte> redZone : redZones_)
        generateInputs(spec_, InputGenerator::Positive, ~seed_, redZone);
    if (spec_.inputFile.empty())
        generateInputs(spec_, generator_, seed_, data_);
    else
        readNpy(spec_.inputFile, spec_, data_);
    if (spec_.inputFile.empty() && !spec_.hexContents.empty()) {
        const QByteArray bytes = QByteArray::fromHex(
            QByteArray::fromRawData(spec_.hexContents.data(), std::ssize(spec_.hexContents)));
        const std::span<std::byte> elements =
            data_.subspan(static_cast<std::byte*>(getBasePointer()) - data_.data());
        std::memcpy(elements.data(), bytes.data(),
                    std::min<std::size_t>(bytes.size(), elements.size()));
    }
}

void* Buffer::getBasePointer() const {
    return data_.data() + spec_.baseOffset * static_cast<long>(getByteSize(spec_.type));
}

std::string Buffer::computeDigest() const {
    return hashBytes(data_);
}

std::string Buffer::computeRedZoneDigest() const {
    return hashBytes(redZones_[0]) + hashBytes(redZones_[1]);
}

OutputClass Buffer::classifyOutput() const {
    OutputClass outputClass = OutputClass::Normal;
    visitElements(spec_.type, data_, [&]<class Element>(std::span<Element> elements) {
        if constexpr (std::is_floating_point_v<Element>) {
            using Limits = std::numeric_limits<Element>;
            if (!std::ranges::all_of(elements, [](Element value) { return std::isfinite(value); }))
                outputClass = OutputClass::NotFinite;
            else if (std::ranges::any_of(elements, [](Element value) {
                         return value != 0 && std::abs(value) < Limits::min();
                     }))
                outputClass = OutputClass::Subnormal;
        }
    });
    return outputClass;
}

} // namespace lw
