#include "codegen/measurement/export_check.h"

#include "codegen/measurement/measurer.h"
#include "codegen/measurement/small_comparison.h"
#include "model/formats/common/format.h"
#include "model/kernel/untimed_parts.h"
#include "model/support/errors.h"

#include <fmt/core.h>

namespace lw {
namespace {

/// For one run of a kernel whose sizes are constants, and so cannot be made small.
constexpr double exportCheckTimeoutSeconds = 30;

ExportCheck compareKernel(const Exploration& exploration, const RunOptions& options,
                          SourceReferenceCache& referenceCache, WorkerPool& pool,
                          const std::stop_token& stopToken) {
    const Variant& variant = exploration.variant;
    ComparedPrograms programs(variant, options, referenceCache, stopToken);
    ExportCheck check{programs.getReferenceKind()};
    if (!programs.getReferenceNote().empty())
        check.notes.push_back(programs.getReferenceNote());
    if (const std::set<std::size_t> omitted = findOmittedStatements(*variant.kernel);
        !omitted.empty() && findRunBlocker(*variant.kernel).empty())
        check.notes.push_back(
            fmt::format("The comparison leaves out {}, which could not be lifted.",
                        formatStatementLabels(*variant.kernel, omitted)));
    const std::vector<ParameterValues> sizes =
        chooseEdgeCaseParameters(*getSourceKernel(variant.kernel));
    if (check.referenceKind == ReferenceKind::Model && !sizes.empty() &&
        !isQuickToRun(*variant.kernel, sizes.front()))
        throw LimitExceeded(
            "the kernel's sizes are large constants; `run` compares it at those sizes");
    const SmallComparison comparison =
        compareAtSizes(programs, sizes, pool, {stopToken, exportCheckTimeoutSeconds});
    if (!comparison.mismatch.empty())
        check.mismatch = variant.kernel->name + ": " + comparison.mismatch;
    else if (!comparison.isConclusive)
        throw LimitExceeded("no generated inputs gave finite outputs from the scheduled loops");
    return check;
}

} // namespace

ExportCheck checkExport(const History& history, const ToolRunner& runTool,
                        const std::stop_token& stopToken) {
    return checkExport(listExportedKernels(history), runTool, stopToken);
}

ExportCheck checkExport(const std::vector<Exploration>& exportedKernels, const ToolRunner& runTool,
                        const std::stop_token& stopToken) {
    if (exportedKernels.empty())
        return {};
    const RunOptions options{.threadCount = countAvailableCores(),
                             .program = exportedKernels.front().program,
                             .runTool = runTool};
    WorkerPool pool;
    SourceReferenceCache referenceCache;
    ExportCheck combinedCheck{ReferenceKind::Source};
    for (const Exploration& exploration : exportedKernels) {
        ExportCheck check;
        try {
            check = withSourceFallback(referenceCache, [&] {
                return compareKernel(exploration, options, referenceCache, pool, stopToken);
            });
        } catch (const LimitExceeded& error) {
            check.notes = {fmt::format("The results of {} were not compared: {}.",
                                       exploration.variant.kernel->name, error.what())};
        }
        if (!check.mismatch.empty())
            return check;
        combinedCheck.referenceKind = std::min(combinedCheck.referenceKind, check.referenceKind);
        combinedCheck.notes.append_range(check.notes);
    }
    return combinedCheck;
}

} // namespace lw
