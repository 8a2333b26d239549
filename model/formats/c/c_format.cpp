#include "model/formats/c/c_format.h"

#include "model/formats/c/c_reader.h"
#include "model/formats/c/c_reference.h"
#include "model/formats/c/export_markers.h"
#include "model/formats/common/llvm_ir.h"
#include "model/formats/compile_commands/saved_build.h"

namespace lw {
namespace {

Program readSavedCSource(const SavedSource& savedSource, const ReadOptions& options) {
    Program program =
        readSavedC(resolveSavedBuild(savedSource), savedSource.text, savedSource.name, options);
    modifyPayload<CSource>(program, [&](CSource& source) {
        source.hasFastContraction = hasSavedFastContraction(savedSource);
    });
    return program;
}

/// A saved exploration stores its own flags.
ReadOptions getCReadOptions(const Program& program, const ReadOptions& userOptions) {
    return isCFile(program.path) ? userOptions
                                 : ReadOptions{.compilerFlags = getPayload<CSource>(program).flags};
}

/// A kernel without steps is omitted if leaving it unchanged reverts an earlier export, or
/// preserves OpenMP parallelism that the model does not represent.
std::vector<Exploration> listExportedNests(const History& history, ExportScope scope) {
    const Exploration& current = history.getCurrentExploration();
    const bool isWholeFile = scope == ExportScope::WholeFile;
    std::vector<Exploration> explorations;
    for (const Program::Entry& entry : current.program->entries) {
        const CKernel& nest = findKernel(getPayload<CSource>(*current.program), entry.kernel->name);
        if (nest.name != current.variant.kernel->name) {
            if (isWholeFile && entry.currentEdit != 0)
                explorations.push_back(History(current.program, nest.name).getCurrentExploration());
        } else if (!current.edits.empty() ||
                   !(nest.hasUnmodelledThreads || (isWholeFile && nest.isFromExport))) {
            explorations.push_back(current);
        }
    }
    return explorations;
}

SourceOutline getCSourceOutline(const Program& program) {
    const auto& source = getPayload<CSource>(program);
    SourceOutline outline{.unmodelledLoops = source.unmodelledLoops};
    for (const CKernel& nest : source.kernels)
        outline.kernels.push_back({nest.name, nest.functionName, nest.lines, nest.isFromExport});
    return outline;
}

std::optional<SourceBuild> getCSourceBuild(const Program& program) {
    const auto& source = getPayload<CSource>(program);
    return SourceBuild{.path = source.path,
                       .flags = source.flags,
                       .headers = source.headers,
                       .compileEntryCount = source.compileEntryCount,
                       .hasFastContraction = source.hasFastContraction};
}

Program readEditedCSource(const Program& oldProgram, const std::string& text,
                          const ReadOptions& options) {
    const auto& oldSource = getPayload<CSource>(oldProgram);
    Program program = readCFile(text, oldSource.path, options);
    // A saved file records the contraction of a build whose database may be gone.
    if (oldSource.hasFastContraction && oldSource.compileEntryCount == 0)
        modifyPayload<CSource>(program, [&](CSource& source) {
            source.hasFastContraction |= source.flags == oldSource.flags;
        });
    return program;
}

std::optional<std::string> recoverSourceOfExport(const std::string& bytes) {
    RecoveredSource source = recoverOriginalSource(bytes);
    return source.nests.empty() ? std::nullopt : std::optional(std::move(source.text));
}

History keepUnscheduledNests(const History& history) {
    Program program = snapshotProgramWithEdits(history);
    modifyPayload<CSource>(program, [](CSource& source) {
        for (CKernel& nest : source.kernels)
            nest.isFromExport = true;
    });
    return History(std::make_shared<const Program>(std::move(program)),
                   history.getCurrentExploration().variant.kernel->name);
}

} // namespace

const Format& getCFormat() {
    static const std::vector<std::string> extensions{".c",   ".cpp", ".cc", ".cxx",
                                                     ".c++", ".h",   ".hpp"};
    static const Format format{
        .name = "C",
        .extensions = extensions,
        .capabilities = {.hasSourceLines = true,
                         .takesCompilerFlags = true,
                         .reportsKernelChoice = true},
        .detectFile =
            [](const InputFile& file, const ReadOptions& options) {
                return isCFile(file.path) && !options.usesPollyFrontend &&
                       !isLlvmIr(file.text, file.path);
            },
        // An export preserves the bytes around the nest, whatever their encoding.
        .needsRawBytes = [](std::string_view,
                            const std::filesystem::path& path) { return isCFile(path); },
        .read = [](const InputFile& file, const ReadOptions& options) -> std::optional<Program> {
            return readCFile(file.text, file.path, options);
        },
        .getReadOptions = getCReadOptions,
        .writeSaved =
            [](const Program& program, const std::filesystem::path& directory) {
                return writeSavedBuild(program, directory);
            },
        .detectSaved = [](const Json& output) { return output.contains("nests"); },
        .readSaved = readSavedCSource,
        .writer =
            FormatWriter{.title = "C",
                         .extensions = extensions,
                         .needsBodies = true,
                         .write = [](const WriteRequest& request) { return request.generateC(); }},
        .listExportedKernels = listExportedNests,
        .buildReference = [](const Program& program, const Kernel& kernel,
                             const ToolRunner& runTool,
                             const std::stop_token& stopToken) -> std::optional<ReferenceModule> {
            return compileCRegion(program, kernel, {.hasLineTables = true}, runTool, stopToken);
        },
        .getSourceLanguage = [](const Program&) { return Language::C; },
        .getSourceOutline = getCSourceOutline,
        .getSourceBuild = getCSourceBuild,
        .getInfoJson =
            [](const Program& program) {
                return Json{{"flags", getPayload<CSource>(program).flags}};
            },
        .editing = SourceEditing{readEditedCSource, recoverSourceOfExport, keepUnscheduledNests}};
    return format;
}

} // namespace lw
