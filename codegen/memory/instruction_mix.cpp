#include "codegen/memory/instruction_mix.h"

#include "model/kernel/parameters.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

namespace lw {
namespace {

/// The compiler does not fully unroll a loop that would have more copies of one statement.
constexpr long maxUnrolledCopyCount = 256;

/// Returns the values of coordinate `depth` of task `taskIndex` in the copies of an unrolled loop
/// or a lane; nullopt if the coordinate remains a loop. A vector has one copy.
std::optional<Interval> findCopyRange(const TaskNest& nest, std::size_t taskIndex,
                                      std::size_t depth) {
    const Task& task = nest.tasks[taskIndex];
    if (task.isVector && depth + 1 == task.points.tuple_dim())
        return Interval{0, 0};
    if (depth >= task.getLoopDepth())
        return Interval{0, task.laneCounts[depth - task.getLoopDepth()] - 1};
    if (const LoopDimension& loopDimension =
            nest.loopStructure.scheduledStatements[taskIndex].loopDimensions[depth];
        loopDimension.isUnrolled)
        return Interval{0, loopDimension.laneCount - 1};
    // The bounds are over all parameter values, so a short range is a compile-time constant.
    const isl::val first = task.points.dim_min_val(static_cast<int>(depth));
    const isl::val last = task.points.dim_max_val(static_cast<int>(depth));
    if (first.is_int() && last.is_int() && last.sub(first).lt(shortLoopTripCount - 1))
        return Interval{toLong(first), toLong(last)};
    return std::nullopt;
}

std::optional<std::size_t> findRolledLoopDepth(const TaskNest& nest, std::size_t taskIndex) {
    const Task& task = nest.tasks[taskIndex];
    long copyCount = 1;
    for (std::size_t depth = task.points.tuple_dim(); depth-- > 0;) {
        const std::optional<Interval> range = findCopyRange(nest, taskIndex, depth);
        if (!range)
            return depth;
        copyCount *= range->last - range->first + 1;
        if (depth < task.getLoopDepth() && copyCount > maxUnrolledCopyCount)
            return depth;
    }
    return std::nullopt;
}

/// Where `function` is clamped at a boundary, returns the piece for the interior.
isl::multi_aff selectTypicalPiece(const isl::pw_multi_aff& function) {
    isl::multi_aff typicalPiece = function.space().zero_multi_aff();
    int maxVaryingCount = -1;
    function.foreach_piece([&](const isl::set&, const isl::multi_aff& affinePiece) {
        int varyingCount = 0;
        for (int index = 0; std::cmp_less(index, affinePiece.size()); ++index)
            varyingCount += affinePiece.at(index).is_cst() ? 0 : 1;
        if (varyingCount > maxVaryingCount) {
            maxVaryingCount = varyingCount;
            typicalPiece = affinePiece;
        }
    });
    return typicalPiece;
}

class InstructionCounter {
public:
    InstructionCounter(const TaskNest& nest, ScheduleNode loop, long vectorBytes)
        : nest_(nest), loop_(loop), vectorBytes_(vectorBytes) {}

    /// `hotTaskIndex` is counted even if it runs in only one iteration of the loop.
    InstructionMix countInstructions(std::size_t hotTaskIndex) {
        mix_.loopName =
            nest_.loopStructure.scheduledStatements[hotTaskIndex].loopDimensions[loop_.depth].name;
        for (std::size_t taskIndex = loop_.begin; taskIndex < loop_.end; ++taskIndex)
            if (taskIndex == hotTaskIndex || !runsInOneIteration(nest_.tasks[taskIndex]))
                addBodyCopies(taskIndex);
        for (const BodyCopy& copy : copies_)
            for (const Assignment& assignment : copy.task->body)
                if (assignment.target.kind == Expression::Kind::Element) {
                    const Address& address = copy.addresses[assignment.target.index];
                    writtenKeys_.insert(address.key);
                    if (address.variesInLoop)
                        streamedBuffers_.insert(address.bufferIndex);
                }
        for (const BodyCopy& copy : copies_)
            for (const Assignment& assignment : copy.task->body)
                countAssignment(copy, assignment);
        return mix_;
    }

private:
    struct Address {
        std::string key; ///< Equal for references to the same elements.
        std::size_t bufferIndex = 0;
        bool isRegister = false;
        bool variesInLoop = false;
        bool variesInLanes = false;
        long instructionCount = 1; ///< Of one load or store.
    };
    struct BodyCopy {
        const Task* task = nullptr;
        isl::multi_aff point;           ///< iteration of the loop -> point of the task
        std::vector<Address> addresses; ///< For each reference.
    };
    struct Value {
        std::size_t number = 0;
        bool variesInLoop = false;
        bool variesInLanes = false;
    };

    bool runsInOneIteration(const Task& task) const {
        return callIsl(
                   isl_map_move_dims,
                   callIsl(isl_map_from_range, keepLeadingDimensions(task.points, loop_.depth + 1)),
                   isl_dim_in, 0, isl_dim_out, 0, loop_.depth)
            .is_single_valued();
    }

    /// Adds nothing for a task in a deeper loop that is not unrolled.
    void addBodyCopies(std::size_t taskIndex) {
        const Task& task = nest_.tasks[taskIndex];
        const std::vector<LoopDimension>& loopDimensions =
            nest_.loopStructure.scheduledStatements[taskIndex].loopDimensions;
        const isl::space space =
            task.points.space().params().add_unnamed_tuple(static_cast<unsigned>(loop_.depth + 1));
        std::vector<std::vector<isl::aff>> points(1);
        for (std::size_t depth = 0; depth <= loop_.depth; ++depth)
            points.front().push_back(makeCoordinateAff(space, depth));
        for (std::size_t depth = loop_.depth + 1; depth < task.points.tuple_dim(); ++depth) {
            const std::optional<Interval> range = findCopyRange(nest_, taskIndex, depth);
            if (!range ||
                (depth < task.getLoopDepth() && std::ssize(points) > maxUnrolledCopyCount))
                return;
            // Unlike a lane, an unrolled loop has the induction variable of the original loop.
            const bool unrollsLoop = depth == loop_.depth + 1 && depth < task.getLoopDepth() &&
                                     loopDimensions[depth].isUnrolled;
            const isl::aff start = makeCoordinateAff(space, loop_.depth)
                                       .scale(unrollsLoop ? loopDimensions[depth].laneCount : 0);
            for (const std::vector<isl::aff>& prefix : std::exchange(points, {}))
                for (long value = range->first; value <= range->last; ++value)
                    points.emplace_back(prefix).push_back(start.add_constant(value));
        }
        for (const std::vector<isl::aff>& coordinates : points) {
            BodyCopy& copy = copies_.emplace_back(&task, makeMultiAff(space, coordinates));
            copy.addresses.reserve(task.references.size());
            for (const BufferReference& reference : task.references)
                copy.addresses.push_back(resolveAddress(copy, reference));
        }
    }

    long countRegisters(const Task& task, ScalarType type) const {
        const long bytes = task.laneCounts.back() * static_cast<long>(getByteSize(type));
        return (bytes + vectorBytes_ - 1) / vectorBytes_;
    }

    /// Sets the members of an address that follow from `function` alone.
    Address evaluateFunction(const BodyCopy& copy, const isl::multi_aff& function) const {
        const isl::multi_aff value = function.pullback(copy.point);
        return {.key = formatIslObject(value),
                .variesInLoop =
                    isTrue(isl_multi_aff_involves_dims(value.get(), isl_dim_in, loop_.depth, 1)),
                .variesInLanes = copy.task->isVector &&
                                 isTrue(isl_multi_aff_involves_dims(function.get(), isl_dim_in,
                                                                    copy.point.size() - 1, 1))};
    }

    static bool isContiguousInLanes(const BodyCopy& copy, const isl::multi_aff& subscripts) {
        const int lane = static_cast<int>(copy.point.size()) - 1;
        const isl::multi_aff delta =
            subscripts.pullback(copy.point.set_at(lane, copy.point.at(lane).add_constant(1)))
                .sub(subscripts.pullback(copy.point));
        for (int index = 0; std::cmp_less(index, delta.size()); ++index)
            if (!delta.at(index).is_cst() || !delta.at(index).constant_val().abs().eq(
                                                 std::cmp_equal(index + 1, delta.size()) ? 1 : 0))
                return false;
        return true;
    }

    Address resolveAddress(const BodyCopy& copy, const BufferReference& reference) const {
        const TaskBuffer& buffer = nest_.buffers[reference.bufferIndex];
        const Task& task = *copy.task;
        Address address;
        if (buffer.kind == TaskBuffer::Kind::Registers) {
            address.isRegister = true;
            address.variesInLanes = buffer.vectorWidth > 0;
            for (const std::size_t coordinate : reference.laneCoordinates)
                address.key += formatIslObject(copy.point.at(static_cast<int>(coordinate)));
        } else if (reference.isIndirect) {
            address.variesInLoop = true;
            address.variesInLanes = task.isVector;
            address.instructionCount = task.isVector ? task.laneCounts.back() : 1;
        } else {
            const isl::multi_aff subscripts = selectTypicalPiece(reference.subscripts);
            address = evaluateFunction(copy, subscripts);
            if (address.variesInLanes)
                address.instructionCount = isContiguousInLanes(copy, subscripts)
                                               ? countRegisters(task, buffer.type)
                                               : task.laneCounts.back();
        }
        address.bufferIndex = reference.bufferIndex;
        address.key =
            fmt::format("{} {} {}", reference.bufferIndex, address.variesInLanes, address.key);
        return address;
    }

    /// Returns the value for `key`. If it is new and not hoisted, adds `instructionCount` to
    /// `counter`.
    Value numberValue(const std::string& key, Value value, long& counter, long instructionCount) {
        value.number = nextValueNumber_++;
        const auto [entry, isNew] = values_.try_emplace(key, value);
        if (isNew && value.variesInLoop)
            counter += instructionCount;
        return entry->second;
    }

    /// The key of an indirect access includes the values of its subscripts.
    std::string evaluateElementKey(const BodyCopy& copy, const Expression& element) {
        std::string key = copy.addresses[element.index].key;
        if (copy.task->references[element.index].isIndirect)
            for (const Expression& subscript : element.operands)
                key += fmt::format(" {}", evaluateExpression(copy, subscript).number);
        return key;
    }

    /// Whether the element stays in a register for the whole loop. A store that moves through the
    /// same buffer may alias it, which only the compiler's own vectorizer tests at run time.
    bool isKeptInRegister(const BodyCopy& copy, const Address& address) const {
        return address.isRegister ||
               (!address.variesInLoop &&
                (!streamedBuffers_.contains(address.bufferIndex) ||
                 (!copy.task->isVector && !writtenKeys_.contains(address.key))));
    }

    Value evaluateElement(const BodyCopy& copy, const Expression& element) {
        const Address& address = copy.addresses[element.index];
        const bool isInRegister = isKeptInRegister(copy, address);
        return numberValue(evaluateElementKey(copy, element),
                           {.variesInLoop = !isInRegister || writtenKeys_.contains(address.key),
                            .variesInLanes = address.variesInLanes},
                           mix_.loadCount, isInRegister ? 0 : address.instructionCount);
    }

    Value evaluateOperation(const BodyCopy& copy, const Expression& expression) {
        std::string key = fmt::format("({} {} {} {}", std::to_underlying(expression.kind),
                                      getOperationName(expression), expression.index,
                                      std::to_underlying(expression.type));
        std::visit([&](auto constant) { key += fmt::format(" {}", constant); },
                   expression.constant);
        Value value;
        const auto addOperand = [&](const Expression& operand) {
            const Value operandValue = evaluateExpression(copy, operand);
            key += fmt::format(" {}", operandValue.number);
            value.variesInLoop |= operandValue.variesInLoop;
            value.variesInLanes |= operandValue.variesInLanes;
        };
        for (std::size_t index = 0; index < expression.operands.size(); ++index)
            if (const Expression& operand = expression.operands[index];
                index == expression.fusedOperand)
                std::ranges::for_each(operand.operands, addOperand);
            else
                addOperand(operand);
        const long instructionCount = value.variesInLanes && copy.task->isVector
                                          ? countRegisters(*copy.task, expression.type)
                                          : 1;
        return numberValue(key, value, mix_.operationCount,
                           expression.kind == Expression::Kind::Cast ? 0 : instructionCount);
    }

    Value evaluateExpression(const BodyCopy& copy, const Expression& expression) {
        if (expression.kind == Expression::Kind::Element)
            return evaluateElement(copy, expression);
        if (expression.kind == Expression::Kind::Local)
            return localValues_[expression.index];
        if (expression.kind != Expression::Kind::Iterator)
            return evaluateOperation(copy, expression);
        const Address iterator = evaluateFunction(
            copy, selectTypicalPiece(isl::pw_multi_aff(copy.task->iterators[expression.index])));
        return numberValue(iterator.key, {0, iterator.variesInLoop, iterator.variesInLanes},
                           mix_.operationCount, 0);
    }

    void countAssignment(const BodyCopy& copy, const Assignment& assignment) {
        if (assignment.condition)
            evaluateExpression(copy, *assignment.condition);
        const Value value = evaluateExpression(copy, assignment.value);
        if (assignment.target.kind == Expression::Kind::Local) {
            localValues_[assignment.target.index] = value;
            return;
        }
        const Address& address = copy.addresses[assignment.target.index];
        const std::string key = evaluateElementKey(copy, assignment.target);
        // A later load reuses the stored value, and only the last store to an element remains.
        values_[key] = value;
        if (!isKeptInRegister(copy, address) && storedKeys_.insert(key).second)
            mix_.storeCount += address.instructionCount;
    }

    const TaskNest& nest_;
    ScheduleNode loop_;
    long vectorBytes_;
    std::vector<BodyCopy> copies_;
    std::set<std::string> writtenKeys_;
    std::set<std::size_t> streamedBuffers_; ///< Written at an address that varies in the loop.
    std::set<std::string> storedKeys_;
    std::map<std::string, Value> values_;
    std::map<std::size_t, Value> localValues_;
    std::size_t nextValueNumber_ = 1;
    InstructionMix mix_;
};

} // namespace

std::optional<InstructionMix> estimateInstructionMix(const TaskNest& nest,
                                                     std::size_t scheduledIndex, long vectorBytes) {
    const auto taskIndex =
        static_cast<std::size_t>(std::ranges::find(nest.tasks, std::optional(scheduledIndex),
                                                   &Task::scheduledStatementIndex) -
                                 nest.tasks.begin());
    const std::optional<std::size_t> depth = findRolledLoopDepth(nest, taskIndex);
    if (!depth)
        return std::nullopt;
    return InstructionCounter(nest, getEnclosingLoop(nest.loopStructure, taskIndex, *depth),
                              vectorBytes)
        .countInstructions(taskIndex);
}

} // namespace lw
