#include "model/reports/diff_layout.h"
#include "model/reports/nest_diff_text.h"
#include "model/support/errors.h"
#include "tests/support/kernels.h"

#include <gmock/gmock.h>

#include <random>

namespace lw::test {
namespace {

using DiffTexts = BySide<std::vector<std::string>>;

std::size_t computeLcsLength(const DiffTexts& texts) {
    std::vector lengths(texts[0].size() + 1, std::vector<std::size_t>(texts[1].size() + 1));
    for (std::size_t left = 1; left <= texts[0].size(); ++left)
        for (std::size_t right = 1; right <= texts[1].size(); ++right)
            lengths[left][right] =
                texts[0][left - 1] == texts[1][right - 1]
                    ? lengths[left - 1][right - 1] + 1
                    : std::max(lengths[left - 1][right], lengths[left][right - 1]);
    return lengths.back().back();
}

std::size_t countUnchangedRows(const TextDiff& diff) {
    return std::ranges::count(diff.rows, DiffRow::Kind::Unchanged, &DiffRow::kind);
}

/// Each side's rows must list its lines once and in order, and unchanged rows must be equal.
void expectConsistentRows(const TextDiff& diff) {
    BySide<std::size_t> nextLines{};
    for (const DiffRow& row : diff.rows) {
        if (row.kind == DiffRow::Kind::Unchanged) {
            ASSERT_EQ(diff.texts[0].at(nextLines[0]), diff.texts[1].at(nextLines[1]));
        }
        for (std::size_t side = 0; side < 2; ++side)
            if (row.lines[side]) {
                ASSERT_EQ(row.lines[side], nextLines[side]++);
            }
    }
    EXPECT_EQ(nextLines, (BySide<std::size_t>{diff.texts[0].size(), diff.texts[1].size()}));
}

std::vector<std::string> listChangedWords(const TextDiff& diff, std::size_t side) {
    std::vector<std::string> words;
    for (const DiffRow& row : diff.rows)
        for (const auto& [begin, end] : row.changedBytes[side])
            words.push_back(
                diff.texts[side][row.lines[side].value_or(0)].substr(begin, end - begin));
    return words;
}

std::vector<std::string> makeNumberedLines(int lineCount) {
    std::vector<std::string> lines;
    lines.reserve(lineCount);
    for (int line = 0; line < lineCount; ++line)
        lines.push_back(std::to_string(line));
    return lines;
}

TEST(TextDiffs, AreMinimalAndTheirLayoutsShowEveryRow) {
    std::mt19937 generator(1); // NOLINT(bugprone-random-generator-seed): tests repeat.
    for (int trial = 0; trial < 300; ++trial) {
        DiffTexts texts;
        std::generate_n(std::back_inserter(texts[0]), generator() % 40,
                        [&] { return "x = " + std::to_string(generator() % 6); });
        const unsigned editPeriod = 2 + trial % 30;
        for (const std::string& line : texts[0]) {
            if (generator() % editPeriod == 0)
                texts[1].push_back("x = " + std::to_string(generator() % 6));
            if (generator() % editPeriod != 0)
                texts[1].push_back(line);
        }
        const TextDiff diff = computeTextDiff(texts, IndentationMode::Compare);
        expectConsistentRows(diff);
        EXPECT_EQ(countUnchangedRows(diff), computeLcsLength(texts));

        const std::vector<DiffRange> folds = findFoldableRows(diff);
        std::size_t nextRow = 0;
        for (const DiffLine& line : layOutDiffSide(diff, 0, folds)) {
            ASSERT_EQ(line.row, nextRow);
            nextRow += std::max(1UZ, line.foldedRowCount);
            for (std::size_t row = line.row; row < line.row + line.foldedRowCount; ++row)
                ASSERT_EQ(diff.rows[row].kind, DiffRow::Kind::Unchanged);
        }
        EXPECT_EQ(nextRow, diff.rows.size());
        DiffTexts restoredTexts;
        for (const DiffLine& line : layOutUnifiedDiff(diff, {}))
            for (std::size_t side = 0; side < 2; ++side)
                if (line.side == side || diff.rows[line.row].kind == DiffRow::Kind::Unchanged)
                    restoredTexts[side].emplace_back(getLineText(diff, line));
        EXPECT_EQ(restoredTexts, texts);
    }
}

TEST(TextDiffs, AlignSimilarLinesAndMarkTheirWords) {
    const TextDiff diff =
        computeTextDiff({{{"for i in 0 … 99"}, {"pack B", "for i in 0 … n - 1 [parallel]"}}},
                        IndentationMode::Compare);
    ASSERT_EQ(diff.rows.size(), 2U);
    EXPECT_EQ(diff.rows[0].lines[0], std::nullopt);
    EXPECT_THAT(listChangedWords(diff, 0), testing::ElementsAre("99"));
    EXPECT_THAT(listChangedWords(diff, 1), testing::ElementsAre("n - 1 [parallel]"));
}

TEST(TextDiffs, IndentationIsAChangeOnlyIfItIsCompared) {
    const DiffTexts texts{{{"for i", "S0"}, {"for i", "  S0"}}};
    EXPECT_TRUE(computeTextDiff(texts, IndentationMode::Ignore).changes.empty());
    const TextDiff diff = computeTextDiff(texts, IndentationMode::Compare);
    EXPECT_THAT(diff.changes, testing::ElementsAre(DiffRange{1, 2}));
    EXPECT_THAT(listChangedWords(diff, 1), testing::ElementsAre("  "));
}

TEST(TextDiffs, LongTextsAreSplitAtCommonLines) {
    DiffTexts texts{makeNumberedLines(9000), makeNumberedLines(9000)};
    texts[1].insert(texts[1].begin() + 100, 3000, "inserted");
    std::swap(texts[1].front(), texts[1].back());
    std::swap(texts[1][7500], texts[1][11'000]);
    const TextDiff diff = computeTextDiff(texts, IndentationMode::Ignore);
    expectConsistentRows(diff);
    EXPECT_EQ(countUnchangedRows(diff), 9000U - 4);
}

TEST(TextDiffs, HugeTextsAreTruncatedAndCanBeCancelled) {
    const DiffTexts texts{makeNumberedLines(static_cast<int>(maxDiffLineCount) + 1),
                          std::vector<std::string>(50, "other")};
    const TextDiff diff = computeTextDiff(texts, IndentationMode::Ignore);
    EXPECT_TRUE(diff.isTruncated);
    EXPECT_EQ(diff.rows.size(), maxDiffLineCount);
    expectConsistentRows(diff);
    std::stop_source stopSource;
    stopSource.request_stop();
    EXPECT_THROW(computeTextDiff(texts, IndentationMode::Ignore, stopSource.get_token()),
                 Cancelled);
}

TEST(TextDiffs, ANestShowsItsAnnotations) {
    const KernelSpec kernel = makeSingleLoopKernel({"w a[i]"}, "a[i] = 1;");
    const TextDiff diff =
        computeTextDiff({formatNestForDiff(makeTestVariant(kernel)),
                         formatNestForDiff(makeTestVariant(kernel, "parallel i"))},
                        IndentationMode::Compare);
    EXPECT_THAT(listChangedWords(diff, 1), testing::ElementsAre("[parallel]"));
    EXPECT_EQ(countUnchangedRows(diff), 1U);
}

} // namespace
} // namespace lw::test
