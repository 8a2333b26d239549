#pragma once

#include "model/support/json_input.h"

namespace lw::daisytuner {

/// The files state no version, although their keys and the meaning of their tasklet codes have
/// changed.
enum class FormatVersion : std::uint8_t { June2025, March2026, Current };

/// Throws InputError for versions between June and October 2025, whose tasklet codes are uncertain.
FormatVersion detectFormatVersion(const JsonField& document);

/// A construct that the format allows but a Routine cannot represent. The message becomes the
/// statement's unsupported reason.
struct UnsupportedConstruct : std::runtime_error {
    using std::runtime_error::runtime_error;
};

long readInteger(const JsonField& field);

} // namespace lw::daisytuner
