// The interface of a file format. Code outside a format's directory goes by these hooks and
// capabilities, and never tests which format a program has. Only `name`, `read` and one of the two
// detectors are required.
#pragma once

#include "model/formats/common/format_writer.h"
#include "model/formats/common/reference.h"
#include "model/formats/common/source_language.h"
#include "model/formats/common/source_outline.h"
#include "model/history/history.h"

namespace lw {

struct DataflowGraph;

struct InputFile {
    std::filesystem::path path;
    std::string text;
    /// `text`, parsed. Set only if Format::detectDocument recognized the file.
    std::shared_ptr<const nlohmann::ordered_json> document;
};

/// The source that a .loopwright file embeds. Its contents are untrusted.
struct SavedSource {
    const nlohmann::ordered_json& json; ///< The object "source".
    std::string name;
    std::string text;
    std::filesystem::path directory; ///< Paths in `json` are relative to it.
};

/// The key of a front end's output in SavedSource::json.
inline constexpr const char* savedOutputKey = "answer";

/// How a compiler was run on the source of a program.
struct SourceBuild {
    std::filesystem::path path; ///< Empty if the program cannot be read from that file again.
    std::vector<std::string> flags;
    std::vector<std::filesystem::path> headers; ///< The included non-system headers.
    bool usesPollyFrontend = false;             ///< As in ReadOptions.
    std::size_t compileEntryCount = 0; ///< How many entries compile_commands.json has for the file.
    /// The user's build has -ffp-contract=fast, as a flag or as GCC's default. Its compiler then
    /// chooses which products to fuse, and so decides the last bits of the results.
    bool hasFastContraction = false;
};

/// For a format that the Source pane edits, and whose export may replace the source file. All hooks
/// are required, and so is Format::getSourceBuild.
struct SourceEditing {
    /// Reads `text` as the new contents of the file of `program`. Throws as Format::read does.
    Program (*readEditedSource)(const Program& program, const std::string& text,
                                const ReadOptions&) = nullptr;
    /// If `bytes` are an export, returns the source that it was generated from. Throws InputError.
    std::optional<std::string> (*recoverOriginalSource)(const std::string& bytes) = nullptr;
    /// Returns a history whose export leaves each kernel without steps as the source has it.
    History (*keepUnscheduledKernels)(const History&) = nullptr;
};

/// For a format without statement bodies, which a source file can supply.
struct SourceAttaching {
    std::string dialogTitle;
    std::string fileFilter; ///< In the syntax of QFileDialog.
    /// `bytes` are the contents of `path`. Throws InputError.
    std::shared_ptr<const Program> (*attachSource)(const Program&, const std::string& bytes,
                                                   const std::filesystem::path& path,
                                                   const ReadOptions&) = nullptr;
};

/// A format's notation for the `schedule` step. It applies to kernels of every format.
struct ScheduleSyntax {
    std::string actionTitle;
    std::string description;
    /// Returns `script` with the steps in this notation replaced by steps in isl's.
    std::string (*translateScript)(const std::string& script, const Kernel&,
                                   const ToolRunner&) = nullptr;
    /// The step that reproduces the iteration order of the variant. Call it within a budget.
    std::string (*formatStep)(const Variant&) = nullptr;
};

struct FormatCapabilities {
    bool hasSourceLines = false;     ///< Statement::sourceLocations are line ranges.
    bool takesCompilerFlags = false; ///< The compiler options dialog applies to its files.
    bool takesLaunchConfig = false;  ///< Its kernels have Kernel::workGroups, from a LaunchConfig.
    /// The command line says which kernel it chose, if there are several.
    bool reportsKernelChoice = false;
    /// Program::notes describe code that is not modelled, and belong in the list of kernels.
    bool listsNotesWithKernels = false;
    /// A file states its schedule apart from its domains, so a tool may have transformed it.
    bool mayHoldTransformedSchedule = false;
};

enum class ExportScope : std::uint8_t { CurrentKernel, WholeFile };

struct Format {
    std::string name;
    std::vector<std::string> extensions; ///< In lower case, with the dot.
    FormatCapabilities capabilities;

    // Reading. A file that no `detectFile` recognizes is parsed as JSON.
    bool (*detectFile)(const InputFile&, const ReadOptions&) = nullptr;
    bool (*detectDocument)(const nlohmann::ordered_json&) = nullptr;
    /// Whether the file must reach `read` without being converted to UTF-8.
    bool (*needsRawBytes)(std::string_view bytes, const std::filesystem::path&) = nullptr;
    /// Returns nullopt to pass the file on to the next format. The caller sets the program's
    /// `path`, `sourceName` and `format`, and its `text` and `document` if they are empty. Throws
    /// InputError, LimitExceeded, FrontendCrashed or Cancelled.
    std::optional<Program> (*read)(const InputFile&, const ReadOptions&) = nullptr;
    /// The options with which to read `program` again, given those that the user chose.
    ReadOptions (*getReadOptions)(const Program& program, const ReadOptions& userOptions) = nullptr;

    // Saving, for a format with a front end: all three hooks or none. Without them, opening a saved
    // file calls `read` on the embedded text, with no tool runner.
    /// Returns the members to add to the object "source", among them savedOutputKey.
    nlohmann::ordered_json (*writeSaved)(const Program&,
                                         const std::filesystem::path& directory) = nullptr;
    bool (*detectSaved)(const nlohmann::ordered_json& frontendOutput) = nullptr;
    Program (*readSaved)(const SavedSource&, const ReadOptions&) = nullptr;

    // Exporting.
    std::optional<FormatWriter> writer;
    const Format* exportFormat = nullptr; ///< The default target if there is no `writer`.
    /// The kernels whose code an export replaces. By default, only the current one.
    std::vector<Exploration> (*listExportedKernels)(const History&, ExportScope) = nullptr;

    /// See buildReference in reference.h. By default, results are compared with the model.
    std::optional<ReferenceModule> (*buildReference)(const Program&, const Kernel&,
                                                     const ToolRunner&,
                                                     const std::stop_token&) = nullptr;
    /// The graph that Program::document stores. By default, one is derived from the kernel.
    DataflowGraph (*buildDataflowGraph)(const nlohmann::ordered_json& document) = nullptr;

    // The source.
    Language (*getSourceLanguage)(const Program&) = nullptr; ///< By default, no text is shown.
    SourceOutline (*getSourceOutline)(const Program&) = nullptr;
    std::optional<SourceBuild> (*getSourceBuild)(const Program&) = nullptr;
    /// What follows the file name in a window's title.
    std::string (*getTitleSuffix)(const Program&) = nullptr;
    /// Members to add to the output of `info --json`.
    nlohmann::ordered_json (*getInfoJson)(const Program&) = nullptr;
    std::optional<SourceEditing> editing;
    std::optional<SourceAttaching> attaching;
    std::optional<ScheduleSyntax> scheduleSyntax;
};

/// For a program that no reader built, returns a format without hooks.
const Format& getFormat(const Program& program);

/// Whether the extension of `path`, in any letter case, is one of `extensions`.
bool hasExtension(const std::filesystem::path& path, const std::vector<std::string>& extensions);

// These call the corresponding hook, or return its default.
std::optional<SourceOutline> findSourceOutline(const Program& program);
std::optional<SourceBuild> findSourceBuild(const Program& program);
std::vector<Exploration> listExportedKernels(const History& history,
                                             ExportScope scope = ExportScope::WholeFile);

} // namespace lw
