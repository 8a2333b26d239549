// Quick timings of one nest of a kernel, for comparing its candidates.
#pragma once

#include "codegen/search/search_timer.h"

#include <set>

namespace lw {

class TimingProbe {
public:
    /// Times `statements`. If they are in a long time loop, only its first iterations run.
    /// `timer` must outlive this object.
    TimingProbe(const SearchTimer& timer, const Variant& startVariant,
                std::set<std::size_t> statements, RunOptions options);

    /// Returns the time of the whole nest, or nullopt if that exceeds `cutoffSeconds`. Throws as
    /// Measurer::measureVariant does.
    std::optional<double> measureSeconds(const Variant& variant, double cutoffSeconds,
                                         const std::stop_token& stopToken) const;

    bool isShortened() const { return extrapolationFactor_ > 1; }
    TimingProbe withFullSize() const;

private:
    Variant extractNest(const Variant& variant) const;

    const SearchTimer* timer_;
    std::set<std::size_t> statements_;
    RunOptions options_;
    std::map<std::size_t, Set> timePrefixes_; ///< By statement.
    double extrapolationFactor_ = 1;
};

} // namespace lw
