#include "app/frontends/common/operations.h"

#include "model/expression/expression.h"
#include "model/support/errors.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/IntrinsicInst.h>

#include <map>

namespace lw {
namespace {

using llvm::CmpInst;
using llvm::Instruction;
using ValueIds = std::vector<ValueId>;
constexpr ScalarType booleanType = ScalarType::Int32;

ValueId emitUnsignedOperation(CodeWriter& writer, const std::string& symbol, ValueId lhs,
                              ValueId rhs) {
    const ScalarType type = writer.getType(lhs);
    const ScalarType unsignedType = toUnsignedType(type);
    return writer.emitCast(type, writer.emitOperation(unsignedType, symbol,
                                                      {writer.emitCast(unsignedType, lhs),
                                                       writer.emitCast(unsignedType, rhs)}));
}

ValueId liftBinary(CodeWriter& writer, const Instruction& instruction, const ValueIds& operands) {
    static const std::map<unsigned, std::string> symbols{
        {Instruction::Add, "+"},   {Instruction::FAdd, "+"},
        {Instruction::Sub, "-"},   {Instruction::FSub, "-"},
        {Instruction::Mul, "*"},   {Instruction::FMul, "*"},
        {Instruction::SDiv, "/"},  {Instruction::UDiv, "/"},
        {Instruction::FDiv, "/"},  {Instruction::SRem, "%"},
        {Instruction::URem, "%"},  {Instruction::Shl, "<<"},
        {Instruction::LShr, ">>"}, {Instruction::AShr, ">>"},
        {Instruction::And, "&"},   {Instruction::Or, "|"},
        {Instruction::Xor, "^"},   {Instruction::FRem, "fmod"}}; // fmod is exact in any type.
    const ScalarType type = writer.getType(operands[0]);
    const std::string& symbol = symbols.at(instruction.getOpcode());
    if (instruction.getType()->isIntegerTy(1) && !instruction.isBitwiseLogicOp())
        throw UnsupportedConstruct("arithmetic on boolean values");
    switch (instruction.getOpcode()) {
    case Instruction::Add:
    case Instruction::Sub:
    case Instruction::Mul:
        // Narrower types are promoted to int, which does not overflow.
        if (instruction.hasNoSignedWrap() || type < ScalarType::Int32)
            return writer.emitOperation(type, symbol, operands);
        [[fallthrough]];
    case Instruction::UDiv:
    case Instruction::URem:
    case Instruction::Shl:
    case Instruction::LShr: return emitUnsignedOperation(writer, symbol, operands[0], operands[1]);
    default: return writer.emitOperation(type, symbol, operands);
    }
}

ValueId liftFloatingComparison(CodeWriter& writer, CmpInst::Predicate predicate, ValueId lhs,
                               ValueId rhs) {
    const auto emitComparison = [&](const char* symbol, ValueId first, ValueId second) {
        return writer.emitOperation(booleanType, symbol, {first, second});
    };
    switch (predicate) {
    case CmpInst::FCMP_FALSE: return writer.emitIntegerConstant(0, booleanType);
    case CmpInst::FCMP_OEQ: return emitComparison("==", lhs, rhs);
    case CmpInst::FCMP_UNE: return emitComparison("!=", lhs, rhs);
    case CmpInst::FCMP_OLT: return emitComparison("<", lhs, rhs);
    case CmpInst::FCMP_OLE: return emitComparison("<=", lhs, rhs);
    case CmpInst::FCMP_OGT: return emitComparison(">", lhs, rhs);
    case CmpInst::FCMP_OGE: return emitComparison(">=", lhs, rhs);
    case CmpInst::FCMP_ONE:
        return writer.emitOperation(booleanType, "||",
                                    {emitComparison("<", lhs, rhs), emitComparison(">", lhs, rhs)});
    case CmpInst::FCMP_ORD:
        return writer.emitOperation(
            booleanType, "&&", {emitComparison("==", lhs, lhs), emitComparison("==", rhs, rhs)});
    default: // The other predicates are true for NaN; their inverses are handled above.
        return writer.emitOperation(
            booleanType, "!",
            {liftFloatingComparison(writer, CmpInst::getInversePredicate(predicate), lhs, rhs)});
    }
}

ValueId liftIntegerComparison(CodeWriter& writer, const llvm::ICmpInst& comparison,
                              ValueIds operands) {
    static const std::map<CmpInst::Predicate, std::string> symbols{
        {CmpInst::ICMP_EQ, "=="},  {CmpInst::ICMP_NE, "!="}, {CmpInst::ICMP_SLT, "<"},
        {CmpInst::ICMP_SLE, "<="}, {CmpInst::ICMP_SGT, ">"}, {CmpInst::ICMP_SGE, ">="}};
    for (ValueId& operand : operands)
        if (comparison.isUnsigned())
            operand = writer.emitCast(toUnsignedType(writer.getType(operand)), operand);
        else if (comparison.isSigned() && comparison.getOperand(0)->getType()->isIntegerTy(1))
            operand = writer.emitOperation(booleanType, "neg", {operand});
    return writer.emitOperation(booleanType, symbols.at(comparison.getSignedPredicate()), operands);
}

ValueId liftCast(CodeWriter& writer, const llvm::CastInst& cast, ValueId value) {
    const ScalarType type = requireScalarType(cast.getType());
    const bool isNonNegative = llvm::isa<llvm::PossiblyNonNegInst>(cast) && cast.hasNonNeg();
    const auto emitResize = [&](const llvm::Type* targetType, bool isSigned) {
        return liftResize(writer, value, cast.getSrcTy(), targetType, isSigned);
    };
    switch (cast.getOpcode()) {
    case Instruction::Trunc:
    case Instruction::SExt: return emitResize(cast.getType(), true);
    case Instruction::ZExt: return emitResize(cast.getType(), isNonNegative);
    case Instruction::SIToFP:
        return writer.emitCast(type, cast.getSrcTy()->isIntegerTy(1)
                                         ? writer.emitOperation(booleanType, "neg", {value})
                                         : value);
    case Instruction::UIToFP:
        return writer.emitCast(
            type,
            isNonNegative ? value : writer.emitCast(toUnsignedType(writer.getType(value)), value));
    case Instruction::FPToUI:
        return writer.emitCast(type, writer.emitCast(toUnsignedType(type), value));
    case Instruction::FPToSI:
    case Instruction::FPExt:
    case Instruction::FPTrunc: return writer.emitCast(type, value);
    default: throw UnsupportedConstruct(describeInstruction(cast));
    }
}

std::string getCalleeName(const llvm::CallBase& callSite) {
    const llvm::Function* callee = callSite.getCalledFunction();
    if (callee == nullptr)
        return "a function pointer";
    return (callee->getIntrinsicID() != llvm::Intrinsic::not_intrinsic
                ? llvm::Intrinsic::getBaseName(callee->getIntrinsicID())
                : callee->getName())
        .str();
}

/// Returns the math.h name of the function that `callSite` calls.
std::string getMathFunctionName(const llvm::CallBase& callSite, ScalarType type) {
    constexpr std::string_view prefix = "llvm.";
    std::string name = getCalleeName(callSite);
    if (name.starts_with(prefix)) {
        name.erase(0, prefix.size());
        if (name == "minnum" || name == "maxnum")
            name = 'f' + name.substr(0, 3);
        name += type == ScalarType::Float ? "f" : "";
    } else if (callSite.getCalledFunction() == nullptr ||
               !callSite.getCalledFunction()->isDeclaration()) {
        // A function that the file defines, whatever its name.
        throw UnsupportedConstruct(describeInstruction(callSite));
    }
    try {
        if (isFloating(type) && name != "min" && name != "max" &&
            makeCall(name, std::vector(callSite.arg_size(), makeFloatingConstant(0, type))).type ==
                type)
            return name;
    } catch (const InputError&) {
        throw UnsupportedConstruct(describeInstruction(callSite));
    }
    throw UnsupportedConstruct(describeInstruction(callSite));
}

ValueId liftCall(CodeWriter& writer, const llvm::CallBase& callSite, const ValueIds& arguments) {
    const ScalarType type = requireScalarType(callSite.getType());
    if (const auto* minMaxCall = llvm::dyn_cast<llvm::MinMaxIntrinsic>(&callSite);
        minMaxCall != nullptr && !callSite.getType()->isIntegerTy(1))
        return liftExtremum(writer,
                            llvm::ICmpInst::isLT(minMaxCall->getPredicate()) ? "min" : "max",
                            minMaxCall->isSigned(), arguments[0], arguments[1]);
    switch (callSite.getIntrinsicID()) {
    case llvm::Intrinsic::fmuladd: return writer.emitOperation(type, "fma", arguments);
    case llvm::Intrinsic::abs:
        if (type != ScalarType::Int64)
            return writer.emitOperation(type, "abs", {arguments[0]});
        return writer.emitOperation(
            type, "max", {arguments[0], writer.emitOperation(type, "neg", {arguments[0]})});
    default: break;
    }
    const std::string functionName = getMathFunctionName(callSite, type);
    return writer.emitOperation(
        type, functionName == "fma" || functionName == "fmaf" ? "exact_fma" : functionName,
        arguments);
}

} // namespace

std::optional<ScalarType> toScalarType(const llvm::Type* type) {
    using enum ScalarType;
    if (type->isFloatTy() || type->isDoubleTy())
        return type->isFloatTy() ? Float : Double;
    for (const ScalarType integerType : {Int8, Int16, Int32, Int64})
        if (type->isIntegerTy(8 * getByteSize(integerType)))
            return integerType;
    return type->isIntegerTy(1) ? std::optional(booleanType) : std::nullopt;
}

ScalarType requireScalarType(const llvm::Type* type) {
    if (const std::optional<ScalarType> scalarType = toScalarType(type))
        return *scalarType;
    std::string name;
    llvm::raw_string_ostream(name) << *type;
    throw UnsupportedConstruct("a value of type " + name);
}

ValueId liftConstant(CodeWriter& writer, const llvm::Constant& constant) {
    const ScalarType type = requireScalarType(constant.getType());
    if (const auto* integerValue = llvm::dyn_cast<llvm::ConstantInt>(&constant))
        return writer.emitIntegerConstant(integerValue->getBitWidth() == 1
                                              ? static_cast<long>(integerValue->isOne())
                                              : integerValue->getSExtValue(),
                                          type);
    if (const auto* floatingValue = llvm::dyn_cast<llvm::ConstantFP>(&constant))
        return writer.emitFloatingConstant(floatingValue->getValue().convertToDouble(), type);
    if (!llvm::isa<llvm::UndefValue>(constant))
        throw UnsupportedConstruct("a constant expression");
    return isFloating(type) ? writer.emitFloatingConstant(0, type)
                            : writer.emitIntegerConstant(0, type);
}

ValueId normalizeBoolean(CodeWriter& writer, ValueId value, const llvm::Type* type) {
    return type->isIntegerTy(1)
               ? writer.emitOperation(booleanType,
                                      "!=", {value, writer.emitIntegerConstant(0, booleanType)})
               : value;
}

ValueId liftResize(CodeWriter& writer, ValueId value, const llvm::Type* sourceType,
                   const llvm::Type* targetType, bool isSigned) {
    const ScalarType type = requireScalarType(targetType);
    if (targetType->isIntegerTy(1))
        return writer.emitOperation(type, "&", {value, writer.emitIntegerConstant(1, booleanType)});
    if (sourceType->isIntegerTy(1))
        return isSigned ? writer.emitOperation(type, "neg", {value}) : writer.emitCast(type, value);
    return writer.emitCast(
        type, isSigned ? value : writer.emitCast(toUnsignedType(writer.getType(value)), value));
}

ValueId liftExtremum(CodeWriter& writer, const char* functionName, bool isSigned, ValueId lhs,
                     ValueId rhs) {
    return isSigned ? writer.emitOperation(writer.getType(lhs), functionName, {lhs, rhs})
                    : emitUnsignedOperation(writer, functionName, lhs, rhs);
}

ValueId liftOperation(CodeWriter& writer, const Instruction& instruction,
                      const std::function<ValueId(llvm::Value*)>& liftOperand) {
    const auto* callSite = llvm::dyn_cast<llvm::CallBase>(&instruction);
    if (callSite == nullptr && !llvm::isa<llvm::BinaryOperator, llvm::UnaryOperator, llvm::CastInst,
                                          CmpInst, llvm::SelectInst, llvm::FreezeInst>(instruction))
        throw UnsupportedConstruct(describeInstruction(instruction));
    const ScalarType type = requireScalarType(instruction.getType());
    ValueIds operands;
    for (const llvm::Use& operand : callSite != nullptr ? callSite->args() : instruction.operands())
        operands.push_back(liftOperand(operand));
    if (callSite != nullptr)
        return liftCall(writer, *callSite, operands);
    if (const auto* cast = llvm::dyn_cast<llvm::CastInst>(&instruction))
        return liftCast(writer, *cast, operands[0]);
    switch (instruction.getOpcode()) {
    case Instruction::ICmp:
        return liftIntegerComparison(writer, llvm::cast<llvm::ICmpInst>(instruction), operands);
    case Instruction::FCmp:
        return liftFloatingComparison(writer, llvm::cast<CmpInst>(instruction).getPredicate(),
                                      operands[0], operands[1]);
    case Instruction::Select: return writer.emitOperation(type, "?:", operands);
    case Instruction::FNeg: return writer.emitOperation(type, "neg", operands);
    case Instruction::Freeze: return operands[0];
    default: return liftBinary(writer, instruction, operands);
    }
}

std::string describeInstruction(const Instruction& instruction) {
    const auto* callSite = llvm::dyn_cast<llvm::CallBase>(&instruction);
    return callSite != nullptr ? "a call to " + getCalleeName(*callSite)
                               : std::string("the instruction ") + instruction.getOpcodeName();
}

} // namespace lw
