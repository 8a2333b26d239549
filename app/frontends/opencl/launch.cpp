#include "app/frontends/opencl/launch.h"

#include "app/frontends/opencl/kernel_metadata.h"
#include "model/support/errors.h"
#include "model/support/text.h"

#include <fmt/core.h>
#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

#include <algorithm>
#include <numeric>
#include <set>

namespace lw {
namespace {

constexpr const char* idFunctionName = "loopwright.id";

struct LaunchQuery {
    std::string queryName; ///< Such as "local_id".
    /// Nullopt if the dimension argument is not a constant.
    std::optional<std::size_t> dimension = 0;
};

std::optional<LaunchQuery> parseLaunchQuery(const llvm::Instruction& instruction) {
    static const std::set<std::string> queryNames{
        "global_id",        "local_id",        "group_id",           "global_size",
        "local_size",       "num_groups",      "global_offset",      "work_dim",
        "global_linear_id", "local_linear_id", "enqueued_local_size"};
    LaunchQuery query;
    if (const auto* callSite = llvm::dyn_cast<llvm::CallBase>(&instruction)) {
        const std::string name = getBuiltinName(*callSite);
        query.queryName = name.starts_with("get_") ? name.substr(4) : "";
        if (callSite->arg_size() == 1) {
            const auto* dimensionConstant =
                llvm::dyn_cast<llvm::ConstantInt>(callSite->getArgOperand(0));
            query.dimension = dimensionConstant
                                  ? std::optional(dimensionConstant->getLimitedValue())
                                  : std::nullopt;
        }
    } else if (const auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction)) {
        llvm::StringRef name = load->getPointerOperand()->getName();
        if (!llvm::isa<llvm::GlobalVariable>(load->getPointerOperand()) || !name.consume_front("_"))
            return std::nullopt;
        for (std::size_t dimensionIndex = 0; const char* suffix : {"_x", "_y", "_z"}) {
            if (name.consume_back(suffix))
                query.dimension = dimensionIndex;
            ++dimensionIndex;
        }
        query.queryName = name.str();
    }
    return queryNames.contains(query.queryName) && instruction.getType()->isIntegerTy()
               ? std::optional(query)
               : std::nullopt;
}

std::vector<long> getRequiredLocalSize(const llvm::Function& kernel) {
    std::vector<long> sizes;
    if (const llvm::MDNode* metadataNode = kernel.getMetadata("reqd_work_group_size"))
        for (const llvm::MDOperand& operand : metadataNode->operands())
            if (const auto* size = llvm::mdconst::dyn_extract_or_null<llvm::ConstantInt>(operand))
                sizes.push_back(size->getSExtValue());
    return sizes;
}

bool dependsOnArgument(const llvm::Value* value, int depth = 0) {
    constexpr int maxDepth = 4;
    const auto* instruction = llvm::dyn_cast<llvm::Instruction>(value);
    return llvm::isa<llvm::Argument>(value) ||
           (instruction != nullptr && depth < maxDepth &&
            std::ranges::any_of(
                instruction->operand_values(),
                [&](const llvm::Value* operand) { return dependsOnArgument(operand, depth + 1); }));
}

/// Returns a global size per dimension that runs long enough to time. A loop bounded by an argument
/// may have as many iterations as that size.
long computeDefaultGlobalExtent(llvm::Function& kernel, std::size_t dimensionCount) {
    llvm::DominatorTree dominators(kernel);
    llvm::LoopInfo loopInfo(dominators);
    const llvm::TargetLibraryInfoImpl libraryInfoImpl(kernel.getParent()->getTargetTriple());
    llvm::TargetLibraryInfo libraryInfo(libraryInfoImpl);
    llvm::AssumptionCache assumptions(kernel);
    llvm::ScalarEvolution scalarEvolution(kernel, libraryInfo, assumptions, dominators, loopInfo);
    const auto hasHighTripCount = [&](const llvm::Loop* loop) {
        constexpr double highTripCount = 1000;
        double tripCount = 1;
        for (; loop != nullptr; loop = loop->getParentLoop())
            tripCount *= std::max(1U, scalarEvolution.getSmallConstantTripCount(loop));
        return tripCount >= highTripCount;
    };
    const bool hasLongLoops = std::ranges::any_of(kernel, [&](const llvm::BasicBlock& block) {
        const llvm::Loop* loop = loopInfo.getLoopFor(&block);
        return loop != nullptr && loop->isLoopExiting(&block) &&
               (hasHighTripCount(loop) || dependsOnArgument(block.getTerminator()));
    });
    return (hasLongLoops ? Extents{4096, 512, 64}
                         : Extents{1L << 22, 2048, 128})[dimensionCount - 1];
}

Extents padExtents(const std::vector<long>& sizes) {
    constexpr long maxSize = (1L << 31) - 1;
    Extents extents{1, 1, 1};
    if (sizes.size() > extents.size() ||
        std::ranges::any_of(sizes, [](long size) { return size < 1 || size > maxSize; }))
        throw InputError(fmt::format("the launch size {} is not one to three numbers from 1 to {}",
                                     joinStrings(sizes, ","), maxSize));
    std::ranges::copy(sizes, extents.begin());
    return extents;
}

/// Returns the number of dimensions that `kernel` queries, and the number in which it can observe
/// the division into work-groups.
std::pair<std::size_t, std::size_t> countUsedDimensions(const llvm::Function& kernel) {
    std::size_t dimensionCount = 1;
    std::size_t localDimensionCount = 0;
    for (const llvm::Instruction& instruction : llvm::instructions(kernel))
        if (const std::optional<LaunchQuery> query = parseLaunchQuery(instruction)) {
            const std::size_t count = std::min(query->dimension.value_or(0), 2UL) + 1;
            dimensionCount = std::max(dimensionCount, count);
            if (!query->queryName.starts_with("global") && query->queryName != "work_dim")
                localDimensionCount =
                    std::max(localDimensionCount,
                             llvm::StringRef(query->queryName).contains("local") ? count : 1);
        } else if (isBarrier(instruction)) {
            localDimensionCount = std::max(localDimensionCount, 1UL);
        }
    return {dimensionCount, localDimensionCount};
}

/// Whether work-items of different groups can behave differently.
bool dependsOnGroupId(const llvm::Instruction& instruction) {
    const std::optional<LaunchQuery> query = parseLaunchQuery(instruction);
    return query && !instruction.use_empty() &&
           (query->queryName == "group_id" || query->queryName == "global_id" ||
            query->queryName == "global_linear_id");
}

class LaunchQueryLowering {
public:
    LaunchQueryLowering(llvm::Function& kernel, const LaunchSizes& sizes)
        : sizes_(sizes), builder_(&kernel.getEntryBlock(), kernel.getEntryBlock().begin()) {
        llvm::FunctionCallee callee = kernel.getParent()->getOrInsertFunction(
            idFunctionName, builder_.getInt64Ty(), builder_.getInt32Ty());
        for (std::size_t id = 0; id < ids_.size(); ++id) {
            const std::size_t dimensionIndex = id % firstLocalId;
            const long count =
                id < firstLocalId ? getGroupCount(dimensionIndex) : sizes.localSize[dimensionIndex];
            ids_[id] = builder_.getInt64(0);
            if (count == 1)
                continue;
            llvm::CallInst* callSite = builder_.CreateCall(callee, builder_.getInt32(id));
            callSite->setDoesNotAccessMemory();
            callSite->addRangeRetAttr({llvm::APInt(64, 0), llvm::APInt(64, count)});
            ids_[id] = callSite;
        }
    }

    llvm::Value* emitQueryValue(const std::string& queryName, std::size_t dimensionIndex,
                                llvm::Type* type) {
        return builder_.CreateZExtOrTrunc(emitQueryValue(queryName, dimensionIndex), type);
    }

private:
    long getGroupCount(std::size_t dimensionIndex) const {
        return sizes_.globalSize[dimensionIndex] / sizes_.localSize[dimensionIndex];
    }

    llvm::Value* emitScaledSum(llvm::Value* outerIndex, long factor, llvm::Value* innerIndex) {
        return builder_.CreateAdd(
            builder_.CreateMul(outerIndex, builder_.getInt64(factor), "", true, true), innerIndex,
            "", true, true);
    }

    llvm::Value* emitQueryValue(const std::string& queryName, std::size_t dimensionIndex) {
        if (queryName == "work_dim")
            return builder_.getInt64(sizes_.dimensionCount);
        if (queryName.ends_with("linear_id")) {
            const bool isLocal = queryName.starts_with("local");
            llvm::Value* sum = builder_.getInt64(0);
            for (dimensionIndex = firstLocalId; dimensionIndex-- > 0;)
                sum = emitScaledSum(
                    sum, (isLocal ? sizes_.localSize : sizes_.globalSize)[dimensionIndex],
                    emitQueryValue(isLocal ? "local_id" : "global_id", dimensionIndex));
            return sum;
        }
        if (dimensionIndex >= firstLocalId || queryName == "global_offset")
            return builder_.getInt64(queryName.ends_with("size") || queryName == "num_groups" ? 1
                                                                                              : 0);
        if (queryName == "global_id")
            return emitScaledSum(ids_[dimensionIndex], sizes_.localSize[dimensionIndex],
                                 ids_[firstLocalId + dimensionIndex]);
        if (queryName.ends_with("_id"))
            return ids_[(queryName == "local_id" ? firstLocalId : 0) + dimensionIndex];
        if (queryName == "num_groups")
            return builder_.getInt64(getGroupCount(dimensionIndex));
        return builder_.getInt64(
            (queryName == "global_size" ? sizes_.globalSize : sizes_.localSize)[dimensionIndex]);
    }

    LaunchSizes sizes_;
    llvm::IRBuilder<> builder_;
    std::array<llvm::Value*, idNames.size()> ids_{};
};

} // namespace

bool isLaunchQuery(const llvm::Instruction& instruction) {
    return parseLaunchQuery(instruction).has_value();
}

bool isBarrier(const llvm::Instruction& instruction) {
    const auto* callSite = llvm::dyn_cast<llvm::CallBase>(&instruction);
    const std::string name = callSite != nullptr ? getBuiltinName(*callSite) : "";
    return name == "barrier" || name == "work_group_barrier" || name == "pocl.barrier";
}

LaunchSizes resolveLaunchSizes(llvm::Function& kernel, const std::vector<long>& globalSize,
                               const std::vector<long>& localSize) {
    const auto [dimensionCount, localDimensionCount] = countUsedDimensions(kernel);
    const std::vector<long> requiredSize = getRequiredLocalSize(kernel);
    if (!requiredSize.empty() && !localSize.empty() &&
        padExtents(requiredSize) != padExtents(localSize))
        throw InputError("the kernel requires groups of " + joinStrings(requiredSize, ",") +
                         " work-items");

    LaunchSizes sizes{padExtents(globalSize),
                      padExtents(localSize.empty() ? requiredSize : localSize),
                      globalSize.empty() ? dimensionCount : globalSize.size(), globalSize.empty()};
    if (localSize.empty() && requiredSize.empty() && localDimensionCount > 0) {
        sizes.isInferred = true;
        sizes.localSize = std::array{Extents{64, 1, 1}, Extents{16, 16, 1},
                                     Extents{4, 4, 4}}[localDimensionCount - 1];
        for (std::size_t dimensionIndex = 0; dimensionIndex < firstLocalId && !globalSize.empty();
             ++dimensionIndex)
            sizes.localSize[dimensionIndex] =
                std::gcd(sizes.localSize[dimensionIndex], sizes.globalSize[dimensionIndex]);
    }
    // Several work-groups that all behave identically would race on everything they write.
    const bool needsMultipleGroups =
        std::ranges::any_of(llvm::instructions(kernel), dependsOnGroupId);
    double workItemCount = 1;
    for (std::size_t dimensionIndex = 0; dimensionIndex < firstLocalId; ++dimensionIndex) {
        const long groupExtent = sizes.localSize[dimensionIndex];
        // A work-group of height one usually processes a square tile nevertheless.
        const long coveredExtent = groupExtent > 1 ? groupExtent : sizes.localSize[0];
        if (globalSize.empty())
            sizes.globalSize[dimensionIndex] =
                groupExtent *
                (needsMultipleGroups && dimensionIndex < dimensionCount
                     ? std::max(1L,
                                computeDefaultGlobalExtent(kernel, dimensionCount) / coveredExtent)
                     : 1);
        if (sizes.globalSize[dimensionIndex] % groupExtent != 0)
            throw InputError(
                fmt::format("the global size {} is not a multiple of the local size {}",
                            sizes.globalSize[dimensionIndex], groupExtent));
        workItemCount *= static_cast<double>(sizes.globalSize[dimensionIndex]);
    }
    if (constexpr double maxWorkItemCount = 1L << 40; workItemCount > maxWorkItemCount)
        throw InputError("the launch has more than 2^40 work-items");
    return sizes;
}

void lowerLaunchQueries(llvm::Function& kernel, const LaunchSizes& sizes) {
    std::vector<std::pair<llvm::Instruction*, LaunchQuery>> queries;
    for (llvm::Instruction& instruction : llvm::instructions(kernel))
        if (const std::optional<LaunchQuery> query = parseLaunchQuery(instruction))
            queries.emplace_back(&instruction, *query);
    LaunchQueryLowering lowering(kernel, sizes);
    for (const auto& [queryInstruction, query] : queries) {
        if (!query.dimension)
            throwUnsupported(*queryInstruction,
                             "get_" + query.queryName + " of a dimension that is not a constant");
        queryInstruction->replaceAllUsesWith(lowering.emitQueryValue(
            query.queryName, query.dimension.value_or(0), queryInstruction->getType()));
    }
    for (const auto& [queryInstruction, query] : queries)
        queryInstruction->eraseFromParent();
}

std::optional<std::size_t> getIdIndex(const llvm::Value& value) {
    const auto* callSite = llvm::dyn_cast<llvm::CallBase>(&value);
    if (callSite == nullptr || getBuiltinName(*callSite) != idFunctionName ||
        callSite->arg_size() != 1)
        return std::nullopt;
    const auto* id = llvm::dyn_cast<llvm::ConstantInt>(callSite->getArgOperand(0));
    return id != nullptr && id->getLimitedValue() < idNames.size()
               ? std::optional(id->getLimitedValue())
               : std::nullopt;
}

} // namespace lw
