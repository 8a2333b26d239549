// Vector loads and stores: contiguous, reversed or lane by lane, with optional masks.
#pragma once

#include "codegen/c/vector_block.h"

namespace lw {

/// How the accessed element varies across lanes.
enum class LaneAccessPattern : std::uint8_t { Uniform, Contiguous, Reversed, Scattered };

LaneAccessPattern classifyLaneAccess(const CallSite& site, std::size_t referenceIndex);

/// `branchMask` holds the lanes that the body's conditions select. The result is a scalar if
/// isLoadedAsScalar is true.
CText emitVectorLoad(CallSite& site, VectorBlock& block, std::size_t referenceIndex,
                     const Mask& branchMask);
bool isLoadedAsScalar(const CallSite& site, std::size_t referenceIndex);

void emitVectorStore(CallSite& site, VectorBlock& block, std::size_t referenceIndex,
                     const CText& vector, const Mask& branchMask);

} // namespace lw
