// Computes the conditions under which a work-item reaches each basic block.
#pragma once

#include "app/frontends/opencl/passes.h"
#include "model/expression/expression.h"

namespace lw {

using PathPredicate = std::optional<Expression>; ///< Nullopt means always true.

class PathConditions {
public:
    PathConditions(const FunctionAnalyses& analyses,
                   std::function<Expression(llvm::Value*)> translateValue)
        : analyses_(analyses), translateValue_(std::move(translateValue)) {}

    const llvm::BasicBlock* getImmediateDominator(const llvm::BasicBlock& block) const;

    /// Returns the condition of the edge, given that `sourceBlock` is reached.
    PathPredicate getEdgeCondition(const llvm::BasicBlock& sourceBlock,
                                   const llvm::BasicBlock& targetBlock) const;

    /// Returns the condition under which `block` is reached, given that its immediate dominator is.
    PathPredicate getBlockCondition(const llvm::BasicBlock& block) const;

    /// Returns a chain of selects over `translateIncoming` of each incoming value of `phi`, by the
    /// path taken.
    Expression
    translatePhiToSelect(const llvm::PHINode& phi,
                         const std::function<Expression(llvm::Value*)>& translateIncoming) const;

    /// Returns the branch conditions that `translatePhiToSelect` depends on; nullopt if `phi` is
    /// in the header or the exit block of a loop.
    std::optional<std::vector<llvm::Value*>>
    collectBranchConditions(const llvm::PHINode& phi) const;

private:
    PathPredicate getConditionViaEdge(const llvm::BasicBlock* sourceBlock,
                                      const llvm::BasicBlock& targetBlock) const;

    const FunctionAnalyses& analyses_;
    std::function<Expression(llvm::Value*)> translateValue_;
};

} // namespace lw
