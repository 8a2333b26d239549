// The dependences between the points of a sample, and which of them a schedule violates.
#pragma once

#include "model/analysis/ordering.h"
#include "model/reports/iteration_sample.h"

namespace lw {

constexpr std::size_t maxSampleArrowCount = 60'000;

/// Returns the pairs of `dependence` that belong to one of `selectedDependences`. `checker` must be
/// that of `variant`, whose lanes are not expanded.
OptionalPairs selectPairs(const Variant& variant, const DependenceChecker& checker,
                          const DependentPairs& dependence,
                          const std::vector<Dependence>& selectedDependences);

/// Finds arrows between the points of one window. Use it within a budget.
class ArrowFinder {
public:
    /// `window` must outlive the finder.
    ArrowFinder(const SampleWindow& window, const Kernel& kernel);

    /// For each statement.
    const std::vector<isl::set>& getIterations() const { return iterations_; }
    /// Sorted. Arrows refer to them by index.
    const std::vector<StatementInstance>& getPoints() const { return points_; }
    std::size_t findPointIndex(const StatementInstance& instance) const;

    /// Returns the arrows of `selectedDependences` or, if that is empty, all arrows.
    std::vector<DependenceArrow>
    findArrows(const Variant& variant, const std::vector<Dependence>& selectedDependences) const;

    /// Returns the arrows that `variant` violates, sorted.
    std::vector<DependenceArrow> findViolatedArrows(const Variant& variant) const;

private:
    bool isInView(const DependentPairs& dependence) const;
    isl::set restrictToWindow(const Kernel& kernel, const DependentPairs& dependence,
                              const isl::map& pairs) const;
    /// Returns the subset of `visiblePairs` that the schedule of `checker` violates.
    isl::set findViolatedPairs(const Kernel& kernel, const DependenceChecker& checker,
                               const DependentPairs& dependence,
                               const isl::set& visiblePairs) const;
    void appendArrows(std::vector<DependenceArrow>& arrows, const DependentPairs& dependence,
                      const isl::set& pairs, bool isViolated) const;

    const SampleWindow& window_;
    std::vector<isl::set> iterations_;
    std::vector<StatementInstance> points_;
};

} // namespace lw
