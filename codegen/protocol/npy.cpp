#include "codegen/protocol/npy.h"

#include "codegen/protocol/atomic_file.h"
#include "model/support/errors.h"
#include "model/support/text.h"

#include <QFile>
#include <QRegularExpression>
#include <QtEndian>
#include <fmt/core.h>

#include <algorithm>
#include <generator>
#include <map>
#include <numeric>

namespace lw {
namespace {

constexpr QByteArrayView npyMagic("\x93NUMPY");

std::string formatNpyDescriptor(ScalarType type) {
    const char integerKind = isUnsigned(type) ? 'u' : 'i';
    return fmt::format("{}{}{}", getByteSize(type) == 1 ? '|' : '<',
                       isFloating(type) ? 'f' : integerKind, getByteSize(type));
}

std::string formatNpyShape(const std::vector<long>& extents) {
    return '(' + joinStrings(extents, ", ") + (extents.size() == 1 ? ",)" : ")");
}

class NpyFile {
public:
    explicit NpyFile(const std::string& path) : file_(QString::fromStdString(path)) {
        if (!file_.open(QIODevice::ReadOnly))
            throw InputError(file_.errorString().toStdString());
        const QByteArray preamble = file_.read(npyMagic.size() + 2);
        if (!preamble.startsWith(npyMagic) || preamble.size() < npyMagic.size() + 2)
            throw InputError("not a .npy file");
        const QByteArray headerLength =
            file_.read(preamble[npyMagic.size()] == 1 ? 2 : 4).leftJustified(4, '\0');
        header_ =
            QString::fromLatin1(file_.read(qFromLittleEndian<quint16>(headerLength.constData())));
    }

    std::string getHeaderField(const QString& key) const {
        const QRegularExpression pattern("'" + key + R"(':\s*(?|'([^']*)'|(\([^)]*\))|(\w+)))");
        return replaceControlCharacters(pattern.match(header_).captured(1).toStdString());
    }

    void readBytes(std::span<std::byte> data) {
        if (file_.read(reinterpret_cast<char*>(data.data()), std::ssize(data)) != std::ssize(data))
            throw InputError("the file ends before its last element");
    }

private:
    QFile file_;
    QString header_;
};

const std::vector<long>& getFileShape(const ArraySpec& spec) {
    return spec.fileShape.empty() ? spec.extents : spec.fileShape;
}

/// The byte offset in the buffer of each element, in the order in which the file stores them.
std::generator<std::size_t> enumerateOffsets(const ArraySpec& spec, bool isFortranOrder) {
    std::vector<long> shape = getFileShape(spec);
    std::vector<long> strides = spec.fileStrides;
    if (strides.empty()) {
        strides.resize(shape.size());
        std::exclusive_scan(shape.rbegin(), shape.rend(), strides.rbegin(), 1L,
                            std::multiplies<>());
    }
    if (!isFortranOrder) {
        std::ranges::reverse(shape);
        std::ranges::reverse(strides);
    }
    std::vector<long> indices(shape.size());
    long offset = 0;
    for (bool hasNext = !std::ranges::contains(shape, 0); hasNext;) {
        co_yield static_cast<std::size_t>(offset) * getByteSize(spec.type);
        std::size_t axis = 0;
        for (; axis < shape.size() && ++indices[axis] == shape[axis]; ++axis) {
            offset -= (shape[axis] - 1) * strides[axis];
            indices[axis] = 0;
        }
        hasNext = axis < shape.size();
        offset += hasNext ? strides[axis] : 0;
    }
}

} // namespace

void readNpy(const std::string& path, const ArraySpec& spec, std::span<std::byte> data) {
    withFileContext(path, [&] {
        NpyFile file(path);
        const std::string shape = formatNpyShape(getFileShape(spec));
        const bool isBoolean = file.getHeaderField("descr") == "|b1" && getByteSize(spec.type) == 1;
        if ((file.getHeaderField("descr") != formatNpyDescriptor(spec.type) && !isBoolean) ||
            file.getHeaderField("shape") != shape)
            throw InputError(
                fmt::format("contains {} of shape {}, but the kernel needs {} of shape {}",
                            file.getHeaderField("descr"), file.getHeaderField("shape"),
                            formatNpyDescriptor(spec.type), shape));
        const bool isFortranOrder = file.getHeaderField("fortran_order") == "True";
        if (!isFortranOrder && spec.fileShape.empty())
            return file.readBytes(data);
        std::ranges::fill(data, std::byte{}); // Padding is part of the output's digest.
        for (const std::size_t offset : enumerateOffsets(spec, isFortranOrder))
            file.readBytes(data.subspan(offset, getByteSize(spec.type)));
    });
}

void writeNpy(const std::string& path, const ArraySpec& spec, std::span<const std::byte> data) {
    constexpr std::size_t alignment = 64;
    constexpr std::size_t preambleBytes = 10;
    std::vector<std::byte> gatheredBytes;
    if (!spec.fileShape.empty()) {
        for (const std::size_t offset : enumerateOffsets(spec, false))
            gatheredBytes.append_range(data.subspan(offset, getByteSize(spec.type)));
        data = gatheredBytes;
    }
    std::string header =
        fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': {}, }}",
                    formatNpyDescriptor(spec.type), formatNpyShape(getFileShape(spec)));
    header.append(alignment - 1 - (preambleBytes + header.size()) % alignment, ' ').push_back('\n');
    const std::string versionAndLength{1, 0, static_cast<char>(header.size() % 256),
                                       static_cast<char>(header.size() / 256)};
    writeFileAtomically(path, {npyMagic.toByteArray().toStdString() + versionAndLength + header,
                               {reinterpret_cast<const char*>(data.data()), data.size()}});
}

std::vector<long> readNpyShape(const std::string& path) {
    return withFileContext(path, [&] {
        std::vector<long> shape;
        for (const QString& extent : QString::fromStdString(NpyFile(path).getHeaderField("shape"))
                                         .split(QRegularExpression(R"(\D+)"), Qt::SkipEmptyParts))
            shape.push_back(parseInteger(extent.toStdString()));
        return shape;
    });
}

long readNpyInteger(const std::string& path) {
    return withFileContext(path, [&]() -> long {
        using enum ScalarType;
        NpyFile file(path);
        const auto readValueAs = [&](auto value) -> long {
            file.readBytes(std::as_writable_bytes(std::span(&value, 1)));
            return value;
        };
        static const std::map<std::string, ScalarType> integerTypes{
            {"|b1", UInt8}, {"|i1", Int8},   {"|u1", UInt8}, {"<i2", Int16}, {"<u2", UInt16},
            {"<i4", Int32}, {"<u4", UInt32}, {"<i8", Int64}, {"<u8", UInt64}};
        const auto typeEntry = integerTypes.find(file.getHeaderField("descr"));
        if (file.getHeaderField("shape") != "()" || typeEntry == integerTypes.end())
            throw InputError("a parameter must be one integer, of shape ()");
        switch (typeEntry->second) {
        case Int8: return readValueAs(std::int8_t{});
        case UInt8: return readValueAs(std::uint8_t{});
        case Int16: return readValueAs(std::int16_t{});
        case UInt16: return readValueAs(std::uint16_t{});
        case Int32: return readValueAs(std::int32_t{});
        case UInt32: return readValueAs(std::uint32_t{});
        default: return readValueAs(std::int64_t{});
        }
    });
}

} // namespace lw
