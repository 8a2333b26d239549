// Only the modelled region of a user's file may run: no constructor, no inline assembly, and no
// external function but those of libm and OpenMP, and the few that compilers themselves call.
#pragma once

#include <memory>
#include <stdexcept>
#include <string>

namespace llvm {
class LLVMContext;
class Module;
} // namespace llvm

namespace lw {

struct ForbiddenCode : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// The part of an LLVM module that the entry function reaches, adapted to this CPU. External
/// variables become zero-initialized definitions. Throws ForbiddenCode.
std::unique_ptr<llvm::Module> isolateEntryFunction(const std::string& ir,
                                                   llvm::LLVMContext& context, bool keepsDebugInfo);

/// The address of an external symbol in this process. Throws ForbiddenCode unless it is allowed.
void* resolveAllowedSymbol(const std::string& name);

} // namespace lw
