// Reads a file with the format in the registry that recognizes it.
#pragma once

#include "model/formats/common/format.h"
#include "model/support/json_input.h"

namespace lw {

/// Reads a file of any format, or a saved exploration. Throws as Format::read does, naming `path`.
/// If the file has saved results, they are copied to `savedResults`, unless that is null.
std::shared_ptr<const Program> readProgram(std::string text, const std::filesystem::path& path,
                                           const ReadOptions& options = {},
                                           Json* savedResults = nullptr);

/// Like readProgram, for the formats that need no front end.
Program readKernelFile(std::string text, const std::string& name);

/// Like readProgram, for the source in a saved exploration that has the output of a front end.
/// `options` supplies the tool runner, if any, and the stop token.
Program readSavedOutput(const SavedSource& source, const ReadOptions& options);

} // namespace lw
