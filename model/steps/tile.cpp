// tile i=32 j=64:   for i, for j: S   =>   for i_t, for j_t, for i, for j: S
#include "model/steps/tile.h"

#include "model/steps/nest_edits.h"
#include "model/steps/step_table.h"
#include "model/support/limits.h"

#include <algorithm>
#include <map>

namespace lw {
namespace {

Variant applyTile(Variant variant, const BoundArguments& arguments) {
    const std::vector<LoopSize> sizes = arguments.getValues<LoopSize>(0);
    std::vector<std::string> references(sizes.size());
    std::ranges::transform(sizes, references.begin(), &LoopSize::loop);
    const LoopChain chain = resolveLoopChain(variant, references);
    std::map<std::size_t, long> sizeByDepth;
    for (std::size_t index = 0; index < sizes.size(); ++index)
        sizeByDepth[chain.depths[index]] = sizes[index].size;

    // Each strip loop moves the later loops one level deeper, and is then interchanged outwards to
    // join the earlier strip loops.
    const auto outermostDepth = static_cast<long>(sizeByDepth.begin()->first);
    for (long addedCount = 0; const auto& [depth, size] : sizeByDepth) {
        const std::size_t currentDepth = depth + addedCount;
        stripMine(variant.schedule,
                  getEnclosingLoop(variant.schedule, chain.scheduledStatement, currentDepth), size);
        std::vector<std::size_t> permutation = makeIdentityPermutation(currentDepth + 1);
        std::rotate(permutation.begin() + outermostDepth + addedCount, permutation.end() - 1,
                    permutation.end());
        permuteLoops(variant.schedule, chain.scheduledStatement, permutation);
        ++addedCount;
    }
    return variant;
}

Variant applyStripmine(Variant variant, const BoundArguments& arguments) {
    stripMine(variant.schedule, resolveLoop(variant, arguments.getString(0)),
              arguments.getInteger(1));
    return variant;
}

constexpr long defaultTileSize = 32;

SuggestedArguments suggestTileArguments(const SelectedLoop& selectedLoop) {
    constexpr std::size_t maxTiledLoopCount = 3;
    const std::size_t endDepth =
        std::min(selectedLoop.getLoopCount(), selectedLoop.loop.depth + maxTiledLoopCount);
    StepArgumentList arguments;
    for (std::size_t depth = selectedLoop.loop.depth; depth < endDepth; ++depth)
        arguments.emplace_back(LoopSize{selectedLoop.formatReference(depth), defaultTileSize});
    return arguments;
}

StepArgumentList generateTileArguments(const SelectedLoop& selectedLoop,
                                       const RandomIndexSource& random) {
    StepArgumentList arguments{LoopSize{selectedLoop.formatReference(), 2}};
    if (const std::string otherLoop = pickRandomLoop(selectedLoop, random);
        otherLoop != selectedLoop.formatReference())
        arguments.emplace_back(LoopSize{otherLoop, 3});
    return arguments;
}

} // namespace

std::vector<LoopSize> getTileSizes(const Step& step) {
    const StepDefinition& definition = getStepDefinition(step.verb);
    const BoundArguments arguments(definition.signature, step.arguments);
    if (definition.apply == applyStripmine)
        return {LoopSize{arguments.getString(0), arguments.getInteger(1)}};
    return definition.apply == applyTile ? arguments.getValues<LoopSize>(0)
                                         : std::vector<LoopSize>();
}

void setTileSize(Step& step, std::size_t sizeIndex, long size) {
    if (auto* loopSize = std::get_if<LoopSize>(&step.arguments.at(sizeIndex)))
        loopSize->size = size;
    else
        step.arguments.back() = size;
}

StepDefinition defineTileStep() {
    return {.signature = {"tile",
                          {{.kind = ArgumentKind::SizedLoop,
                            .name = "LOOP=SIZE",
                            .maxCount = limits::maxDimensions,
                            .minValue = 2,
                            .maxValue = limits::maxStepArgument}}},
            .help = "Give each loop to tile with its size. Tiling a tile loop adds a level.",
            .apply = applyTile,
            .menuGroup = StepMenuGroup::Tiling,
            .menuEntries = {{"Tile…", "Ctrl+T", makeLoopSuggester(suggestTileArguments)}},
            .generateArguments = generateTileArguments,
            .example = {"for (long i = 0; i < 64; i++)\n"
                        "  for (long j = 0; j < 64; j++)\n"
                        "    A[i][j] = B[j][i];",
                        "tile i=16 j=32"}};
}

StepDefinition defineStripmineStep() {
    return {.signature = {"stripmine",
                          {makeLoopParameter(),
                           makeIntegerParameter("SIZE", 2, limits::maxStepArgument)}},
            .help = "Step through the loop SIZE iterations at a time.",
            .apply = applyStripmine,
            .menuGroup = StepMenuGroup::Tiling,
            .menuEntries = {{"Strip-Mine…", "", makeDefaultSuggester({defaultTileSize})}},
            .generateArguments = makeDefaultGenerator({2, 3}),
            .example = {"for (long i = 0; i < n; i++)\n"
                        "  a[i] = 0;",
                        "stripmine i 32"}};
}

} // namespace lw
