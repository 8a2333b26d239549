#include "app/frontends/polly/region_reference.h"

#include "app/frontends/polly/live_ins.h"

#include <fmt/core.h>
#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Local.h>
#include <polly/ScopInfo.h>

namespace lw {
namespace {

class RegionExtractor {
public:
    RegionExtractor(polly::Scop& scop, const Json& request)
        : scop_(scop), module_("reference", scop.getFunction().getContext()),
          entry_(module_, request), builder_(module_.getContext()),
          parameterIndices_(request.at("parameter_indices").get<std::vector<std::size_t>>()) {
        module_.setTargetTriple(scop.getFunction().getParent()->getTargetTriple());
        module_.setDataLayout(scop.getFunction().getDataLayout());
        if (parameterIndices_.size() != scop.getNumParams())
            throw InputError(fmt::format("the region has {} parameters, but {} were modelled",
                                         scop.getNumParams(), parameterIndices_.size()));
        for (const EntryArray& array : entry_.getArrays())
            descriptors_.push_back(findDescriptor(array));
    }

    Json extract() {
        createFunction();
        LiveIns liveIns(scop_, builder_,
                        {arguments_.begin() + std::ssize(descriptors_), arguments_.end()});
        bindArrays(liveIns);
        copyBlocks(liveIns);
        for (const auto& [originalInstruction, instructionCopy] : instructionCopies_)
            if (auto* phi = llvm::dyn_cast<llvm::PHINode>(originalInstruction))
                addIncomingValues(*phi, *llvm::cast<llvm::PHINode>(instructionCopy), liveIns);
            else
                for (llvm::Use& operand : instructionCopy->operands())
                    operand = mapValue(operand, liveIns);
        storeScalars(liveIns);
        builder_.CreateBr(blockCopies_.at(scop_.getEntry()));
        if (!liveIns.getUnusedInputs().empty())
            throw InputError("the region does not read the modelled input " +
                             *liveIns.getUnusedInputs().begin());
        trapOnSideEffects();
        retargetToHost(module_);
        emitEntry();
        return printReferenceModule(module_);
    }

private:
    /// Null for an input, which Polly does not model.
    const polly::ScopArrayInfo* findDescriptor(const EntryArray& array) const {
        if (array.name.starts_with('%'))
            return nullptr;
        for (const polly::ScopArrayInfo* descriptor : scop_.arrays())
            if (descriptor->getName() == array.name &&
                (descriptor->getNumberOfDimensions() == 0) == (array.rank == 0))
                return descriptor;
        throw InputError("the region has no array " + array.name);
    }

    /// The function's arguments are the kernel's arrays, followed by the SCoP's parameters.
    void createFunction() {
        std::vector<llvm::Type*> argumentTypes(descriptors_.size(), builder_.getPtrTy());
        argumentTypes.resize(argumentTypes.size() + parameterIndices_.size(),
                             builder_.getInt64Ty());
        function_ = llvm::Function::Create(
            llvm::FunctionType::get(builder_.getVoidTy(), argumentTypes, false),
            llvm::GlobalValue::InternalLinkage, "loopwright_region", module_);
        for (llvm::Argument& argument : function_->args())
            arguments_.push_back(&argument);
        builder_.SetInsertPoint(llvm::BasicBlock::Create(module_.getContext(), "setup", function_));
        exitBlock_ = llvm::BasicBlock::Create(module_.getContext(), "exit", function_);
        llvm::ReturnInst::Create(module_.getContext(), exitBlock_);
    }

    void bindArrays(LiveIns& liveIns) {
        for (std::size_t index = 0; index < descriptors_.size(); ++index)
            if (const polly::ScopArrayInfo* array = descriptors_[index];
                array != nullptr && array->isArrayKind()) {
                llvm::Value* base = array->getBasePtr();
                if (llvm::isIdentifiedObject(base))
                    function_->addParamAttr(index, llvm::Attribute::NoAlias);
                liveIns.bindValue(base,
                                  builder_.CreateAddrSpaceCast(arguments_[index], base->getType()));
            }
        for (std::size_t index = 0; index < descriptors_.size(); ++index)
            if (const EntryArray& array = entry_.getArray(index); descriptors_[index] == nullptr)
                liveIns.bindInput(array.name, array.elementType, arguments_[index]);
            else if (!descriptors_[index]->isArrayKind())
                bindScalar(index, liveIns);
    }

    /// The scalar stays in a register while the region runs, as it does in the user's build.
    void bindScalar(std::size_t index, LiveIns& liveIns) {
        const polly::ScopArrayInfo& scalar = *descriptors_[index];
        llvm::Type* type = entry_.getArray(index).elementType;
        llvm::Value* originalValue = scalar.getBasePtr();
        llvm::Value* initialValue =
            loadScalar(builder_, type, arguments_[index], originalValue->getType());
        const auto* definition = llvm::dyn_cast<llvm::Instruction>(originalValue);
        if (scalar.isPHIKind())
            initialPhiValues_[originalValue] = initialValue;
        else if (scalar.isValueKind() && !originalValue->getType()->isPointerTy() &&
                 (definition == nullptr || !scop_.contains(definition) ||
                  scop_.lookupInvariantEquivClass(originalValue) != nullptr))
            liveIns.bindValue(originalValue, initialValue);
        if (!entry_.getArray(index).isWritten)
            return;
        llvm::AllocaInst* slot = scalarSlots_[&scalar] = builder_.CreateAlloca(type);
        builder_.CreateStore(builder_.CreateLoad(type, arguments_[index]), slot);
        llvm::IRBuilder<> epilogueBuilder(exitBlock_->getTerminator());
        epilogueBuilder.CreateStore(epilogueBuilder.CreateLoad(type, slot), arguments_[index]);
    }

    bool isLiveIn(llvm::Instruction& instruction, const LiveIns& liveIns) const {
        // The SCoP may start with the header of a loop that continues outside it.
        if (const auto* phi = llvm::dyn_cast<llvm::PHINode>(&instruction);
            phi != nullptr && !initialPhiValues_.contains(phi) &&
            llvm::none_of(phi->blocks(), [&](auto* block) { return scop_.contains(block); }))
            return true;
        return scop_.lookupInvariantEquivClass(&instruction) != nullptr ||
               liveIns.isComputedFromParameters(instruction);
    }

    void copyBlocks(const LiveIns& liveIns) {
        for (llvm::BasicBlock* block : scop_.blocks()) {
            llvm::BasicBlock* blockCopy = blockCopies_[block] = llvm::BasicBlock::Create(
                module_.getContext(), block->getName(), function_, exitBlock_);
            for (llvm::Instruction& instruction : *block) {
                if (llvm::isa<llvm::ReturnInst>(instruction)) {
                    llvm::BranchInst::Create(exitBlock_, blockCopy);
                } else if (!isLiveIn(instruction, liveIns) &&
                           !(polly::isIgnoredIntrinsic(&instruction) && instruction.use_empty())) {
                    llvm::Instruction* instructionCopy = instructionCopies_[&instruction] =
                        instruction.clone();
                    instructionCopy->insertInto(blockCopy, blockCopy->end());
                    instructionCopy->setName(instruction.getName());
                }
            }
        }
    }

    llvm::Value* mapValue(llvm::Value* originalValue, LiveIns& liveIns) {
        if (auto* block = llvm::dyn_cast<llvm::BasicBlock>(originalValue))
            return blockCopies_.contains(block) ? blockCopies_[block] : exitBlock_;
        if (auto* callee = llvm::dyn_cast<llvm::Function>(originalValue))
            return module_
                .getOrInsertFunction(callee->getName(), callee->getFunctionType(),
                                     callee->getAttributes())
                .getCallee();
        if (llvm::isa<llvm::MetadataAsValue>(originalValue))
            return originalValue;
        llvm::Value* instructionCopy =
            instructionCopies_.lookup(llvm::dyn_cast<llvm::Instruction>(originalValue));
        return instructionCopy != nullptr ? instructionCopy : liveIns.expandValue(originalValue);
    }

    void addIncomingValues(llvm::PHINode& originalPhi, llvm::PHINode& phiCopy, LiveIns& liveIns) {
        while (phiCopy.getNumIncomingValues() > 0)
            phiCopy.removeIncomingValue(0U, false);
        llvm::Value* initialValue = nullptr;
        for (const auto [block, value] :
             llvm::zip(originalPhi.blocks(), originalPhi.incoming_values()))
            if (blockCopies_.contains(block))
                phiCopy.addIncoming(mapValue(value, liveIns), blockCopies_[block]);
            else if (originalPhi.getParent() == scop_.getEntry())
                initialValue = initialPhiValues_.contains(&originalPhi)
                                   ? initialPhiValues_[&originalPhi]
                                   : liveIns.expandValue(value);
        if (initialValue != nullptr)
            phiCopy.addIncoming(initialValue, builder_.GetInsertBlock());
    }

    /// Stores each written SSA value and PHI operand, so that the kernel's scalars hold the last
    /// value at exit.
    void storeScalars(LiveIns& liveIns) {
        const auto emitStore = [&](llvm::BasicBlock* block, llvm::Value* originalValue,
                                   llvm::AllocaInst* slot) {
            llvm::IRBuilder<> builder(blockCopies_.at(block)->getTerminator());
            llvm::Value* value = mapValue(originalValue, liveIns);
            if (value->getType()->isIntegerTy(1) && slot->getAllocatedType()->isIntegerTy())
                value = builder.CreateZExt(value, slot->getAllocatedType());
            if (value->getType() != slot->getAllocatedType())
                throw InputError("the modelled type of %" + originalValue->getName().str() +
                                 " is not its type in the region");
            builder.CreateStore(value, slot);
        };
        for (polly::ScopStmt& statement : scop_)
            for (const polly::MemoryAccess* access : statement) {
                const auto slot = scalarSlots_.find(access->getLatestScopArrayInfo());
                if (!access->isWrite() || slot == scalarSlots_.end())
                    continue;
                if (access->isOriginalValueKind())
                    emitStore(llvm::cast<llvm::Instruction>(access->getAccessValue())->getParent(),
                              access->getAccessValue(), slot->second);
                else
                    for (const auto& [block, value] : access->getIncoming())
                        emitStore(block, value, slot->second);
            }
    }

    /// Polly admits a call with side effects only in a block that it assumes never to run.
    void trapOnSideEffects() {
        for (const auto& [originalBlock, block] : blockCopies_) {
            const auto firstSideEffect =
                llvm::find_if(*block, [](const llvm::Instruction& instruction) {
                    return llvm::isa<llvm::UnreachableInst>(instruction) ||
                           (llvm::isa<llvm::CallBase>(instruction) &&
                            !llvm::isa<llvm::IntrinsicInst>(instruction) &&
                            instruction.mayWriteToMemory());
                });
            if (firstSideEffect == block->end())
                continue;
            llvm::IRBuilder<>(&*firstSideEffect).CreateIntrinsic(llvm::Intrinsic::trap, {});
            llvm::changeToUnreachable(&*firstSideEffect);
        }
    }

    /// A row length that the kernel does not specify may differ from the one that the region
    /// computes.
    llvm::Value* bindRowLengths(std::size_t index, LiveIns& liveIns) {
        llvm::Value* basePointer = entry_.loadBasePointer(index);
        const polly::ScopArrayInfo* array = descriptors_[index];
        const std::size_t rank = entry_.getArray(index).rank;
        if (array == nullptr || rank < 2 || array->getNumberOfDimensions() != rank)
            return basePointer;
        llvm::IRBuilder<>& builder = entry_.getBuilder();
        const std::vector<llvm::Value*> extents = entry_.loadExtents(index);
        std::vector<llvm::Value*> sizes{extents.front()};
        for (unsigned dimension = 1; dimension < rank; ++dimension)
            sizes.push_back(builder.CreateSExtOrTrunc(
                liveIns.expandExpression(array->getDimensionSize(dimension)),
                builder.getInt64Ty()));
        if (llvm::all_of(llvm::drop_begin(sizes), llvm::IsaPred<llvm::Constant>))
            return basePointer;
        return entry_.bindStrides(index, {basePointer, entry_.computeRowMajorStrides(extents)},
                                  extents, entry_.computeRowMajorStrides(sizes));
    }

    void emitEntry() {
        std::vector<llvm::Value*> parameters;
        parameters.reserve(parameterIndices_.size());
        for (const std::size_t index : parameterIndices_)
            parameters.push_back(entry_.loadParameter(index));
        LiveIns liveIns(scop_, entry_.getBuilder(), parameters);
        std::vector<llvm::Value*> arguments;
        arguments.reserve(arguments_.size());
        for (std::size_t index = 0; index < descriptors_.size(); ++index)
            arguments.push_back(bindRowLengths(index, liveIns));
        arguments.append_range(parameters);
        entry_.emitTimedCall(*function_, arguments);
    }

    polly::Scop& scop_;
    llvm::Module module_;
    ReferenceEntry entry_;
    llvm::IRBuilder<> builder_; ///< Appends to the block before the region.
    std::vector<std::size_t> parameterIndices_;
    std::vector<const polly::ScopArrayInfo*> descriptors_; ///< For each of the kernel's arrays.
    llvm::Function* function_ = nullptr;
    std::vector<llvm::Value*> arguments_;
    llvm::BasicBlock* exitBlock_ = nullptr;
    std::map<const llvm::BasicBlock*, llvm::BasicBlock*> blockCopies_;
    llvm::MapVector<llvm::Instruction*, llvm::Instruction*> instructionCopies_;
    std::map<const llvm::Value*, llvm::Value*> initialPhiValues_;
    std::map<const polly::ScopArrayInfo*, llvm::AllocaInst*> scalarSlots_;
};

} // namespace

Json extractRegionReference(polly::Scop& scop, const Json& request) {
    return RegionExtractor(scop, request).extract();
}

} // namespace lw
