#include "app/frontends/opencl/loop_analysis.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>

#include <algorithm>

namespace lw {
namespace {

using llvm::Instruction;

/// Adds to `induction` the increments on the def-use chain from `phi` to `value`.
bool accumulateSteps(llvm::Value* value, const llvm::PHINode& phi, const llvm::Loop& loop,
                     InductionDescriptor& induction) {
    while (value != &phi) {
        auto* stepInstruction = llvm::dyn_cast<Instruction>(value);
        if (stepInstruction == nullptr || !loop.contains(stepInstruction))
            return false;
        if (const auto* address = llvm::dyn_cast<llvm::GEPOperator>(stepInstruction)) {
            if (!accumulateGepOffset(*address, phi.getDataLayout(), induction.stepInstruction))
                return false;
            value = stepInstruction->getOperand(0);
            continue;
        }
        // `i += get_local_size(0)` adds in a wider type, which leaves the low bits the same.
        if (llvm::isa<llvm::TruncInst, llvm::SExtInst, llvm::ZExtInst>(stepInstruction)) {
            value = stepInstruction->getOperand(0);
            if (value->getType()->getScalarSizeInBits() < phi.getType()->getScalarSizeInBits())
                return false;
            induction.mayWrap = true;
            continue;
        }
        const bool isSubtraction = stepInstruction->getOpcode() == Instruction::Sub;
        if (!isSubtraction && stepInstruction->getOpcode() != Instruction::Add)
            return false;
        const unsigned stepOperandIndex =
            !isSubtraction && loop.isLoopInvariant(stepInstruction->getOperand(0)) ? 0 : 1;
        const long sign = isSubtraction ? -1 : 1;
        if (const auto* constantStep =
                llvm::dyn_cast<llvm::ConstantInt>(stepInstruction->getOperand(stepOperandIndex));
            constantStep != nullptr && constantStep->getValue().isSignedIntN(32))
            induction.stepInstruction.constant += sign * constantStep->getSExtValue();
        else
            induction.stepInstruction.terms.emplace_back(
                stepInstruction->getOperand(stepOperandIndex), sign);
        induction.mayWrap = induction.mayWrap || !stepInstruction->hasNoSignedWrap();
        value = stepInstruction->getOperand(1 - stepOperandIndex);
    }
    return true;
}

/// Whether `value` is computed only from the header PHIs of `loop` and integer constants.
bool isConstantRecurrence(const llvm::Value* value, const llvm::Loop& loop, int depth = 0) {
    constexpr int maxDepth = 6;
    const auto* instruction = llvm::dyn_cast<Instruction>(value);
    if (instruction == nullptr)
        return llvm::isa<llvm::ConstantInt>(value);
    if (llvm::isa<llvm::PHINode>(instruction))
        return instruction->getParent() == loop.getHeader();
    return depth < maxDepth && llvm::isa<llvm::BinaryOperator, llvm::CastInst>(instruction) &&
           std::ranges::all_of(
               instruction->operands(),
               [&](const llvm::Use& operand) {
                   return isConstantRecurrence(operand, loop, depth + 1);
               });
}

/// Whether `value` is a header PHI of `loop` that is multiplied, divided or shifted by a constant.
bool isGeometricInduction(const llvm::Value* value, const llvm::Loop& loop) {
    const auto* phi = llvm::dyn_cast<llvm::PHINode>(value);
    if (phi == nullptr || phi->getParent() != loop.getHeader())
        return false;
    return std::ranges::any_of(phi->incoming_values(), [&](const llvm::Value* incomingValue) {
        const auto* update = llvm::dyn_cast<llvm::BinaryOperator>(incomingValue);
        return update != nullptr && loop.contains(update) &&
               (update->isShift() || update->isIntDivRem() ||
                update->getOpcode() == Instruction::Mul) &&
               isConstantRecurrence(update, loop);
    });
}

/// Returns the values from which the exit conditions of `loop` are computed.
llvm::SetVector<const llvm::Value*> collectExitDependencies(const llvm::Loop& loop) {
    llvm::SetVector<const llvm::Value*> values;
    for (const llvm::BasicBlock* block : loop.blocks())
        if (loop.isLoopExiting(block))
            values.insert(block->getTerminator());
    for (std::size_t index = 0; index < values.size(); ++index)
        if (const auto* instruction = llvm::dyn_cast<Instruction>(values[index]))
            values.insert_range(instruction->operand_values());
    return values;
}

/// Returns a header PHI that holds `value` when the next iteration starts. If `initialValue` is not
/// null, the PHI is new and has that value in the first iteration.
llvm::PHINode* getOrCreateHeaderPhi(llvm::Value* value, const llvm::Loop& loop,
                                    llvm::Constant* initialValue) {
    llvm::BasicBlock* header = loop.getHeader();
    for (llvm::PHINode& phi : header->phis())
        if (initialValue == nullptr && phi.getIncomingValueForBlock(loop.getLoopLatch()) == value)
            return &phi;
    llvm::PHINode* phi = llvm::PHINode::Create(value->getType(), 2, "last", header->begin());
    phi->addIncoming(initialValue != nullptr ? initialValue
                                             : llvm::Constant::getNullValue(value->getType()),
                     loop.getLoopPreheader());
    phi->addIncoming(value, loop.getLoopLatch());
    return phi;
}

} // namespace

bool accumulateGepOffset(const llvm::GEPOperator& address, const llvm::DataLayout& dataLayout,
                         LinearOffset& offset) {
    const unsigned bitWidth = dataLayout.getIndexSizeInBits(address.getPointerAddressSpace());
    llvm::SmallMapVector<llvm::Value*, llvm::APInt, 4> terms;
    llvm::APInt constant(bitWidth, 0);
    if (bitWidth > 64 || !address.collectOffset(dataLayout, bitWidth, terms, constant))
        return false;
    offset.constant += constant.getSExtValue();
    for (const auto& [value, factor] : terms)
        offset.terms.emplace_back(value, factor.getSExtValue());
    return true;
}

std::optional<InductionDescriptor> analyzeInduction(const llvm::PHINode& phi,
                                                    const llvm::LoopInfo& loopInfo) {
    const llvm::Loop* loop = loopInfo.getLoopFor(phi.getParent());
    if (loop == nullptr || loop->getHeader() != phi.getParent() || !loop->isLoopSimplifyForm() ||
        phi.getType()->isIntegerTy(1))
        return std::nullopt;
    InductionDescriptor induction{phi.getIncomingValueForBlock(loop->getLoopPreheader())};
    if (!accumulateSteps(phi.getIncomingValueForBlock(loop->getLoopLatch()), phi, *loop, induction))
        return std::nullopt;
    return induction;
}

bool needsUnrolling(const llvm::Loop& loop, llvm::ScalarEvolution& scalarEvolution) {
    constexpr unsigned maxTripCount = 33;
    if (const unsigned tripCount = scalarEvolution.getSmallConstantTripCount(&loop);
        tripCount == 0 || tripCount > maxTripCount || loop.getLoopLatch() == nullptr)
        return false;
    return std::ranges::any_of(loop.getHeader()->phis(), [&](llvm::PHINode& phi) {
        if (!phi.getType()->isIntegerTy() ||
            !llvm::isa<llvm::ConstantInt>(phi.getIncomingValueForBlock(loop.getLoopPreheader())))
            return false;
        const auto* recurrence =
            llvm::dyn_cast<llvm::SCEVAddRecExpr>(scalarEvolution.getSCEV(&phi));
        return (recurrence == nullptr || !recurrence->isAffine()) &&
               isConstantRecurrence(phi.getIncomingValueForBlock(loop.getLoopLatch()), loop);
    });
}

std::vector<const llvm::Argument*> findGeometricLoopArguments(llvm::Function& kernel) {
    const llvm::DominatorTree dominators(kernel);
    const llvm::LoopInfo loopInfo(dominators);
    std::vector<const llvm::Argument*> arguments;
    for (const llvm::Loop* loop : loopInfo.getLoopsInPreorder()) {
        const llvm::SetVector<const llvm::Value*> values = collectExitDependencies(*loop);
        if (llvm::any_of(values, llvm::IsaPred<llvm::LoadInst>) ||
            llvm::none_of(values, [&](const llvm::Value* value) {
                return isGeometricInduction(value, *loop);
            }))
            continue;
        for (const llvm::Argument& argument : kernel.args())
            if (argument.getType()->isIntegerTy() && values.contains(&argument))
                arguments.push_back(&argument);
    }
    return arguments;
}

void moveExitTestsToHeaders(const llvm::LoopInfo& loopInfo) {
    struct LoopRewrite {
        llvm::BasicBlock* header;
        llvm::BranchInst* latchBranch;
        llvm::BasicBlock* exitBlock;
        llvm::PHINode* continueFlag;
    };
    // Blocks are split only afterwards, since `loopInfo` would not include the new ones.
    std::vector<LoopRewrite> rewrites;
    for (const llvm::Loop* loop : loopInfo.getLoopsInPreorder()) {
        llvm::BasicBlock* latch = loop->getLoopLatch();
        if (!loop->isLoopSimplifyForm() || loop->getExitingBlock() != latch)
            continue;
        auto* latchBranch = llvm::dyn_cast<llvm::BranchInst>(latch->getTerminator());
        if (latchBranch == nullptr)
            continue;
        llvm::BasicBlock* exitBlock = loop->getExitBlock();
        for (llvm::PHINode& exitPhi : exitBlock->phis())
            if (llvm::Value* value = exitPhi.getIncomingValue(0); !loop->isLoopInvariant(value))
                exitPhi.setIncomingValue(0, getOrCreateHeaderPhi(value, *loop, nullptr));
        llvm::IRBuilder<> builder(latchBranch);
        llvm::Value* condition = latchBranch->getCondition();
        rewrites.push_back({loop->getHeader(), latchBranch, exitBlock,
                            getOrCreateHeaderPhi(latchBranch->getSuccessor(0) == exitBlock
                                                     ? builder.CreateNot(condition)
                                                     : condition,
                                                 *loop, builder.getTrue())});
    }
    for (const auto& [header, latchBranch, exitBlock, continueFlag] : rewrites) {
        llvm::BasicBlock* body = header->splitBasicBlock(header->getFirstNonPHIIt());
        exitBlock->replacePhiUsesWith(latchBranch->getParent(), header);
        header->getTerminator()->eraseFromParent();
        llvm::BranchInst::Create(body, exitBlock, continueFlag, header)
            ->setDebugLoc(latchBranch->getDebugLoc());
        llvm::IRBuilder<>(latchBranch).CreateBr(header);
        latchBranch->eraseFromParent();
    }
}

} // namespace lw
