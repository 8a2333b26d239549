#include "codegen/worker/module_isolation.h"

#include "codegen/protocol/protocol.h"

#include <llvm/AsmParser/Parser.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/Transforms/IPO/GlobalDCE.h>

#include <dlfcn.h>

namespace lw {
namespace {

void removeUnreachableGlobals(llvm::Module& module) {
    module.setModuleInlineAsm("");
    for (llvm::GlobalVariable& variable : llvm::make_early_inc_range(module.globals())) {
        if (variable.hasAppendingLinkage()) { // Constructors, destructors and llvm.used.
            variable.eraseFromParent();
            continue;
        }
        variable.setThreadLocal(false);
        if (variable.isDeclaration() && variable.getValueType()->isSized()) {
            variable.setInitializer(llvm::Constant::getNullValue(variable.getValueType()));
            variable.setConstant(false);
        }
    }
    for (llvm::GlobalObject& object : module.global_objects())
        if (!object.isDeclaration() && object.getName() != workerEntryName) {
            object.setComdat(nullptr);
            object.setSection("");
            object.setLinkage(llvm::GlobalValue::InternalLinkage);
        }
    for (llvm::GlobalAlias& alias : module.aliases())
        alias.setLinkage(llvm::GlobalValue::InternalLinkage);
    llvm::ModuleAnalysisManager analyses;
    llvm::GlobalDCEPass().run(module, analyses);
}

/// An empty statement, which is a compiler barrier, is allowed.
void rejectInlineAssembly(const llvm::Function& function) {
    for (const llvm::Instruction& instruction : llvm::instructions(function))
        if (const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
            call != nullptr && call->isInlineAsm() &&
            !llvm::cast<llvm::InlineAsm>(call->getCalledOperand())->getAsmString().empty())
            throw ForbiddenCode("function " + llvm::demangle(function.getName()) +
                                " has inline assembly");
}

/// If `function` targets features that this CPU lacks, retargets it to this CPU.
void adaptToHost(llvm::Function& function) {
    static const llvm::StringMap<bool> hostFeatures = llvm::sys::getHostCPUFeatures();
    const auto isMissingFeature = [](llvm::StringRef feature) {
        return feature.consume_front("+") && hostFeatures.contains(feature) &&
               !hostFeatures.at(feature);
    };
    if (llvm::any_of(
            llvm::split(function.getFnAttribute("target-features").getValueAsString(), ','),
            isMissingFeature))
        for (const char* attribute : {"target-features", "target-cpu", "tune-cpu"})
            function.removeFnAttr(attribute);
}

} // namespace

std::unique_ptr<llvm::Module>
isolateEntryFunction(const std::string& ir, llvm::LLVMContext& context, bool keepsDebugInfo) {
    llvm::SMDiagnostic diagnostic;
    std::unique_ptr<llvm::Module> module = llvm::parseAssemblyString(ir, diagnostic, context);
    if (!module)
        throw ForbiddenCode("the module's LLVM IR does not parse: " +
                            diagnostic.getMessage().str());
    if (!keepsDebugInfo)
        llvm::StripDebugInfo(*module);
    removeUnreachableGlobals(*module);
    std::string verifierOutput;
    llvm::raw_string_ostream stream(verifierOutput);
    if (llvm::verifyModule(*module, &stream))
        throw ForbiddenCode("the module's LLVM IR is invalid: " +
                            verifierOutput.substr(0, verifierOutput.find('\n')));
    if (!module->ifunc_empty())
        throw ForbiddenCode("the module calls the ifunc " + module->ifunc_begin()->getName().str() +
                            ", which a resolver chooses at load time");
    for (llvm::Function& function : *module) {
        rejectInlineAssembly(function);
        adaptToHost(function);
    }
    return module;
}

void* resolveAllowedSymbol(const std::string& name) {
    if (llvm::is_contained({"malloc", "calloc", "aligned_alloc", "free", "memcpy", "memmove",
                            "memset", "memcmp", "bcmp", "__errno_location", "__stack_chk_fail"},
                           name))
        return dlsym(RTLD_DEFAULT, name.c_str());
    for (const char* library : {"libm.so.6", "libmvec.so.1", "libomp.so.5", "libgcc_s.so.1"}) {
        void* const handle = dlopen(library, RTLD_LAZY);
        // dlsym also searches the libraries that this one depends on.
        void* const address = handle == nullptr ? nullptr : dlsym(handle, name.c_str());
        if (Dl_info symbolInfo{}; address != nullptr && dladdr(address, &symbolInfo) != 0 &&
                                  llvm::sys::path::filename(symbolInfo.dli_fname) == library)
            return address;
    }
    throw ForbiddenCode("the module uses the external symbol " + llvm::demangle(name) +
                        ", and only libm and OpenMP are allowed");
}

} // namespace lw
