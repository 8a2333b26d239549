#include "model/formats/daisytuner/lowering.h"

#include "model/expression/polynomial.h"
#include "model/formats/daisytuner/operations.h"
#include "model/formats/daisytuner/symbolic_text.h"
#include "model/formats/daisytuner/types.h"

#include <algorithm>
#include <utility>

namespace lw::daisytuner {
namespace {

using Kind = Expression::Kind;
using StmtList = std::vector<Stmt>;

Expression buildNonZeroTest(Expression value) {
    return isComparison(value.opcode)
               ? value
               : makeBinary(std::move(value), Operator::NotEqual, makeIntegerConstant(0));
}

Expression makeOperationCall(std::string name, ScalarType type, std::vector<Expression> operands) {
    return {.kind = Kind::Call,
            .type = type,
            .function = std::move(name),
            .operands = std::move(operands)};
}

void substituteVariable(StmtList& stmts, std::size_t variable, const Expression& value) {
    for (Stmt& stmt : stmts) {
        for (Expression* expression : {&stmt.target, &stmt.value, &stmt.condition})
            *expression = rewriteExpression(*expression, [&](const Expression& node) {
                return node.kind == Kind::Variable && node.index == variable ? value : node;
            });
        substituteVariable(stmt.body, variable, value);
        substituteVariable(stmt.elseBody, variable, value);
    }
}

/// Makes `loop` count from 0 in steps of 1, as a map of the 2025 format does.
void normalizeLoop(Stmt& loop) {
    if (loop.step == 1 && equalsConstant(loop.value, 0))
        return;
    const Polynomial start(loop.value);
    substituteVariable(loop.body, loop.target.index,
                       (start + Polynomial(loop.step) * Polynomial(loop.target)).toExpression());
    Expression& bound = loop.condition.operands[1];
    bound = (Polynomial(bound) - start).toExpression();
    if (loop.step > 1)
        bound = makeCall("floord", {bound, makeIntegerConstant(loop.step)});
    loop.value = makeIntegerConstant(0);
    loop.step = 1;
}

class TaskletLowering {
public:
    TaskletLowering(Routine& routine, FormatVersion formatVersion)
        : routine_(routine), formatVersion_(formatVersion) {}

    StmtList lowerStmts(StmtList stmts) {
        return collectEmittedStmts([&] {
            for (Stmt& stmt : stmts)
                lowerStmt(std::move(stmt));
        });
    }

private:
    template <class Emitter>
    StmtList collectEmittedStmts(const Emitter& emitter) {
        StmtList outerStmts = std::exchange(stmts_, {});
        emitter();
        return std::exchange(stmts_, std::move(outerStmts));
    }

    void lowerStmt(Stmt stmt) {
        if (!stmt.unsupportedReason.empty()) {
            stmts_.push_back(std::move(stmt));
            return;
        }
        sourceLocation_ = stmt.kind == Stmt::Kind::Assign ? stmt.sourceLocation : "";
        if (stmt.kind == Stmt::Kind::Assign) {
            lowerAssignment(lowerToAtom(stmt.target), stmt.value);
            return;
        }
        if (stmt.kind == Stmt::Kind::Loop) {
            if (stmt.isParallel && formatVersion_ == FormatVersion::June2025)
                normalizeLoop(stmt);
            stmt.value = lowerIndex(stmt.value);
            stmt.condition.operands[1] = lowerIndex(stmt.condition.operands[1]);
        } else {
            stmt.condition = lowerCondition(stmt.condition);
        }
        stmt.body = lowerStmts(std::move(stmt.body));
        stmt.elseBody = lowerStmts(std::move(stmt.elseBody));
        stmts_.push_back(std::move(stmt));
    }

    /// Whether a symbolic expression supports the outermost operation of `value`.
    bool isSymbolic(const Expression& value) const {
        if (isFloating(value.type) || isUnsigned(value.type))
            return false;
        if (value.operands.empty() || isRingOperator(value.opcode) || isMinOrMax(value))
            return true;
        return formatVersion_ != FormatVersion::June2025 && isDivision(value.opcode);
    }

    Expression lowerIndex(const Expression& value) {
        if (value.function == "floord")
            return lowerIndex(expandFloorDivision(value));
        if (!isSymbolic(value))
            return storeInTemporary(value, isFloating(value.type) ? value.type : ScalarType::Int64);
        Expression result = value;
        for (Expression& operand : result.operands)
            operand = lowerIndex(operand);
        return result;
    }

    /// Whether `value` can be evaluated even where `&&` or `||` would have skipped it.
    static bool isSafeToSpeculate(const Expression& value) {
        if ((value.kind == Kind::Variable && !value.operands.empty()) ||
            (isDivision(value.opcode) && !isFloating(value.type) &&
             value.operands[1].kind != Kind::Constant))
            return false;
        return std::ranges::all_of(value.operands, isSafeToSpeculate);
    }

    Expression lowerCondition(const Expression& value) {
        const auto isSigned = [](const Expression& operand) {
            return !isFloating(operand.type) && !isUnsigned(operand.type);
        };
        Expression result = value;
        if (isLogical(value.opcode) && isSafeToSpeculate(value.operands.back())) {
            for (Expression& operand : result.operands)
                operand = lowerCondition(operand);
        } else if (isComparison(value.opcode) && std::ranges::all_of(value.operands, isSigned)) {
            for (Expression& operand : result.operands)
                operand = lowerIndex(operand);
        } else if (!isComparison(value.opcode) && !isLogical(value.opcode)) {
            result = lowerCondition(buildNonZeroTest(value));
        } else {
            result = buildNonZeroTest(storeInTemporary(value, ScalarType::Int32));
        }
        return result;
    }

    Expression addTemporary(ScalarType type) {
        routine_.variables.push_back({"tmp" + std::to_string(routine_.variables.size()), type});
        return makeVariableReference(routine_, routine_.variables.size() - 1);
    }

    Expression storeInTemporary(const Expression& value, ScalarType type) {
        Expression scalar = addTemporary(type);
        lowerAssignment(scalar, value);
        return scalar;
    }

    /// Lowers `value` to a constant or an element.
    Expression lowerToAtom(const Expression& value) {
        if (value.kind != Kind::Constant && value.kind != Kind::Variable)
            return storeInTemporary(value, value.type);
        Expression result = value;
        for (Expression& subscript : result.operands)
            subscript = lowerIndex(subscript);
        return result;
    }

    Expression lowerToTypedAtom(ScalarType type, const Expression& value) {
        return lowerToAtom(toPrimitiveType(type).convertValue(value));
    }

    void lowerAssignment(const Expression& target, const Expression& value) {
        if (value.kind == Kind::Constant || value.kind == Kind::Variable)
            emitAssignment(target, lowerToAtom(value));
        // Daisytuner's C++ stores the result of a call without regard to the edge's type.
        else if (value.type != target.type ||
                 (value.kind == Kind::Call && !target.operands.empty()))
            emitAssignment(target, storeInTemporary(value, value.type));
        else if (value.kind == Kind::Cast)
            emitAssignment(target, lowerToAtom(value.operands[0]));
        else if (value.kind == Kind::Select)
            lowerSelect(target, value);
        else if (const std::optional<Expression> expansion = expandOperation(value))
            lowerAssignment(target, *expansion);
        else
            emitAssignment(target, value.fusedOperand ? lowerFusedMultiplyAdd(value)
                                                      : lowerSingleOperation(value));
    }

    void emitAssignment(const Expression& target, Expression value) {
        stmts_.push_back(makeAssignStmt(target, std::move(value), sourceLocation_));
    }

    void lowerSelect(const Expression& target, const Expression& selectExpression) {
        Expression loweredCondition = lowerCondition(selectExpression.operands[0]);
        StmtList thenBody =
            collectEmittedStmts([&] { lowerAssignment(target, selectExpression.operands[1]); });
        StmtList elseBody =
            collectEmittedStmts([&] { lowerAssignment(target, selectExpression.operands[2]); });
        stmts_.push_back(makeBranchStmt(std::move(loweredCondition), std::move(thenBody),
                                        std::move(elseBody), ""));
    }

    /// Rewrites an operation that has no tasklet; nullopt for any other.
    std::optional<Expression> expandOperation(const Expression& value) {
        const Operator opcode = value.opcode;
        const Expression& first = value.operands.front();
        const Expression& last = value.operands.back();
        if (value.function == "floord")
            return makeCast(value.type, expandFloorDivision(value));
        if (opcode == Operator::LogicalNot)
            return makeBinary(first, Operator::Equal, makeIntegerConstant(0));
        if (opcode == Operator::BitNot)
            return makeBinary(first, Operator::BitXor, makeIntegerConstant(-1));
        if (value.kind == Kind::Unary && !isFloating(value.type))
            return makeBinary(makeIntegerConstant(0), Operator::Subtract, first);
        if (isLogical(value.opcode) && isSafeToSpeculate(last))
            return makeBinary(buildNonZeroTest(first),
                              opcode == Operator::LogicalAnd ? Operator::BitAnd : Operator::BitOr,
                              buildNonZeroTest(last));
        if (opcode == Operator::LogicalAnd)
            return makeSelect(first, buildNonZeroTest(last), makeIntegerConstant(0));
        if (opcode == Operator::LogicalOr)
            return makeSelect(first, makeIntegerConstant(1), buildNonZeroTest(last));
        if (isMinOrMax(value) && !findTaskletCode(formatVersion_, value.function, value.type)) {
            const Expression left = lowerToAtom(first);
            const Expression right = lowerToAtom(last);
            return makeSelect(
                makeBinary(left, value.function == "min" ? Operator::Less : Operator::Greater,
                           right),
                left, right);
        }
        return std::nullopt;
    }

    Expression lowerSingleOperation(const Expression& value) {
        const ScalarType type =
            isComparison(value.opcode)
                ? std::max({value.operands[0].type, value.operands[1].type, ScalarType::Int32})
                : value.type;
        std::vector<Expression> operands;
        operands.reserve(value.operands.size());
        for (const Expression& operand : value.operands)
            operands.push_back(lowerToTypedAtom(type, operand));
        return makeOperationCall(value.kind == Kind::Unary ? "neg"
                                                           : std::string(getOperationName(value)),
                                 value.type, std::move(operands));
    }

    /// The product stays unrounded only within a single tasklet.
    Expression lowerFusedMultiplyAdd(const Expression& sum) {
        const std::size_t productIndex = sum.fusedOperand.value_or(0);
        const bool isNegated = sum.operands[productIndex].kind == Kind::Unary;
        const Expression& product =
            isNegated ? sum.operands[productIndex].operands[0] : sum.operands[productIndex];
        const auto lowerOperand = [&](const Expression& value, bool needsNegation) {
            return lowerToTypedAtom(
                sum.type,
                needsNegation ? makeUnary(Operator::Negate, makeCast(sum.type, value)) : value);
        };
        const bool isSubtraction = sum.opcode == Operator::Subtract;
        return makeOperationCall(
            "fma", sum.type,
            {lowerOperand(product.operands[0], isNegated != (isSubtraction && productIndex == 1)),
             lowerOperand(product.operands[1], false),
             lowerOperand(sum.operands[1 - productIndex], isSubtraction && productIndex == 0)});
    }

    Routine& routine_;
    FormatVersion formatVersion_;
    StmtList stmts_;
    std::string sourceLocation_; ///< Of the assignment that is being lowered.
};

} // namespace

Routine lowerToTasklets(Routine routine, FormatVersion formatVersion) {
    routine.body = TaskletLowering(routine, formatVersion).lowerStmts(std::move(routine.body));
    return routine;
}

} // namespace lw::daisytuner
