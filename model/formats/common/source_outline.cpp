#include "model/formats/common/source_outline.h"

#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

namespace lw {

std::optional<LineRange> getLineRange(std::string_view sourceLocation) {
    LineRange lines;
    const char* dash =
        std::from_chars(sourceLocation.begin(), sourceLocation.end(), lines.first).ptr;
    if (dash == sourceLocation.end() || *dash != '-' ||
        std::from_chars(dash + 1, sourceLocation.end(), lines.last).ec != std::errc())
        return std::nullopt;
    return lines;
}

std::optional<LineRange> getLineRange(const Statement& statement) {
    std::optional<LineRange> mergedRange;
    for (const std::string& sourceLocation : statement.sourceLocations)
        if (const std::optional<LineRange> range = getLineRange(sourceLocation))
            mergedRange = mergedRange ? LineRange{std::min(mergedRange->first, range->first),
                                                  std::max(mergedRange->last, range->last)}
                                      : *range;
    return mergedRange;
}

std::string formatLineRange(LineRange lines) {
    return lines.first == lines.last ? fmt::format("line {}", lines.first)
                                     : fmt::format("lines {}-{}", lines.first, lines.last);
}

std::string formatUnmodelledLoop(const UnmodelledLoop& loop) {
    return replaceControlCharacters(fmt::format("{}, {}: {} (line {})", loop.functionName,
                                                formatLineRange(loop.lines),
                                                loop.unsupportedConstruct, loop.constructLine));
}

} // namespace lw
