#include "codegen/c/drop_in.h"

#include "codegen/c/drop_in_text.h"
#include "codegen/c/embedding.h"
#include "model/analysis/legality.h"
#include "model/formats/c/export_markers.h"
#include "model/formats/common/byte_order_mark.h"
#include "model/formats/common/format.h"
#include "model/support/errors.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace lw {
namespace {

/// Returns a name that is not a prefix of any identifier in `usedNames`, and adds it to that set.
std::string reserveHelperName(const std::string& kernelName, std::set<std::string>& usedNames) {
    std::string name = "lw_" + toIdentifier(kernelName);
    const auto collidesWith = [&](const std::string& usedName) {
        return usedName.starts_with(name) || name.starts_with(usedName + '_');
    };
    for (int suffix = 2; std::ranges::any_of(usedNames, collidesWith); ++suffix)
        name = fmt::format("lw{}_{}", suffix, toIdentifier(kernelName));
    return *usedNames.insert(name).first;
}

/// Inserts lines with export markers into the user's file, and leaves the rest of the file
/// unchanged.
class SourceEditor {
public:
    explicit SourceEditor(const Program& program)
        : program_(program), text_(program.text),
          usedNames_(getPayload<CSource>(program).prefixedIdentifiers),
          newline_(text_.contains("\r\n") ? "\r\n" : "\n") {}

    void replaceNest(const Exploration& exploration) {
        const CKernel& nest =
            findKernel(getPayload<CSource>(program_), exploration.variant.kernel->name);
        if (std::ranges::any_of(replacedRanges_, [&](ByteRange replacedRange) {
                return replacedRange.begin < nest.textRange.end &&
                       nest.textRange.begin < replacedRange.end;
            }))
            throw InputError("nest " + nest.name + " overlaps another exported nest");
        replacedRanges_.push_back(nest.textRange);
        const DropInText dropIn =
            formatDropIn(program_, exploration.variant, reserveHelperName(nest.name, usedNames_),
                         UnknownOverlapPolicy::Reject);
        std::string header = formatHelpersMarker(nest) + '\n';
        for (const std::string& step : getSteps(exploration))
            header += formatCommentLine(std::string(export_markers::step.substr(3)) + step);
        header += formatCommentLine(fmt::format(
            "The loops of {}, scheduled with Loopwright. Export again after editing them.",
            nest.functionName));
        insertLinesBefore(nest.helperOffset, header + dropIn.helperDefinitions,
                          export_markers::end);
        insertLinesBefore(nest.textRange.begin,
                          fmt::format("{}{}\n{} ", findIndentation(text_, nest),
                                      export_markers::begin,
                                      dropIn.prologue.substr(0, dropIn.prologue.size() - 1)),
                          export_markers::end);
        insertLineAfter(nest.textRange.end,
                        dropIn.epilogue.substr(0, dropIn.epilogue.size() - 1) + ' ');
        // The region pragmas would now enclose more than loops, and compilers warn about them.
        if (nest.scopPragmaRange)
            for (const std::size_t offset :
                 {nest.scopPragmaRange->begin, nest.scopPragmaRange->end - 1})
                if (offset < nest.textRange.begin || offset >= nest.textRange.end)
                    commentOutLine(offset);
    }

    std::string getResult() const {
        std::string editedText;
        std::size_t copiedLength = 0;
        for (const auto& [position, insertion] : insertions_) {
            editedText += text_.substr(copiedLength, position.first - copiedLength) + insertion;
            copiedLength = position.first;
        }
        return editedText + text_.substr(copiedLength);
    }

private:
    /// The order of insertions at the same offset.
    enum class InsertionOrder : std::uint8_t { Closing, Opening, Comment };

    std::size_t findLineStart(std::size_t offset) const {
        const std::size_t start = offset == 0 ? 0 : text_.rfind('\n', offset - 1) + 1;
        return start == 0 ? getByteOrderMarkLength(text_) : start;
    }

    std::size_t findLineEnd(std::size_t offset) const {
        return std::min(text_.find('\n', offset), text_.size() - 1) + 1;
    }

    std::string_view getTrimmedText(std::size_t begin, std::size_t end) const {
        return trimWhitespace(std::string_view(text_).substr(begin, end - begin));
    }

    /// Inserts `lines`, followed by `marker`, at `offset`.
    void insertLines(std::size_t offset, InsertionOrder order, const std::string& lines,
                     std::string_view marker, bool splitsLine) {
        std::string& insertion = insertions_[{offset, order}];
        for (const char character : fmt::format("{}{}{}{}\n", splitsLine ? "\n" : "", lines, marker,
                                                splitsLine ? export_markers::lineBreakSuffix : ""))
            insertion += character == '\n' ? newline_ : std::string(1, character);
    }

    void insertLinesBefore(std::size_t offset, const std::string& lines, std::string_view marker) {
        const std::size_t lineStart = findLineStart(offset);
        const bool splitsLine = offset > lineStart && !getTrimmedText(lineStart, offset).empty();
        insertLines(splitsLine ? offset : lineStart, InsertionOrder::Opening, lines, marker,
                    splitsLine);
    }

    void insertLineAfter(std::size_t offset, const std::string& line) {
        const std::string_view restOfLine = getTrimmedText(offset, findLineEnd(offset));
        const bool splitsLine =
            !restOfLine.empty() && (!restOfLine.starts_with("//") || restOfLine.ends_with('\\'));
        insertLines(splitsLine ? offset : findLineEnd(offset), InsertionOrder::Closing, line,
                    export_markers::insertedLine, splitsLine);
    }

    void commentOutLine(std::size_t offset) {
        const std::string_view line = getTrimmedText(findLineStart(offset), findLineEnd(offset));
        if (line.starts_with('#') && (!line.contains("/*") || line.ends_with("*/")))
            insertions_[{findLineStart(offset), InsertionOrder::Comment}] =
                export_markers::removedLine;
    }

    const Program& program_;
    const std::string& text_;
    std::set<std::string> usedNames_;
    std::string newline_;
    std::vector<ByteRange> replacedRanges_;
    std::map<std::pair<std::size_t, InsertionOrder>, std::string> insertions_;
};

ProfiledDropIn buildInstrumentedDropIn(const Program& program, const Variant& variant,
                                       bool hasLineTables) {
    const CKernel& nest = findKernel(getPayload<CSource>(program), variant.kernel->name);
    std::set<std::string> usedNames = getPayload<CSource>(program).prefixedIdentifiers;
    const DropInText dropIn = formatDropIn(
        program, variant, reserveHelperName(nest.name, usedNames), UnknownOverlapPolicy::AssumeNone,
        hasLineTables ? ProfiledDropIn::firstLineNumber : 0);
    return {
        {.helperCode = dropIn.helperDefinitions,
         .replacement = fmt::format(
             "{}loopwright_report_fallback();\n{}\n{}", dropIn.prologue,
             program.text.substr(nest.textRange.begin, nest.textRange.end - nest.textRange.begin),
             dropIn.epilogue),
         .hasLineTables = hasLineTables},
        dropIn.lineRegions};
}

} // namespace

bool hasDropInExport(const Program& program) {
    return findPayload<CSource>(program) != nullptr;
}

std::string buildExportedSource(const History& history) {
    return buildExportedSource(history.getCurrentExploration(), listExportedKernels(history));
}

std::string buildExportedSource(const Exploration& currentExploration,
                                const std::vector<Exploration>& exportedKernels) {
    if (!hasDropInExport(*currentExploration.program))
        return exportStandaloneC(currentExploration.variant, getSteps(currentExploration));
    SourceEditor editor(*currentExploration.program);
    for (const Exploration& exploration : exportedKernels) {
        const std::string& name = exploration.variant.kernel->name;
        withErrorContext(name, [&] {
            if (name != currentExploration.variant.kernel->name &&
                checkLegality(exploration.variant, 0).legality != Legality::Legal)
                throw InputError(
                    "the schedule is not proved legal; only legal schedules are exported");
            editor.replaceNest(exploration);
        });
    }
    return editor.getResult();
}

RegionEdit buildMeasuredDropIn(const Program& program, const Variant& variant) {
    return buildInstrumentedDropIn(program, variant, false).edit;
}

ProfiledDropIn buildProfiledDropIn(const Program& program, const Variant& variant) {
    return buildInstrumentedDropIn(program, variant, true);
}

} // namespace lw
