// The reference module of a SCoP: a copy of the region's own basic blocks.
//
// Polly's description serves only to bind the region's live-in values to the kernel's parameters
// and arrays, and to tell which SSA values are the kernel's scalars.
#pragma once

#include "model/support/json_input.h"

namespace polly {
class Scop;
}

namespace lw {

/// `request` is a reference request with the key "parameter_indices", which maps each parameter of
/// `scop` to the kernel's. Throws InputError if the requested arrays do not belong to `scop`.
Json extractRegionReference(polly::Scop& scop, const Json& request);

} // namespace lw
