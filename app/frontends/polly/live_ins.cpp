#include "app/frontends/polly/live_ins.h"

#include "app/frontends/polly/scev_lifter.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <polly/ScopInfo.h>

namespace lw {

llvm::Value* loadScalar(llvm::IRBuilder<>& builder, llvm::Type* storedType, llvm::Value* address,
                        llvm::Type* valueType) {
    llvm::Value* storedValue = builder.CreateLoad(storedType, address);
    if (valueType->isIntegerTy(1) && storedType->isIntegerTy())
        return builder.CreateIsNotNull(storedValue);
    // A scalar that no body reads has no meaningful type in the kernel.
    return storedType == valueType ? storedValue : llvm::Constant::getNullValue(valueType);
}

LiveIns::LiveIns(polly::Scop& scop, llvm::IRBuilder<>& builder,
                 std::vector<llvm::Value*> parameters)
    : scop_(scop), builder_(builder), parameters_(std::move(parameters)), factors_(scop) {}

void LiveIns::bindValue(llvm::Value* originalValue, llvm::Value* replacement) {
    values_[originalValue] = replacement;
    values_.try_emplace(getRepresentativeValue(scop_, originalValue), replacement);
}

void LiveIns::bindInput(const std::string& name, llvm::Type* storedType, llvm::Value* address) {
    inputs_[name] = {storedType, address};
    unusedInputs_.insert(name);
}

const llvm::SCEV* LiveIns::getExpression(llvm::Value* originalValue) const {
    llvm::ScalarEvolution& scalarEvolution = *scop_.getSE();
    return scalarEvolution.isSCEVable(originalValue->getType())
               ? scalarEvolution.getSCEVAtScope(originalValue,
                                                scop_.getLI()->getLoopFor(scop_.getEntry()))
               : nullptr;
}

bool LiveIns::isComputedFromParameters(llvm::Instruction& instruction) const {
    if (!scop_.getSE()->isSCEVable(instruction.getType()))
        return false;
    const llvm::SCEV* expression = scop_.getSE()->getSCEV(&instruction);
    const auto isVariant = [&](const llvm::SCEV* subexpression) {
        if (const auto* recurrence = llvm::dyn_cast<llvm::SCEVAddRecExpr>(subexpression))
            return scop_.contains(recurrence->getLoop());
        const auto* unknownExpression = llvm::dyn_cast<llvm::SCEVUnknown>(subexpression);
        auto* definition = unknownExpression != nullptr
                               ? llvm::dyn_cast<llvm::Instruction>(unknownExpression->getValue())
                               : nullptr;
        return definition != nullptr && scop_.contains(definition) &&
               scop_.lookupInvariantEquivClass(definition) == nullptr;
    };
    const auto isCompoundParameter = [&](const llvm::SCEV* subexpression) {
        const auto* recurrence = llvm::dyn_cast<llvm::SCEVAddRecExpr>(subexpression);
        return (!llvm::isa<llvm::SCEVUnknown>(subexpression) &&
                findParameterIndex(scop_, subexpression)) ||
               factors_.findCompoundParameters(
                   recurrence != nullptr ? getZeroBasedRecurrence(*scop_.getSE(), *recurrence)
                                         : subexpression);
    };
    return !llvm::SCEVExprContains(expression, isVariant) &&
           llvm::SCEVExprContains(expression, isCompoundParameter);
}

llvm::Value* LiveIns::findParameter(const llvm::SCEV* expression) {
    const std::optional<std::size_t> index = findParameterIndex(scop_, expression);
    if (!index)
        return nullptr;
    llvm::Value* value = parameters_.at(*index);
    return expression->getType()->isPointerTy()
               ? builder_.CreateIntToPtr(value, expression->getType())
               : builder_.CreateSExtOrTrunc(value, expression->getType());
}

/// Null unless a factor of `expression` is a compound parameter.
llvm::Value* LiveIns::expandMonomial(const llvm::SCEV* expression) {
    const std::optional<Factorization> factors = factors_.findCompoundParameters(expression);
    if (!factors)
        return nullptr;
    llvm::Value* product = builder_.getInt64(factors->coefficient);
    for (const std::size_t index : factors->parameters)
        product = builder_.CreateMul(product, parameters_.at(index));
    for (const llvm::SCEV* factor : factors->otherFactors)
        product = builder_.CreateMul(
            product, builder_.CreateSExtOrTrunc(expandExpression(factor), product->getType()));
    return builder_.CreateSExtOrTrunc(product, expression->getType());
}

llvm::Value* LiveIns::findInput(llvm::Value* originalValue) {
    if (inputs_.empty())
        return nullptr;
    std::string name;
    llvm::raw_string_ostream stream(name);
    originalValue->printAsOperand(stream, false);
    const auto it = inputs_.find(name);
    if (it == inputs_.end())
        return nullptr;
    unusedInputs_.erase(name);
    return loadScalar(builder_, it->second.first, it->second.second, originalValue->getType());
}

llvm::Value* LiveIns::expandValue(llvm::Value* originalValue) {
    // Each hoisted load of one address may have its own scalar.
    if (values_.contains(originalValue))
        return values_[originalValue];
    if (const auto it = values_.find(getRepresentativeValue(scop_, originalValue));
        it != values_.end())
        return it->second;
    const llvm::SCEV* expression = getExpression(originalValue);
    if (expression == nullptr || llvm::isa<llvm::ConstantData>(originalValue))
        return expandUnknown(originalValue);
    llvm::Value* value = expandExpression(expression);
    // Scalar evolution writes a null pointer as an integer, and ignores address spaces.
    return value->getType() == originalValue->getType()
               ? value
               : builder_.CreateCast(
                     llvm::CastInst::getCastOpcode(value, false, originalValue->getType(), false),
                     value, originalValue->getType());
}

llvm::Value* LiveIns::expandUnknown(llvm::Value* originalValue) {
    originalValue = getRepresentativeValue(scop_, originalValue);
    if (const auto it = values_.find(originalValue); it != values_.end())
        return it->second;
    if (llvm::isa<llvm::ConstantData>(originalValue))
        return originalValue;
    if (llvm::Value* input = findInput(originalValue))
        return values_[originalValue] = input;
    llvm::Instruction* clonedInstruction = nullptr;
    if (auto* constant = llvm::dyn_cast<llvm::ConstantExpr>(originalValue))
        clonedInstruction = constant->getAsInstruction();
    else if (auto* instruction = llvm::dyn_cast<llvm::Instruction>(originalValue);
             instruction != nullptr &&
             llvm::isa<llvm::BinaryOperator, llvm::CastInst, llvm::CmpInst, llvm::SelectInst,
                       llvm::FreezeInst>(instruction) &&
             llvm::isSafeToSpeculativelyExecute(instruction))
        clonedInstruction =
            instruction->clone(); // Polly looks through `n / 2` and `n > 0`; SCEV does not.
    else
        return llvm::Constant::getNullValue(originalValue->getType());
    for (llvm::Use& operand : clonedInstruction->operands())
        operand = expandValue(operand);
    clonedInstruction->dropPoisonGeneratingFlags();
    return values_[originalValue] = builder_.Insert(clonedInstruction);
}

llvm::Value* LiveIns::emitSum(llvm::Value* lhs, llvm::Value* rhs) {
    if (rhs->getType()->isPointerTy())
        std::swap(lhs, rhs);
    return lhs->getType()->isPointerTy() ? builder_.CreatePtrAdd(lhs, rhs)
                                         : builder_.CreateAdd(lhs, rhs);
}

/// The recurrence belongs to a loop around the SCoP.
llvm::Value* LiveIns::expandRecurrence(const llvm::SCEVAddRecExpr& recurrence) {
    llvm::ScalarEvolution& scalarEvolution = *scop_.getSE();
    const llvm::Loop* loop = recurrence.getLoop();
    if (llvm::Value* zeroBasedValue =
            expandMonomial(getZeroBasedRecurrence(scalarEvolution, recurrence)))
        return emitSum(expandExpression(recurrence.getStart()), zeroBasedValue);
    for (llvm::PHINode& phi : loop->getHeader()->phis()) {
        if (!phi.getType()->isIntegerTy() || !recurrence.getType()->isIntegerTy())
            continue;
        const llvm::SCEV* offset = scalarEvolution.getMinusSCEV(
            &recurrence, scalarEvolution.getTruncateOrSignExtend(scalarEvolution.getSCEV(&phi),
                                                                 recurrence.getType()));
        if (llvm::Value* input =
                scalarEvolution.isLoopInvariant(offset, loop) ? findInput(&phi) : nullptr)
            return emitSum(builder_.CreateSExtOrTrunc(input, recurrence.getType()),
                           expandExpression(offset));
    }
    return expandExpression(recurrence.getStart());
}

llvm::Value* LiveIns::expandOperation(const llvm::SCEVNAryExpr& operation) {
    llvm::Value* result = expandExpression(operation.getOperand(0));
    for (const llvm::SCEV* operand : operation.operands().drop_front()) {
        llvm::Value* operandValue = expandExpression(operand);
        const auto emitSelect = [&](llvm::CmpInst::Predicate predicate) {
            return builder_.CreateSelect(builder_.CreateICmp(predicate, result, operandValue),
                                         result, operandValue);
        };
        switch (operation.getSCEVType()) {
        case llvm::scAddExpr: result = emitSum(result, operandValue); break;
        case llvm::scMulExpr: result = builder_.CreateMul(result, operandValue); break;
        case llvm::scSMaxExpr: result = emitSelect(llvm::CmpInst::ICMP_SGT); break;
        case llvm::scSMinExpr: result = emitSelect(llvm::CmpInst::ICMP_SLT); break;
        case llvm::scUMaxExpr: result = emitSelect(llvm::CmpInst::ICMP_UGT); break;
        default: result = emitSelect(llvm::CmpInst::ICMP_ULT);
        }
    }
    return result;
}

llvm::Value* LiveIns::expandExpression(const llvm::SCEV* expression) {
    llvm::Value*& value = expressions_[expression];
    if (value != nullptr)
        return value;
    llvm::Type* type = expression->getType();
    if (const auto* constant = llvm::dyn_cast<llvm::SCEVConstant>(expression))
        return value = constant->getValue();
    const auto* unknownExpression = llvm::dyn_cast<llvm::SCEVUnknown>(expression);
    // A base pointer is a parameter too if the region compares it.
    if (unknownExpression != nullptr &&
        values_.contains(getRepresentativeValue(scop_, unknownExpression->getValue())))
        return value = expandUnknown(unknownExpression->getValue());
    if (llvm::Value* parameter = findParameter(expression))
        return value = parameter;
    if (unknownExpression != nullptr)
        return value = expandUnknown(unknownExpression->getValue());
    if (llvm::Value* monomial = expandMonomial(expression))
        return value = monomial;
    if (const auto* recurrence = llvm::dyn_cast<llvm::SCEVAddRecExpr>(expression))
        return value = expandRecurrence(*recurrence);
    if (const auto* cast = llvm::dyn_cast<llvm::SCEVCastExpr>(expression)) {
        llvm::Value* operand = expandExpression(cast->getOperand());
        return value = operand->getType()->isPointerTy()
                           ? builder_.CreatePtrToInt(operand, type)
                           : builder_.CreateIntCast(operand, type,
                                                    llvm::isa<llvm::SCEVSignExtendExpr>(cast));
    }
    if (const auto* division = llvm::dyn_cast<llvm::SCEVUDivExpr>(expression)) {
        // It is computed before the region, and so before any test of the divisor.
        llvm::Value* divisor = builder_.CreateBinaryIntrinsic(llvm::Intrinsic::umax,
                                                              expandExpression(division->getRHS()),
                                                              llvm::ConstantInt::get(type, 1));
        return value = builder_.CreateUDiv(expandExpression(division->getLHS()), divisor);
    }
    if (const auto* operation = llvm::dyn_cast<llvm::SCEVNAryExpr>(expression))
        return value = expandOperation(*operation);
    throw InputError("the region depends on the length of a scalable vector");
}

} // namespace lw
