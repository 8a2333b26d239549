// The `results` of a .loopwright file. docs/formats.md lists the keys.
#pragma once

#include "app/session/saved_results.h"
#include "model/support/json_input.h"

namespace lw {

struct SavedResultsReadResult {
    SavedResults results;
    std::string errorMessage; ///< The first error, with its JSON path; empty if there is none.
};

/// Skips each malformed result set, since an error here must not keep the history from opening.
SavedResultsReadResult readSavedResults(const Json& resultsJson);

/// Writes only verified measurements: a failure is found again by measuring.
Json writeSavedResults(const SavedResults& results);

} // namespace lw
