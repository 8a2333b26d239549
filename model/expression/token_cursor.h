// The parts that the recursive-descent parsers of C, Python and SymEngine expressions share.
#pragma once

#include "model/expression/tokens.h"
#include "model/support/errors.h"

#include <span>

namespace lw {

/// A token is not one that the grammar allows at its position.
struct SyntaxError : InputError {
    using InputError::InputError;
};

class TokenCursor {
public:
    /// Throws LimitExceeded if `text` has more than limits::maxBodyTokens tokens.
    explicit TokenCursor(std::string_view text) : tokens_(tokenize(text)) {}

    /// Returns the token `lookahead` positions after the next one, or the End token.
    const Token& peekToken(std::size_t lookahead = 0) const;
    bool isAtEnd() const { return peekToken().kind == Token::Kind::End; }

    /// Returns the next token, and advances unless it is the End token.
    const Token& consumeToken();

    /// Consumes the next token if it is spelled `text`.
    bool acceptToken(std::string_view text);

    // These throw SyntaxError if the next token is a different one.
    void expectToken(std::string_view text);
    void expectEnd();

    /// Consumes the next token, and throws SyntaxError "expected `expected`, found ...".
    [[noreturn]] void throwUnexpectedToken(const std::string& expected);

    /// The offset that an error refers to: that of the last consumed token, unless set since.
    std::size_t getErrorOffset() const { return errorOffset_; }
    void setErrorOffset(std::size_t offset) { errorOffset_ = offset; }

    /// Calls `parse` one nesting level deeper. Throws LimitExceeded beyond limits::maxNestingDepth
    /// levels.
    template <class Parse>
    auto parseNested(const Parse& parse) {
        enterNestingLevel();
        auto result = parse();
        --nestingDepth_;
        return result;
    }

private:
    void enterNestingLevel();

    std::vector<Token> tokens_;
    std::size_t position_ = 0;
    std::size_t errorOffset_ = 0;
    std::size_t nestingDepth_ = 0;
};

/// A left-associative binary operator of a grammar. A higher `level` binds more tightly.
struct InfixRule {
    std::string_view spelling;
    int level = 0;
};

std::optional<int> findInfixLevel(std::span<const InfixRule> rules, std::string_view spelling);

/// Parses operands joined by the operators of `rules` with at least `minLevel`, by precedence
/// climbing.
/// - `parseOperand(minLevel)` parses one operand. Its argument lets a grammar have a prefix
/// operator that binds loosely, such as Python's `not`.
/// - `applyOperator(left, token, right, isChained)` builds one operation. `isChained` is true if
/// `left` is an unparenthesized operation of the same level.
template <class ParseOperand, class ApplyOperator>
auto parseInfixOperations(TokenCursor& cursor, std::span<const InfixRule> rules, int minLevel,
                          const ParseOperand& parseOperand, const ApplyOperator& applyOperator)
    -> decltype(parseOperand(minLevel)) {
    auto left = parseOperand(minLevel);
    for (std::optional<int> previousLevel;;) {
        const std::optional<int> level = findInfixLevel(rules, cursor.peekToken().text);
        if (!level || *level < minLevel)
            return left;
        const Token& token = cursor.consumeToken();
        auto right = parseInfixOperations(cursor, rules, *level + 1, parseOperand, applyOperator);
        cursor.setErrorOffset(token.offset);
        left = applyOperator(std::move(left), token, std::move(right), level == previousLevel);
        previousLevel = level;
    }
}

} // namespace lw
