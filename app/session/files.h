// Reading and writing, for both the command line and the window. Errors name the file.
#pragma once

#include "model/formats/common/read_options.h"

namespace lw {

/// Whether `bytes` start with the byte-order mark of UTF-16 or UTF-32.
bool hasWideByteOrderMark(std::string_view bytes);

/// Decompresses gzip data. Throws InputError or LimitExceeded, naming `path`.
std::string readBytes(const std::filesystem::path& path);

/// Throws InputError, or LimitExceeded for a file that is too large.
std::string readText(const std::filesystem::path& path);
/// `savedResults` is as for readProgram.
std::shared_ptr<const Program> openProgram(const std::filesystem::path& path,
                                           const ReadOptions& options = {},
                                           nlohmann::ordered_json* savedResults = nullptr);

/// Throws InputError if writeFile could not create the file. Changes nothing.
void requireWritable(const std::filesystem::path& path);

/// Replaces the file atomically. Throws InputError.
void writeFile(const std::filesystem::path& path, const std::string& bytes);

/// In lower case, without its dot.
std::string getFileExtension(const std::filesystem::path& path);

} // namespace lw
