// Runs Polly's schedule optimizer on a kernel that has no LLVM IR. Polly builds a SCoP only from
// IR, so it gets a skeleton with one block for each statement and one load or store for each
// access. The domains, access relations and schedule of that SCoP are then replaced by the
// kernel's.
//
// The request has "element_types" (LLVM's, by array), "schedule" (an isl schedule tree) and
// "statements": [{"tuple", "domain", "accesses": [{"index", "array", "is_write", "relation"}]}].
// The result has "version" and "has_dependences", and the members of optimized_loops.h.
#pragma once

#include "model/support/json_input.h"

namespace llvm {
class TargetTransformInfo;
} // namespace llvm

namespace polly {
class Scop;
} // namespace polly

namespace lw {

/// The LLVM options that the skeleton and the optimizer need.
std::vector<const char*> getOptimizerOptions();

/// Returns textual IR for the host's CPU, whose vector width and caches Polly's matmul sizes use.
std::string buildSkeletonModule(const Json& request);

/// `scop` is that of the skeleton. Throws InputError.
Json optimizeSkeletonScop(polly::Scop& scop, llvm::TargetTransformInfo& targetInfo,
                          const Json& request);

} // namespace lw
