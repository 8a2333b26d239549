#include "codegen/measurement/export_measurement.h"

#include "codegen/c/vector_prelude.h"
#include "codegen/measurement/input_selection.h"
#include "codegen/measurement/output_comparison.h"
#include "codegen/measurement/run_request.h"
#include "codegen/measurement/small_comparison.h"
#include "codegen/measurement/tolerance.h"
#include "model/analysis/declared_threads.h"
#include "model/polyhedral/isl_context.h"
#include "model/support/errors.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <ranges>

namespace lw {
namespace {

long multiplyExtents(const std::vector<long>& extents) {
    return std::reduce(extents.begin(), extents.end(), 1L, std::multiplies<>());
}

/// Builds and compares the runs of a file and of its export, which get the same memory. Their
/// kernels may order and delinearize the arrays differently, so arrays are matched by name.
class ExportComparer {
public:
    ExportComparer(const Variant& variant, const std::shared_ptr<const Kernel>& exportedKernel,
                   const RunOptions& options, const std::stop_token& stopToken)
        : original_(makeBaselineVariant(getSourceKernel(variant.kernel))),
          exported_(makeBaselineVariant(exportedKernel)), options_(options),
          modelOptions_{.threadCount = options.threadCount},
          programs_(original_, modelOptions_, referenceCache_, stopToken),
          originalArrays_(findInterfaceArrays(*original_.kernel)) {
        requireSameOpaqueStatements();
        exportedArrays_.compared = matchArrays(originalArrays_.compared);
        exportedArrays_.inputOnly = matchArrays(originalArrays_.inputOnly);
        exportedCode_ = lowerToC(exported_);
    }

    /// A shift by data, or a conversion to an integer, is undefined for large values.
    bool needsSmallInputs() const { return programs_.hasPartialOperations(); }

    RunRequest buildOriginalRequest(const ParameterValues& parameters, InputGenerator generator) {
        RunRequest request = programs_.buildModelRequest(parameters);
        request.generator = generator;
        request.isTimed = false;
        return withInputFiles(std::move(request), *original_.kernel, options_);
    }

    /// Throws InputError if the export's context excludes the sizes of `originalRequest`.
    RunRequest buildExportRequest(const RunRequest& originalRequest) const {
        RunRequest request = buildRequest(*exported_.kernel, exportedCode_,
                                          translateParameters(originalRequest), exportedArrays_);
        for (std::size_t index = 0;
             index < originalArrays_.compared.size() + originalArrays_.inputOnly.size(); ++index) {
            if (multiplyExtents(request.arrays[index].extents) >
                multiplyExtents(originalRequest.arrays[index].extents))
                throw LimitExceeded("the export gives an array other dimensions than the file");
            request.arrays[index] = originalRequest.arrays[index];
        }
        request.generator = originalRequest.generator;
        request.threadCount = usesThreads(exported_.schedule) ? options_.threadCount : 1;
        request.isTimed = false;
        return request;
    }

    /// Lifting fuses a product into the sum that uses it, also across tasklets that a step has
    /// brought together. The last bits may therefore differ even without a fast-math option, and
    /// an ill-conditioned kernel amplifies that. A difference counts only if it remains without
    /// fusion.
    std::string findMismatch(FinishedRun exportRun, FinishedRun originalRun,
                             const ParameterValues& parameters, WorkerPool& pool,
                             const WorkerPool::RunMonitor& monitor) const {
        const double tolerance = computeFastMathTolerance(*original_.kernel, parameters);
        const auto compareRuns = [&] {
            return compareOutputs(programs_, exportRun, originalRun, tolerance, pool, monitor)
                .mismatch;
        };
        if (compareRuns().empty())
            return "";
        for (FinishedRun* run : {&exportRun, &originalRun}) {
            run->request.source.insert(0, disableFmaDirectives);
            run->request.isTimed = false;
            run->report = pool.runRequest(run->request, monitor);
        }
        const std::string mismatch = compareRuns();
        return mismatch.empty() ? ""
                                : "in the export as it is read back, " + mismatch +
                                      formatParameterClause(*original_.kernel, parameters);
    }

private:
    /// A step such as `peel` may copy an opaque statement, so the export may have more of them.
    void requireSameOpaqueStatements() const {
        const std::set<std::size_t> omitted = findOmittedStatements(*exported_.kernel);
        if (omitted.size() <= findOmittedStatements(*original_.kernel).size())
            return;
        for (const std::size_t index : omitted)
            if (const std::string& reason = exported_.kernel->statements[index].unsupportedReason;
                !std::ranges::contains(original_.kernel->statements, reason,
                                       &Statement::unsupportedReason))
                throw LimitExceeded(fmt::format("a part of the export cannot be lifted again ({})",
                                                replaceControlCharacters(reason)));
    }

    std::vector<std::size_t> matchArrays(const std::vector<std::size_t>& originalIndices) const {
        const std::vector<Array>& arrays = exported_.kernel->arrays;
        std::vector<std::size_t> indices;
        indices.reserve(originalIndices.size());
        for (const std::size_t originalIndex : originalIndices) {
            const Array& original = original_.kernel->arrays[originalIndex];
            const auto match = std::ranges::find(arrays, original.name, &Array::name);
            indices.push_back(static_cast<std::size_t>(match - arrays.begin()));
            if (match == arrays.end() || match->type != original.type ||
                (match->storage != Storage::Argument &&
                 !isAccessedByOmittedStatement(*exported_.kernel, indices.back())))
                throw LimitExceeded(fmt::format("the array {} has no counterpart in the export",
                                                quoteExcerpt(original.name)));
        }
        return indices;
    }

    /// An array that the export's kernel could not delinearize has a parameter NAME_length.
    ParameterValues translateParameters(const RunRequest& originalRequest) const {
        ParameterOverrides values;
        for (const auto& [name, value] :
             std::views::zip(original_.kernel->parameters, originalRequest.sizes))
            values[name] = value;
        const Kernel& kernel = *original_.kernel;
        const std::vector<ArrayShape> shapes = withBudget(analysisBudget, "sizing the arrays", [&] {
            return computeArrayShapes(
                kernel, {std::from_range,
                         originalRequest.sizes | std::views::take(kernel.parameters.size())});
        });
        for (const auto& [array, shape] : std::views::zip(kernel.arrays, shapes))
            values.try_emplace(array.name + "_length", multiplyExtents(shape.extents));
        for (std::size_t index = 0; const std::string& name : exported_.kernel->parameters)
            if (!std::ranges::contains(exported_.kernel->products, index++,
                                       &ParameterProduct::parameter) &&
                !values.contains(name))
                throw LimitExceeded(
                    fmt::format("the export has a size {} that the file does not determine", name));
        std::erase_if(values, [&](const auto& entry) {
            return !std::ranges::contains(exported_.kernel->parameters, entry.first);
        });
        return chooseParameters(*exported_.kernel, values, SizePurpose::Display);
    }

    Variant original_;
    Variant exported_;
    const RunOptions& options_;
    RunOptions modelOptions_;
    SourceReferenceCache referenceCache_;
    ComparedPrograms programs_;
    InterfaceArrays originalArrays_;
    InterfaceArrays exportedArrays_;
    GeneratedCode exportedCode_;
};

/// Returns nullopt if the file has no finite outputs at these sizes.
std::optional<std::string> compareExportAtSize(ExportComparer& comparer,
                                               const ParameterValues& parameters, WorkerPool& pool,
                                               const WorkerPool::RunMonitor& monitor) {
    for (const InputGenerator generator :
         {InputGenerator::Positive, InputGenerator::DiagonallyDominant, InputGenerator::Small}) {
        FinishedRun originalRun{comparer.buildOriginalRequest(parameters, generator), RunReport()};
        FinishedRun exportRun;
        try {
            exportRun.request = comparer.buildExportRequest(originalRun.request);
            originalRun.report = pool.runRequest(originalRun.request, monitor);
        } catch (const InputError&) {
            return std::nullopt;
        } catch (const KernelCrashed&) { // A generated subscript is out of bounds.
            continue;
        }
        if (originalRun.report.outputClass == OutputClass::NotFinite)
            continue;
        try {
            exportRun.report = pool.runRequest(exportRun.request, monitor);
        } catch (const KernelCrashed&) {
            return "the export crashes when it is read back and run, and the file does not";
        }
        if (std::string mismatch =
                comparer.findMismatch(exportRun, originalRun, parameters, pool, monitor);
            mismatch.empty() || generator == InputGenerator::Small || !comparer.needsSmallInputs())
            return mismatch;
    }
    return std::nullopt;
}

/// The statements of the BLAS calls of `variant`, if `exportedKernel` has fewer of them.
std::set<std::size_t> findLostBlasStatements(const Variant& variant, const Kernel& exportedKernel) {
    const auto isBlas = [](const Statement& statement) { return !statement.blasRoutine.empty(); };
    if (std::ranges::count_if(exportedKernel.statements, isBlas) >=
        std::ranges::count_if(variant.kernel->statements, isBlas))
        return {};
    const std::set<std::size_t> replaced = findReplacedBlasStatements(variant);
    return replaced.empty() ? findKeptBlasStatements(variant) : replaced;
}

std::vector<std::string> listExportNotes(const Variant& variant) {
    const Kernel& kernel = *getSourceKernel(variant.kernel);
    std::vector<std::string> notes{describeOmittedStatements(kernel)};
    if (findReplacedBlasStatements(variant).empty())
        notes.push_back(describeBlasTiming(variant));
    if (const std::set<std::size_t> statements = findUnprovedParallelStatements(kernel);
        !statements.empty())
        notes.push_back(fmt::format("The file runs {} on threads. The baseline does not, since "
                                    "those iterations are not proved independent.",
                                    formatStatementLabels(kernel, statements)));
    std::erase(notes, "");
    return notes;
}

void timeAndCompareExport(ExportMeasurement& result, ExportComparer& comparer,
                          const RunOptions& options, WorkerPool& pool,
                          const WorkerPool::RunMonitor& monitor) {
    FinishedRun originalRun;
    selectInputGenerator(options, [&](InputGenerator generator) {
        originalRun.request = comparer.buildOriginalRequest(options.parameters, generator);
        originalRun.report = pool.runReference(originalRun.request, monitor);
        return originalRun.report.outputClass;
    });
    FinishedRun exportRun{comparer.buildExportRequest(originalRun.request), RunReport()};
    exportRun.request.isTimed = true;
    exportRun.report = pool.runRequest(exportRun.request, monitor);
    result.timing = summarizeSamples(exportRun.report.runSeconds);
    result.mismatch =
        comparer.findMismatch(exportRun, originalRun, options.parameters, pool, monitor);
    if (!result.mismatch.empty() && comparer.needsSmallInputs())
        result.mismatch = compareExportAtSize(comparer, options.parameters, pool, monitor)
                              .value_or(result.mismatch);
}

} // namespace

std::string compareExportedKernel(const Variant& variant,
                                  const std::shared_ptr<const Kernel>& exportedKernel,
                                  int threadCount, const std::stop_token& stopToken) {
    constexpr double timeoutSeconds = 30;
    const RunOptions options{.threadCount = threadCount};
    const Kernel& kernel = *getSourceKernel(variant.kernel);
    ExportComparer comparer(variant, exportedKernel, options, stopToken);
    WorkerPool pool;
    bool isConclusive = false;
    for (const ParameterValues& parameters : chooseEdgeCaseParameters(kernel)) {
        if (!isQuickToRun(kernel, parameters))
            continue;
        const std::optional<std::string> mismatch =
            compareExportAtSize(comparer, parameters, pool, {stopToken, timeoutSeconds});
        if (mismatch && !mismatch->empty())
            return *mismatch;
        isConclusive |= mismatch.has_value();
    }
    if (!isConclusive)
        throw LimitExceeded("the kernel has no small sizes with finite outputs");
    return "";
}

ExportMeasurement timeExportedKernel(WorkerPool& pool, const Variant& variant,
                                     const std::shared_ptr<const Kernel>& exportedKernel,
                                     const RunOptions& options, Measurement scheduleMeasurement,
                                     const std::stop_token& stopToken) {
    ExportMeasurement result{.scheduleMeasurement = std::move(scheduleMeasurement),
                             .notes = listExportNotes(variant)};
    const std::optional<Timing> baselineTiming = result.scheduleMeasurement.baselineTiming;
    if (!getVerifiedTiming(result.scheduleMeasurement) || !baselineTiming) {
        result.unknownReason = result.scheduleMeasurement.failureReason;
        return result;
    }
    try {
        ExportComparer comparer(variant, exportedKernel, options, stopToken);
        timeAndCompareExport(result, comparer, options, pool, {stopToken, options.timeoutSeconds});
    } catch (const DiagnosticError& error) {
        result.unknownReason = error.what();
    } catch (const RunFailed& error) {
        result.unknownReason = error.what();
    }
    if (const std::set<std::size_t> statements = findLostBlasStatements(variant, *exportedKernel);
        !statements.empty())
        result.unknownReason =
            fmt::format("it has loops where the file has {}. The file may run that through BLAS, "
                        "which Loopwright cannot time, and which is usually faster than such loops",
                        formatBlasCalls(*variant.kernel, statements));
    if (result.timing && result.unknownReason.empty() && result.mismatch.empty())
        result.speedup = baselineTiming->medianSeconds / result.timing->medianSeconds;
    return result;
}

bool isShortOfSchedule(const ExportMeasurement& measurement) {
    constexpr double minKeptFraction = 0.7;
    return !measurement.speedup ||
           *measurement.speedup <
               minKeptFraction * computeSpeedup(measurement.scheduleMeasurement).value_or(0);
}

std::string describeExportMeasurement(const ExportMeasurement& measurement) {
    if (!measurement.mismatch.empty())
        return "Do not use the export, since its results differ at the timed sizes: " +
               measurement.mismatch + '.';
    std::vector<std::string> sentences;
    const double scheduleSpeedup = computeSpeedup(measurement.scheduleMeasurement).value_or(1);
    if (!measurement.speedup)
        sentences.push_back("No speedup is claimed for the export: " + measurement.unknownReason +
                            '.');
    else if (isShortOfSchedule(measurement))
        sentences.push_back(fmt::format(
            "As written, the export has a speedup of only {} over the file, not the schedule's {}{}"
            ". It has none of Loopwright's vector code.",
            formatSpeedup(*measurement.speedup), formatSpeedup(scheduleSpeedup),
            *measurement.speedup < 1 ? ", so it is slower than the file" : ""));
    else
        sentences.push_back(fmt::format(
            "As written, the export has a speedup of {} over the file (the schedule has {}).",
            formatSpeedup(*measurement.speedup), formatSpeedup(scheduleSpeedup)));
    if (measurement.speedup)
        sentences.append_range(measurement.notes);
    return joinStrings(sentences, " ");
}

} // namespace lw
