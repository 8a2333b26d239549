// The result of timing a schedule against the original. docs/measurement.md gives the rules.
#pragma once

#include "codegen/measurement/timing_comparison.h"
#include "model/kernel/parameters.h"

namespace lw {

/// The reference that the outputs were compared with.
enum class ReferenceKind : std::uint8_t {
    None,
    Model,  ///< The model in its original order.
    Source, ///< The user's code, compiled without passing through the model.
};

struct Measurement {
    enum class Stage : std::uint8_t {
        Compiling,
        TimingCurrent,
        TimingBaseline,
        CheckingOrder,
        Done
    };
    enum class CheckStatus : std::uint8_t {
        Pending,
        Verified, ///< The outputs equal the original's, bit for bit or within the tolerance.
        Mismatch,
        NotFinite, ///< No input generator produced finite outputs.
    };

    Stage stage = Stage::Compiling;
    CheckStatus checkStatus = CheckStatus::Pending;
    std::string failureReason; ///< Why verification failed; empty until it fails.
    std::optional<Timing> currentTiming;
    std::optional<Timing> baselineTiming;
    /// Elapsed time of the baseline's first run, while it is running.
    double baselineElapsedSeconds = 0;
    std::optional<double> tolerance; ///< Set only if the schedule uses a fast-math option.
    std::optional<double> maxError;  ///< Set with `tolerance`, after the comparison.
    int threadCount = 1;
    bool usesSyntheticBodies = false;
    bool usesInputFiles = false;
    ParameterValues parameters;
    ReferenceKind referenceKind = ReferenceKind::None;
    std::string referenceNote;  ///< Limitations of the reference, such as why it is only the model.
    bool hasFallenBack = false; ///< The export's guards failed, so the original loops were timed.
    bool isSaved = false;       ///< Read from a .loopwright file: this process has checked nothing.
    /// The labels of the opaque statements, which neither time includes. Usually empty.
    std::string omittedStatements;
    bool replacesBlas = false; ///< The baseline has plain loops where the file may call BLAS.
};

/// Sets the members of `measurement` that depend only on `variant`.
void describeMeasuredVariant(Measurement& measurement, const Variant& variant);

/// Such as "without S3" or "over loops, not BLAS"; empty if the speedup is the whole program's.
std::string formatSpeedupScope(const Measurement& measurement);

/// Such as "checked against the source".
std::string describeReference(ReferenceKind referenceKind);

/// Returns nullopt until both timings are known, and if verification failed.
std::optional<double> computeSpeedup(const Measurement& measurement);

/// Returns nullopt without a speedup, and for the original, which is its own baseline.
std::optional<TimingComparison> compareWithBaseline(const Measurement& measurement);

/// Returns the time of the schedule; nullopt unless it is verified and the export's guards held.
std::optional<Timing> getVerifiedTiming(const Measurement& measurement);

/// Returns nullopt unless both measurements have a verified timing.
std::optional<TimingComparison> compareMeasurements(const Measurement& referenceMeasurement,
                                                    const Measurement& measurement);

/// Such as "1.90× slower than the previous step"; empty unless compareMeasurements has a result.
std::string describeStepChange(const Measurement& previousMeasurement,
                               const Measurement& measurement);

/// Such as "Timing the original".
std::string describeMeasurementStage(Measurement::Stage stage);

/// Such as "125 ms ±1%".
std::string formatTiming(const Timing& timing);

/// Such as "69×" or "1.03×".
std::string formatSpeedup(double speedup);

/// Such as "±0.02", with the decimals of formatSpeedup.
std::string formatSpeedupSpread(const TimingComparison& comparison);

/// Such as "69× ±1, checked against the source", "1.01× ±0.03 (within noise), checked against the
/// model" or "at least 12×, not yet checked"; empty if no speedup or bound is known yet.
std::string formatMeasurementSummary(const Measurement& measurement);

/// Such as "2 threads · n=1000 · synthetic bodies".
std::string formatMeasurementConditions(const Measurement& measurement, const Kernel& kernel);

} // namespace lw
