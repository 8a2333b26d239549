// One fuzz target for each of the project's parsers, shared by the fuzzer and its regression tests.
#pragma once

#include <string>
#include <string_view>

namespace lw::fuzz {

struct FuzzTarget {
    std::string_view name;
    bool takesJson = false;
    void (*parse)(const std::string& input) = nullptr;
};

/// Throws std::invalid_argument, listing the valid names, if no target is named `name`.
const FuzzTarget& findFuzzTarget(std::string_view name);

/// Returns the error with which `target` rejects `input`, or an empty string if it accepts it. Any
/// exception that escapes is a bug.
std::string runFuzzTarget(const FuzzTarget& target, const std::string& input);

} // namespace lw::fuzz
