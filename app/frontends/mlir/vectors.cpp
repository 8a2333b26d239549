// Masks, and the operations that move values between the lanes of vectors.
#include "app/frontends/mlir/translator.h"

namespace lw {
namespace {

/// The operation of `arith` that a reduction's kind, such as `#vector.kind<add>`, stands for.
ArithmeticOp getReductionOp(mlir::Operation& reduction) {
    const NumberType type = getNumberType(reduction.getResult(0).getType());
    const std::string text = printToString(reduction.getAttr("kind"));
    std::string name = llvm::StringRef(text).split('<').second.drop_back().str();
    if (!name.starts_with("min") && !name.starts_with("max"))
        name += isFloating(type.scalar) ? 'f' : 'i';
    return {"arith." + name, type, type};
}

} // namespace

const Translator::HandlerTable& Translator::getVectorHandlers() {
    static const HandlerTable handlers{
        {"vector.create_mask", &Translator::addMask},
        {"vector.constant_mask", &Translator::addMask},
        {"vector.step", &Translator::addVectorStep},
        {"vector.broadcast", &Translator::addBroadcast},
        {"vector.transpose", &Translator::addVectorTranspose},
        {"vector.shape_cast", &Translator::addShapeCast},
        {"vector.extract", &Translator::addExtraction},
        {"vector.extract_strided_slice", &Translator::addStridedSlice},
        {"vector.insert", &Translator::addInsertion},
        {"vector.from_elements", &Translator::addFromElements},
        {"vector.contract", &Translator::addContraction},
        {"vector.reduction", &Translator::addReduction},
        {"vector.multi_reduction", &Translator::addReduction},
        {"vector.mask", &Translator::addMaskedReduction}};
    return handlers;
}

/// `getSourceLane` maps a lane of the result to a lane of the first operand.
void Translator::permuteLanes(Operation& operation,
                              const std::function<Indices(const Indices&)>& getSourceLane) {
    defineValue(operation.getResult(0),
                [this, getSourceLane, vector = operation.getOperand(0)](const Indices& lane) {
                    return getValue(vector, getSourceLane(lane));
                });
}

void Translator::addMask(Operation& operation) {
    const Indices maskSizes =
        operation.getNumOperands() > 0
            ? getValues(operation.getOperands())
            : getMixedValues(getIntegerArrayAttribute(operation, "mask_dim_sizes"), {});
    defineValue(operation.getResult(0), [maskSizes](Indices lane) {
        lane.resize(maskSizes.size(), makeIndexConstant(0));
        Expression conjunction = makeBinary(lane[0], Operator::Less, maskSizes[0]);
        for (std::size_t axis = 1; axis < maskSizes.size(); ++axis)
            conjunction = makeBinary(conjunction, Operator::LogicalAnd,
                                     makeBinary(lane[axis], Operator::Less, maskSizes[axis]));
        return conjunction;
    });
}

void Translator::addVectorStep(Operation& operation) {
    defineValue(operation.getResult(0), [](const Indices& lane) { return lane.front(); });
}

void Translator::addBroadcast(Operation& operation) {
    permuteLanes(operation,
                 [sizes = getVectorShape(operation.getOperand(0).getType())](const Indices& lane) {
                     Indices sourceLane = llvm::ArrayRef(lane).take_back(sizes.size());
                     for (std::size_t axis = 0; axis < sizes.size(); ++axis)
                         if (getConstantInteger(sizes[axis]) == 1)
                             sourceLane[axis] = makeIndexConstant(0);
                     return sourceLane;
                 });
}

void Translator::addVectorTranspose(Operation& operation) {
    permuteLanes(operation, [permutation = getIntegerArrayAttribute(operation, "permutation")](
                                const Indices& lane) {
        Indices sourceLane(lane.size());
        for (std::size_t axis = 0; axis < lane.size(); ++axis)
            sourceLane[permutation[axis]] = lane[axis];
        return sourceLane;
    });
}

void Translator::addShapeCast(Operation& operation) {
    permuteLanes(operation, [sourceShape = getVectorShape(operation.getOperand(0).getType()),
                             resultShape = getVectorShape(operation.getResult(0).getType())](
                                const Indices& lane) {
        return delinearizeIndex(linearizeIndices(lane, resultShape), sourceShape);
    });
}

void Translator::addExtraction(Operation& operation) {
    permuteLanes(operation, [position = getMixedValues(
                                 getIntegerArrayAttribute(operation, "static_position"),
                                 operation.getOperands().drop_front())](const Indices& lane) {
        Indices sourceLane = position;
        llvm::append_range(sourceLane, lane);
        return sourceLane;
    });
}

void Translator::addStridedSlice(Operation& operation) {
    permuteLanes(operation,
                 [offsets = getIntegerArrayAttribute(operation, "offsets")](Indices lane) {
                     for (std::size_t axis = 0; axis < offsets.size(); ++axis)
                         lane[axis] = buildSum(lane[axis], makeIndexConstant(offsets[axis]));
                     return lane;
                 });
}

void Translator::addInsertion(Operation& operation) {
    const Indices position = getMixedValues(getIntegerArrayAttribute(operation, "static_position"),
                                            operation.getOperands().drop_front(2));
    defineValue(operation.getResult(0), [this, &operation, position](const Indices& lane) {
        const Expression insertedValue =
            getValue(operation.getOperand(0), llvm::ArrayRef(lane).drop_front(position.size()));
        const Expression oldValue = getValue(operation.getOperand(1), lane);
        Expression value = insertedValue;
        for (std::size_t axis = 0; axis < position.size(); ++axis)
            value = makeSelect(makeBinary(lane[axis], Operator::Equal, position[axis]), value,
                               oldValue);
        return value;
    });
}

void Translator::addFromElements(Operation& operation) {
    const mlir::Value result = operation.getResult(0);
    defineValue(result, [elements = getValues(operation.getOperands()),
                         sizes = getVectorShape(result.getType())](const Indices& lane) {
        return buildSelectTree(elements, linearizeIndices(lane, sizes));
    });
}

void Translator::addContraction(Operation& operation) {
    const ArithmeticOp reductionOp = getReductionOp(operation);
    const ArithmeticOp productOp{isFloating(reductionOp.resultType.scalar) ? "arith.mulf"
                                                                           : "arith.muli",
                                 reductionOp.resultType, reductionOp.resultType};
    const auto maps = llvm::to_vector(operation.getAttrOfType<mlir::ArrayAttr>("indexing_maps")
                                          .getAsValueRange<mlir::AffineMapAttr>());
    Indices sizes(maps[0].getNumDims());
    for (const unsigned operandIndex : {0U, 1U}) {
        const mlir::Type type = operation.getOperand(operandIndex).getType();
        if (getNumberType(type).scalar != reductionOp.resultType.scalar)
            throw InputError("vector.contract that widens its operands");
        for (unsigned axis = 0; const Expression& size : getVectorShape(type))
            sizes[maps[operandIndex].getDimPosition(axis++)] = size;
    }
    const std::vector<std::size_t> storageVariables = addStorageVariables(operation.getResults());
    storeToVariables(storageVariables, operation.getOperand(2));
    forEachIndex(sizes, "lane", [&](const Indices& lane) {
        const auto getFactor = [&](unsigned operandIndex) {
            return getValue(operation.getOperand(operandIndex),
                            applyAffineMap(maps[operandIndex], lane));
        };
        const Expression accumulator =
            makeVariableReference(routine_, storageVariables[0], applyAffineMap(maps[2], lane));
        emitAssignment(
            accumulator,
            buildArithmeticExpression(
                reductionOp,
                {accumulator,
                 bindToTemporary(buildArithmeticExpression(productOp, {getFactor(0), getFactor(1)}),
                                 "")}));
    });
    defineFromVariables(operation.getResults(), storageVariables);
}

void Translator::addReduction(Operation& operation) {
    emitVectorReduction(operation, operation.getResult(0), nullptr);
}

/// Masks around transfers have been moved into them.
void Translator::addMaskedReduction(Operation& operation) {
    Operation& maskedOperation = operation.getRegion(0).front().front();
    if (getOperationName(maskedOperation) != "vector.reduction" &&
        getOperationName(maskedOperation) != "vector.multi_reduction")
        throw InputError("vector.mask around " + getOperationName(maskedOperation));
    emitVectorReduction(maskedOperation, operation.getResult(0), operation.getOperand(0));
}

/// Reduces in the order of the lanes.
void Translator::emitVectorReduction(Operation& reduction, mlir::Value result, mlir::Value mask) {
    const ArithmeticOp reductionOp = getReductionOp(reduction);
    const mlir::Value source = reduction.getOperand(0);
    const std::vector<long> reducedAxes =
        reduction.hasAttr("reduction_dims") ? getIntegerArrayAttribute(reduction, "reduction_dims")
                                            : std::vector{0L};
    const std::vector<std::size_t> storageVariables = addStorageVariables(result);
    if (reduction.getNumOperands() > 1)
        storeToVariables(storageVariables, reduction.getOperand(1));
    else
        emitAssignment(makeVariableReference(routine_, storageVariables[0]),
                       getReductionIdentity(reductionOp.name, reductionOp.resultType));
    forEachIndex(getVectorShape(source.getType()), "lane", [&](const Indices& lane) {
        Indices resultIndices;
        for (long axis = 0; axis < std::ssize(lane); ++axis)
            if (!llvm::is_contained(reducedAxes, axis))
                resultIndices.push_back(lane[axis]);
        const Expression accumulator =
            makeVariableReference(routine_, storageVariables[0], resultIndices);
        addGuardedStmts(mask ? Indices{getValue(mask, lane)} : Indices(), [&] {
            emitAssignment(accumulator, buildArithmeticExpression(
                                            reductionOp, {accumulator, getValue(source, lane)}));
        });
    });
    defineFromVariables(result, storageVariables);
}

} // namespace lw
