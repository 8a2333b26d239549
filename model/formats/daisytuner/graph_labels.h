// Formats the numeric codes, types and ranges of a structured SDFG as readable labels.
#pragma once

#include "model/support/json_input.h"

namespace lw::daisytuner_labels {

/// The 2025 and 2026 formats number their operations differently; the numbering of versions between
/// them is unknown.
enum class CodeVersion : std::uint8_t { Version2025, Version2026, Unknown };

CodeVersion detectCodeVersion(const Json& document);
std::string formatOperation(const Json& code, CodeVersion codeVersion);

/// Such as "float[*][N]".
std::string formatType(const Json& value);

/// The text after "i = " for a counted loop, such as "0:N" for a simple one.
std::string formatRange(const Json& loop);

} // namespace lw::daisytuner_labels
