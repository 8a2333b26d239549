// The passes that give tasks local buffers, and their shared utilities.
#pragma once

#include "codegen/tasks/tasks.h"
#include "model/analysis/packing.h"

namespace lw {

/// Contracts each private array to a local variable or array, if one iteration uses little of it.
void contractPrivateArrays(TaskNest& nest, const Kernel& kernel);

/// Gives each thread of a team its own accumulators, and combines them afterwards.
void privatizeThreadReductions(TaskNest& nest);

/// `variant` must be the one that `nest` was built from.
void packTiles(TaskNest& nest, const Variant& variant);

/// Keeps in registers the elements that a vectorized or jammed loop writes repeatedly.
void promoteAccumulators(TaskNest& nest, const Kernel& kernel);

/// Moves the largest local arrays to the heap, until the rest suits a thread with a small stack.
void limitStackUsage(TaskNest& nest);

struct BufferUse {
    Task* task = nullptr;
    BufferReference* reference = nullptr;
};

/// The pointers are invalidated when tasks are added.
std::vector<BufferUse> collectBufferUses(TaskNest& nest, ScheduleNode node,
                                         std::size_t bufferIndex);

bool hasConditionalUse(const std::vector<BufferUse>& uses);

/// Maps a point of `task` to its first `depth` induction variables, followed by `extraCoordinates`.
isl::multi_aff buildOuterProjection(const Task& task, std::size_t depth,
                                    const std::vector<std::size_t>& extraCoordinates = {});

/// Maps the first `depth` induction variables to the accessed elements. `uses` must not be empty.
isl::map computeUseFootprint(const std::vector<BufferUse>& uses, std::size_t depth);

/// Redirects `uses` to buffer `bufferIndex`. `indexMap` maps [first `depth` induction variables,
/// old element] to the new element.
void redirectUses(const std::vector<BufferUse>& uses, std::size_t bufferIndex, std::size_t depth,
                  const isl::pw_multi_aff& indexMap);

/// Maps [induction variables, element] to the element's index in `box`, with `lastDimension` moved
/// to the end.
isl::multi_aff buildBoxIndexMap(const Box& box, std::size_t lastDimension);

/// If the elements of all `uses` depend only on the first `depth` induction variables and on lanes,
/// redirects them to new registers. Returns a task without a body over those elements, whose
/// references are a read and a write of the old element, then of the register. With `splitsLanes`,
/// each vector lane gets a separate register even if the lanes share an element.
std::optional<Task> moveToRegisters(TaskNest& nest, const std::vector<BufferUse>& uses,
                                    std::size_t depth, bool splitsLanes);

/// Creates a transfer task, like that of moveToRegisters, over [induction variables, element] in
/// `footprint`. Its second pair of references accesses `localBuffer` through `indexMap`.
Task createTransferTask(const isl::map& footprint, std::size_t originalBuffer,
                        std::size_t localBuffer, const isl::pw_multi_aff& indexMap);

enum class TransferDirection : std::uint8_t { In, Out };

/// Gives `transfer` a body: a copy or, with `reductionOperation`, an initialization with the
/// identity (In) or a combination (Out).
Task withTransferBody(Task transfer, TransferDirection direction, ScalarType type,
                      std::optional<Reduction::Operation> reductionOperation = {});

/// Makes an outgoing `transfer` skip the elements that the original may not write: a copy skips
/// those whose bits are unchanged, and a combination those whose partial result is the identity.
Task skipUnchangedElements(Task transfer,
                           std::optional<Reduction::Operation> reductionOperation = {});

/// Adds `task` before (In) or after (Out) `node`, inside the loops around `node` and new loops
/// called `loopNames`.
void addTask(TaskNest& nest, ScheduleNode& node, TransferDirection direction, Task task,
             const std::vector<std::string>& loopNames = {});

/// Returns names for the loops over a tile with `dimensionCount` dimensions.
std::vector<std::string> makeCopyLoopNames(std::size_t dimensionCount);

} // namespace lw
