// Makes a function of consecutive operations, so that loops are modelled without the code around
// them. An export does the same to the text:
//
//     %t = call @now()                          %t = call @now()
//     %v = memref.subview %A...          =>     %v = memref.subview %A...
//     affine.for ... { store to %v }            func.call @f_loops(%A)
//
// The new function repeats the constants and views that the loops use, so that the model has their
// values and knows which views alias.
#pragma once

#include "app/frontends/mlir/source_file.h"
#include "model/support/json_input.h"

namespace lw {

class OutlinedRegion {
public:
    /// The operations from `first` to `last`, of one block in the function `function` of `file`.
    OutlinedRegion(const SourceFile& file, mlir::Operation& function, mlir::Operation& first,
                   mlir::Operation& last);

    /// An operation that cannot move into another function, or null. It frees a memref from outside
    /// the region, or defines one for later code.
    mlir::Operation* findImmovableOperation() const;

    /// Returns a new `func.func` without a parent.
    mlir::Operation* createFunction() const;

    /// What the writer needs to outline the text.
    Json describeText() const;

private:
    bool isUsedOutside(mlir::Operation& operation) const;
    bool isDefinedByMember(mlir::Value value) const;
    void captureOperands(mlir::Operation& root, std::size_t recomputationDepth);
    std::string getArgumentName(mlir::Value value) const;
    mlir::FunctionType getFunctionType() const;

    const SourceFile& file_;
    mlir::Operation& function_;
    mlir::Operation& last_;
    llvm::SetVector<mlir::Operation*> members_;    ///< They move into the new function.
    llvm::SetVector<mlir::Operation*> recomputed_; ///< They stay, and are also copied.
    llvm::SetVector<mlir::Value> arguments_;
    std::vector<mlir::Operation*> resultOperations_; ///< The members that later code uses.
    std::vector<mlir::Value> results_;
};

} // namespace lw
