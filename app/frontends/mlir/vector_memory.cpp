// Transfers, and the other loads and stores of vectors.
#include "app/frontends/mlir/translator.h"
#include "model/expression/polynomial.h"

#include <utility>

namespace lw {
namespace {

Expression buildConjunction(const std::vector<Expression>& conditions) {
    Expression conjunction = conditions.front();
    for (const Expression& condition : llvm::drop_begin(conditions))
        conjunction = makeBinary(conjunction, Operator::LogicalAnd, condition);
    return conjunction;
}

} // namespace

const Translator::HandlerTable& Translator::getVectorMemoryHandlers() {
    static const HandlerTable handlers{{"vector.transfer_read", &Translator::addTransfer},
                                       {"vector.transfer_write", &Translator::addTransfer},
                                       {"vector.load", &Translator::addVectorLoad},
                                       {"affine.vector_load", &Translator::addVectorLoad},
                                       {"vector.maskedload", &Translator::addVectorLoad},
                                       {"vector.gather", &Translator::addVectorLoad},
                                       {"vector.store", &Translator::addVectorStore},
                                       {"affine.vector_store", &Translator::addVectorStore},
                                       {"vector.maskedstore", &Translator::addVectorStore},
                                       {"vector.scatter", &Translator::addVectorStore}};
    return handlers;
}

void Translator::addTransfer(Operation& operation) {
    if (getOperationName(operation) == "vector.transfer_write")
        return emitStore(operation.getOperand(0), makeTransferAccess(operation, false));
    const std::size_t rank = getAffineMapAttribute(operation, "permutation_map").getNumResults();
    emitLoad(operation.getResult(0), makeTransferAccess(operation, true),
             [this, rank, padding = getOperandGroup(operation, 2).front()](const Indices& lane) {
                 return getValue(padding, llvm::ArrayRef(lane).drop_front(rank));
             });
}

Translator::LaneAccessFunction Translator::makeTransferAccess(Operation& operation, bool isRead) {
    const mlir::Value memref = operation.getOperand(isRead ? 0 : 1);
    const mlir::Type vectorType =
        (isRead ? operation.getResult(0) : operation.getOperand(0)).getType();
    const mlir::AffineMap map = getAffineMapAttribute(operation, "permutation_map");
    const mlir::Type elementType = mlir::cast<mlir::ShapedType>(memref.getType()).getElementType();
    const auto shape = mlir::cast<mlir::VectorType>(vectorType).getShape();
    if (const auto innerVectorType = mlir::dyn_cast<mlir::VectorType>(elementType);
        (innerVectorType ? innerVectorType.getElementType() : elementType) !=
            mlir::cast<mlir::VectorType>(vectorType).getElementType() ||
        (innerVectorType && innerVectorType.getShape() != shape.drop_front(map.getNumResults())))
        throw InputError("a transfer between " + printToString(memref.getType()) + " and " +
                         printToString(vectorType));
    return [this, map, view = getView(memref), mask = getOperandGroup(operation, 3),
            startIndices = getValues(getOperandGroup(operation, isRead ? 1 : 2)),
            inBounds = getIntegerArrayAttribute(operation, "in_bounds")](const Indices& lane) {
        LaneAccessInfo result;
        Indices indices = startIndices;
        std::map<unsigned, Expression>
            laneByAxis; // A mask has its dimensions in the memref's order.
        for (unsigned vectorAxis = 0; vectorAxis < map.getNumResults(); ++vectorAxis)
            if (const auto dimension =
                    mlir::dyn_cast<mlir::AffineDimExpr>(map.getResult(vectorAxis))) {
                const unsigned axis = dimension.getPosition();
                indices[axis] = buildSum(indices[axis], laneByAxis[axis] = lane[vectorAxis]);
                if (inBounds[vectorAxis] == 0)
                    result.conditions.push_back(
                        makeBinary(indices[axis], Operator::Less, view.sizes[axis]));
            }
        if (!mask.empty()) {
            Indices maskLane;
            llvm::append_range(maskLane, llvm::make_second_range(laneByAxis));
            maskLane.resize(getVectorShape(mask.front().getType()).size(), makeIndexConstant(0));
            result.conditions.push_back(getValue(mask.front(), maskLane));
        }
        result.element =
            buildElementAccess(view, indices, llvm::ArrayRef(lane).drop_front(map.getNumResults()));
        return result;
    };
}

/// The operands are: the memref, its indices, a gather's offsets, a mask, and one more vector.
Translator::LaneAccessFunction Translator::makeVectorAccess(Operation& operation,
                                                            unsigned memrefOperandIndex) {
    const std::string name = getOperationName(operation);
    const bool hasOffsets = name == "vector.gather" || name == "vector.scatter";
    const mlir::Value base = operation.getOperand(memrefOperandIndex);
    const MemRefView view = getView(base);
    const bool hasVectors =
        mlir::isa<mlir::VectorType>(mlir::cast<mlir::ShapedType>(base.getType()).getElementType());
    const auto getOperandFromEnd = [&](unsigned count) {
        return operation.getOperand(operation.getNumOperands() - count);
    };
    if (hasOffsets && view.sizes.size() != 1) // Its offsets may extend into other rows.
        throw InputError(name + " on a memref of several dimensions");
    return [this, view, hasVectors, name,
            startIndices = getAccessIndices(operation, memrefOperandIndex),
            offsets = hasOffsets ? getOperandFromEnd(3) : nullptr,
            mask = hasOffsets || name.starts_with("vector.masked") ? getOperandFromEnd(2)
                                                                   : nullptr](const Indices& lane) {
        if (hasVectors)
            return LaneAccessInfo{buildElementAccess(view, startIndices, lane)};
        const Indices laneOffsets =
            offsets ? Indices{makeCast(ScalarType::Int64, getValue(offsets, lane))} : lane;
        if (laneOffsets.size() > startIndices.size())
            throw InputError(name + " of a vector with more dimensions than its memref");
        Indices indices = startIndices;
        for (std::size_t axis = startIndices.size() - laneOffsets.size();
             const Expression& laneOffset : laneOffsets) {
            indices[axis] = buildSum(indices[axis], laneOffset);
            ++axis;
        }
        return LaneAccessInfo{buildElementAccess(view, indices),
                              mask ? Indices{getValue(mask, lane)} : Indices()};
    };
}

void Translator::addVectorLoad(Operation& operation) {
    emitLoad(operation.getResult(0), makeVectorAccess(operation, 0),
             [this, passThrough = operation.getOperands().back()](const Indices& lane) {
                 return getValue(passThrough, lane);
             });
}

void Translator::addVectorStore(Operation& operation) {
    const bool hasValueFirst = mlir::isa<mlir::VectorType>(operation.getOperand(0).getType());
    emitStore(hasValueFirst ? operation.getOperand(0) : operation.getOperands().back(),
              makeVectorAccess(operation, hasValueFirst ? 1 : 0),
              getOperationName(operation) == "vector.scatter");
}

/// `getFallback` supplies the lanes whose conditions are false.
void Translator::emitLoad(mlir::Value result, const LaneAccessFunction& getLaneAccess,
                          const LaneFunction& getFallback) {
    const bool isDeferred =
        mlir::isa<mlir::VectorType>(result.getType()) && !materializedVectors_.contains(result);
    const LaneFunction loadLane = [=, this, timestamp = ++currentTime_](const Indices& lane) {
        LaneAccessInfo laneAccess = getLaneAccess(lane);
        if (isDeferred) {
            deferredLoads_.push_back({result, laneAccess.element, timestamp});
            if (lastStoreTimes_[laneAccess.element.index] > timestamp)
                materializedVectors_.insert(result);
        }
        const Expression value =
            getNumberType(result.getType()).isBoolean
                ? makeBinary(laneAccess.element, Operator::BitAnd, makeIntegerConstant(1))
                : laneAccess.element;
        std::erase_if(laneAccess.conditions, [&](const auto& condition) {
            return activeConditions_.contains(getStructuralKey(condition));
        });
        return laneAccess.conditions.empty()
                   ? value
                   : makeCast(value.type, makeSelect(buildConjunction(laneAccess.conditions), value,
                                                     getFallback(lane)));
    };
    if (!materializedVectors_.contains(result))
        return defineValue(result, loadLane);
    const Indices sizes = getVectorShape(result.getType());
    const std::size_t storageVariable = addStorageVariables(result).front();
    forEachIndex(sizes, "lane", [&](const Indices& lane) {
        emitAssignment(makeVariableReference(routine_, storageVariable, lane), loadLane(lane));
    });
    defineValue(result, [this, storageVariable](const Indices& lane) {
        return makeVariableReference(routine_, storageVariable, lane);
    });
}

void Translator::emitStore(mlir::Value value, const LaneAccessFunction& getLaneAccess,
                           bool lanesMayAlias) {
    forEachIndex(getVectorShape(value.getType()), "lane", [&](const Indices& lane) {
        const std::size_t firstLoad = deferredLoads_.size();
        const LaneAccessInfo laneAccess = getLaneAccess(lane);
        addGuardedStmts(laneAccess.conditions,
                        [&] { emitAssignment(laneAccess.element, getValue(value, lane)); });
        // A lane may load the element that it stores, but none that an earlier lane has stored.
        for (const DeferredLoad& deferredLoad : llvm::drop_begin(deferredLoads_, firstLoad))
            if (deferredLoad.element.index == laneAccess.element.index &&
                (lanesMayAlias ||
                 getStructuralKey(deferredLoad.element) != getStructuralKey(laneAccess.element)))
                materializedVectors_.insert(deferredLoad.vector);
    });
    laneCache_.clear();
}

void Translator::addGuardedStmts(const std::vector<Expression>& conditions,
                                 const EmitCallback& emitBody) {
    if (conditions.empty())
        return emitBody();
    for (const Expression& condition : conditions)
        activeConditions_.insert(getStructuralKey(condition));
    StmtList guardedStmts = collectStmts(emitBody);
    stmts_.push_back(
        makeBranchStmt(buildConjunction(conditions), std::move(guardedStmts), {}, sourceLocation_));
    activeConditions_.clear();
}

/// A load that is deferred into a loop would see the stores of earlier iterations.
void Translator::checkDeferredLoads(std::size_t firstLoad, long loopStartTime) {
    for (const DeferredLoad& deferredLoad : llvm::drop_begin(deferredLoads_, firstLoad))
        if (deferredLoad.timestamp < loopStartTime &&
            lastStoreTimes_[deferredLoad.element.index] > deferredLoad.timestamp)
            materializedVectors_.insert(deferredLoad.vector);
}

} // namespace lw
