#pragma once

#include "model/expression/expression.h"

namespace lw {

struct Token {
    enum class Kind : std::uint8_t { Name, Number, Symbol, End };
    Kind kind = Kind::End;
    std::string text;
    std::size_t offset = 0;
};

/// Returns the tokens of the C fragment `text`, followed by an End token.
std::vector<Token> tokenize(std::string_view text);

/// Throws InputError unless the text is a decimal literal of C.
Expression parseNumberLiteral(const std::string& text);

} // namespace lw
