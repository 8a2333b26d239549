// SDFGs for the tests of the dataflow view. They can be rendered but not executed.
#pragma once

#include "model/support/json_input.h"

namespace lw::test {

/// Returns a state with seven nodes: a map over i and j in which two tasklets compute C from A and
/// B. `labelSeed` varies the label widths.
Json makeMapState(std::size_t labelSeed = 0);

/// Returns an SDFG that runs `blocks` in order.
Json makeSequentialSdfg(const std::vector<Json>& blocks);

} // namespace lw::test
