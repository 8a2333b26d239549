// Recognizes induction variables and canonicalizes the loops of a kernel.
#pragma once

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>

namespace lw {

/// A linear combination of values. For a pointer, the unit is bytes.
struct LinearOffset {
    std::vector<std::pair<llvm::Value*, long>> terms;
    long constant = 0;
};

/// Adds the byte offset of `address` from its base to `offset`. Returns false if it cannot be
/// computed.
bool accumulateGepOffset(const llvm::GEPOperator& address, const llvm::DataLayout& dataLayout,
                         LinearOffset& offset);

/// An integer or a pointer that grows by the same amount in each iteration.
struct InductionDescriptor {
    llvm::Value* start = nullptr;
    LinearOffset stepInstruction;
    bool mayWrap = false;
};

std::optional<InductionDescriptor> analyzeInduction(const llvm::PHINode& phi,
                                                    const llvm::LoopInfo& loopInfo);

/// Whether an induction variable of `loop`, as in `s >>= 1`, depends only on constants but has no
/// constant step.
bool needsUnrolling(const llvm::Loop& loop, llvm::ScalarEvolution& scalarEvolution);

/// Returns the integer arguments whose values would let such a loop be unrolled, as `n` in
/// `for (s = n / 2; s > 0; s >>= 1)`.
std::vector<const llvm::Argument*> findGeometricLoopArguments(llvm::Function& kernel);

/// do { body } while (c)   =>   for (go = true; go; go = c) body
void moveExitTestsToHeaders(const llvm::LoopInfo& loopInfo);

} // namespace lw
