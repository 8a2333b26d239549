#include "app/frontends/opencl/field_views.h"

#include "app/frontends/common/operations.h"
#include "app/frontends/opencl/addresses.h"
#include "app/frontends/opencl/kernel_metadata.h"

#include <fmt/core.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include <ranges>

namespace lw {
namespace {

using LoadsByType = llvm::MapVector<llvm::Type*, std::vector<llvm::LoadInst*>>;

/// Inlining copies a structure that is passed by value, even the fields that are never read.
void removeUnreadCopies(llvm::Function& kernel) {
    for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(kernel)))
        if (auto* copy = llvm::dyn_cast<llvm::MemCpyInst>(&instruction);
            copy != nullptr && llvm::isa<llvm::AllocaInst>(copy->getRawDest()) &&
            llvm::all_of(copy->getRawDest()->users(), [&](const llvm::User* user) {
                return user == copy || llvm::isa<llvm::LifetimeIntrinsic>(user);
            }))
            copy->eraseFromParent();
}

/// Returns false if `pointer` has any use other than a load of numbers.
bool collectFieldLoads(llvm::Value& pointer, LoadsByType& loads) {
    for (llvm::User* user : pointer.users())
        if (auto* load = llvm::dyn_cast<llvm::LoadInst>(user);
            load != nullptr && toScalarType(load->getType()->getScalarType()))
            loads[load->getType()->getScalarType()].push_back(load);
        else if (!isAddressComputation(user) || !collectFieldLoads(*user, loads))
            return false;
    return true;
}

/// Parameter attributes are dropped, since `byval` would copy fields that no array covers.
llvm::Function* moveBodyToNewFunction(llvm::Function& kernel,
                                      const std::vector<llvm::Type*>& parameterTypes) {
    llvm::Function* newKernel = llvm::Function::Create(
        llvm::FunctionType::get(kernel.getReturnType(), parameterTypes, false), kernel.getLinkage(),
        "", kernel.getParent());
    newKernel->takeName(&kernel);
    newKernel->setCallingConv(kernel.getCallingConv());
    newKernel->copyMetadata(&kernel, 0);
    kernel.clearMetadata();
    kernel.setName("replaced_kernel");
    newKernel->splice(newKernel->begin(), &kernel);
    for (llvm::Argument& argument : kernel.args()) {
        argument.replaceAllUsesWith(newKernel->getArg(argument.getArgNo()));
        newKernel->getArg(argument.getArgNo())->takeName(&argument);
    }
    return newKernel;
}

} // namespace

FieldViews addFieldViews(llvm::Function& kernel) {
    removeUnreadCopies(kernel);
    FieldViews views{&kernel};
    std::vector<llvm::Type*> parameterTypes = kernel.getFunctionType()->params().vec();
    std::vector<std::vector<llvm::LoadInst*>> loadsByView;
    for (llvm::Argument& argument : kernel.args()) {
        LoadsByType loads;
        if (!argument.getType()->isPointerTy() || getDeclaredType(argument) ||
            isDeclaredLocal(argument) || !collectFieldLoads(argument, loads))
            continue;
        // The argument itself is the view of the first type in this order.
        auto sortedLoads = loads.takeVector();
        std::ranges::sort(sortedLoads, {},
                          [](const auto& entry) { return requireScalarType(entry.first); });
        for (const auto& [type, typeLoads] : sortedLoads | std::views::drop(1)) {
            const std::string name = getArgumentName(argument);
            views.argumentNames.emplace_back(
                fmt::format("{}_{}", name, getCTypeName(requireScalarType(type))), name);
            parameterTypes.push_back(argument.getType());
            loadsByView.push_back(typeLoads);
        }
    }
    if (loadsByView.empty())
        return views;
    views.kernel = moveBodyToNewFunction(kernel, parameterTypes);
    for (std::size_t index = 0; index < loadsByView.size(); ++index) {
        llvm::Argument& view = *(views.kernel->arg_begin() + kernel.arg_size() + index);
        view.setName(views.argumentNames[index].first);
        views.argumentNames[index].first = getArgumentName(view);
        for (llvm::LoadInst* load : loadsByView[index])
            load->setOperand(0, rebaseAddress(load->getPointerOperand(), view, *load));
    }
    return views;
}

} // namespace lw
