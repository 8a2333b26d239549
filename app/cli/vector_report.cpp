#include "app/cli/vector_report.h"

#include "model/steps/step.h"
#include "model/support/errors.h"
#include "model/support/text.h"
#include "model/vectorization/vectorization_text.h"

#include <fmt/core.h>

#include <utility>

namespace lw {
namespace {

Json toJsonOrNull(const std::optional<long>& number) {
    return number ? Json(*number) : Json();
}

Json toJsonOrNull(const std::string& text) {
    return text.empty() ? Json() : Json(text);
}

std::string_view getAccessVerb(AccessKind kind) {
    return kind == AccessKind::Read ? "read" : "write";
}

Json reportLocationToJson(const Kernel& kernel, const ReportLocation& location) {
    return {{"statement", kernel.statements[location.statement].name},
            {"access", location.access ? Json(*location.access) : Json()}};
}

Json vectorReportToJson(const Kernel& kernel, const VectorReport& report) {
    const auto toJsonArray = [](const auto& items, const auto& convertItem) {
        Json jsonArray = Json::array();
        for (const auto& item : items)
            jsonArray.push_back(convertItem(item));
        return jsonArray;
    };
    const auto convertAccess = [&](const LaneAccess& access) -> Json {
        return {{"place", reportLocationToJson(kernel, access.location)},
                {"text", access.text},
                {"kind", getAccessVerb(access.kind)},
                {"pattern", toString(access.pattern)},
                {"stride", toJsonOrNull(access.stride)}};
    };
    const auto convertVariable = [&](const LaneVariable& variable) -> Json {
        return {{"array", kernel.arrays[variable.array].name},
                {"role", toString(variable.role)},
                {"reduction", toJsonOrNull(variable.reduction)},
                {"distance", toJsonOrNull(variable.distance)},
                {"widest_safe", toJsonOrNull(variable.maxSafeWidth)}};
    };
    const auto convertOperation = [](const LaneOperation& operation) -> Json {
        return {{"name", operation.name},
                {"type", getCTypeName(operation.type)},
                {"form", toString(operation.form)}};
    };
    const auto convertMask = [&](const LaneMask& mask) -> Json {
        return {{"place", reportLocationToJson(kernel, mask.location)}, {"text", mask.text}};
    };
    const auto convertBlocker = [&](const VectorizationBlocker& blocker) -> Json {
        return {{"text", blocker.text},
                {"place", reportLocationToJson(kernel, blocker.location)},
                {"after", blocker.sourceLocation
                              ? reportLocationToJson(kernel, *blocker.sourceLocation)
                              : Json()},
                {"array", blocker.array ? Json(kernel.arrays[*blocker.array].name) : Json()},
                {"fix", toJsonOrNull(blocker.fixScript)}};
    };
    return {{"width", report.width},
            {"widest_safe", toJsonOrNull(report.maxSafeWidth)},
            {"accesses", toJsonArray(report.accesses, convertAccess)},
            {"variables", toJsonArray(report.variables, convertVariable)},
            {"operations", toJsonArray(report.operations, convertOperation)},
            {"element_bits", report.elementBits},
            {"masks", toJsonArray(report.masks, convertMask)},
            {"tail", report.hasRemainder},
            {"blockers", toJsonArray(report.blockers, convertBlocker)},
            {"more_blockers", report.hasMoreBlockers},
            {"alternative", toJsonOrNull(report.alternativeScript)}};
}

std::string formatVectorReport(const Variant& variant, const VectorReport& report) {
    std::string text = formatVectorVerdict(report) + '\n';
    std::string_view previousHeading;
    const auto appendLine = [&](std::string_view heading, const std::string& line) {
        if (!line.empty())
            text += fmt::format("    {:11}{}\n",
                                std::exchange(previousHeading, heading) == heading ? "" : heading,
                                line);
    };
    for (const VectorizationBlocker& blocker : report.blockers) {
        appendLine("blockers", blocker.text);
        appendLine("blockers",
                   blocker.fixScript.empty() ? "" : "  removed by: " + blocker.fixScript);
    }
    appendLine("blockers", report.hasMoreBlockers ? "and more" : "");
    appendLine("instead", report.alternativeScript);
    for (const LaneAccess& access : report.accesses)
        appendLine(
            "accesses",
            fmt::format("{} {}s {}: {}",
                        formatStatementReference(variant, access.location.scheduledStatement),
                        getAccessVerb(access.kind), access.text, formatAccessPattern(access)));
    for (const LaneVariable& variable : report.variables)
        appendLine("variables", variant.kernel->arrays[variable.array].label + ": " +
                                    formatVariableRole(variable));
    std::vector<std::string> operations;
    std::ranges::transform(report.operations, std::back_inserter(operations), formatLaneOperation);
    appendLine("operations", joinStrings(operations, ", "));
    appendLine("elements",
               report.elementBits.empty() ? "" : joinStrings(report.elementBits, ", ") + " bits");
    for (const LaneMask& mask : report.masks)
        appendLine("masks", formatStatementReference(variant, mask.location.scheduledStatement) +
                                ": " + mask.text);
    appendLine("masks",
               report.hasRemainder ? "the last vector iteration may have inactive lanes" : "");
    return text;
}

} // namespace

void addVectorReports(const Variant& variant, Reply& reply) {
    for (std::size_t index = 0; const ScheduleNode loop : getLoops(variant.schedule)) {
        reply.text += fmt::format("{}  {}: ", index == 0 ? "\nVectorization\n" : "",
                                  formatLoopReference(variant, loop));
        Json& json = reply.json["loops"][index++]["vectorization"];
        try {
            const VectorReport report = buildVectorReport(variant, loop);
            json = vectorReportToJson(*variant.kernel, report);
            reply.text += formatVectorReport(variant, report);
        } catch (const LimitExceeded& error) {
            json = {{"reason", error.what()}};
            reply.text += std::string(error.what()) + '\n';
        }
    }
}

} // namespace lw
