#include "app/frontends/opencl/path_conditions.h"

#include "app/frontends/common/operations.h"
#include "app/frontends/opencl/index_arithmetic.h"
#include "app/frontends/opencl/kernel_metadata.h"
#include "model/expression/polynomial.h"
#include "model/support/limits.h"

#include <set>

namespace lw {
namespace {

using llvm::BasicBlock;

PathPredicate combinePredicates(const PathPredicate& lhs, Operator opcode,
                                const PathPredicate& rhs) {
    if (lhs && rhs)
        return makeBinary(*lhs, opcode, *rhs);
    return lhs ? lhs : rhs;
}

} // namespace

const BasicBlock* PathConditions::getImmediateDominator(const BasicBlock& block) const {
    return analyses_.dominators[&block]->getIDom()->getBlock();
}

PathPredicate PathConditions::getEdgeCondition(const BasicBlock& sourceBlock,
                                               const BasicBlock& targetBlock) const {
    const auto* branch = llvm::dyn_cast<llvm::BranchInst>(sourceBlock.getTerminator());
    if (branch == nullptr)
        throwUnsupported(*sourceBlock.getTerminator(),
                         describeInstruction(*sourceBlock.getTerminator()));
    if (sourceBlock.getUniqueSuccessor() != nullptr)
        return std::nullopt;
    const Expression branchCondition =
        withInstructionContext(*branch, [&] { return translateValue_(branch->getCondition()); });
    return branch->getSuccessor(0) == &targetBlock ? branchCondition
                                                   : negateCondition(branchCondition);
}

PathPredicate PathConditions::getConditionViaEdge(const BasicBlock* sourceBlock,
                                                  const BasicBlock& targetBlock) const {
    PathPredicate pathCondition = getEdgeCondition(*sourceBlock, targetBlock);
    for (; sourceBlock != getImmediateDominator(targetBlock);
         sourceBlock = getImmediateDominator(*sourceBlock))
        pathCondition =
            combinePredicates(getBlockCondition(*sourceBlock), Operator::LogicalAnd, pathCondition);
    return pathCondition;
}

PathPredicate PathConditions::getBlockCondition(const BasicBlock& block) const {
    if (analyses_.postDominators.dominates(&block, getImmediateDominator(block)) ||
        analyses_.loopInfo.isLoopHeader(getImmediateDominator(block)))
        return std::nullopt;
    PathPredicate disjunction;
    for (const BasicBlock* sourceBlock : predecessors(&block)) {
        if (analyses_.dominators.dominates(&block, sourceBlock))
            continue;
        const PathPredicate pathCondition = getConditionViaEdge(sourceBlock, block);
        if (!pathCondition)
            return std::nullopt;
        disjunction = combinePredicates(disjunction, Operator::LogicalOr, pathCondition);
    }
    if (disjunction && countExpressionNodes(*disjunction) > limits::maxBodyTokens)
        throwUnsupported(block.front(), "a path condition with too many terms");
    return disjunction;
}

Expression PathConditions::translatePhiToSelect(
    const llvm::PHINode& phi,
    const std::function<Expression(llvm::Value*)>& translateIncoming) const {
    Expression value = translateIncoming(phi.getIncomingValue(0));
    for (unsigned incomingIndex = 1; incomingIndex < phi.getNumIncomingValues(); ++incomingIndex)
        value = buildFactoredSelect(
            getConditionViaEdge(phi.getIncomingBlock(incomingIndex), *phi.getParent())
                .value_or(makeIntegerConstant(1)),
            translateIncoming(phi.getIncomingValue(incomingIndex)), std::move(value));
    return value;
}

std::optional<std::vector<llvm::Value*>>
PathConditions::collectBranchConditions(const llvm::PHINode& phi) const {
    std::vector<llvm::Value*> branchConditions;
    std::set<const BasicBlock*> visitedBlocks;
    for (std::vector<const BasicBlock*> worklist(phi.block_begin(), phi.block_end());
         !worklist.empty();) {
        const BasicBlock* block = worklist.back();
        worklist.pop_back();
        const auto* branch = llvm::dyn_cast<llvm::BranchInst>(block->getTerminator());
        const bool isDominator = block == getImmediateDominator(*phi.getParent());
        if (branch == nullptr || block == phi.getParent())
            return std::nullopt;
        if (!visitedBlocks.insert(block).second)
            continue;
        if (analyses_.loopInfo.isLoopHeader(block)) {
            // A loop that lies wholly on a path does not decide which path is taken.
            const llvm::Loop& loop = *analyses_.loopInfo.getLoopFor(block);
            if (isDominator || loop.contains(&phi) || loop.getLoopPreheader() == nullptr ||
                loop.getExitingBlock() != block)
                return std::nullopt;
            worklist.push_back(loop.getLoopPreheader());
            continue;
        }
        if (branch->isConditional())
            branchConditions.push_back(branch->getCondition());
        if (!isDominator)
            worklist.insert(worklist.end(), pred_begin(block), pred_end(block));
    }
    return branchConditions;
}

} // namespace lw
