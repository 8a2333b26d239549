#include "app/cli/export_for_importer.h"

#include "app/session/exporting.h"
#include "app/session/files.h"
#include "app/session/tools.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace lw {
namespace {

std::filesystem::path chooseImportPath(const Invocation& invocation, const Importer& importer) {
    std::filesystem::path path = invocation.options.outputPath;
    if (!std::filesystem::is_directory(path))
        return path;
    const std::string fileName =
        importer.getFileName(invocation.session.history.getCurrentExploration());
    if (fileName.empty())
        throw InputError(
            fmt::format("{}: cannot derive the file name that {} would look for; pass -o {}",
                        invocation.options.inputPath, importer.name, importer.fileNamePattern));
    path /= fileName;
    if (const std::string suffix = chooseImportSuffix(importer, path); !suffix.empty())
        path += '.' + suffix;
    return path;
}

} // namespace

void requireImportable(const Invocation& invocation, const Importer& importer) {
    const Exploration& exploration = invocation.session.history.getCurrentExploration();
    if (const std::string reason = importer.getVerificationUnavailableReason(*exploration.program);
        invocation.options.verifiesImport && !reason.empty())
        throw InputError(invocation.options.inputPath + ": --verify: " + reason);
    const std::filesystem::path path = chooseImportPath(invocation, importer);
    importer.buildFiles(importer.selectImportableSteps(exploration).exploration, path);
    requireWritable(path);
}

Reply exportForImporter(const Invocation& invocation, const Importer& importer) {
    requireImportable(invocation, importer);
    const std::filesystem::path path = chooseImportPath(invocation, importer);
    const auto [schedule, check] = prepareImport(invocation.session.history, importer);
    const auto& [exploration, omittedSteps] = schedule;
    std::ranges::for_each(check.notes, printNote);
    const std::string commands = importer.formatCommands(exploration, path);
    Reply reply{.json = {{"output", path.string()},
                         {"reference", formatReference(check.referenceKind)},
                         {"steps", getSteps(exploration)},
                         {"left_out", omittedSteps},
                         {"commands", commands}}};
    for (const std::filesystem::path& writtenPath : writeImportFiles(importer, exploration, path))
        reply.text += fmt::format(
            "Wrote {}, {}\n", replaceControlCharacters(writtenPath.string()),
            writtenPath == path ? describeReference(check.referenceKind)
                                : fmt::format("unchanged, since {} requires it", importer.name));
    if (!omittedSteps.empty()) {
        const Measurement measurement = measureVariant(invocation, exploration.variant);
        const std::optional<double> speedup = computeSpeedup(measurement);
        reply.json["speedup"] = speedup ? Json(*speedup) : Json();
        reply.text += fmt::format("{}\nWhat was exported: {} ({})\n",
                                  importer.describeOmittedSteps(omittedSteps),
                                  formatMeasurementSummary(measurement),
                                  formatMeasurementConditions(measurement, invocation.getKernel()));
    }
    if (importer.isOriginOf(*exploration.program))
        reply.text += commands;
    if (invocation.options.verifiesImport) {
        const ImportVerdict verdict = importer.verifyImport(exploration, runTool, {});
        reply.status = verdict.isAccepted ? ExitStatus::Success : ExitStatus::CheckFailed;
        reply.text += replaceControlCharacters(verdict.message) + '\n';
        reply.json[importer.jsonKey] = {{"accepted", verdict.isAccepted},
                                        {"message", verdict.message},
                                        {"loops", verdict.generatedLoops}};
    }
    return reply;
}

} // namespace lw
