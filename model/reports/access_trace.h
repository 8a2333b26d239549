// An access trace over the first few values of every iterator, in the order of the original
// schedule and of the current one, with the array elements that each iteration accesses.
#pragma once

#include "model/analysis/legality.h"

namespace lw {

inline constexpr long defaultTraceExtent = 24;

struct TraceRequest {
    std::optional<std::size_t> focusStatement; ///< The statement whose nest is shown.
    long extent = defaultTraceExtent;          ///< At most this many values of each iterator.
    /// An iteration that the trace must include.
    std::optional<StatementInstance> requiredInstance;
};

/// The region of an array's last two dimensions that the trace accesses.
struct ArrayGrid {
    std::size_t array = 0;
    Interval rows;
    Interval columns;
    long elementBytes = 0;
    long rowBytes = 0;
    long firstByteOffset = 0; ///< The offset of the top left element of the first plane.
    std::string shapeText;    ///< Such as "768 × 768".
};

struct ElementAccess {
    std::size_t array = 0;
    long row = 0;
    long column = 0;
    long line = 0; ///< The cache line, relative to the start of the array.
    bool isWrite = false;
};

struct TraceEntry {
    StatementInstance instance;
    std::size_t scheduledStatement = 0;
    std::vector<long> inductionFunction; ///< Of the enclosing loops.
    std::vector<ElementAccess> accesses;
};

struct AccessTrace {
    Variant variant;
    std::size_t focusStatement = 0;
    long lineBytes = 0;
    std::vector<ArrayGrid> grids;
    std::vector<TraceEntry>
        originalEntries; ///< In order of execution. Both have the same iterations.
    std::vector<TraceEntry> currentEntries;
    std::vector<std::vector<bool>> isTileLoop; ///< By scheduled statement, then by depth.
    std::string caption;                       ///< Describes the sampled iterations.
};

/// Throws InputError or LimitExceeded.
AccessTrace buildAccessTrace(const Variant& variant, const ParameterValues& parameters,
                             long lineBytes, const TraceRequest& request);

/// Returns the indices of the currentEntries in one execution of `node`: the execution that
/// contains `entryIndex`, or else the nearest one. For a statement, that is one entry.
std::vector<std::size_t> findEntriesInExecution(const AccessTrace& trace, ScheduleNode node,
                                                std::size_t entryIndex);

} // namespace lw
