#include "model/expression/token_cursor.h"

#include "model/support/limits.h"
#include "model/support/text.h"

#include <algorithm>

namespace lw {

const Token& TokenCursor::peekToken(std::size_t lookahead) const {
    return tokens_[std::min(position_ + lookahead, tokens_.size() - 1)];
}

const Token& TokenCursor::consumeToken() {
    errorOffset_ = peekToken().offset;
    return tokens_[isAtEnd() ? position_ : position_++];
}

bool TokenCursor::acceptToken(std::string_view text) {
    if (peekToken().text != text)
        return false;
    consumeToken();
    return true;
}

void TokenCursor::expectToken(std::string_view text) {
    if (!acceptToken(text))
        throwUnexpectedToken(quoteExcerpt(text));
}

void TokenCursor::expectEnd() {
    if (!isAtEnd())
        throwUnexpectedToken("an operator or the end");
}

void TokenCursor::throwUnexpectedToken(const std::string& expected) {
    const Token& token = consumeToken();
    throw SyntaxError("expected " + expected + ", found " +
                      (token.kind == Token::Kind::End ? "the end" : quoteExcerpt(token.text)));
}

void TokenCursor::enterNestingLevel() {
    if (++nestingDepth_ > limits::maxNestingDepth)
        throw LimitExceeded("nests deeper than " + std::to_string(limits::maxNestingDepth) +
                            " levels");
}

std::optional<int> findInfixLevel(std::span<const InfixRule> rules, std::string_view spelling) {
    const auto rule = std::ranges::find(rules, spelling, &InfixRule::spelling);
    return rule == rules.end() ? std::nullopt : std::optional(rule->level);
}

} // namespace lw
