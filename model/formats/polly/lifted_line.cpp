#include "model/formats/polly/lifted_line.h"

#include "model/formats/polly/code_types.h"
#include "model/support/errors.h"
#include "model/support/text.h"

#include <algorithm>
#include <charconv>
#include <sstream>

namespace lw {
namespace {

using Kind = Expression::Kind;

Expression parseLineConstant(const LiftedLine& line) {
    if (!isFloating(line.type))
        return makeIntegerConstant(parseInteger(line.text), std::max(line.type, ScalarType::Int32));
    double value = 0;
    const char* end = line.text.data() + line.text.size();
    const auto [parsedEnd, error] = std::from_chars(line.text.data(), end, value);
    line.requireValidArguments(error == std::errc() && parsedEnd == end);
    return makeFloatingConstant(value, line.type);
}

/// c + a * b, which C fuses.
Expression buildFusedMultiplyAdd(std::vector<Expression> operands) {
    bool isSubtraction = false;
    for (Expression* factor : {operands.data(), &operands[1]})
        if (factor->opcode == Operator::Negate) {
            *factor = Expression(factor->operands[0]);
            isSubtraction = !isSubtraction;
        }
    return makeBinary(
        std::move(operands[2]), isSubtraction ? Operator::Subtract : Operator::Add,
        makeBinary(std::move(operands[0]), Operator::Multiply, std::move(operands[1])));
}

Expression buildLineOperation(const LiftedLine& line, std::vector<Expression> operands) {
    const std::string& operation = line.operation;
    if (operation == "cast" || operation == "neg" || operation == "!") {
        line.requireValidArguments(operands.size() == 1);
        return operation == "cast"
                   ? std::move(operands[0])
                   : makeUnary(operation == "!" ? Operator::LogicalNot : Operator::Negate,
                               std::move(operands[0]));
    }
    if (operation == "exact_fma")
        return makeCall(line.type == ScalarType::Float ? "fmaf" : "fma", std::move(operands));
    if (operation == "fma" || operation == "?:") {
        line.requireValidArguments(operands.size() == 3);
        return operation == "fma" ? buildFusedMultiplyAdd(std::move(operands))
                                  : makeSelect(std::move(operands[0]), std::move(operands[1]),
                                               std::move(operands[2]));
    }
    if (isIdentifierCharacter(operation.front()))
        return makeCall(operation, std::move(operands));
    line.requireValidArguments(operands.size() == 2 && findBinaryOperator(operation));
    return makeBinary(std::move(operands[0]), parseBinaryOperator(operation),
                      std::move(operands[1]));
}

} // namespace

void LiftedLine::requireValidArguments(bool isValid) const {
    if (!isValid)
        throw InputError("the arguments of " + quoteExcerpt(operation) + " are invalid");
}

LiftedLine parseLiftedLine(const std::string& text, std::size_t lineIndex) {
    std::istringstream tokenStream(text);
    std::string typeName;
    LiftedLine line;
    tokenStream >> typeName >> line.operation >> std::ws;
    const auto* typeEntry = std::ranges::find(codeTypeNames, typeName);
    if (typeEntry == codeTypeNames.end() || line.operation.empty())
        throw InputError(quoteExcerpt(text) + " does not start with a type and an operation");
    line.type = static_cast<ScalarType>(typeEntry - codeTypeNames.begin());
    if (line.operation == "input")
        std::getline(tokenStream, line.text);
    else if (line.operation == "const")
        tokenStream >> line.text;
    else if (line.isAccess() || line.isVariable())
        line.requireValidArguments(static_cast<bool>(tokenStream >> line.index));
    for (std::string token; tokenStream >> token;) {
        const bool isGuard = token == "if" && tokenStream >> token;
        const auto operand = static_cast<std::size_t>(parseInteger(token));
        line.requireValidArguments(operand < lineIndex && !line.guard);
        if (isGuard)
            line.guard = operand;
        else
            line.operands.push_back(operand);
    }
    return line;
}

Expression buildLineExpression(const LiftedLine& line, std::vector<Expression> operands) {
    return line.operation == "const"
               ? parseLineConstant(line)
               : makeCast(line.type, buildLineOperation(line, std::move(operands)));
}

} // namespace lw
