#include "model/formats/dace/python.h"

#include "model/expression/polynomial.h"
#include "model/expression/token_cursor.h"
#include "model/formats/dace/graph_labels.h"
#include "model/formats/dace/python_functions.h"
#include "model/support/errors.h"
#include "model/support/limits.h"
#include "model/support/text.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <utility>

namespace lw::dace {
namespace {

constexpr int pythonComparisonLevel = 2;
constexpr auto pythonInfixRules = std::to_array<InfixRule>({{"or", 0},
                                                            {"and", 1},
                                                            {"<", 2},
                                                            {"<=", 2},
                                                            {">", 2},
                                                            {">=", 2},
                                                            {"==", 2},
                                                            {"!=", 2},
                                                            {"|", 3},
                                                            {"^", 4},
                                                            {"&", 5},
                                                            {"<<", 6},
                                                            {">>", 6},
                                                            {"+", 7},
                                                            {"-", 7},
                                                            {"*", 8},
                                                            {"/", 8},
                                                            {"//", 8},
                                                            {"%", 8}});

class PythonParser : private TokenCursor {
public:
    PythonParser(std::string_view text, const NameResolver& resolver, bool isSymbolic)
        : TokenCursor(text), resolver_(resolver), isSymbolic_(isSymbolic) {}

    Expression parseFullExpression() {
        Expression value = parseExpression();
        acceptToken(";");
        expectEnd();
        return value;
    }

    PythonAssignment parseAssignment() {
        PythonAssignment result{consumeToken().text, parseSubscripts()};
        if (!peekToken().text.ends_with('='))
            throwUnexpectedToken("an assignment");
        std::string symbol = consumeToken().text;
        symbol.pop_back();
        result.value = parseFullExpression();
        if (!symbol.empty())
            result.value = buildOperation(resolver_.getValue(result.name, result.subscripts),
                                          symbol, result.value);
        return result;
    }

private:
    Expression buildOperation(Expression left, const std::string& symbol, Expression right) const {
        if (symbol == "/" && isSymbolic_)
            left = makeCast(ScalarType::Double, std::move(left));
        // A symbolic `//` is int_floor, which every version compiles to C's division.
        if (symbol == "//" && isSymbolic_)
            return buildPythonCall(symbolicModule, "int_floor", {std::move(left), std::move(right)},
                                   resolver_.dialect);
        return buildPythonOperation(std::move(left), symbol, std::move(right), resolver_.dialect);
    }

    /// `abs(x)`, `x ** 2` and `x // y` repeat x, so each level of nesting can multiply the size.
    static void checkExpressionSize(const Expression& value) {
        if (countExpressionNodes(value) > 2 * limits::maxBodyTokens)
            throw LimitExceeded("is too large to expand: it has more than " +
                                std::to_string(2 * limits::maxBodyTokens) + " nodes");
    }

    Expression parseExpression() {
        Expression value = parseBinaryExpression(0);
        if (!acceptToken("if"))
            return value;
        Expression condition = parseBinaryExpression(0);
        expectToken("else");
        return makeSelect(std::move(condition), std::move(value), parseExpression());
    }

    Expression parseBinaryExpression(int minLevel) {
        const auto parseOperand = [&](int level) {
            if (level <= pythonComparisonLevel && acceptToken("not"))
                return makeUnary(Operator::LogicalNot,
                                 parseBinaryExpression(pythonComparisonLevel));
            return parseUnaryExpression();
        };
        const auto applyOperator = [&](Expression left, const Token& token, Expression right,
                                       bool isChained) {
            // DaCe copies `a == b < c` into C++, where it is `a == (b < c)`.
            if (isChained && isEquality(left.opcode) &&
                isRelational(parseBinaryOperator(token.text)))
                throw InputError("the expression chains comparisons of different precedence");
            Expression result = buildOperation(std::move(left), token.text, std::move(right));
            if (token.text == "//")
                checkExpressionSize(result);
            return result;
        };
        return parseInfixOperations(*this, pythonInfixRules, minLevel, parseOperand, applyOperator);
    }

    Expression parseUnaryExpression() {
        Expression value = parseNested([&] { return parseSignedPower(); });
        checkExpressionSize(value);
        return value;
    }

    Expression parseSignedPower() {
        Expression value;
        if (peekToken().text == "-" || peekToken().text == "~") {
            const Operator opcode = parseUnaryOperator(consumeToken().text);
            const bool isLiteral = peekToken().kind == Token::Kind::Number;
            value = parseUnaryExpression();
            // DaCe negates a literal before it chooses the literal's type.
            if (isLiteral && value.kind == Expression::Kind::Constant &&
                value.type == ScalarType::UInt32)
                value.type = ScalarType::Int64;
            value = makeUnary(opcode, std::move(value));
        } else {
            value = acceptToken("+") ? parseUnaryExpression() : parsePrimaryExpression();
            if (acceptToken("**"))
                value = buildOperation(std::move(value), "**", parseUnaryExpression());
        }
        return value;
    }

    std::vector<Expression> parseExpressionList(std::string_view closingToken) {
        std::vector<Expression> expressions;
        while (!acceptToken(closingToken)) {
            expressions.push_back(parseExpression());
            if (peekToken().text != closingToken)
                expectToken(",");
        }
        return expressions;
    }

    std::vector<Expression> parseSubscripts() {
        if (!acceptToken("["))
            return {};
        // Older Pythons write a[(i, j)].
        std::size_t depth = 0;
        for (std::size_t index = 0;
             peekToken().text == "(" && peekToken(index).kind != Token::Kind::End; ++index) {
            depth += static_cast<std::size_t>(peekToken(index).text == "(") -
                     static_cast<std::size_t>(peekToken(index).text == ")");
            if (depth == 1 && peekToken(index).text == ",") {
                consumeToken();
                std::vector<Expression> tuple = parseExpressionList(")");
                expectToken("]");
                return tuple;
            }
            if (depth == 0)
                break;
        }
        return parseExpressionList("]");
    }

    /// In code, DaCe gives an integer of exactly 32 or 64 bits an unsigned type.
    Expression parseLiteral(const std::string& text) const {
        unsigned long value = 0;
        const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
        const int bitCount = std::bit_width(value);
        if (isSymbolic_ || error != std::errc() || end != text.data() + text.size() ||
            (bitCount != 32 && bitCount != 64))
            return parseNumberLiteral(text);
        return makeIntegerConstant(static_cast<long>(value),
                                   bitCount == 32 ? ScalarType::UInt32 : ScalarType::UInt64);
    }

    Expression parsePrimaryExpression() {
        if (peekToken().kind == Token::Kind::Number)
            return parseLiteral(consumeToken().text);
        if (acceptToken("(")) {
            Expression innerExpression = parseExpression();
            expectToken(")");
            return innerExpression;
        }
        if (peekToken().kind != Token::Kind::Name)
            throwUnexpectedToken("a value");
        std::string name = consumeToken().text;
        const bool isQualified = peekToken().text == ".";
        std::string module = isSymbolic_ ? symbolicModule : ""; // `math` in dace.math.sqrt.
        while (acceptToken("."))
            module = std::exchange(name, consumeToken().text);
        if (acceptToken("("))
            return buildPythonCall(module, name, parseExpressionList(")"), resolver_.dialect);
        if (name == "True" || name == "False" || name == "true" || name == "false")
            return makeIntegerConstant(name.ends_with("ue") ? 1 : 0);
        return isQualified || name == "inf" || name == "nan"
                   ? getPythonConstant(name)
                   : resolver_.getValue(name, parseSubscripts());
    }

    const NameResolver& resolver_;
    bool isSymbolic_;
};

template <class Parse>
auto runPythonParser(std::string_view text, const Parse& parse) {
    try {
        return parse();
    } catch (const InputError& error) {
        throw UnsupportedError(quoteExcerpt(text) + ": " + error.what());
    } catch (const LimitExceeded& error) {
        throw UnsupportedError(quoteExcerpt(text) + ' ' + error.what());
    }
}

} // namespace

Expression parsePythonExpression(std::string_view text, const NameResolver& resolver) {
    return runPythonParser(
        text, [&] { return PythonParser(text, resolver, false).parseFullExpression(); });
}

Expression parseSymbolicNumber(std::string text, const NameResolver& resolver) {
    constexpr std::size_t maxLength = 2000;
    if (text.size() > maxLength)
        throw UnsupportedError(quoteExcerpt(text) + " is too long; the limit is " +
                               std::to_string(maxLength) + " characters");
    // `symbol($i, dtype=...)` is i, and `3i64` is 3.
    for (std::size_t start = 0; (start = text.find("symbol($")) != std::string::npos;) {
        const std::size_t namePosition = start + std::string_view("symbol($").size();
        const std::size_t closePosition = std::min(text.find(')', namePosition), text.size());
        text.replace(
            start, closePosition + 1 - start,
            text.substr(namePosition, text.find_first_of(",)", namePosition) - namePosition));
    }
    std::erase(text, '$');
    text = dace_labels::stripTypeSuffixes(text);
    return runPythonParser(
        text, [&] { return PythonParser(text, resolver, true).parseFullExpression(); });
}

Expression parseSymbolicInteger(const std::string& text, const NameResolver& resolver) {
    const Expression value = parseSymbolicNumber(text, resolver);
    return runPythonParser(text, [&] { return convertToIntegerArithmetic(value); });
}

Expression applyLambda(const std::string& text, const Expression& first, const Expression& second,
                       const Dialect& dialect) {
    return runPythonParser(text, [&] {
        const std::vector<Token> tokens = tokenize(text);
        const std::size_t start = tokens.front().text == "(" ? 1 : 0;
        if (tokens.size() < start + 6 || tokens[start].text != "lambda" ||
            tokens[start + 4].text != ":")
            throw InputError("expected a lambda with two parameters");
        const auto getArgument = [&](const std::string& name, const std::vector<Expression>&) {
            if (name != tokens[start + 1].text && name != tokens[start + 3].text)
                throw InputError(quoteExcerpt(name) + " is not a parameter of the lambda");
            return name == tokens[start + 1].text ? first : second;
        };
        const NameResolver resolver{getArgument, dialect};
        return PythonParser(std::string(start, '(') + text.substr(tokens[start + 5].offset),
                            resolver, false)
            .parseFullExpression();
    });
}

PythonAssignment parsePythonAssignment(std::string_view line, const NameResolver& resolver) {
    return runPythonParser(line,
                           [&] { return PythonParser(line, resolver, false).parseAssignment(); });
}

} // namespace lw::dace
