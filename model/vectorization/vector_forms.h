// What each operation of a body becomes in a vector loop.
#pragma once

#include "model/vectorization/vectorization.h"

#include <set>

namespace lw {

/// The functions of math.h, without their `f`, that have vector forms under `vector-math`.
const std::set<std::string>& getVectorLibraryFunctions();

/// For the operation at the root of `expression`.
VectorForm getVectorForm(const Expression& expression, FastMathFlags fastMathFlags);

/// Returns one entry for each use of an operation, including C's implicit conversions.
std::vector<LaneOperation> collectLaneOperations(const Body& body, FastMathFlags fastMathFlags);

} // namespace lw
