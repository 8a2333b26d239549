#include "app/session/exporting.h"

#include "app/session/files.h"
#include "app/session/session.h"
#include "app/session/tools.h"
#include "codegen/c/drop_in.h"
#include "codegen/loops/loop_generation.h"
#include "codegen/measurement/measurer.h"
#include "model/analysis/synthetic_bodies.h"
#include "model/formats/formats.h"
#include "model/formats/registry.h"
#include "model/kernel/untimed_parts.h"
#include "model/steps/step.h"
#include "model/support/errors.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace lw {
namespace {

bool isNativeExport(const History& history, const ExportTarget& target) {
    return history.getCurrentExploration().program->format == &target.format;
}

/// Only an export in the file's own format includes its other kernels.
std::vector<Exploration> listKernelsForTarget(const History& history, const ExportTarget& target) {
    return listExportedKernels(history, isNativeExport(history, target)
                                            ? ExportScope::WholeFile
                                            : ExportScope::CurrentKernel);
}

std::string generateExport(const History& history, const std::vector<Exploration>& exportedKernels,
                           const ExportRequest& request) {
    const Exploration& exploration = history.getCurrentExploration();
    const FormatWriter& writer = request.target.writer;
    return withErrorContext(exploration.program->sourceName, [&] {
        if (!writer.acceptsAnyKernel() && !isNativeExport(history, request.target))
            throw UnsupportedInput(writer.foreignKernelError);
        if (needsSyntheticBodies(history, request.target) && !request.allowsSyntheticBodies)
            throw InputError(
                "the kernel has statements without a body, so the exported code would compute "
                "meaningless values. Give the bodies with --attach FILE or `body` steps, or "
                "pass --synthetic-bodies for code that only makes the same accesses");
        return writer.write(
            {.exploration = exploration,
             .generateC = [&] { return buildExportedSource(exploration, exportedKernels); },
             .generateLoops = std::bind_back(generateLoops, countAvailableCores())});
    });
}

/// Reduces `exportedKernels` to what `writer` writes, and returns the steps that it omits.
std::vector<std::string> removeUnwritableSteps(std::vector<Exploration>& exportedKernels,
                                               const FormatWriter& writer) {
    std::vector<std::string> omittedSteps;
    if (writer.selectWritableSteps != nullptr)
        for (Exploration& exploration : exportedKernels) {
            ImportableSchedule schedule = writer.selectWritableSteps(exploration);
            exploration = std::move(schedule.exploration);
            omittedSteps.append_range(schedule.omittedSteps);
        }
    return omittedSteps;
}

ExportCheck verifyExport(const Program& program, const std::vector<Exploration>& exportedKernels,
                         const std::stop_token& stopToken) {
    ExportCheck check = withFileContext(
        program.path, [&] { return checkExport(exportedKernels, runTool, stopToken); });
    if (!check.mismatch.empty())
        throw ExportMismatch("Nothing was exported, since the results differ. " + check.mismatch,
                             check.referenceKind);
    return check;
}

/// Reads `contents`, an export of `exploration`, and compares its results with the file's.
std::shared_ptr<const Kernel> readBackExport(const Exploration& exploration,
                                             const std::string& contents,
                                             const std::filesystem::path& path,
                                             ExportCheck& check) {
    std::shared_ptr<const Kernel> kernel = withErrorContext("the export cannot be read back", [&] {
        return readKernelFile(contents, path.filename().string()).entries.front().kernel;
    });
    if (check.referenceKind == ReferenceKind::None)
        return kernel;
    try {
        if (const std::string mismatch =
                compareExportedKernel(exploration.variant, kernel, countAvailableCores(), {});
            !mismatch.empty())
            throw ExportMismatch("Nothing was exported, since the results differ: " + mismatch,
                                 check.referenceKind);
    } catch (const LimitExceeded& error) {
        check.notes.push_back(
            fmt::format("The schedule was compared, but not the written graph: {}.", error.what()));
    }
    return kernel;
}

std::string describeExportCheck(const ExportCheck& check, const Kernel& kernel) {
    const std::set<std::size_t> omitted = findOmittedStatements(kernel);
    return describeReference(check.referenceKind) +
           (omitted.empty() || check.referenceKind == ReferenceKind::None
                ? ""
                : " without " + formatStatementLabels(kernel, omitted));
}

/// Returns `history` moved to the variant that `edits` produce.
History moveToEdits(History history, const std::vector<std::string>& edits) {
    if (history.getCurrentExploration().edits == edits)
        return history;
    history.setCurrentIndex(0);
    for (const std::string& edit : edits)
        history.applyEdit(edit);
    return history;
}

/// `allow` steps do not count, because they change no code by themselves.
bool hasSchedulingSteps(const Exploration& exploration) {
    return std::ranges::any_of(getSteps(exploration), [](const std::string& step) {
        return parseStep(step).verb != "allow";
    });
}

bool isSameFile(const std::filesystem::path& path, const std::filesystem::path& otherPath) {
    std::error_code ignoredError;
    return std::filesystem::equivalent(path, otherPath, ignoredError);
}

} // namespace

std::vector<ExportTarget> listExportTargets() {
    std::vector<ExportTarget> targets;
    for (const bool hasImporter : {true, false})
        for (const Format* format : listFormats())
            if (const std::optional<FormatWriter>& writer = format->writer;
                writer && (writer->importer != nullptr) == hasImporter)
                targets.push_back({*format, *writer});
    return targets;
}

std::string formatExportExtensions() {
    std::vector<std::string> extensions;
    for (const ExportTarget& target : listExportTargets()) {
        const std::string& extension = target.writer.extensions.front();
        extensions.push_back(extension);
        if (target.writer.importer != nullptr)
            extensions.push_back(extension + ".SUFFIX");
    }
    return fmt::format("{} or {}", joinStrings(extensions, ", "), explorationExtension);
}

ExportTarget getDefaultExportTarget(const Program& program) {
    const std::vector<ExportTarget> targets = listExportTargets();
    for (const ExportTarget& target : targets)
        if (&target.format == program.format || &target.format == getFormat(program).exportFormat)
            return target;
    return *std::ranges::find_if(targets, [](const ExportTarget& target) {
        return target.writer.importer == nullptr && target.writer.acceptsAnyKernel();
    });
}

std::optional<ExportTarget> findExportTarget(const Program& program,
                                             const std::filesystem::path& path) {
    const Format& format = getFormat(program);
    if (format.writer && hasExtension(path, format.writer->extensions))
        return ExportTarget{format, *format.writer};
    const std::vector<ExportTarget> targets = listExportTargets();
    for (const ExportTarget& target : targets)
        if (hasExtension(path, target.writer.extensions))
            return target;
    for (const ExportTarget& target : targets)
        if (const Importer* importer = target.writer.importer;
            importer != nullptr &&
            (!importer->getBaselinePath(path).empty() || std::filesystem::is_directory(path)))
            return target;
    return std::nullopt;
}

bool needsSyntheticBodies(const History& history, const ExportTarget& target) {
    return target.writer.needsBodies &&
           usesSyntheticBodies(*history.getCurrentExploration().variant.kernel);
}

void requireExportable(const History& history, const ExportRequest& request) {
    generateExport(history, listKernelsForTarget(history, request.target), request);
    requireWritable(request.path);
}

ExportResult exportCode(const History& history, const ExportRequest& request) {
    const std::optional<SourceEditing>& editing = request.target.format.editing;
    const bool isNative = isNativeExport(history, request.target);
    const bool overwritesSource =
        editing && isNative && isSameFile(request.path, request.sourcePath);
    const History exportedHistory =
        editing && overwritesSource ? editing->keepUnscheduledKernels(history) : history;
    std::vector<Exploration> exportedKernels =
        listKernelsForTarget(exportedHistory, request.target);
    const std::string contents = generateExport(exportedHistory, exportedKernels, request);
    const std::vector<std::string> omittedSteps =
        removeUnwritableSteps(exportedKernels, request.target.writer);
    requireWritable(request.path);
    const Exploration& exploration = history.getCurrentExploration();
    ExportResult result{.check = verifyExport(*exploration.program, exportedKernels, {}),
                        .hasOverwrittenSource = overwritesSource,
                        .omittedSteps = omittedSteps};
    if (!omittedSteps.empty())
        result.check.notes.push_back(fmt::format("Left out, since {} cannot carry them: {}. The "
                                                 "export may be slower than what was timed.",
                                                 request.target.writer.title,
                                                 joinStrings(omittedSteps, "; ")));
    if (request.target.writer.isTimedAsWritten && contents != exploration.program->text)
        result.exportedKernel = readBackExport(exploration, contents, request.path, result.check);
    writeFile(request.path, contents);
    result.description = isNative && exportedKernels.empty()
                             ? "with the original loops"
                             : describeExportCheck(result.check, *exploration.variant.kernel);
    return result;
}

std::optional<History> selectSearchExport(const History& history, const ExportTarget& target) {
    if (!isNativeExport(history, target) || target.writer.importer != nullptr ||
        hasSchedulingSteps(history.getCurrentExploration()))
        return history;
    // The file's other kernels may have steps, and then only those are replaced.
    History originalHistory = history;
    originalHistory.setCurrentIndex(0);
    const auto program = std::make_shared<const Program>(snapshotProgramWithEdits(originalHistory));
    const auto transformedEntry =
        std::ranges::find_if(program->entries, &Program::Entry::currentEdit);
    if (transformedEntry == program->entries.end())
        return std::nullopt;
    return History(program, transformedEntry->kernel->name);
}

void copySource(const Program& program, const std::filesystem::path& path) {
    const std::optional<SourceOutline> outline = findSourceOutline(program);
    // Copy the input's bytes if it is the source, since Program::text may differ in encoding or
    // line endings. Never rewrite the input itself, because a build system would recompile it.
    if (hasExtension(program.path, {explorationExtension}) ||
        (outline && std::ranges::any_of(outline->kernels, &KernelRange::isFromExport)))
        writeFile(path, program.text);
    else if (!isSameFile(program.path, path))
        writeFile(path, readBytes(program.path));
}

CheckedImport prepareImport(const History& history, const Importer& importer,
                            const std::stop_token& stopToken) {
    const ImportableSchedule schedule =
        importer.selectImportableSteps(history.getCurrentExploration());
    const std::vector<Exploration> exportedKernels = listExportedKernels(
        moveToEdits(history, schedule.exploration.edits), ExportScope::CurrentKernel);
    return {schedule, verifyExport(*schedule.exploration.program, exportedKernels, stopToken)};
}

std::string chooseImportSuffix(const Importer& importer, const std::filesystem::path& path) {
    constexpr const char* suffix = "tuned";
    if (std::error_code ignoredError; !std::filesystem::exists(path, ignoredError))
        return {};
    try {
        return std::filesystem::is_regular_file(path) && importer.isLoopwrightExport(readText(path))
                   ? ""
                   : suffix;
    } catch (const std::runtime_error&) {
        return suffix;
    }
}

std::vector<std::filesystem::path> writeImportFiles(const Importer& importer,
                                                    const Exploration& exploration,
                                                    const std::filesystem::path& path) {
    std::vector<std::filesystem::path> writtenPaths;
    for (const ExportedFile& file : importer.buildFiles(exploration, path))
        if (file.path == path || !std::filesystem::exists(file.path)) {
            writeFile(file.path, file.contents);
            writtenPaths.push_back(file.path);
        }
    return writtenPaths;
}

} // namespace lw
