#include "app/frontends/opencl/index_arithmetic.h"

#include "app/frontends/common/operations.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/PatternMatch.h>

#include <algorithm>
#include <bit>

namespace lw {
namespace {

using llvm::Instruction;
using Kind = Expression::Kind;
using OptionalExpression = std::optional<Expression>;
namespace pattern = llvm::PatternMatch;

constexpr long maxShiftBits = 40; // Keeps products within a long.

Expression makeInt64Constant(long value) {
    return makeIntegerConstant(value, ScalarType::Int64);
}

Expression buildFloorDivision(const Expression& value, long divisor) {
    return divisor == 1 ? value : makeCall("floord", {value, makeInt64Constant(divisor)});
}

std::optional<long> getConstantValue(const llvm::Value* value) {
    const auto* constantInt = llvm::dyn_cast<llvm::ConstantInt>(value);
    return constantInt != nullptr ? constantInt->getValue().trySExtValue() : std::nullopt;
}

/// Builds `value & mask`. Each run of one bits is the difference of two floor roundings, also for
/// negative values.
OptionalExpression buildMaskedValue(const Expression& value, long mask) {
    Expression sum = makeInt64Constant(0);
    const auto maskBits = static_cast<unsigned long>(mask);
    for (unsigned long bitTransitions = maskBits ^ (maskBits << 1U); bitTransitions != 0;
         bitTransitions &= bitTransitions - 1) {
        const long bit = std::countr_zero(bitTransitions);
        if (bit > maxShiftBits)
            return std::nullopt;
        const long power = 1L << bit;
        sum = buildSum(sum, multiplyByConstant(buildFloorDivision(value, power),
                                               (mask & power) != 0 ? power : -power));
    }
    return sum;
}

class IndexArithmeticTranslator {
public:
    IndexArithmeticTranslator(Instruction& instruction,
                              const std::function<Expression(llvm::Value*)>& translateValue,
                              llvm::ScalarEvolution& scalarEvolution)
        : instruction_(instruction), translateValue_(translateValue),
          scalarEvolution_(scalarEvolution), type_(requireScalarType(instruction.getType())) {}

    OptionalExpression translateInstruction() {
        if (const auto* comparison = llvm::dyn_cast<llvm::ICmpInst>(&instruction_))
            return translateComparison(*comparison);
        if (instruction_.getType()->isIntegerTy(1))
            return translateLogicalOperation();
        if (const auto* minMaxCall = llvm::dyn_cast<llvm::MinMaxIntrinsic>(&instruction_)) {
            const char* name = llvm::ICmpInst::isLT(minMaxCall->getPredicate()) ? "min" : "max";
            return minMaxCall->isSigned() || (isNonNegative(0) && isNonNegative(1))
                       ? OptionalExpression(
                             makeCall(name, {translateOperand(0), translateOperand(1)}))
                       : std::nullopt;
        }
        switch (instruction_.getOpcode()) {
        case Instruction::Add:
            return buildWrappingOperation(translateOperand(0), Operator::Add, translateOperand(1));
        case Instruction::Sub:
            return buildWrappingOperation(translateOperand(0), Operator::Subtract,
                                          translateOperand(1));
        case Instruction::Mul:
            return buildWrappingOperation(translateOperand(0), Operator::Multiply,
                                          translateOperand(1));
        case Instruction::Select:
            return buildFactoredSelect(translateOperand(0), translateOperand(1),
                                       translateOperand(2));
        case Instruction::Freeze: return translateOperand(0);
        case Instruction::SExt:
        case Instruction::ZExt:
        case Instruction::Trunc: return translateIntegerCast();
        default: return instruction_.isBinaryOp() ? translateBitwiseOrDivision() : std::nullopt;
        }
    }

private:
    Expression translateOperand(unsigned index) const {
        return translateValue_(instruction_.getOperand(index));
    }

    llvm::ConstantRange getOperandRange(unsigned index) const {
        return scalarEvolution_.getSignedRange(
            scalarEvolution_.getSCEV(instruction_.getOperand(index)));
    }

    bool isNonNegative(unsigned index) const { return getOperandRange(index).isAllNonNegative(); }

    Expression translateUnsignedOperand(unsigned index) const {
        return makeCast(
            toUnsignedType(requireScalarType(instruction_.getOperand(index)->getType())),
            translateOperand(index));
    }

    Expression buildWrappingOperation(Expression lhs, Operator opcode, Expression rhs) const {
        if (instruction_.hasNoSignedWrap() || fitsResultType())
            return makeBinary(makeCast(std::max(type_, lhs.type), lhs), opcode, std::move(rhs));
        const ScalarType wideType =
            type_ == ScalarType::Int64 ? ScalarType::UInt64 : ScalarType::Int64;
        return makeCast(type_,
                        makeBinary(makeCast(wideType, std::move(lhs)), opcode, std::move(rhs)));
    }

    bool fitsResultType() const {
        constexpr unsigned wideBitCount = 256;
        const llvm::ConstantRange lhs = getOperandRange(0).signExtend(wideBitCount);
        return lhs.binaryOp(static_cast<Instruction::BinaryOps>(instruction_.getOpcode()),
                            getOperandRange(1).signExtend(wideBitCount))
                   .getMinSignedBits() <= instruction_.getType()->getIntegerBitWidth();
    }

    OptionalExpression translateIntegerCast() const {
        if (instruction_.getOperand(0)->getType()->isIntegerTy(1))
            return std::nullopt;
        if (instruction_.getOpcode() == Instruction::Trunc)
            return getOperandRange(0).getMinSignedBits() <=
                           instruction_.getType()->getIntegerBitWidth()
                       ? translateOperand(0)
                       : makeCast(type_, translateOperand(0));
        if (instruction_.getOpcode() == Instruction::SExt || instruction_.hasNonNeg() ||
            isNonNegative(0))
            return widenToResultType(translateOperand(0));
        return makeCast(type_, translateUnsignedOperand(0));
    }

    Expression widenToResultType(const Expression& value) const {
        return makeCast(std::max(type_, value.type), value);
    }

    /// LLVM keeps an int in the upper half of a long, and shifts it down to extend its sign.
    OptionalExpression matchUpperHalf(llvm::Value* value) const {
        constexpr long halfBitCount = 32;
        llvm::Value* lhs = nullptr;
        llvm::Value* rhs = nullptr;
        if (const std::optional<long> constant = getConstantValue(value))
            return *constant % (1L << halfBitCount) == 0
                       ? OptionalExpression(makeInt64Constant(*constant >> halfBitCount))
                       : std::nullopt;
        const auto* instruction = llvm::dyn_cast<Instruction>(value);
        if (!match(value, pattern::m_BinOp(pattern::m_Value(lhs), pattern::m_Value(rhs))))
            return std::nullopt;
        if (const long shiftAmount = getConstantValue(rhs).value_or(0) - halfBitCount;
            instruction->getOpcode() == Instruction::Shl && shiftAmount >= 0 &&
            shiftAmount < halfBitCount)
            return multiplyByConstant(translateValue_(lhs), 1L << shiftAmount);
        const OptionalExpression rhsUpperHalf = matchUpperHalf(rhs);
        if (rhsUpperHalf && instruction->getOpcode() == Instruction::Mul)
            return makeBinary(translateValue_(lhs), Operator::Multiply, *rhsUpperHalf);
        const OptionalExpression lhsUpperHalf =
            rhsUpperHalf && match(value, pattern::m_AddLike(pattern::m_Value(), pattern::m_Value()))
                ? matchUpperHalf(lhs)
                : std::nullopt;
        return lhsUpperHalf && rhsUpperHalf
                   ? OptionalExpression(buildSum(*lhsUpperHalf, *rhsUpperHalf))
                   : std::nullopt;
    }

    OptionalExpression translateRightShift(long shiftAmount) const {
        constexpr long halfBitCount = 32;
        if (const OptionalExpression upperHalfValue =
                type_ == ScalarType::Int64 && shiftAmount <= halfBitCount
                    ? matchUpperHalf(instruction_.getOperand(0))
                    : std::nullopt)
            return multiplyByConstant(
                widenToResultType(makeCast(ScalarType::Int32, *upperHalfValue)),
                1L << (halfBitCount - shiftAmount));
        return buildFloorDivision(translateOperand(0), 1L << shiftAmount);
    }

    OptionalExpression translateBitwiseOrDivision() const {
        const unsigned opcode = instruction_.getOpcode();
        if (instruction_.isBitwiseLogicOp())
            return translateBitwiseOperation();
        const long rhsConstant = getConstantValue(instruction_.getOperand(1)).value_or(-1);
        if (instruction_.isShift()) {
            if (rhsConstant < 0 || rhsConstant > maxShiftBits)
                return std::nullopt;
            if (opcode == Instruction::Shl)
                return buildWrappingOperation(translateOperand(0), Operator::Multiply,
                                              makeInt64Constant(1L << rhsConstant));
            return opcode == Instruction::AShr || isNonNegative(0)
                       ? translateRightShift(rhsConstant)
                       : std::nullopt;
        }
        if (rhsConstant <= 0 || !isNonNegative(0))
            return std::nullopt;
        const Expression quotient = buildFloorDivision(translateOperand(0), rhsConstant);
        return opcode == Instruction::SDiv || opcode == Instruction::UDiv
                   ? quotient
                   : buildSum(translateOperand(0), multiplyByConstant(quotient, -rhsConstant));
    }

    OptionalExpression translateBitwiseOperation() const {
        const unsigned opcode = instruction_.getOpcode();
        if (opcode != Instruction::And &&
            (match(&instruction_, pattern::m_DisjointOr(pattern::m_Value(), pattern::m_Value())) ||
             llvm::haveNoCommonBitsSet(instruction_.getOperand(0), instruction_.getOperand(1),
                                       llvm::SimplifyQuery(instruction_.getDataLayout()))))
            return buildSum(translateOperand(0), translateOperand(1));
        const unsigned maskOperandIndex = getConstantValue(instruction_.getOperand(1)) ? 1 : 0;
        const std::optional<long> mask =
            getConstantValue(instruction_.getOperand(maskOperandIndex));
        // A mask of the low 32 bits is a conversion to unsigned int.
        if (opcode == Instruction::And && mask == 0xFFFFFFFFL)
            return widenToResultType(
                makeCast(ScalarType::UInt32, translateOperand(1 - maskOperandIndex)));
        OptionalExpression commonBits =
            mask ? buildMaskedValue(translateOperand(1 - maskOperandIndex), *mask) : std::nullopt;
        if (!commonBits || opcode == Instruction::And)
            return commonBits;
        return buildSum(buildSum(translateOperand(0), translateOperand(1)),
                        multiplyByConstant(*commonBits, opcode == Instruction::Or ? -1 : -2));
    }

    OptionalExpression translateLogicalOperation() const {
        llvm::Value* lhs = nullptr;
        llvm::Value* rhs = nullptr;
        if (match(&instruction_,
                  pattern::m_LogicalAnd(pattern::m_Value(lhs), pattern::m_Value(rhs))))
            return makeBinary(translateValue_(lhs), Operator::LogicalAnd, translateValue_(rhs));
        if (match(&instruction_,
                  pattern::m_LogicalOr(pattern::m_Value(lhs), pattern::m_Value(rhs))))
            return makeBinary(translateValue_(lhs), Operator::LogicalOr, translateValue_(rhs));
        if (match(&instruction_, pattern::m_Not(pattern::m_Value(lhs))))
            return negateCondition(translateValue_(lhs));
        return std::nullopt;
    }

    /// Detects a range check such as `(unsigned)(x - 1) < n`, which tests both bounds at once.
    bool wrapsIntentionally(unsigned index) const {
        // An int argument has the full range, and is assumed to be a size.
        constexpr unsigned intBitCount = 32;
        return !isNonNegative(index) && getOperandRange(index).getMinSignedBits() < intBitCount - 1;
    }

    OptionalExpression translateComparison(const llvm::ICmpInst& comparison) const {
        static const std::map<llvm::CmpInst::Predicate, Operator> opcodes{
            {llvm::CmpInst::ICMP_EQ, Operator::Equal},
            {llvm::CmpInst::ICMP_NE, Operator::NotEqual},
            {llvm::CmpInst::ICMP_SLT, Operator::Less},
            {llvm::CmpInst::ICMP_SLE, Operator::LessEqual},
            {llvm::CmpInst::ICMP_SGT, Operator::Greater},
            {llvm::CmpInst::ICMP_SGE, Operator::GreaterEqual}};
        if (instruction_.getOperand(0)->getType()->isIntegerTy(1))
            return std::nullopt;
        const Operator opcode = opcodes.at(comparison.getSignedPredicate());
        const Expression lhs = translateOperand(0);
        const Expression rhs = translateOperand(1);
        // Subtracting cancels the product in `a <= aBegin + width - 1`, where `a` starts from
        // aBegin = width * row.
        Expression signedComparison =
            hasNonlinearProduct(lhs) && hasNonlinearProduct(rhs)
                ? makeBinary((Polynomial(lhs) - Polynomial(rhs)).toExpression(), opcode,
                             makeInt64Constant(0))
                : makeBinary(lhs, opcode, rhs);
        if (!comparison.isUnsigned() || (isNonNegative(0) && isNonNegative(1)))
            return signedComparison;
        if (!wrapsIntentionally(0) && !wrapsIntentionally(1))
            return makeBinary(translateUnsignedOperand(0), opcode, translateUnsignedOperand(1));
        const bool isLessThan = isLessOrLessEqual(opcode);
        const Expression smallerIsNonNegative =
            makeBinary(isLessThan ? lhs : rhs, Operator::GreaterEqual, makeInt64Constant(0));
        const Expression largerIsNegative =
            makeBinary(isLessThan ? rhs : lhs, Operator::Less, makeInt64Constant(0));
        return makeBinary(
            makeBinary(smallerIsNonNegative, Operator::LogicalAnd, largerIsNegative),
            Operator::LogicalOr,
            makeBinary(signedComparison, Operator::LogicalAnd,
                       makeBinary(smallerIsNonNegative, Operator::LogicalOr, largerIsNegative)));
    }

    Instruction& instruction_;
    const std::function<Expression(llvm::Value*)>& translateValue_;
    llvm::ScalarEvolution& scalarEvolution_;
    ScalarType type_;
};

} // namespace

OptionalExpression
translateIndexArithmetic(Instruction& instruction,
                         const std::function<Expression(llvm::Value*)>& translateValue,
                         llvm::ScalarEvolution& scalarEvolution) {
    return IndexArithmeticTranslator(instruction, translateValue, scalarEvolution)
        .translateInstruction();
}

Expression multiplyByConstant(Expression value, long factor) {
    return factor == 1
               ? value
               : makeBinary(makeInt64Constant(factor), Operator::Multiply, std::move(value));
}

bool hasNonlinearProduct(const Expression& expression) {
    const auto containsVariable = [](const Expression& operand) {
        return containsKind(operand, Kind::Variable);
    };
    return (expression.opcode == Operator::Multiply &&
            std::ranges::all_of(expression.operands, containsVariable)) ||
           std::ranges::any_of(expression.operands, hasNonlinearProduct);
}

Expression buildFactoredSelect(Expression condition, Expression thenValue, Expression elseValue) {
    if (hasNonlinearProduct(elseValue)) {
        const Expression difference =
            (Polynomial(thenValue) - Polynomial(elseValue)).toExpression();
        if (equalsConstant(difference, 0))
            return elseValue;
        if (!hasNonlinearProduct(difference) && !hasNonlinearProduct(condition))
            return buildSum(std::move(elseValue),
                            makeSelect(std::move(condition), difference, makeInt64Constant(0)));
    }
    return makeSelect(std::move(condition), std::move(thenValue), std::move(elseValue));
}

Expression negateCondition(const Expression& condition) {
    if (condition.opcode == Operator::LogicalNot && isBooleanValued(condition.operands[0]))
        return condition.operands[0];
    const std::optional<Operator> inverse = invertComparison(condition.opcode);
    return !inverse || isFloating(condition.operands[0].type)
               ? makeUnary(Operator::LogicalNot, condition)
               : makeBinary(condition.operands[0], *inverse, condition.operands[1]);
}

} // namespace lw
