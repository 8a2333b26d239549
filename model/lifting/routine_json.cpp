#include "model/lifting/routine_json.h"

#include "model/support/enum_names.h"
#include "model/support/json_numbers.h"
#include "model/support/limits.h"

#include <algorithm>
#include <bit>

namespace lw {
namespace {

using Kind = Expression::Kind;

// Saved files contain these names.
constexpr auto scalarTypeNames =
    std::to_array<EnumName<ScalarType>>({{ScalarType::Int8, "int8"},
                                         {ScalarType::UInt8, "uint8"},
                                         {ScalarType::Int16, "int16"},
                                         {ScalarType::UInt16, "uint16"},
                                         {ScalarType::Int32, "int32"},
                                         {ScalarType::UInt32, "uint32"},
                                         {ScalarType::Int64, "int64"},
                                         {ScalarType::UInt64, "uint64"},
                                         {ScalarType::Float, "float"},
                                         {ScalarType::Double, "double"}});
constexpr auto routineExpressionKindNames =
    std::to_array<EnumName<Kind>>({{Kind::Constant, "constant"},
                                   {Kind::Variable, "variable"},
                                   {Kind::Unary, "unary"},
                                   {Kind::Binary, "binary"},
                                   {Kind::Select, "select"},
                                   {Kind::Cast, "cast"},
                                   {Kind::Call, "call"}});
constexpr auto stmtKindNames = std::to_array<EnumName<Stmt::Kind>>(
    {{Stmt::Kind::Assign, "assign"}, {Stmt::Kind::Loop, "loop"}, {Stmt::Kind::Branch, "branch"}});

/// Appends `expression` in postorder, so that a long sum does not nest. Each node is [kind, type,
/// operand count, payload].
void appendNodes(const Expression& expression, Json& nodes) {
    for (const Expression& operand : expression.operands)
        appendNodes(operand, nodes);
    Json payload = getOperationName(expression);
    if (expression.kind == Kind::Variable)
        payload = expression.index;
    // Stored as its bit pattern, since JSON has no infinity.
    else if (expression.kind == Kind::Constant)
        payload =
            std::visit([](auto value) { return std::bit_cast<long>(value); }, expression.constant);
    nodes.push_back({getEnumName(routineExpressionKindNames, expression.kind),
                     getEnumName(scalarTypeNames, expression.type), expression.operands.size(),
                     payload});
}

Json toJson(const Expression& expression) {
    Json nodes = Json::array();
    appendNodes(expression, nodes);
    return nodes;
}

Json toJson(const std::vector<Stmt>& stmts) {
    Json jsonArray = Json::array();
    for (const Stmt& stmt : stmts)
        jsonArray.push_back({{"kind", getEnumName(stmtKindNames, stmt.kind)},
                             {"origin", stmt.sourceLocation},
                             {"target", toJson(stmt.target)},
                             {"value", toJson(stmt.value)},
                             {"condition", toJson(stmt.condition)},
                             {"step", stmt.step},
                             {"body", toJson(stmt.body)},
                             {"otherwise", toJson(stmt.elseBody)},
                             {"parallel", stmt.isParallel},
                             {"reduction", stmt.isReduction},
                             {"privates", stmt.privateVariables},
                             {"obstacle", stmt.unsupportedReason},
                             {"touched", stmt.accessedVariables}});
    return jsonArray;
}

void requireWellFormedRoutine(bool isWellFormed) {
    if (!isWellFormed)
        throw InputError("the routine is malformed");
}

class RoutineReader {
public:
    explicit RoutineReader(const Json& json) {
        routine_.name = json.at("name");
        routine_.preservesRounding = json.at("keeps_rounding");
        routine_.canRestrictContext = json.at("may_assume");
        for (const Json& variableJson : json.at("variables")) {
            requireWellFormedRoutine(variableJson.at("sizes").size() <= limits::maxDimensions);
            routine_.variables.push_back(
                {variableJson.at("name"), parseEnumName(scalarTypeNames, variableJson.at("type")),
                 std::vector<std::optional<Expression>>(variableJson.at("sizes").size()),
                 variableJson.at("argument")});
        }
        for (std::size_t index = 0; Variable& declaration : routine_.variables)
            for (std::size_t dimension = 0;
                 const Json& size : json["variables"].at(index++)["sizes"]) {
                if (!size.is_null())
                    declaration.sizes[dimension] = readExpression(size);
                ++dimension;
            }
        for (const Json& assumptionJson : json.at("assumptions"))
            routine_.assumptions.push_back(readExpression(assumptionJson));
        routine_.body = readStmts(json.at("body"));
    }

    Routine takeRoutine() { return std::move(routine_); }

private:
    Expression readNode(const Json& json, std::vector<Expression> operands) const {
        const ScalarType type = parseEnumName(scalarTypeNames, json.at(1));
        const Json& payload = json.at(3);
        const std::size_t operandCount = operands.size();
        switch (parseEnumName(routineExpressionKindNames, json.at(0))) {
        case Kind::Constant:
            requireWellFormedRoutine(operandCount == 0);
            return isFloating(type)
                       ? makeFloatingConstant(std::bit_cast<double>(payload.get<long>()), type)
                       : makeIntegerConstant(payload, type);
        case Kind::Variable:
            requireWellFormedRoutine(payload.get<std::size_t>() < routine_.variables.size() &&
                                     operandCount == routine_.variables[payload].sizes.size());
            return makeVariableReference(routine_, payload, std::move(operands));
        case Kind::Unary:
            requireWellFormedRoutine(operandCount == 1 &&
                                     findUnaryOperator(payload.get<std::string>()));
            return makeUnary(parseUnaryOperator(payload.get<std::string>()),
                             std::move(operands[0]));
        case Kind::Binary:
            requireWellFormedRoutine(operandCount == 2 &&
                                     findBinaryOperator(payload.get<std::string>()));
            return makeBinary(std::move(operands[0]),
                              parseBinaryOperator(payload.get<std::string>()),
                              std::move(operands[1]));
        case Kind::Select:
            requireWellFormedRoutine(operandCount == 3);
            return makeSelect(std::move(operands[0]), std::move(operands[1]),
                              std::move(operands[2]));
        case Kind::Cast:
            requireWellFormedRoutine(operandCount == 1);
            return makeCast(type, std::move(operands[0]));
        default: return makeCall(payload, std::move(operands));
        }
    }

    Expression readExpression(const Json& nodes) const {
        if (nodes.size() > limits::maxBodyTokens)
            throw LimitExceeded("an expression has more than " +
                                std::to_string(limits::maxBodyTokens) + " nodes");
        std::vector<Expression> stack;
        for (const Json& nodeJson : nodes) {
            const std::size_t operandCount = nodeJson.at(2);
            requireWellFormedRoutine(operandCount <= stack.size());
            const auto firstOperand = stack.end() - static_cast<long>(operandCount);
            std::vector<Expression> operands(std::move_iterator{firstOperand},
                                             std::move_iterator{stack.end()});
            stack.erase(firstOperand, stack.end());
            stack.push_back(readNode(nodeJson, std::move(operands)));
        }
        requireWellFormedRoutine(stack.size() == 1);
        return std::move(stack.front());
    }

    std::vector<std::size_t> readVariableIndices(const Json& jsonArray) const {
        requireWellFormedRoutine(std::ranges::all_of(
            jsonArray, [&](std::size_t index) { return index < routine_.variables.size(); }));
        return jsonArray;
    }

    std::vector<Stmt> readStmts(const Json& jsonArray) const {
        std::vector<Stmt> result;
        for (const Json& stmtJson : jsonArray) {
            const Stmt& stmt = result.emplace_back(
                Stmt{parseEnumName(stmtKindNames, stmtJson.at("kind")), stmtJson.at("origin"),
                     readExpression(stmtJson.at("target")), readExpression(stmtJson.at("value")),
                     readExpression(stmtJson.at("condition")), stmtJson.at("step"),
                     readStmts(stmtJson.at("body")), readStmts(stmtJson.at("otherwise")),
                     stmtJson.at("parallel"), stmtJson.at("reduction"),
                     readVariableIndices(stmtJson.at("privates")), stmtJson.at("obstacle"),
                     readVariableIndices(stmtJson.at("touched"))});
            requireWellFormedRoutine(stmt.step != 0 && stmt.step >= -limits::maxStepArgument &&
                                     stmt.step <= limits::maxStepArgument);
            requireWellFormedRoutine(stmt.kind == Stmt::Kind::Branch ||
                                     !stmt.unsupportedReason.empty() ||
                                     stmt.target.kind == Kind::Variable);
        }
        return result;
    }

    Routine routine_;
};

} // namespace

Json toJson(const Routine& routine) {
    Json variables = Json::array();
    for (const Variable& declaration : routine.variables) {
        Json sizes = Json::array();
        for (const std::optional<Expression>& size : declaration.sizes)
            sizes.push_back(size ? toJson(*size) : Json());
        variables.push_back({{"name", declaration.name},
                             {"type", getEnumName(scalarTypeNames, declaration.type)},
                             {"sizes", sizes},
                             {"argument", declaration.isArgument}});
    }
    Json assumptions = Json::array();
    for (const Expression& assumption : routine.assumptions)
        assumptions.push_back(toJson(assumption));
    return {{"name", routine.name},
            {"keeps_rounding", routine.preservesRounding},
            {"may_assume", routine.canRestrictContext},
            {"variables", variables},
            {"assumptions", assumptions},
            {"body", toJson(routine.body)}};
}

Routine parseRoutineJson(const JsonField& field) {
    requireIntegerNumbers(field.getValue());
    try {
        return RoutineReader(field.getValue()).takeRoutine();
    } catch (const Json::exception&) {
        field.throwInputError("the routine is malformed");
    }
}

} // namespace lw
