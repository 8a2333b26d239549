#include "app/cli/invocation.h"
#include "app/cli/memory_summary.h"
#include "app/session/files.h"
#include "model/dataflow/node_times.h"
#include "model/formats/common/program_graph.h"
#include "model/support/text.h"
#include "views/dataflow/scene_painter.h"
#include "views/iterations/iteration_diagram.h"
#include "views/memory/memory_diagram.h"
#include "views/nest/nest_layout.h"

#include <QGuiApplication>

#include <algorithm>

namespace lw {
namespace {

SampleRequest makeSampleRequest(const Invocation& invocation) {
    const Options& options = invocation.options;
    const Kernel& kernel = invocation.getKernel();
    SampleRequest request{.axes = options.axes,
                          .axisCount = options.axes.size() == 3 ? 3U : 2U,
                          .threadCount = options.threadCount};
    if (options.windowExtent != 0)
        request.extent = options.windowExtent;
    if (options.axes.empty()) {
        if (const Verdict verdict = checkLegality(invocation.getVariant(), 1);
            !verdict.violations.empty())
            request = focusOnViolation(request, kernel, verdict.violations.front());
    } else {
        const auto focusStatement =
            std::ranges::find_if(kernel.statements, [&](const Statement& statement) {
                return std::ranges::all_of(options.axes, [&](const std::string& axis) {
                    return std::ranges::count(statement.iterators, axis) == 1 &&
                           std::ranges::count(options.axes, axis) == 1;
                });
            });
        if (focusStatement == kernel.statements.end() || options.axes.size() > 3)
            throw InputError("--axes " + joinStrings(options.axes, ",") +
                             ": expected up to three different iterators of one statement");
        request.focusStatement = focusStatement - kernel.statements.begin();
    }
    if (!invocation.session.parameterOverrides.empty())
        request.parameters = invocation.session.parameterOverrides;
    return request;
}

std::vector<IterationSample> computeRequestedSamples(const Invocation& invocation) {
    const SampleRequest request = makeSampleRequest(invocation);
    return invocation.options.viewName == "pairs"
               ? computePairwiseSamples(invocation.getVariant(), request)
               : std::vector{computeSample(invocation.getVariant(), request)};
}

IterationStyle makeIterationStyle(const Options& options) {
    static const std::map<std::string, ColorMode> colorings{{"statement", ColorMode::Statement},
                                                            {"time", ColorMode::Time},
                                                            {"tile", ColorMode::Tile},
                                                            {"thread", ColorMode::Thread}};
    return {colorings.at(options.colorMode)};
}

/// Measures `variant` and adds its times to `graph`. Returns the legend's note, which says why if
/// there are no times.
std::string addMeasuredTimes(DataflowGraph& graph, const Variant& variant,
                             const RunOptions& runOptions) {
    if (checkLegality(variant, 1).legality != Legality::Legal)
        return "Only a legal schedule is timed.";
    printNote("Timing…");
    Measurer measurer;
    const Measurement measurement = measurer.measureVariant(variant, runOptions);
    if (!canProfile(measurement))
        return "There are no times, because the measurement failed. loopwright run says why.";
    const TimeProfile profile = measurer.profileVariant(variant, runOptions, measurement).current;
    addTimes(graph, variant, profile);
    return describeTimeProfile(profile);
}

Diagram buildDataflowDiagram(const Invocation& invocation) {
    static const std::map<std::string, std::optional<Metric>> metrics{
        {"", std::nullopt},
        {"volume", Metric::Volume},
        {"operations", Metric::Operations},
        {"intensity", Metric::Intensity},
        {"time", Metric::Time}};
    const std::optional<Metric> metric = metrics.at(invocation.options.overlayName);
    const RunOptions runOptions = metric ? makeRunOptions(invocation) : RunOptions();
    const ProgramGraphs graphs =
        buildProgramGraphs(invocation.session.history.getCurrentExploration(),
                           metric ? std::optional(runOptions.parameters) : std::nullopt);
    const bool drawsCurrent = graphs.current && !invocation.options.drawsOriginalGraph;
    std::shared_ptr<const DataflowGraph> graph = drawsCurrent ? graphs.current : graphs.original;
    if (graph->legality != Legality::Legal)
        printNote(replaceControlCharacters(graph->caption));
    std::string overlayNote;
    if (metric == Metric::Time) {
        const Variant& variant = invocation.getVariant();
        const auto timedGraph = std::make_shared<DataflowGraph>(*graph);
        overlayNote = addMeasuredTimes(
            *timedGraph,
            drawsCurrent ? variant : makeBaselineVariant(getSourceKernel(variant.kernel)),
            runOptions);
        printNote(overlayNote);
        graph = timedGraph;
    }
    return createDataflowDiagram(
        std::make_shared<const DataflowScene>(graph, computeDefaultExpansion(*graph),
                                              Theme::createPrintTheme(), std::stop_token(), metric),
        toQString(overlayNote));
}

/// Also stores the memory summary in `json`.
Diagram buildMemoryDiagram(const Invocation& invocation, Json& json) {
    const MemoryAnalysisSummary summary = computeMemorySummary(invocation);
    json["memory"] = memorySummaryToJson(summary);
    const MemoryReport& report = summary.currentReport;
    const long windowExtent = invocation.options.windowExtent;
    return createMemoryDiagram(
        {std::make_shared<const AccessTrace>(
             buildAccessTrace(report.variant, report.parameters, report.caches.lineBytes,
                              {.extent = windowExtent != 0 ? windowExtent : defaultTraceExtent})),
         std::make_shared<const MemoryReport>(report),
         summary.originalReport ? std::make_shared<const MemoryReport>(*summary.originalReport)
                                : nullptr,
         summary.bottleneck, summary.roofline});
}

Diagram buildRequestedDiagram(const Invocation& invocation, Json& json) {
    const Options& options = invocation.options;
    if (options.viewName == "memory")
        return buildMemoryDiagram(invocation, json);
    if (options.viewName == "nest")
        return createNestDiagram(buildOutline(invocation.getVariant()));
    if (options.viewName == "dataflow")
        return buildDataflowDiagram(invocation);
    return createIterationDiagram(computeRequestedSamples(invocation), makeIterationStyle(options));
}

/// Returns the contents of the output file.
QByteArray renderRequestedFile(const Invocation& invocation, Json& json) {
    const Options& options = invocation.options;
    const std::string format = getFileExtension(options.outputPath);
    if (format == "gif" && (options.viewName == "iterations" || options.viewName == "pairs"))
        return encodeAnimation(withErrorContext(options.inputPath, [&] {
            return createIterationAnimation(computeRequestedSamples(invocation),
                                            makeIterationStyle(options));
        }));
    const Diagram diagram = withErrorContext(
        options.inputPath, [&] { return buildRequestedDiagram(invocation, json); });
    return withFileContext(options.outputPath, [&] { return encodeDiagram(diagram, format); });
}

} // namespace

Reply runRenderCommand(const Invocation& invocation) {
    // Fonts need a QGuiApplication, but no display.
    qputenv("QT_QPA_PLATFORM", "offscreen");
    qputenv("QT_QPA_PLATFORMTHEME", "");
    std::string programName = "loopwright";
    std::array<char*, 2> arguments{programName.data()};
    int argumentCount = 1;
    const QGuiApplication application(argumentCount, arguments.data());

    const std::string& outputPath = invocation.options.outputPath;
    Json json{{"output", outputPath}};
    writeFile(outputPath, renderRequestedFile(invocation, json).toStdString());
    return {ExitStatus::Success, "Wrote " + replaceControlCharacters(outputPath) + '\n', json};
}

} // namespace lw
