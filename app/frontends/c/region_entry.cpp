#include "app/frontends/c/region_entry.h"

#include "model/formats/c/region_markers.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/Transforms/Utils/Local.h>

#include <stdexcept>

namespace lw {
namespace {

std::vector<llvm::CallInst*> findMarkerCalls(llvm::Module& module, const char* name) {
    std::vector<llvm::CallInst*> calls;
    if (llvm::Function* marker = module.getFunction(name))
        for (llvm::User* user : marker->users())
            calls.push_back(llvm::cast<llvm::CallInst>(user));
    return calls;
}

/// The argument that the prologue stores in a parameter's stack slot.
llvm::Argument& findStoredArgument(llvm::Value& stackSlot) {
    for (llvm::User* user : stackSlot.users())
        if (auto* store = llvm::dyn_cast<llvm::StoreInst>(user)) {
            llvm::Value* value = store->getValueOperand();
            while (auto* conversion = llvm::dyn_cast<llvm::CastInst>(value))
                value = conversion->getOperand(0);
            if (auto* argument = llvm::dyn_cast<llvm::Argument>(value))
                return *argument;
        }
    throw std::runtime_error("a parameter of the function is not passed in a register");
}

/// Nothing after the region runs: no destructor, and no cleanup function.
void replaceWithReturn(llvm::CallInst& leaveCall) {
    llvm::BasicBlock* const block = leaveCall.getParent();
    llvm::Function* const function = block->getParent();
    llvm::changeToUnreachable(&leaveCall);
    block->getTerminator()->eraseFromParent();
    llvm::Type* const type = function->getReturnType();
    llvm::IRBuilder<>(block).CreateRet(type->isVoidTy() ? nullptr
                                                        : llvm::Constant::getNullValue(type));
    function->setAttributes(function->getAttributes().removeAttributesAtIndex(
        function->getContext(), llvm::AttributeList::ReturnIndex));
    for (const auto attribute : {llvm::Attribute::NoReturn, llvm::Attribute::Memory,
                                 llvm::Attribute::AlwaysInline, llvm::Attribute::Cold})
        function->removeFnAttr(attribute);
    function->addFnAttr(llvm::Attribute::NoInline);
    llvm::removeUnreachableBlocks(*function);
}

/// The address of a reference is loaded from its stack slot. A lambda's by-copy capture has no such
/// load, and is skipped.
void bindReferences(llvm::Module& module) {
    for (llvm::CallInst* call : findMarkerCalls(module, markers::bindReferenceFunction)) {
        if (auto* address = llvm::dyn_cast<llvm::LoadInst>(call->getArgOperand(0))) {
            llvm::IRBuilder<>(call).CreateStore(call->getArgOperand(1),
                                                address->getPointerOperand());
            address->dropUnknownNonDebugMetadata(); // The metadata does not hold before the store.
        }
        call->eraseFromParent();
    }
}

/// The harness also assigns pointers that are declared constant.
void makeAssignedGlobalsWritable(llvm::Function& function) {
    for (llvm::Instruction& instruction : llvm::instructions(function))
        if (auto* copy = llvm::dyn_cast<llvm::MemCpyInst>(&instruction))
            if (auto* global = llvm::dyn_cast<llvm::GlobalVariable>(
                    llvm::getUnderlyingObject(copy->getDest())))
                global->setConstant(false);
}

/// Returns zero or, for a pointer, zero-initialized memory for its pointee.
llvm::Value* createDefaultArgument(llvm::IRBuilder<>& builder, llvm::Argument& argument) {
    if (!argument.getType()->isPointerTy())
        return llvm::Constant::getNullValue(argument.getType());
    llvm::Module& module = *argument.getParent()->getParent();
    std::uint64_t byteCount = argument.getDereferenceableBytes();
    if (llvm::Type* pointee = argument.getPointeeInMemoryValueType())
        byteCount += module.getDataLayout().getTypeAllocSize(pointee);
    return builder.CreateCall(
        module.getOrInsertFunction("loopwright_allocate", builder.getPtrTy(), builder.getInt64Ty()),
        builder.getInt64(byteCount));
}

} // namespace

void addRegionEntry(llvm::Module& module) {
    if (module.getTargetTriple().getArch() != llvm::Triple(llvm::sys::getProcessTriple()).getArch())
        throw std::runtime_error("the flags select the target " + module.getTargetTriple().str() +
                                 ", which does not run here");
    const std::vector<llvm::CallInst*> leaveCalls = findMarkerCalls(module, markers::leaveFunction);
    if (leaveCalls.size() != 1)
        throw std::runtime_error("the function is not compiled exactly once");
    llvm::Function& function = *leaveCalls.front()->getFunction();
    replaceWithReturn(*leaveCalls.front());
    bindReferences(module);
    makeAssignedGlobalsWritable(function);

    llvm::IRBuilder<> builder(module.getContext());
    llvm::Type* const pointerType = builder.getPtrTy();
    llvm::Function* const entryFunction = llvm::Function::Create(
        llvm::FunctionType::get(builder.getVoidTy(), {pointerType, pointerType}, false),
        llvm::Function::ExternalLinkage, "loopwright_entry", module);
    builder.SetInsertPoint(llvm::BasicBlock::Create(module.getContext(), "", entryFunction));
    builder.CreateStore(entryFunction->getArg(0),
                        module.getOrInsertGlobal(markers::sizesVariable, pointerType));
    builder.CreateStore(entryFunction->getArg(1),
                        module.getOrInsertGlobal(markers::arraysVariable, pointerType));

    std::vector<llvm::Value*> arguments;
    for (llvm::Argument& argument : function.args())
        arguments.push_back(createDefaultArgument(builder, argument));
    for (const bool isArray : {false, true})
        for (llvm::CallInst* call : findMarkerCalls(module, isArray ? markers::passArrayFunction
                                                                    : markers::passSizeFunction)) {
            llvm::Argument& argument = findStoredArgument(*call->getArgOperand(0));
            llvm::Type* const type = isArray ? pointerType : builder.getInt64Ty();
            llvm::Value* const value = builder.CreateLoad(
                type, builder.CreateGEP(type, entryFunction->getArg(isArray ? 1 : 0),
                                        call->getArgOperand(1)));
            arguments[argument.getArgNo()] =
                isArray ? value : builder.CreateSExtOrTrunc(value, argument.getType());
            call->eraseFromParent();
        }
    llvm::CallInst* const call = builder.CreateCall(&function, arguments);
    call->setCallingConv(function.getCallingConv());
    call->setAttributes(function.getAttributes().removeFnAttributes(module.getContext()));
    builder.CreateRetVoid();
}

} // namespace lw
