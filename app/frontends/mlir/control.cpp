// Loops and branches. Each value that they carry or yield is kept in a storage variable.
#include "app/frontends/mlir/translator.h"
#include "model/support/limits.h"

#include <utility>

namespace lw {
namespace {

mlir::Block& getBodyBlock(mlir::Operation& operation) {
    return operation.getRegion(0).front();
}

/// Lowering gives an induction variable the location of its source operation, and no name of its
/// own.
std::string getInductionVariableName(mlir::Operation& loop, unsigned position, std::size_t depth) {
    constexpr std::string_view letters = "ijklmpqrstuvw";
    const mlir::Value inductionVariable = getBodyBlock(loop).getArgument(position);
    const std::string name =
        inductionVariable.getLoc() == loop.getLoc() ? "" : getSourceName(inductionVariable);
    return name.empty() ? std::string(1, letters[(depth + position) % letters.size()]) : name;
}

} // namespace

const Translator::HandlerTable& Translator::getControlHandlers() {
    static const HandlerTable handlers{{"affine.for", &Translator::addAffineFor},
                                       {"affine.parallel", &Translator::addAffineParallel},
                                       {"affine.if", &Translator::addIf},
                                       {"scf.for", &Translator::addScfFor},
                                       {"scf.parallel", &Translator::addScfParallel},
                                       {"scf.forall", &Translator::addForall},
                                       {"scf.if", &Translator::addIf},
                                       {"scf.execute_region", &Translator::addScope},
                                       {"memref.alloca_scope", &Translator::addScope}};
    return handlers;
}

void Translator::addAffineFor(Operation& operation) {
    const auto buildBound = [&](const char* function, const char* mapAttributeName,
                                std::size_t groupIndex) {
        return buildMinMax(function,
                           applyAffineMap(getAffineMapAttribute(operation, mapAttributeName),
                                          getValues(getOperandGroup(operation, groupIndex))));
    };
    addLoopWithIterArgs(
        operation,
        {buildBound("max", "lowerBoundMap", 0), buildBound("min", "upperBoundMap", 1),
         getConstantStep(
             makeIndexConstant(operation.getAttrOfType<mlir::IntegerAttr>("step").getInt()))},
        getOperandGroup(operation, 2));
}

void Translator::addScfFor(Operation& operation) {
    constexpr std::size_t controlOperandCount = 3;
    if (operation.hasAttr("unsignedCmp"))
        throw InputError("scf.for with an unsigned comparison");
    const Indices controlValues =
        getValues(operation.getOperands().take_front(controlOperandCount));
    addLoopWithIterArgs(operation,
                        {controlValues[0], controlValues[1], getConstantStep(controlValues[2])},
                        operation.getOperands().drop_front(controlOperandCount));
}

void Translator::addLoopWithIterArgs(Operation& operation, const LoopRange& range,
                                     mlir::ValueRange initialValues) {
    mlir::Block& body = getBodyBlock(operation);
    const mlir::ValueRange iterArgs = body.getArguments().drop_front();
    const std::vector<std::size_t> storageVariables = addStorageVariables(iterArgs);
    storeToVariables(storageVariables, initialValues);
    LoopRange namedRange = range;
    namedRange.name = getInductionVariableName(operation, 0, loopDepth_);
    addLoops(namedRange, false, [&](const Indices& inductionVariables) {
        scalars_[body.getArgument(0)] = inductionVariables[0];
        defineFromVariables(iterArgs, storageVariables);
        addBlock(body);
        storeToVariables(storageVariables, body.back().getOperands());
    });
    defineFromVariables(operation.getResults(), storageVariables);
}

void Translator::addAffineParallel(Operation& operation) {
    static constexpr std::array reductionNames{
        "addf",     "addi",    "andi",  "assign", "maximumf", "maxnumf", "maxsi", "maxui",
        "minimumf", "minnumf", "minsi", "minui",  "mulf",     "muli",    "ori",   "xori"};
    std::vector<LoopRange> ranges;
    for (const long step : getIntegerArrayAttribute(operation, "steps"))
        ranges.emplace_back().step = getConstantStep(makeIndexConstant(step));
    mlir::OperandRange operands = operation.getOperands();
    for (const bool isLower : {true, false}) {
        const mlir::AffineMap map =
            getAffineMapAttribute(operation, isLower ? "lowerBoundsMap" : "upperBoundsMap");
        const Indices bounds =
            applyAffineMap(map, getValues(operands.take_front(map.getNumInputs())));
        operands = operands.drop_front(map.getNumInputs());
        llvm::ArrayRef<Expression> remainingBounds = bounds;
        auto range = ranges.begin();
        for (const long count : getIntegerArrayAttribute(
                 operation, isLower ? "lowerBoundsGroups" : "upperBoundsGroups")) {
            (isLower ? range->lowerBound : range->upperBound) =
                buildMinMax(isLower ? "max" : "min", remainingBounds.take_front(count));
            remainingBounds = remainingBounds.drop_front(count);
            ++range;
        }
    }
    const std::vector<std::size_t> storageVariables = addStorageVariables(operation.getResults());
    std::vector<ArithmeticOp> reductionOps;
    for (const long kind : getIntegerArrayAttribute(operation, "reductions")) {
        const mlir::Type type = operation.getResult(reductionOps.size()).getType();
        if (!type.isIntOrIndexOrFloat())
            throw InputError("affine.parallel that reduces vectors");
        const ArithmeticOp reductionOp{std::string("arith.") + reductionNames.at(kind),
                                       getNumberType(type), getNumberType(type)};
        emitAssignment(makeVariableReference(routine_, storageVariables[reductionOps.size()]),
                       getReductionIdentity(reductionOp.name, reductionOp.resultType));
        reductionOps.push_back(reductionOp);
    }
    addParallelLoops(operation, ranges, [&] {
        for (std::size_t index = 0; index < reductionOps.size(); ++index) {
            const Expression accumulator = makeVariableReference(routine_, storageVariables[index]);
            emitAssignment(
                accumulator,
                buildArithmeticExpression(
                    reductionOps[index],
                    {accumulator, getValue(getBodyBlock(operation).back().getOperand(index))}));
            stmts_.back().isReduction = true;
        }
    });
    defineFromVariables(operation.getResults(), storageVariables);
}

void Translator::addScfParallel(Operation& operation) {
    std::vector<LoopRange> ranges;
    for (const auto [lowerBound, upperBound, step] :
         llvm::zip(getOperandGroup(operation, 0), getOperandGroup(operation, 1),
                   getOperandGroup(operation, 2)))
        ranges.push_back(
            {getValue(lowerBound), getValue(upperBound), getConstantStep(getValue(step))});
    const std::vector<std::size_t> storageVariables = addStorageVariables(operation.getResults());
    storeToVariables(storageVariables, getOperandGroup(operation, 3));
    addParallelLoops(operation, ranges, [&] {
        Operation& reduceOperation = getBodyBlock(operation).back();
        for (std::size_t index = 0; index < storageVariables.size(); ++index) {
            mlir::Block& reductionBlock = reduceOperation.getRegion(index).front();
            defineFromVariables(reductionBlock.getArgument(0), {storageVariables[index]});
            defineValue(reductionBlock.getArgument(1),
                        [this, term = reduceOperation.getOperand(index)](const Indices& lane) {
                            return getValue(term, lane);
                        });
            addBlock(reductionBlock);
            storeToVariables({storageVariables[index]}, reductionBlock.back().getOperands());
            stmts_.back().isReduction = true;
        }
    });
    defineFromVariables(operation.getResults(), storageVariables);
}

void Translator::addForall(Operation& operation) {
    if (operation.getNumResults() > 0)
        throw InputError("scf.forall with results");
    const auto getMixedGroup = [&](const char* attributeName, std::size_t groupIndex) {
        return getMixedValues(getIntegerArrayAttribute(operation, attributeName),
                              getOperandGroup(operation, groupIndex));
    };
    std::vector<LoopRange> ranges;
    for (const auto [lowerBound, upperBound, step] :
         llvm::zip(getMixedGroup("staticLowerBound", 0), getMixedGroup("staticUpperBound", 1),
                   getMixedGroup("staticStep", 2)))
        ranges.push_back({lowerBound, upperBound, getConstantStep(step)});
    addParallelLoops(operation, ranges, [] {});
}

void Translator::addParallelLoops(Operation& operation, std::vector<LoopRange> ranges,
                                  const EmitCallback& emitReduction) {
    mlir::Block& body = getBodyBlock(operation);
    for (std::size_t index = 0; index < ranges.size(); ++index)
        ranges[index].name = getInductionVariableName(operation, index, loopDepth_);
    interface_["parallel"].push_back(sourceLocation_);
    addLoops(ranges, true, [&](const Indices& inductionVariables) {
        for (std::size_t index = 0; index < inductionVariables.size(); ++index)
            scalars_[body.getArgument(index)] = inductionVariables[index];
        addBlock(body);
        emitReduction();
    });
}

void Translator::addLoops(llvm::ArrayRef<LoopRange> ranges, bool isParallel,
                          const std::function<void(const Indices&)>& body) {
    const std::size_t firstLoad = deferredLoads_.size();
    const long startTime = ++currentTime_;
    addLoopNest(ranges, isParallel, body);
    checkDeferredLoads(firstLoad, startTime);
}

void Translator::addLoopNest(llvm::ArrayRef<LoopRange> ranges, bool isParallel,
                             const std::function<void(const Indices&)>& body,
                             Indices inductionVariables) {
    if (ranges.empty())
        return body(inductionVariables);
    if (loopDepth_ == limits::maxDimensions)
        throw InputError("loops that nest too deeply (the limit is " +
                         std::to_string(limits::maxDimensions) + ")");
    const LoopRange& range = ranges.front();
    const Expression inductionVariable = inductionVariables.emplace_back(makeVariableReference(
        routine_, *indexVariables_.insert(addVariable(range.name, ScalarType::Int64)).first));
    std::vector<std::size_t> outerPrivates = std::exchange(privateVariables_, {});
    ++loopDepth_;
    StmtList bodyStmts = collectStmts(
        [&] { addLoopNest(ranges.drop_front(), isParallel, body, inductionVariables); });
    --loopDepth_;
    Stmt& loop = stmts_.emplace_back(
        makeLoopStmt(inductionVariable, range.lowerBound,
                     makeBinary(inductionVariable, Operator::Less, range.upperBound), range.step,
                     std::move(bodyStmts), sourceLocation_));
    loop.isParallel = isParallel;
    loop.privateVariables = std::exchange(privateVariables_, std::move(outerPrivates));
}

void Translator::addIf(Operation& operation) {
    const Indices operands = getValues(operation.getOperands());
    const auto set = operation.getAttrOfType<mlir::IntegerSetAttr>("condition");
    const Expression condition =
        set ? buildSetCondition(set.getValue(), operands) : operands.front();
    const std::vector<std::size_t> storageVariables = addStorageVariables(operation.getResults());
    const auto translateBranch = [&](mlir::Region& region) {
        return collectStmts([&] {
            if (region.empty())
                return;
            addBlock(region.front());
            storeToVariables(storageVariables, region.front().back().getOperands());
        });
    };
    StmtList thenStmts = translateBranch(operation.getRegion(0));
    StmtList elseStmts = translateBranch(operation.getRegion(1));
    stmts_.push_back(
        makeBranchStmt(condition, std::move(thenStmts), std::move(elseStmts), sourceLocation_));
    defineFromVariables(operation.getResults(), storageVariables);
}

void Translator::addScope(Operation& operation) {
    if (!operation.getRegion(0).hasOneBlock())
        throw InputError("branches between blocks");
    addBlock(getBodyBlock(operation));
    for (const auto [result, value] :
         llvm::zip(operation.getResults(), getBodyBlock(operation).back().getOperands()))
        defineValue(result, [this, value](const Indices& lane) { return getValue(value, lane); });
}

std::vector<std::size_t> Translator::addStorageVariables(mlir::ValueRange values) {
    std::vector<std::size_t> storageVariables;
    for (const mlir::Value value : values) {
        if (mlir::isa<mlir::BaseMemRefType, mlir::TensorType>(value.getType()))
            throw InputError("a memref that a loop carries or a branch yields");
        storageVariables.push_back(addVariable(getSourceName(value),
                                               getNumberType(value.getType()).scalar,
                                               getVectorShape(value.getType())));
    }
    return storageVariables;
}

/// A parallel assignment: no value may read what another has just stored in its variable.
void Translator::storeToVariables(const std::vector<std::size_t>& storageVariables,
                                  mlir::ValueRange values) {
    std::vector<std::pair<Expression, Expression>> scalarAssignments;
    for (const auto [storageVariable, value] : llvm::zip(storageVariables, values))
        if (mlir::isa<mlir::VectorType>(value.getType()))
            emitStore(value, [this, storageVariable](const Indices& lane) {
                return LaneAccessInfo{makeVariableReference(routine_, storageVariable, lane)};
            });
        else
            scalarAssignments.emplace_back(makeVariableReference(routine_, storageVariable),
                                           bindToTemporary(getValue(value), ""));
    for (const auto& [target, value] : scalarAssignments)
        emitAssignment(target, value);
}

void Translator::defineFromVariables(mlir::ValueRange values,
                                     const std::vector<std::size_t>& storageVariables) {
    for (const auto [storageVariable, value] : llvm::zip(storageVariables, values))
        if (mlir::isa<mlir::VectorType>(value.getType()))
            emitLoad(value, [this, storageVariable](const Indices& lane) {
                return LaneAccessInfo{makeVariableReference(routine_, storageVariable, lane)};
            });
        else
            scalars_[value] = makeVariableReference(routine_, storageVariable);
}

long Translator::getConstantStep(const Expression& step) {
    const std::optional<long> stepValue = getConstantInteger(step);
    if (!stepValue)
        throw InputError("a loop whose step is not a constant");
    if (*stepValue <= 0 || *stepValue > limits::maxStepArgument)
        throw InputError("a loop with a step of " + std::to_string(*stepValue));
    return *stepValue;
}

} // namespace lw
