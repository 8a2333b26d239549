#include "app/frontends/mlir/reference_call.h"

#include "app/frontends/common/reference_entry.h"
#include "app/frontends/mlir/ir.h"

#include <llvm/IR/InstIterator.h>

#include <bit>

namespace lw {
namespace {

/// The lanes of a vector type, or of a memref's vector elements, in units of scalars.
struct LaneLayout {
    explicit LaneLayout(mlir::Type type) {
        if (const auto memref = mlir::dyn_cast<mlir::MemRefType>(type))
            type = memref.getElementType();
        const auto vector = mlir::dyn_cast<mlir::VectorType>(type);
        if (!vector)
            return;
        if (vector.getElementType().isInteger(1))
            throw InputError("the lanes of " + printToString(type) +
                             " are bits, which have no address");
        sizes = vector.getShape().vec();
        strides.resize(sizes.size());
        // LLVM pads the innermost dimension to a power of two.
        for (std::size_t axis = sizes.size(); axis-- > 0;) {
            strides[axis] = scalarCount;
            scalarCount *= axis + 1 == sizes.size()
                               ? static_cast<long>(std::bit_ceil<unsigned long>(sizes[axis]))
                               : sizes[axis];
        }
    }

    std::vector<long> sizes;
    std::vector<long> strides;
    long scalarCount = 1;
};

class CallBuilder {
public:
    CallBuilder(llvm::Function& function, const Json& request)
        : function_(function), request_(request), entry_(*function.getParent(), request),
          builder_(entry_.getBuilder()) {}

    void emitCall(const CallSignature& signature) {
        for (const CallSignature::Argument& argument : signature.arguments)
            addArgument(argument);
        llvm::Value* results = entry_.emitTimedCall(function_, arguments_);
        for (unsigned index = 0; index < signature.resultTypes.size(); ++index)
            storeResult(request_.at("results").at(index), signature.resultTypes[index],
                        signature.resultTypes.size() == 1
                            ? results
                            : builder_.CreateExtractValue(results, index));
    }

private:
    using Values = std::vector<llvm::Value*>;

    /// The same elements in the kernel's array and in the function's memory.
    struct LayoutMapping {
        Values extents;
        StridedView modelView;
        Values functionStrides;
    };

    llvm::Value* getConstant(long value) { return builder_.getInt64(value); }
    llvm::Type* getNextType() const { return function_.getArg(arguments_.size())->getType(); }

    /// `sizes` and `strides` are a memref's; a vector or a scalar has none.
    LayoutMapping matchLayout(std::size_t array, mlir::Type type, Values sizes, Values strides) {
        if (entry_.getArray(array).elementType->getScalarSizeInBits() !=
            8 * getByteSize(getNumberType(type).scalar))
            throw InputError("the modelled type of " + entry_.getArray(array).name + " is not " +
                             printToString(type));
        const LaneLayout laneLayout(type);
        for (llvm::Value*& stride : strides)
            stride = builder_.CreateMul(stride, getConstant(laneLayout.scalarCount));
        for (const auto [size, stride] : llvm::zip(laneLayout.sizes, laneLayout.strides)) {
            sizes.push_back(getConstant(size));
            strides.push_back(getConstant(stride));
        }
        // Lifting may have split one dimension into rows, or merged rows into one dimension.
        Values memoryExtents = entry_.loadExtents(array);
        if (sizes.size() == 1 && memoryExtents.size() > 1)
            memoryExtents = {builder_.CreateMul(
                memoryExtents.front(), entry_.computeRowMajorStrides(memoryExtents).front())};
        else if (sizes.size() != memoryExtents.size())
            memoryExtents = sizes;
        const Values memoryStrides = entry_.computeRowMajorStrides(memoryExtents);

        const Json& description = request_.at("arrays").at(array);
        LayoutMapping result{sizes, {entry_.loadBasePointer(array), strides}, strides};
        for (std::size_t dimension = 0; dimension < sizes.size(); ++dimension) {
            const std::size_t axis = description.contains("axes")
                                         ? description["axes"].at(dimension).get<std::size_t>()
                                         : dimension;
            const long scale =
                dimension + 1 == sizes.size() ? description.value("innermost_scale", 1L) : 1;
            result.modelView.strides.at(axis) =
                builder_.CreateMul(memoryStrides[dimension], getConstant(scale));
            llvm::Value* availableExtent = builder_.CreateSDiv(
                builder_.CreateAdd(memoryExtents[dimension], getConstant(scale - 1)),
                getConstant(scale));
            result.extents[axis] =
                builder_.CreateBinaryIntrinsic(llvm::Intrinsic::smin, sizes[axis], availableExtent);
        }
        return result;
    }

    /// Dynamic strides are the smallest that lie outside the static ones, in row-major order.
    Values chooseStrides(llvm::ArrayRef<long> declaredStrides, const Values& sizes) {
        Values strides(sizes.size());
        const auto getSize = [&](std::size_t axis) {
            return builder_.CreateBinaryIntrinsic(llvm::Intrinsic::smax, sizes[axis],
                                                  getConstant(1));
        };
        llvm::Value* nextStride = getConstant(1);
        for (std::size_t axis = 0; axis < sizes.size(); ++axis)
            if (!mlir::ShapedType::isDynamic(declaredStrides[axis])) {
                strides[axis] = getConstant(declaredStrides[axis]);
                nextStride = builder_.CreateBinaryIntrinsic(
                    llvm::Intrinsic::smax, nextStride,
                    builder_.CreateMul(getSize(axis),
                                       getConstant(std::abs(declaredStrides[axis]))));
            }
        for (std::size_t axis = sizes.size(); axis-- > 0;)
            if (strides[axis] == nullptr)
                strides[axis] =
                    std::exchange(nextStride, builder_.CreateMul(nextStride, getSize(axis)));
        return strides;
    }

    void addDescriptor(llvm::Value* base, long offset, const Values& sizes, const Values& strides) {
        base = builder_.CreateAddrSpaceCast(base, getNextType());
        // The timed kernel has `restrict` pointers too.
        function_.addParamAttr(arguments_.size() + 1, llvm::Attribute::NoAlias);
        arguments_.insert(arguments_.end(), {llvm::Constant::getNullValue(base->getType()), base,
                                             getConstant(offset)});
        arguments_.append_range(sizes);
        arguments_.append_range(strides);
    }

    void addMemref(std::size_t array, mlir::MemRefType type) {
        llvm::SmallVector<long> declaredStrides;
        long offset = 0;
        if (type.getStridesAndOffset(declaredStrides, offset).failed())
            throw InputError("the layout of " + printToString(type) + " has no strides");
        offset = mlir::ShapedType::isDynamic(offset) ? 0 : offset;
        Values sizes;
        for (const long size : type.getShape())
            sizes.push_back(mlir::ShapedType::isDynamic(size)
                                ? entry_.loadParameter(parameterCount_++)
                                : getConstant(size));
        const Values strides = chooseStrides(declaredStrides, sizes);
        const LayoutMapping layout = matchLayout(array, type, sizes, strides);
        llvm::Value* base =
            entry_.bindStrides(array, layout.modelView, layout.extents, layout.functionStrides);
        addDescriptor(builder_.CreateGEP(entry_.getArray(array).elementType, base,
                                         getConstant(-offset * LaneLayout(type).scalarCount)),
                      offset, sizes, strides);
    }

    llvm::Value* allocateSlot(llvm::Type* type) {
        return llvm::IRBuilder<>(&builder_.GetInsertBlock()->getParent()->front().front())
            .CreateAlloca(type);
    }

    void addArgument(const CallSignature::Argument& argument) {
        if (argument.type.isIntOrIndex()) {
            arguments_.push_back(
                builder_.CreateTrunc(entry_.loadParameter(parameterCount_++), getNextType()));
            return;
        }
        const std::size_t array = argument.array ? *argument.array : arrayCount_++;
        if (argument.isRawBytes) {
            addDescriptor(entry_.loadBasePointer(array), 0, {getConstant(0)}, {getConstant(1)});
        } else if (const auto memref = mlir::dyn_cast<mlir::MemRefType>(argument.type)) {
            addMemref(array, memref);
        } else {
            const LayoutMapping layout = matchLayout(array, argument.type, {}, {});
            llvm::Value* slot = allocateSlot(getNextType());
            entry_.emitCopy(entry_.getArray(array).elementType, layout.extents, layout.modelView,
                            {slot, layout.functionStrides});
            arguments_.push_back(builder_.CreateLoad(getNextType(), slot));
        }
    }

    void storeResult(std::size_t array, mlir::Type type, llvm::Value* value) {
        llvm::Type* elementType = entry_.getArray(array).elementType;
        Values sizes;
        Values strides;
        llvm::Value* base = nullptr;
        if (const auto memref = mlir::dyn_cast<mlir::MemRefType>(type)) {
            // The descriptor is {allocated, aligned, offset, sizes, strides}.
            for (unsigned axis = 0; axis < memref.getRank(); ++axis) {
                sizes.push_back(builder_.CreateExtractValue(value, {3, axis}));
                strides.push_back(builder_.CreateExtractValue(value, {4, axis}));
            }
            base =
                builder_.CreateGEP(elementType, builder_.CreateExtractValue(value, 1),
                                   builder_.CreateMul(builder_.CreateExtractValue(value, 2),
                                                      getConstant(LaneLayout(type).scalarCount)));
        } else {
            value = type.isInteger(1) ? builder_.CreateZExt(value, elementType) : value;
            base = allocateSlot(value->getType());
            builder_.CreateStore(value, base);
        }
        const LayoutMapping layout = matchLayout(array, type, sizes, strides);
        entry_.emitCopy(elementType, layout.extents, {base, layout.functionStrides},
                        layout.modelView);
    }

    llvm::Function& function_;
    const Json& request_;
    ReferenceEntry entry_;
    llvm::IRBuilder<>& builder_;
    Values arguments_;
    std::size_t parameterCount_ = 0;
    std::size_t arrayCount_ = 0;
};

/// A failed `cf.assert` calls these, and the worker links neither.
void trapOnFailedAssertions(llvm::Module& module) {
    for (const char* name : {"puts", "abort"})
        if (llvm::Function* function = module.getFunction(name);
            function != nullptr && function->isDeclaration()) {
            llvm::IRBuilder<> builder(llvm::BasicBlock::Create(module.getContext(), "", function));
            builder.CreateIntrinsic(llvm::Intrinsic::trap, {});
            builder.CreateUnreachable();
        }
}

/// A load of an `i1` is undefined unless its byte is 0 or 1, which generated inputs are not.
/// It becomes a load of the lowest bit.
void loadBooleansAsBytes(llvm::Module& module) {
    for (llvm::Function& function : module)
        for (llvm::Instruction& instruction :
             llvm::make_early_inc_range(llvm::instructions(function)))
            if (auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction);
                load != nullptr && load->getType()->isIntegerTy(1)) {
                llvm::IRBuilder<> builder(load);
                load->replaceAllUsesWith(builder.CreateTrunc(
                    builder.CreateLoad(builder.getInt8Ty(), load->getPointerOperand()),
                    load->getType()));
                load->eraseFromParent();
            }
}

/// Bufferization frees nothing, and the function is timed many times in one process.
void freeAllocationsAfterRun(llvm::Module& module) {
    if (llvm::Function* mallocFunction = module.getFunction("malloc");
        mallocFunction != nullptr && mallocFunction->isDeclaration() &&
        module.getFunction("free") == nullptr) {
        mallocFunction->setName("loopwright_allocate");
        mallocFunction->setReturnDoesNotAlias();
    }
}

} // namespace

Json addReferenceCall(llvm::Function& function, const CallSignature& signature,
                      const Json& request) {
    retargetToHost(*function.getParent());
    trapOnFailedAssertions(*function.getParent());
    freeAllocationsAfterRun(*function.getParent());
    loadBooleansAsBytes(*function.getParent());
    CallBuilder(function, request).emitCall(signature);
    return printReferenceModule(*function.getParent());
}

} // namespace lw
