#include "model/formats/dace/dialect.h"

#include "model/support/lenient_json.h"

#include <charconv>
#include <limits>

namespace lw::dace {
namespace {

/// Whether `version` is 2.0.0a`alphaNumber` or later.
bool isFromAlpha(const std::string& version, int alphaNumber) {
    const auto parseNumberAt = [&](std::size_t offset) {
        constexpr std::size_t maxDigitCount = 4;
        const std::string digits = version.substr(offset, maxDigitCount);
        int number = -1;
        std::from_chars(digits.data(), digits.data() + digits.size(), number);
        return number;
    };
    constexpr std::string_view alphaPrefix = "2.0.0a";
    const int number = version.starts_with(alphaPrefix) ? parseNumberAt(alphaPrefix.size()) : -1;
    return number < 0 ? parseNumberAt(0) >= 2 : number >= alphaNumber;
}

} // namespace

std::string getSemanticVersion(const Json& document) {
    const std::string sourceVersion =
        toDisplayText(getMemberOrNull(document, "attributes"), sourceVersionKey);
    return sourceVersion.empty() ? toDisplayText(document, "dace_version") : sourceVersion;
}

Dialect getDialect(const Json& document) {
    const std::string version = getSemanticVersion(document);
    const bool isFromAlpha10 = isFromAlpha(version, 10);
    const bool isFromBeta = isFromAlpha(version, std::numeric_limits<int>::max());
    return {isFromAlpha10, isFromAlpha10, isFromBeta, isFromBeta};
}

Syntax getSyntax(const Json& document) {
    const std::string version = toDisplayText(document, "dace_version");
    Syntax syntax{isFromAlpha(version, 4)};
    // In DaCe 1, regions are experimental, and a graph must opt in to them.
    constexpr const char* experimentalKey = "using_experimental_blocks";
    if (isFromAlpha(version, 0))
        syntax.regionsAttribute = "using_explicit_control_flow";
    else if (version.starts_with("1.") &&
             getMemberOrNull(getMemberOrNull(document, "attributes"), experimentalKey) == true)
        syntax.regionsAttribute = experimentalKey;
    return syntax;
}

} // namespace lw::dace
