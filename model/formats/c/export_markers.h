// A drop-in export only inserts lines, and comments mark them. So opening an export recovers the
// original file, byte for byte, and the steps.
//
//     // Loopwright begin: f, checksum 1a2b3c4d      The helpers of kernel f. The checksum is that
//     // Loopwright step: reorder j i                of the original loops.
//     ...
//     // Loopwright end
//     } // Loopwright inserted                       One line.
//     // Loopwright removed: #pragma scop
#pragma once

#include "model/formats/c/c_source.h"

namespace lw {

namespace export_markers {
inline constexpr std::string_view begin = "// Loopwright begin";
inline constexpr std::string_view step = "// Loopwright step: ";
inline constexpr std::string_view end = "// Loopwright end";
inline constexpr std::string_view insertedLine = "// Loopwright inserted";
inline constexpr std::string_view removedLine = "// Loopwright removed: ";
/// Follows `end` or `insertedLine` if the insertion split a source line, and so also added a line
/// break.
inline constexpr std::string_view lineBreakSuffix = ", with a line break";
} // namespace export_markers

/// The `begin` marker for the helpers of a nest.
std::string formatHelpersMarker(const CKernel& nest);

struct ExportedNest {
    std::string marker; ///< As returned by formatHelpersMarker.
    std::vector<std::string> steps;
};

struct RecoveredSource {
    std::string text;
    std::vector<ExportedNest> nests; ///< Empty if the file is not an export.
};

/// Throws InputError, with the line number, if a begin or end marker is unmatched.
RecoveredSource recoverOriginalSource(const std::string& text);

/// Applies the exported steps that are still valid to each kernel of `program`, and adds notes on
/// what has changed since the export.
void restoreExportedSteps(const std::vector<ExportedNest>& nests, Program& program);

} // namespace lw
