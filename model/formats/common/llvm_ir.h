// What the formats that are read from LLVM IR share.
#pragma once

#include "model/formats/common/read_options.h"

namespace lw {

/// By the extension of `path`, or by the first bytes.
bool isLlvmIr(std::string_view bytes, const std::filesystem::path& path);

/// Throws the InputError for a front end that exited with an error on `bytes`. The message says so
/// if they are IR of an old LLVM version.
[[noreturn]] void throwLlvmFrontendError(const ToolResult& toolResult, std::string_view bytes);

} // namespace lw
