// The body of a vectorized loop, for all lanes at once. Branches become masks.
#pragma once

#include "model/formats/common/generated_loops.h"
#include "model/formats/mlir/function_builder.h"

#include <stdexcept>

namespace lw {

/// Names a construct that has no exact vector form. The loop can still be written as a scalar loop.
struct VectorizationError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// `activeLaneCount` names the number of active lanes; nullopt means all.
void writeLanes(FunctionBuilder& builder, const Stmt& loop, const LaneLoop& laneLoop,
                const std::optional<std::string>& activeLaneCount);

} // namespace lw
