#include "model/reports/line_wrapping.h"

#include "model/expression/operator.h"

#include <algorithm>
#include <span>

namespace lw {
namespace {

/// A line may end before `offset`. Breaks of a lower penalty are used first.
struct LineBreak {
    std::size_t offset = 0;
    int penalty = 0;
};

constexpr int precedencePenalty = 3;
constexpr int parenthesisPenalty = 20;
constexpr int lastResortPenalty = 1'000'000;

bool isAssignmentOperator(std::string_view word) {
    return word.ends_with('=') && !findBinaryOperator(word);
}

/// Returns the penalty of a break between two words, outside any parentheses.
int getBreakPenalty(std::string_view previousWord, std::string_view nextWord) {
    if (previousWord.ends_with(';'))
        return 0;
    if (isAssignmentOperator(previousWord))
        return 2;
    if (previousWord.ends_with(',') || nextWord == "?" || nextWord == ":" || nextWord == "…")
        return precedencePenalty;
    if (const std::optional<Operator> opcode = findBinaryOperator(nextWord))
        return precedencePenalty + static_cast<int>(getPrecedence(*opcode));
    // The condition of an `if` ends here.
    if (previousWord.ends_with(')') && !isAssignmentOperator(nextWord))
        return 1;
    return lastResortPenalty;
}

std::vector<LineBreak> findLineBreaks(std::string_view code) {
    std::vector<LineBreak> lineBreaks;
    int bracketDepth = 0;
    int parenthesisDepth = 0;
    for (std::size_t offset = 0, wordBegin = 0; offset < code.size(); ++offset) {
        const char character = code[offset];
        if (bracketDepth == 0 && character == '[' && offset > 0 && code[offset - 1] == ']')
            lineBreaks.push_back({offset, 2 * lastResortPenalty});
        bracketDepth += static_cast<int>(character == '[') - static_cast<int>(character == ']');
        parenthesisDepth += static_cast<int>(character == '(') - static_cast<int>(character == ')');
        if (bracketDepth > 0 || character != ' ')
            continue;
        const std::string_view remainder = code.substr(offset + 1);
        lineBreaks.push_back(
            {offset, parenthesisPenalty * parenthesisDepth +
                         getBreakPenalty(code.substr(wordBegin, offset - wordBegin),
                                         remainder.substr(0, remainder.find(' ')))});
        wordBegin = offset + 1;
    }
    return lineBreaks;
}

std::size_t countCodePoints(std::string_view text) {
    return static_cast<std::size_t>(
        std::ranges::count_if(text, [](char byte) { return (byte & 0xc0) != 0x80; }));
}

struct CodeWrapper {
    std::string_view code;
    std::size_t columnCount = 0;
    std::vector<std::string> lines;

    /// `lineBreaks` are those strictly between the offsets `begin` and `end`.
    void appendSegment(std::size_t begin, std::size_t end, std::span<const LineBreak> lineBreaks) {
        const std::string_view segment = code.substr(begin, end - begin);
        if (countCodePoints(lines.back()) + countCodePoints(segment) <= columnCount) {
            lines.back() += segment;
            return;
        }
        std::string newLine = begin == 0 || code[begin - 1] == ';' ? "" : "  ";
        newLine += segment.substr(segment.starts_with(' ') ? 1 : 0);
        if (lineBreaks.empty() || countCodePoints(newLine) <= columnCount) {
            if (lines.back().empty())
                lines.pop_back();
            lines.push_back(std::move(newLine));
            return;
        }
        const int minPenalty = std::ranges::min(lineBreaks, {}, &LineBreak::penalty).penalty;
        std::size_t firstIndex = 0;
        for (std::size_t index = 0; index < lineBreaks.size(); ++index)
            if (lineBreaks[index].penalty == minPenalty) {
                appendSegment(begin, lineBreaks[index].offset,
                              lineBreaks.subspan(firstIndex, index - firstIndex));
                begin = lineBreaks[index].offset;
                firstIndex = index + 1;
            }
        appendSegment(begin, end, lineBreaks.subspan(firstIndex));
    }
};

} // namespace

std::vector<std::string> wrapCode(std::string_view code, std::size_t columnCount) {
    CodeWrapper wrapper{code, columnCount, {""}};
    wrapper.appendSegment(0, code.size(), findLineBreaks(code));
    return std::move(wrapper.lines);
}

} // namespace lw
