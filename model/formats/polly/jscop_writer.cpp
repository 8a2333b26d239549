#include "model/analysis/legality.h"
#include "model/analysis/violations.h"
#include "model/formats/polly/ir_source.h"
#include "model/formats/polly/jscop.h"
#include "model/formats/polly/kernel_to_jscop.h"
#include "model/formats/polly/polly_format.h"
#include "model/formats/polly/polly_usage.h"
#include "model/kernel/lanes.h"
#include "model/kernel/schedule_export.h"
#include "model/steps/reschedule.h"
#include "model/steps/step.h"
#include "model/support/json_input.h"
#include "model/support/text.h"

#include <algorithm>
#include <utility>

namespace lw {

namespace {

/// Polly needs `arrays` only to add new ones, which are those whose outermost size is given.
bool mustHideArrays(const Json& document) {
    bool hasExpression = false;
    for (const Json& array : document.value("arrays", Json()))
        for (const Json& size : array["sizes"]) {
            if (&size == &array["sizes"].front() && size != "*")
                return false;
            hasExpression |= size != "*" && size.get<std::string>().find_first_not_of(
                                                "0123456789") != std::string::npos;
        }
    return hasExpression;
}

/// Loop annotations are not exported, so a reduction that is only split over threads or SIMD lanes
/// does not count.
bool reordersReductions(const Variant& variant) {
    return std::ranges::any_of(findReorderedReductions(variant),
                               [](const ReorderedReduction& relaxation) {
                                   return relaxation.cause == ViolationCause::Reversed ||
                                          relaxation.cause == ViolationCause::EqualTime;
                               });
}

/// Polly checks a schedule for all parameter values, even those that the context rules out. So the
/// schedule states what the context adds to the statement's domain.
isl::set computeResidualContext(const Json& document, const Json& statement) {
    return parseSet(document["context"]).params().gist(parseSet(statement["domain"]).params());
}

Json getSourceJscop(const Exploration& exploration) {
    const Program& program = *exploration.program;
    if (program.format == &getJscopFormat())
        return *program.document;
    if (const PollyRegion* region = findPollyRegion(exploration))
        return region->jscop;
    return withBudget(analysisBudget, "writing the kernel", [&] {
        return convertKernelToJscop(*findEntry(program, exploration.variant.kernel->name).kernel);
    });
}

} // namespace

ImportableSchedule preparePollyExport(const Exploration& exploration) {
    if (!exploration.variant.kernel->sourceKernel && !reordersReductions(exploration.variant))
        return {exploration};
    const std::vector<std::string> steps = getSteps(exploration);
    Exploration exportable =
        createExploration(exploration.program, exploration.variant.kernel->name);
    Variant fullVariant = exportable.variant;
    ImportableSchedule latestExport{exportable, steps};
    std::vector<std::string> skippedSteps;
    for (auto step = steps.begin(); step != steps.end(); ++step) {
        const Variant previousVariant = std::exchange(fullVariant, applyStep(fullVariant, *step));
        const bool changesAccesses =
            fullVariant.kernel->sourceKernel && fullVariant.kernel != previousVariant.kernel;
        if (changesAccesses && fullVariant.schedule == previousVariant.schedule) {
            skippedSteps.push_back(*step);
            continue;
        }
        // The scheduler's result depends on the accesses, so it is exported as an explicit
        // schedule.
        const bool needsAccesses =
            changesAccesses || (!skippedSteps.empty() && parseStep(*step).verb == "autoschedule");
        exportable.edits.push_back(needsAccesses ? formatScheduleStep(fullVariant) : *step);
        exportable.variant = {getSourceKernel(fullVariant.kernel), fullVariant.schedule};
        if (checkLegality(exportable.variant, 0).legality == Legality::Legal &&
            !reordersReductions(exportable.variant)) {
            latestExport = {exportable, skippedSteps};
            latestExport.omittedSteps.insert(latestExport.omittedSteps.end(), step + 1,
                                             steps.end());
        }
    }
    return latestExport;
}

Json withImportableArrays(Json document) {
    if (mustHideArrays(document)) {
        Json arrays = document["arrays"];
        document.erase("arrays");
        document[jscopExtensionKey]["version"] = jscopExtensionVersion;
        document[jscopExtensionKey]["arrays"] = std::move(arrays);
    }
    return document;
}

std::string writeJscop(const Exploration& exploration) {
    Json document = getSourceJscop(exploration);
    Json& statements = document["statements"];
    Json extensionJson = document.value(jscopExtensionKey, Json::object());
    extensionJson["version"] = jscopExtensionVersion;
    if (const std::string name = getPollyFileName(exploration); !name.empty())
        extensionJson["polly_file"] = name;
    if (const std::vector<Relation>& inferredTimes =
            findEntry(*exploration.program, exploration.variant.kernel->name).inferredOriginalTimes;
        !inferredTimes.empty()) {
        extensionJson["original"] = Json::array();
        for (const Relation& times : inferredTimes)
            extensionJson["original"].push_back(times.getText());
    } else if (!extensionJson.contains("original"))
        for (const Json& statement : statements)
            extensionJson["original"].push_back(statement["schedule"]);
    extensionJson["steps"] = exploration.edits;

    const Variant& variant = exploration.variant;
    runWithinBudget(analysisBudget, "writing the schedule", [&] {
        const std::vector<isl::map> scheduleMaps =
            computeTimeRelations({variant.kernel, expandLanes(variant.schedule)});
        for (std::size_t index = 0; index < scheduleMaps.size(); ++index) {
            const Statement& statement = variant.kernel->statements[index];
            const isl::map restrictedSchedule = scheduleMaps[index].intersect_params(
                computeResidualContext(document, statements[index]));
            statements[index]["schedule"] = formatIslObject(withDomainNames(
                restrictedSchedule, toIdentifier(statement.name), statement.iterators));
        }
    });
    document[jscopExtensionKey] = extensionJson;
    return withImportableArrays(std::move(document)).dump(3) + '\n';
}

} // namespace lw
