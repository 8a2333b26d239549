// Counts the loads, stores and arithmetic instructions of an inner loop, by value numbering over
// all jammed and unrolled copies of its body. Like the compiler, it hoists loop invariants, keeps
// accumulators in registers, and shares a load among the copies that use it:
//
//     for k: C[i][j] += A[i][k] * B[k][j]     with 6 copies of i and 4 vectors of j
//         =>   6 broadcasts of A and 4 loads of B, no stores, 24 multiply-adds
#pragma once

#include "codegen/tasks/tasks.h"
#include "model/reports/report.h"

namespace lw {

/// Describes the innermost loop around the scheduled statement that is not fully unrolled; nullopt
/// if there is none. `vectorBytes` is the size of a vector register. Call within an isl budget.
std::optional<InstructionMix> estimateInstructionMix(const TaskNest& nest,
                                                     std::size_t scheduledIndex, long vectorBytes);

} // namespace lw
