#include "model/formats/c/export_markers.h"

#include "model/formats/common/byte_order_mark.h"
#include "model/steps/step.h"
#include "model/support/errors.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

namespace lw {
namespace {

constexpr std::string_view checksumLabel = ", checksum ";

/// Returns nullopt unless `line` ends with `marker`; otherwise whether the insertion split a source
/// line.
std::optional<bool> matchClosingMarker(std::string_view line, std::string_view marker) {
    const bool hasLineBreak = line.ends_with(export_markers::lineBreakSuffix);
    line.remove_suffix(hasLineBreak ? export_markers::lineBreakSuffix.size() : 0);
    return line.ends_with(marker) ? std::optional(hasLineBreak) : std::nullopt;
}

void removeLineBreak(std::string& text) {
    for (const char terminator : {'\n', '\r'})
        if (text.ends_with(terminator))
            text.pop_back();
}

void restoreSteps(const ExportedNest& exportedNest, Program::Entry& entry,
                  std::vector<ProgramNote>& notes) {
    Variant variant = makeBaselineVariant(entry.kernel);
    for (const std::string& step : exportedNest.steps)
        try {
            variant = applyScript(variant, step);
            entry.edits.push_back({entry.currentEdit++, step});
        } catch (const InputError& error) {
            notes.emplace_back(fmt::format("An exported step of {} no longer applies: {}.",
                                           entry.kernel->name, error.what()));
        }
}

} // namespace

std::string formatHelpersMarker(const CKernel& nest) {
    return replaceControlCharacters(
        fmt::format("{}: {}{}{}", export_markers::begin, nest.name, checksumLabel, nest.checksum));
}

RecoveredSource recoverOriginalSource(const std::string& text) {
    if (!text.contains("// Loopwright "))
        return {text};
    RecoveredSource recoveredSource;
    long lineNumber = 0;
    long beginMarkerLine = 0; // Nonzero while inserted lines are skipped.
    recoveredSource.text = text.substr(0, getByteOrderMarkLength(text));
    const std::string_view remainingText =
        std::string_view(text).substr(recoveredSource.text.size());
    for (const auto range : std::views::chunk_by(remainingText, [](char previousCharacter, char) {
             return previousCharacter != '\n';
         })) {
        const std::string_view line(range);
        const std::string_view content = trimWhitespace(line);
        ++lineNumber;
        if (content == export_markers::begin ||
            (content.starts_with(export_markers::begin) && content.contains(checksumLabel))) {
            if (beginMarkerLine != 0)
                break;
            beginMarkerLine = lineNumber;
            if (content.contains(checksumLabel))
                recoveredSource.nests.push_back({std::string(content)});
        } else if (const std::optional<bool> hasLineBreak = matchClosingMarker(
                       content,
                       beginMarkerLine != 0 ? export_markers::end : export_markers::insertedLine)) {
            beginMarkerLine = 0;
            if (*hasLineBreak)
                removeLineBreak(recoveredSource.text);
        } else if (beginMarkerLine != 0) {
            if (content.starts_with(export_markers::step) && !recoveredSource.nests.empty())
                recoveredSource.nests.back().steps.emplace_back(
                    content.substr(export_markers::step.size()));
        } else if (matchClosingMarker(content, export_markers::end)) {
            throw InputError(fmt::format(R"("{}" has no "{}" before it)", export_markers::end,
                                         export_markers::begin),
                             {.line = lineNumber});
        } else {
            recoveredSource.text += line.starts_with(export_markers::removedLine)
                                        ? line.substr(export_markers::removedLine.size())
                                        : line;
        }
    }
    if (beginMarkerLine != 0)
        throw InputError(
            fmt::format(R"("{}" has no "{}" after it)", export_markers::begin, export_markers::end),
            {.line = beginMarkerLine});
    return recoveredSource;
}

void restoreExportedSteps(const std::vector<ExportedNest>& nests, Program& program) {
    if (nests.empty())
        return;
    program.notes.emplace_back(fmt::format(
        "{} is an export. It is opened as the original loops with the exported steps, and line "
        "numbers are the original's. The next export replaces the earlier one.",
        program.sourceName));
    CSource source = getPayload<CSource>(program);
    for (const ExportedNest& exportedNest : nests) {
        const std::size_t nameStart = export_markers::begin.size() + std::string_view(": ").size();
        const std::string name = exportedNest.marker.substr(
            nameStart, exportedNest.marker.rfind(checksumLabel) - nameStart);
        // Adding a nest before this one changes the numeric suffix of its name, so also match by
        // checksum.
        const std::string checksum =
            exportedNest.marker.substr(exportedNest.marker.rfind(checksumLabel));
        const auto isUnchanged = [&](const CKernel& nest) {
            return !nest.isFromExport && name.starts_with(nest.functionName) &&
                   formatHelpersMarker(nest).ends_with(checksum);
        };
        auto nest = std::ranges::find(source.kernels, name, &CKernel::name);
        if (nest == source.kernels.end() || !isUnchanged(*nest))
            if (const auto renamedNest = std::ranges::find_if(source.kernels, isUnchanged);
                renamedNest != source.kernels.end())
                nest = renamedNest;
        if (nest == source.kernels.end() || nest->isFromExport) {
            program.notes.emplace_back(fmt::format(
                "The exported kernel {} is no longer in the file, so its steps are dropped: {}",
                name, joinStrings(exportedNest.steps, "; ")));
            continue;
        }
        if (!isUnchanged(*nest))
            program.notes.emplace_back(fmt::format(
                "The original loops of {} ({}), or a function that they call, were edited after "
                "the export. The exported code still computes the old ones, so export again.",
                name, formatLineRange(nest->lines)));
        nest->isFromExport = true;
        restoreSteps(exportedNest,
                     program.entries[&findEntry(program, nest->name) - program.entries.data()],
                     program.notes);
    }
    // The exported kernels come first, so that one of them is shown.
    std::ranges::stable_partition(program.entries, [&](const Program::Entry& entry) {
        return findKernel(source, entry.kernel->name).isFromExport;
    });
    setPayload(program, std::move(source));
}

} // namespace lw
