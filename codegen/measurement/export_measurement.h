// An export that cannot carry every annotation is read back, and then checked and timed as it is
// written: with its own threads, and without vector code. The reference is the open file.
#pragma once

#include "codegen/measurement/measurement.h"
#include "codegen/measurement/run_options.h"
#include "codegen/measurement/worker_pool.h"

namespace lw {

struct ExportMeasurement {
    Measurement scheduleMeasurement;
    std::optional<Timing> timing;
    /// Over the file as it is declared. Set unless `unknownReason` or `mismatch` is.
    std::optional<double> speedup;
    std::string unknownReason;
    std::string mismatch; ///< The first element in which the export differs from the file.
    std::vector<std::string> notes; ///< Sentences on what the figure does not cover.
};

/// Compares `exportedKernel`, which was read from an export of `variant`, with the original of
/// `variant` at a few small sizes. Returns the first difference, or an empty string. Throws
/// LimitExceeded with the reason if the two cannot be compared.
std::string compareExportedKernel(const Variant& variant,
                                  const std::shared_ptr<const Kernel>& exportedKernel,
                                  int threadCount, const std::stop_token& stopToken);

/// Times and compares `exportedKernel` at the sizes of `options`. `scheduleMeasurement` is that of
/// `variant` with `options`. An error becomes the `unknownReason`. Throws Cancelled.
ExportMeasurement timeExportedKernel(WorkerPool& pool, const Variant& variant,
                                     const std::shared_ptr<const Kernel>& exportedKernel,
                                     const RunOptions& options, Measurement scheduleMeasurement,
                                     const std::stop_token& stopToken);

/// Whether the user may get less than 70% of the speedup that the schedule was reported to have.
bool isShortOfSchedule(const ExportMeasurement& measurement);

/// Such as "As written, the export has a speedup of 1.80× over the file (the schedule has 2.00×)."
std::string describeExportMeasurement(const ExportMeasurement& measurement);

} // namespace lw
