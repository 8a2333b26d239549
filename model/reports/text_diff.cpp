#include "model/reports/text_diff.h"

#include "model/support/errors.h"
#include "model/support/text.h"

// In dtl 1.20, `void enableTrivial() const` assigns a member, which current compilers reject even
// if it is never called. The macro makes that `const` part of a trailing return type.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wignored-qualifiers"
#define enableTrivial()                                                                            \
    unusedDeclaration();                                                                           \
    auto enableTrivial() -> void
#include <dtl/dtl.hpp>
#undef enableTrivial
#pragma GCC diagnostic pop

#include <algorithm>
#include <ranges>
#include <span>
#include <unordered_map>

namespace lw {
namespace {

using MatchedIndices = BySide<std::size_t>;
using DiffItems = std::span<const std::string_view>;

/// Finds a common subsequence of two sequences of lines or words.
class SequenceMatcher {
public:
    SequenceMatcher(DiffItems leftItems, DiffItems rightItems, std::stop_token stopToken)
        : stopToken_(std::move(stopToken)) {
        std::unordered_map<std::string_view, std::size_t> idByItem;
        for (std::size_t side = 0; const DiffItems items : {leftItems, rightItems}) {
            ids_[side].reserve(items.size());
            for (const std::string_view item : items)
                ids_[side].push_back(idByItem.try_emplace(item, idByItem.size()).first->second);
            ++side;
        }
        matchRanges({0, leftItems.size()}, {0, rightItems.size()});
        std::ranges::sort(matches_);
    }

    const std::vector<MatchedIndices>& getMatches() const { return matches_; }

private:
    void matchRanges(DiffRange left, DiffRange right) {
        if (stopToken_.stop_requested())
            throw Cancelled();
        const auto isEitherEmpty = [&] {
            return left.begin == left.end || right.begin == right.end;
        };
        while (!isEitherEmpty() && ids_[0][left.begin] == ids_[1][right.begin])
            matches_.push_back({left.begin++, right.begin++});
        while (!isEitherEmpty() && ids_[0][left.end - 1] == ids_[1][right.end - 1])
            matches_.push_back({--left.end, --right.end});
        if (isEitherEmpty())
            return;
        // This product bounds the path coordinates that dtl stores. Beyond its limit, dtl restarts
        // on the remaining items, in unbounded time.
        if ((left.end - left.begin + 1) * (right.end - right.begin + 1) <
            dtl::MAX_CORDINATES_SIZE) {
            matchWithDtl(left, right);
            return;
        }
        const MatchedIndices splitIndices = chooseSplit(left, right);
        matchRanges({left.begin, splitIndices[0]}, {right.begin, splitIndices[1]});
        matchRanges({splitIndices[0], left.end}, {splitIndices[1], right.end});
    }

    void matchWithDtl(DiffRange left, DiffRange right) {
        const auto copyIds = [&](std::size_t side, DiffRange range) {
            return std::vector(std::from_range,
                               std::span(ids_[side]).subspan(range.begin, range.end - range.begin));
        };
        dtl::Diff<std::size_t> diff(copyIds(0, left), copyIds(1, right));
        diff.compose();
        MatchedIndices indices{left.begin, right.begin};
        for (const auto& [id, edit] : diff.getSes().getSequence()) {
            if (edit.type == dtl::SES_COMMON)
                matches_.push_back(indices);
            indices[0] += edit.type == dtl::SES_ADD ? 0 : 1;
            indices[1] += edit.type == dtl::SES_DELETE ? 0 : 1;
        }
    }

    /// Splits at an item that occurs once on each side, in the middle half of the longer range. The
    /// one with the median displacement is unlikely to be an item that has moved.
    MatchedIndices chooseSplit(DiffRange left, DiffRange right) const {
        struct Occurrences {
            BySide<std::size_t> counts{};
            MatchedIndices indices{};
        };
        const BySide<DiffRange> ranges{left, right};
        std::unordered_map<std::size_t, Occurrences> occurrencesById;
        for (std::size_t side = 0; side < 2; ++side)
            for (std::size_t index = ranges[side].begin; index < ranges[side].end; ++index) {
                Occurrences& occurrences = occurrencesById[ids_[side][index]];
                ++occurrences.counts[side];
                occurrences.indices[side] = index;
            }
        const std::size_t longerSide = left.end - left.begin < right.end - right.begin ? 1 : 0;
        const auto [begin, end] = ranges[longerSide];
        std::vector<std::pair<long, MatchedIndices>> candidates;
        for (std::size_t index = begin + (end - begin) / 4; index < end - (end - begin) / 4;
             ++index)
            if (const auto& [counts, indices] = occurrencesById[ids_[longerSide][index]];
                counts == BySide<std::size_t>{1, 1})
                candidates.emplace_back(
                    static_cast<long>(indices[1]) - static_cast<long>(indices[0]), indices);
        if (candidates.empty())
            return {(left.begin + left.end) / 2, (right.begin + right.end) / 2};
        std::ranges::sort(candidates);
        return candidates[candidates.size() / 2].second;
    }

    std::stop_token stopToken_;
    BySide<std::vector<std::size_t>> ids_;
    std::vector<MatchedIndices> matches_;
};

/// Returns the identifiers, numbers and other characters of `line`, without its spaces.
std::vector<std::string_view> splitIntoDiffWords(std::string_view line) {
    std::vector<std::string_view> words;
    for (std::size_t begin = 0, end = 0; begin < line.size(); begin = end) {
        end = begin + 1;
        const auto continuesWord = [&](char character) {
            const bool isUtf8Continuation = (static_cast<unsigned char>(character) & 0xc0) == 0x80;
            return isUtf8Continuation ||
                   (isIdentifierCharacter(line[begin]) && isIdentifierCharacter(character));
        };
        while (end < line.size() && continuesWord(line[end]))
            ++end;
        if (line[begin] != ' ')
            words.push_back(line.substr(begin, end - begin));
    }
    return words;
}

/// Returns the share of the bytes of two sorted word lists that is in their intersection.
double computeWordSimilarity(DiffItems leftWords, DiffItems rightWords) {
    const auto countBytes = [](DiffItems words) {
        return std::ranges::fold_left(words | std::views::transform(&std::string_view::size), 0.0,
                                      std::plus());
    };
    std::vector<std::string_view> commonWords;
    std::ranges::set_intersection(leftWords, rightWords, std::back_inserter(commonWords));
    return 2 * countBytes(commonWords) /
           std::max(1.0, countBytes(leftWords) + countBytes(rightWords));
}

class DiffRowBuilder {
public:
    DiffRowBuilder(TextDiff& diff, std::stop_token stopToken)
        : diff_(diff), stopToken_(std::move(stopToken)) {}

    void addMatchedRow(MatchedIndices lines, IndentationMode indentationMode) {
        DiffRow& row = addRow(DiffRow::Kind::Unchanged, {lines[0], lines[1]});
        BySide<std::size_t> indents{};
        for (std::size_t side = 0; side < 2; ++side)
            indents[side] = diff_.texts[side][lines[side]].find_first_not_of(' ');
        const auto [minIndent, maxIndent] = std::ranges::minmax(indents);
        if (indentationMode == IndentationMode::Ignore || minIndent == maxIndent)
            return;
        row.kind = DiffRow::Kind::Reindented;
        row.changedBytes[indents[0] == maxIndent ? 0 : 1].push_back({minIndent, maxIndent});
    }

    /// Adds Changed rows for all lines before `endLines`, with similar lines in the same row.
    void addChangedRows(MatchedIndices endLines) {
        constexpr std::size_t windowLineCount = 100;
        while (nextLines_ != endLines) {
            if (stopToken_.stop_requested())
                throw Cancelled();
            const MatchedIndices windowEnd{std::min(endLines[0], nextLines_[0] + windowLineCount),
                                           std::min(endLines[1], nextLines_[1] + windowLineCount)};
            for (const MatchedIndices lines : pairSimilarLines(windowEnd)) {
                addDissimilarRows(lines);
                markChangedWords(addRow(DiffRow::Kind::Changed, {lines[0], lines[1]}), lines);
            }
            addDissimilarRows(windowEnd);
        }
    }

private:
    DiffRow& addRow(DiffRow::Kind kind, BySide<std::optional<std::size_t>> lines) {
        for (std::size_t side = 0; side < 2; ++side)
            nextLines_[side] += lines[side] ? 1 : 0;
        return diff_.rows.emplace_back(DiffRow{kind, lines});
    }

    void addDissimilarRows(MatchedIndices endLines) {
        const auto getNextLine = [&](std::size_t side) {
            return nextLines_[side] < endLines[side] ? std::optional(nextLines_[side])
                                                     : std::nullopt;
        };
        while (nextLines_ != endLines)
            addRow(DiffRow::Kind::Changed, {getNextLine(0), getNextLine(1)});
    }

    /// Returns the order-preserving pairing with the greatest total similarity.
    std::vector<MatchedIndices> pairSimilarLines(MatchedIndices endLines) const {
        constexpr double minSimilarity = 0.4;
        BySide<std::vector<std::vector<std::string_view>>> words;
        for (std::size_t side = 0; side < 2; ++side)
            for (std::size_t line = nextLines_[side]; line < endLines[side]; ++line)
                std::ranges::sort(
                    words[side].emplace_back(splitIntoDiffWords(diff_.texts[side][line])));
        // scores[left][right] is the total for the lines from `left` and `right` on.
        std::vector scores(words[0].size() + 1, std::vector<double>(words[1].size() + 1));
        for (std::size_t left = words[0].size(); left-- > 0;)
            for (std::size_t right = words[1].size(); right-- > 0;)
                scores[left][right] =
                    std::max({scores[left + 1][right], scores[left][right + 1],
                              scores[left + 1][right + 1] - minSimilarity +
                                  computeWordSimilarity(words[0][left], words[1][right])});
        std::vector<MatchedIndices> pairs;
        for (std::size_t left = 0, right = 0; left < words[0].size() && right < words[1].size();)
            if (scores[left][right] == scores[left + 1][right])
                ++left;
            else if (scores[left][right] == scores[left][right + 1])
                ++right;
            else
                pairs.push_back({nextLines_[0] + left++, nextLines_[1] + right++});
        return pairs;
    }

    void markChangedWords(DiffRow& row, MatchedIndices lines) const {
        const BySide<std::string_view> texts{diff_.texts[0][lines[0]], diff_.texts[1][lines[1]]};
        const BySide<std::vector<std::string_view>> words{splitIntoDiffWords(texts[0]),
                                                          splitIntoDiffWords(texts[1])};
        std::vector<MatchedIndices> matches =
            SequenceMatcher(words[0], words[1], stopToken_).getMatches();
        matches.push_back({words[0].size(), words[1].size()});
        for (std::size_t side = 0; side < 2; ++side)
            for (std::size_t nextWord = 0; const MatchedIndices match : matches) {
                const auto getOffset = [&](std::string_view word) {
                    return static_cast<std::size_t>(word.data() - texts[side].data());
                };
                if (nextWord < match[side]) {
                    const std::string_view lastWord = words[side][match[side] - 1];
                    row.changedBytes[side].push_back(
                        {getOffset(words[side][nextWord]), getOffset(lastWord) + lastWord.size()});
                }
                nextWord = match[side] + 1;
            }
    }

    TextDiff& diff_;
    std::stop_token stopToken_;
    MatchedIndices nextLines_{};
};

} // namespace

TextDiff computeTextDiff(BySide<std::vector<std::string>> texts, IndentationMode indentationMode,
                         const std::stop_token& stopToken) {
    TextDiff diff{std::move(texts)};
    BySide<std::vector<std::string_view>> trimmedLines;
    for (std::size_t side = 0; side < 2; ++side) {
        diff.isTruncated |= diff.texts[side].size() > maxDiffLineCount;
        diff.texts[side].resize(std::min(diff.texts[side].size(), maxDiffLineCount));
        for (std::string& line : diff.texts[side]) {
            line.erase(line.find_last_not_of(' ') + 1);
            trimmedLines[side].push_back(trimWhitespace(line));
        }
    }
    const SequenceMatcher matcher(trimmedLines[0], trimmedLines[1], stopToken);
    DiffRowBuilder builder(diff, stopToken);
    for (const MatchedIndices lines : matcher.getMatches()) {
        builder.addChangedRows(lines);
        builder.addMatchedRow(lines, indentationMode);
    }
    builder.addChangedRows({diff.texts[0].size(), diff.texts[1].size()});
    for (std::size_t row = 0; row < diff.rows.size(); ++row) {
        if (diff.rows[row].kind == DiffRow::Kind::Unchanged)
            continue;
        if (diff.changes.empty() || diff.changes.back().end != row)
            diff.changes.push_back({row, row});
        ++diff.changes.back().end;
    }
    return diff;
}

} // namespace lw
