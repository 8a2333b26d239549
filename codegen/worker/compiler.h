// Runs Clang as a library; no compiler process is started.
#pragma once

#include <memory>
#include <string>

namespace llvm {
class LLVMContext;
class Module;
} // namespace llvm

namespace lw {

/// Position-independent object code for this CPU at full optimization. Throws std::runtime_error.
std::string compileToObject(const std::string& source, bool hasLineTables);

/// Like the overload above, for LLVM IR, which passes through Clang's optimization pipeline.
std::string compileToObject(llvm::Module& module);

/// Compile like compileToObject, but with line tables, to optimized IR or to verbose assembly.
std::unique_ptr<llvm::Module> compileToModule(const std::string& source,
                                              llvm::LLVMContext& context);
std::string compileToAssembly(const std::string& source);

} // namespace lw
