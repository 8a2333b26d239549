#include "app/frontends/opencl/atomics.h"

#include "app/frontends/opencl/kernel_metadata.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

#include <map>

namespace lw {
namespace {

using AtomicOperation = llvm::AtomicRMWInst::BinOp;

// The fences keep LLVM from forwarding a value to a later plain load, which would hide its race.

llvm::Value* emitAtomicLoad(llvm::IRBuilder<>& builder, llvm::Type* type, llvm::Value* address) {
    llvm::LoadInst* load = builder.CreateLoad(type, address);
    load->setAtomic(llvm::AtomicOrdering::Monotonic);
    builder.CreateFence(llvm::AtomicOrdering::SequentiallyConsistent);
    return load;
}

llvm::Value* emitAtomicStore(llvm::IRBuilder<>& builder, llvm::Value* value, llvm::Value* address) {
    llvm::StoreInst* store = builder.CreateStore(value, address);
    store->setAtomic(llvm::AtomicOrdering::Monotonic);
    builder.CreateFence(llvm::AtomicOrdering::SequentiallyConsistent);
    return store;
}

/// Returns the value that `address` had before.
llvm::Value* emitReadModifyWrite(llvm::IRBuilder<>& builder, AtomicOperation operation,
                                 llvm::Value* address, llvm::Value* operand) {
    llvm::Value* oldValue = emitAtomicLoad(builder, operand->getType(), address);
    emitAtomicStore(builder, llvm::buildAtomicRMWValue(operation, builder, oldValue, operand),
                    address);
    return oldValue;
}

/// Returns null if the built-in function is not supported.
llvm::Value* expandAtomicCall(llvm::IRBuilder<>& builder, llvm::CallBase& callSite) {
    const std::string builtinName = getBuiltinName(callSite);
    llvm::StringRef name = llvm::StringRef(builtinName).split('_').second;
    name.consume_front("fetch_");
    name.consume_back("_explicit");
    if (callSite.arg_empty() || !callSite.getArgOperand(0)->getType()->isPointerTy())
        return nullptr;
    llvm::Type* type = callSite.getType();
    llvm::Value* address = callSite.getArgOperand(0);
    llvm::Value* operand = callSite.arg_size() > 1 ? callSite.getArgOperand(1) : nullptr;
    if (type->isVoidTy())
        return name == "store" && operand != nullptr ? emitAtomicStore(builder, operand, address)
                                                     : nullptr;
    if (name == "load")
        return emitAtomicLoad(builder, type, address);
    if ((name == "inc" || name == "dec") && type->isIntegerTy())
        return emitReadModifyWrite(builder,
                                   name == "inc" ? AtomicOperation::Add : AtomicOperation::Sub,
                                   address, llvm::ConstantInt::get(type, 1));
    if (operand == nullptr || operand->getType() != type)
        return nullptr;
    if (name == "xchg" || name == "exchange")
        return emitReadModifyWrite(builder, AtomicOperation::Xchg, address, operand);
    if (!type->isIntegerTy())
        return nullptr;
    if (name == "cmpxchg" && callSite.arg_size() == 3) {
        llvm::Value* oldValue = emitAtomicLoad(builder, type, address);
        emitAtomicStore(builder,
                        builder.CreateSelect(builder.CreateICmpEQ(oldValue, operand),
                                             callSite.getArgOperand(2), oldValue),
                        address);
        return oldValue;
    }
    const bool isUnsigned =
        llvm::demangle(callSite.getCalledFunction()->getName()).contains("unsigned");
    const std::map<llvm::StringRef, AtomicOperation> operations{
        {"add", AtomicOperation::Add},
        {"sub", AtomicOperation::Sub},
        {"and", AtomicOperation::And},
        {"or", AtomicOperation::Or},
        {"xor", AtomicOperation::Xor},
        {"min", isUnsigned ? AtomicOperation::UMin : AtomicOperation::Min},
        {"max", isUnsigned ? AtomicOperation::UMax : AtomicOperation::Max}};
    return operations.contains(name)
               ? emitReadModifyWrite(builder, operations.at(name), address, operand)
               : nullptr;
}

} // namespace

void expandAtomics(llvm::Function& kernel) {
    for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(kernel))) {
        auto* callSite = llvm::dyn_cast<llvm::CallBase>(&instruction);
        const std::string name = callSite != nullptr ? getBuiltinName(*callSite) : "";
        llvm::IRBuilder<> builder(&instruction);
        llvm::Value* replacement = nullptr;
        if (auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction))
            replacement = emitReadModifyWrite(builder, update->getOperation(),
                                              update->getPointerOperand(), update->getValOperand());
        else if (callSite != nullptr && name.starts_with("atom"))
            replacement = expandAtomicCall(builder, *callSite);
        else if (!llvm::isa<llvm::AtomicCmpXchgInst>(instruction))
            continue;
        if (replacement == nullptr)
            throwUnsupported(instruction, "the atomic operation " +
                                              (name.empty() ? instruction.getOpcodeName() : name));
        if (!instruction.use_empty())
            instruction.replaceAllUsesWith(replacement);
        instruction.eraseFromParent();
    }
}

} // namespace lw
