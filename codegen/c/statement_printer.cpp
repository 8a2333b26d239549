#include "codegen/c/statement_printer.h"

#include "codegen/c/thread_state.h"
#include "model/kernel/body_text.h"

#include <fmt/core.h>

#include <algorithm>

namespace lw {
namespace {

using Kind = Expression::Kind;

CText formatGuardedElement(const CallSite& site, std::size_t referenceIndex) {
    CText element{site.formatElement(referenceIndex, site.evaluateSubscripts(referenceIndex))};
    if (const Condition& guard = site.getGuard(referenceIndex);
        guard && site.getTask().references[referenceIndex].kind == AccessKind::Read)
        return formatConditional(site.evaluateExpression(*guard).toCText(), element, {"0"});
    return element;
}

} // namespace

CText formatIntegerVariable(const CallSite& site, const Expression& variable,
                            const std::set<std::string>& usedNames) {
    if (variable.kind == Kind::Parameter)
        return site.getSignature().formatParameter(site.getKernel().parameters[variable.index]);
    // isl may have replaced the iterator by a literal, whose type would be int.
    const CText value = site.evaluateIterator(variable.index).toCText();
    return usedNames.contains(value.text) ? value : formatCastTo("long", value);
}

std::vector<std::string> printScalarTask(const CallSite& site,
                                         const std::set<std::string>& usedNames) {
    const Task& task = site.getTask();
    const LinearIndex activeCondition = site.getActiveCondition()
                                            ? site.evaluateExpression(*site.getActiveCondition())
                                            : LinearIndex(1);
    if (activeCondition.getConstant() == 0)
        return {};
    const auto formatVariable = [&](const Expression& variable,
                                    const std::vector<CText>& subscripts) -> CText {
        switch (variable.kind) {
        case Kind::Element:
            return subscripts.empty() || !task.references[variable.index].isIndirect
                       ? formatGuardedElement(site, variable.index)
                       : formatSubscripts(site.getBufferName(variable.index), subscripts);
        case Kind::Local: return {makeLocalName(variable.index, usedNames)};
        default: return formatIntegerVariable(site, variable, usedNames);
        }
    };
    BodyStyle style{formatVariable, true};
    if (!task.originalTime.empty())
        style.wrapLibraryCall = [&](const CText& call, ScalarType type) {
            return trackErrno(call, type, site.getOriginalTime());
        };
    std::vector<std::string> lines;
    for (const Assignment& assignment : task.body) {
        std::string& line = lines.emplace_back(formatAssignment(assignment, style));
        if (assignment.target.kind == Kind::Element)
            if (const Condition& guard = site.getGuard(assignment.target.index))
                line.insert(0, "if (" + site.evaluateExpression(*guard).toCText().text + ") ");
    }

    std::string header =
        activeCondition.getConstant() ? "" : "if (" + activeCondition.toCText().text + ") ";
    if (task.isVector)
        header.insert(0, fmt::format("for (long {0} = 0; {0} < {1}; {0}++) ", laneName,
                                     task.laneCounts.back()));
    const bool declaresLocals = std::ranges::any_of(task.body, [](const Assignment& assignment) {
        return assignment.target.kind == Kind::Local;
    });
    if (!declaresLocals && (header.empty() || lines.size() == 1)) {
        for (std::string& line : lines)
            line.insert(0, header);
        return lines;
    }
    for (std::string& line : lines)
        line.insert(0, "  ");
    lines.insert(lines.begin(), header + '{');
    lines.emplace_back("}");
    return lines;
}

} // namespace lw
