#include "app/frontends/opencl/addresses.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <array>

namespace lw {
namespace {

/// Returns null unless `access` is a load or a store whose address starts from a selection.
llvm::SelectInst* findSelectedBase(llvm::Instruction& access) {
    llvm::Value* address = llvm::getLoadStorePointerOperand(&access);
    while (address != nullptr && isAddressComputation(address))
        address = llvm::cast<llvm::Instruction>(address)->getOperand(0);
    return llvm::dyn_cast_or_null<llvm::SelectInst>(address);
}

void splitAccess(llvm::Instruction& access, llvm::SelectInst& selection) {
    std::array<llvm::Instruction*, 2> armEnds{};
    llvm::SplitBlockAndInsertIfThenElse(selection.getCondition(), access.getIterator(),
                                        armEnds.data(), &armEnds[1]);
    llvm::PHINode* loadedValue =
        llvm::isa<llvm::LoadInst>(access)
            ? llvm::PHINode::Create(access.getType(), 2, "selected", access.getIterator())
            : nullptr;
    for (unsigned arm = 0; arm < 2; ++arm) {
        llvm::Instruction* clone = access.clone();
        clone->insertBefore(armEnds[arm]->getIterator());
        llvm::Value* address = llvm::getLoadStorePointerOperand(clone);
        clone->replaceUsesOfWith(address,
                                 rebaseAddress(address, *selection.getOperand(arm + 1), *clone));
        if (loadedValue != nullptr)
            loadedValue->addIncoming(clone, clone->getParent());
    }
    if (loadedValue != nullptr)
        access.replaceAllUsesWith(loadedValue);
    access.eraseFromParent();
}

} // namespace

bool isAddressComputation(const llvm::Value* value) {
    return llvm::isa<llvm::GetElementPtrInst, llvm::AddrSpaceCastInst>(value);
}

llvm::Value* rebaseAddress(llvm::Value* address, llvm::Value& base, llvm::Instruction& user) {
    if (!isAddressComputation(address))
        return &base;
    llvm::Instruction* clone = llvm::cast<llvm::Instruction>(address)->clone();
    clone->setOperand(0, rebaseAddress(clone->getOperand(0), base, user));
    clone->insertBefore(user.getIterator());
    return clone;
}

bool splitSelectedAccesses(llvm::Function& kernel) {
    std::vector<llvm::Instruction*> accesses;
    for (llvm::Instruction& instruction : llvm::instructions(kernel))
        if (findSelectedBase(instruction) != nullptr)
            accesses.push_back(&instruction);
    for (llvm::Instruction* access : accesses)
        if (llvm::SelectInst* selection = findSelectedBase(*access))
            splitAccess(*access, *selection);
    return !accesses.empty();
}

} // namespace lw
