#include "model/formats/mlir/mlir_format.h"

#include "model/formats/mlir/affine_schedule.h"
#include "model/formats/mlir/mlir.h"

namespace lw {

const Format& getMlirFormat() {
    static const Format format{
        .name = "MLIR",
        .extensions = {".mlir"},
        .capabilities = {.hasSourceLines = true,
                         .reportsKernelChoice = true,
                         .listsNotesWithKernels = true},
        .detectFile =
            [](const InputFile& file, const ReadOptions&) {
                return hasExtension(file.path, getMlirFormat().extensions);
            },
        .read = [](const InputFile& file, const ReadOptions& options) -> std::optional<Program> {
            return openMlir(file.text, options);
        },
        .writeSaved =
            [](const Program& program, const std::filesystem::path&) {
                return Json{{savedOutputKey, *program.document}};
            },
        .detectSaved = [](const Json& output) { return output.contains(mlirFunctionsKey); },
        .readSaved = [](const SavedSource& source,
                        const ReadOptions&) { return readMlir(source.json.at(savedOutputKey)); },
        .writer = FormatWriter{.title = "MLIR",
                               .extensions = {".mlir"},
                               .needsBodies = true,
                               .write =
                                   [](const WriteRequest& request) {
                                       return writeMlir(request.exploration, request.generateLoops);
                                   }},
        .buildReference = buildMlirReference,
        .getSourceLanguage = [](const Program&) { return Language::Mlir; },
        .scheduleSyntax =
            ScheduleSyntax{
                "Type Affine Maps…",
                "Give each statement its time, in MLIR's syntax. Shift+Return starts a new line.",
                translateAffineSchedules, formatAffineScheduleStep}};
    return format;
}

} // namespace lw
