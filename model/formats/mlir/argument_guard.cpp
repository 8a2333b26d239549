#include "model/formats/mlir/argument_guard.h"

#include "model/polyhedral/isl_tools.h"

#include <fmt/core.h>

#include <algorithm>
#include <climits>

namespace lw {
namespace {

class DisjointnessTest {
public:
    explicit DisjointnessTest(FunctionBuilder& builder) : builder_(builder) {}

    std::optional<std::string> emitTest(const std::vector<GuardedMemref>& memrefs) {
        for (std::size_t index = 0; index < memrefs.size(); ++index) {
            const GuardedMemref& currentMemref = memrefs[index];
            if (currentMemref.isWritten && currentMemref.hasDynamicStrides)
                requireInjectiveStrides(getFootprint(currentMemref));
            for (std::size_t earlierIndex = 0; earlierIndex < index; ++earlierIndex)
                if (const GuardedMemref& earlierMemref = memrefs[earlierIndex];
                    (currentMemref.isWritten || earlierMemref.isWritten) &&
                    !(currentMemref.isGlobal && earlierMemref.isGlobal))
                    requireDisjointBytes(getFootprint(earlierMemref), currentMemref);
        }
        return condition_;
    }

private:
    struct Footprint {
        std::string begin; ///< Addresses.
        std::string end;
        std::vector<std::string> strides; ///< Absolute values. Empty for the identity layout.
        std::vector<std::string> extents; ///< For each axis, `(size - 1) * stride`.
    };

    std::string getConstant(std::size_t value) {
        return builder_.getConstant(fmt::format("{} : index", value));
    }

    std::string emitBinary(const char* operation, const std::string& left, const std::string& right,
                           const char* type = "index") {
        return builder_.defineValue(
            fmt::format("arith.{} {}, {} : {}", operation, left, right, type));
    }

    std::string emitAbsolute(const std::string& value) {
        return emitBinary("maxsi", value, emitBinary("subi", getConstant(0), value));
    }

    void requireEither(const std::string& first, const std::string& second) {
        const std::string disjunction = emitBinary("ori", first, second, "i1");
        condition_ = condition_ ? emitBinary("andi", *condition_, disjunction, "i1") : disjunction;
    }

    std::string emitDenseByteCount(const GuardedMemref& array) {
        std::string byteCount = getConstant(array.elementBytes);
        for (std::size_t axis = 0; axis < array.rank; ++axis)
            byteCount = emitBinary(
                "muli", byteCount,
                builder_.defineValue(fmt::format("memref.dim {}, {} : {}", array.memref.name,
                                                 getConstant(axis), array.memref.type)));
        return byteCount;
    }

    Footprint emitStridedFootprint(const GuardedMemref& array, const std::string& address) {
        const std::string metadata = builder_.makeUniqueName("metadata");
        std::string types = array.baseType;
        for (std::size_t count = 0; count < 1 + 2 * array.rank; ++count)
            types += ", index";
        builder_.addLine(fmt::format("{}:{} = memref.extract_strided_metadata {} : {} -> {}",
                                     metadata, 2 + 2 * array.rank, array.memref.name,
                                     array.memref.type, types));
        const auto getField = [&](std::size_t index) {
            return fmt::format("{}#{}", metadata, index);
        };
        Footprint footprint;
        std::string firstOffset = getField(1);
        std::string endOffset = emitBinary("addi", firstOffset, getConstant(1));
        for (std::size_t axis = 0; axis < array.rank; ++axis) {
            const std::string stride = getField(2 + array.rank + axis);
            const std::string extent =
                emitBinary("muli", emitBinary("subi", getField(2 + axis), getConstant(1)), stride);
            firstOffset =
                emitBinary("addi", firstOffset, emitBinary("minsi", extent, getConstant(0)));
            endOffset = emitBinary("addi", endOffset, emitBinary("maxsi", extent, getConstant(0)));
            footprint.strides.push_back(stride);
            footprint.extents.push_back(extent);
        }
        const auto emitAddress = [&](const std::string& offset) {
            return emitBinary("addi", address,
                              emitBinary("muli", offset, getConstant(array.elementBytes)));
        };
        footprint.begin = emitAddress(firstOffset);
        footprint.end = emitAddress(endOffset);
        return footprint;
    }

    const Footprint& getFootprint(const GuardedMemref& array) {
        const auto [entry, isNew] = footprints_.try_emplace(array.memref.name);
        if (!isNew)
            return entry->second;
        const std::string address = builder_.defineValue(
            fmt::format("memref.extract_aligned_pointer_as_index {} : {} -> index",
                        array.memref.name, array.memref.type),
            array.memref.name.substr(1) + "_address");
        const bool hasLayout = array.memref.flatType.empty();
        return entry->second =
                   hasLayout
                       ? emitStridedFootprint(array, address)
                       : Footprint{address, emitBinary("addi", address, emitDenseByteCount(array))};
    }

    void requireDisjointBytes(const Footprint& first, const GuardedMemref& array) {
        const Footprint& second = getFootprint(array);
        const std::string isBefore = emitBinary("cmpi ule,", first.end, second.begin);
        requireEither(isBefore, emitBinary("cmpi ule,", second.end, first.begin));
    }

    /// A sufficient condition: each stride exceeds the sum of the extents of the other axes whose
    /// strides are no larger.
    void requireInjectiveStrides(Footprint footprint) {
        for (std::vector<std::string>* values : {&footprint.strides, &footprint.extents})
            for (std::string& value : *values)
                value = emitAbsolute(value);
        const auto& [begin, end, strides, extents] = footprint;
        for (std::size_t axis = 0; axis < strides.size(); ++axis) {
            std::string innerExtent = getConstant(0);
            for (std::size_t otherAxis = 0; otherAxis < strides.size(); ++otherAxis)
                if (otherAxis != axis)
                    innerExtent =
                        emitBinary("addi", innerExtent,
                                   builder_.defineValue(fmt::format(
                                       "arith.select {}, {}, {} : index",
                                       emitBinary("cmpi ule,", strides[otherAxis], strides[axis]),
                                       extents[otherAxis], getConstant(0))));
            const std::string isOutside = emitBinary("cmpi ugt,", strides[axis], innerExtent);
            // An extent below its stride means an axis of one element, whose stride is irrelevant.
            requireEither(isOutside, emitBinary("cmpi ult,", extents[axis], strides[axis]));
        }
    }

    FunctionBuilder& builder_;
    std::map<std::string, Footprint> footprints_;
    std::optional<std::string> condition_;
};

isl::set boundParameter(const isl::set& values, std::size_t index, long lowerBound,
                        long upperBound) {
    return callIsl(
        isl_set_upper_bound_val,
        callIsl(isl_set_lower_bound_val, values, isl_dim_param, index, makeIslValue(lowerBound)),
        isl_dim_param, index, makeIslValue(upperBound));
}

} // namespace

std::optional<std::string> emitDisjointnessTest(FunctionBuilder& builder,
                                                const std::vector<GuardedMemref>& memrefs) {
    return DisjointnessTest(builder).emitTest(memrefs);
}

void addRangeAssumptions(Routine& routine, const Kernel& kernel, const std::vector<bool>& isWide) {
    const bool dependsOnRange = withBudget(analysisBudget, "checking the context", [&] {
        constexpr long maxSize = 1L << 48; // No address space holds a longer array.
        isl::set int32Range = (*kernel.context).space().universe_set();
        isl::set actualRange = int32Range;
        for (std::size_t index = 0; index < kernel.parameters.size(); ++index) {
            int32Range = boundParameter(int32Range, index, INT_MIN, INT_MAX);
            actualRange = index < isWide.size() && isWide[index]
                              ? boundParameter(actualRange, index, -maxSize, maxSize)
                              : boundParameter(actualRange, index, INT_MIN, INT_MAX);
        }
        return !(*kernel.context)
                    .gist(int32Range)
                    .intersect(actualRange)
                    .is_subset(*kernel.context);
    });
    for (std::size_t index = 0; dependsOnRange && index < isWide.size(); ++index) {
        if (!isWide[index] ||
            std::ranges::contains(kernel.products, index, &ParameterProduct::parameter))
            continue;
        const std::string& name = kernel.parameters.at(index);
        const std::size_t variable =
            std::ranges::find(routine.variables, name, &Variable::name) - routine.variables.begin();
        if (variable == routine.variables.size())
            routine.variables.push_back({name, ScalarType::Int64, {}, true});
        const Expression value = makeVariableReference(routine, variable);
        routine.assumptions.push_back(
            makeBinary(makeBinary(value, Operator::GreaterEqual,
                                  makeIntegerConstant(INT_MIN, ScalarType::Int64)),
                       Operator::LogicalAnd,
                       makeBinary(value, Operator::LessEqual,
                                  makeIntegerConstant(INT_MAX, ScalarType::Int64))));
    }
}

} // namespace lw
