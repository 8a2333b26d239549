// Converts the paths and compiler flags in a front end's output to and from their form in a saved
// file. They are the members `path`, `headers` and `flags` of the output, or of its member
// `buildKey`.
#pragma once

#include "model/formats/common/format.h"
#include "model/support/json_input.h"

namespace lw {

/// Makes the paths relative to `directory`, and removes each -D whose macro the translation unit
/// never expands or tests. `text` is the source that `output` describes.
Json makeBuildPortable(Json output, std::string_view text, const std::filesystem::path& directory,
                       const std::string& buildKey = {});

/// Implements Format::writeSaved with makeBuildPortable, and records
/// SourceBuild::hasFastContraction.
Json writeSavedBuild(const Program& program, const std::filesystem::path& directory,
                     const std::string& buildKey = {});

enum class PollyOptions : std::uint8_t { Drop, Keep };

/// Returns the front end's output with absolute paths and filtered flags. Throws InputError.
Json resolveSavedBuild(const SavedSource& source, const std::string& buildKey = {},
                       PollyOptions pollyOptions = PollyOptions::Drop);

bool hasSavedFastContraction(const SavedSource& source);

} // namespace lw
