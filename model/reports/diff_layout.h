// The lines in which a diff is displayed: in two aligned columns or in one, with long runs of
// unchanged rows folded.
#pragma once

#include "model/reports/text_diff.h"

#include <span>
#include <string_view>

namespace lw {

struct DiffLine {
    std::size_t row = 0;
    std::size_t side = 0;
    std::size_t foldedRowCount = 0; ///< If not zero, the line stands for the rows from `row` on.
};

/// Returns the runs of unchanged rows that are far enough from every change to be folded.
std::vector<DiffRange> findFoldableRows(const TextDiff& diff);

/// Returns one line for each row or fold. Where `side` has no line, the result is padding.
std::vector<DiffLine> layOutDiffSide(const TextDiff& diff, std::size_t side,
                                     std::span<const DiffRange> folds);

/// Lists the left lines of each run of Changed rows before its right lines.
std::vector<DiffLine> layOutUnifiedDiff(const TextDiff& diff, std::span<const DiffRange> folds);

/// Returns nullopt for a fold and for padding.
std::optional<std::size_t> findTextLine(const TextDiff& diff, const DiffLine& line);
/// Returns an empty text for a fold and for padding.
std::string_view getLineText(const TextDiff& diff, const DiffLine& line);

/// Returns the index of the first of `lines` that shows `row`, or the fold that contains it.
std::size_t findLineOfRow(std::span<const DiffLine> lines, std::size_t row);

} // namespace lw
