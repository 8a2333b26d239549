#include "app/frontends/opencl/value_translator.h"

#include "app/frontends/common/operations.h"
#include "app/frontends/opencl/index_arithmetic.h"
#include "app/frontends/opencl/launch.h"
#include "model/formats/polly/lifted_line.h"
#include "model/support/limits.h"

#include <llvm/IR/IntrinsicInst.h>

#include <algorithm>

namespace lw {
namespace {

using Kind = Expression::Kind;

Expression buildLineExpression(const CodeWriter& writer, ValueId resultId,
                               std::vector<Expression> values) {
    for (std::size_t lineIndex = values.size(); lineIndex <= resultId; ++lineIndex) {
        const LiftedLine liftedLine = parseLiftedLine(writer.getLines()[lineIndex], lineIndex);
        std::vector<Expression> operands;
        operands.reserve(liftedLine.operands.size());
        for (const std::size_t operand : liftedLine.operands)
            operands.push_back(values[operand]);
        values.push_back(liftedLine.operation == "cast"
                             ? castAndSimplify(liftedLine.type, operands[0])
                             : buildLineExpression(liftedLine, std::move(operands)));
    }
    return values[resultId];
}

bool dependsOnWorkItemId(const Expression& expression) {
    return (expression.kind == Kind::Variable && expression.index < idNames.size()) ||
           std::ranges::any_of(expression.operands, dependsOnWorkItemId);
}

bool hasBarrier(const llvm::Loop& loop) {
    return std::ranges::any_of(loop.blocks(), [](const llvm::BasicBlock* block) {
        return std::ranges::any_of(*block, isBarrier);
    });
}

} // namespace

Expression castAndSimplify(ScalarType type, const Expression& value) {
    const bool isRedundantCast = value.kind == Kind::Cast && !isFloating(type) &&
                                 !isFloating(value.type) && !isFloating(value.operands[0].type) &&
                                 getByteSize(type) <= getByteSize(value.type);
    return isRedundantCast ? castAndSimplify(type, value.operands[0]) : makeCast(type, value);
}

Expression LoopInduction::substituteVariable(const Expression& value,
                                             const Expression& expression) const {
    return rewriteExpression(expression, [&](const Expression& node) {
        return node.kind == Kind::Variable && node.index == variable.index ? value : node;
    });
}

Expression LoopInduction::buildIterationNumber() const {
    const Expression distance = multiplyByConstant(
        phi != nullptr ? makeBinary(variable, Operator::Subtract, start) : variable,
        step > 0 ? 1 : -1);
    return std::abs(step) == 1
               ? distance
               : makeCall("floord", {distance, makeIntegerConstant(std::abs(step))});
}

Expression ValueTranslator::addVariable(const llvm::Value& value, ScalarType type) {
    // Clang's `sum` is `sum.0` or `sum.sroa.0.1` by now, and its argument `n` is `n.addr`.
    const llvm::StringRef name = value.getName().split('.').first;
    routine_.variables.push_back(
        {name.empty() || !llvm::isa<llvm::PHINode>(value) ? "v" : name.str(), type});
    return makeVariableReference(routine_, routine_.variables.size() - 1);
}

void ValueTranslator::bindValue(const llvm::Value& value, Expression expression) {
    expressions_[&value] = std::move(expression);
}

std::size_t ValueTranslator::estimateIndexSize(llvm::Value* value) {
    constexpr std::size_t maxNodeCount = 300;
    if (!value->getType()->isIntegerTy() || !toScalarType(value->getType()))
        return 0;
    if (llvm::isa<llvm::ConstantData, llvm::Argument>(value) || getIdIndex(*value))
        return 1;
    // A value that depends on itself finds this zero, which ends the recursion.
    const auto [entry, isNew] = indexSizes_.try_emplace(value, 0);
    if (!isNew)
        return entry->second;
    std::size_t size = 1;
    if (const auto* phi = llvm::dyn_cast<llvm::PHINode>(value)) {
        size = estimatePhiSize(*phi);
    } else if (llvm::isa<llvm::BinaryOperator, llvm::CastInst, llvm::ICmpInst, llvm::SelectInst,
                         llvm::FreezeInst, llvm::MinMaxIntrinsic>(value)) {
        const auto* callSite = llvm::dyn_cast<llvm::CallBase>(value);
        for (const llvm::Use& operand : callSite != nullptr
                                            ? callSite->args()
                                            : llvm::cast<const llvm::User>(value)->operands()) {
            const std::size_t operandSize = estimateIndexSize(operand);
            if (operandSize == 0)
                return 0;
            // Masks and remainders repeat their operand at least twice.
            size += operandSize * (llvm::cast<llvm::Instruction>(value)->isBitwiseLogicOp() ||
                                           llvm::cast<llvm::Instruction>(value)->isIntDivRem()
                                       ? 2
                                       : 1);
        }
    } else {
        return 0;
    }
    return entry->second = size <= maxNodeCount ? size : 0;
}

bool ValueTranslator::isInvariantIndex(llvm::Value* value, const llvm::Loop& loop) {
    return isIndex(value) && analyses_.scalarEvolution.isLoopInvariant(
                                 analyses_.scalarEvolution.getSCEV(value), &loop);
}

std::optional<InductionDescriptor> ValueTranslator::findAffineInduction(const llvm::PHINode& phi) {
    std::optional<InductionDescriptor> induction = analyzeInduction(phi, analyses_.loopInfo);
    const auto isAffineStep = [&](const std::pair<llvm::Value*, long>& term) {
        return isInvariantIndex(term.first, *analyses_.loopInfo.getLoopFor(phi.getParent()));
    };
    return induction && std::ranges::all_of(induction->stepInstruction.terms, isAffineStep)
               ? induction
               : std::nullopt;
}

std::optional<InductionDescriptor> ValueTranslator::findDataInduction(llvm::Value* value) {
    const auto* phi = llvm::dyn_cast<llvm::PHINode>(value);
    if (phi == nullptr || !phi->getType()->isIntegerTy() || !toScalarType(phi->getType()) ||
        isIndex(value))
        return std::nullopt;
    std::optional<InductionDescriptor> induction = analyzeInduction(*phi, analyses_.loopInfo);
    const auto isInvariantStep = [&](const std::pair<llvm::Value*, long>& term) {
        const llvm::Loop& loop = *analyses_.loopInfo.getLoopFor(phi->getParent());
        return loop.isLoopInvariant(term.first) || isInvariantIndex(term.first, loop);
    };
    return induction && std::ranges::all_of(induction->stepInstruction.terms, isInvariantStep)
               ? induction
               : std::nullopt;
}

std::vector<Stmt> ValueTranslator::bindDataInduction(const llvm::PHINode& phi,
                                                     const InductionDescriptor& induction) {
    std::vector<Stmt> assignments;
    // The variable that holds `value` may be reused in the loop.
    const auto copyInvariant = [&](llvm::Value* value) {
        if (isIndex(value))
            return translateInteger(value);
        const Expression variable = addVariable(phi, requireScalarType(value->getType()));
        return assignments.emplace_back(makeAssignStmt(variable, (*this)(value), "")).target;
    };
    const Expression iterationNumber = makeCast(
        induction.mayWrap ? ScalarType::UInt64 : ScalarType::Int64,
        getLoopInduction(*analyses_.loopInfo.getLoopFor(phi.getParent())).buildIterationNumber());
    Expression value = copyInvariant(induction.start);
    if (induction.stepInstruction.constant != 0)
        value = buildSum(value,
                         multiplyByConstant(iterationNumber, induction.stepInstruction.constant));
    for (const auto& [term, factor] : induction.stepInstruction.terms)
        value = buildSum(value, makeBinary(multiplyByConstant(iterationNumber, factor),
                                           Operator::Multiply, copyInvariant(term)));
    bindValue(phi, induction.mayWrap ? makeCast(requireScalarType(phi.getType()), value) : value);
    return assignments;
}

std::size_t ValueTranslator::estimatePhiSize(const llvm::PHINode& phi) {
    if (const std::optional<InductionDescriptor> induction = findAffineInduction(phi))
        return estimateIndexSize(induction->start);
    if (std::optional<std::vector<llvm::Value*>> dependencies =
            pathConditions_.collectBranchConditions(phi)) {
        dependencies->insert(dependencies->end(), phi.op_begin(), phi.op_end());
        std::size_t size = 1;
        for (llvm::Value* dependency : *dependencies) {
            if (!isIndex(dependency))
                return 0;
            size += estimateIndexSize(dependency);
        }
        return size;
    }
    // The continue flag that moveExitTestsToHeaders creates.
    const llvm::Loop* loop = analyses_.loopInfo.getLoopFor(phi.getParent());
    if (loop == nullptr || loop->getHeader() != phi.getParent() || !loop->isLoopSimplifyForm() ||
        phi.getIncomingValueForBlock(loop->getLoopPreheader()) !=
            llvm::ConstantInt::getTrue(phi.getContext()))
        return 0;
    return estimateIndexSize(phi.getIncomingValueForBlock(loop->getLoopLatch()));
}

const LoopInduction& ValueTranslator::getLoopInduction(const llvm::Loop& loop) {
    if (const auto it = loopInductions_.find(&loop); it != loopInductions_.end())
        return it->second;
    for (llvm::PHINode& phi : loop.getHeader()->phis()) {
        const std::optional<InductionDescriptor> induction =
            isIndex(&phi) ? findAffineInduction(phi) : std::nullopt;
        if (!induction || !induction->stepInstruction.terms.empty() ||
            induction->stepInstruction.constant == 0 ||
            std::abs(induction->stepInstruction.constant) > limits::maxStepArgument)
            continue;
        const Expression start = translateInteger(induction->start);
        const Expression variable = addVariable(phi, ScalarType::Int64);
        // Counting from zero instead keeps adjacent work-items in the same iteration.
        const bool startsPerWorkItem =
            dependsOnWorkItemId(start) &&
            (std::abs(induction->stepInstruction.constant) > 1 || hasBarrier(loop));
        return loopInductions_[&loop] =
                   startsPerWorkItem || hasNonlinearProduct(start)
                       ? LoopInduction{variable, makeIntegerConstant(0)}
                       : LoopInduction{variable, start, induction->stepInstruction.constant, &phi};
    }
    routine_.variables.push_back({"t", ScalarType::Int64});
    return loopInductions_[&loop] = {makeVariableReference(routine_, routine_.variables.size() - 1),
                                     makeIntegerConstant(0)};
}

Expression ValueTranslator::translatePhi(const llvm::PHINode& phi) {
    if (!analyses_.loopInfo.isLoopHeader(phi.getParent()))
        return pathConditions_.translatePhiToSelect(
            phi, [&](llvm::Value* value) { return translateInteger(value); });
    const llvm::Loop& loop = *analyses_.loopInfo.getLoopFor(phi.getParent());
    const LoopInduction& inductionVariable = getLoopInduction(loop);
    const std::optional<InductionDescriptor> induction = findAffineInduction(phi);
    if (!induction)
        return makeBinary(
            makeBinary(inductionVariable.variable, Operator::Equal, inductionVariable.start),
            Operator::LogicalOr,
            inductionVariable.substituteVariable(
                makeBinary(inductionVariable.variable, Operator::Subtract,
                           makeIntegerConstant(inductionVariable.step)),
                translateInteger(phi.getIncomingValueForBlock(loop.getLoopLatch()))));
    Expression value = inductionVariable.variable;
    if (inductionVariable.phi != &phi) {
        value = translateInteger(induction->start);
        if (induction->stepInstruction.constant != 0)
            value = buildSum(value, multiplyByConstant(inductionVariable.buildIterationNumber(),
                                                       induction->stepInstruction.constant));
        for (const auto& [term, factor] : induction->stepInstruction.terms)
            value = buildSum(value, makeBinary(multiplyByConstant(translateInteger(term), factor),
                                               Operator::Multiply,
                                               inductionVariable.buildIterationNumber()));
    }
    return induction->mayWrap ? makeCast(requireScalarType(phi.getType()), value) : value;
}

Expression ValueTranslator::operator()(llvm::Value* value) {
    return castAndSimplify(requireScalarType(value->getType()), translateInteger(value));
}

Expression ValueTranslator::translateInteger(llvm::Value* value) {
    if (const auto it = expressions_.find(value); it != expressions_.end())
        return it->second;
    if (const auto* constant = llvm::dyn_cast<llvm::Constant>(value)) {
        CodeWriter writer;
        return buildLineExpression(writer, liftConstant(writer, *constant), {});
    }
    requireScalarType(value->getType());
    if (!isIndex(value))
        throw UnsupportedConstruct("a value that is live out of its loop in an unsupported form");
    if (const std::optional<std::size_t> id = getIdIndex(*value))
        return makeVariableReference(routine_, *id);
    if (const auto* phi = llvm::dyn_cast<llvm::PHINode>(value))
        return expressions_[value] = translatePhi(*phi);
    auto& instruction = llvm::cast<llvm::Instruction>(*value);
    const std::optional<Expression> arithmeticForm = translateIndexArithmetic(
        instruction, [&](llvm::Value* operand) { return translateInteger(operand); },
        analyses_.scalarEvolution);
    return expressions_[value] =
               arithmeticForm ? *arithmeticForm : translateInstruction(instruction);
}

Expression ValueTranslator::translateInstruction(llvm::Instruction& instruction) {
    CodeWriter writer;
    std::vector<Expression> inputs;
    std::map<llvm::Value*, ValueId> inputIds;
    for (llvm::Value* operand : instruction.operand_values())
        if (!llvm::isa<llvm::Constant>(operand) && toScalarType(operand->getType())) {
            inputs.push_back((*this)(operand));
            inputIds[operand] =
                writer.emitOperation(requireScalarType(operand->getType()), "input", {});
        }
    const ValueId result = liftOperation(writer, instruction, [&](llvm::Value* operand) {
        requireScalarType(operand->getType());
        const auto* constant = llvm::dyn_cast<llvm::Constant>(operand);
        return constant != nullptr ? liftConstant(writer, *constant) : inputIds.at(operand);
    });
    return buildLineExpression(writer, result, std::move(inputs));
}

} // namespace lw
