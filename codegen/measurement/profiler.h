// Where a variant and its original spend their time. docs/measurement.md describes the method.
#pragma once

#include "codegen/measurement/compared_programs.h"
#include "codegen/measurement/worker_pool.h"

namespace lw {

struct VariantProfile {
    TimeProfile current;
    TimeProfile original; ///< Over the nodes of the source kernel's original schedule.
    InputGenerator generator = InputGenerator::Positive; ///< The one that the timing uses.
};

/// Whether `variant` is the unedited kernel, which is its own baseline.
bool isOriginalVariant(const Variant& variant);

/// Whether `measurement` is finished and verified, so that a profile can divide its times.
bool canProfile(const Measurement& measurement);

/// Scales `profile` to the times of `measurement`.
void setMeasuredTimes(VariantProfile& profile, const Measurement& measurement);

/// The implementation of Measurer::profileVariant.
VariantProfile collectProfile(WorkerPool& pool, ComparedPrograms& programs, const Variant& variant,
                              const RunOptions& options, const Measurement& measurement,
                              const std::stop_token& stopToken);

} // namespace lw
