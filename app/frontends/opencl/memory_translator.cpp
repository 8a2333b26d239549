#include "app/frontends/opencl/memory_translator.h"

#include "app/frontends/common/operations.h"
#include "app/frontends/opencl/index_arithmetic.h"
#include "app/frontends/opencl/kernel_metadata.h"
#include "model/expression/polynomial.h"
#include "model/support/errors.h"

#include <fmt/core.h>
#include <llvm/Analysis/ConstantFolding.h>

#include <algorithm>

namespace lw {
namespace {

/// Returns the scalar element type of nested arrays and vectors.
llvm::Type* getInnermostType(llvm::Type* type) {
    while (type->getNumContainedTypes() > 0)
        type = type->getContainedType(0);
    return type;
}

/// Returns null for an argument, whose pointee type LLVM does not record.
llvm::Type* getAllocatedType(const llvm::Value& base) {
    if (const auto* allocation = llvm::dyn_cast<llvm::AllocaInst>(&base))
        return allocation->getAllocatedType();
    const auto* global = llvm::dyn_cast<llvm::GlobalVariable>(&base);
    return global != nullptr ? global->getValueType() : nullptr;
}

/// Strips Clang's decorations: the `tile` of kernel `blur` is `blur.tile`, and an inlined copy of
/// `w` may be `w.i`.
std::string getSourceName(const llvm::Value& base) {
    const llvm::StringRef name = base.getName();
    const llvm::StringRef sourceName = llvm::isa<llvm::GlobalVariable>(base)
                                           ? name.substr(name.rfind('.') + 1)
                                           : name.split('.').first;
    return sourceName.empty() ? "memory" : sourceName.str();
}

} // namespace

MemoryTranslator::MemoryTranslator(llvm::Function& kernel,
                                   const std::vector<std::string>& localArguments,
                                   WorkItem& workItem, ValueTranslator& valueTranslator,
                                   const llvm::LoopInfo& loopInfo)
    : dataLayout_(kernel.getDataLayout()), workItem_(workItem), valueTranslator_(valueTranslator),
      loopInfo_(loopInfo) {
    Routine& routine = workItem.routine;
    for (const llvm::Argument& argument : kernel.args()) {
        const std::size_t index = variableIndices_[&argument] = routine.variables.size();
        const llvm::Type* type = argument.getType();
        const std::optional<ScalarType> scalarType = toScalarType(type->getScalarType());
        Variable& argumentVariable = routine.variables.emplace_back(
            Variable{getArgumentName(argument),
                     getDeclaredType(argument).value_or(scalarType.value_or(ScalarType::Float)),
                     {},
                     true});
        if (type->isPointerTy()) {
            argumentVariable.sizes.emplace_back();
            if (isDeclaredLocal(argument) ||
                std::ranges::contains(localArguments, argumentVariable.name)) {
                argumentVariable.isArgument = false;
                workItem.localMemory.push_back(index);
            }
        } else if (!scalarType) {
            throw InputError("cannot model the type of argument " + argumentVariable.name);
        } else if (const auto* vectorType = llvm::dyn_cast<llvm::FixedVectorType>(type)) {
            argumentVariable.sizes.emplace_back(makeIntegerConstant(vectorType->getNumElements()));
        } else {
            valueTranslator.bindValue(argument,
                                      makeCast(*scalarType, makeVariableReference(routine, index)));
        }
    }
}

MemoryTranslator::Address MemoryTranslator::decomposeAddress(llvm::Value* pointer) {
    const auto addOffsetTerms = [&](Address& address, const LinearOffset& offset,
                                    const Expression* multiplier) {
        for (const auto& [term, byteScale] : offset.terms)
            address.terms.emplace_back(multiplier
                                           ? makeBinary(valueTranslator_.translateInteger(term),
                                                        Operator::Multiply, *multiplier)
                                           : valueTranslator_.translateInteger(term),
                                       byteScale);
        if (offset.constant != 0)
            address.terms.emplace_back(multiplier ? *multiplier : makeIntegerConstant(1),
                                       offset.constant);
    };
    if (llvm::isa<llvm::Argument, llvm::AllocaInst, llvm::GlobalVariable>(pointer))
        return {pointer};
    if (auto* cast = llvm::dyn_cast<llvm::AddrSpaceCastOperator>(pointer))
        return decomposeAddress(cast->getPointerOperand());
    if (auto* gep = llvm::dyn_cast<llvm::GEPOperator>(pointer))
        if (LinearOffset offset; accumulateGepOffset(*gep, dataLayout_, offset)) {
            Address address = decomposeAddress(gep->getPointerOperand());
            addOffsetTerms(address, offset, nullptr);
            return address;
        }
    const auto* phi = llvm::dyn_cast<llvm::PHINode>(pointer);
    const auto tripCountEntry = exitTripCounts_.find(phi);
    const bool isAfterLoop = tripCountEntry != exitTripCounts_.end();
    if (isAfterLoop)
        phi = llvm::cast<llvm::PHINode>(phi->getIncomingValue(0));
    if (const std::optional<InductionDescriptor> induction =
            phi != nullptr ? valueTranslator_.findAffineInduction(*phi) : std::nullopt) {
        Address address = decomposeAddress(induction->start);
        const Expression iterationNumber =
            isAfterLoop ? tripCountEntry->second
                        : valueTranslator_.getLoopInduction(*loopInfo_.getLoopFor(phi->getParent()))
                              .buildIterationNumber();
        addOffsetTerms(address, induction->stepInstruction, &iterationNumber);
        return address;
    }
    throw UnsupportedConstruct("a pointer that is swapped, loaded or advanced by a varying stride");
}

std::size_t MemoryTranslator::getOrCreateVariable(llvm::Value& base, ScalarType type) {
    std::vector<Variable>& variables = workItem_.routine.variables;
    const auto [entry, isNew] = variableIndices_.try_emplace(&base, variables.size());
    const std::size_t index = entry->second;
    if (isNew) {
        const auto elementCount = static_cast<long>(
            dataLayout_.getTypeAllocSize(getAllocatedType(base)) / getByteSize(type));
        variables.push_back(
            {getSourceName(base), type, {makeIntegerConstant(elementCount, ScalarType::Int64)}});
        auto* global = llvm::dyn_cast<llvm::GlobalVariable>(&base);
        if (const auto* allocation = llvm::dyn_cast<llvm::AllocaInst>(&base);
            allocation != nullptr && allocation->isArrayAllocation())
            throw UnsupportedConstruct("an array of variable length");
        if (global != nullptr && global->hasInitializer() && global->isConstant())
            emitTableInitializers(*global, index, elementCount);
        else if (global != nullptr && global->hasInitializer() &&
                 llvm::isa<llvm::UndefValue>(global->getInitializer()))
            workItem_.localMemory.push_back(index); // Only local memory is uninitialized in OpenCL.
        else if (global != nullptr)
            throw UnsupportedConstruct("the program-scope variable " + getSourceName(base));
    }
    Variable& arrayVariable = variables[index];
    if (const ScalarType firstAccessType = accessTypes_.try_emplace(index, type).first->second;
        firstAccessType != type)
        throw UnsupportedConstruct(fmt::format("the use of {} as both {} and {}",
                                               arrayVariable.name, getCTypeName(firstAccessType),
                                               getCTypeName(type)));
    if (isFloating(type) || arrayVariable.type != toUnsignedType(type))
        arrayVariable.type = type;
    return index;
}

void MemoryTranslator::emitTableInitializers(llvm::GlobalVariable& table, std::size_t variableIndex,
                                             long elementCount) {
    constexpr long maxTableEntries = 256;
    if (elementCount > maxTableEntries)
        throw UnsupportedConstruct(fmt::format("a table of over {} constants", maxTableEntries));
    llvm::Type* type = getInnermostType(table.getValueType());
    const ScalarType elementType = workItem_.routine.variables[variableIndex].type;
    if (toScalarType(type) != elementType)
        throw UnsupportedConstruct("a table of several types");
    workItem_.constantTables.push_back(variableIndex);
    for (long index = 0; index < elementCount; ++index)
        if (llvm::Constant* entry = llvm::ConstantFoldLoadFromConst(
                table.getInitializer(), type, llvm::APInt(64, index * getByteSize(elementType)),
                dataLayout_))
            tableInitializers_.push_back(
                makeAssignStmt(makeVariableReference(workItem_.routine, variableIndex,
                                                     {makeIntegerConstant(index)}),
                               valueTranslator_(entry), ""));
        else
            throw UnsupportedConstruct("a table of several types");
}

Expression MemoryTranslator::translateElementAccess(llvm::Value* pointer, const llvm::Type* type,
                                                    const Expression& elementOffset) {
    const ScalarType elementType = requireScalarType(type);
    if (type->isIntegerTy(1))
        throw UnsupportedConstruct("an i1 value in memory");
    if (const auto* phi = llvm::dyn_cast<llvm::PHINode>(pointer);
        phi != nullptr && valueTranslator_.getPathConditions().collectBranchConditions(*phi)) {
        // LLVM merges the stores at the ends of two branches.
        Expression element = translateElementAccess(phi->getIncomingValue(0), type, elementOffset);
        element.operands = {valueTranslator_.getPathConditions().translatePhiToSelect(
            *phi, [&](llvm::Value* incomingPointer) {
                const Expression incomingElement =
                    translateElementAccess(incomingPointer, type, elementOffset);
                if (incomingElement.index != element.index)
                    throw UnsupportedConstruct("a pointer to one of two arrays");
                return incomingElement.operands[0];
            })};
        return element;
    }
    const Address address = decomposeAddress(pointer);
    const std::size_t variableIndex = getOrCreateVariable(*address.base, elementType);
    const auto elementSize = static_cast<long>(getByteSize(elementType));
    Expression subscript = elementOffset;
    Polynomial unalignedBytes; // Optimized IR counts some offsets in bytes.
    for (const auto& [term, byteScale] : address.terms)
        if (byteScale % elementSize != 0)
            unalignedBytes = unalignedBytes + Polynomial(term) * Polynomial(byteScale);
        else
            subscript = buildSum(
                subscript, Polynomial(term).getConstant() == 1
                               ? makeIntegerConstant(byteScale / elementSize, ScalarType::Int64)
                               : multiplyByConstant(term, byteScale / elementSize));
    const auto [quotient, remainder] = unalignedBytes.divideByMonomial(Polynomial(elementSize));
    if (remainder.getConstant() != 0)
        throw UnsupportedConstruct("an access that may straddle the elements of " +
                                   workItem_.routine.variables[variableIndex].name);
    return makeVariableReference(workItem_.routine, variableIndex,
                                 {buildSum(subscript, quotient.toExpression())});
}

Expression MemoryTranslator::translateArgumentLane(llvm::ExtractElementInst& extraction) {
    if (!llvm::isa<llvm::Argument>(extraction.getVectorOperand()))
        throw UnsupportedConstruct(
            describeInstruction(llvm::isa<llvm::Instruction>(extraction.getVectorOperand())
                                    ? *llvm::cast<llvm::Instruction>(extraction.getVectorOperand())
                                    : extraction));
    return makeVariableReference(workItem_.routine,
                                 variableIndices_.at(extraction.getVectorOperand()),
                                 {valueTranslator_.translateInteger(extraction.getIndexOperand())});
}

Stmt MemoryTranslator::translateMemIntrinsic(llvm::MemIntrinsic& operation) {
    const auto* memcpyCall = llvm::dyn_cast<llvm::MemCpyInst>(&operation);
    const auto* memsetCall = llvm::dyn_cast<llvm::MemSetInst>(&operation);
    const auto* byteCount = llvm::dyn_cast<llvm::ConstantInt>(operation.getLength());
    const auto* fillByte =
        memsetCall ? llvm::dyn_cast<llvm::ConstantInt>(memsetCall->getValue()) : nullptr;
    llvm::Type* allocatedType = getAllocatedType(*decomposeAddress(operation.getRawDest()).base);
    if (allocatedType == nullptr && memcpyCall != nullptr)
        allocatedType = getAllocatedType(*decomposeAddress(memcpyCall->getRawSource()).base);
    // An assignment of one structure to another.
    for (const llvm::Value* pointer : operation.args())
        if (const auto* address = llvm::dyn_cast<llvm::GEPOperator>(pointer);
            allocatedType == nullptr && address != nullptr &&
            address->getResultElementType()->isStructTy())
            allocatedType = address->getResultElementType();
    if (allocatedType == nullptr || byteCount == nullptr ||
        (memcpyCall == nullptr && !(fillByte && fillByte->isZero())))
        throw UnsupportedConstruct(describeInstruction(operation));
    llvm::Type* type = getInnermostType(allocatedType);
    const auto elementSize = static_cast<long>(getByteSize(requireScalarType(type)));
    if (byteCount->getSExtValue() % elementSize != 0)
        throw UnsupportedConstruct(describeInstruction(operation));

    workItem_.routine.variables.push_back({"e", ScalarType::Int64});
    const Expression inductionVariable =
        makeVariableReference(workItem_.routine, workItem_.routine.variables.size() - 1);
    const Expression value =
        memcpyCall != nullptr
            ? translateElementAccess(memcpyCall->getRawSource(), type, inductionVariable)
            : valueTranslator_(llvm::Constant::getNullValue(type));
    const std::string sourceLocation = getSourceLocation(operation);
    return makeLoopStmt(
        inductionVariable, makeIntegerConstant(0),
        makeBinary(inductionVariable, Operator::Less,
                   makeIntegerConstant(byteCount->getSExtValue() / elementSize, ScalarType::Int64)),
        1,
        {makeAssignStmt(translateElementAccess(operation.getRawDest(), type, inductionVariable),
                        value, sourceLocation)},
        sourceLocation);
}

} // namespace lw
