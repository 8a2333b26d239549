// pack B j_t:   for j_t: ... B[k][j]
//          =>   for j_t { B_pack = the tile of B; ... B_pack[k][j - 64 j_t] }
//
// The step only annotates the loop. The tile is computed from the final schedule.
#include "model/kernel/access_functions.h"
#include "model/steps/step_table.h"
#include "model/support/errors.h"
#include "model/support/limits.h"
#include "model/support/text.h"

#include <algorithm>

namespace lw {
namespace {

constexpr long maxPadding = 64;

void setPackLayout(Pack& pack, const BoundArguments& arguments, long dimensionCount) {
    const bool isTransposed = arguments.hasArgument(2);
    if (isTransposed && dimensionCount < 2)
        throw InputError("an array of one dimension cannot be transposed");
    pack.contiguousDimension =
        checkRange(arguments.findInteger(3).value_or(dimensionCount - (isTransposed ? 2 : 1)), 0,
                   dimensionCount - 1);
    pack.padding = arguments.findInteger(5).value_or(0);
}

/// Returns the accesses that `reference` names: nullopt for a whole array, or the indices of the
/// reads that match a text such as B[k][j].
std::vector<std::optional<std::size_t>> findNamedAccesses(const Kernel& kernel,
                                                          const Statement& statement,
                                                          std::size_t array,
                                                          const std::string& reference) {
    const std::size_t bracketIndex = reference.find('[');
    std::vector<std::optional<std::size_t>> matches;
    if (bracketIndex == std::string::npos && accessesArray(statement, array))
        matches.emplace_back();
    if (bracketIndex == std::string::npos)
        return matches;
    for (std::size_t index = 0; std::string text : formatAccesses(kernel, statement)) {
        std::erase(text, ' ');
        if (statement.accesses[index].kind == AccessKind::Read &&
            text == kernel.arrays[array].label + reference.substr(bracketIndex))
            matches.emplace_back(index);
        ++index;
    }
    return matches;
}

Variant applyPack(Variant variant, const BoundArguments& arguments) {
    const Kernel& kernel = *variant.kernel;
    const std::string& reference = arguments.getString(0);
    const ScheduleNode loop = resolveLoop(variant, arguments.getString(1));
    Pack pack{findArray(kernel, reference.substr(0, reference.find('[')))};
    if (kernel.arrays[pack.array].sizes.empty())
        throw InputError(quoteExcerpt(reference) + " is a scalar");
    if (kernel.arrays[pack.array].mayAlias)
        throw InputError(kernel.arrays[pack.array].label + " may alias another array");
    setPackLayout(pack, arguments, std::ssize(kernel.arrays[pack.array].sizes));
    bool isUsed = false;
    for (std::size_t index = loop.begin; index < loop.end; ++index) {
        ScheduledStatement& scheduledStatement = variant.schedule.scheduledStatements[index];
        for (const std::optional<std::size_t>& access : findNamedAccesses(
                 kernel, kernel.statements[scheduledStatement.statement], pack.array, reference)) {
            pack.access = access;
            scheduledStatement.loopDimensions[loop.depth].packs.push_back(pack);
            isUsed = true;
        }
    }
    if (!isUsed)
        throw InputError("the loop does not use " + quoteExcerpt(reference));
    return variant;
}

/// Suggests the first unpacked array that the statement accesses, preferring a read-only one.
SuggestedArguments suggestPackArguments(const SelectedLoop& selectedLoop) {
    const Kernel& kernel = *selectedLoop.variant.kernel;
    const ScheduledStatement& scheduledStatement =
        selectedLoop.variant.schedule.scheduledStatements[selectedLoop.scheduledStatement];
    std::vector<std::size_t> candidateArrays;
    for (const Access& access : kernel.statements[scheduledStatement.statement].accesses)
        if (!kernel.arrays[access.array].sizes.empty() &&
            std::ranges::none_of(
                scheduledStatement.loopDimensions, [&](const LoopDimension& loopDimension) {
                    return std::ranges::contains(loopDimension.packs, access.array, &Pack::array);
                }))
            candidateArrays.push_back(access.array);
    if (candidateArrays.empty())
        return std::nullopt;
    const std::size_t array = std::ranges::min(
        candidateArrays, {}, [&](std::size_t candidate) { return isWritten(kernel, candidate); });
    return StepArgumentList{kernel.arrays[array].label, selectedLoop.formatReference()};
}

StepArgumentList generatePackArguments(const SelectedLoop& selectedLoop,
                                       const RandomIndexSource& random) {
    StepArgumentList arguments{pickRandomArray(selectedLoop, random),
                               selectedLoop.formatReference()};
    arguments.append_range(
        pickRandomElement<StepArgumentList>({{}, {"transpose"}, {"pad", 1}}, random));
    return arguments;
}

} // namespace

StepDefinition definePackStep() {
    return {.signature = {"pack",
                          {makeReferenceParameter("ARRAY|ACCESS", ReferentKind::Array),
                           makeLoopParameter(), makeOptional(makeKeywordParameter({"transpose"})),
                           makeKeywordOperand(makeOptional(
                               makeIntegerParameter("DIMENSION", 0, limits::maxDimensions - 1))),
                           makeOptional(makeKeywordParameter({"pad"})),
                           makeKeywordOperand(makeIntegerParameter("N", 1, maxPadding))}},
            .help = "Copy the array elements that one iteration accesses into a contiguous buffer.",
            .apply = applyPack,
            .menuGroup = StepMenuGroup::Annotations,
            .menuEntries = {{"Pack…", "", makeLoopSuggester(suggestPackArguments)}},
            .generateArguments = generatePackArguments,
            .example = {"for (long i = 0; i < 64; i++)\n"
                        "  for (long j = 0; j < 64; j++)\n"
                        "    A[i][j] = B[j][i];",
                        "pack B i"}};
}

} // namespace lw
