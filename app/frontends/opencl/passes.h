// Canonicalizes a kernel for translation, with LLVM's passes.
#pragma once

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/Analysis/ScalarEvolution.h>

namespace lw {

struct FunctionAnalyses {
    llvm::LoopInfo& loopInfo;
    llvm::DominatorTree& dominators;
    llvm::PostDominatorTree& postDominators;
    llvm::ScalarEvolution& scalarEvolution;
};

/// Inlines every call that can be inlined, and promotes local variables to registers.
void inlineCalls(llvm::Module& module);

/// Scalarizes vectors, fully unrolls loops whose induction variable halves or doubles, and moves
/// the exit tests of every other loop to its header. Then calls `callback`.
void canonicalizeKernel(llvm::Function& kernel,
                        const std::function<void(const FunctionAnalyses&)>& callback);

} // namespace lw
