#include "codegen/c/vector_printer.h"

#include "codegen/c/statement_printer.h"
#include "codegen/c/thread_state.h"
#include "codegen/c/vector_memory.h"
#include "codegen/c/vector_prelude.h"
#include "model/kernel/body_text.h"
#include "model/vectorization/vector_forms.h"

#include <algorithm>

namespace lw {
namespace {

using Kind = Expression::Kind;

struct LaneValue {
    CText text;
    ScalarType type = ScalarType::Int32;
    bool isVector = false; ///< Otherwise a scalar that is uniform across lanes.
};

/// Whether `expression` could trap in a lane that is inactive or whose branch is not taken.
bool mayTrap(const Expression& expression) {
    if (expression.function == indexCheckName)
        return true;
    if (isFloating(expression.type) || !isDivisionOrFloorDivision(expression))
        return false;
    const Expression& divisor = expression.operands[1];
    return divisor.kind != Kind::Constant || std::get<long>(divisor.constant) <= 0;
}

/// Whether speculating `expression` could set errno, raise a floating-point exception, or be
/// undefined.
bool isUnsafeToSpeculate(const Expression& expression) {
    if (expression.kind == Kind::Cast)
        return !isFloating(expression.type) && isFloating(expression.operands[0].type);
    return maySetErrno(expression) || isShift(expression.opcode) ||
           (expression.opcode == Operator::Divide && isFloating(expression.type) &&
            expression.operands[1].kind != Kind::Constant);
}

class VectorPrinter {
public:
    VectorPrinter(CallSite& site, const std::set<std::string>& usedNames)
        : site_(site), usedNames_(usedNames), block_(site, usedNames) {}

    std::vector<std::string> printAllCopies() {
        for (bool hasMoreCopies = true; hasMoreCopies; hasMoreCopies = site_.advanceToNextCopy())
            if (!site_.getActiveCondition() ||
                site_.evaluateExpression(*site_.getActiveCondition()).getConstant() != 0)
                for (const Assignment& assignment : site_.getTask().body)
                    emitAssignment(assignment);
        return block_.takeLines();
    }

private:
    void emitAssignment(const Assignment& assignment) {
        const Mask branchMask =
            assignment.condition ? emitCondition(*assignment.condition, {}) : Mask();
        const Expression& target = assignment.target;
        if (target.kind == Kind::Element && site_.isNeverExecuted(target.index))
            return;
        LaneValue value = emitExpression(makeCast(target.type, assignment.value), branchMask);
        if (!site_.getTask().scheduledStatementIndex) // A plain copy is more readable on one line.
            value.text = block_.inlineTemporary(value.text);
        if (target.kind == Kind::Local) {
            locals_[target.index] = bindToTemporary(value);
        } else if (isIndirect(target)) {
            const CText element = extractLane(value);
            const CText targetElement = formatIndirectElement(target, branchMask);
            block_.addStore(site_.getBufferName(target.index),
                            block_.formatLaneLoop(targetElement.text + " = " + element.text + ';',
                                                  computeActiveMask(branchMask)));
        } else {
            emitVectorStore(site_, block_, target.index, convertToVector(value, target.type),
                            branchMask);
        }
    }

    Mask computeActiveMask(const Mask& branchMask) {
        return intersectMasks(block_.buildMask(site_.getActiveCondition()), branchMask);
    }

    bool isIndirect(const Expression& element) const {
        return !element.operands.empty() && site_.getTask().references[element.index].isIndirect;
    }

    LaneValue bindToTemporary(const LaneValue& value) {
        return {value.isVector ? block_.getOrCreateVectorTemporary(value.type, value.text)
                               : block_.getOrCreateTemporary(std::string(getCTypeName(value.type)),
                                                             value.text),
                value.type, value.isVector};
    }

    CText extractLane(const LaneValue& value) {
        if (!value.isVector)
            return value.text;
        return formatSubscripts(bindToTemporary(value).text.text, {{laneName}});
    }

    CText convertToVector(const LaneValue& value, ScalarType type) {
        if (!value.isVector) {
            const CText scalarValue =
                value.type == type ? value.text : formatCastTo(getCTypeName(type), value.text);
            return block_.formatOperation("splat", type, {scalarValue});
        }
        return value.type == type ? value.text : block_.formatConversion(value.text, type);
    }

    /// Formats `operation` as scalar C, with `operands` substituted for its operands.
    static CText formatScalarOperation(Expression operation, const std::vector<CText>& operands) {
        for (std::size_t index = 0; index < operands.size(); ++index)
            operation.operands[index] =
                makeVariable(Kind::Local, index, operation.operands[index].type);
        return formatExpression(operation,
                                {[&](const Expression& operand, const std::vector<CText>&) {
                                     return operands[operand.index];
                                 },
                                 true});
    }

    CText formatIndirectElement(const Expression& element, const Mask& branchMask) {
        std::vector<CText> subscripts;
        subscripts.reserve(element.operands.size());
        for (const Expression& subscript : element.operands)
            subscripts.push_back(extractLane(emitExpression(subscript, branchMask)));
        return formatSubscripts(site_.getBufferName(element.index), subscripts);
    }

    LaneValue emitExpression(const Expression& expression, const Mask& branchMask) {
        const ScalarType type = expression.type;
        switch (expression.kind) {
        case Kind::Constant: return {formatScalarOperation(expression, {}), type};
        case Kind::Local: return locals_.at(expression.index);
        case Kind::Parameter: return {formatIntegerVariable(site_, expression, usedNames_), type};
        case Kind::Iterator: return emitIterator(expression);
        case Kind::Element:
            if (isIndirect(expression)) {
                const CText element = formatIndirectElement(expression, branchMask);
                return {block_.buildVectorByLane(type, element, computeActiveMask(branchMask)),
                        type, true};
            }
            return {emitVectorLoad(site_, block_, expression.index, branchMask), type,
                    !isLoadedAsScalar(site_, expression.index)};
        case Kind::Select: return emitSelect(expression, branchMask);
        default:
            if (!isBooleanValued(expression))
                return emitOperation(expression, branchMask);
            const Mask conditionMask = emitCondition(expression, branchMask);
            return conditionMask.laneMask
                       ? LaneValue{formatPrefix(Operator::Negate,
                                                block_.materializeMask(conditionMask)),
                                   type, true}
                       : LaneValue{conditionMask.uniformCondition.value_or(CText{"1"}), type};
        }
    }

    LaneValue emitIterator(const Expression& iterator) {
        const ScalarType type = ScalarType::Int64;
        const LinearIndex value = site_.evaluateIterator(iterator.index);
        const std::optional<long> stride = value.getLaneStride();
        if (stride == 0)
            return {formatIntegerVariable(site_, iterator, usedNames_), type};
        if (!stride)
            return {block_.buildVectorByLane(type, value.toCText(), {}), type, true};
        const CText laneIndices = block_.formatOperation("lanes", type, {});
        return {formatInfix(convertToVector({value.evaluateAtLane(0).toCText(), type}, type),
                            Operator::Add,
                            stride == 1 ? laneIndices
                                        : formatInfix(laneIndices, Operator::Multiply,
                                                      formatIntegerLiteral(*stride))),
                type, true};
    }

    Mask negateMask(const Mask& mask) {
        if (mask.laneMask)
            return {.laneMask = formatPrefix(Operator::BitNot, block_.materializeMask(mask))};
        return {formatPrefix(Operator::LogicalNot, mask.uniformCondition.value_or(CText{"1"}))};
    }

    /// Returns the lanes in which `condition` holds. Lanes outside `branchMask` are unspecified.
    Mask emitCondition(const Expression& condition, const Mask& branchMask) {
        const Operator opcode = condition.opcode;
        if (opcode == Operator::LogicalNot)
            return negateMask(emitCondition(condition.operands[0], branchMask));
        if (!isBooleanValued(condition))
            return emitCondition(makeBinary(condition, Operator::NotEqual, makeIntegerConstant(0)),
                                 branchMask);
        if (isShortCircuit(opcode)) {
            const auto negateIfDisjunction = [&](const Mask& mask) {
                return opcode == Operator::LogicalAnd ? mask : negateMask(mask);
            };
            const Mask left = negateIfDisjunction(emitCondition(condition.operands[0], branchMask));
            return negateIfDisjunction(intersectMasks(
                left, negateIfDisjunction(
                          emitCondition(condition.operands[1], intersectMasks(branchMask, left)))));
        }
        const LaneValue left = emitExpression(condition.operands[0], branchMask);
        const LaneValue right = emitExpression(condition.operands[1], branchMask);
        if (!left.isVector && !right.isVector)
            return {block_.getOrCreateTemporary("int", formatInfix(left.text, opcode, right.text))};
        const ScalarType type = std::max({left.type, right.type, ScalarType::Int32});
        return {
            .laneMask = block_.getOrCreateVectorTemporary(
                maskType, block_.formatConversion(formatInfix(convertToVector(left, type), opcode,
                                                              convertToVector(right, type)),
                                                  maskType))};
    }

    LaneValue emitSelect(const Expression& select, const Mask& branchMask) {
        const Mask conditionMask = emitCondition(select.operands[0], branchMask);
        const LaneValue thenValue =
            emitExpression(select.operands[1], intersectMasks(branchMask, conditionMask));
        const LaneValue elseValue = emitExpression(
            select.operands[2], intersectMasks(branchMask, negateMask(conditionMask)));
        if (!conditionMask.laneMask && !thenValue.isVector && !elseValue.isVector)
            return {formatConditional(conditionMask.uniformCondition.value_or(CText{"1"}),
                                      thenValue.text, elseValue.text),
                    select.type};
        return {block_.formatOperation("select", select.type,
                                       {block_.materializeMask(conditionMask),
                                        convertToVector(thenValue, select.type),
                                        convertToVector(elseValue, select.type)}),
                select.type, true};
    }

    LaneValue emitOperation(const Expression& expression, const Mask& branchMask) {
        const ScalarType type = expression.type;
        std::vector<LaneValue> operands;
        const auto emitOperands = [&](const auto& expressions) {
            for (const Expression& operand : expressions)
                operands.push_back(emitExpression(operand, branchMask));
        };
        if (expression.fusedOperand)
            emitOperands(getFmaOperands(expression));
        else
            emitOperands(expression.operands);
        const auto formatOperands = [&](const auto& formatOperand) {
            std::vector<CText> operandTexts;
            std::ranges::transform(operands, std::back_inserter(operandTexts), formatOperand);
            return operandTexts;
        };

        const bool isUniform =
            !mayTrap(expression) && std::ranges::none_of(operands, &LaneValue::isVector);
        if (isUniform && expression.fusedOperand)
            return {formatFma(type, operands[0].text, operands[1].text, operands[2].text), type};
        if (isUniform) {
            const CText scalar = withErrnoCheck(
                expression, formatScalarOperation(expression, formatOperands(&LaneValue::text)),
                true);
            return {isUnsafeToSpeculate(expression)
                        ? block_.evaluateIfActive(scalar, computeActiveMask(branchMask))
                        : scalar,
                    type};
        }
        if (expression.function == bitCastName)
            return {formatCastTo(block_.getTypeName(type), operands[0].text), type, true};
        if (!mayTrap(expression))
            if (std::optional<CText> vector =
                    emitVectorOperation(expression, formatOperands([&](const LaneValue& operand) {
                                            return convertToVector(operand, type);
                                        }),
                                        branchMask))
                return {std::move(*vector), type, true};
        const CText element = formatScalarOperation(
            expression,
            formatOperands([&](const LaneValue& operand) { return extractLane(operand); }));
        return {block_.buildVectorByLane(type, withErrnoCheck(expression, element, false),
                                         computeActiveMask(branchMask), element.text),
                type, true};
    }

    bool tracksErrno(const Expression& expression) const {
        return !site_.getTask().originalTime.empty() && maySetErrno(expression);
    }

    CText withErrnoCheck(const Expression& expression, const CText& call, bool isUniform) const {
        return tracksErrno(expression)
                   ? trackErrno(call, expression.type, site_.getOriginalTime(isUniform))
                   : call;
    }

    /// Like formatVectorOperation, but preserves errno and the floating-point exception flags for a
    /// drop-in export.
    std::optional<CText> emitVectorOperation(const Expression& expression,
                                             std::vector<CText> operands, const Mask& branchMask) {
        const ScalarType type = expression.type;
        std::optional<CText> vector = formatVectorOperation(expression, operands);
        if (!vector || !site_.isDropIn() || !isFloating(type) || !isUnsafeToSpeculate(expression))
            return vector;
        // An inactive lane computes with 1, which is valid for each of these operations.
        if (const Mask activeMask = computeActiveMask(branchMask); !activeMask.isAllActive())
            for (CText& operand : operands)
                operand = block_.formatOperation("select", type,
                                                 {block_.materializeMask(activeMask), operand,
                                                  block_.formatOperation("splat", type, {{"1"}})});
        if (!tracksErrno(expression) || !expression.function.starts_with("sqrt"))
            return formatVectorOperation(expression, operands);
        // The vector instruction does not set errno, so negative lanes repeat it as a call.
        const CText radicand = block_.getOrCreateVectorTemporary(type, operands[0]);
        CText root = block_.getOrCreateVectorTemporary(
            type, block_.formatOperation("sqrt", type, {radicand}));
        const CText call =
            formatScalarOperation(expression, {formatSubscripts(radicand.text, {{laneName}})});
        const CText negativeLanes = block_.getOrCreateVectorTemporary(
            maskType,
            block_.formatConversion(formatInfix(radicand, Operator::Less, {"0"}), maskType));
        const Mask errorMask{formatInfix({"MATH_SETS_ERRNO"}, Operator::LogicalAnd,
                                         block_.formatOperation("any", maskType, {negativeLanes})),
                             negativeLanes};
        block_.addStore(
            mathErrorsName,
            block_.formatLaneLoop(withErrnoCheck(expression, call, false).text + ';', errorMask));
        return root;
    }

    std::optional<CText> formatVectorOperation(const Expression& expression,
                                               const std::vector<CText>& operands) const {
        const ScalarType type = expression.type;
        std::string function = expression.function;
        if (expression.fusedOperand)
            return block_.formatOperation("fma", type, operands);
        if (function == "fma" || function == "fmaf")
            return block_.formatOperation("exact_fma", type, operands);
        if (expression.kind == Kind::Cast)
            return operands[0];
        if (expression.kind == Kind::Unary)
            return formatPrefix(expression.opcode, operands[0]);
        if (expression.kind == Kind::Binary)
            return formatInfix(operands[0], expression.opcode, operands[1]);
        if (function == "abs")
            return block_.formatOperation(
                "max", type, {operands[0], formatPrefix(Operator::Negate, operands[0])});
        if (type == ScalarType::Float && function.ends_with('f'))
            function.pop_back();
        if (isMinOrMax(expression) || function == "fmin" || function == "fmax" ||
            function == "sqrt" || function == "fabs" ||
            getVectorForm(expression, site_.getKernel().fastMathFlags) == VectorForm::Library)
            return block_.formatOperation(function, type, operands);
        return std::nullopt;
    }

    CallSite& site_;
    const std::set<std::string>& usedNames_;
    VectorBlock block_;
    std::map<std::size_t, LaneValue> locals_;
};

} // namespace

bool needsSequentialLanes(const CallSite& site) {
    const std::vector<BufferReference>& references = site.getTask().references;
    for (std::size_t index = 0; index < references.size(); ++index) {
        const auto readsSameBuffer = [&](const BufferReference& reference) {
            return reference.kind == AccessKind::Read &&
                   reference.bufferIndex == references[index].bufferIndex;
        };
        const auto variesAcrossLanes = [](const LinearIndex& subscript) {
            return subscript.getLaneStride().value_or(0) != 0;
        };
        const bool isAccumulation = references[index].reductionOperation ||
                                    (!site.getTask().scheduledStatementIndex &&
                                     std::ranges::any_of(references, readsSameBuffer));
        if (references[index].kind == AccessKind::Write && isAccumulation &&
            std::ranges::none_of(site.evaluateSubscripts(index), variesAcrossLanes))
            return true;
    }
    return false;
}

std::vector<std::string> printVectorTask(CallSite& site, const std::set<std::string>& usedNames) {
    return VectorPrinter(site, usedNames).printAllCopies();
}

} // namespace lw
