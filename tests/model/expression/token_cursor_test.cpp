#include "model/expression/token_cursor.h"
#include "model/support/errors.h"
#include "model/support/limits.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

namespace lw {
namespace {

constexpr auto testInfixRules = std::to_array<InfixRule>({{"<", 0}, {"+", 1}, {"-", 1}, {"*", 2}});

/// Returns `text` fully parenthesized, with square brackets around chained operations.
std::string parenthesizeByClimbing(const std::string& text) {
    TokenCursor cursor(text);
    std::string result = parseInfixOperations(
        cursor, testInfixRules, 0, [&](int) { return cursor.consumeToken().text; },
        [](const std::string& left, const Token& token, const std::string& right, bool isChained) {
            return fmt::format(fmt::runtime(isChained ? "[{}{}{}]" : "({}{}{})"), left, token.text,
                               right);
        });
    cursor.expectEnd();
    return result;
}

/// Like parenthesizeByClimbing, but splits at the last operator of the lowest level.
std::string parenthesizeBySplitting(const std::string& text) {
    for (const char* spellings : {"<", "+-", "*"})
        if (const std::size_t index = text.find_last_of(spellings); index != std::string::npos)
            return fmt::format(
                fmt::runtime(text.find_first_of(spellings) < index ? "[{}{}{}]" : "({}{}{})"),
                parenthesizeBySplitting(text.substr(0, index)), text[index],
                parenthesizeBySplitting(text.substr(index + 1)));
    return text;
}

TEST(TokenCursor, PrecedenceClimbingMatchesRecursiveSplitting) {
    std::mt19937 generator(1); // NOLINT(bugprone-random-generator-seed): tests repeat.
    for (int trial = 0; trial < 300; ++trial) {
        std::string text = "a";
        for (std::size_t index = generator() % 9; index > 0; --index)
            text.append({"<+-*"[generator() % 4], static_cast<char>('a' + index)});
        EXPECT_EQ(parenthesizeByClimbing(text), parenthesizeBySplitting(text));
    }
}

TEST(TokenCursor, ReportsTheUnexpectedTokenAndStopsAtTheEnd) {
    using testing::ThrowsMessage;
    TokenCursor cursor("f  x");
    EXPECT_EQ(cursor.peekToken(1).text, "x");
    EXPECT_EQ(cursor.peekToken(9).kind, Token::Kind::End);
    EXPECT_FALSE(cursor.acceptToken("x"));
    EXPECT_TRUE(cursor.acceptToken("f"));
    EXPECT_THAT([&] { cursor.expectToken("("); },
                ThrowsMessage<InputError>(testing::StrEq(R"(expected "(", found "x")")));
    EXPECT_EQ(cursor.getErrorOffset(), 3U);
    EXPECT_THAT([&] { cursor.expectToken("("); },
                ThrowsMessage<InputError>(testing::HasSubstr("found the end")));
    EXPECT_TRUE(cursor.isAtEnd());
}

std::size_t parseNestedLevels(TokenCursor& cursor, std::size_t depth) {
    return depth == 0
               ? 0
               : cursor.parseNested([&] { return 1 + parseNestedLevels(cursor, depth - 1); });
}

TEST(TokenCursor, LimitsTheNestingDepth) {
    TokenCursor cursor("");
    for (int repetition = 0; repetition < 2; ++repetition)
        EXPECT_EQ(parseNestedLevels(cursor, limits::maxNestingDepth), limits::maxNestingDepth);
    EXPECT_THROW(parseNestedLevels(cursor, limits::maxNestingDepth + 1), LimitExceeded);
}

} // namespace
} // namespace lw
