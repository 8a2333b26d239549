// Parses or compiles a file to an LLVM module. Errors are thrown as InputError, with the line
// number.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace llvm {
class LLVMContext;
class Module;
class PassBuilder;
} // namespace llvm

namespace lw {

/// `fileContents` may be textual IR or bitcode.
std::unique_ptr<llvm::Module> parseModule(const std::string& fileContents,
                                          llvm::LLVMContext& context);

/// Runs Clang on `contents`, as if they were the file at `path`. Adds to `usedMacros`, unless that
/// is null, the macros of the -D flags that the preprocessor expanded or tested.
std::unique_ptr<llvm::Module>
compileModule(const std::string& path, const std::string& contents,
              const std::vector<std::string>& flags, llvm::LLVMContext& context,
              const std::function<void(llvm::PassBuilder&)>& addPasses,
              std::vector<std::string>* usedMacros = nullptr);

/// Returns `module` as text if `fileContents` is bitcode, and otherwise an empty string.
std::string disassembleBitcode(const std::string& fileContents, const llvm::Module& module);

} // namespace lw
