// Lifts a Routine to a Kernel.
//
// - Integer scalar arguments that are never assigned become parameters. A product of parameters
// becomes an additional parameter.
// - Loops and branches with affine conditions become iteration domains; other branches become
// conditions on the assignments. Integer temporaries with affine values are substituted.
// - Assignments that are connected by scalar temporaries become one statement.
// - A flat subscript such as `M*i + j` on a one-dimensional array is delinearized wherever that is
// provably equivalent. Non-affine subscripts become may-accesses and are bounds-checked at run
// time; an array without a size gets a parameter NAME_length for that.
// - Any other non-affine construct becomes a statement with an unsupportedReason.
#pragma once

#include "model/kernel/kernel.h"
#include "model/lifting/routine.h"

namespace lw {

struct LiftResult {
    Kernel kernel;
    /// For example, that a loop declared parallel carries a dependence.
    std::vector<std::string> notes;
    /// The original schedule with threads on the loops that the file declares parallel; nullopt if
    /// there are none.
    std::optional<Schedule> declaredParallelSchedule;
    /// The variable of each array. Those that lifting has added are past the routine's.
    std::vector<std::size_t> arrayVariables;
};

/// Throws InputError or LimitExceeded.
LiftResult liftRoutine(const Routine& routine);

} // namespace lw
