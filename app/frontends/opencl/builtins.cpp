#include "app/frontends/opencl/builtins.h"

#include "app/frontends/opencl/kernel_metadata.h"
#include "model/expression/expression.h"
#include "model/support/errors.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

#include <algorithm>
#include <map>

namespace lw {
namespace {

using llvm::Value;
using Operands = std::vector<Value*>;

unsigned countVectorLanes(const llvm::Type* type) {
    const auto* vectorType = llvm::dyn_cast<llvm::FixedVectorType>(type);
    return vectorType != nullptr ? vectorType->getNumElements() : 1;
}

bool isInMathHeader(const std::string& name, std::size_t argumentCount) {
    try {
        return name != "min" && name != "max" &&
               makeCall(name,
                        std::vector(argumentCount, makeFloatingConstant(0, ScalarType::Double)))
                       .type == ScalarType::Double;
    } catch (const InputError&) {
        return false;
    }
}

/// Each `expand` method returns null for a call that it does not recognize.
class BuiltinExpander {
public:
    explicit BuiltinExpander(llvm::CallBase& callSite)
        : callSite_(callSite), builder_(&callSite), name_(getBuiltinName(callSite)),
          arguments_(callSite.arg_begin(), callSite.arg_end()),
          isUnsigned_(hasUnsignedFirstParameter(callSite)) {
        for (const std::string_view prefix : {"native_", "half_", "fast_"})
            if (name_.starts_with(prefix))
                name_.erase(0, prefix.size());
    }

    Value* expand() {
        if (name_.starts_with("vload") || name_.starts_with("vstore"))
            return expandVectorLoadStore();
        if (arguments_.empty() || callSite_.getType()->isVoidTy())
            return nullptr;
        if (matchesSignature("any", 1) || matchesSignature("all", 1))
            return expandLaneTest();
        if (Value* geometricResult = expandGeometricBuiltin())
            return geometricResult;
        return mapLanes([&](const Operands& laneOperands) -> Value* {
            llvm::Type* type = callSite_.getType()->getScalarType();
            if (name_.starts_with("convert_"))
                return expandConversion(laneOperands[0], type);
            if (name_ == "select" && laneOperands.size() == 3 &&
                laneOperands[2]->getType()->isIntegerTy())
                return builder_.CreateSelect(callSite_.getType()->isVectorTy()
                                                 ? builder_.CreateIsNeg(laneOperands[2])
                                                 : builder_.CreateIsNotNull(laneOperands[2]),
                                             laneOperands[1], laneOperands[0]);
            if (Value* result = expandMixedTypeBuiltin(laneOperands, type))
                return result;
            if (std::ranges::any_of(laneOperands,
                                    [&](Value* operand) { return operand->getType() != type; }))
                return nullptr;
            return type->isIntegerTy() ? expandIntegerBuiltin(laneOperands)
                                       : expandFloatingBuiltin(laneOperands);
        });
    }

private:
    bool matchesSignature(std::string_view name, std::size_t argumentCount) const {
        return name_ == name && arguments_.size() == argumentCount;
    }

    Value* extractLane(Value* value, unsigned lane) {
        return value->getType()->isVectorTy() ? builder_.CreateExtractElement(value, lane) : value;
    }

    Value* mapLanes(const std::function<Value*(const Operands&)>& computeLane) {
        Value* resultVector = llvm::PoisonValue::get(callSite_.getType());
        for (unsigned lane = 0; lane < countVectorLanes(callSite_.getType()); ++lane) {
            Operands laneOperands;
            for (Value* argument : arguments_)
                laneOperands.push_back(extractLane(argument, lane));
            Value* laneResult = computeLane(laneOperands);
            if (laneResult == nullptr || !callSite_.getType()->isVectorTy())
                return laneResult;
            resultVector = builder_.CreateInsertElement(resultVector, laneResult, lane);
        }
        return resultVector;
    }

    Value* emitMathCall(const std::string& name, const Operands& operands) {
        llvm::Type* type = operands[0]->getType();
        llvm::CallInst* callSite = builder_.CreateCall(
            callSite_.getModule()->getOrInsertFunction(
                type->isFloatTy() ? name + 'f' : name,
                llvm::FunctionType::get(type, std::vector(operands.size(), type), false)),
            operands);
        callSite->setDoesNotAccessMemory();
        return callSite;
    }

    Value* emitMultiplyAdd(Value* lhs, Value* rhs, Value* addend) {
        return builder_.CreateIntrinsic(llvm::Intrinsic::fmuladd, {lhs->getType()},
                                        {lhs, rhs, addend});
    }

    /// `any` and `all` test the sign bits.
    Value* expandLaneTest() {
        Value* bits = extractLane(arguments_[0], 0);
        for (unsigned lane = 1; lane < countVectorLanes(arguments_[0]->getType()); ++lane)
            bits = builder_.CreateBinOp(name_ == "any" ? llvm::Instruction::Or
                                                       : llvm::Instruction::And,
                                        bits, extractLane(arguments_[0], lane));
        return builder_.CreateZExt(builder_.CreateIsNeg(bits), callSite_.getType());
    }

    /// The functions of a floating-point value whose other operand or result has another type.
    Value* expandMixedTypeBuiltin(const Operands& operands, llvm::Type* resultType) {
        Value* value = operands[0];
        llvm::Type* type = value->getType();
        if (!type->isFloatTy() && !type->isDoubleTy())
            return nullptr;
        if (matchesSignature("pown", 2) && operands[1]->getType()->isIntegerTy())
            return emitMathCall("pow", {value, builder_.CreateSIToFP(operands[1], type)});
        if (matchesSignature("sincos", 2) && operands[1]->getType()->isPointerTy() &&
            callSite_.getType() == type) {
            builder_.CreateStore(emitMathCall("cos", {value}), operands[1]);
            return emitMathCall("sin", {value});
        }
        static const std::map<std::string, llvm::CmpInst::Predicate> infinityComparisons{
            {"isnan", llvm::CmpInst::FCMP_UNO},
            {"isinf", llvm::CmpInst::FCMP_OEQ},
            {"isfinite", llvm::CmpInst::FCMP_OLT}};
        if (!infinityComparisons.contains(name_) || !resultType->isIntegerTy())
            return nullptr;
        // True is -1 in a vector.
        return builder_.CreateIntCast(builder_.CreateFCmp(infinityComparisons.at(name_),
                                                          emitMathCall("fabs", {value}),
                                                          llvm::ConstantFP::getInfinity(type)),
                                      resultType, callSite_.getType()->isVectorTy());
    }

    /// Rounds to even without libm: adding 2^(mantissa bits) leaves no bit for a fraction.
    Value* emitRoundToEven(Value* value) {
        llvm::Type* type = value->getType();
        Value* threshold = llvm::ConstantFP::get(type, type->isFloatTy() ? 0x1p23 : 0x1p52);
        Value* magnitude = emitMathCall("fabs", {value});
        Value* roundedValue = emitMathCall(
            "copysign",
            {builder_.CreateFSub(builder_.CreateFAdd(magnitude, threshold), threshold), value});
        return builder_.CreateSelect(builder_.CreateFCmpOLT(magnitude, threshold), roundedValue,
                                     value);
    }

    Value* emitPopulationCount(Value* value) {
        llvm::Type* type = value->getType();
        for (unsigned width = 1; width < type->getIntegerBitWidth(); width *= 2) {
            Value* mask = builder_.getInt(llvm::APInt::getSplat(
                type->getIntegerBitWidth(), llvm::APInt::getLowBitsSet(2 * width, width)));
            Value* lowFields = builder_.CreateAnd(value, mask);
            value = builder_.CreateAdd(lowFields,
                                       builder_.CreateAnd(builder_.CreateLShr(value, width), mask));
        }
        return value;
    }

    Value* expandBitBuiltin(const Operands& operands) {
        llvm::Type* type = operands[0]->getType();
        const unsigned bitCount = type->getIntegerBitWidth();
        Value* value = operands[0];
        if (matchesSignature("popcount", 1))
            return emitPopulationCount(value);
        if (matchesSignature("clz", 1)) {
            for (unsigned distance = 1; distance < bitCount; distance *= 2)
                value = builder_.CreateOr(value, builder_.CreateLShr(value, distance));
            return emitPopulationCount(builder_.CreateNot(value));
        }
        if (matchesSignature("rotate", 2)) {
            Value* highBits =
                builder_.CreateShl(value, builder_.CreateAnd(operands[1], bitCount - 1));
            return builder_.CreateOr(
                highBits,
                builder_.CreateLShr(
                    value, builder_.CreateAnd(builder_.CreateNeg(operands[1]), bitCount - 1)));
        }
        if (matchesSignature("bitselect", 3))
            return builder_.CreateXor(
                value, builder_.CreateAnd(builder_.CreateXor(value, operands[1]), operands[2]));
        if (!matchesSignature("mul_hi", 2) || bitCount > 32)
            return nullptr;
        Value* lhs = builder_.CreateIntCast(value, builder_.getInt64Ty(), !isUnsigned_);
        Value* rhs = builder_.CreateIntCast(operands[1], builder_.getInt64Ty(), !isUnsigned_);
        return builder_.CreateTrunc(builder_.CreateLShr(builder_.CreateMul(lhs, rhs), bitCount),
                                    type);
    }

    Value* expandFloatingBuiltin(const Operands& operands) {
        if (!operands[0]->getType()->isFloatTy() && !operands[0]->getType()->isDoubleTy())
            return nullptr;
        Value* constantOne = llvm::ConstantFP::get(operands[0]->getType(), 1);
        if (matchesSignature("mad", 3))
            return emitMultiplyAdd(operands[0], operands[1], operands[2]);
        if (matchesSignature("mix", 3))
            return emitMultiplyAdd(builder_.CreateFSub(operands[1], operands[0]), operands[2],
                                   operands[0]);
        if (matchesSignature("clamp", 3))
            return emitMathCall("fmin",
                                {emitMathCall("fmax", {operands[0], operands[1]}), operands[2]});
        if (matchesSignature("min", 2) || matchesSignature("max", 2))
            return emitMathCall('f' + name_, operands);
        if (matchesSignature("rsqrt", 1) || matchesSignature("recip", 1))
            return builder_.CreateFDiv(
                constantOne, name_ == "recip" ? operands[0] : emitMathCall("sqrt", operands));
        if (matchesSignature("divide", 2))
            return builder_.CreateFDiv(operands[0], operands[1]);
        if (matchesSignature("rint", 1))
            return emitRoundToEven(operands[0]);
        if (matchesSignature("exp10", 1))
            return emitMathCall("pow",
                                {llvm::ConstantFP::get(constantOne->getType(), 10), operands[0]});
        if (matchesSignature("powr", 2))
            return emitMathCall("pow", operands);
        if (matchesSignature("step", 2))
            return builder_.CreateUIToFP(builder_.CreateFCmpUGE(operands[1], operands[0]),
                                         constantOne->getType());
        return isInMathHeader(name_, operands.size()) ? emitMathCall(name_, operands) : nullptr;
    }

    Value* expandIntegerBuiltin(const Operands& operands) {
        namespace intrinsic = llvm::Intrinsic;
        const auto emitMinMax = [&](bool isMinimum, Value* lhs, Value* rhs) {
            const intrinsic::ID minIntrinsic = isUnsigned_ ? intrinsic::umin : intrinsic::smin;
            const intrinsic::ID maxIntrinsic = isUnsigned_ ? intrinsic::umax : intrinsic::smax;
            return builder_.CreateBinaryIntrinsic(isMinimum ? minIntrinsic : maxIntrinsic, lhs,
                                                  rhs);
        };
        if (matchesSignature("mul24", 2))
            return builder_.CreateMul(operands[0], operands[1]);
        if (matchesSignature("mad24", 3))
            return builder_.CreateAdd(builder_.CreateMul(operands[0], operands[1]), operands[2]);
        if (matchesSignature("min", 2) || matchesSignature("max", 2))
            return emitMinMax(name_ == "min", operands[0], operands[1]);
        if (matchesSignature("clamp", 3))
            return emitMinMax(true, emitMinMax(false, operands[0], operands[1]), operands[2]);
        if (matchesSignature("abs", 1))
            return isUnsigned_ ? operands[0]
                               : emitMinMax(false, operands[0], builder_.CreateNeg(operands[0]));
        return expandBitBuiltin(operands);
    }

    /// Clamps `value` to the range of the integer `type`, which has at most 32 bits.
    Value* emitSaturation(Value* value, llvm::Type* type, bool isSignedResult) {
        const long maxValue = (1L << (type->getIntegerBitWidth() - (isSignedResult ? 1 : 0))) - 1;
        const long minValue = isSignedResult ? -maxValue - 1 : 0;
        if (value->getType()->isIntegerTy()) {
            value = builder_.CreateIntCast(value, builder_.getInt64Ty(), !isUnsigned_);
            if (!isUnsigned_)
                value = builder_.CreateBinaryIntrinsic(llvm::Intrinsic::smax, value,
                                                       builder_.getInt64(minValue));
            return builder_.CreateBinaryIntrinsic(isUnsigned_ ? llvm::Intrinsic::umin
                                                              : llvm::Intrinsic::smin,
                                                  value, builder_.getInt64(maxValue));
        }
        const auto makeDouble = [&](long bound) {
            return llvm::ConstantFP::get(builder_.getDoubleTy(), static_cast<double>(bound));
        };
        value = builder_.CreateFPCast(value, builder_.getDoubleTy());
        Value* clampedValue = emitMathCall(
            "fmin", {emitMathCall("fmax", {value, makeDouble(minValue)}), makeDouble(maxValue)});
        return builder_.CreateSelect(builder_.CreateFCmpUNO(value, value), makeDouble(0),
                                     clampedValue);
    }

    /// A floating-point result supports only the default rounding mode.
    Value* expandConversion(Value* value, llvm::Type* type) {
        const bool isSignedResult = !name_.starts_with("convert_u");
        const bool isSaturating = name_.contains("_sat");
        if (type->isIntegerTy() ? isSaturating && type->getIntegerBitWidth() > 32
                                : name_.contains("_rt") && !name_.ends_with("_rte"))
            return nullptr;
        if (type->isIntegerTy() && !value->getType()->isIntegerTy()) {
            if (name_.ends_with("_rte"))
                value = emitRoundToEven(value);
            else if (name_.ends_with("_rtn") || name_.ends_with("_rtp"))
                value = emitMathCall(name_.ends_with("_rtn") ? "floor" : "ceil", {value});
        }
        if (isSaturating && type->isIntegerTy())
            value = emitSaturation(value, type, isSignedResult);
        return builder_.CreateCast(
            llvm::CastInst::getCastOpcode(value, !isUnsigned_, type, isSignedResult), value, type);
    }

    Value* emitDotProduct(Value* lhs, Value* rhs) {
        Value* sum = builder_.CreateFMul(extractLane(lhs, 0), extractLane(rhs, 0));
        for (unsigned lane = 1; lane < countVectorLanes(lhs->getType()); ++lane)
            sum = emitMultiplyAdd(extractLane(lhs, lane), extractLane(rhs, lane), sum);
        return sum;
    }

    Value* emitCrossProduct(Value* lhs, Value* rhs) {
        Value* product = llvm::Constant::getNullValue(lhs->getType());
        for (unsigned lane = 0; lane < 3; ++lane) {
            const unsigned second = (lane + 1) % 3;
            const unsigned third = (lane + 2) % 3;
            Value* subtrahend =
                builder_.CreateFMul(extractLane(lhs, third), extractLane(rhs, second));
            product = builder_.CreateInsertElement(product,
                                                   emitMultiplyAdd(extractLane(lhs, second),
                                                                   extractLane(rhs, third),
                                                                   builder_.CreateFNeg(subtrahend)),
                                                   lane);
        }
        return product;
    }

    Value* expandGeometricBuiltin() {
        Value* vectorOperand = arguments_[0];
        if (!vectorOperand->getType()->isFPOrFPVectorTy() ||
            arguments_.back()->getType() != vectorOperand->getType())
            return nullptr;
        if (matchesSignature("dot", 2))
            return emitDotProduct(vectorOperand, arguments_[1]);
        if (matchesSignature("cross", 2))
            return emitCrossProduct(vectorOperand, arguments_[1]);
        if (matchesSignature("distance", 2))
            vectorOperand = builder_.CreateFSub(vectorOperand, arguments_[1]);
        else if (!matchesSignature("length", 1) && !matchesSignature("normalize", 1))
            return nullptr;
        Value* length = emitMathCall("sqrt", {emitDotProduct(vectorOperand, vectorOperand)});
        if (name_ != "normalize")
            return length;
        return mapLanes([&](const Operands& laneOperands) {
            return builder_.CreateSelect(
                builder_.CreateFCmpOEQ(length, llvm::ConstantFP::getZero(length->getType())),
                laneOperands[0], builder_.CreateFDiv(laneOperands[0], length));
        });
    }

    /// vloadN(offset, pointer) and vstoreN(data, offset, pointer).
    Value* expandVectorLoadStore() {
        const bool isStore = name_.starts_with("vstore");
        if (name_.contains('_') || arguments_.size() != (isStore ? 3 : 2))
            return nullptr;
        llvm::Type* type = isStore ? arguments_[0]->getType() : callSite_.getType();
        Value* offset = arguments_.end()[-2];
        Value* address =
            builder_.CreateGEP(llvm::ArrayType::get(type->getScalarType(), countVectorLanes(type)),
                               arguments_.back(), offset);
        if (isStore)
            return builder_.CreateStore(arguments_[0], address);
        return builder_.CreateLoad(type, address);
    }

    llvm::CallBase& callSite_;
    llvm::IRBuilder<> builder_;
    std::string name_;
    Operands arguments_;
    bool isUnsigned_;
};

} // namespace

void expandBuiltins(llvm::Function& kernel) {
    for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(kernel))) {
        auto* callSite = llvm::dyn_cast<llvm::CallBase>(&instruction);
        if (callSite == nullptr || getBuiltinName(*callSite).empty() ||
            !callSite->getCalledFunction()->getName().starts_with("_Z"))
            continue;
        if (getBuiltinName(*callSite).ends_with("mem_fence")) { // Work-items run one at a time.
            callSite->eraseFromParent();
        } else if (Value* replacement = BuiltinExpander(*callSite).expand()) {
            if (!callSite->use_empty())
                callSite->replaceAllUsesWith(replacement);
            callSite->eraseFromParent();
        } else if (!callSite->getType()->isVoidTy()) {
            throwUnsupported(*callSite, "a call to " + getBuiltinName(*callSite));
        }
    }
}

} // namespace lw
