#include "model/kernel/body_parser.h"

#include "model/expression/token_cursor.h"
#include "model/kernel/access_matcher.h"
#include "model/support/errors.h"

#include <algorithm>
#include <map>

namespace lw {
namespace {

using Kind = Expression::Kind;

std::vector<InfixRule> buildCInfixRules() {
    std::vector<InfixRule> rules;
    for (const OperatorInfo& entry : operatorTable)
        if (entry.precedence < Precedence::Unary)
            rules.push_back({entry.spelling, std::to_underlying(entry.precedence)});
    return rules;
}

/// Returns Operator::None for `=`, and the operator of a compound assignment such as `+=`.
std::optional<Operator> findAssignmentOperator(std::string_view spelling) {
    if (spelling == "=")
        return Operator::None;
    if (!spelling.ends_with('=') || findBinaryOperator(spelling))
        return std::nullopt;
    return findBinaryOperator(spelling.substr(0, spelling.size() - 1));
}

class BodyParser : private TokenCursor {
public:
    BodyParser(const Kernel& kernel, const Statement& statement, std::string_view text)
        : TokenCursor(text), kernel_(kernel), statement_(statement),
          accessMatcher_(kernel, statement) {}

    Body parse() {
        try {
            while (!isAtEnd())
                parseStatement();
        } catch (const InputError& error) {
            throw InputError(error.getDiagnostic().message,
                             {.column = static_cast<long>(getErrorOffset()) + 1});
        }
        accessMatcher_.checkAllMatched();
        return std::move(body_);
    }

private:
    struct ArrayReference {
        std::size_t array = 0;
        std::vector<Expression> subscripts;
        std::size_t offset = 0;
    };

    std::optional<ScalarType> acceptType() {
        if (acceptToken("unsigned")) {
            for (const auto& [keyword, type] : {std::pair{"char", ScalarType::UInt8},
                                                {"short", ScalarType::UInt16},
                                                {"long", ScalarType::UInt64}})
                if (acceptToken(keyword))
                    return type;
            return ScalarType::UInt32;
        }
        if (acceptToken("signed")) {
            expectToken("char");
            return ScalarType::Int8;
        }
        using enum ScalarType;
        for (const ScalarType type : {Int16, Int32, Int64, Float, Double})
            if (acceptToken(getCTypeName(type)))
                return type;
        return std::nullopt;
    }

    /// Blocks only group statements: a local stays visible after its block.
    void parseStatement() {
        while (acceptToken("{"))
            ++openBlockCount_;
        if (const auto type = acceptType())
            parseDeclaration(*type);
        else if (peekToken().text != ";" && peekToken().text != "}")
            parseConditionalAssignment();
        if (!isAtEnd() && (openBlockCount_ == 0 || peekToken().text != "}"))
            expectToken(";");
        while (openBlockCount_ > 0 && acceptToken("}"))
            --openBlockCount_;
        if (openBlockCount_ > 0 && isAtEnd())
            expectToken("}");
    }

    void parseConditionalAssignment() {
        std::optional<Expression> condition;
        if (acceptToken("if")) {
            expectToken("(");
            condition = parseExpression();
            expectToken(")");
        }
        Assignment assignment = parseAssignment(!condition);
        assignment.condition = std::move(condition);
        body_.push_back(std::move(assignment));
    }

    std::optional<Operator> acceptIncrement() {
        if (acceptToken("++"))
            return Operator::Add;
        return acceptToken("--") ? std::optional(Operator::Subtract) : std::nullopt;
    }

    Assignment parseAssignment(bool allowsChain) {
        std::optional<Operator> increment = acceptIncrement();
        if (peekToken().kind == Token::Kind::Name && peekToken(1).text == "(")
            throw InputError("a call of " + consumeToken().text + " is not an assignment");
        const ArrayReference target = parseArrayReference();
        if (!increment)
            increment = acceptIncrement();
        const std::optional<Operator> operation =
            increment ? increment : findAssignmentOperator(peekToken().text);
        if (!operation)
            throwUnexpectedToken("an assignment");
        Expression value = makeIntegerConstant(1);
        if (!increment) {
            consumeToken();
            value =
                allowsChain && startsAssignment() ? parseChainedAssignment() : parseExpression();
        }
        if (*operation != Operator::None)
            value =
                makeBinary(matchElement(AccessKind::Read, target), *operation, std::move(value));
        return {matchElement(AccessKind::Write, target), std::move(value)};
    }

    /// Whether the next tokens are a name, its subscripts and an assignment operator.
    bool startsAssignment() const {
        std::size_t lookahead = 1;
        for (int depth = 0; peekToken(lookahead).kind != Token::Kind::End &&
                            (depth > 0 || peekToken(lookahead).text == "[");
             ++lookahead) {
            depth += peekToken(lookahead).text == "[" ? 1 : 0;
            depth -= peekToken(lookahead).text == "]" ? 1 : 0;
        }
        return peekToken().kind == Token::Kind::Name &&
               findAssignmentOperator(peekToken(lookahead).text);
    }

    /// Parses `b = c` in `a = b = c`, and returns a local that holds the value stored in `b`.
    Expression parseChainedAssignment() {
        Assignment assignment = parseNested([&] { return parseAssignment(true); });
        Expression local = addLocal(assignment.target.type, std::move(assignment.value));
        body_.push_back({std::move(assignment.target), local});
        return local;
    }

    void parseDeclaration(ScalarType type) {
        if (peekToken().kind != Token::Kind::Name || findVariable(peekToken().text) ||
            findArrayIndex(peekToken().text))
            throwUnexpectedToken("a new name");
        const std::string name = consumeToken().text;
        expectToken("=");
        locals_.emplace(name, addLocal(type, parseExpression()));
    }

    Expression addLocal(ScalarType type, Expression value) {
        Expression local = makeVariable(Kind::Local, localCount_++, type);
        body_.push_back({local, std::move(value)});
        return local;
    }

    Expression parseExpression() {
        Expression condition = parseBinaryOperations();
        if (!acceptToken("?"))
            return condition;
        Expression trueValue = parseExpression();
        expectToken(":");
        return makeSelect(std::move(condition), std::move(trueValue), parseExpression());
    }

    Expression parseBinaryOperations() {
        static const std::vector<InfixRule> rules = buildCInfixRules();
        return parseInfixOperations(
            *this, rules, 0, [&](int) { return parseOperand(); },
            [](Expression left, const Token& token, Expression right, bool) {
                return makeBinary(std::move(left), parseBinaryOperator(token.text),
                                  std::move(right));
            });
    }

    Expression parseOperand() {
        return parseNested([&] { return parseUnary(); });
    }

    Expression parseUnary() {
        if (const std::optional<Operator> opcode = findUnaryOperator(peekToken().text)) {
            consumeToken();
            return makeUnary(*opcode, parseOperand());
        }
        if (acceptToken("+"))
            return parseOperand();
        if (!acceptToken("("))
            return parsePrimary();
        const auto type = acceptType();
        Expression innerExpression = type ? Expression{} : parseExpression();
        expectToken(")");
        return type ? makeCast(*type, parseOperand()) : innerExpression;
    }

    Expression parsePrimary() {
        if (peekToken().kind == Token::Kind::Number)
            return parseNumberLiteral(consumeToken().text);
        if (peekToken().kind != Token::Kind::Name)
            throwUnexpectedToken("a value");
        if (peekToken(1).text == "(")
            return parseFunctionCall();
        const auto value = findVariable(peekToken().text);
        if (!value)
            return matchElement(AccessKind::Read, parseArrayReference());
        consumeToken();
        return *value;
    }

    Expression parseFunctionCall() {
        const Token& function = consumeToken();
        expectToken("(");
        std::vector<Expression> arguments{parseExpression()};
        while (acceptToken(","))
            arguments.push_back(parseExpression());
        expectToken(")");
        setErrorOffset(function.offset);
        return makeCall(function.text, std::move(arguments));
    }

    ArrayReference parseArrayReference() {
        const auto array = findArrayIndex(peekToken().text);
        if (!array)
            throwUnexpectedToken("an array, iterator or parameter of " + statement_.label);
        ArrayReference result{*array, {}, consumeToken().offset};
        while (acceptToken("[")) {
            result.subscripts.push_back(parseExpression());
            while (acceptToken(",")) // The input file's notation: A[i, j].
                result.subscripts.push_back(parseExpression());
            expectToken("]");
        }
        return result;
    }

    Expression matchElement(AccessKind kind, const ArrayReference& reference) {
        setErrorOffset(reference.offset);
        return accessMatcher_.matchAccess(kind, reference.array, reference.subscripts);
    }

    std::optional<Expression> findVariable(const std::string& name) const {
        if (const auto local = locals_.find(name); local != locals_.end())
            return local->second;
        for (const Kind kind : {Kind::Iterator, Kind::Parameter}) {
            const auto& names = kind == Kind::Iterator ? statement_.iterators : kernel_.parameters;
            if (const auto it = std::ranges::find(names, name); it != names.end())
                return makeVariable(kind, it - names.begin(), ScalarType::Int64);
        }
        return std::nullopt;
    }

    std::optional<std::size_t> findArrayIndex(const std::string& name) const {
        for (const auto member : {&Array::label, &Array::name})
            if (const auto it = std::ranges::find(kernel_.arrays, name, member);
                it != kernel_.arrays.end())
                return it - kernel_.arrays.begin();
        return std::nullopt;
    }

    const Kernel& kernel_;
    const Statement& statement_;
    AccessMatcher accessMatcher_;
    std::map<std::string, Expression> locals_;
    std::size_t localCount_ = 0;
    std::size_t openBlockCount_ = 0;
    Body body_;
};

} // namespace

Body parseBody(const Kernel& kernel, const Statement& statement, std::string_view text) {
    return BodyParser(kernel, statement, text).parse();
}

} // namespace lw
