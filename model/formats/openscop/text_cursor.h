// Reads the words, lines and tagged blocks of OpenScop text. `#` starts a comment.
#pragma once

#include "model/formats/openscop/scop.h"

namespace lw::openscop {

/// Each function that takes `expected` throws InputError, with the line and with `expected` as the
/// description of what is missing.
class TextCursor {
public:
    explicit TextCursor(std::string_view text, long firstLine = 1)
        : text_(text), line_(firstLine) {}
    explicit TextCursor(const Extension& extension)
        : TextCursor(extension.content, extension.line) {}

    std::size_t getOffset() const { return offset_; }
    long getLine() const { return line_; }
    std::string_view getRemainingText() const { return text_.substr(offset_); }

    /// Skips whitespace and comments, and returns the next word; empty at the end of the text.
    std::string_view peekWord();
    std::string readWord(std::string_view expected);

    /// Consumes `prefix` if the next word starts with it.
    bool acceptPrefix(std::string_view prefix);

    /// Reads up to the end of the next line that has a word, or up to its comment.
    std::string_view readLine(std::string_view expected);
    std::vector<std::string> readLineWords(std::string_view expected);
    std::vector<long> readLineIntegers(std::string_view expected);

    long readInteger(std::string_view expected);

    /// Also throws LimitExceeded if the count exceeds `maxCount`.
    std::size_t readCount(std::string_view expected, std::size_t maxCount);
    std::size_t checkCount(long count, std::string_view expected, std::size_t maxCount) const;

    Extension readExtension();

    [[noreturn]] void throwInputError(std::string message) const;

private:
    void advance(std::size_t byteCount);
    long convertToInteger(std::string_view word, std::string_view expected) const;
    [[noreturn]] void throwUnexpectedWord(std::string_view expected, std::string_view word) const;

    std::string_view text_;
    std::size_t offset_ = 0;
    long line_;
};

} // namespace lw::openscop
