// Utilities of the passes: finding and redirecting references, and adding tasks that copy elements.
#include "codegen/tasks/passes.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace lw {
namespace {

using Operation = Reduction::Operation;

Expression getReductionIdentity(Operation operation, ScalarType type) {
    if (isFloating(type)) {
        // Only -0.0 is an additive identity for both signed zeros.
        const double infinity = operation == Operation::Min ? HUGE_VAL : -HUGE_VAL;
        const double finiteIdentity = operation == Operation::Add ? -0.0 : 1.0;
        return makeFloatingConstant(
            operation == Operation::Min || operation == Operation::Max ? infinity : finiteIdentity,
            type);
    }
    const auto maxSignedValue = static_cast<long>(~0UL >> (65 - 8 * getByteSize(type)));
    const auto makeConstant = [&](long value) {
        return makeCast(type, makeIntegerConstant(value, ScalarType::Int64));
    };
    switch (operation) {
    case Operation::Multiply: return makeConstant(1);
    case Operation::And: return makeConstant(-1);
    case Operation::Min: return makeConstant(isUnsigned(type) ? -1 : maxSignedValue);
    case Operation::Max:
        return isUnsigned(type)
                   ? makeConstant(0)
                   : makeCast(type, makeUnary(Operator::BitNot, makeConstant(maxSignedValue)));
    default: return makeConstant(0);
    }
}

Expression combinePartialResult(Operation operation, const Expression& total,
                                const Expression& partialResult) {
    // Partial sums may overflow where the sum in its original order does not.
    const auto toWrappingType = [&](const Expression& value) {
        return isFloating(value.type) ? value : makeCast(ScalarType::UInt64, value);
    };
    switch (operation) {
    case Operation::Add:
        return makeBinary(toWrappingType(total), Operator::Add, toWrappingType(partialResult));
    case Operation::Multiply:
        return makeBinary(toWrappingType(total), Operator::Multiply, toWrappingType(partialResult));
    case Operation::Min: return makeCall("min", {partialResult, total});
    case Operation::Max: return makeCall("max", {partialResult, total});
    case Operation::And: return makeBinary(total, Operator::BitAnd, partialResult);
    case Operation::Or: return makeBinary(total, Operator::BitOr, partialResult);
    default: return makeBinary(total, Operator::BitXor, partialResult);
    }
}

} // namespace

std::vector<BufferUse> collectBufferUses(TaskNest& nest, ScheduleNode node,
                                         std::size_t bufferIndex) {
    std::vector<BufferUse> uses;
    for (std::size_t index = node.begin; index < node.end; ++index)
        for (BufferReference& reference : nest.tasks[index].references)
            if (reference.bufferIndex == bufferIndex)
                uses.push_back({&nest.tasks[index], &reference});
    return uses;
}

bool hasConditionalUse(const std::vector<BufferUse>& uses) {
    return std::ranges::any_of(uses, [](BufferUse use) { return use.reference->isConditional; });
}

isl::multi_aff buildOuterProjection(const Task& task, std::size_t depth,
                                    const std::vector<std::size_t>& extraCoordinates) {
    std::vector<isl::aff> coordinates;
    coordinates.reserve(depth + extraCoordinates.size());
    for (std::size_t index = 0; index < depth + extraCoordinates.size(); ++index)
        coordinates.push_back(makeCoordinateAff(
            task.points.space(), index < depth ? index : extraCoordinates[index - depth]));
    return makeMultiAff(task.points.space(), coordinates);
}

isl::map computeUseFootprint(const std::vector<BufferUse>& uses, std::size_t depth) {
    isl::map footprint;
    for (const auto& [task, reference] : uses) {
        const isl::map useFootprint =
            reference->subscripts.as_map()
                .intersect_domain(task->points)
                .apply_domain(buildOuterProjection(*task, depth).as_map());
        footprint = footprint.is_null() ? useFootprint : footprint.unite(useFootprint);
    }
    return footprint.coalesce();
}

void redirectUses(const std::vector<BufferUse>& uses, std::size_t bufferIndex, std::size_t depth,
                  const isl::pw_multi_aff& indexMap) {
    for (const auto& [task, reference] : uses) {
        reference->bufferIndex = bufferIndex;
        reference->subscripts =
            indexMap.pullback(isl::pw_multi_aff(buildOuterProjection(*task, depth))
                                  .flat_range_product(reference->subscripts));
    }
}

isl::multi_aff buildBoxIndexMap(const Box& box, std::size_t lastDimension) {
    const std::size_t depth = box.offset.space().domain().universe_set().tuple_dim();
    const isl::space space = box.offset.space().wrap().universe_set().flatten().space();
    std::vector<isl::aff> indices;
    indices.reserve(box.sizes.size());
    for (std::size_t dimension = 0; dimension < box.sizes.size(); ++dimension)
        indices.push_back(
            makeCoordinateAff(space, depth + dimension)
                .sub(callIsl(isl_aff_add_dims, box.offset.at(static_cast<int>(dimension)),
                             isl_dim_in, box.sizes.size())));
    if (const auto contiguousDimension = indices.begin() + static_cast<long>(lastDimension);
        lastDimension < indices.size())
        std::rotate(contiguousDimension, contiguousDimension + 1, indices.end());
    return makeMultiAff(space, indices);
}

Task createTransferTask(const isl::map& footprint, std::size_t originalBuffer,
                        std::size_t localBuffer, const isl::pw_multi_aff& indexMap) {
    Task task{.points = footprint.wrap().flatten()};
    std::vector<std::size_t> subscripts(footprint.range_tuple_dim());
    std::ranges::iota(subscripts, footprint.domain_tuple_dim());
    const isl::pw_multi_aff element = buildOuterProjection(task, 0, subscripts);
    using enum AccessKind;
    task.references = {{Read, originalBuffer, element},
                       {Write, originalBuffer, element},
                       {Read, localBuffer, indexMap},
                       {Write, localBuffer, indexMap}};
    return task;
}

Task withTransferBody(Task transfer, TransferDirection direction, ScalarType type,
                      std::optional<Operation> reductionOperation) {
    const std::vector<BufferReference> originalReferences = std::exchange(transfer.references, {});
    const auto addElementReference = [&](bool isLocal, AccessKind kind) {
        transfer.references.push_back(
            originalReferences[(isLocal ? 2 : 0) + (kind == AccessKind::Write ? 1 : 0)]);
        return makeVariable(Expression::Kind::Element, transfer.references.size() - 1, type);
    };
    const bool isCopyIn = direction == TransferDirection::In;
    const Expression target = addElementReference(isCopyIn, AccessKind::Write);
    Expression value = isCopyIn && reductionOperation
                           ? getReductionIdentity(*reductionOperation, type)
                           : addElementReference(!isCopyIn, AccessKind::Read);
    if (!isCopyIn && reductionOperation)
        value = combinePartialResult(*reductionOperation,
                                     addElementReference(false, AccessKind::Read), value);
    transfer.body = {{target, makeCast(type, std::move(value))}};
    return transfer;
}

Task skipUnchangedElements(Task transfer, std::optional<Operation> reductionOperation) {
    // withTransferBody lists the write of the original element first, and the read of the local one
    // next.
    Assignment& assignment = transfer.body.front();
    const ScalarType type = assignment.target.type;
    const Expression localValue = makeVariable(Expression::Kind::Element, 1, type);
    if (!reductionOperation) {
        transfer.references.push_back(transfer.references.front());
        transfer.references.back().kind = AccessKind::Read;
    }
    const Expression initialValue =
        reductionOperation
            ? getReductionIdentity(*reductionOperation, type)
            : makeVariable(Expression::Kind::Element, transfer.references.size() - 1, type);
    assignment.condition = makeBinary(bitCastToInteger(localValue), Operator::NotEqual,
                                      bitCastToInteger(initialValue));
    return transfer;
}

void addTask(TaskNest& nest, ScheduleNode& node, TransferDirection direction, Task task,
             const std::vector<std::string>& loopNames) {
    std::vector<ScheduledStatement>& scheduledStatements = nest.loopStructure.scheduledStatements;
    ScheduledStatement scheduledStatement = scheduledStatements[node.begin];
    scheduledStatement.loopDimensions.resize(node.depth);
    for (const std::string& name : loopNames)
        scheduledStatement.loopDimensions.push_back({name});
    const auto position =
        static_cast<long>(direction == TransferDirection::In ? node.begin : node.end);
    if (direction == TransferDirection::In) {
        scheduledStatements[node.begin].sharedDepth = node.depth;
        node = {node.begin + 1, node.end + 1, node.depth};
    } else {
        scheduledStatement.sharedDepth = node.depth;
    }
    scheduledStatements.insert(scheduledStatements.begin() + position,
                               std::move(scheduledStatement));
    nest.tasks.insert(nest.tasks.begin() + position, std::move(task));
}

std::vector<std::string> makeCopyLoopNames(std::size_t dimensionCount) {
    std::vector<std::string> names;
    while (names.size() < dimensionCount)
        names.push_back('c' + std::to_string(names.size()));
    return names;
}

} // namespace lw
