#include "model/formats/openscop/text_cursor.h"

#include "model/support/errors.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

namespace lw::openscop {
namespace {

constexpr std::string_view blankCharacters = " \t\r\n\f\v";
constexpr std::string_view wordDelimiters = " \t\r\n\f\v#";

} // namespace

std::string_view TextCursor::peekWord() {
    while (true) {
        advance(getRemainingText().find_first_not_of(blankCharacters));
        const std::string_view text = getRemainingText();
        if (!text.starts_with('#'))
            return text.substr(0, text.find_first_of(wordDelimiters));
        advance(text.find_first_of("\r\n"));
    }
}

std::string TextCursor::readWord(std::string_view expected) {
    const std::string_view word = peekWord();
    if (word.empty())
        throwUnexpectedWord(expected, word);
    advance(word.size());
    return std::string(word);
}

bool TextCursor::acceptPrefix(std::string_view prefix) {
    const bool isPresent = peekWord().starts_with(prefix);
    advance(isPresent ? prefix.size() : 0);
    return isPresent;
}

std::string_view TextCursor::readLine(std::string_view expected) {
    if (peekWord().empty())
        throwUnexpectedWord(expected, "");
    const std::string_view line =
        getRemainingText().substr(0, getRemainingText().find_first_of("#\r\n"));
    advance(line.size());
    return trimWhitespace(line);
}

std::vector<std::string> TextCursor::readLineWords(std::string_view expected) {
    std::vector<std::string> words;
    for (TextCursor line(readLine(expected)); !line.peekWord().empty();)
        words.push_back(line.readWord(expected));
    return words;
}

std::vector<long> TextCursor::readLineIntegers(std::string_view expected) {
    std::vector<long> values;
    const std::string_view text = readLine(expected);
    for (TextCursor line(text, line_); !line.peekWord().empty();)
        values.push_back(line.readInteger(expected));
    return values;
}

long TextCursor::readInteger(std::string_view expected) {
    return convertToInteger(readWord(expected), expected);
}

std::size_t TextCursor::readCount(std::string_view expected, std::size_t maxCount) {
    return checkCount(readInteger(expected), expected, maxCount);
}

std::size_t TextCursor::checkCount(long count, std::string_view expected,
                                   std::size_t maxCount) const {
    if (count < 0)
        throwUnexpectedWord(expected, std::to_string(count));
    if (std::cmp_greater(count, maxCount))
        throw LimitExceeded(fmt::format("{} is {}; the limit is {}", expected, count, maxCount),
                            {.line = line_});
    return static_cast<std::size_t>(count);
}

Extension TextCursor::readExtension() {
    const std::string_view word = peekWord();
    const std::size_t tagEnd = word.find('>');
    if (!word.starts_with('<') || word.starts_with("</") || tagEnd == std::string_view::npos)
        throwUnexpectedWord("an extension's tag, such as <body>", word);
    const std::string_view tag = word.substr(1, tagEnd - 1);
    advance(tagEnd + 1);
    const std::string closingTag = fmt::format("</{}>", tag);
    const std::size_t length = getRemainingText().find(closingTag);
    if (length == std::string_view::npos)
        throwInputError("the extension has no closing tag " + quoteExcerpt(closingTag));
    Extension extension{std::string(tag), std::string(getRemainingText().substr(0, length)), line_};
    advance(length + closingTag.size());
    return extension;
}

void TextCursor::throwInputError(std::string message) const {
    throw InputError(std::move(message), {.line = line_});
}

void TextCursor::advance(std::size_t byteCount) {
    const std::string_view skippedText = text_.substr(offset_, byteCount);
    line_ += std::ranges::count(skippedText, '\n');
    offset_ += skippedText.size();
}

long TextCursor::convertToInteger(std::string_view word, std::string_view expected) const {
    const std::string_view digits = word.substr(word.starts_with('+') ? 1 : 0);
    long value = 0;
    const auto [parseEnd, error] = std::from_chars(digits.begin(), digits.end(), value);
    // The most negative value could not be negated.
    if (error == std::errc::result_out_of_range || value == std::numeric_limits<long>::min())
        throw LimitExceeded(
            fmt::format("the number {} does not fit in 64 bits", quoteExcerpt(word)),
            {.line = line_});
    if (error != std::errc() || parseEnd != digits.end())
        throwUnexpectedWord(expected, word);
    return value;
}

void TextCursor::throwUnexpectedWord(std::string_view expected, std::string_view word) const {
    throwInputError(fmt::format("expected {}, found {}", expected,
                                word.empty() ? "the end of the text" : quoteExcerpt(word)));
}

} // namespace lw::openscop
