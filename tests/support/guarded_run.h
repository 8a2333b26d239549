// Runs two compiled functions on identical arrays that are adjacent to guard pages.
#pragma once

#include "model/expression/scalar_type.h"

#include <string>
#include <vector>

namespace lw::test {

using KernelEntryPoint = void (*)(const long* sizes, void** arrays);

struct GuardedArray {
    ScalarType type = ScalarType::Double;
    std::size_t length = 0;
    long indexLimit = 0; ///< If nonzero, the elements are subscripts below this limit.
    bool isCompared = true;
};

struct GuardedRun {
    std::vector<long> sizes;
    std::vector<GuardedArray> arrays;
};

/// Executes each of `runs` twice: with a guard page directly before each array, and with one
/// directly after it. Describes the first mismatch or signal, with the first size of that run;
/// returns an empty string if there is none. If `tolerance` is 0, the results must be bitwise
/// equal.
std::string findFirstDifference(KernelEntryPoint expected, KernelEntryPoint actual,
                                const std::vector<GuardedRun>& runs, double tolerance);

} // namespace lw::test
