// The .loopwright file: JSON with the kernel's input file and the whole tree of edits.
#pragma once

#include "model/formats/common/read_options.h"
#include "model/history/history.h"

#include <nlohmann/json_fwd.hpp>

namespace lw {

/// The optional key for measurements, which this layer does not interpret.
inline constexpr const char* savedResultsKey = "results";

bool isSavedExploration(const nlohmann::ordered_json& document);

/// `path` is where the file is; the paths in it are relative to its directory.
Program readExploration(const nlohmann::ordered_json& document, const std::filesystem::path& path,
                        const ReadOptions& options);

/// `path` is where the text will be written; by default, in the working directory. `results`,
/// unless null, is stored under savedResultsKey.
std::string writeExploration(const History& history, const SettingsByKernel& settings,
                             const std::filesystem::path& path = {},
                             const nlohmann::ordered_json* results = nullptr);

} // namespace lw
