// Memrefs, the views of them, and their loads and stores.
#include "app/frontends/mlir/translator.h"

#include <utility>

namespace lw {
namespace {

mlir::MemRefType getMemRefType(mlir::Value memref) {
    const auto type = mlir::dyn_cast<mlir::MemRefType>(memref.getType());
    if (!type)
        throw InputError("the type " + printToString(memref.getType()));
    return type;
}

} // namespace

const Translator::HandlerTable& Translator::getMemoryHandlers() {
    static const HandlerTable handlers{{"memref.alloc", &Translator::addAllocation},
                                       {"memref.alloca", &Translator::addAllocation},
                                       {"memref.get_global", &Translator::addGlobal},
                                       {"memref.load", &Translator::addLoad},
                                       {"affine.load", &Translator::addLoad},
                                       {"memref.store", &Translator::addStore},
                                       {"affine.store", &Translator::addStore},
                                       {"memref.copy", &Translator::addCopy},
                                       {"memref.dim", &Translator::addDim},
                                       {"memref.cast", &Translator::addAlias},
                                       {"memref.assume_alignment", &Translator::addAlias},
                                       {"memref.distinct_objects", &Translator::addAlias},
                                       {"memref.view", &Translator::addByteView},
                                       {"memref.dealloc", &Translator::addAlias},
                                       {"memref.prefetch", &Translator::addAlias},
                                       {"affine.prefetch", &Translator::addAlias},
                                       {"memref.subview", &Translator::addSubview},
                                       {"memref.expand_shape", &Translator::addReshape},
                                       {"memref.collapse_shape", &Translator::addReshape},
                                       {"memref.transpose", &Translator::addTranspose},
                                       {"vector.type_cast", &Translator::addTypeCast}};
    return handlers;
}

Translator::MemRefView Translator::addArray(const std::string& name, mlir::Type type,
                                            const Indices& sizes) {
    Indices allSizes = sizes;
    llvm::append_range(allSizes,
                       getVectorShape(mlir::cast<mlir::ShapedType>(type).getElementType()));
    return {addVariable(name.empty() ? "buffer" : name, getNumberType(type).scalar, allSizes),
            sizes, std::identity(), true};
}

const Translator::MemRefView& Translator::getView(mlir::Value memref) const {
    const auto it = views_.find(memref.getAsOpaquePointer());
    if (it == views_.end())
        throw InputError("the type " + printToString(memref.getType()));
    return it->second;
}

Expression Translator::buildElementAccess(const MemRefView& view, const Indices& indices,
                                          const Indices& lane) const {
    if (const auto splat = splats_.find(view.variable); splat != splats_.end())
        return splat->second;
    Indices subscripts = view.mapIndices(indices);
    llvm::append_range(subscripts, lane);
    return makeVariableReference(routine_, view.variable, std::move(subscripts));
}

void Translator::addAllocation(Operation& operation) {
    const mlir::Value result = operation.getResult(0);
    requireInjectiveLayout(getMemRefType(result));
    views_[result.getAsOpaquePointer()] = addArray(
        getSourceName(result), result.getType(),
        getMixedValues(getMemRefType(result).getShape().vec(), getOperandGroup(operation, 0)));
}

/// A mutable global or a large constant becomes an extra argument.
void Translator::addGlobal(Operation& operation) {
    const mlir::Value result = operation.getResult(0);
    const auto symbol = operation.getAttrOfType<mlir::FlatSymbolRefAttr>("name");
    Operation* global = symbolTables_.lookupNearestSymbolFrom(&operation, symbol);
    if (!globals_.contains(global)) {
        // It is private to no loop.
        std::vector<std::size_t> outerPrivates = std::exchange(privateVariables_, {});
        const std::string valueName = getSourceName(result);
        const MemRefView view = globals_[global] =
            addArray(global->hasAttr(declaredInFileAttribute) ? symbol.getValue().str()
                     : valueName.empty()                      ? "constant"
                                                              : valueName,
                     result.getType(), getMixedValues(getMemRefType(result).getShape().vec(), {}));
        if (const auto elements = global->getAttrOfType<mlir::DenseElementsAttr>("initial_value");
            elements && global->hasAttr("constant") &&
            (elements.isSplat() || elements.size() <= maxInlineElementCount))
            initializeConstantGlobal(view, elements);
        else
            addGlobalPort(view.variable, *global, result.getType());
        privateVariables_ = std::move(outerPrivates);
    }
    views_[result.getAsOpaquePointer()] = globals_[global];
}

/// The initialization is placed before all other statements of the routine.
void Translator::initializeConstantGlobal(const MemRefView& globalView,
                                          mlir::DenseElementsAttr elements) {
    if (elements.isSplat()) {
        splats_[globalView.variable] = buildConstantLookup(elements, {});
        return;
    }
    llvm::append_range(routine_.body, collectStmts([&] {
                           forEachIndex(globalView.sizes, "c", [&](const Indices& indices) {
                               emitAssignment(buildElementAccess(globalView, indices),
                                              buildConstantLookup(elements, indices));
                           });
                       }));
}

/// For a load or a store whose indices follow operand `memrefOperandIndex`.
Indices Translator::getAccessIndices(Operation& operation, unsigned memrefOperandIndex) {
    const mlir::OperandRange indexOperands =
        operation.getOperands().drop_front(memrefOperandIndex + 1);
    return getOperationName(operation).starts_with("affine.")
               ? applyAffineMap(getAffineMapAttribute(operation, "map"), getValues(indexOperands))
               : getValues(indexOperands.take_front(
                     getMemRefType(operation.getOperand(memrefOperandIndex)).getRank()));
}

void Translator::addLoad(Operation& operation) {
    emitLoad(operation.getResult(0),
             [this, view = getView(operation.getOperand(0)),
              indices = getAccessIndices(operation, 0)](const Indices& lane) {
                 return LaneAccessInfo{buildElementAccess(view, indices, lane)};
             });
}

void Translator::addStore(Operation& operation) {
    const Indices indices = getAccessIndices(operation, 1);
    emitStore(operation.getOperand(0), [&](const Indices& lane) {
        return LaneAccessInfo{buildElementAccess(getView(operation.getOperand(1)), indices, lane)};
    });
}

void Translator::addCopy(Operation& operation) {
    emitCopy(getView(operation.getOperand(0)), getView(operation.getOperand(1)),
             getMemRefType(operation.getOperand(0)).getElementType());
}

void Translator::emitCopy(const MemRefView& sourceView, const MemRefView& targetView,
                          mlir::Type elementType) {
    forEachIndex(sourceView.sizes, "c", [&](const Indices& indices) {
        forEachIndex(getVectorShape(elementType), "lane", [&](const Indices& lane) {
            emitAssignment(buildElementAccess(targetView, indices, lane),
                           buildElementAccess(sourceView, indices, lane));
        });
    });
}

void Translator::forEachIndex(const Indices& sizes, const std::string& name,
                              const std::function<void(const Indices&)>& body) {
    std::vector<LoopRange> ranges;
    for (const Expression& size : sizes)
        if (getConstantInteger(size) != 1)
            ranges.push_back({makeIndexConstant(0), size, 1, name + std::to_string(ranges.size())});
    if (ranges.size() == 1)
        ranges.front().name = name;
    addLoopNest(ranges, false, [&](const Indices& inductionVariables) {
        Indices indices;
        for (auto nextVariable = inductionVariables.begin(); const Expression& size : sizes)
            indices.push_back(getConstantInteger(size) == 1 ? makeIndexConstant(0)
                                                            : *nextVariable++);
        body(indices);
    });
}

void Translator::addDim(Operation& operation) {
    const Indices& sizes = getView(operation.getOperand(0)).sizes;
    const long axis = getConstantInteger(getValue(operation.getOperand(1))).value_or(-1);
    if (axis < 0 || axis >= std::ssize(sizes))
        throw InputError("memref.dim of a dimension that is not a constant within the rank");
    scalars_[operation.getResult(0)] = sizes[axis];
}

/// For an operation that changes no element, and returns at most the same memrefs.
void Translator::addAlias(Operation& operation) {
    for (const mlir::OpResult result : operation.getResults()) {
        const MemRefView& view = views_[result.getAsOpaquePointer()] =
            getView(operation.getOperand(result.getResultNumber()));
        if (const auto type = mlir::dyn_cast<mlir::MemRefType>(result.getType());
            type && type.getRank() != std::ssize(view.sizes))
            throw InputError("a cast to another rank");
    }
}

/// The only view of a new buffer is like an allocation of the view's type.
void Translator::addByteView(Operation& operation) {
    Operation* allocation = operation.getOperand(0).getDefiningOp();
    if (allocation == nullptr || !getOperationName(*allocation).starts_with("memref.alloc") ||
        allocation->getBlock() != operation.getBlock() ||
        !llvm::all_of(allocation->getUsers(), [&](Operation* user) {
            return user == &operation || getOperationName(*user) == "memref.dealloc";
        }))
        throw InputError("memref.view of bytes that other code may access");
    const mlir::Value result = operation.getResult(0);
    views_[result.getAsOpaquePointer()] =
        addArray(getSourceName(result), result.getType(),
                 getMixedValues(getMemRefType(result).getShape().vec(),
                                operation.getOperands().drop_front(2)));
}

void Translator::addSubview(Operation& operation) {
    const auto getMixedGroup = [&](const char* attributeName, std::size_t groupIndex) {
        return getMixedValues(getIntegerArrayAttribute(operation, attributeName),
                              getOperandGroup(operation, groupIndex));
    };
    const MemRefView source = getView(operation.getOperand(0));
    const Indices sizes = getMixedGroup("static_sizes", 2);
    const Indices strides = getMixedGroup("static_strides", 3);
    if (std::ranges::any_of(strides,
                            [](const auto& stride) { return getConstantInteger(stride) == 0; }))
        throw InputError("memref.subview with a stride of 0");
    // Dimensions of size 1 may be dropped. Which of them does not matter, since their index is 0.
    const llvm::ArrayRef<long> shape = getMemRefType(operation.getResult(0)).getShape();
    const std::vector<long> staticSizes = getIntegerArrayAttribute(operation, "static_sizes");
    std::vector<std::size_t> keptAxes;
    MemRefView view{source.variable};
    for (std::size_t axis = 0; axis < sizes.size() && keptAxes.size() < shape.size(); ++axis)
        if (staticSizes[axis] != 1 || shape[keptAxes.size()] == 1) {
            keptAxes.push_back(axis);
            view.sizes.push_back(sizes[axis]);
        }
    view.mapIndices = [=, offsets = getMixedGroup("static_offsets", 1)](const Indices& indices) {
        Indices sourceIndices = offsets;
        for (std::size_t viewAxis = 0; const std::size_t axis : keptAxes)
            sourceIndices[axis] =
                buildSum(sourceIndices[axis], buildProduct(indices[viewAxis++], strides[axis]));
        return source.mapIndices(sourceIndices);
    };
    views_[operation.getResult(0).getAsOpaquePointer()] = std::move(view);
}

void Translator::addReshape(Operation& operation) {
    const MemRefView source = getView(operation.getOperand(0));
    const bool isExpansion = getOperationName(operation) == "memref.expand_shape";
    const Indices expandedSizes =
        isExpansion ? getMixedValues(getIntegerArrayAttribute(operation, "static_output_shape"),
                                     operation.getOperands().drop_front())
                    : source.sizes;
    std::vector<Indices> groups; // The sizes that make up each dimension of the lower rank.
    auto nextSize = expandedSizes.begin();
    for (const mlir::Attribute group : operation.getAttrOfType<mlir::ArrayAttr>("reassociation")) {
        groups.emplace_back(nextSize, nextSize + std::ssize(mlir::cast<mlir::ArrayAttr>(group)));
        nextSize += std::ssize(groups.back());
    }
    MemRefView view{source.variable, isExpansion ? expandedSizes : Indices()};
    for (std::size_t axis = 0; !isExpansion && axis < groups.size(); ++axis)
        view.sizes.push_back(std::accumulate(groups[axis].begin(), groups[axis].end(),
                                             makeIndexConstant(1), buildProduct));
    view.mapIndices = [=](llvm::ArrayRef<Expression> indices) {
        Indices sourceIndices;
        for (const Indices& group : groups) {
            if (isExpansion)
                sourceIndices.push_back(linearizeIndices(indices.take_front(group.size()), group));
            else
                llvm::append_range(sourceIndices, delinearizeIndex(indices.front(), group));
            indices = indices.drop_front(isExpansion ? group.size() : 1);
        }
        sourceIndices.resize(source.sizes.size(), makeIndexConstant(0));
        return source.mapIndices(sourceIndices);
    };
    views_[operation.getResult(0).getAsOpaquePointer()] = std::move(view);
}

void Translator::addTranspose(Operation& operation) {
    const MemRefView source = getView(operation.getOperand(0));
    const mlir::AffineMap permutation = getAffineMapAttribute(operation, "permutation");
    views_[operation.getResult(0).getAsOpaquePointer()] = {
        source.variable, applyAffineMap(permutation, source.sizes), [=](const Indices& indices) {
            return source.mapIndices(
                applyAffineMap(mlir::inversePermutation(permutation), indices));
        }};
}

/// The memref becomes one vector, whose lanes are then the variable's subscripts.
void Translator::addTypeCast(Operation& operation) {
    const MemRefView source = getView(operation.getOperand(0));
    if (!source.coversVariable)
        throw InputError("vector.type_cast of a view");
    views_[operation.getResult(0).getAsOpaquePointer()] = {source.variable, {}, std::identity()};
}

} // namespace lw
