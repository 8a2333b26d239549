// The small arrays that lowered code uses in place of an array of the kernel: packed tiles,
// accumulators, and private arrays that are contracted to what one iteration uses.
//
//     for jt, for k, for j in tile jt:          for jt:  buffer[0:8] = C[8 jt : 8 jt + 8]
//       C[j] += A[k] * B[k][j]            =>             for k, j: buffer[j - 8 jt] += ...
//                                                        C[8 jt : 8 jt + 8] = buffer[0:8]
#pragma once

#include "model/analysis/packing.h"

#include <set>

namespace lw {

struct LocalBuffer {
    enum class Kind : std::uint8_t { Contracted, Pack, Accumulator };
    /// A scheduled statement, and the index of one of its statement's accesses.
    using Use = std::pair<std::size_t, std::size_t>;

    Kind kind = Kind::Pack;
    std::size_t array = 0;
    /// It holds its contents while these statements run, for one iteration of `scope.depth` loops.
    ScheduleNode scope;
    std::set<Use> uses;
    Box box;
    /// The array dimension of each of its own. Those in which `box` has one element are omitted.
    std::vector<std::size_t> dimensions;
    long padding = 0; ///< Unused elements at the end of each row.

    long computeElementCount() const;
};

/// `variant` must have its lanes expanded, and its first `keptDepth` loops get no buffers. Only
/// `contractibleArrays` are contracted. An outer buffer precedes an inner one in the result, and
/// the inner one is filled from it. Call it within a budget.
std::vector<LocalBuffer> planLocalBuffers(const Variant& variant, std::size_t keptDepth,
                                          const std::set<std::size_t>& contractibleArrays);

/// What one scheduled statement of a BufferedSchedule executes.
struct BufferedTask {
    enum class Kind : std::uint8_t { Statement, CopyIn, CopyOut };

    Kind kind = Kind::Statement;
    /// In the schedule without copies. For a copy, a statement whose outer loops it shares.
    std::size_t scheduledStatement = 0;
    std::size_t buffer = 0; ///< For a copy.
};

/// The instances of a copy are [induction variables, element]. Those of a statement that uses a
/// buffer are [iterators, induction variables].
struct BufferedSchedule {
    Schedule schedule;
    std::vector<BufferedTask> tasks; ///< One for each scheduled statement.
};

/// Adds the copies into and out of `buffers` to the schedule of `variant`.
BufferedSchedule scheduleBufferCopies(const Variant& variant,
                                      const std::vector<LocalBuffer>& buffers);

} // namespace lw
