#include "app/frontends/opencl/launch_reference.h"

#include "app/frontends/common/module_loader.h"
#include "app/frontends/common/reference_entry.h"
#include "app/frontends/opencl/kernel_metadata.h"
#include "app/frontends/opencl/reference_runtime.h"

#include <llvm/Linker/Linker.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace lw {
namespace {

llvm::CallInst* emitRuntimeCall(llvm::IRBuilder<>& builder, const std::string& name,
                                llvm::Type* resultType,
                                const std::vector<llvm::Value*>& arguments) {
    std::vector<llvm::Type*> parameterTypes;
    std::ranges::transform(arguments, std::back_inserter(parameterTypes), &llvm::Value::getType);
    return builder.CreateCall(builder.GetInsertBlock()->getModule()->getOrInsertFunction(
                                  std::string(runtimePrefix) + name,
                                  llvm::FunctionType::get(resultType, parameterTypes, false)),
                              arguments);
}

class LaunchEmulation {
public:
    LaunchEmulation(llvm::Function& kernel, const Json& request)
        : kernel_(kernel), module_(*kernel.getParent()),
          entry_(module_, request, std::string(runtimePrefix) + "start_item"),
          builder_(entry_.getBuilder()),
          workItemFunction_(*builder_.GetInsertBlock()->getParent()) {}

    Json build(const LaunchSizes& sizes, const std::vector<std::string>& localArguments) {
        // Which address space is local memory depends on the module's own target.
        std::vector<bool> isLocal;
        for (const llvm::Argument& argument : kernel_.args())
            isLocal.push_back(argument.getType()->isPointerTy() &&
                              (isDeclaredLocal(argument) ||
                               std::ranges::contains(localArguments, getArgumentName(argument))));
        retargetToHost(module_);
        std::vector<llvm::Value*> arguments;
        for (const llvm::Argument& argument : kernel_.args())
            arguments.push_back(loadArgument(argument.getType(), isLocal[argument.getArgNo()]));
        llvm::CallInst* kernelCall = builder_.CreateCall(&kernel_, arguments);
        emitRuntimeCall(builder_, "finish_item", builder_.getVoidTy(), {});
        if (llvm::InlineFunctionInfo inlineInfo;
            !llvm::InlineFunction(*kernelCall, inlineInfo).isSuccess())
            throw InputError("the kernel cannot be inlined into its work-item function");
        std::vector<llvm::Instruction*> barriers;
        std::ranges::for_each(listInstructions(), [&](llvm::Instruction* instruction) {
            if (isBarrier(*instruction))
                barriers.push_back(instruction);
            else if (isLaunchQuery(*instruction))
                replaceQuery(*instruction);
            else if (auto* call = llvm::dyn_cast<llvm::CallBase>(instruction))
                replaceBuiltin(*call);
        });
        suspendAtBarriers(barriers);
        defineResumeFunction();
        linkRuntime(generateLaunchSource(sizes, localArgumentCount_) + builtinSource_);
        runModulePasses(module_, "coro-early,cgscc(coro-split),coro-cleanup");
        return printReferenceModule(module_);
    }

private:
    std::vector<llvm::Instruction*> listInstructions() const {
        std::vector<llvm::Instruction*> instructions;
        for (llvm::Instruction& instruction : llvm::instructions(workItemFunction_))
            instructions.push_back(&instruction);
        return instructions;
    }

    /// Integers are the kernel's parameters, and the other arguments its arrays, both in order.
    llvm::Value* loadArgument(llvm::Type* type, bool isLocal) {
        if (type->isIntegerTy())
            return builder_.CreateSExtOrTrunc(entry_.loadParameter(parameterCount_++), type);
        llvm::Value* address =
            isLocal ? emitRuntimeCall(builder_, "get_local_memory", builder_.getPtrTy(),
                                      {builder_.getInt64(localArgumentCount_++)})
                    : entry_.loadBasePointer(arrayCount_++);
        return type->isPointerTy() ? builder_.CreateAddrSpaceCast(address, type)
                                   : builder_.CreateLoad(type, address);
    }

    /// `query` calls `get_local_id(1)` or the like, or loads pocl's `_local_id_y`.
    static void replaceQuery(llvm::Instruction& query) {
        llvm::IRBuilder<> builder(&query);
        llvm::Value* dimension = builder.getInt64(0);
        std::string name;
        if (const auto* call = llvm::dyn_cast<llvm::CallBase>(&query)) {
            name = getBuiltinName(*call);
            if (call->arg_size() == 1)
                dimension = builder.CreateZExtOrTrunc(call->getArgOperand(0), builder.getInt64Ty());
        } else {
            name = "get" + query.getOperand(0)->getName().str();
            if (name.end()[-2] == '_') {
                dimension = builder.getInt64(name.back() - 'x');
                name.resize(name.size() - 2);
            }
        }
        query.replaceAllUsesWith(builder.CreateZExtOrTrunc(
            emitRuntimeCall(builder, name, builder.getInt64Ty(), {dimension}), query.getType()));
        query.eraseFromParent();
    }

    llvm::Value* allocateSlot(llvm::Type* type) const {
        return llvm::IRBuilder<>(&workItemFunction_.front().front()).CreateAlloca(type);
    }

    /// A call that the runtime does not define is left unchanged, and the worker rejects it by
    /// name.
    void replaceBuiltin(llvm::CallBase& call) {
        const llvm::Function* builtin = call.getCalledFunction();
        if (getBuiltinName(call).ends_with("mem_fence") || getBuiltinName(call) == "prefetch") {
            call.eraseFromParent();
            return;
        }
        if (getBuiltinName(call).empty() || !builtin->getName().starts_with("_Z"))
            return;
        if (!builtinSymbols_.contains(builtin)) {
            const std::string symbol = "builtin" + std::to_string(builtinSymbols_.size());
            const auto source =
                generateBuiltinSource(*builtin, std::string(runtimePrefix) + symbol);
            if (!source)
                return;
            builtinSource_ += *source;
            builtinSymbols_[builtin] = symbol;
        }
        llvm::IRBuilder<> builder(&call);
        const bool hasResult = !call.getType()->isVoidTy();
        std::vector<llvm::Value*> addresses{
            hasResult ? allocateSlot(call.getType())
                      : llvm::ConstantPointerNull::get(builder.getPtrTy())};
        for (llvm::Value* argument : call.args())
            if (argument->getType()->isPointerTy())
                addresses.push_back(builder.CreateAddrSpaceCast(argument, builder.getPtrTy()));
            else
                builder.CreateStore(argument,
                                    addresses.emplace_back(allocateSlot(argument->getType())));
        emitRuntimeCall(builder, builtinSymbols_[builtin], builder.getVoidTy(), addresses);
        if (hasResult)
            call.replaceAllUsesWith(builder.CreateLoad(call.getType(), addresses.front()));
        call.eraseFromParent();
    }

    void suspendAtBarriers(const std::vector<llvm::Instruction*>& barriers) {
        namespace intrinsic = llvm::Intrinsic;
        if (barriers.empty())
            return;
        workItemFunction_.setPresplitCoroutine();
        llvm::IRBuilder<> builder(&workItemFunction_.front().front());
        llvm::Value* nullPointer = llvm::ConstantPointerNull::get(builder.getPtrTy());
        llvm::Value* noToken = llvm::ConstantTokenNone::get(module_.getContext());
        llvm::Value* coroutineId = builder.CreateIntrinsic(
            intrinsic::coro_id, {builder.getInt32(0), nullPointer, nullPointer, nullPointer});
        llvm::Value* frame = emitRuntimeCall(
            builder, "allocate_frame", builder.getPtrTy(),
            {builder.CreateIntrinsic(intrinsic::coro_size, {builder.getInt64Ty()}, {})});
        llvm::Value* handle = builder.CreateIntrinsic(intrinsic::coro_begin, {coroutineId, frame});
        emitRuntimeCall(builder, "set_handle", builder.getVoidTy(), {handle});

        // The return instruction is where builder_ inserts.
        llvm::Instruction& functionEnd = *builder_.GetInsertPoint();
        llvm::BasicBlock* suspendBlock = functionEnd.getParent()->splitBasicBlock(&functionEnd);
        builder.SetInsertPoint(&functionEnd);
        builder.CreateIntrinsic(intrinsic::coro_end, {handle, builder.getFalse(), noToken});
        for (llvm::Instruction* barrier : barriers) {
            llvm::BasicBlock* precedingBlock = barrier->getParent();
            llvm::BasicBlock* resumeBlock = precedingBlock->splitBasicBlock(barrier);
            barrier->eraseFromParent();
            precedingBlock->getTerminator()->eraseFromParent();
            builder.SetInsertPoint(precedingBlock);
            llvm::Value* suspendResult =
                builder.CreateIntrinsic(intrinsic::coro_suspend, {noToken, builder.getFalse()});
            builder.CreateSwitch(suspendResult, suspendBlock)
                ->addCase(builder.getInt8(0), resumeBlock);
        }
    }

    void defineResumeFunction() {
        llvm::IRBuilder<> builder(module_.getContext());
        llvm::Function* function = llvm::Function::Create(
            llvm::FunctionType::get(builder.getVoidTy(), {builder.getPtrTy()}, false),
            llvm::GlobalValue::ExternalLinkage, std::string(runtimePrefix) + "resume_item",
            module_);
        builder.SetInsertPoint(llvm::BasicBlock::Create(module_.getContext(), "", function));
        builder.CreateIntrinsic(llvm::Intrinsic::coro_resume, {function->getArg(0)});
        builder.CreateRetVoid();
    }

    void linkRuntime(const std::string& source) {
        std::unique_ptr<llvm::Module> runtimeModule =
            compileModule("runtime.c", source,
                          {"-c", "-O1", "-Xclang", "-disable-llvm-passes", "-ffp-contract=on",
                           "-fno-math-errno", "-fwrapv", "-fno-strict-aliasing"},
                          module_.getContext(), [](llvm::PassBuilder&) {});
        retargetToHost(*runtimeModule);
        if (llvm::Linker::linkModules(module_, std::move(runtimeModule)))
            throw InputError("the kernel defines a symbol of the OpenCL runtime");
    }

    llvm::Function& kernel_;
    llvm::Module& module_;
    ReferenceEntry entry_;
    llvm::IRBuilder<>& builder_;
    llvm::Function& workItemFunction_;
    std::size_t parameterCount_ = 0;
    std::size_t arrayCount_ = 0;
    std::size_t localArgumentCount_ = 0;
    std::map<const llvm::Function*, std::string> builtinSymbols_;
    std::string builtinSource_;
};

} // namespace

Json buildLaunchReference(llvm::Function& kernel, const LaunchSizes& sizes,
                          const std::vector<std::string>& localArguments, const Json& request) {
    return LaunchEmulation(kernel, request).build(sizes, localArguments);
}

} // namespace lw
