#include "app/frontends/common/reference_entry.h"

#include <fmt/core.h>
#include <llvm/Analysis/Utils/Local.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace lw {
namespace {

llvm::Type* getElementType(const Json& arrayIndex, llvm::LLVMContext& context) {
    const unsigned bitCount = arrayIndex.at("bits");
    if (arrayIndex.at("is_floating") == false)
        return llvm::Type::getIntNTy(context, bitCount);
    return bitCount == 32 ? llvm::Type::getFloatTy(context) : llvm::Type::getDoubleTy(context);
}

void lowerAddressesToByteOffsets(llvm::Function& function) {
    for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function)))
        if (auto* address = llvm::dyn_cast<llvm::GetElementPtrInst>(&instruction)) {
            llvm::IRBuilder<> builder(address);
            llvm::Value* offset = llvm::emitGEPOffset(&builder, function.getDataLayout(), address);
            address->replaceAllUsesWith(builder.CreatePtrAdd(address->getPointerOperand(), offset,
                                                             "", address->getNoWrapFlags()));
            address->eraseFromParent();
        }
}

/// Returns whether any instruction had fast-math flags.
bool removeFastMathFlags(llvm::Module& module) {
    bool hadFlags = false;
    for (llvm::Function& function : module)
        for (llvm::Instruction& instruction : llvm::instructions(function))
            if (llvm::isa<llvm::FPMathOperator>(instruction)) {
                hadFlags |= instruction.getFastMathFlags().any();
                instruction.copyFastMathFlags(llvm::FastMathFlags());
            }
    return hadFlags;
}

void removeCompilerAssumptions(llvm::Instruction& instruction) {
    const auto reduceAlignment = [&](auto* access, llvm::Type* type) {
        access->setAlignment(
            std::min(access->getAlign(),
                     instruction.getDataLayout().getABITypeAlign(type->getScalarType())));
    };
    if (auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction))
        reduceAlignment(load, load->getType());
    if (auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction))
        reduceAlignment(store, store->getValueOperand()->getType());
    // Generated inputs need not satisfy the source's metadata on loaded values.
    instruction.dropPoisonGeneratingMetadata();
}

} // namespace

ReferenceEntry::ReferenceEntry(llvm::Module& module, const Json& request, const std::string& name)
    : module_(module), builder_(module.getContext()),
      function_(llvm::Function::Create(
          llvm::FunctionType::get(builder_.getVoidTy(), {builder_.getPtrTy(), builder_.getPtrTy()},
                                  false),
          llvm::GlobalValue::ExternalLinkage, name, module)),
      parameterCount_(request.at("parameter_count")) {
    if (function_->getName() != name)
        throw InputError("the source defines the reserved symbol " + name);
    builder_.SetInsertPoint(llvm::BasicBlock::Create(module.getContext(), "entry", function_));
    builder_.SetInsertPoint(builder_.CreateRetVoid());
    for (std::size_t extentIndex = parameterCount_; const Json& arrayIndex : request.at("arrays")) {
        arrays_.push_back({arrayIndex.at("name"), getElementType(arrayIndex, module.getContext()),
                           arrayIndex.at("rank"), arrayIndex.at("is_written"), extentIndex});
        extentIndex += arrays_.back().rank;
    }
}

const EntryArray& ReferenceEntry::getArray(std::size_t index) const {
    if (index >= arrays_.size())
        throw InputError(fmt::format("the source has more than the {} arrays that were modelled",
                                     arrays_.size()));
    return arrays_[index];
}

llvm::Value* ReferenceEntry::loadSize(std::size_t index) {
    llvm::Type* type = builder_.getInt64Ty();
    return builder_.CreateLoad(type,
                               builder_.CreateConstGEP1_64(type, function_->getArg(0), index));
}

llvm::Value* ReferenceEntry::loadParameter(std::size_t index) {
    if (index >= parameterCount_)
        throw InputError(fmt::format(
            "the source has more than the {} parameters that were modelled", parameterCount_));
    return loadSize(index);
}

llvm::Value* ReferenceEntry::loadBasePointer(std::size_t arrayIndex) {
    llvm::Type* type = builder_.getPtrTy();
    return builder_.CreateLoad(type,
                               builder_.CreateConstGEP1_64(type, function_->getArg(1), arrayIndex),
                               getArray(arrayIndex).name);
}

ReferenceEntry::ValueList ReferenceEntry::loadExtents(std::size_t arrayIndex) {
    ValueList extents;
    for (std::size_t dimension = 0; dimension < getArray(arrayIndex).rank; ++dimension)
        extents.push_back(loadSize(getArray(arrayIndex).firstExtentIndex + dimension));
    return extents;
}

ReferenceEntry::ValueList ReferenceEntry::computeRowMajorStrides(const ValueList& extents) {
    ValueList strides(extents.size(), builder_.getInt64(1));
    for (std::size_t dimension = extents.size(); dimension-- > 1;)
        strides[dimension - 1] = builder_.CreateMul(strides[dimension], extents[dimension]);
    return strides;
}

void ReferenceEntry::emitIf(llvm::Value* condition, const std::function<void()>& emitBody) {
    llvm::Instruction* continuation = &*builder_.GetInsertPoint();
    builder_.SetInsertPoint(
        llvm::SplitBlockAndInsertIfThen(condition, continuation->getIterator(), false));
    emitBody();
    builder_.SetInsertPoint(continuation);
}

llvm::Value* ReferenceEntry::computeAddress(llvm::Type* elementType, const StridedView& view,
                                            const ValueList& subscripts) {
    llvm::Value* offset = builder_.getInt64(0);
    for (const auto [subscript, stride] : llvm::zip_equal(subscripts, view.strides))
        offset = builder_.CreateAdd(offset, builder_.CreateMul(subscript, stride));
    return builder_.CreateGEP(elementType, view.base, offset);
}

void ReferenceEntry::emitCopy(llvm::Type* elementType, const ValueList& extents,
                              const StridedView& source, const StridedView& destination) {
    llvm::Instruction* continuation = &*builder_.GetInsertPoint();
    ValueList subscripts;
    for (llvm::Value* extent : extents) {
        builder_.SetInsertPoint(
            llvm::SplitBlockAndInsertIfThen(builder_.CreateICmpSGT(extent, builder_.getInt64(0)),
                                            builder_.GetInsertPoint(), false));
        const auto [body, subscript] =
            llvm::SplitBlockAndInsertSimpleForLoop(extent, builder_.GetInsertPoint());
        builder_.SetInsertPoint(body);
        subscripts.push_back(subscript);
    }
    llvm::Value* element =
        builder_.CreateLoad(elementType, computeAddress(elementType, source, subscripts));
    builder_.CreateStore(element, computeAddress(elementType, destination, subscripts));
    builder_.SetInsertPoint(continuation);
}

llvm::Value* ReferenceEntry::bindStrides(std::size_t arrayIndex, const StridedView& modelView,
                                         const ValueList& extents, const ValueList& strides) {
    llvm::Type* type = getArray(arrayIndex).elementType;
    llvm::Value* constantZero = builder_.getInt64(0);
    llvm::Value* constantOne = builder_.getInt64(1);
    llvm::Value* needsCopy = builder_.getFalse();
    llvm::Value* elementsBeforeBase = constantZero;
    llvm::Value* elementCount = constantOne;
    for (const auto [extent, stride, modelStride] :
         llvm::zip_equal(extents, strides, modelView.strides)) {
        needsCopy = builder_.CreateOr(needsCopy, builder_.CreateICmpNE(stride, modelStride));
        llvm::Value* distance = builder_.CreateMul(builder_.CreateSub(extent, constantOne), stride);
        llvm::Value* isDescending = builder_.CreateIsNeg(distance);
        distance = builder_.CreateSelect(isDescending, builder_.CreateNeg(distance), distance);
        elementsBeforeBase = builder_.CreateAdd(
            elementsBeforeBase, builder_.CreateSelect(isDescending, distance, constantZero));
        elementCount = builder_.CreateAdd(elementCount, distance);
    }
    llvm::Value* byteCount = builder_.CreateMul(
        builder_.CreateSelect(needsCopy, elementCount, constantOne),
        builder_.getInt64(module_.getDataLayout().getTypeAllocSize(type).getFixedValue()));
    llvm::Value* buffer =
        builder_.CreateCall(module_.getOrInsertFunction("loopwright_allocate", builder_.getPtrTy(),
                                                        builder_.getInt64Ty()),
                            byteCount);
    const StridedView copyView{builder_.CreateGEP(type, buffer, elementsBeforeBase), strides};
    emitIf(needsCopy, [&] { emitCopy(type, extents, modelView, copyView); });
    if (getArray(arrayIndex).isWritten)
        copyBackEmitters_.emplace_back([=, this] {
            emitIf(needsCopy, [&] { emitCopy(type, extents, copyView, modelView); });
        });
    return builder_.CreateSelect(needsCopy, copyView.base, modelView.base);
}

llvm::CallInst* ReferenceEntry::emitTimedCall(llvm::Function& callee, const ValueList& arguments) {
    callee.removeFnAttr(llvm::Attribute::AlwaysInline);
    callee.addFnAttr(llvm::Attribute::NoInline);
    builder_.CreateCall(
        module_.getOrInsertFunction("loopwright_start_timer", builder_.getVoidTy()));
    llvm::CallInst* call = builder_.CreateCall(&callee, arguments);
    builder_.CreateCall(module_.getOrInsertFunction("loopwright_stop_timer", builder_.getVoidTy()));
    for (const std::function<void()>& emitCopyBack : copyBackEmitters_)
        emitCopyBack();
    return call;
}

void retargetToHost(llvm::Module& module) {
    const llvm::Triple hostTriple(llvm::sys::getProcessTriple());
    const bool isForeignTarget = !module.getTargetTriple().empty() &&
                                 module.getTargetTriple().getArch() != hostTriple.getArch();
    llvm::StripDebugInfo(module);
    for (llvm::Function& function : module) {
        if (isForeignTarget)
            lowerAddressesToByteOffsets(function);
        function.setCallingConv(llvm::CallingConv::C);
        for (const llvm::Attribute attribute : function.getAttributes().getFnAttrs())
            if (attribute.isStringAttribute()) // The target's features and its fast-math options.
                function.removeFnAttr(attribute.getKindAsString());
        for (llvm::Instruction& instruction : llvm::instructions(function))
            if (auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction))
                call->setCallingConv(llvm::CallingConv::C);
    }
    for (llvm::NamedMDNode& node : llvm::make_early_inc_range(module.named_metadata()))
        module.eraseNamedMetadata(&node);
    module.setTargetTriple(hostTriple);
    module.setDataLayout(hostTriple.computeDataLayout());
}

void runModulePasses(llvm::Module& module, const char* pipeline) {
    std::string verifierErrors;
    if (llvm::raw_string_ostream stream(verifierErrors); llvm::verifyModule(module, &stream))
        throw InputError("the reference module is not valid IR: " + verifierErrors);
    llvm::LoopAnalysisManager loopAnalyses;
    llvm::FunctionAnalysisManager functionAnalyses;
    llvm::CGSCCAnalysisManager cgsccAnalyses;
    llvm::ModuleAnalysisManager moduleAnalyses;
    llvm::PassBuilder builder;
    builder.registerModuleAnalyses(moduleAnalyses);
    builder.registerCGSCCAnalyses(cgsccAnalyses);
    builder.registerFunctionAnalyses(functionAnalyses);
    builder.registerLoopAnalyses(loopAnalyses);
    builder.crossRegisterProxies(loopAnalyses, functionAnalyses, cgsccAnalyses, moduleAnalyses);
    llvm::ModulePassManager passManager;
    llvm::cantFail(builder.parsePassPipeline(passManager, pipeline));
    passManager.run(module, moduleAnalyses);
}

Json printReferenceModule(llvm::Module& module) {
    retargetToHost(module);
    module.setModuleInlineAsm("");
    for (llvm::GlobalVariable& global : llvm::make_early_inc_range(module.globals()))
        if (global.hasAppendingLinkage()) // Constructors, destructors and llvm.used.
            global.eraseFromParent();
    for (llvm::GlobalValue& global : module.global_values())
        if (!global.isDeclaration() && global.getName() != "loopwright_entry")
            global.setLinkage(llvm::GlobalValue::InternalLinkage);
    runModulePasses(module, "globaldce,function(mem2reg,adce),globaldce");
    for (llvm::Function& function : module)
        for (llvm::Instruction& instruction : llvm::instructions(function))
            removeCompilerAssumptions(instruction);
    const auto printModule = [&] {
        std::string text;
        llvm::raw_string_ostream(text) << module;
        return text;
    };
    const std::string originalText = printModule();
    if (!removeFastMathFlags(module))
        return {{"reference", originalText}};
    return {{"reference", printModule()}, {"timing", originalText}};
}

} // namespace lw
