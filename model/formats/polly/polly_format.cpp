#include "model/formats/polly/polly_format.h"

#include "model/formats/c/c_reader.h"
#include "model/formats/c/compiler_flags.h"
#include "model/formats/common/llvm_ir.h"
#include "model/formats/compile_commands/saved_build.h"
#include "model/formats/polly/ir_reader.h"
#include "model/formats/polly/jscop.h"
#include "model/formats/polly/polly_usage.h"
#include "model/formats/polly/polly_verification.h"
#include "model/formats/polly/source_attachment.h"

namespace lw {
namespace {

constexpr const char* pollyBuildKey = "build";

std::optional<Program> readWithPolly(const InputFile& file, const ReadOptions& options) {
    Program program = readIr(runPollyFrontend(file.text, file.path, options));
    if (isCFile(file.path)) {
        const CompilerFlags flags = resolveCompilerFlags(file.path, {}, options);
        program.notes.insert_range(program.notes.begin(), flags.notes);
        modifyPayload<IrSource>(program, [&](IrSource& source) {
            source.compileEntryCount = flags.entryCount;
            source.hasFastContraction = flags.hasFastContraction;
        });
    }
    return program;
}

Program readSavedPollyOutput(const SavedSource& savedSource, const ReadOptions& /*options*/) {
    Program program = readIr(resolveSavedBuild(savedSource, pollyBuildKey, PollyOptions::Keep));
    if (hasSavedFastContraction(savedSource))
        modifyPayload<IrSource>(program,
                                [](IrSource& source) { source.hasFastContraction = true; });
    return program;
}

std::optional<SourceBuild> getPollySourceBuild(const Program& program) {
    const auto* source = findPayload<IrSource>(program);
    if (source == nullptr || !source->build.isClang())
        return std::nullopt;
    return SourceBuild{.path = source->attachment ? "" : source->build.path,
                       .flags = source->build.userFlags,
                       .usesPollyFrontend = true,
                       .compileEntryCount = source->compileEntryCount,
                       .hasFastContraction = source->hasFastContraction};
}

bool isCompiledFromC(const Program& program) {
    return getPayload<IrSource>(program).build.isClang();
}

const Importer& getPollyImporter() {
    static const Importer importer{
        .name = "Polly",
        .jsonKey = "polly",
        .fileNamePattern = "FUNCTION___REGION.jscop",
        .selectImportableSteps = preparePollyExport,
        .describeOmittedSteps = describeOmittedSteps,
        .getFileName = getPollyFileName,
        .getBaselinePath = getBaselinePath,
        .isLoopwrightExport =
            [](const std::string& text) {
                return parseJson(text).contains(Json::json_pointer() / jscopExtensionKey /
                                                "original");
            },
        .buildFiles = buildPollyFiles,
        .isOriginOf =
            [](const Program& program) {
                return program.format == &getJscopFormat() || program.format == &getLlvmIrFormat();
            },
        .formatCommands = formatPollyCommands,
        .getVerificationUnavailableReason = getVerificationUnavailableReason,
        .verifyImport = verifyWithPolly};
    return importer;
}

} // namespace

const Format& getLlvmIrFormat() {
    static const Format format{
        .name = "LLVM IR",
        .extensions = {".ll", ".bc"},
        .capabilities = {.listsNotesWithKernels = true},
        .detectFile =
            [](const InputFile& file, const ReadOptions& options) {
                return options.usesPollyFrontend || isLlvmIr(file.text, file.path);
            },
        .needsRawBytes = isLlvmIr,
        .read = readWithPolly,
        .writeSaved =
            [](const Program& program, const std::filesystem::path& directory) {
                return writeSavedBuild(program, directory, pollyBuildKey);
            },
        .detectSaved = [](const Json& output) { return output.contains("scops"); },
        .readSaved = readSavedPollyOutput,
        .exportFormat = &getJscopFormat(),
        .buildReference = buildPollyReference,
        .getSourceLanguage =
            [](const Program& program) {
                return isCompiledFromC(program) ? Language::C : Language::LlvmIr;
            },
        .getSourceBuild = getPollySourceBuild,
        .getTitleSuffix = [](const Program& program) -> std::string {
            return isCompiledFromC(program) ? ", as Polly sees it" : "";
        }};
    return format;
}

const Format& getJscopFormat() {
    static const Format format{
        .name = "JSCoP",
        .extensions = {".jscop"},
        .capabilities = {.mayHoldTransformedSchedule = true},
        // JSCoP has no signature, and its reader names the key that is missing.
        .detectDocument = [](const Json&) { return true; },
        .read = [](const InputFile& file, const ReadOptions&) -> std::optional<Program> {
            return readJscop(*file.document);
        },
        .writer = FormatWriter{.title = "JSCoP",
                               .extensions = {".jscop"},
                               .importer = &getPollyImporter()},
        .buildReference = buildPollyReference,
        .getSourceBuild = getPollySourceBuild,
        .attaching =
            SourceAttaching{"Attach the Code That Polly Exported This From",
                            "C and LLVM IR (*.c *.cpp *.cc *.cxx *.ll *.bc)", attachSource}};
    return format;
}

} // namespace lw
