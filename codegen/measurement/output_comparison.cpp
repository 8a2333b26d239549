#include "codegen/measurement/output_comparison.h"

#include "codegen/measurement/tolerance.h"
#include "codegen/protocol/element_type.h"
#include "codegen/protocol/npy.h"
#include "model/support/errors.h"

#include <QTemporaryDir>
#include <fmt/core.h>

#include <cmath>
#include <ranges>

namespace lw {
namespace {

struct ElementMismatch {
    long index = 0;
    std::string actual;
    std::string expected;
};

template <class Element>
std::optional<ElementMismatch> findFirstMismatch(const ArraySpec& spec,
                                                 const std::string& expectedFile) {
    const std::vector<Element> actual = readNpyElements<Element>(spec.outputFile, spec);
    const std::vector<Element> expected = readNpyElements<Element>(expectedFile, spec);
    const auto [actualEnd, expectedEnd] =
        std::ranges::mismatch(actual, expected, [](Element left, Element right) {
            return left == right ? std::signbit(left) == std::signbit(right)
                                 : std::isnan(left) && std::isnan(right);
        });
    if (actualEnd == actual.end())
        return std::nullopt;
    return ElementMismatch{actualEnd - actual.begin(), fmt::format("{}", *actualEnd),
                           fmt::format("{}", *expectedEnd)};
}

std::string formatSubscripts(const ArraySpec& spec, long index) {
    std::string text;
    for (long baseOffset = spec.baseOffset;
         const long extent : spec.extents | std::views::reverse) {
        text.insert(0, fmt::format("[{}]", index % extent - baseOffset % extent));
        index /= extent;
        baseOffset /= extent;
    }
    return text;
}

/// Repeats `run` if it has not saved each of `arrays`.
void saveArrays(FinishedRun& run, const std::vector<std::size_t>& arrays,
                const QTemporaryDir& directory, const std::string& prefix, WorkerPool& pool,
                const WorkerPool::RunMonitor& monitor) {
    bool isComplete = true;
    for (const std::size_t array : arrays)
        if (std::string& file = run.request.arrays[array].outputFile; file.empty()) {
            file = fmt::format("{}/{}{}.npy", directory.path().toStdString(), prefix, array);
            isComplete = false;
        }
    run.request.isTimed = false;
    if (!isComplete)
        pool.runRequest(run.request, monitor);
}

} // namespace

OutputDifference compareOutputs(const ComparedPrograms& programs, FinishedRun scheduleRun,
                                FinishedRun referenceRun, std::optional<double> tolerance,
                                WorkerPool& pool, const WorkerPool::RunMonitor& monitor) {
    const std::vector<std::string> names = programs.listOutputNames();
    const std::string referenceName =
        programs.getReferenceKind() == ReferenceKind::Source ? "the source" : "the original order";
    std::vector<std::size_t> differingArrays;
    for (std::size_t array = 0; array < names.size(); ++array)
        if (scheduleRun.report.digests[array] != referenceRun.report.digests[array])
            differingArrays.push_back(array);

    OutputDifference difference;
    std::optional<QTemporaryDir> directory;
    if (!differingArrays.empty()) {
        if (!directory.emplace().isValid())
            throw LimitExceeded("cannot create a temporary directory for the outputs: " +
                                directory->errorString().toStdString());
        saveArrays(scheduleRun, differingArrays, *directory, "schedule", pool, monitor);
        saveArrays(referenceRun, differingArrays, *directory, "reference", pool, monitor);
    }
    for (const std::size_t array : differingArrays) {
        const ArraySpec& spec = scheduleRun.request.arrays[array];
        const std::string& expectedFile = referenceRun.request.arrays[array].outputFile;
        if (tolerance && isFloating(spec.type)) {
            const double error = computeMaxError(spec, expectedFile);
            if (error > std::max(difference.maxError, *tolerance))
                difference.mismatch =
                    fmt::format("{} differs from that of {} by {:.2g}, and the tolerance is {:.2g}",
                                names[array], referenceName, error, *tolerance);
            difference.maxError = std::max(difference.maxError, error);
        } else if (const std::optional<ElementMismatch> firstMismatch =
                       visitElementType(spec.type, [&]<class Element>(Element) {
                           return findFirstMismatch<Element>(spec, expectedFile);
                       })) {
            difference.mismatch =
                fmt::format("{}{} is {}, but {} gives {}", names[array],
                            formatSubscripts(spec, firstMismatch->index), firstMismatch->actual,
                            referenceName, firstMismatch->expected);
            return difference;
        }
    }
    for (std::size_t array = 0; array < names.size() && difference.mismatch.empty(); ++array)
        if (scheduleRun.report.redZoneDigests[array] != referenceRun.report.redZoneDigests[array])
            difference.mismatch =
                fmt::format("the schedule and {} differ in what they write beyond the ends of {}",
                            referenceName, names[array]);
    return difference;
}

} // namespace lw
