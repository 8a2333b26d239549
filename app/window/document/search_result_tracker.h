// Converts a search's progress reports into the speedup and headline that the window shows.
#pragma once

#include "codegen/search/optimizer.h"
#include "views/panes/optimize_view.h"

namespace lw {

class SearchResultTracker {
public:
    /// `startMeasurement` measures the variant that the search starts from; it may be incomplete.
    explicit SearchResultTracker(const Measurement& startMeasurement = {});

    const OptimizeView::BestResult& updateBestResult(const SearchResult& searchResult);

private:
    std::optional<double> startSpeedup_; ///< Reset once the search has timed its starting variant.
    /// The baseline time for speedup estimates, or zero if unknown.
    double originalSeconds_;
    OptimizeView::BestResult bestResult_;
};

} // namespace lw
