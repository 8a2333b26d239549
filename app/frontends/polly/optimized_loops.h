// Describes the schedule tree that Polly's optimizer leaves as annotated loops:
//
//     for floor(j / 4): ... SIMD for j       =>   for j (vector width 4): ...
//     for k_t: copy B to Packed_B; ...       =>   for k_t (packs the read of B): ...
#pragma once

#include "model/support/json_input.h"

#include <map>

namespace polly {
class Dependences;
class MemoryAccess;
class Scop;
class ScopStmt;
} // namespace polly

namespace lw {

/// The numbers by which the request knows statements and accesses. Polly's copy statements have
/// none.
struct RequestIndices {
    std::map<const polly::ScopStmt*, std::size_t> statements;
    std::map<const polly::MemoryAccess*, std::size_t> accesses;
};

/// Returns "has_matmul", "loops": [{"is_parallel", "vector_width", "jam_factor"}], and in execution
/// order "statements": [{"index", "dimensions": [{"loop", "function", "packed_accesses"}]}]. A loop
/// is parallel if -polly-parallel would run it on threads. Throws InputError.
Json describeOptimizedLoops(polly::Scop& scop, const polly::Dependences& dependences,
                            const RequestIndices& indices);

} // namespace lw
