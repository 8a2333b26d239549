// One function in a module of its own, with its calls inlined, its tensors bufferized and its
// linalg lowered to loops by MLIR's own passes. A pass that fails thus affects no other function.
#pragma once

#include "app/frontends/mlir/source_file.h"

namespace lw {

/// Distinguishes the file's own globals from those that bufferization creates for constants.
inline constexpr const char* declaredInFileAttribute = "loopwright.declared";

struct LoweredFunction {
    mlir::OwningOpRef<mlir::ModuleOp> module;
    mlir::Operation* operation = nullptr;
    mlir::FunctionType declaredType;
    std::vector<std::string> argumentNames; ///< Such as "%A".
};

/// Takes ownership of `function`, which has no parent. Its symbols are looked up in `sourceScope`.
/// Throws Refusal.
LoweredFunction lowerFunction(mlir::Operation* function, mlir::Operation& sourceScope,
                              mlir::SymbolTableCollection& symbolTables);

/// The reason why `operation` itself can never be part of a kernel; empty if it may be.
std::string describeUnknownOperation(mlir::Operation& operation);

/// Whether `call` has the type of a function of math.h.
bool hasMathSignature(mlir::Operation& call);

/// Runs passes in the syntax of `--pass-pipeline` on `root`. Returns whether they succeeded.
bool runPasses(const std::vector<std::string>& passes, mlir::Operation* root);

} // namespace lw
