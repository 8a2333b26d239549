#include "app/cli/export_for_importer.h"
#include "app/cli/run.h"
#include "app/session/exporting.h"
#include "app/session/files.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace lw {
namespace {

Reply buildOutputReply(const std::string& path, ReferenceKind reference,
                       const std::string& description) {
    return {ExitStatus::Success,
            "Wrote " + replaceControlCharacters(path) +
                (description.empty() ? "" : ", " + description) + '\n',
            {{"output", path}, {"reference", formatReference(reference)}}};
}

/// Returns nullopt if the output is an exploration.
std::optional<ExportRequest> parseExportRequest(const Invocation& invocation) {
    const Options& options = invocation.options;
    const bool isExploration = hasExtension(options.outputPath, {explorationExtension});
    const std::optional<ExportTarget> target =
        isExploration ? std::nullopt
                      : findExportTarget(invocation.session.getProgram(), options.outputPath);
    if (options.verifiesImport && (!target || target->writer.importer == nullptr)) {
        std::vector<std::string> titles;
        for (const ExportTarget& candidate : listExportTargets())
            if (candidate.writer.importer != nullptr)
                titles.push_back(candidate.writer.title);
        throw InputError(fmt::format("{}: --verify is for {} only", options.outputPath,
                                     joinStrings(titles, " and ")));
    }
    if (isExploration)
        return std::nullopt;
    if (!target)
        throw InputError(fmt::format("{}: the output must end in {}, or be a directory",
                                     options.outputPath, formatExportExtensions()));
    return ExportRequest{*target, options.outputPath, options.allowsSyntheticBodies,
                         options.inputPath};
}

void addExportMeasurement(Reply& reply, const ExportMeasurement& measurement) {
    const auto toJson = [](const std::optional<double>& value) {
        return value ? Json(*value) : Json();
    };
    const auto getSeconds = [&](const std::optional<Timing>& timing) {
        return toJson(timing.transform([](const Timing& value) { return value.medianSeconds; }));
    };
    const std::string description = describeExportMeasurement(measurement);
    reply.json.update(
        {{"export_speedup", toJson(measurement.speedup)},
         {"export_seconds", getSeconds(measurement.timing)},
         {"export_note", description},
         {"export_falls_short", isShortOfSchedule(measurement)},
         {"speedup", toJson(computeSpeedup(measurement.scheduleMeasurement))},
         {"baseline_seconds", getSeconds(measurement.scheduleMeasurement.baselineTiming)}});
    reply.text += (isShortOfSchedule(measurement) ? "\nWarning: " : "") + description + '\n';
    if (!measurement.mismatch.empty()) {
        reply.status = ExitStatus::CheckFailed;
        reply.json["error"] = description;
    }
}

/// `scheduleMeasurement` is that of the invocation's variant, if there is one already.
Reply exportLegalSchedule(const Invocation& invocation, const ExportRequest& request,
                          const std::optional<Measurement>& scheduleMeasurement) {
    if (const Importer* importer = request.target.writer.importer)
        return exportForImporter(invocation, *importer);
    const ExportResult result = exportCode(invocation.session.history, request);
    std::ranges::for_each(result.check.notes, printNote);
    Reply reply = buildOutputReply(invocation.options.outputPath, result.check.referenceKind,
                                   result.description);
    reply.json.update(untimedPartsToJson(invocation.getVariant()));
    if (request.target.writer.selectWritableSteps != nullptr)
        reply.json["left_out"] = result.omittedSteps;
    if (!request.target.writer.isTimedAsWritten)
        return reply;
    reply.json["export_speedup"] = result.exportedKernel ? Json() : Json(1.0);
    if (!result.exportedKernel || invocation.options.skipsExportTiming)
        return reply;
    printNote("Timing the export as it is written…");
    addExportMeasurement(reply,
                         Measurer().measureExport(invocation.getVariant(), result.exportedKernel,
                                                  makeRunOptions(invocation), scheduleMeasurement));
    return reply;
}

Reply checkAndExport(const Invocation& invocation,
                     const std::optional<Measurement>& scheduleMeasurement) {
    const Options& options = invocation.options;
    const std::optional<ExportRequest> request = parseExportRequest(invocation);
    if (!request) {
        saveSession(invocation.session, options.outputPath);
        return buildOutputReply(options.outputPath, ReferenceKind::None, "");
    }
    if (Reply verdictReply = checkSchedule(invocation);
        verdictReply.status != ExitStatus::Success) {
        verdictReply.text += "Only a legal schedule is exported.\n";
        verdictReply.json["reference"] = nullptr;
        return verdictReply;
    }
    try {
        return exportLegalSchedule(invocation, *request, scheduleMeasurement);
    } catch (const ExportMismatch& mismatch) {
        printNote("loopwright: " + options.inputPath + ": " + mismatch.what());
        return {
            ExitStatus::CheckFailed,
            "",
            {{"error", mismatch.what()}, {"reference", formatReference(mismatch.referenceKind)}}};
    }
}

} // namespace

void requireExportable(const Invocation& invocation) {
    const std::optional<ExportRequest> request = parseExportRequest(invocation);
    if (!request)
        requireWritable(invocation.options.outputPath);
    else if (const Importer* importer = request->target.writer.importer)
        requireImportable(invocation, *importer);
    else
        requireExportable(invocation.session.history, *request);
}

Reply exportSchedule(const Invocation& invocation) {
    return checkAndExport(invocation, std::nullopt);
}

Reply exportSearchResult(const Invocation& invocation, const Measurement& measurement) {
    const std::optional<ExportRequest> request = parseExportRequest(invocation);
    if (!request)
        return exportSchedule(invocation);
    if (const std::optional<History> history =
            selectSearchExport(invocation.session.history, request->target)) {
        Invocation exportedInvocation = invocation;
        exportedInvocation.session.history = *history;
        return checkAndExport(exportedInvocation, measurement);
    }
    copySource(invocation.session.getProgram(), request->path);
    Reply reply = buildOutputReply(invocation.options.outputPath, ReferenceKind::None, "unchanged");
    reply.json["unchanged"] = true;
    if (request->target.writer.isTimedAsWritten)
        reply.json["export_speedup"] = 1.0;
    return reply;
}

} // namespace lw
