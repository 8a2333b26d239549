#include "app/frontends/polly/statement_code.h"

#include "app/frontends/common/operations.h"
#include "app/frontends/polly/scev_lifter.h"
#include "model/support/limits.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/RegionInfo.h>
#include <polly/ScopInfo.h>
#include <polly/Support/VirtualInstruction.h>

#include <map>
#include <utility>

namespace lw {
namespace {

using llvm::BasicBlock;
using llvm::dyn_cast;
using llvm::Instruction;
using llvm::Value;
using polly::MemoryAccess;
constexpr ScalarType booleanType = ScalarType::Int32;

class StatementLifter {
public:
    explicit StatementLifter(polly::ScopStmt& statement)
        : statement_(statement), scop_(*statement.getParent()) {}

    std::vector<std::string> lift() {
        for (MemoryAccess* access : statement_)
            if (access->isRead() && access->isOriginalScalarKind())
                emitRead(*access, access->getAccessValue());
        for (Instruction* instruction : statement_.getInstructions())
            liftMemoryInstruction(*instruction);
        for (BasicBlock* block : getNonEntryBlocks())
            for (Instruction& instruction : *block)
                liftMemoryInstruction(instruction);
        writer_.activePredicate.reset();
        for (MemoryAccess* access : statement_)
            if (access->isWrite() && access->isOriginalScalarKind())
                emitWrite(*access,
                          access->isOriginalValueKind() ? access->getAccessValue() : nullptr);
        return writer_.getLines();
    }

private:
    using IncomingValues = std::vector<std::pair<BasicBlock*, Value*>>;

    /// Returns the blocks of a region statement except its entry, in reverse post-order.
    std::vector<BasicBlock*> getNonEntryBlocks() const {
        std::vector<BasicBlock*> blocks;
        if (!statement_.isRegionStmt())
            return blocks;
        for (BasicBlock* block : llvm::ReversePostOrderTraversal(&scop_.getFunction())) {
            if (!statement_.represents(block))
                continue;
            if (const llvm::Loop* loop = scop_.getLI()->getLoopFor(block);
                loop != nullptr && scop_.getBoxedLoops().contains(loop))
                throw UnsupportedConstruct("a loop that is not affine");
            if (block != statement_.getEntryBlock())
                blocks.push_back(block);
        }
        return blocks;
    }

    /// Memory accesses are lifted in program order. Other instructions are lifted on demand, which
    /// omits the address arithmetic.
    void liftMemoryInstruction(Instruction& instruction) {
        if (!instruction.mayReadOrWriteMemory() || polly::isIgnoredIntrinsic(&instruction))
            return;
        if (!llvm::isa<llvm::LoadInst, llvm::StoreInst>(instruction))
            throw UnsupportedConstruct(describeInstruction(instruction));
        MemoryAccess* access = statement_.getArrayAccessOrNULLFor(&instruction);
        if (access == nullptr) // Polly has hoisted or removed it.
            return;
        writer_.activePredicate = liftBlockPredicate(instruction.getParent());
        if (auto* store = dyn_cast<llvm::StoreInst>(&instruction))
            emitWrite(*access, store->getValueOperand());
        else
            emitRead(*access, &instruction);
    }

    ValueId getAccessIndex(const MemoryAccess& access, const llvm::Type* type) const {
        const polly::ScopArrayInfo* array = access.getLatestScopArrayInfo();
        if (!access.isAffine())
            throw UnsupportedConstruct("a subscript of " + array->getName() +
                                       " that is not affine");
        if (array->getElementType() != type || (array->isArrayKind() && type->isIntegerTy(1)))
            throw UnsupportedConstruct("elements of several types in " + array->getName());
        for (const polly::ScopArrayInfo* otherArray : scop_.arrays())
            if (otherArray->getBasePtr() != array->getBasePtr() &&
                otherArray->getName() == array->getName())
                throw UnsupportedConstruct("two variables that Polly both calls " +
                                           array->getName());
        return llvm::find(statement_, &access) - statement_.begin();
    }

    void emitRead(const MemoryAccess& access, Value* value) {
        // A pointer is supported as long as only addresses are computed from it.
        if (const std::optional<ScalarType> type = toScalarType(value->getType()))
            values_[value] = normalizeBoolean(
                writer_,
                writer_.emitOperation(*type, "read", {getAccessIndex(access, value->getType())}),
                value->getType());
    }

    /// If `value` is null, `access` writes a PHI.
    void emitWrite(const MemoryAccess& access, Value* value) {
        const llvm::Type* type = (value != nullptr ? value : access.getAccessValue())->getType();
        const ScalarType scalarType = requireScalarType(type);
        const ValueId result =
            value != nullptr
                ? liftValue(value)
                : liftPhi(access.getIncoming().vec(),
                          llvm::cast<Instruction>(access.getAccessValue())->getParent());
        writer_.emitOperation(scalarType, "write", {getAccessIndex(access, type), result});
    }

    /// Returns the condition under which `block` branches to `target`; nullopt if it always does.
    std::optional<ValueId> liftBranchCondition(BasicBlock* block, const BasicBlock* target) {
        if (block->getUniqueSuccessor() == target)
            return std::nullopt;
        if (auto* branch = dyn_cast<llvm::BranchInst>(block->getTerminator())) {
            const ValueId condition = liftValue(branch->getCondition());
            return branch->getSuccessor(0) == target
                       ? condition
                       : writer_.emitOperation(booleanType, "!", {condition});
        }
        auto* switchInstruction = dyn_cast<llvm::SwitchInst>(block->getTerminator());
        if (switchInstruction == nullptr)
            throw UnsupportedConstruct(describeInstruction(*block->getTerminator()));
        const bool isDefault = switchInstruction->getDefaultDest() == target;
        std::optional<ValueId> result;
        for (const auto& switchCase : switchInstruction->cases())
            if ((switchCase.getCaseSuccessor() == target) != isDefault)
                result = combinePredicates(
                    result, isDefault ? "&&" : "||",
                    writer_.emitOperation(booleanType, isDefault ? "!=" : "==",
                                          {liftValue(switchInstruction->getCondition()),
                                           liftValue(switchCase.getCaseValue())}));
        return result;
    }

    ValueId combinePredicates(std::optional<ValueId> first, const char* symbol, ValueId second) {
        return first ? writer_.emitOperation(booleanType, symbol, {*first, second}) : second;
    }

    ValueId liftEdgePredicate(BasicBlock* block, const BasicBlock* target) {
        const std::optional<ValueId> blockPredicate = liftBlockPredicate(block);
        const std::optional<ValueId> savedPredicate =
            std::exchange(writer_.activePredicate, blockPredicate);
        const std::optional<ValueId> branchCondition = liftBranchCondition(block, target);
        writer_.activePredicate.reset();
        const ValueId edgePredicate =
            branchCondition  ? combinePredicates(blockPredicate, "&&", *branchCondition)
            : blockPredicate ? *blockPredicate
                             : writer_.emitIntegerConstant(1, booleanType);
        writer_.activePredicate = savedPredicate;
        return edgePredicate;
    }

    /// Returns the condition under which `block` runs; nullopt if it runs whenever the statement
    /// does.
    std::optional<ValueId> liftBlockPredicate(BasicBlock* block) {
        if (!statement_.isRegionStmt() || !statement_.represents(block))
            return std::nullopt;
        llvm::SmallVector<BasicBlock*> exitingBlocks;
        statement_.getRegion()->getExitingBlocks(exitingBlocks);
        if (llvm::all_of(exitingBlocks, [&](BasicBlock* exitingBlock) {
                return scop_.getDT()->dominates(block, exitingBlock);
            }))
            return std::nullopt;
        if (!blockPredicates_.contains(block)) {
            const std::optional<ValueId> savedPredicate =
                std::exchange(writer_.activePredicate, std::nullopt);
            std::optional<ValueId> predicate;
            for (BasicBlock* predecessor :
                 llvm::SetVector<BasicBlock*>(llvm::pred_begin(block), llvm::pred_end(block)))
                predicate =
                    combinePredicates(predicate, "||", liftEdgePredicate(predecessor, block));
            blockPredicates_[block] = predicate;
            writer_.activePredicate = savedPredicate;
        }
        return blockPredicates_[block];
    }

    /// Selects among `incomingValues` by the edge through which `target` is entered.
    ValueId liftPhi(const IncomingValues& incomingValues, const BasicBlock* target) {
        ValueId result = liftValue(incomingValues.back().second);
        for (const auto& [block, value] : llvm::drop_end(incomingValues))
            if (statement_.isRegionStmt())
                result = writer_.emitOperation(
                    writer_.getType(result),
                    "?:", {liftEdgePredicate(block, target), liftValue(value), result});
        return result;
    }

    ValueId liftInstruction(Instruction& instruction) {
        if (++recursionDepth_ > limits::maxBodyTokens / 4)
            throw UnsupportedConstruct("too long a chain of operations");
        const std::optional<ValueId> savedPredicate = writer_.activePredicate;
        writer_.activePredicate = liftBlockPredicate(instruction.getParent());
        ValueId result = 0;
        if (auto* phi = dyn_cast<llvm::PHINode>(&instruction);
            phi != nullptr && statement_.represents(phi->getParent()) &&
            phi->getParent() != statement_.getEntryBlock()) {
            IncomingValues incomingValues;
            for (BasicBlock* block : phi->blocks())
                incomingValues.emplace_back(block, phi->getIncomingValueForBlock(block));
            result = liftPhi(incomingValues, phi->getParent());
        } else {
            result = liftOperation(writer_, instruction,
                                   [&](Value* operand) { return liftValue(operand); });
        }
        writer_.activePredicate = savedPredicate;
        --recursionDepth_;
        return values_[&instruction] = result;
    }

    /// Lifts a value that is invariant in the SCoP, but is neither a parameter nor an access.
    ValueId liftInput(Value* value) {
        if (const polly::InvariantEquivClassTy* invariantLoads =
                scop_.lookupInvariantEquivClass(value);
            invariantLoads != nullptr && !invariantLoads->InvariantAccesses.empty())
            value = invariantLoads->InvariantAccesses.front()->getAccessInstruction();
        std::string name;
        llvm::raw_string_ostream stream(name);
        value->printAsOperand(stream, false);
        const std::string symbol = "input " + name.substr(1);
        const std::optional<ValueId> savedPredicate =
            std::exchange(writer_.activePredicate, std::nullopt);
        const ValueId result =
            writer_.emitOperation(requireScalarType(value->getType()), symbol, {});
        writer_.activePredicate = savedPredicate;
        return normalizeBoolean(writer_, result, value->getType());
    }

    /// Lifts a value that scalar evolution does not analyze.
    ValueId liftUnknownValue(Value* value) {
        if (const auto it = values_.find(value); it != values_.end())
            return it->second;
        if (const auto* constant = dyn_cast<llvm::Constant>(value))
            return liftConstant(writer_, *constant);
        auto* instruction = dyn_cast<Instruction>(value);
        // A SCoP may start with the header of a loop that continues outside it.
        const bool isInvariant =
            instruction == nullptr || !scop_.contains(instruction) ||
            (llvm::isa<llvm::PHINode>(value) && instruction->getParent() == scop_.getEntry()) ||
            scop_.lookupInvariantEquivClass(value) != nullptr;
        return isInvariant && !isFunctionOfParameters(instruction) ? liftInput(value)
                                                                   : liftInstruction(*instruction);
    }

    /// Polly looks through `n / 2` and `n > 0` even outside the SCoP, so such a value is not an
    /// independent input.
    bool isFunctionOfParameters(Instruction* instruction) const {
        if (instruction == nullptr)
            return false;
        const bool isQuotient = (instruction->getOpcode() == Instruction::SDiv ||
                                 instruction->getOpcode() == Instruction::SRem) &&
                                llvm::isa<llvm::ConstantInt>(instruction->getOperand(1));
        const auto hasParameter = [&](Value* operand) {
            return toScalarType(operand->getType()) &&
                   llvm::SCEVExprContains(
                       scop_.getSE()->getSCEV(operand), [&](const llvm::SCEV* subexpression) {
                           return findParameterIndex(scop_, subexpression).has_value();
                       });
        };
        return (isQuotient || llvm::isa<llvm::ICmpInst>(instruction)) &&
               llvm::any_of(instruction->operand_values(), hasParameter);
    }

    ValueId liftValue(Value* value) {
        requireScalarType(value->getType());
        if (values_.contains(value))
            return values_[value];
        const auto use =
            polly::VirtualUse::create(&statement_, statement_.getSurroundingLoop(), value, true);
        if (!use.isSynthesizable())
            return liftUnknownValue(value);
        return liftScev(writer_, statement_, use.getScevExpr(),
                        [&](Value* operand) { return liftUnknownValue(operand); });
    }

    polly::ScopStmt& statement_;
    polly::Scop& scop_;
    CodeWriter writer_;
    std::map<const Value*, ValueId> values_;
    std::map<const BasicBlock*, std::optional<ValueId>> blockPredicates_;
    std::size_t recursionDepth_ = 0;
};

} // namespace

std::vector<std::string> liftStatementCode(polly::ScopStmt& statement) {
    return StatementLifter(statement).lift();
}

} // namespace lw
