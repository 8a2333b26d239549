// Choosing the format of an export, the comparison that it must pass, and writing it. The current
// variant must be legal. The functions throw InputError or LimitExceeded, and those that compare
// results also ExportMismatch, RunFailed or Cancelled.
#pragma once

#include "codegen/measurement/export_check.h"
#include "model/formats/common/format.h"

namespace lw {

/// A format that has a writer.
struct ExportTarget {
    const Format& format;
    const FormatWriter& writer;
};

/// Those for importers come first.
std::vector<ExportTarget> listExportTargets();

/// The extensions of all targets and of explorations, such as ".c, .mlir or .loopwright".
std::string formatExportExtensions();

/// The program's own format if it has a writer, or else its Format::exportFormat, or else the first
/// format that can be written for any kernel.
ExportTarget getDefaultExportTarget(const Program& program);

/// The target that the name `path` selects, preferring the program's own format. A directory
/// selects an importer.
std::optional<ExportTarget> findExportTarget(const Program& program,
                                             const std::filesystem::path& path);

/// Whether the exported code would compute synthetic values, because statements have no body.
bool needsSyntheticBodies(const History& history, const ExportTarget& target);

/// The message names the first differing element.
struct ExportMismatch : std::runtime_error {
    ExportMismatch(const std::string& message, ReferenceKind kind)
        : std::runtime_error(message), referenceKind(kind) {}
    ReferenceKind referenceKind;
};

// For a target without an importer.

struct ExportRequest {
    ExportTarget target;
    std::filesystem::path path;
    bool allowsSyntheticBodies = false;
    /// The file that has the program's source. An export onto it leaves kernels without steps as
    /// they are, so exporting the original schedule undoes an earlier export.
    std::filesystem::path sourcePath;
};

struct ExportResult {
    ExportCheck check;
    std::string description; ///< What follows "Wrote FILE, ", such as "checked against the source".
    bool hasOverwrittenSource = false;
    std::vector<std::string> omittedSteps; ///< See FormatWriter::selectWritableSteps.
    /// For a writer with `isTimedAsWritten`: the export as it was read back, for
    /// Measurer::measureExport. Null if the export is the file itself.
    std::shared_ptr<const Kernel> exportedKernel;
};

/// Throws what exportCode would throw before it compares results. Writes no file.
void requireExportable(const History& history, const ExportRequest& request);

/// Compares the exported kernels with their references at small sizes, and then writes the file.
ExportResult exportCode(const History& history, const ExportRequest& request);

/// Returns the history to export after a search that may have found no steps, since a kernel
/// without steps keeps its source text. Returns nullopt if the whole file stays as it is.
std::optional<History> selectSearchExport(const History& history, const ExportTarget& target);

/// Writes the source of `program`, unchanged, to `path`.
void copySource(const Program& program, const std::filesystem::path& path);

// For a target with an importer.

struct CheckedImport {
    ImportableSchedule schedule;
    ExportCheck check;
};

/// Selects the steps that `importer` accepts, and compares their results as exportCode does.
CheckedImport prepareImport(const History& history, const Importer& importer,
                            const std::stop_token& stopToken = {});

/// "tuned" if `path` is a file that Loopwright did not write, and otherwise empty. Such a file is
/// the importer's own export, and the only record of the original schedule.
std::string chooseImportSuffix(const Importer& importer, const std::filesystem::path& path);

/// Writes the export, and the other files that `importer` requires unless they exist. Returns the
/// paths that it wrote, with `path` first.
std::vector<std::filesystem::path> writeImportFiles(const Importer& importer,
                                                    const Exploration& exploration,
                                                    const std::filesystem::path& path);

} // namespace lw
