// Gives each loop one exit, in its header, so that `break` and `return` become ordinary branches:
//
//     for (i = 0; i < n; i++) {          for (i = 0, go = true; go && i < n; i++) {
//         A; if (c) break; B;      =>        A; if (c) go = false; else B;
//     }                                  }
#pragma once

#include <llvm/Analysis/LoopInfo.h>

namespace lw {

/// Rewrites the first loop that has an exit elsewhere, or whose header has side effects, and
/// returns whether there was one. That invalidates `loopInfo`. Loops must be in LCSSA form and have
/// a unique exit block. Those that exit only from their latch are left to moveExitTestsToHeaders.
bool mergeExitsOfOneLoop(llvm::LoopInfo& loopInfo);

/// Moves before its loop each invariant value that is used after it, which would otherwise be
/// stored in a variable and no longer count as an index.
void hoistInvariantExitValues(const llvm::LoopInfo& loopInfo);

/// Throws InputError for a loop that only another work-item can end, since work-items run one at a
/// time.
void rejectSpinLoops(const llvm::LoopInfo& loopInfo);

} // namespace lw
