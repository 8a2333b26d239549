#include "codegen/worker/compiler.h"

#include <clang/Basic/DiagnosticOptions.h>
#include <clang/Basic/TargetInfo.h>
#include <clang/CodeGen/BackendUtil.h>
#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Support/VirtualFileSystem.h>
#include <llvm/TargetParser/Host.h>

#include <stdexcept>

namespace lw {
namespace {

constexpr const char* virtualSourceName = "kernel.c";

/// What `clang -O3 -march=native -fopenmp` passes, but with multiply-adds fused only where the
/// source says so.
std::vector<std::string> buildFrontendOptions() {
    std::vector<std::string> options{"-triple",
                                     llvm::sys::getProcessTriple(),
                                     "-target-cpu",
                                     llvm::sys::getHostCPUName().str(),
                                     "-O3",
                                     "-vectorize-loops",
                                     "-vectorize-slp",
                                     "-funroll-loops",
                                     "-ffp-contract=off",
                                     "-fopenmp",
                                     "-w",
                                     "-mrelocation-model",
                                     "pic",
                                     "-pic-level",
                                     "2",
                                     "-mframe-pointer=none",
                                     "-fbracket-depth",
                                     "8192",
                                     "-disable-llvm-verifier",
                                     "-discard-value-names",
                                     "-fno-caret-diagnostics",
                                     "-nostdsysteminc",
                                     "-nobuiltininc",
                                     "-std=c11",
                                     "-emit-obj",
                                     virtualSourceName};
    for (const auto& feature : llvm::sys::getHostCPUFeatures())
        options.insert(options.end(),
                       {"-target-feature", (feature.second ? "+" : "-") + feature.first().str()});
    return options;
}

/// Returns the compiler output that `runAction` produces. `runAction` must return false on error.
std::string runCompiler(const std::string& source, bool hasLineTables,
                        llvm::function_ref<bool(clang::CompilerInstance&)> runAction) {
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
    static const std::vector<std::string> options = buildFrontendOptions();
    std::vector<const char*> arguments;
    arguments.reserve(options.size());
    for (const std::string& option : options)
        arguments.push_back(option.c_str());
    if (hasLineTables)
        arguments.insert(arguments.end(), {"-debug-info-kind=line-tables-only", "-main-file-name",
                                           virtualSourceName});

    std::string messages;
    llvm::raw_string_ostream messageStream(messages);
    clang::DiagnosticOptions diagnosticOptions;
    clang::TextDiagnosticPrinter printer(messageStream, diagnosticOptions);
    clang::DiagnosticsEngine optionErrors(clang::DiagnosticIDs::create(), diagnosticOptions,
                                          &printer, false);
    const auto invocation = std::make_shared<clang::CompilerInvocation>();
    if (!clang::CompilerInvocation::CreateFromArgs(*invocation, arguments, optionErrors))
        throw std::runtime_error("Clang rejected its options: " + messages);

    // The compiler sees this one file and no other.
    const auto fileSystem = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
    fileSystem->addFile(virtualSourceName, 0, llvm::MemoryBuffer::getMemBuffer(source));
    llvm::SmallString<0> objectCode;
    clang::CompilerInstance compiler(invocation);
    compiler.setVirtualFileSystem(fileSystem);
    compiler.createDiagnostics(&printer, false);
    compiler.setOutputStream(std::make_unique<llvm::raw_svector_ostream>(objectCode));
    if (!runAction(compiler))
        throw std::runtime_error("Clang rejected the generated code: " + messages);
    return std::string(objectCode);
}

std::string runFrontendAction(const std::string& source, clang::FrontendAction& action,
                              bool hasLineTables) {
    return runCompiler(source, hasLineTables, [&](clang::CompilerInstance& compiler) {
        return compiler.ExecuteAction(action);
    });
}

} // namespace

std::string compileToObject(const std::string& source, bool hasLineTables) {
    clang::EmitObjAction action;
    return runFrontendAction(source, action, hasLineTables);
}

std::string compileToObject(llvm::Module& module) {
    return runCompiler("", false, [&](clang::CompilerInstance& compiler) {
        if (!compiler.createTarget())
            return false;
        const char* const layout = compiler.getTarget().getDataLayoutString();
        module.setTargetTriple(compiler.getTarget().getTriple());
        module.setDataLayout(layout);
        clang::emitBackendOutput(compiler, compiler.getCodeGenOpts(), layout, &module,
                                 clang::Backend_EmitObj, compiler.getVirtualFileSystemPtr(),
                                 compiler.takeOutputStream());
        return !compiler.getDiagnostics().hasErrorOccurred();
    });
}

std::unique_ptr<llvm::Module> compileToModule(const std::string& source,
                                              llvm::LLVMContext& context) {
    clang::EmitLLVMOnlyAction action(&context);
    runFrontendAction(source, action, true);
    return action.takeModule();
}

std::string compileToAssembly(const std::string& source) {
    clang::EmitAssemblyAction action;
    return runFrontendAction(source, action, true);
}

} // namespace lw
