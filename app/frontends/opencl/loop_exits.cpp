#include "app/frontends/opencl/loop_exits.h"

#include "app/frontends/opencl/kernel_metadata.h"
#include "app/frontends/opencl/loop_analysis.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <algorithm>

namespace lw {
namespace {

using llvm::BasicBlock;

/// Whether the header's test can be the loop's condition, which may be evaluated any number of
/// times.
bool hasPureHeaderTest(const llvm::Loop& loop) {
    BasicBlock* header = loop.getHeader();
    return loop.isLoopExiting(header) &&
           std::ranges::none_of(*header, &llvm::Instruction::mayWriteToMemory) &&
           std::ranges::all_of(loop.getUniqueExitBlock()->phis(), [&](llvm::PHINode& exitPhi) {
               llvm::Value* value = exitPhi.getIncomingValueForBlock(header);
               return llvm::isa<llvm::PHINode>(value) || loop.isLoopInvariant(value);
           });
}

class LoopExitMerger {
public:
    LoopExitMerger(llvm::Loop& loop, llvm::LoopInfo& loopInfo)
        : loop_(loop), loopInfo_(loopInfo), header_(*loop.getHeader()),
          preheader_(*loop.getLoopPreheader()), exitBlock_(*loop.getUniqueExitBlock()),
          keepsHeaderTest_(hasPureHeaderTest(loop)),
          newLatch_(*BasicBlock::Create(header_.getContext(), "latch", header_.getParent())),
          builder_(&newLatch_) {}

    void mergeExits() {
        const llvm::DebugLoc location = header_.getTerminator()->getDebugLoc();
        if (!keepsHeaderTest_)
            llvm::SplitBlock(&header_, header_.getFirstNonPHIIt(),
                             static_cast<llvm::DominatorTree*>(nullptr), &loopInfo_);
        BasicBlock* latch = loop_.getLoopLatch();
        std::vector<std::pair<llvm::PHINode*, llvm::Value*>> headerPhis;
        for (llvm::PHINode& phi : header_.phis())
            headerPhis.emplace_back(&phi,
                                    analyzeInduction(phi, loopInfo_)
                                        ? cloneIntoLatch(phi.getIncomingValueForBlock(latch), phi)
                                        : nullptr);
        builder_.CreateBr(&header_);
        redirectEdges(*latch);
        for (const auto& [phi, nextInductionValue] : headerPhis) {
            const int latchIndex = phi->getBasicBlockIndex(latch);
            phi->setIncomingValue(latchIndex, nextInductionValue != nullptr
                                                  ? nextInductionValue
                                                  : forwardValue(*phi, *latch));
            phi->setIncomingBlock(latchIndex, &newLatch_);
        }
        llvm::PHINode* continueFlag = createHeaderPhi(builder_.getTrue(), "go");
        continueFlag->addIncoming(
            createLatchPhi(builder_.getTrue(), [&](BasicBlock*) { return builder_.getFalse(); }),
            &newLatch_);
        for (llvm::PHINode& exitPhi : exitBlock_.phis())
            rewriteExitPhi(exitPhi, *continueFlag);
        replaceHeaderBranch(*continueFlag, location);
    }

private:
    /// An induction variable is also incremented after a `break`, so that it stays one. Returns
    /// null if `value` cannot be recomputed from `phi`.
    llvm::Value* cloneIntoLatch(llvm::Value* value, const llvm::PHINode& phi) {
        bool hasChanged = false;
        if (value == &phi || loop_.makeLoopInvariant(value, hasChanged))
            return value;
        auto* instruction = llvm::cast<llvm::Instruction>(value);
        if (llvm::isa<llvm::PHINode>(instruction) || instruction->mayReadFromMemory() ||
            !llvm::isSafeToSpeculativelyExecute(instruction))
            return nullptr;
        std::vector<llvm::Value*> operands;
        for (llvm::Value* operand : instruction->operand_values())
            if (operands.emplace_back(cloneIntoLatch(operand, phi)) == nullptr)
                return nullptr;
        llvm::Instruction* clone = builder_.Insert(instruction->clone());
        for (unsigned index = 0; index < operands.size(); ++index)
            clone->setOperand(index, operands[index]);
        return clone;
    }

    void redirectEdges(BasicBlock& latch) {
        const auto redirectEdge = [&](BasicBlock* source, BasicBlock* target) {
            BasicBlock* edge = BasicBlock::Create(header_.getContext(), "", header_.getParent());
            llvm::IRBuilder<>(edge).CreateBr(&newLatch_);
            source->getTerminator()->replaceSuccessorWith(target, edge);
            return edge;
        };
        llvm::SmallVector<BasicBlock*> exitingBlocks;
        loop_.getExitingBlocks(exitingBlocks);
        for (BasicBlock* block : exitingBlocks)
            if (block != &header_)
                breakEdges_.emplace_back(block, redirectEdge(block, &exitBlock_));
        continueEdge_ = redirectEdge(&latch, &header_);
    }

    llvm::PHINode* createHeaderPhi(llvm::Value* initialValue, const llvm::Twine& name) {
        llvm::PHINode* phi =
            llvm::PHINode::Create(initialValue->getType(), 2, name, header_.getFirstNonPHIIt());
        phi->addIncoming(initialValue, &preheader_);
        return phi;
    }

    /// `getBreakValue` receives each block that had an exit.
    llvm::PHINode* createLatchPhi(llvm::Value* continueValue,
                                  const std::function<llvm::Value*(BasicBlock*)>& getBreakValue) {
        llvm::PHINode* phi = llvm::PHINode::Create(continueValue->getType(), 2,
                                                   continueValue->getName(), newLatch_.begin());
        phi->addIncoming(continueValue, continueEdge_);
        for (const auto& [source, edge] : breakEdges_)
            phi->addIncoming(getBreakValue(source), edge);
        return phi;
    }

    /// Returns the next value of `headerPhi`. If the header's exit passes it on, as for a sum, it
    /// also holds what each `break` passes on in its stead.
    llvm::Value* forwardValue(llvm::PHINode& headerPhi, BasicBlock& latch) {
        llvm::PHINode* forwardedPhi = nullptr;
        for (llvm::PHINode& exitPhi : exitBlock_.phis())
            if (keepsHeaderTest_ && exitPhi.getIncomingValueForBlock(&header_) == &headerPhi)
                forwardedPhi = &exitPhi;
        forwardedExitPhis_.push_back(forwardedPhi);
        return createLatchPhi(headerPhi.getIncomingValueForBlock(&latch), [&](BasicBlock* source) {
            return forwardedPhi != nullptr ? forwardedPhi->getIncomingValueForBlock(source)
                                           : &headerPhi;
        });
    }

    /// Returns a value that, after a `break`, equals what `exitPhi` received from it.
    llvm::Value* saveBreakValue(llvm::PHINode& exitPhi) {
        const auto getBreakValue = [&](BasicBlock* source) {
            return exitPhi.getIncomingValueForBlock(source);
        };
        if (llvm::Value* firstValue = getBreakValue(breakEdges_.front().first);
            loop_.isLoopInvariant(firstValue) &&
            std::ranges::all_of(breakEdges_, [&](const auto& breakEdge) {
                return getBreakValue(breakEdge.first) == firstValue;
            }))
            return firstValue;
        llvm::PHINode* savedValue =
            createHeaderPhi(llvm::Constant::getNullValue(exitPhi.getType()), exitPhi.getName());
        savedValue->addIncoming(createLatchPhi(savedValue, getBreakValue), &newLatch_);
        return savedValue;
    }

    void rewriteExitPhi(llvm::PHINode& exitPhi, llvm::Value& continueFlag) {
        llvm::Value* breakValue =
            std::ranges::contains(forwardedExitPhis_, &exitPhi) ? nullptr : saveBreakValue(exitPhi);
        for (const auto& [source, edge] : breakEdges_)
            exitPhi.removeIncomingValue(source, false);
        if (!keepsHeaderTest_) {
            exitPhi.addIncoming(breakValue, &header_);
        } else if (breakValue != nullptr && breakValue != exitPhi.getIncomingValue(0)) {
            llvm::SelectInst* selection = llvm::SelectInst::Create(
                &continueFlag, breakValue, breakValue, "", exitBlock_.getFirstNonPHIIt());
            exitPhi.replaceAllUsesWith(selection);
            selection->setTrueValue(&exitPhi);
        }
    }

    void replaceHeaderBranch(llvm::Value& continueFlag, const llvm::DebugLoc& location) {
        auto* branch = llvm::cast<llvm::BranchInst>(header_.getTerminator());
        const bool exitsIfTrue = branch->getSuccessor(0) == &exitBlock_;
        builder_.SetInsertPoint(branch);
        builder_.SetCurrentDebugLocation(location);
        llvm::Value* condition = &continueFlag;
        if (keepsHeaderTest_)
            condition = builder_.CreateLogicalAnd(
                condition,
                exitsIfTrue ? builder_.CreateNot(branch->getCondition()) : branch->getCondition());
        builder_.CreateCondBr(condition, branch->getSuccessor(exitsIfTrue ? 1 : 0), &exitBlock_);
        branch->eraseFromParent();
    }

    llvm::Loop& loop_;
    llvm::LoopInfo& loopInfo_;
    BasicBlock& header_;
    BasicBlock& preheader_;
    BasicBlock& exitBlock_;
    bool keepsHeaderTest_;
    BasicBlock& newLatch_;
    llvm::IRBuilder<> builder_;
    BasicBlock* continueEdge_ = nullptr;
    /// Each block that had an exit, and the block on its edge to `newLatch_`.
    std::vector<std::pair<BasicBlock*, BasicBlock*>> breakEdges_;
    std::vector<const llvm::PHINode*> forwardedExitPhis_;
};

bool needsMergedExits(const llvm::Loop& loop) {
    return loop.isLoopSimplifyForm() && loop.getUniqueExitBlock() != nullptr &&
           std::ranges::all_of(loop.blocks(),
                               [](const BasicBlock* block) {
                                   return llvm::isa<llvm::BranchInst>(block->getTerminator());
                               }) &&
           loop.getExitingBlock() != loop.getLoopLatch() &&
           (loop.getExitingBlock() != loop.getHeader() || !hasPureHeaderTest(loop));
}

} // namespace

bool mergeExitsOfOneLoop(llvm::LoopInfo& loopInfo) {
    for (llvm::Loop* loop : loopInfo.getLoopsInPreorder())
        if (needsMergedExits(*loop)) {
            LoopExitMerger(*loop, loopInfo).mergeExits();
            return true;
        }
    return false;
}

void hoistInvariantExitValues(const llvm::LoopInfo& loopInfo) {
    for (const llvm::Loop* loop : llvm::reverse(loopInfo.getLoopsInPreorder())) {
        llvm::SmallVector<BasicBlock*> exitBlocks;
        loop->getUniqueExitBlocks(exitBlocks);
        for (BasicBlock* exitBlock : exitBlocks)
            for (llvm::PHINode& exitPhi : llvm::make_early_inc_range(exitBlock->phis())) {
                bool hasChanged = false;
                llvm::Value* value = exitPhi.hasConstantValue();
                if (value == nullptr || !loop->makeLoopInvariant(value, hasChanged))
                    continue;
                exitPhi.replaceAllUsesWith(value);
                exitPhi.eraseFromParent();
            }
    }
}

void rejectSpinLoops(const llvm::LoopInfo& loopInfo) {
    const auto changesState = [](const llvm::Instruction& instruction) {
        return instruction.mayWriteToMemory() &&
               !llvm::isa<llvm::LoadInst, llvm::FenceInst>(instruction);
    };
    for (const llvm::Loop* loop : loopInfo.getLoopsInPreorder())
        if (loop->getHeader()->phis().empty() && !loop->hasNoExitBlocks() &&
            std::ranges::none_of(loop->blocks(), [&](const BasicBlock* block) {
                return std::ranges::any_of(*block, changesState);
            }))
            throwUnsupported(loop->getHeader()->front(),
                             "a loop that waits for another work-item without a barrier");
}

} // namespace lw
