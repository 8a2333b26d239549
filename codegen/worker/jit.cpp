#include "codegen/worker/jit.h"

#include "codegen/protocol/protocol.h"
#include "codegen/worker/compiler.h"
#include "codegen/worker/kernel_call.h"
#include "codegen/worker/line_table.h"
#include "codegen/worker/llvm_errors.h"
#include "codegen/worker/module_isolation.h"

#include <llvm/ExecutionEngine/Orc/AbsoluteSymbols.h>
#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <llvm/Object/ObjectFile.h>
#include <llvm/Support/TargetSelect.h>

namespace lw {
namespace {

/// The address of each symbol that the object file imports, and that may be imported by code from
/// a user's file. Throws ForbiddenCode.
llvm::orc::SymbolMap resolveImports(llvm::orc::LLJIT& jit, llvm::MemoryBufferRef object) {
    llvm::orc::SymbolMap imports;
    const auto file = getValueOrThrow(llvm::object::ObjectFile::createObjectFile(object));
    for (const llvm::object::SymbolRef symbol : file->symbols()) {
        const std::string name = getValueOrThrow(symbol.getName()).str();
        if ((getValueOrThrow(symbol.getFlags()) & llvm::object::SymbolRef::SF_Undefined) == 0 ||
            name == "_GLOBAL_OFFSET_TABLE_")
            continue;
        void* const hook = findKernelHook(name);
        imports[jit.mangleAndIntern(name)] = {
            llvm::orc::ExecutorAddr::fromPtr(hook != nullptr ? hook : resolveAllowedSymbol(name)),
            llvm::JITSymbolFlags::Exported};
    }
    return imports;
}

} // namespace

LoadedKernel::LoadedKernel(const std::string& source, bool isLlvmIr, bool hasLineTable) {
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
    llvm::InitializeNativeTargetAsmParser();
    const std::shared_ptr<llvm::orc::LLJIT> jit =
        getValueOrThrow(llvm::orc::LLJITBuilder()
                            .setPlatformSetUp(llvm::orc::setUpInactivePlatform)
                            .setLinkProcessSymbolsByDefault(!isLlvmIr)
                            .create());
    llvm::LLVMContext context;
    const std::string objectCode =
        isLlvmIr ? compileToObject(*isolateEntryFunction(source, context, hasLineTable))
                 : compileToObject(source, hasLineTable);
    std::unique_ptr<llvm::MemoryBuffer> object = llvm::MemoryBuffer::getMemBufferCopy(objectCode);
    if (isLlvmIr) {
        llvm::orc::SymbolMap imports = resolveImports(*jit, *object);
        callsStartTimer_ = imports.contains(jit->mangleAndIntern(startTimerHookName));
        throwOnError(jit->getMainJITDylib().define(llvm::orc::absoluteSymbols(std::move(imports))));
    }
    throwOnError(jit->addObjectFile(std::move(object)));
    const llvm::orc::ExecutorAddr entryAddress = getValueOrThrow(jit->lookup(workerEntryName));
    entry_ = entryAddress.toPtr<decltype(entry_)>();
    if (hasLineTable)
        lineTable_ = std::make_shared<const LineTable>(objectCode, entryAddress.getValue());
    jit_ = jit;
}

} // namespace lw
