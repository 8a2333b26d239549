// Recomputes the values that are invariant in a SCoP from the kernel's arguments.
#pragma once

#include "app/frontends/common/reference_entry.h"
#include "app/frontends/polly/parameter_factors.h"

#include <map>
#include <set>

namespace llvm {
class SCEV;
class SCEVAddRecExpr;
class SCEVNAryExpr;
} // namespace llvm

namespace polly {
class Scop;
}

namespace lw {

/// Loads a scalar of the kernel, which stores an `i1` as an `int`.
llvm::Value* loadScalar(llvm::IRBuilder<>& builder, llvm::Type* storedType, llvm::Value* address,
                        llvm::Type* valueType);

class LiveIns {
public:
    /// `parameters` are `i64` values, in the order of the SCoP's context.
    LiveIns(polly::Scop& scop, llvm::IRBuilder<>& builder, std::vector<llvm::Value*> parameters);

    void bindValue(llvm::Value* originalValue, llvm::Value* replacement);

    /// `name` is that of the operand `%name`, for a value that Polly does not model.
    void bindInput(const std::string& name, llvm::Type* storedType, llvm::Value* address);

    /// Whether an instruction of the region computes a parameter, or an expression of parameters,
    /// from operands that the kernel does not have.
    bool isComputedFromParameters(llvm::Instruction& instruction) const;

    /// An unbound value expands to zero: according to Polly's model, no result depends on it.
    llvm::Value* expandValue(llvm::Value* originalValue);
    llvm::Value* expandExpression(const llvm::SCEV* expression);

    /// The inputs that no expansion has read.
    const std::set<std::string>& getUnusedInputs() const { return unusedInputs_; }

private:
    llvm::Value* findParameter(const llvm::SCEV* expression);
    llvm::Value* findInput(llvm::Value* originalValue);
    llvm::Value* expandMonomial(const llvm::SCEV* expression);
    llvm::Value* expandUnknown(llvm::Value* originalValue);
    llvm::Value* expandRecurrence(const llvm::SCEVAddRecExpr& recurrence);
    llvm::Value* expandOperation(const llvm::SCEVNAryExpr& operation);
    llvm::Value* emitSum(llvm::Value* lhs, llvm::Value* rhs);
    const llvm::SCEV* getExpression(llvm::Value* originalValue) const;

    polly::Scop& scop_;
    llvm::IRBuilder<>& builder_;
    std::vector<llvm::Value*> parameters_;
    ParameterFactors factors_;
    std::map<const llvm::Value*, llvm::Value*> values_;
    std::map<const llvm::SCEV*, llvm::Value*> expressions_;
    std::map<std::string, std::pair<llvm::Type*, llvm::Value*>> inputs_;
    std::set<std::string> unusedInputs_;
};

} // namespace lw
