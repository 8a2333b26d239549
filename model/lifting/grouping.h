// Graph formats pass every intermediate value through a named scalar. Treated as memory, those
// scalars would create loop-carried dependences, so the assignments that they connect are merged
// into one statement with locals:
//
//     t = A[i] * x;  u = B[i];  B[i] = t + u        =>        B[i] = A[i] * x + B[i]
#pragma once

#include "model/lifting/operations.h"

namespace lw {

struct OperationGroup {
    std::vector<const Operation*> operations;
    Body body; ///< Arrays are still Variable nodes. Empty for an unsupported construct.
};

/// Returns the groups in program order. Dead assignments are dropped.
std::vector<OperationGroup> groupOperations(const FlatRoutine& operations);

} // namespace lw
