// Builds the JSON elements of an SDFG file.
#pragma once

#include "model/support/json_input.h"

#include <span>

namespace lw::dace {

/// The first and last index in each dimension.
using Subset = std::vector<std::pair<std::string, std::string>>;

Json makeCodeJson(const std::string& pythonCode);
Json makeRangeJson(const Subset& subset, long step = 1);

/// The number of elements from the first to the last.
std::string formatTotalSize(std::span<const std::string> shape,
                            std::span<const std::string> strides);

/// A Scalar if `shape` is empty, otherwise an Array.
Json makeDescriptorJson(const std::string& dtype, const std::vector<std::string>& shape,
                        const std::vector<std::string>& strides, bool isTransient);

/// All elements of the data that has this `descriptor`.
Subset getFullSubset(const Json& descriptor);

/// The descriptor of a nested graph's connector to data with this descriptor.
Json makeConnectorDescriptor(Json descriptor);

/// An empty `volume` makes the memlet dynamic.
Json makeMemletJson(const std::string& data, const Subset& subset, const std::string& volume);

/// The SDFG starts at the first of `blocks`.
Json makeGraphJson(const std::string& name, const Json& arrays, const Json& symbols,
                   const Json& blocks, const Json& transitions);

/// Copies the global, init and exit C++ code of `source`, which its tasklets may need, to `target`.
void copyGlobalCode(const Json& source, Json& target);

Json makeTransitionJson(std::size_t source, std::size_t target, const std::string& condition,
                        const Json& assignments);

/// Converts the strings in `value` from DaCe 2 syntax to DaCe 1 syntax.
Json convertToDace1Syntax(Json value);

} // namespace lw::dace
