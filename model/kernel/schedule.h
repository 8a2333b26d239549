// A schedule is a loop nest stored as a list: each statement in textual order, with its enclosing
// loops, and the number of those that it shares with the preceding statement.
//
//     for i                      S0  loopDimensions i, j      sharedDepth 0
//       for j                    S1  loopDimensions i, j, k   sharedDepth 2
//         S0
//         for k: S1
#pragma once

#include "model/polyhedral/serialized_isl.h"

#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace lw {

/// How a loop is executed. All LoopDimensions of one loop have equal annotations.
struct LoopAnnotations {
    bool isParallel = false;
    long vectorWidth = 0;
    long unrollFactor = 0;
    bool isJammed = false; ///< The unrolled copies are merged inside the innermost loops.
    /// `isParallel` comes from the file, and not from a step (analysis/declared_threads.h).
    bool isParallelByDeclaration = false;
    bool operator==(const LoopAnnotations&) const = default;
};

/// Each iteration of a loop works on its own copy of the elements of `array` that it accesses.
struct Pack {
    std::size_t array = 0;
    std::optional<std::size_t> access; ///< If set, only this read of the statement is packed.
    /// The array dimension that is contiguous in the copy.
    std::size_t contiguousDimension = 0;
    long padding = 0; ///< Unused elements at the end of each row.
    bool operator==(const Pack&) const = default;
};

/// One loop around one scheduled statement.
struct LoopDimension {
    /// Unique within the scheduled statement; a fused loop has one per statement.
    std::string name;
    Affine scheduleFunction; ///< iteration -> the loop's induction variable
    LoopAnnotations annotations;

    // Set by expandLanes.
    long stripWidth = 0;         ///< Iterations of the strip-mined loop per iteration of this one.
    Affine laneScheduleFunction; ///< The schedule function of the strip-mined loop.
    bool isUnrolled = false;
    long laneCount = 0; ///< For a loop over the lanes of one strip: the strip's width.

    std::vector<Pack> packs;
    bool operator==(const LoopDimension&) const = default;
};

/// Some or all iterations of a statement, at one position in the nest.
struct ScheduledStatement {
    std::size_t statement = 0;
    Set instances;
    std::vector<LoopDimension> loopDimensions; ///< Outermost first.
    std::size_t sharedDepth = 0;
    bool operator==(const ScheduledStatement&) const = default;
};

struct Schedule {
    std::vector<ScheduledStatement> scheduledStatements;
    /// iteration -> time for each statement. Set only for an unmodified input schedule that maps
    /// several iterations to one time. `scheduledStatements` orders those iterations; the input did
    /// not.
    std::vector<Relation> nonInjectiveTimes;
    bool operator==(const Schedule&) const = default;
};

/// The scheduled statements [`begin`, `end`) at `depth`: a loop, or a statement if it has no loop
/// at that depth.
struct ScheduleNode {
    std::size_t begin = 0;
    std::size_t end = 0;
    std::size_t depth = 0;
    bool contains(std::size_t scheduledStatement) const {
        return begin <= scheduledStatement && scheduledStatement < end;
    }
    bool operator==(const ScheduleNode&) const = default;
};

bool isLoop(const Schedule& schedule, ScheduleNode node);
ScheduleNode getEnclosingLoop(const Schedule& schedule, std::size_t scheduledStatement,
                              std::size_t depth);
const LoopDimension& getLoopDimension(const Schedule& schedule, ScheduleNode loop);
bool isInnermost(const Schedule& schedule, ScheduleNode loop);

/// Whether `lhs` and `rhs` are children of the same loop, or both at the top level.
bool areSiblings(const Schedule& schedule, ScheduleNode lhs, ScheduleNode rhs);

std::vector<ScheduleNode> getTopLevelNodes(const Schedule& schedule);
std::vector<ScheduleNode> getChildren(const Schedule& schedule, ScheduleNode loop);
std::set<std::size_t> getStatements(const Schedule& schedule, ScheduleNode node);

/// Every loop and statement in program order.
std::vector<ScheduleNode> getScheduleNodes(const Schedule& schedule);
std::vector<ScheduleNode> getLoops(const Schedule& schedule);

/// Returns the number of loops that enclose both scheduled statements.
std::size_t getCommonDepth(const Schedule& schedule, std::size_t lhs, std::size_t rhs);

/// Returns `name`, with `suffix` appended until no statement in `loop` has a loop of that name.
std::string makeUniqueLoopName(const Schedule& schedule, ScheduleNode loop, const std::string& name,
                               const std::string& suffix);

/// Schedules with equal signatures generate the same loops.
std::string computeSignature(const Schedule& schedule);

bool usesThreads(const Schedule& schedule);
void setAnnotations(Schedule& schedule, ScheduleNode loop, LoopAnnotations annotations);

} // namespace lw
