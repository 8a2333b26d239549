// Recipes transform a loop based on its structure alone. Each consists of ordinary steps, may throw
// RecipeNotApplicable, and may leave the schedule illegal; CandidateBuilder::tryApply then rolls it
// back.
//
// Steps add and move scheduled statements only within the loop being transformed, so siblings are
// processed from last to first.
#pragma once

#include "codegen/search/candidate_builder.h"

namespace lw {

/// Removes loop annotations, privatizes temporaries, and splits loops at pivots. Returns the
/// updated `node`.
ScheduleNode normalizeNest(CandidateBuilder& builder, ScheduleNode node);

/// Chooses and applies a recipe for each loop directly in `node`, which must contain whole loops
/// and statements.
void applyRecipes(CandidateBuilder& builder, ScheduleNode node);

/// Keeps accumulators in registers, and packs the operands that they share.
bool canRegisterTile(const CandidateBuilder& builder, ScheduleNode loop);
void applyRegisterTiling(CandidateBuilder& builder, ScheduleNode loop);

/// Permutes a perfect nest so that the loop with the smallest stride is innermost.
void orderLoopsByStride(CandidateBuilder& builder, ScheduleNode loop);

/// These run several iterations of an outer loop at once, so that their latency chains overlap.
void jamOuterLoop(CandidateBuilder& builder, ScheduleNode loop);
void vectorizeOuterLoop(CandidateBuilder& builder, ScheduleNode loop);

/// Time tiling: runs several iterations of a time loop on one tile of the arrays before the next
/// tile.
bool canTimeTile(const CandidateBuilder& builder, ScheduleNode loop);
void applyTimeTiling(CandidateBuilder& builder, ScheduleNode loop);

/// Parallelizes a nest in which every loop carries a dependence.
void applyWavefrontTiling(CandidateBuilder& builder, ScheduleNode loop);

/// For reductions over results of earlier iterations, as in factorizations, solvers and dynamic
/// programs.
bool hasRecurrentReduction(const CandidateBuilder& builder, ScheduleNode loop);
void blockReductionLoop(CandidateBuilder& builder, ScheduleNode loop);
void blockResultLoop(CandidateBuilder& builder, ScheduleNode loop);
void hoistReductionLoop(CandidateBuilder& builder, ScheduleNode loop);

/// Fuses two adjacent nests that stream through the same large array.
bool sharesStreamedArray(const CandidateBuilder& builder, ScheduleNode firstNest,
                         ScheduleNode secondNest);
void fuseNests(CandidateBuilder& builder, ScheduleNode nestPair);

// Utilities that the recipes share.

/// Returns the smallest shift of each scheduled statement that makes all dependence distances
/// non-negative in the loop at `depth`, after skewing that loop by `skew` times `timeLoop`; nullopt
/// if none exist.
std::optional<std::vector<long>> computeLegalShifts(const CandidateBuilder& builder,
                                                    ScheduleNode timeLoop, std::size_t depth,
                                                    long skew);

/// Applies the smallest skew for which computeLegalShifts succeeds, and those shifts.
void alignWithTimeLoop(CandidateBuilder& builder, ScheduleNode timeLoop, std::size_t depth);

/// Runs isl's scheduler on `loop`, with the fusion strategy as a tuning parameter.
void applyIslScheduler(CandidateBuilder& builder, ScheduleNode loop);

/// Whether `loop` contains a single chain of loops, with all statements in the innermost.
bool isPerfectNest(const Schedule& schedule, ScheduleNode loop);

/// Sinks and fuses until the loop holds one chain of loops down to `lastDepth`.
void makePerfectNest(CandidateBuilder& builder, ScheduleNode loop, std::size_t lastDepth);

/// Whether no loop around `statementIndex` is parallel yet, and the loops from `depth` inwards have
/// enough iterations to amortize starting threads.
bool shouldParallelize(const CandidateBuilder& builder, std::size_t statementIndex,
                       std::size_t depth);

/// Makes the loop parallel if that is profitable, legal and chosen. Returns whether it is
/// profitable and legal.
bool tryParallelize(CandidateBuilder& builder, std::size_t statementIndex, std::size_t depth);

/// How many elements of the statement fit in a vector register.
long computeLaneCount(const CandidateBuilder& builder, std::size_t statementIndex);

/// Vectorizes the loop with the chosen width. Returns false if no width is legal.
bool tryVectorize(CandidateBuilder& builder, std::size_t statementIndex, std::size_t depth);

/// Packs, at loop `packLoopName`, the reads that satisfy `shouldPack`. The subscript that varies in
/// loop `contiguousLoopName` becomes the last dimension.
void packReads(CandidateBuilder& builder, std::size_t statementIndex,
               const std::string& packLoopName, const std::string& contiguousLoopName,
               const std::function<bool(const AccessStrideInfo&)>& shouldPack, long padding = 0);

/// Returns `node` resized for the scheduled statements added since there were
/// `initialStatementCount`.
ScheduleNode resizeNode(const CandidateBuilder& builder, ScheduleNode node,
                        std::size_t initialStatementCount);

} // namespace lw
