#include "app/frontends/opencl/phi_webs.h"

#include <llvm/IR/CFG.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

namespace lw {
namespace {

using BlockSet = std::set<const llvm::BasicBlock*>;

/// Returns the blocks at whose entry `phi` is live, and its defining block.
BlockSet computeLiveBlocks(const llvm::PHINode& phi) {
    BlockSet liveBlocks{phi.getParent()};
    std::vector<const llvm::BasicBlock*> worklist;
    for (const llvm::Use& use : phi.uses()) {
        const auto* user = llvm::cast<llvm::Instruction>(use.getUser());
        const auto* userPhi = llvm::dyn_cast<llvm::PHINode>(user);
        worklist.push_back(userPhi != nullptr ? userPhi->getIncomingBlock(use) : user->getParent());
    }
    while (!worklist.empty()) {
        const llvm::BasicBlock* block = worklist.back();
        worklist.pop_back();
        if (liveBlocks.insert(block).second)
            worklist.insert(worklist.end(), pred_begin(block), pred_end(block));
    }
    return liveBlocks;
}

/// Addresses and conditions are rematerialized at their uses, which may lie beyond the live range
/// of `phi`.
bool canCoalesce(const llvm::PHINode& phi) {
    return !phi.getType()->isIntegerTy(1) &&
           std::ranges::none_of(phi.users(), llvm::IsaPred<llvm::GetElementPtrInst>);
}

} // namespace

std::vector<PhiWeb> coalescePhis(const PhiWeb& phis) {
    std::vector<PhiWeb> webs;
    std::map<const llvm::Value*, std::size_t> webIndices;
    std::map<const llvm::PHINode*, BlockSet> liveRanges;
    for (const llvm::PHINode* phi : phis) {
        if (canCoalesce(*phi))
            webIndices[phi] = webs.size();
        liveRanges[phi] = computeLiveBlocks(*phi);
        webs.push_back({phi});
    }
    const auto hasInterference = [&](const PhiWeb& firstWeb, const PhiWeb& secondWeb) {
        return std::ranges::any_of(firstWeb, [&](const llvm::PHINode* firstPhi) {
            return std::ranges::any_of(secondWeb, [&](const llvm::PHINode* secondPhi) {
                return liveRanges[firstPhi].contains(secondPhi->getParent()) ||
                       liveRanges[secondPhi].contains(firstPhi->getParent());
            });
        });
    };
    for (const llvm::PHINode* phi : phis)
        for (const llvm::Value* incomingValue : phi->incoming_values()) {
            if (!webIndices.contains(phi) || !webIndices.contains(incomingValue))
                continue;
            const auto [targetIndex, sourceIndex] =
                std::minmax({webIndices[phi], webIndices[incomingValue]});
            if (targetIndex == sourceIndex || hasInterference(webs[targetIndex], webs[sourceIndex]))
                continue;
            for (const llvm::PHINode* movedPhi : std::exchange(webs[sourceIndex], {})) {
                webIndices[movedPhi] = targetIndex;
                webs[targetIndex].push_back(movedPhi);
            }
        }
    std::erase(webs, PhiWeb());
    return webs;
}

} // namespace lw
