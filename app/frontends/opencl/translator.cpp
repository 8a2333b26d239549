// Each block is nested in its immediate dominator, under the condition on which it is reached from
// there. This needs no patterns for `if`, `&&`, `continue` or an early `return`.
#include "app/frontends/opencl/translator.h"

#include "app/frontends/common/operations.h"
#include "app/frontends/opencl/index_arithmetic.h"
#include "app/frontends/opencl/kernel_metadata.h"
#include "app/frontends/opencl/launch.h"
#include "app/frontends/opencl/memory_translator.h"
#include "app/frontends/opencl/phi_webs.h"
#include "model/support/limits.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/PatternMatch.h>

#include <algorithm>
#include <utility>

namespace lw {
namespace {

using llvm::BasicBlock;
using StmtList = std::vector<Stmt>;

WorkItem createWorkItem(const llvm::Function& kernel) {
    WorkItem workItem{
        {.name = kernel.getName().str(), .preservesRounding = true, .canRestrictContext = true}};
    for (const char* name : idNames)
        workItem.routine.variables.push_back({name, ScalarType::Int64});
    return workItem;
}

/// Sums that wrap are unsigned in C, and are recognised as reductions only without casts.
ScalarType selectPhiWebType(const PhiWeb& web) {
    const ScalarType type = requireScalarType(web.front()->getType());
    for (const llvm::PHINode* phi : web)
        for (const llvm::Value* value : phi->incoming_values())
            if (const auto* operation = llvm::dyn_cast<llvm::OverflowingBinaryOperator>(value);
                operation != nullptr && !operation->hasNoSignedWrap() && type >= ScalarType::Int32)
                return toUnsignedType(type);
    return type;
}

class KernelTranslator {
public:
    KernelTranslator(llvm::Function& kernel, const FunctionAnalyses& analyses,
                     const std::vector<std::string>& localArguments)
        : analyses_(analyses), workItem_(createWorkItem(kernel)),
          valueTranslator_(workItem_.routine, analyses),
          memoryTranslator_(kernel, localArguments, workItem_, valueTranslator_,
                            analyses.loopInfo) {
        for (const BasicBlock* block : llvm::ReversePostOrderTraversal(&kernel))
            reversePostOrder_.emplace(block, reversePostOrder_.size());
        declarePhis(kernel);
        StmtList body;
        addBlock(kernel.getEntryBlock(), body);
        workItem_.routine.body = memoryTranslator_.getTableInitializers();
        std::ranges::move(body, std::back_inserter(workItem_.routine.body));
    }

    WorkItem takeWorkItem() { return std::move(workItem_); }

private:
    bool hasClosedForm(llvm::Value* value) {
        return valueTranslator_.isIndex(value) || valueTranslator_.findDataInduction(value);
    }

    /// Whether `phi` is the exit value of an index. That is stored in every iteration, so it needs
    /// a separate variable.
    bool isInductionExitPhi(const llvm::PHINode& phi) {
        const BasicBlock* predecessor = phi.getParent()->getSinglePredecessor();
        return predecessor != nullptr && analyses_.loopInfo.isLoopHeader(predecessor) &&
               !analyses_.loopInfo.getLoopFor(predecessor)->contains(&phi) &&
               hasClosedForm(phi.getIncomingValue(0));
    }

    void declarePhis(llvm::Function& kernel) {
        PhiWeb coalescablePhis;
        std::vector<PhiWeb> webs;
        for (BasicBlock& block : kernel)
            for (llvm::PHINode& phi : block.phis())
                if (isInductionExitPhi(phi))
                    webs.push_back({&phi});
                else if (!phi.getType()->isPointerTy() && !hasClosedForm(&phi))
                    coalescablePhis.push_back(&phi);
        std::ranges::move(coalescePhis(coalescablePhis), std::back_inserter(webs));
        for (const PhiWeb& web : webs)
            withInstructionContext(*web.front(), [&] {
                const Expression variable =
                    valueTranslator_.addVariable(*web.front(), selectPhiWebType(web));
                for (const llvm::PHINode* phi : web) {
                    phiVariables_[phi] = variable;
                    valueTranslator_.bindValue(
                        *phi, makeCast(requireScalarType(phi->getType()), variable));
                }
            });
    }

    /// Assigns `value` to a new variable, and binds `instruction` to it.
    void assignToVariable(const llvm::Instruction& instruction, Expression value, StmtList& stmts) {
        const ScalarType type = requireScalarType(instruction.getType());
        if (value.kind == Expression::Kind::Cast && !isFloating(type) &&
            value.operands[0].type == toUnsignedType(type))
            value = Expression(value.operands[0]);
        const Expression variable = valueTranslator_.addVariable(instruction, value.type);
        valueTranslator_.bindValue(instruction, makeCast(type, variable));
        stmts.push_back(makeAssignStmt(variable, std::move(value), getSourceLocation(instruction)));
    }

    /// Whether `instruction` has a value that is not rematerialized at its uses.
    bool needsVariable(llvm::Instruction& instruction) {
        return !instruction.getType()->isVoidTy() && !valueTranslator_.isIndex(&instruction) &&
               (!instruction.getType()->isPointerTy() || instruction.mayHaveSideEffects() ||
                llvm::isa<llvm::LoadInst>(instruction));
    }

    Expression translateDataValue(llvm::Instruction& instruction) {
        if (auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction))
            return memoryTranslator_.translateElementAccess(load->getPointerOperand(),
                                                            load->getType());
        if (auto* extraction = llvm::dyn_cast<llvm::ExtractElementInst>(&instruction))
            return memoryTranslator_.translateArgumentLane(*extraction);
        return valueTranslator_.translateInstruction(instruction);
    }

    void addInstruction(llvm::Instruction& instruction, StmtList& stmts) {
        const auto* intrinsic = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
        if (needsVariable(instruction)) {
            assignToVariable(instruction, translateDataValue(instruction), stmts);
            stmts.back().isReduction = instruction.isAtomic();
        } else if (auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction)) {
            llvm::Value* value = store->getValueOperand();
            const Expression element = memoryTranslator_.translateElementAccess(
                store->getPointerOperand(), value->getType());
            if (llvm::isa<llvm::UndefValue>(value))
                return;
            stmts.push_back(makeAssignStmt(element,
                                           castAndSimplify(element.type, valueTranslator_(value)),
                                           getSourceLocation(*store)));
            stmts.back().isReduction = store->isAtomic();
        } else if (isBarrier(instruction)) {
            stmts.push_back(makeUnsupportedStmt(std::string(barrierName), {}, {},
                                                getSourceLocation(instruction)));
        } else if (auto* memIntrinsic = llvm::dyn_cast<llvm::MemIntrinsic>(&instruction)) {
            stmts.push_back(memoryTranslator_.translateMemIntrinsic(*memIntrinsic));
        } else if (instruction.getType()->isVoidTy()) {
            if (!llvm::isa<llvm::FenceInst>(instruction) &&
                (intrinsic == nullptr || !intrinsic->isAssumeLikeIntrinsic()))
                throw UnsupportedConstruct(
                    llvm::isa<llvm::CallBase>(instruction) &&
                            !getBuiltinName(llvm::cast<llvm::CallBase>(instruction)).empty()
                        ? "a call to " + getBuiltinName(llvm::cast<llvm::CallBase>(instruction))
                        : describeInstruction(instruction));
        }
    }

    void addInstructions(BasicBlock& block, StmtList& stmts) {
        for (llvm::Instruction& instruction : block)
            if (!instruction.isTerminator() && !llvm::isa<llvm::PHINode>(instruction))
                withInstructionContext(instruction, [&] { addInstruction(instruction, stmts); });
    }

    /// The PHIs of `targetBlock` are assigned as a parallel copy.
    void addEdge(BasicBlock& sourceBlock, BasicBlock& targetBlock, StmtList& stmts) {
        StmtList copies;
        for (llvm::PHINode& phi : targetBlock.phis()) {
            llvm::Value* incomingValue = phi.getIncomingValueForBlock(&sourceBlock);
            if (!phiVariables_.contains(&phi) || isInductionExitPhi(phi))
                continue;
            const Expression& target = phiVariables_[&phi];
            Expression value = castAndSimplify(target.type, withInstructionContext(phi, [&] {
                                                   return valueTranslator_(incomingValue);
                                               }));
            if (const auto sourceEntry = phiVariables_.find(incomingValue);
                sourceEntry != phiVariables_.end()) {
                if (sourceEntry->second.index == target.index)
                    continue;
                const Expression temporaryVariable = valueTranslator_.addVariable(phi, target.type);
                stmts.push_back(
                    makeAssignStmt(temporaryVariable, std::exchange(value, temporaryVariable), ""));
            }
            const auto* definition = llvm::dyn_cast<llvm::Instruction>(incomingValue);
            copies.push_back(
                makeAssignStmt(target, value, definition ? getSourceLocation(*definition) : ""));
        }
        std::ranges::move(copies, std::back_inserter(stmts));
    }

    void addBlock(BasicBlock& block, StmtList& stmts) {
        if (analyses_.loopInfo.isLoopHeader(&block)) {
            addLoop(*analyses_.loopInfo.getLoopFor(&block), stmts);
            return;
        }
        addInstructions(block, stmts);
        for (BasicBlock* successor : successors(&block))
            if (reversePostOrder_[successor] <= reversePostOrder_[&block] &&
                !analyses_.dominators.dominates(successor, &block))
                throwUnsupported(*block.getTerminator(), "a jump into a loop");
        if (BasicBlock* successor = block.getUniqueSuccessor())
            addEdge(block, *successor, stmts);

        std::vector<BasicBlock*> dominatedBlocks;
        for (const llvm::DomTreeNode* node : analyses_.dominators[&block]->children())
            dominatedBlocks.push_back(node->getBlock());
        if (const auto* branch = llvm::dyn_cast<llvm::BranchInst>(block.getTerminator());
            branch != nullptr && block.getUniqueSuccessor() == nullptr) {
            BasicBlock* thenBlock = branch->getSuccessor(0);
            BasicBlock* elseBlock = branch->getSuccessor(1);
            addBranch(pathConditions_.getEdgeCondition(block, *thenBlock), *thenBlock, elseBlock,
                      stmts);
            std::erase(dominatedBlocks, thenBlock);
            std::erase(dominatedBlocks, elseBlock);
        }
        std::ranges::sort(dominatedBlocks, {}, [&](const BasicBlock* dominatedBlock) {
            return reversePostOrder_[dominatedBlock];
        });
        for (BasicBlock* dominatedBlock : dominatedBlocks)
            addBranch(pathConditions_.getBlockCondition(*dominatedBlock), *dominatedBlock, nullptr,
                      stmts);
    }

    void addBranch(const PathPredicate& condition, BasicBlock& thenBlock, BasicBlock* elseBlock,
                   StmtList& stmts) {
        if (!condition) {
            addBlock(thenBlock, stmts);
            return;
        }
        Stmt branch = makeBranchStmt(
            *condition, {}, {},
            getSourceLocation(*pathConditions_.getImmediateDominator(thenBlock)->getTerminator()));
        addBlock(thenBlock, branch.body);
        if (elseBlock != nullptr)
            addBlock(*elseBlock, branch.elseBody);
        if (branch.body.empty()) {
            std::swap(branch.body, branch.elseBody);
            branch.condition = negateCondition(branch.condition);
        }
        if (!branch.body.empty())
            stmts.push_back(std::move(branch));
    }

    /// Keeps `&&`, `||`, `!` and signed comparisons in the form that boundDynamicLoops analyzes.
    Expression translateConditionTerm(llvm::Instruction& instruction) {
        namespace pattern = llvm::PatternMatch;
        const auto* comparison = llvm::dyn_cast<llvm::ICmpInst>(&instruction);
        const auto translateOperand = [&](llvm::Value* operand) {
            return valueTranslator_.translateInteger(operand);
        };
        if (instruction.getType()->isIntegerTy(1) &&
            (comparison != nullptr ? comparison->isSigned()
                                   : match(&instruction, pattern::m_LogicalOp()) ||
                                         match(&instruction, pattern::m_Not(pattern::m_Value()))))
            if (const std::optional<Expression> term = translateIndexArithmetic(
                    instruction, translateOperand, analyses_.scalarEvolution))
                return *term;
        return makeCast(requireScalarType(instruction.getType()), translateDataValue(instruction));
    }

    /// A loop's condition is one expression, so the header's values are bound to their definitions
    /// until addInstructions gives them variables.
    void inlineHeaderValues(BasicBlock& header) {
        for (llvm::Instruction& instruction : header)
            if (!llvm::isa<llvm::PHINode>(instruction) && needsVariable(instruction))
                withInstructionContext(instruction, [&] {
                    Expression value = translateConditionTerm(instruction);
                    if (countExpressionNodes(value) > limits::maxBodyTokens)
                        throw UnsupportedConstruct("a loop condition with too many terms");
                    valueTranslator_.bindValue(instruction, std::move(value));
                });
    }

    /// A function of the loop's index is stored before the loop and at the end of each iteration.
    void addExitAssignments(llvm::PHINode& exitPhi, const LoopInduction& induction, Stmt& loopStmt,
                            StmtList& stmts) {
        const auto storeInEachIteration = [&](const Expression& target, const Expression& value) {
            stmts.push_back(makeAssignStmt(target,
                                           induction.substituteVariable(induction.start, value),
                                           loopStmt.sourceLocation));
            loopStmt.body.push_back(makeAssignStmt(
                target,
                induction.substituteVariable(
                    buildSum(induction.variable, makeIntegerConstant(induction.step)), value),
                loopStmt.sourceLocation));
        };
        llvm::Value* value = exitPhi.getIncomingValue(0);
        const auto* headerPhi = llvm::dyn_cast<llvm::PHINode>(value);
        if (isInductionExitPhi(exitPhi)) {
            storeInEachIteration(phiVariables_[&exitPhi], valueTranslator_(value));
        } else if (exitPhi.getType()->isPointerTy() && headerPhi != nullptr &&
                   headerPhi->getParent() == exitPhi.getIncomingBlock(0)) {
            const Expression tripCount = valueTranslator_.addVariable(exitPhi, ScalarType::Int64);
            storeInEachIteration(tripCount, induction.buildIterationNumber());
            memoryTranslator_.bindExitPointer(exitPhi, tripCount);
        }
    }

    void addLoop(const llvm::Loop& loop, StmtList& stmts) {
        BasicBlock& header = *loop.getHeader();
        const auto* exitBranch = llvm::dyn_cast<llvm::BranchInst>(header.getTerminator());
        if (exitBranch == nullptr || loop.getExitingBlock() != &header ||
            !loop.isLoopSimplifyForm() ||
            std::ranges::any_of(header, &llvm::Instruction::mayWriteToMemory))
            throwUnsupported(*header.getTerminator(), "a loop without an exit");
        for (llvm::PHINode& phi : header.phis())
            if (const auto induction = valueTranslator_.findDataInduction(&phi))
                stmts.append_range(withInstructionContext(
                    phi, [&] { return valueTranslator_.bindDataInduction(phi, *induction); }));
        if (!valueTranslator_.isIndex(exitBranch->getCondition()))
            inlineHeaderValues(header);
        BasicBlock& exitBlock = *loop.getExitBlock();
        BasicBlock& bodyBlock =
            *exitBranch->getSuccessor(exitBranch->getSuccessor(0) == &exitBlock ? 1 : 0);
        const LoopInduction inductionVariable = withInstructionContext(
            *exitBranch, [&] { return valueTranslator_.getLoopInduction(loop); });
        Stmt loopStmt = makeLoopStmt(
            inductionVariable.variable, inductionVariable.start,
            pathConditions_.getEdgeCondition(header, bodyBlock).value_or(makeIntegerConstant(1)),
            inductionVariable.step, {}, getSourceLocation(*exitBranch));
        addInstructions(header, loopStmt.body);
        addBlock(bodyBlock, loopStmt.body);
        for (llvm::PHINode& exitPhi : exitBlock.phis())
            addExitAssignments(exitPhi, inductionVariable, loopStmt, stmts);
        if (!loopStmt.body.empty())
            stmts.push_back(std::move(loopStmt));
        addEdge(header, exitBlock, stmts);
        addBlock(exitBlock, stmts);
    }

    const FunctionAnalyses& analyses_;
    WorkItem workItem_;
    ValueTranslator valueTranslator_;
    MemoryTranslator memoryTranslator_;
    const PathConditions& pathConditions_ = valueTranslator_.getPathConditions();
    std::map<const BasicBlock*, std::size_t> reversePostOrder_;
    std::map<const llvm::Value*, Expression> phiVariables_;
};

} // namespace

WorkItem translateKernel(llvm::Function& kernel, const FunctionAnalyses& analyses,
                         const std::vector<std::string>& localArguments) {
    return KernelTranslator(kernel, analyses, localArguments).takeWorkItem();
}

} // namespace lw
