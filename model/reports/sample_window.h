// Selects the iterations to draw: a window of a few values on two or three axes, with every other
// iterator fixed to one value. Iterators of different statements are matched by name.
#pragma once

#include "model/analysis/dependences.h"
#include "model/analysis/legality.h"

#include <set>

namespace lw {

/// Returns the number of iterations per axis that keeps a diagram readable.
constexpr long getDefaultExtent(std::size_t axisCount) {
    return axisCount == 3 ? 5 : 10;
}

/// If there are more than `threshold` statements, only `visibleCount` are drawn.
struct StatementLimit {
    std::size_t threshold = 8; ///< As many as there are colours.
    std::size_t visibleCount = 8;
};

/// The user's choices. Fields that are unset or no longer valid get defaults.
struct SampleRequest {
    std::optional<std::size_t>
        focusStatement;            ///< The statement whose iterators are offered as axes.
    std::vector<std::string> axes; ///< Horizontal, vertical, and depth.
    std::size_t axisCount = 2;
    std::map<std::string, long> startValues; ///< Of axes; the values of hidden iterators.
    std::optional<long> extent; ///< Iterations per axis. By default, enough to show the tiles.
    ParameterOverrides parameters;
    int threadCount = 1;
    std::optional<ViolatedDependence> witness; ///< Drawn even if it lies outside the window.
    StatementLimit statementLimit;
    /// If `axes` is empty: the axes to keep if they show `witness` or `dependences`.
    std::vector<std::string> preferredAxes;
    std::vector<Dependence> dependences; ///< If not empty, only these get arrows.
    bool scalesSizes = true; ///< Tiles and vectors that exceed the window are drawn smaller.
    /// The default focus is a statement that is tiled, unrolled or vectorized, and iterators that
    /// are fused share a dimension whatever their names. Of many distributed statements, only the
    /// nearest are drawn. computeSample sets this.
    bool followsSchedule = false;

    long getExtent() const { return extent.value_or(getDefaultExtent(axisCount)); }
};

struct SampleDimension {
    std::string name;
    Interval range; ///< All the values that it takes.
    Interval visibleRange;
};

struct SampleWindow {
    std::size_t focusStatement = 0;
    std::vector<std::string> axes; ///< Fewer than requested if the focus has fewer iterators.
    std::vector<SampleDimension> dimensions;
    ParameterValues parameters;
    /// Of more than a few statements, those that never share an outermost loop with the focus.
    std::set<std::size_t> omittedStatements;
    /// Set if statements of the focus statement's own nest are omitted too.
    std::optional<std::size_t> visibleStatementCount;
    long extent = 0;
    /// The two ends of the request's witness, which are drawn wherever they lie.
    std::vector<StatementInstance> pinnedInstances;
    /// By axis: the part of its visible range that is skipped, between two distant pinned
    /// instances.
    std::map<std::string, Interval> omittedRanges;
    /// Statements that are drawn even if they run along no axis.
    std::set<std::size_t> requiredStatements;
    /// (statement, iterator) -> the focus statement's iterator that it is fused with, if the names
    /// differ.
    std::map<std::pair<std::size_t, std::string>, std::string> iteratorAliases;

    const SampleDimension* findDimension(const std::string& name) const;

    /// Convert between an iterator of `statement` and the dimension along which it is drawn.
    std::string getDimensionName(std::size_t statement, const std::string& iterator) const;
    std::string getIteratorName(std::size_t statement, const std::string& dimension) const;

    bool isDrawn(const Kernel& kernel, std::size_t statement) const;

    /// Whether `instance` is within the visible ranges, which a pinned instance need not be.
    bool contains(const Kernel& kernel, const StatementInstance& instance) const;
};

/// Throws InputError for parameter values that the kernel does not allow. Call it within a budget.
SampleWindow resolveWindow(const Variant& variant, const SampleRequest& request);

/// The statement's iterations in the window, without parameters.
isl::set getVisibleIterations(const SampleWindow& window, const Kernel& kernel,
                              std::size_t statement);

} // namespace lw
