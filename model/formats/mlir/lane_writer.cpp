#include "model/formats/mlir/lane_writer.h"

#include "model/expression/expression_visitors.h"
#include "model/expression/polynomial.h"
#include "model/formats/mlir/value_writer.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace lw {
namespace {

using Kind = Expression::Kind;

/// `target = target KIND term`.
struct ReductionUpdate {
    std::string kind;
    Expression term;
};

/// Casts between integers of one size change no bit.
Expression stripBitcasts(const Expression& value) {
    const bool keepsBits = value.kind == Kind::Cast && !isFloating(value.type) &&
                           !isFloating(value.operands[0].type) &&
                           getByteSize(value.type) == getByteSize(value.operands[0].type);
    return keepsBits ? stripBitcasts(value.operands[0]) : value;
}

std::optional<ReductionUpdate> matchReduction(const Stmt& assignment) {
    static const std::map<Operator, std::string> operatorKinds{
        {Operator::Add, "add"},    {Operator::Subtract, "add"}, {Operator::Multiply, "mul"},
        {Operator::BitAnd, "and"}, {Operator::BitOr, "or"},     {Operator::BitXor, "xor"}};
    static const std::map<std::string, std::string> functionKinds{
        {"min", "min"},       {"max", "max"},      {"fmin", "minnumf"},
        {"fminf", "minnumf"}, {"fmax", "maxnumf"}, {"fmaxf", "maxnumf"}};
    const Expression value = stripBitcasts(assignment.value);
    const ScalarType type = assignment.target.type;
    const bool isReductionOperator = operatorKinds.contains(value.opcode);
    if ((!isReductionOperator && !functionKinds.contains(value.function)) ||
        formatMlirType(value.type) != formatMlirType(type))
        return std::nullopt;
    std::string kind =
        isReductionOperator ? operatorKinds.at(value.opcode) : functionKinds.at(value.function);
    if (kind == "min" || kind == "max") {
        if (isFloating(type))
            return std::nullopt;
        kind += isUnsigned(value.type) ? "ui" : "si";
    }
    const std::string key = getStructuralKey(assignment.target);
    const Expression rightOperand = makeCast(value.type, value.operands[1]);
    if (getStructuralKey(stripBitcasts(value.operands[0])) == key)
        return ReductionUpdate{kind, value.opcode == Operator::Subtract
                                         ? makeUnary(Operator::Negate, rightOperand)
                                         : rightOperand};
    if (getStructuralKey(stripBitcasts(value.operands[1])) == key &&
        value.opcode != Operator::Subtract)
        return ReductionUpdate{kind, value.operands[0]};
    return std::nullopt;
}

class LaneWriter : public ValueWriter {
public:
    LaneWriter(FunctionBuilder& builder, const Stmt& loop, const LaneLoop& laneLoop,
               const std::optional<std::string>& activeLaneCount)
        : ValueWriter(builder), inductionVariable_(loop.target), laneLoop_(laneLoop) {
        if (activeLaneCount)
            mask_ = {builder.defineValue(fmt::format("vector.create_mask {} : vector<{}xi1>",
                                                     *activeLaneCount, laneLoop.width),
                                         "mask"),
                     ScalarType::Int32, true, laneLoop.width};
    }

    void writeBody(const std::vector<Stmt>& body) {
        writeStmts(body);
        for (const std::size_t variable : laneLoop_.localVariables)
            getBuilder().values.erase(variable);
        if (std::ranges::any_of(reducedVariables_, [&](std::size_t variable) {
                return loadedVariables_.contains(variable);
            }))
            throw VectorizationError("the loop reads an array that it also reduces into");
    }

private:
    bool isPrivate(const Expression& variable) const {
        return std::ranges::contains(laneLoop_.localVariables, variable.index);
    }

    bool isVarying(const Expression& expression) const override {
        return (expression.kind == Kind::Variable &&
                (expression.index == inductionVariable_.index || isPrivate(expression))) ||
               std::ranges::any_of(expression.operands,
                                   [&](const Expression& operand) { return isVarying(operand); });
    }

    /// The difference of `subscript` between adjacent lanes, if that is uniform.
    std::optional<Polynomial> computeLaneStride(const Expression& subscript) const {
        const auto [factor, remainder] =
            Polynomial(subscript).divideByMonomial(Polynomial(inductionVariable_));
        if (isUnsigned(subscript.type) || isVarying(factor.toExpression()) ||
            isVarying(remainder.toExpression()))
            return std::nullopt;
        return factor;
    }

    /// The single dimension of `element` along which the lanes are contiguous.
    std::optional<std::size_t> findTransferAxis(const Expression& element) const {
        const auto isVaryingOperand = [&](const Expression& operand) { return isVarying(operand); };
        const auto axis = std::ranges::find_if(element.operands, isVaryingOperand);
        // The start is computed for the first lane, which may be inactive, so it must not need a
        // load.
        bool startNeedsLoad = false;
        for (const Expression& subscript : element.operands)
            forEachNode(subscript, [&](const Expression& subexpression) {
                startNeedsLoad |= subexpression.kind == Kind::Variable &&
                                  subexpression.index != inductionVariable_.index &&
                                  !getBuilder().indices.contains(subexpression.index);
            });
        return !startNeedsLoad && std::ranges::count_if(element.operands, isVaryingOperand) == 1 &&
                       computeLaneStride(*axis) == Polynomial(1)
                   ? std::optional(axis - element.operands.begin())
                   : std::nullopt;
    }

    /// `element` must have a transfer axis.
    std::string emitFirstLaneIndices(const Expression& element) {
        std::vector<Expression> subscripts = element.operands;
        for (Expression& subscript : subscripts)
            if (isVarying(subscript))
                subscript = (Polynomial(subscript) - Polynomial(inductionVariable_)).toExpression();
        return emitIndexList(subscripts);
    }

    std::string formatTransferAttributes(const Expression& element, std::size_t axis) const {
        std::vector<std::string> attributes;
        if (!mask_)
            attributes.emplace_back("in_bounds = [true]");
        std::vector<std::string> dimensions;
        while (dimensions.size() < element.operands.size())
            dimensions.push_back('d' + std::to_string(dimensions.size()));
        if (axis + 1 < dimensions.size())
            attributes.push_back(fmt::format("permutation_map = affine_map<({}) -> (d{})>",
                                             joinStrings(dimensions, ", "), axis));
        return (mask_ ? ", " + mask_->name : "") +
               (attributes.empty() ? "" : " {" + joinStrings(attributes, ", ") + '}');
    }

    /// The operands and types that a gather and a scatter share, with `vector` as the last of each.
    std::string emitGatherScatterOperands(const Expression& element, const std::string& vector,
                                          const std::string& vectorType) {
        Memref flatMemref = getBuilder().memrefs.at(element.index);
        if (flatMemref.flatType.empty())
            throw VectorizationError("the loop gathers from or scatters to a memref with a layout");
        const auto emitInt64 = [&](const Expression& operand) {
            return emitValue(operand, ScalarType::Int64);
        };
        MlirValue offset = emitInt64(element.operands.front());
        std::vector<long> axes{0};
        for (std::size_t axis = 1; axis < element.operands.size(); ++axis) {
            const std::string size = getBuilder().defineValue(fmt::format(
                "memref.dim {}, {} : {}", flatMemref.name,
                emitIndex(makeIntegerConstant(axes.emplace_back(axis))), flatMemref.type));
            const MlirValue rowSize{
                getBuilder().defineValue("arith.index_cast " + size + " : index to i64"),
                ScalarType::Int64};
            offset = emitOperation("arith.addi", {emitOperation("arith.muli", {offset, rowSize}),
                                                  emitInt64(element.operands[axis])});
        }
        if (axes.size() > 1) {
            const std::string type = flatMemref.flatType;
            flatMemref.name = getBuilder().defineValue(
                fmt::format("memref.collapse_shape {} [[{}]] : {} into {}", flatMemref.name,
                            joinStrings(axes, ", "), flatMemref.type, type));
            flatMemref.type = type;
        }
        offset = emitBroadcast(offset, laneLoop_.width);
        const MlirValue mask = mask_ ? *mask_ : emitBroadcast(emitBoolean(true), laneLoop_.width);
        return fmt::format("{}[{}] [{}], {}, {} : {}, {}, {}, {}", flatMemref.name,
                           emitIndex(makeIntegerConstant(0)), offset.name, mask.name, vector,
                           flatMemref.type, offset.formatType(), mask.formatType(), vectorType);
    }

    MlirValue emitLoad(const Expression& element) override {
        if (element.index == inductionVariable_.index) {
            std::vector<long> offsets;
            while (std::ssize(offsets) < laneLoop_.width)
                offsets.push_back(std::ssize(offsets));
            MlirValue laneOffsets{"", ScalarType::Int64, false, laneLoop_.width};
            laneOffsets.name = getBuilder().getConstant(fmt::format(
                "dense<[{}]> : {}", joinStrings(offsets, ", "), laneOffsets.formatType()));
            return laneOffsets;
        }
        loadedVariables_.insert(element.index);
        if (isPrivate(element) || !isVarying(element))
            return emitUniformLoad(element);
        if (const auto vector = getBuilder().values.find(element.index);
            vector != getBuilder().values.end())
            return vector->second;
        const Memref& memref = getBuilder().memrefs.at(element.index);
        MlirValue result{"", element.type, false, laneLoop_.width};
        const std::string type = formatElementType(memref, result);
        if (const std::optional<std::size_t> axis = findTransferAxis(element))
            result.name = getBuilder().defineValue(fmt::format(
                "vector.transfer_read {}[{}], {}{} : {}, {}", memref.name,
                emitFirstLaneIndices(element), castToElementType(memref, emitZero(element.type)),
                formatTransferAttributes(element, *axis), memref.type, type));
        else
            result.name = getBuilder().defineValue(
                fmt::format("vector.gather {} into {}",
                            emitGatherScatterOperands(
                                element,
                                castToElementType(
                                    memref, emitBroadcast(emitZero(element.type), laneLoop_.width)),
                                type),
                            type));
        return castFromElementType(memref, result);
    }

    MlirValue emitZero(ScalarType type) {
        return emitConstant(isFloating(type) ? makeFloatingConstant(0, type)
                                             : makeIntegerConstant(0, type));
    }

    /// Loads a lane-invariant `element`. Under a condition all lanes may be inactive, and then it
    /// may be out of bounds.
    MlirValue emitUniformLoad(const Expression& element) {
        ValueWriter scalarWriter(getBuilder());
        if (!isConditional_ || element.operands.empty())
            return scalarWriter.emitLoad(element);
        return ValueWriter::emitLazySelect(
            emitAnyLaneActive(), [&] { return scalarWriter.emitLoad(element); },
            [&] { return emitZero(element.type); });
    }

    MlirValue emitAnyLaneActive() {
        const MlirValue mask = mask_.value_or(MlirValue());
        return {getBuilder().defineValue(fmt::format("vector.reduction <or>, {} : {} into i1",
                                                     mask.name, mask.formatType())),
                ScalarType::Int32, true};
    }

    /// Runs `writeMaskedCode` with only those lanes active in which `condition` equals
    /// `conditionValue`.
    void writeUnderMask(const MlirValue& condition, bool conditionValue,
                        const std::function<void()>& writeMaskedCode) {
        MlirValue branchMask = conditionValue
                                   ? condition
                                   : emitOperation("arith.xori", {condition, emitBoolean(true)});
        // Unlike `andi`, a select does not propagate poison from inactive lanes.
        branchMask = mask_ ? emitSelect(*mask_, branchMask, emitBoolean(false))
                           : emitBroadcast(branchMask, laneLoop_.width);
        const auto savedState =
            std::pair(std::exchange(mask_, branchMask), std::exchange(isConditional_, true));
        writeMaskedCode();
        std::tie(mask_, isConditional_) = savedState;
    }

    MlirValue emitLazySelect(const MlirValue& condition, const LazyValue& thenValue,
                             const LazyValue& elseValue) override {
        MlirValue first;
        MlirValue second;
        writeUnderMask(condition, true, [&] { first = thenValue(); });
        writeUnderMask(condition, false, [&] { second = elseValue(); });
        return emitSelect(condition, first, second);
    }

    void onExternalCall(const std::string& name) override {
        throw VectorizationError("MLIR has no operation for " + name);
    }

    MlirValue guardDivisor(const MlirValue& value) override {
        return mask_ && (value.width > 0 || isConditional_)
                   ? emitSelect(*mask_, value, emitConstant(makeIntegerConstant(1, value.type)))
                   : value;
    }

    void writeStmts(const std::vector<Stmt>& stmts) {
        for (const Stmt& stmt : stmts) {
            if (stmt.kind == Stmt::Kind::Loop)
                throw VectorizationError("the loop contains another loop");
            if (stmt.kind == Stmt::Kind::Assign) {
                writeAssignment(stmt);
                continue;
            }
            const MlirValue condition = emitCondition(stmt.condition);
            writeUnderMask(condition, true, [&] { writeStmts(stmt.body); });
            if (!stmt.elseBody.empty())
                writeUnderMask(condition, false, [&] { writeStmts(stmt.elseBody); });
        }
    }

    void writeAssignment(const Stmt& stmt) {
        const Expression& target = stmt.target;
        if (!isVarying(target))
            return writeReduction(stmt);
        MlirValue value = emitValue(stmt.value, target.type);
        if (isPrivate(target)) {
            getBuilder().values[target.index] = value;
            return;
        }
        if (const auto vector = getBuilder().values.find(target.index);
            vector != getBuilder().values.end()) {
            vector->second = mask_ ? emitSelect(*mask_, value, vector->second)
                                   : emitBroadcast(value, laneLoop_.width);
            return;
        }
        if (std::ranges::none_of(target.operands, [&](const Expression& subscript) {
                return computeLaneStride(subscript).value_or(Polynomial()) != Polynomial();
            }))
            throw VectorizationError("two lanes may store to the same array element");
        const Memref& memref = getBuilder().memrefs.at(target.index);
        value = emitBroadcast(value, laneLoop_.width);
        const std::string storedName = castToElementType(memref, value);
        if (const std::optional<std::size_t> axis = findTransferAxis(target))
            getBuilder().addLine(fmt::format("vector.transfer_write {}, {}[{}]{} : {}, {}",
                                             storedName, memref.name, emitFirstLaneIndices(target),
                                             formatTransferAttributes(target, *axis),
                                             formatElementType(memref, value), memref.type));
        else
            getBuilder().addLine(
                "vector.scatter " +
                emitGatherScatterOperands(target, storedName, formatElementType(memref, value)));
    }

    void writeReduction(const Stmt& stmt) {
        const Expression& target = stmt.target;
        const std::optional<ReductionUpdate> reduction = matchReduction(stmt);
        if (!reduction)
            throw VectorizationError(
                "all lanes store to the same array element, and not as a simple reduction");
        reducedVariables_.insert(target.index);
        MlirValue terms = emitBroadcast(emitValue(reduction->term, target.type), laneLoop_.width);
        const bool isGuarded = isConditional_ && !target.operands.empty();
        if (isGuarded)
            getBuilder().addLine("scf.if " + emitAnyLaneActive().name + " {");
        ValueWriter scalarWriter(getBuilder());
        MlirValue accumulator = scalarWriter.emitLoad(target);
        const bool isIdempotent =
            reduction->kind != "add" && reduction->kind != "xor" && reduction->kind != "mul";
        const Expression identity = reduction->kind == "mul" || !isFloating(target.type)
                                        ? makeIntegerConstant(reduction->kind == "mul" ? 1 : 0)
                                        : makeFloatingConstant(-0.0, target.type);
        if (mask_)
            terms = emitSelect(*mask_, terms,
                               isIdempotent ? accumulator : emitValue(identity, target.type));
        accumulator.name = getBuilder().defineValue(
            fmt::format("vector.reduction <{}>, {}, {} : {} into {}", reduction->kind, terms.name,
                        accumulator.name, terms.formatType(), accumulator.formatType()));
        scalarWriter.emitStore(target, accumulator);
        if (isGuarded)
            getBuilder().addLine("}");
    }

    Expression inductionVariable_;
    const LaneLoop& laneLoop_;
    std::optional<MlirValue> mask_;
    bool isConditional_ = false; ///< If false, the first lane is active.
    std::set<std::size_t> loadedVariables_;
    std::set<std::size_t> reducedVariables_;
};

} // namespace

void writeLanes(FunctionBuilder& builder, const Stmt& loop, const LaneLoop& laneLoop,
                const std::optional<std::string>& activeLaneCount) {
    LaneWriter(builder, loop, laneLoop, activeLaneCount).writeBody(loop.body);
}

} // namespace lw
