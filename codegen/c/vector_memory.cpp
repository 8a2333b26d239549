#include "codegen/c/vector_memory.h"

#include "codegen/c/vector_prelude.h"
#include "model/polyhedral/isl_tools.h"

#include <fmt/core.h>

#include <algorithm>

namespace lw {
namespace {

bool isInRegisters(const CallSite& site, std::size_t referenceIndex) {
    return site.getBuffer(referenceIndex).kind == TaskBuffer::Kind::Registers;
}

/// The address of the lowest element or, for a register, the register. That element need not exist
/// if the access `isMasked`, so the address is then computed as an integer.
CText formatVectorAddress(const CallSite& site, const VectorBlock& block,
                          std::size_t referenceIndex, bool isMasked) {
    std::vector<LinearIndex> subscripts = site.evaluateSubscripts(referenceIndex);
    if (isInRegisters(site, referenceIndex)) {
        subscripts.pop_back();
        return {site.formatElement(referenceIndex, subscripts)};
    }
    LinearIndex& lastSubscript = subscripts.back();
    lastSubscript = lastSubscript.evaluateAtLane(
        lastSubscript.getLaneStride() == 1 ? 0 : site.getTask().laneCounts.back() - 1);
    if (!isMasked)
        return {'&' + site.formatElement(referenceIndex, subscripts)};
    std::optional<CText> byteOffset;
    for (std::string element = site.getBufferName(referenceIndex);
         const LinearIndex& subscript : subscripts) {
        element.insert(0, "*");
        const CText term = formatInfix(subscript.toCText(), Operator::Multiply,
                                       {"sizeof " + element, Precedence::Unary});
        if (subscript.getConstant() != 0)
            byteOffset = byteOffset ? formatInfix(*byteOffset, Operator::Add, term) : term;
    }
    return block.formatOperation(
        "address", site.getBuffer(referenceIndex).type,
        {CText{site.getBufferName(referenceIndex)}, byteOffset.value_or(CText{"0"})});
}

CText permuteToMemoryOrder(const CallSite& site, const VectorBlock& block,
                           std::size_t referenceIndex, ScalarType type, const CText& vector) {
    return classifyLaneAccess(site, referenceIndex) == LaneAccessPattern::Reversed
               ? block.formatOperation("reverse", type, {vector})
               : vector;
}

/// The stride in elements between adjacent lanes, if it is small enough for an interleaved load.
std::optional<long> findInterleaveStride(const CallSite& site, std::size_t referenceIndex) {
    if (site.getBuffer(referenceIndex).kind != TaskBuffer::Kind::Argument)
        return std::nullopt;
    const Array& array =
        site.getKernel().arrays[site.getTask().references[referenceIndex].bufferIndex];
    const std::vector<LinearIndex> subscripts = site.evaluateSubscripts(referenceIndex);
    long stride = 0;
    for (std::size_t dimension = 0; dimension < subscripts.size(); ++dimension) {
        const std::optional<long> subscriptStride = subscripts[dimension].getLaneStride();
        const std::optional<Affine>& size = array.sizes[dimension];
        if (!subscriptStride || (stride != 0 && !(size && (**size).is_cst())))
            return std::nullopt;
        stride = (stride == 0 ? 0 : stride * toLong((**size).constant_val())) + *subscriptStride;
        if (std::abs(stride) > maxInterleaveStride)
            return std::nullopt;
    }
    return stride >= 2 ? std::optional(stride) : std::nullopt;
}

CText emitInterleavedLoad(CallSite& site, VectorBlock& block, std::size_t referenceIndex,
                          long stride) {
    const ScalarType type = site.getBuffer(referenceIndex).type;
    std::vector<LinearIndex> firstLaneSubscripts = site.evaluateSubscripts(referenceIndex);
    for (LinearIndex& subscript : firstLaneSubscripts)
        subscript = subscript.evaluateAtLane(0);
    const std::string operationName = fmt::format(
        "{}{}", site.mayReadGaps(referenceIndex) ? "deinterleave" : "load_every", stride);
    return block.getOrCreateVectorTemporary(
        type,
        block.formatOperation(operationName, type,
                              {{'&' + site.formatElement(referenceIndex, firstLaneSubscripts)}}));
}

CText formatVectorLoad(const CallSite& site, VectorBlock& block, std::size_t referenceIndex,
                       const Mask& mask) {
    const ScalarType type = site.getBuffer(referenceIndex).type;
    if (classifyLaneAccess(site, referenceIndex) == LaneAccessPattern::Uniform)
        return block.evaluateIfActive(
            {site.formatElement(referenceIndex, site.evaluateSubscripts(referenceIndex))}, mask);
    const CText address = formatVectorAddress(site, block, referenceIndex, !mask.isAllActive());
    return permuteToMemoryOrder(
        site, block, referenceIndex, type,
        mask.isAllActive()
            ? block.formatOperation("load", type, {address})
            : block.formatOperation("load_if", type,
                                    {permuteToMemoryOrder(site, block, referenceIndex, maskType,
                                                          block.materializeMask(mask)),
                                     address}));
}

} // namespace

LaneAccessPattern classifyLaneAccess(const CallSite& site, std::size_t referenceIndex) {
    const std::vector<LinearIndex> subscripts = site.evaluateSubscripts(referenceIndex);
    const auto varyingSubscript = std::ranges::find_if(
        subscripts, [](const LinearIndex& subscript) { return subscript.getLaneStride() != 0; });
    if (varyingSubscript == subscripts.end())
        return LaneAccessPattern::Uniform;
    if (varyingSubscript + 1 == subscripts.end() && varyingSubscript->getLaneStride() == 1)
        return LaneAccessPattern::Contiguous;
    return varyingSubscript + 1 == subscripts.end() && varyingSubscript->getLaneStride() == -1
               ? LaneAccessPattern::Reversed
               : LaneAccessPattern::Scattered;
}

bool isLoadedAsScalar(const CallSite& site, std::size_t referenceIndex) {
    return classifyLaneAccess(site, referenceIndex) == LaneAccessPattern::Uniform &&
           !site.getGuard(referenceIndex);
}

CText emitVectorLoad(CallSite& site, VectorBlock& block, std::size_t referenceIndex,
                     const Mask& branchMask) {
    const ScalarType type = site.getBuffer(referenceIndex).type;
    const LaneAccessPattern pattern = classifyLaneAccess(site, referenceIndex);
    const CText element{
        site.formatElement(referenceIndex, site.evaluateSubscripts(referenceIndex))};
    if (isInRegisters(site, referenceIndex) && !site.getGuard(referenceIndex))
        return pattern == LaneAccessPattern::Uniform
                   ? element
                   : formatVectorAddress(site, block, referenceIndex, false);
    const Mask inBoundsMask = block.buildMask(site.getMaskCondition(referenceIndex));
    // A data-dependent condition is meaningless in an inactive lane, which `inBoundsMask` may
    // include.
    const Mask activeMask =
        branchMask.isAllActive() || site.getGuard(referenceIndex)
            ? intersectMasks(inBoundsMask, branchMask)
            : intersectMasks(block.buildMask(site.getActiveCondition()), branchMask);
    if (pattern == LaneAccessPattern::Scattered && activeMask.isAllActive())
        if (const std::optional<long> stride = findInterleaveStride(site, referenceIndex))
            return emitInterleavedLoad(site, block, referenceIndex, *stride);
    if (pattern == LaneAccessPattern::Scattered || isInRegisters(site, referenceIndex) ||
        (pattern == LaneAccessPattern::Uniform && site.getGuard(referenceIndex)))
        return block.buildVectorByLane(type, element, activeMask);

    // A value that was already loaded outside the branch, or cannot be out of bounds, needs no
    // branch mask.
    const std::string typeName = pattern == LaneAccessPattern::Uniform
                                     ? std::string(getCTypeName(type))
                                     : block.getTypeName(type);
    if (site.evaluateSubscripts(referenceIndex).empty())
        return block.getOrCreateTemporary(typeName, element);
    if (std::optional<CText> previousLoad = block.findTemporary(
            typeName, formatVectorLoad(site, block, referenceIndex, inBoundsMask)))
        return std::move(*previousLoad);
    return block.getOrCreateTemporary(typeName,
                                      formatVectorLoad(site, block, referenceIndex, activeMask));
}

void emitVectorStore(CallSite& site, VectorBlock& block, std::size_t referenceIndex,
                     const CText& vector, const Mask& branchMask) {
    const ScalarType type = site.getBuffer(referenceIndex).type;
    const LaneAccessPattern pattern = classifyLaneAccess(site, referenceIndex);
    const Mask mask =
        intersectMasks(block.buildMask(site.getMaskCondition(referenceIndex)), branchMask);

    std::string statement;
    if (pattern == LaneAccessPattern::Uniform || pattern == LaneAccessPattern::Scattered) {
        statement = block.formatLaneLoop(
            fmt::format("{} = {}[{}]",
                        site.formatElement(referenceIndex, site.evaluateSubscripts(referenceIndex)),
                        block.getOrCreateVectorTemporary(type, vector).text, laneName),
            mask);
    } else {
        const CText address =
            formatVectorAddress(site, block, referenceIndex, mask.laneMask.has_value());
        const CText value = permuteToMemoryOrder(site, block, referenceIndex, type, vector);
        if (mask.uniformCondition)
            statement = "if (" + mask.uniformCondition->text + ") ";
        if (isInRegisters(site, referenceIndex))
            statement += address.text + " = " +
                         (mask.laneMask ? block.formatOperation("select", type,
                                                                {*mask.laneMask, value, address})
                                        : value)
                             .text;
        else
            statement +=
                (mask.laneMask
                     ? block.formatOperation("store_if", type,
                                             {permuteToMemoryOrder(site, block, referenceIndex,
                                                                   maskType, *mask.laneMask),
                                              address, value})
                     : block.formatOperation("store", type, {address, value}))
                    .text;
    }
    block.addStore(site.getBufferName(referenceIndex), statement + ';');
}

} // namespace lw
