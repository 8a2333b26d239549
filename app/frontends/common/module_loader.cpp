#include "app/frontends/common/module_loader.h"

#include "model/support/errors.h"

#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Driver/CreateInvocationFromArgs.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <llvm/BinaryFormat/Magic.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Support/SourceMgr.h>

namespace lw {
namespace {

void collectUsedMacros(clang::Preprocessor& preprocessor, std::vector<std::string>& names) {
    for (const auto& [definition, isUndefinition] : preprocessor.getPreprocessorOpts().Macros) {
        const std::string name = definition.substr(0, definition.find_first_of("=("));
        for (const clang::MacroDirective* directive =
                 preprocessor.getLocalMacroDirectiveHistory(preprocessor.getIdentifierInfo(name));
             directive != nullptr; directive = directive->getPrevious())
            if (directive->getMacroInfo() != nullptr && directive->getMacroInfo()->isUsed()) {
                names.push_back(name);
                break;
            }
    }
}

} // namespace

std::unique_ptr<llvm::Module> parseModule(const std::string& fileContents,
                                          llvm::LLVMContext& context) {
    llvm::StringRef contents = fileContents;
    contents.consume_front("\xEF\xBB\xBF"); // A byte-order mark.
    llvm::SMDiagnostic error;
    std::unique_ptr<llvm::Module> module =
        llvm::parseIR(llvm::MemoryBufferRef(contents, "input"), error, context);
    if (!module)
        throw InputError((error.getLineNo() > 0
                              ? "line " + std::to_string(error.getLineNo()) + ", column " +
                                    std::to_string(error.getColumnNo() + 1) + ": "
                              : "the bitcode cannot be read: ") +
                         error.getMessage().str());
    std::string verifierErrors;
    if (llvm::raw_string_ostream stream(verifierErrors); llvm::verifyModule(*module, &stream))
        throw InputError("the IR is not valid: " + verifierErrors);
    return module;
}

std::unique_ptr<llvm::Module>
compileModule(const std::string& path, const std::string& contents,
              const std::vector<std::string>& flags, llvm::LLVMContext& context,
              const std::function<void(llvm::PassBuilder&)>& addPasses,
              std::vector<std::string>* usedMacros) {
    // The driver only computes options here. It finds Clang's headers by the program's name.
    std::vector<const char*> arguments{LLVM_ROOT "/bin/clang", "-w", "-gline-tables-only"};
    for (const std::string& flag : flags)
        arguments.push_back(flag.c_str());
    arguments.push_back(path.c_str());

    std::string diagnosticText;
    llvm::raw_string_ostream stream(diagnosticText);
    clang::DiagnosticOptions diagnosticOptions;
    diagnosticOptions.ShowCarets = false;
    diagnosticOptions.ShowLocation = true;
    clang::TextDiagnosticPrinter printer(stream, diagnosticOptions);
    const auto fileSystem = llvm::vfs::getRealFileSystem();
    const std::shared_ptr<clang::CompilerInvocation> invocation =
        clang::createInvocation(arguments, {.Diags = clang::CompilerInstance::createDiagnostics(
                                                *fileSystem, diagnosticOptions, &printer, false)});
    if (!invocation || printer.getNumErrors() > 0)
        throw InputError(diagnosticText);
    invocation->getDiagnosticOpts().ShowCarets = false;
    invocation->getDiagnosticOpts().ErrorLimit = 3;
    invocation->getPreprocessorOpts().addRemappedFile(
        path, llvm::MemoryBuffer::getMemBuffer(contents).release());
    invocation->getCodeGenOpts().PassBuilderCallbacks.push_back(addPasses);

    clang::CompilerInstance compiler(invocation);
    compiler.setVirtualFileSystem(fileSystem);
    compiler.createDiagnostics(&printer, false);
    clang::EmitLLVMOnlyAction action(&context);
    if (!compiler.ExecuteAction(action))
        throw InputError(diagnosticText);
    if (usedMacros != nullptr)
        collectUsedMacros(compiler.getPreprocessor(), *usedMacros);
    return action.takeModule();
}

std::string disassembleBitcode(const std::string& fileContents, const llvm::Module& module) {
    std::string text;
    if (llvm::raw_string_ostream stream(text);
        llvm::identify_magic(fileContents) == llvm::file_magic::bitcode)
        module.print(stream, nullptr, /*ShouldPreserveUseListOrder=*/true);
    return text;
}

} // namespace lw
