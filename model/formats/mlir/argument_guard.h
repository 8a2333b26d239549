// What an exported function checks about its arguments before it runs the scheduled loops.
#pragma once

#include "model/formats/mlir/function_builder.h"
#include "model/kernel/kernel.h"

namespace lw {

struct GuardedMemref {
    Memref memref;
    std::size_t rank = 0;
    std::size_t elementBytes = 0;
    std::string baseType; ///< As `memref.extract_strided_metadata` returns it.
    bool isWritten = false;
    bool isGlobal = false;
    bool hasDynamicStrides = false;
};

/// Emits operations that compute an `i1`, and returns its name. It is true if no written memref
/// overlaps another memref or maps two indices to one element. Returns nullopt if that always
/// holds.
std::optional<std::string> emitDisjointnessTest(FunctionBuilder& builder,
                                                const std::vector<GuardedMemref>& memrefs);

/// `routine` was lowered from `kernel` assuming that parameters fit in 32 bits. Adds this to
/// `routine.assumptions` if the context depends on it. `isWide` tells which parameters may be
/// larger.
void addRangeAssumptions(Routine& routine, const Kernel& kernel, const std::vector<bool>& isWide);

} // namespace lw
