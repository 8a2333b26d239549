// A window of iterations as plain numbers, for drawing: the position and execution order of each,
// under the original and the current schedule, and the dependences between them.
#pragma once

#include "model/reports/sample_focus.h"
#include "model/reports/sample_scaling.h"

#include <array>

namespace lw {

/// One coordinate for each axis of the window. Consecutive iterations are 1 apart.
using GridPosition = std::array<double, 3>;

struct PointLayout {
    /// The induction variables of the loops along the axes, plus the offset of the point's nest. A
    /// statement outside one of these loops lies in a margin before or after it.
    GridPosition position{};
    std::array<bool, 3> isInMargin{};
    bool isOutsideWindow = false; ///< A pinned instance with other values of a hidden iterator.
    /// From -0.5 to 0.5. Separates statements that have points at the same position.
    double overlapOffset = 0;
    std::size_t rank = 0;        ///< In order of execution.
    int tileIndex = -1;          ///< Among the window's tiles; -1 outside tiled loops.
    int outerTileIndex = -1;     ///< -1 unless there are several levels of tiles.
    int registerBlockIndex = -1; ///< -1 unless the loop along an axis is unrolled or jammed.
    int threadIndex = -1;        ///< -1 outside parallel loops.
    int nestIndex = 0;           ///< Statements of one nest share their loops along the axes.
    std::size_t scheduledStatement = 0;
};

/// One vector of one statement.
struct LaneStrip {
    std::size_t axis = 0;
    std::vector<std::size_t> points;           ///< Its iterations in view, by lane.
    std::vector<GridPosition> maskedPositions; ///< The positions of lanes that no iteration fills.
};

struct AxisTick {
    double position = 0;
    long value = 0;            ///< Of the induction variable.
    bool followsBreak = false; ///< The axis omits values between the previous tick and this one.
};

struct SampleLayout {
    std::vector<PointLayout> pointLayouts; ///< One for each point.
    /// The loops along the first two axes are interchanged relative to the original.
    bool isTransposed = false;
    std::vector<std::string> axisTitles; ///< Such as "j", or "i + j" after a skew.
    std::vector<LaneStrip> strips;
    std::array<std::vector<AxisTick>, 3> ticks; ///< Sorted by position.
    GridPosition minPosition{};
    GridPosition maxPosition{};
    std::size_t overlapCount = 0; ///< The number of statements that need an `overlapOffset`.
    int nestCount = 0;
    std::string nestSummary; ///< Such as "2 nests in t, i". Empty for a single statement.
    /// For each scheduled statement in view: the depth of its loop along each axis, if it has one.
    std::map<std::size_t, std::array<std::optional<std::size_t>, 3>> axisDepths;
};

struct DependenceArrow {
    std::size_t source = 0;
    std::size_t target = 0;
    DependenceKind kind = DependenceKind::Flow;
    std::size_t array = 0;
    bool isViolated = false; ///< By the real schedule, whatever sizes are drawn.
    bool isWitness = false;
    auto operator<=>(const DependenceArrow&) const = default;
};

struct IterationSample {
    Variant variant;
    SampleWindow window;
    std::vector<GroupSize> groupSizes;
    std::vector<StatementInstance> points;
    SampleLayout originalLayout;
    SampleLayout currentLayout; ///< With the drawn sizes of `groupSizes`.
    std::vector<DependenceArrow> arrows;
    bool hasSelectedDependences = false; ///< `arrows` has only those of the request's dependences.
    std::string witnessElement;          ///< The accessed element, if an arrow is the witness.
    std::string caption;                 ///< Describes which part of the domain is shown.
};

/// Throws InputError or LimitExceeded.
IterationSample computeSample(const Variant& variant, const SampleRequest& request);

/// Returns a small sample for each pair of the focus statement's iterators.
std::vector<IterationSample> computePairwiseSamples(const Variant& variant, SampleRequest request);

} // namespace lw
