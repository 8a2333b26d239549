// The last steps of every recipe: parallelization, vectorization and packing.
#include "codegen/search/recipes.h"

#include "model/kernel/access_functions.h"

#include <algorithm>

namespace lw {

bool shouldParallelize(const CandidateBuilder& builder, std::size_t statementIndex,
                       std::size_t depth) {
    constexpr double minIterationCount =
        8000; // Starting and joining the threads costs about as much.
    const auto isParallel = [](const LoopDimension& loopDimension) {
        return loopDimension.annotations.isParallel;
    };
    return builder.getMachine().threadCount > 1 &&
           std::ranges::none_of(
               builder.getSchedule().scheduledStatements[statementIndex].loopDimensions,
               isParallel) &&
           builder.getLoopInfo(statementIndex)->estimateIterationCount(depth) >= minIterationCount;
}

bool tryParallelize(CandidateBuilder& builder, std::size_t statementIndex, std::size_t depth) {
    const Step step{"parallel", {builder.formatLoopReference(statementIndex, depth)}};
    if (!shouldParallelize(builder, statementIndex, depth) ||
        builder.getLoopInfo(statementIndex)->extents[depth] < 2 || !builder.canApplyStep(step))
        return false;
    if (builder.chooseOption(statementIndex, depth, "threads", {1, 0}) == 1)
        builder.appendStep(step);
    return true;
}

long computeLaneCount(const CandidateBuilder& builder, std::size_t statementIndex) {
    // C computes in nothing narrower than an int.
    return std::max(2L, builder.getMachine().vectorBytes /
                            std::max(4L, builder.getLoopInfo(statementIndex)->elementBytes));
}

bool tryVectorize(CandidateBuilder& builder, std::size_t statementIndex, std::size_t depth) {
    const auto loopInfo = builder.getLoopInfo(statementIndex);
    const auto makeVectorizeStep = [&](long width) {
        return Step{"vectorize", {builder.formatLoopReference(statementIndex, depth), width}};
    };
    long width = computeLaneCount(builder, statementIndex);
    while (width >= 2 && (width >= 2 * loopInfo->extents[depth] ||
                          !builder.canApplyStep(makeVectorizeStep(width))))
        width /= 2;
    if (width < 2)
        return false;
    const auto countVaryingAccesses = [&](bool isContiguous) {
        return std::ranges::count_if(loopInfo->accesses, [&](const AccessStrideInfo& access) {
            return access.variesInLoop(depth) && access.isContiguous(depth) == isContiguous;
        });
    };
    std::vector<long> options{width, 1};
    if (countVaryingAccesses(false) > countVaryingAccesses(true))
        std::ranges::reverse(options);
    if (width > 2)
        options.push_back(width / 2);
    if (width < 64 && builder.canApplyStep(makeVectorizeStep(2 * width)))
        options.push_back(2 * width);
    if (const long chosenWidth = builder.chooseOption(statementIndex, depth, "width", options);
        chosenWidth > 1)
        builder.appendStep(makeVectorizeStep(chosenWidth));
    return true;
}

void packReads(CandidateBuilder& builder, std::size_t statementIndex,
               const std::string& packLoopName, const std::string& contiguousLoopName,
               const std::function<bool(const AccessStrideInfo&)>& shouldPack, long padding) {
    const auto kernel = builder.getVariant().kernel;
    const Statement& statement =
        kernel->statements[builder.getSchedule().scheduledStatements[statementIndex].statement];
    const std::vector<std::string> accessLabels = formatAccesses(*kernel, statement);
    const auto loopInfo = builder.getLoopInfo(statementIndex);
    for (const AccessStrideInfo& access : loopInfo->accesses) {
        if (access.isWrite || !shouldPack(access))
            continue;
        const bool isOnlyAccess =
            std::ranges::count(statement.accesses, access.array, &Access::array) == 1;
        std::string reference =
            isOnlyAccess ? kernel->arrays[access.array].label : accessLabels[access.accessIndex];
        std::erase(reference, ' ');
        Step step{"pack", {reference, builder.formatLoopReference(statementIndex, packLoopName)}};
        const std::size_t depth = builder.findLoopDepth(statementIndex, contiguousLoopName);
        if (const std::optional<std::size_t> dimension = access.findUnitStrideDimension(depth);
            dimension && !access.isContiguous(depth)) {
            step.arguments.emplace_back("transpose");
            if (*dimension + 2 != access.strides[depth].size())
                step.arguments.emplace_back(static_cast<long>(*dimension));
        }
        if (padding > 0)
            step.arguments.insert(step.arguments.end(), {"pad", padding});
        builder.tryApply(step);
    }
}

} // namespace lw
