// The semantics of an SDFG file depend on the version of DaCe that wrote it.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>

namespace lw::dace {

struct Dialect {
    /// From 2.0.0a10: a map parameter has the common type of its bounds, not that of its start.
    bool infersParameterTypes = false;
    /// From 2.0.0a10: `pow` with an integer exponent multiplies, in the type of a floating base.
    bool multipliesPowers = false;
    /// From 2.0.0b1: `Mod`, and `//` in code, round down and not towards zero.
    bool roundsDown = false;
    /// From 2.0.0b1: a nested graph's connector is the whole container, not its memlet's subset.
    bool sharesCoordinates = false;
};

/// How new nodes must be written to fit a file.
struct Syntax {
    bool prefixesSymbols = false; ///< From 2.0.0a4: a symbol in a range is `$N`.
    /// The attribute that enables loop regions and conditional blocks; empty if the file has none.
    std::string regionsAttribute;
};

Syntax getSyntax(const nlohmann::ordered_json& document);

/// Earlier releases of Loopwright exported in the syntax of 1.0.2. This root attribute then holds
/// the version whose semantics the copied subgraphs have. DaCe ignores it.
inline constexpr const char* sourceVersionKey = "_meta_source_dace_version";

/// Empty for a file that states no version.
std::string getSemanticVersion(const nlohmann::ordered_json& document);
Dialect getDialect(const nlohmann::ordered_json& document);

} // namespace lw::dace
