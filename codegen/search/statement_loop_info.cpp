#include "codegen/search/statement_loop_info.h"

#include "model/kernel/access_functions.h"
#include "model/kernel/schedule_export.h"
#include "model/polyhedral/thread_cache.h"
#include "model/support/text.h"

#include <algorithm>
#include <utility>

namespace lw {
namespace {

constexpr long irregularStride = 1000;

std::vector<long> estimateLoopExtents(isl::set iterations) {
    std::vector<long> extents(iterations.tuple_dim(), 1);
    for (std::size_t depth = 0; depth < extents.size() && !iterations.is_empty(); ++depth) {
        const long lowerBound = toLong(iterations.dim_min_val(static_cast<int>(depth)));
        const long upperBound = toLong(iterations.dim_max_val(static_cast<int>(depth)));
        extents[depth] = upperBound - lowerBound + 1;
        const isl::set upperHalf = boundDimension(
            iterations, depth, lowerBound + (upperBound - lowerBound) / 2, upperBound);
        const long middle = toLong(upperHalf.dim_min_val(static_cast<int>(depth)));
        iterations = boundDimension(iterations, depth, middle, middle);
    }
    return extents;
}

/// [induction variables, with those of tile loops zero] -> iteration
std::optional<isl::pw_multi_aff> invertPointLoops(const ScheduledStatement& scheduledStatement,
                                                  const std::vector<bool>& isTileLoop) {
    std::vector<isl::aff> inductionVariables;
    inductionVariables.reserve(scheduledStatement.loopDimensions.size());
    for (std::size_t depth = 0;
         const LoopDimension& loopDimension : scheduledStatement.loopDimensions)
        inductionVariables.push_back(
            isTileLoop[depth++] ? makeConstantAff((*scheduledStatement.instances).space(), 0)
                                : *loopDimension.scheduleFunction);
    isl::map toInductionVariables =
        makeMultiAff((*scheduledStatement.instances).space(), inductionVariables).as_map();
    if (!toInductionVariables.is_injective())
        toInductionVariables = toInductionVariables.intersect_domain(*scheduledStatement.instances);
    return toInductionVariables.is_injective()
               ? std::optional(toInductionVariables.reverse().as_pw_multi_aff())
               : std::nullopt;
}

std::vector<long> computeSubscriptStrides(const isl::multi_aff& subscripts, std::size_t depth) {
    std::vector<long> strides;
    for (int dimension = 0; std::cmp_less(dimension, subscripts.size()); ++dimension) {
        const isl::aff subscript = subscripts.at(dimension);
        const isl::val stride = isl::manage(
            isl_aff_get_coefficient_val(subscript.get(), isl_dim_in, static_cast<int>(depth)));
        const bool isIrregular =
            !stride.is_int() || (stride.is_zero() && involvesCoordinate(subscript, depth));
        strides.push_back(isIrregular ? irregularStride : toLong(stride));
    }
    return strides;
}

StatementLoopInfo analyzeStatementLoops(const Kernel& kernel,
                                        const ScheduledStatement& scheduledStatement,
                                        const ParameterValues& parameters) {
    const Statement& statement = kernel.statements[scheduledStatement.statement];
    const std::size_t loopCount = scheduledStatement.loopDimensions.size();
    const isl::set instances = *scheduledStatement.instances;
    StatementLoopInfo loopInfo{estimateLoopExtents(fixParameters(
        instances.apply(getInductionVariables(scheduledStatement, loopCount).as_map()), kernel,
        parameters))};
    for (const LoopDimension& loopDimension : scheduledStatement.loopDimensions)
        loopInfo.isTileLoop.push_back(involvesFloor(*loopDimension.scheduleFunction));
    const std::optional<isl::pw_multi_aff> iteration =
        invertPointLoops(scheduledStatement, loopInfo.isTileLoop);
    long maxElementBytes = 0;
    for (std::size_t accessIndex = 0; iteration && accessIndex < statement.accesses.size();
         ++accessIndex) {
        const Access& access = statement.accesses[accessIndex];
        const isl::pw_multi_aff subscripts = getAccessFunction(statement, access);
        if (!access.isIndirect && !instances.is_subset(subscripts.domain()))
            continue;
        AccessStrideInfo accessInfo{accessIndex, access.array, access.kind == AccessKind::Write,
                                    access.isIndirect};
        subscripts.pullback(*iteration)
            .foreach_piece([&](const isl::set&, const isl::multi_aff& affinePiece) {
                while (accessInfo.strides.size() < loopCount)
                    accessInfo.strides.push_back(
                        computeSubscriptStrides(affinePiece, accessInfo.strides.size()));
            });
        if (accessInfo.strides.size() < loopCount)
            continue;
        // If privatized at the innermost loop, an element has that loop's induction variable in two
        // subscripts.
        if (kernel.arrays[access.array].storage == Storage::Private && loopCount > 0 &&
            std::ranges::count(accessInfo.strides.back(), 0) + 1 <
                std::ssize(accessInfo.strides.back())) {
            loopInfo.feedsNextStatement = loopInfo.feedsNextStatement || accessInfo.isWrite;
            continue;
        }
        if (!kernel.arrays[access.array].sizes.empty())
            maxElementBytes = std::max(
                maxElementBytes, static_cast<long>(getByteSize(kernel.arrays[access.array].type)));
        loopInfo.accesses.push_back(std::move(accessInfo));
    }
    loopInfo.elementBytes = maxElementBytes > 0 ? maxElementBytes : loopInfo.elementBytes;
    return loopInfo;
}

} // namespace

bool AccessStrideInfo::variesInLoop(std::size_t depth) const {
    return isIndirect ||
           std::ranges::any_of(strides[depth], [](long stride) { return stride != 0; });
}

bool AccessStrideInfo::isContiguous(std::size_t depth) const {
    return findUnitStrideDimension(depth).value_or(strides[depth].size()) + 1 ==
           strides[depth].size();
}

std::optional<std::size_t> AccessStrideInfo::findUnitStrideDimension(std::size_t depth) const {
    const std::vector<long>& loopStrides = strides[depth];
    const auto unitStride =
        std::ranges::find_if(loopStrides, [](long stride) { return std::abs(stride) == 1; });
    if (isIndirect || unitStride == loopStrides.end() ||
        std::ranges::count(loopStrides, 0) + 1 != std::ssize(loopStrides))
        return std::nullopt;
    return unitStride - loopStrides.begin();
}

double StatementLoopInfo::estimateIterationCount(std::size_t depth) const {
    double product = 1;
    for (; depth < extents.size(); ++depth)
        product *= static_cast<double>(extents[depth]);
    return product;
}

double StatementLoopInfo::estimateTermCount(std::size_t depth) const {
    double product = 1;
    for (; depth < extents.size(); ++depth)
        product *= isReductionLoop(depth) ? static_cast<double>(extents[depth]) : 1;
    return product;
}

double StatementLoopInfo::estimateStrideCost(std::size_t depth) const {
    double cost = 0;
    for (const AccessStrideInfo& access : accesses) {
        const std::vector<long>& strides = access.strides[depth];
        const auto outermostStride =
            std::ranges::find_if(strides, [](long stride) { return stride != 0; });
        if (outermostStride == strides.end())
            continue;
        const bool isInRow = outermostStride + 1 == strides.end();
        cost +=
            isInRow
                ? std::min(1.0, static_cast<double>(std::abs(*outermostStride) * elementBytes) / 64)
                : static_cast<double>(strides.end() - outermostStride);
    }
    return cost;
}

bool StatementLoopInfo::isReductionLoop(std::size_t depth) const {
    return !isTileLoop[depth] && extents[depth] > 1 &&
           std::ranges::none_of(accesses, [&](const AccessStrideInfo& access) {
               return access.isWrite && access.variesInLoop(depth);
           });
}

std::shared_ptr<const StatementLoopInfo>
getStatementLoopInfo(const Kernel& kernel, const ScheduledStatement& scheduledStatement,
                     const ParameterValues& parameters) {
    thread_local ThreadCache<std::shared_ptr<const StatementLoopInfo>> cache(5000);
    std::string key = joinStrings(parameters, ",") + scheduledStatement.instances.getText();
    for (const LoopDimension& loopDimension : scheduledStatement.loopDimensions)
        key += loopDimension.scheduleFunction.getText();
    for (const Access& access : kernel.statements[scheduledStatement.statement].accesses)
        key += access.accessRelation.getText() + std::to_string(access.array) +
               std::string(getCTypeName(kernel.arrays[access.array].type)) +
               (access.kind == AccessKind::Write ? 'w' : 'r') + (access.isIndirect ? '?' : '.');
    return cache.getOrCompute(key, [&] {
        return std::make_shared<const StatementLoopInfo>(
            analyzeStatementLoops(kernel, scheduledStatement, parameters));
    });
}

} // namespace lw
