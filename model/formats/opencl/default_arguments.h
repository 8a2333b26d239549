#pragma once

#include "model/formats/opencl/group_loops.h"

#include <map>

namespace lw {

/// Default values for the integer arguments. An upper bound of IDs gets the global size along those
/// IDs. A loop bound or a factor in a subscript gets the width of the launch, and a divisor of IDs
/// that of a square. The others are 1. The result includes `givenValues`.
std::map<std::string, long> inferDefaultArguments(const Routine& workItem, const Grid& grid,
                                                  const std::map<std::string, long>& givenValues);

} // namespace lw
