#include "model/lifting/affine_forms.h"

#include "model/expression/polynomial.h"
#include "model/lifting/operations.h"
#include "model/lifting/stmt_visitors.h"

#include <algorithm>
#include <utility>

namespace lw {
namespace {

bool isIntegerArgument(const Variable& variable) {
    return variable.isArgument && variable.sizes.empty() && !isFloating(variable.type);
}

long wrapToType(unsigned long bits, ScalarType type) {
    const std::size_t unusedBitCount = 64 - 8 * getByteSize(type);
    bits <<= unusedBitCount;
    return isUnsigned(type) ? static_cast<long>(bits >> unusedBitCount)
                            : static_cast<long>(bits) >> unusedBitCount;
}

/// Evaluates only what isl cannot, or what must be a literal to be a factor or a divisor.
std::optional<unsigned long> evaluateConstantOperator(const Expression& node) {
    const bool isShiftNode = isShift(node.opcode);
    const long left = wrapToType(std::get<long>(node.operands.front().constant), node.type);
    const long right = isShiftNode
                           ? std::get<long>(node.operands.back().constant)
                           : wrapToType(std::get<long>(node.operands.back().constant), node.type);
    if ((isShiftNode && (right < 0 || std::cmp_greater_equal(right, 8 * getByteSize(node.type)))) ||
        (isDivision(node.opcode) && right <= 0) || (isUnsigned(node.type) && left < 0))
        return std::nullopt;
    const auto leftBits = static_cast<unsigned long>(left);
    const auto rightBits = static_cast<unsigned long>(right);
    switch (node.opcode) {
    case Operator::Add: return leftBits + rightBits;
    case Operator::Subtract: return leftBits - rightBits;
    case Operator::Multiply: return leftBits * rightBits;
    case Operator::Divide: return left / right;
    case Operator::Remainder: return left % right;
    case Operator::ShiftLeft: return leftBits << rightBits;
    case Operator::ShiftRight: return left >> right;
    case Operator::BitAnd: return leftBits & rightBits;
    case Operator::BitOr: return leftBits | rightBits;
    case Operator::BitXor: return leftBits ^ rightBits;
    default: return node.kind == Expression::Kind::Cast ? std::optional(leftBits) : std::nullopt;
    }
}

Expression foldConstantOperands(const Expression& node) {
    const auto isIntegerConstant = [](const Expression& operand) {
        return operand.kind == Expression::Kind::Constant && !isFloating(operand.type);
    };
    if (node.operands.empty() || isFloating(node.type) ||
        !std::ranges::all_of(node.operands, isIntegerConstant))
        return node;
    const std::optional<unsigned long> bits = evaluateConstantOperator(node);
    return bits ? makeIntegerConstant(wrapToType(*bits, node.type), node.type) : node;
}

} // namespace

FormClassifier::FormClassifier(const Routine& routine, std::size_t implicitIndexCount)
    : routine_(routine), variableForms_(implicitIndexCount, ExpressionForm::QuasiAffine) {
    for (std::size_t index = implicitIndexCount; index < routine.variables.size(); ++index)
        variableForms_.push_back(isIntegerArgument(routine.variables[index])
                                     ? ExpressionForm::Parametric
                                     : ExpressionForm::DataDependent);
    forEachStmt(routine.body, [&](const Stmt& stmt) {
        if (stmt.target.kind == Expression::Kind::Variable)
            variableForms_[stmt.target.index] = stmt.kind == Stmt::Kind::Loop
                                                    ? ExpressionForm::QuasiAffine
                                                    : ExpressionForm::DataDependent;
    });
}

ExpressionForm FormClassifier::classifyExpression(const Expression& expression,
                                                  std::set<std::size_t>* arguments) const {
    using enum ExpressionForm;
    ExpressionForm form = isFloating(expression.type) ? DataDependent : Constant;
    if (expression.kind == Expression::Kind::Variable)
        form = expression.index < variableForms_.size() ? variableForms_[expression.index]
                                                        : DataDependent;
    std::vector<ExpressionForm> operandForms;
    operandForms.reserve(expression.operands.size());
    for (const Expression& operand : expression.operands)
        form = std::max(form, operandForms.emplace_back(classifyExpression(operand, arguments)));
    if (form == DataDependent || form == Constant || operandForms.size() != 2)
        return form;
    const bool isProduct = expression.opcode == Operator::Multiply;
    const bool needsConstantRightOperand =
        isDivisionOrFloorDivision(expression) || isShift(expression.opcode);
    if (isProduct ? form == Parametric || std::ranges::contains(operandForms, Constant)
        : needsConstantRightOperand ? operandForms[1] == Constant
                                    : !isBitwise(expression.opcode))
        return form;
    for (std::size_t index = needsConstantRightOperand ? 1 : 0; index < 2; ++index)
        if (arguments != nullptr && operandForms[index] == Parametric)
            collectVariables(expression.operands[index], *arguments);
    return NonAffine;
}

std::set<std::string> FormClassifier::findNonAffineArguments(ArgumentUses uses) const {
    std::set<std::size_t> arguments;
    forEachStmt(routine_.body, [&](const Stmt& stmt) {
        if (stmt.kind == Stmt::Kind::Loop || uses == ArgumentUses::AllIndices)
            for (const Expression* expression : {&stmt.target, &stmt.value, &stmt.condition})
                classifyExpression(*expression, &arguments);
    });
    std::set<std::string> names;
    for (const std::size_t index : arguments)
        names.insert(routine_.variables[index].name);
    return names;
}

void specializeArguments(Routine& routine, const std::map<std::string, long>& values) {
    std::map<std::size_t, Expression> constants;
    for (std::size_t index = 0; index < routine.variables.size(); ++index) {
        const Variable& variable = routine.variables[index];
        const auto entry = values.find(variable.name);
        if (entry == values.end() || !isIntegerArgument(variable))
            continue;
        constants[index] =
            makeIntegerConstant(wrapToType(entry->second, variable.type), variable.type);
        routine.assumptions.push_back(
            makeBinary(makeVariableReference(routine, index), Operator::Equal,
                       makeIntegerConstant(entry->second, ScalarType::Int64)));
    }
    if (!constants.empty())
        rewriteStmts(routine.body, [&](const Expression& node) {
            return node.kind == Expression::Kind::Variable && constants.contains(node.index)
                       ? constants.at(node.index)
                       : foldConstantOperands(node);
        });
}

} // namespace lw
