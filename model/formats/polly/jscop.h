// Polly's exchange format. docs/formats.md describes what is read and written.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "model/formats/common/format_writer.h"

namespace lw {

/// The key that holds what JSCoP has no field for. Polly ignores it.
inline constexpr const char* jscopExtensionKey = "loopwright";
inline constexpr int jscopExtensionVersion = 1;

Program readJscop(const nlohmann::ordered_json& document);

/// Returns the latest variant on the path to `exploration`, which must be legal, that is legal
/// under the file's original accesses and reorders no reduction. Polly checks a schedule against
/// those accesses.
ImportableSchedule preparePollyExport(const Exploration& exploration);

/// Polly 22 aborts on a size that is not a number, even in its own export. If there is one, and no
/// array is new, this moves `arrays` under the key that Polly ignores.
nlohmann::ordered_json withImportableArrays(nlohmann::ordered_json document);

/// Returns the source file with the current schedule. The original schedule and the steps go under
/// jscopExtensionKey.
std::string writeJscop(const Exploration& exploration);

} // namespace lw
