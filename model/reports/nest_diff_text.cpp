#include "model/reports/nest_diff_text.h"

#include "model/reports/outline.h"
#include "model/support/text.h"

#include <fmt/core.h>

namespace lw {

std::vector<std::string> formatNestForDiff(const Variant& variant) {
    std::vector<std::string> lines;
    const auto addLine = [&](std::size_t depth, const std::string& text) {
        lines.push_back(std::string(2 * depth, ' ') + replaceControlCharacters(text));
    };
    for (const OutlineRow& row : buildOutline(variant)) {
        const auto addBarriers = [&](bool isAbove) {
            for (const OutlineBarrier& barrier : row.barriers)
                if (barrier.isAbove == isAbove)
                    addLine(barrier.depth, barrier.text);
        };
        addBarriers(true);
        const std::string annotations = joinStrings(formatAnnotations(row.annotations), ", ");
        if (!row.indexFunctions.empty())
            addLine(row.node.depth, "// " + row.indexFunctions);
        if (!row.guard.empty())
            addLine(row.node.depth, "if " + row.guard);
        addLine(row.node.depth + (row.guard.empty() ? 0 : 1),
                row.isLoop
                    ? fmt::format("for {} in {}{}", row.name, row.text,
                                  annotations.empty() ? "" : fmt::format(" [{}]", annotations))
                    : fmt::format("{}: {}", row.name, row.text));
        for (const std::string& pack : row.packs)
            addLine(row.node.depth + 1, pack);
        addBarriers(false);
    }
    return lines;
}

} // namespace lw
