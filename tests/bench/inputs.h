// Generators of benchmark inputs of any size.
#pragma once

#include <string>

namespace lw::test {

/// `sweepCount` stencil sweeps in a time loop; each reads the output of the previous one.
std::string generateCSweeps(int sweepCount);
std::string generateOpenClSweeps(int sweepCount);

std::string generateDeepCNest(int depth);
std::string generateDeepOpenClNest(int depth);

/// The DaCe example, with its larger state repeated until there are about `nodeCount` nodes: as a
/// sequence of states, or within one state if `isFlat`.
std::string generateRepeatedSdfg(std::size_t nodeCount, bool isFlat);

/// Daisytuner's matrix product, repeated `copyCount` times in sequence.
std::string generateRepeatedDaisytunerSdfg(int copyCount);

} // namespace lw::test
