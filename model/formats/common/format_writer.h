// The hooks through which a format exports a schedule.
#pragma once

#include "model/formats/common/read_options.h"
#include "model/history/exploration.h"

namespace lw {

/// The part of an exploration that an Importer accepts.
struct ImportableSchedule {
    Exploration exploration;
    std::vector<std::string> omittedSteps;
};

struct ExportedFile {
    std::filesystem::path path;
    std::string contents;
};

struct ImportVerdict {
    bool isAccepted = false;
    std::string message;        ///< A summary, with the importer's diagnostics on rejection.
    std::string generatedLoops; ///< What the importer generates, as C-like text.
};

/// A compiler that finds an exported schedule by its file name, which may have an additional
/// suffix, and applies it to its own input. All hooks are required.
struct Importer {
    std::string name;
    std::string jsonKey;         ///< Of the verdict in the output of `export --verify`.
    std::string fileNamePattern; ///< Shown where the file name cannot be derived.

    /// `exploration` must be legal.
    ImportableSchedule (*selectImportableSteps)(const Exploration& exploration) = nullptr;
    std::string (*describeOmittedSteps)(const std::vector<std::string>& steps) = nullptr;

    /// The name that the compiler looks for; empty if it is unknown.
    std::string (*getFileName)(const Exploration&) = nullptr;
    /// `path` without its additional suffix; empty if it has none.
    std::filesystem::path (*getBaselinePath)(const std::filesystem::path& path) = nullptr;
    /// Whether Loopwright, and not the compiler, wrote the file with `text`. May throw InputError.
    bool (*isLoopwrightExport)(const std::string& text) = nullptr;
    /// The export to `path`, followed by files that the compiler only requires to exist.
    std::vector<ExportedFile> (*buildFiles)(const Exploration&,
                                            const std::filesystem::path& path) = nullptr;

    /// Whether the program came from the compiler, so that the commands have code to run on.
    bool (*isOriginOf)(const Program&) = nullptr;
    /// Shell commands that build a program with the schedule that is exported to `path`.
    std::string (*formatCommands)(const Exploration&, const std::filesystem::path& path) = nullptr;

    /// Empty if `verifyImport` can be called.
    std::string (*getVerificationUnavailableReason)(const Program&) = nullptr;
    /// Runs the compiler's own import on a result of `selectImportableSteps`.
    ImportVerdict (*verifyImport)(const Exploration&, const ToolRunner&,
                                  const std::stop_token&) = nullptr;
};

struct GeneratedLoops;

/// Its second argument is a SourceMapTable. See generated_loops.h.
using LoopGenerator =
    std::function<GeneratedLoops(const Variant&, const std::map<std::string, bool>&)>;

struct WriteRequest {
    const Exploration& exploration; ///< Its variant is legal.
    /// Runs the C code generator, which is in a higher layer than the formats.
    std::function<std::string()> generateC;
    /// Returns the loops of the C that is timed, for a writer of another language.
    LoopGenerator generateLoops;
};

struct FormatWriter {
    std::string title;                   ///< In menus and file dialogs, such as "SDFG".
    std::vector<std::string> extensions; ///< In lower case, with the dot. The first is the default.
    /// The error for a kernel from another format. If it is empty, any kernel can be written.
    std::string foreignKernelError;
    /// The output is executable, so synthetic bodies would compute meaningless values.
    bool needsBodies = false;
    /// The output cannot carry every annotation, so it is read back and timed as it is written.
    bool isTimedAsWritten = false;

    /// Exactly one of these is set. `write` throws InputError or LimitExceeded.
    std::string (*write)(const WriteRequest&) = nullptr;
    const Importer* importer = nullptr;
    /// For a `write` whose format cannot carry every step: the part of an exploration that it
    /// writes.
    ImportableSchedule (*selectWritableSteps)(const Exploration&) = nullptr;

    bool acceptsAnyKernel() const { return foreignKernelError.empty(); }
};

} // namespace lw
