#include "model/expression/tokens.h"

#include "model/support/errors.h"
#include "model/support/limits.h"
#include "model/support/text.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <climits>
#include <utility>

namespace lw {
namespace {

bool isDigit(char character) {
    return character >= '0' && character <= '9';
}

std::size_t getNumberLength(std::string_view text) {
    std::size_t length = 1;
    const auto continuesNumber = [&](char character) {
        const bool isAfterExponent = text[length - 1] == 'e' || text[length - 1] == 'E';
        return isIdentifierCharacter(character) || character == '.' ||
               (isAfterExponent && (character == '+' || character == '-'));
    };
    while (length < text.size() && continuesNumber(text[length]))
        ++length;
    return length;
}

Token scanToken(std::string_view text) {
    if (isDigit(text[0]) || (text[0] == '.' && text.size() > 1 && isDigit(text[1])))
        return {Token::Kind::Number, std::string(text.substr(0, getNumberLength(text)))};
    if (isIdentifierCharacter(text[0]))
        return {Token::Kind::Name,
                {text.begin(), std::ranges::find_if_not(text, isIdentifierCharacter)}};
    constexpr std::array<std::string_view, 22> longSymbols{
        "**", "//", "<<=", ">>=", "<<", ">>", "<=", ">=", "==", "!=", "&&",
        "||", "+=", "-=",  "*=",  "/=", "%=", "&=", "|=", "^=", "++", "--"};
    for (const std::string_view symbol : longSymbols)
        if (text.starts_with(symbol))
            return {Token::Kind::Symbol, std::string(symbol)};
    const auto isAscii = [](unsigned char byte) { return byte < 0x80; };
    return {
        Token::Kind::Symbol,
        {text.begin(), isAscii(text[0]) ? text.begin() + 1 : std::ranges::find_if(text, isAscii)}};
}

template <class Number>
Number parseDigits(std::string_view digits, const std::string& literal) {
    Number value{};
    const auto [parseEnd, error] = std::from_chars(digits.begin(), digits.end(), value);
    if (error != std::errc() || parseEnd != digits.end())
        throw InputError(quoteExcerpt(literal) + " is not a decimal number that fits its type");
    return value;
}

} // namespace

std::vector<Token> tokenize(std::string_view text) {
    std::vector<Token> tokens;
    constexpr std::string_view whitespace = " \t\r\n";
    for (std::size_t offset = text.find_first_not_of(whitespace); offset < text.size();
         offset = text.find_first_not_of(whitespace, offset + tokens.back().text.size())) {
        if (tokens.size() == limits::maxBodyTokens)
            throw LimitExceeded("has more than " + std::to_string(limits::maxBodyTokens) +
                                " tokens");
        tokens.push_back(scanToken(text.substr(offset)));
        tokens.back().offset = offset;
    }
    tokens.push_back({Token::Kind::End, "", text.size()});
    return tokens;
}

Expression parseNumberLiteral(const std::string& text) {
    std::string_view digits = text;
    const auto dropSuffix = [&](std::string_view suffixLetters) {
        const bool isPresent = suffixLetters.contains(digits.back());
        digits.remove_suffix(isPresent ? 1 : 0);
        return isPresent;
    };
    if (text.find_first_of(".eE") != std::string::npos)
        return dropSuffix("fF")
                   ? makeFloatingConstant(parseDigits<float>(digits, text), ScalarType::Float)
                   : makeFloatingConstant(parseDigits<double>(digits, text), ScalarType::Double);
    const bool isLong = dropSuffix("lL");
    const bool hasUnsignedSuffix = dropSuffix("uU");
    if (digits.size() > 1 && digits[0] == '0')
        throw InputError(quoteExcerpt(text) + " is not a decimal number");
    const long value = parseDigits<long>(digits, text);
    if (hasUnsignedSuffix)
        return makeIntegerConstant(value, isLong || std::cmp_greater(value, UINT_MAX)
                                              ? ScalarType::UInt64
                                              : ScalarType::UInt32);
    return makeIntegerConstant(value,
                               isLong || value > INT_MAX ? ScalarType::Int64 : ScalarType::Int32);
}

} // namespace lw
