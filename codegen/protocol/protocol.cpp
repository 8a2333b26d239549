#include "codegen/protocol/protocol.h"

#include <nlohmann/json.hpp>

#include <utility>

namespace lw {

// NOLINTBEGIN(misc-use-internal-linkage, readability-identifier-naming): the library finds these
// by argument-dependent lookup

/// Enumerators can be sent as ordinals, because the program and its worker are built together.
template <class Enum>
    requires std::is_enum_v<Enum>
void to_json(nlohmann::json& json, Enum value) {
    json = std::to_underlying(value);
}

template <class Enum>
    requires std::is_enum_v<Enum>
void from_json(const nlohmann::json& json, Enum& value) {
    value = static_cast<Enum>(json.get<std::underlying_type_t<Enum>>());
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ArraySpec, type, extents, baseOffset, isWritten, isScratch,
                                   indexLimit, inputFile, inputModificationTime, hexContents,
                                   outputFile, fileShape, fileStrides, redZoneLength)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunRequest, source, sizes, arrays, generator, threadCount,
                                   isTimed, isProbe, isLlvmIr, samplingMode, reportsProgress)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LineSample, lines, seconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunReport, stage, errorMessage, runSeconds, digests,
                                   isReproducible, outputClass, redZoneDigests, hasFallenBack,
                                   elapsedSeconds, lineSamples, sampleCount)
// NOLINTEND(misc-use-internal-linkage, readability-identifier-naming)

std::string encodeMessage(const RunRequest& request) {
    return nlohmann::json(request).dump() + '\n';
}

std::string encodeMessage(const RunReport& report) {
    return nlohmann::json(report).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) +
           '\n';
}

RunRequest decodeRequest(const std::string& line) {
    return nlohmann::json::parse(line);
}

RunReport decodeReport(const std::string& line) {
    return nlohmann::json::parse(line);
}

} // namespace lw
