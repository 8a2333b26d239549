// Thumbnails of files, cached on disk by the file's contents and the program's version. The cache
// holds geometry and no pixels, so one entry serves every palette, font and scale.
#pragma once

#include "model/reports/kernel_thumbnail.h"

#include <filesystem>
#include <stop_token>

namespace lw {

/// Returns nullopt if the cache has no valid entry. Throws InputError if `path` is unreadable.
std::optional<KernelThumbnail> findCachedThumbnail(const std::filesystem::path& path);

/// Opens the file, and caches its thumbnail if the cache is writable. A lesson is shown with its
/// last answer applied. Throws as openProgram does.
KernelThumbnail createThumbnail(const std::filesystem::path& path,
                                const std::stop_token& stopToken);

} // namespace lw
