// Queries a module's metadata on its kernels and their arguments, and reports unsupported
// instructions.
#pragma once

#include "app/frontends/common/code_writer.h"

#include <llvm/IR/InstrTypes.h>
#include <llvm/IR/Module.h>

namespace lw {

/// Returns the functions marked as kernels. If there are none, returns the functions without
/// callers that contain a launch query.
std::vector<llvm::Function*> findKernelFunctions(llvm::Module& module);

/// Returns the unmangled name of the callee, such as "get_local_id". Empty unless the callee is a
/// declaration.
std::string getBuiltinName(const llvm::CallBase& callSite);

/// Whether the mangled name has a first parameter that is an unsigned integer, or a vector of them.
bool hasUnsignedFirstParameter(const llvm::CallBase& callSite);

std::string getArgumentName(const llvm::Argument& argument);

/// Returns the source-level type of `argument` or of its elements, if the metadata records it.
std::optional<ScalarType> getDeclaredType(const llvm::Argument& argument);

bool isDeclaredLocal(const llvm::Argument& argument);

/// Returns a line range such as "12-12"; empty if the IR has no line information.
std::string getSourceLocation(const llvm::Instruction& instruction);

/// Throws InputError, with the instruction's line or its text.
[[noreturn]] void throwUnsupported(const llvm::Instruction& instruction,
                                   const std::string& description);

/// Runs `callback`. If it throws UnsupportedConstruct, calls throwUnsupported for `instruction`.
template <class Callback>
auto withInstructionContext(const llvm::Instruction& instruction, const Callback& callback) {
    try {
        return callback();
    } catch (const UnsupportedConstruct& error) {
        throwUnsupported(instruction, error.what());
    }
}

/// Throws InputError if the function has images.
void rejectImages(const llvm::Function& kernel);

} // namespace lw
