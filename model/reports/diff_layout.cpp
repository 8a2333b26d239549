#include "model/reports/diff_layout.h"

#include <algorithm>

namespace lw {

std::vector<DiffRange> findFoldableRows(const TextDiff& diff) {
    constexpr std::size_t contextRowCount = 3;
    constexpr std::size_t minFoldedRowCount = 3;
    std::vector<DiffRange> folds;
    if (diff.changes.empty())
        return folds;
    std::size_t begin = 0;
    for (const DiffRange& change : diff.changes) {
        if (begin + minFoldedRowCount + contextRowCount <= change.begin)
            folds.push_back({begin, change.begin - contextRowCount});
        begin = change.end + contextRowCount;
    }
    if (begin + minFoldedRowCount <= diff.rows.size())
        folds.push_back({begin, diff.rows.size()});
    return folds;
}

std::vector<DiffLine> layOutDiffSide(const TextDiff& diff, std::size_t side,
                                     std::span<const DiffRange> folds) {
    std::vector<DiffLine> lines;
    for (std::size_t row = 0; row < diff.rows.size();)
        if (!folds.empty() && folds.front().begin == row) {
            lines.push_back({row, side, folds.front().end - row});
            row = folds.front().end;
            folds = folds.subspan(1);
        } else {
            lines.push_back({row++, side});
        }
    return lines;
}

std::vector<DiffLine> layOutUnifiedDiff(const TextDiff& diff, std::span<const DiffRange> folds) {
    std::vector<DiffLine> lines;
    std::vector<DiffLine> pendingRightLines;
    for (const DiffLine& rightLine : layOutDiffSide(diff, 1, folds)) {
        const DiffRow& row = diff.rows[rightLine.row];
        if (row.kind != DiffRow::Kind::Changed) {
            lines.append_range(pendingRightLines);
            pendingRightLines.clear();
            lines.push_back(rightLine);
            continue;
        }
        if (row.lines[0])
            lines.push_back({rightLine.row, 0});
        if (row.lines[1])
            pendingRightLines.push_back(rightLine);
    }
    lines.append_range(pendingRightLines);
    return lines;
}

std::optional<std::size_t> findTextLine(const TextDiff& diff, const DiffLine& line) {
    return line.foldedRowCount > 0 ? std::nullopt : diff.rows[line.row].lines[line.side];
}

std::string_view getLineText(const TextDiff& diff, const DiffLine& line) {
    const std::optional<std::size_t> textLine = findTextLine(diff, line);
    return textLine ? std::string_view(diff.texts[line.side][*textLine]) : std::string_view();
}

std::size_t findLineOfRow(std::span<const DiffLine> lines, std::size_t row) {
    return std::ranges::find_if(lines,
                                [row](const DiffLine& line) {
                                    return line.row >= row || line.row + line.foldedRowCount > row;
                                }) -
           lines.begin();
}

} // namespace lw
