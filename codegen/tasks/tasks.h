// The nest in the form that code is generated from. A task is one scheduled statement, for all
// lanes of its vectors and all its jammed copies at once:
//
//     for i_u, for j_v, for k, for i (4 jammed), for j (8 lanes): S
//         =>   for i_u, for j_v, for k: one task over [i_u, j_v, k, copy, lane]
//
// Later passes give tasks local buffers, and add the tasks that copy data in and out.
#pragma once

#include "model/analysis/reductions.h"
#include "model/kernel/kernel.h"
#include "model/polyhedral/isl_tools.h"

namespace lw {

struct TaskBuffer {
    enum class Kind : std::uint8_t { Argument, Unused, Registers, Stack, Heap };

    Kind kind = Kind::Argument;
    std::string name;
    ScalarType type = ScalarType::Double;
    std::size_t scopeDepth = 0;         ///< How many loops enclose its declaration.
    std::vector<long> sizes;            ///< Of registers and on the stack.
    long vectorWidth = 0;               ///< Of each register, unless it is a scalar.
    std::vector<isl::pw_aff> heapSizes; ///< Over the parameters.
    /// Of kind Stack but too large for the stack: each thread allocates it once, on the heap.
    bool isAllocatedOnce = false;
};

struct BufferReference {
    AccessKind kind = AccessKind::Read;
    std::size_t bufferIndex = 0;
    /// point -> subscripts. Registers are indexed by `laneCoordinates` instead.
    isl::pw_multi_aff subscripts;
    std::optional<isl::set> guard; ///< The points at which the access executes; nullopt for all.
    bool isIndirect = false;
    /// Set if this is the accumulator of a reduction that may be reordered.
    std::optional<Reduction::Operation> reductionOperation;
    bool isSharedByThreads = false;
    bool isConditional = false; ///< Whether the access executes depends on data.

    /// The coordinates that select a register and its lane.
    std::vector<std::size_t> laneCoordinates;
    std::optional<isl::set> livePoints; ///< The points at which the register is live.
};

struct Task {
    std::optional<std::size_t>
        scheduledStatementIndex; ///< In the user's schedule; none for an added task.
    Body body;
    std::vector<BufferReference> references; ///< What the body's array elements refer to.
    isl::set points;                         ///< [induction variables, lanes]
    /// The extent of each lane coordinate, which starts at zero.
    std::vector<long> laneCounts;
    bool isVector = false; ///< The last lane coordinate is a SIMD lane.
    std::vector<isl::pw_aff> iterators;
    /// point -> time in the original schedule. Empty unless the task's calls must track errno.
    std::vector<isl::pw_aff> originalTime;

    std::size_t getLoopDepth() const { return points.tuple_dim() - laneCounts.size(); }
};

struct TaskNest {
    /// One entry per task. Only loop names, annotations and nesting are set.
    Schedule loopStructure;
    std::vector<Task> tasks;
    std::vector<TaskBuffer> buffers; ///< The kernel's arrays come first.
    bool isDropIn = false;           ///< See CodeTarget::DropIn.
};

/// Loops with these names have one iteration. All threads run the first concurrently, and the
/// second one after another.
inline constexpr std::string_view teamLoopName = "@team";
inline constexpr std::string_view orderedLoopName = "@turn";

/// Must be called inside withBudget.
TaskNest buildTasks(const Variant& variant, bool isDropIn = false);

/// Returns `nest.loopStructure` with instances and time functions filled in.
Schedule buildTaskSchedule(const TaskNest& nest);

/// The iterations of `loop` in which all lanes of its direct tasks are active; nullopt if it has no
/// task with lanes.
std::optional<isl::set> computeFullIterations(const TaskNest& nest, ScheduleNode loop);

/// Whether some buffer is declared in each iteration of `loop`.
bool hasLocalBuffer(const TaskNest& nest, ScheduleNode loop);

/// The points of the space of `task` whose lanes are in range and whose induction variables are in
/// `iterations`.
isl::set extendWithAllLanes(const Task& task, const isl::set& iterations);

} // namespace lw
