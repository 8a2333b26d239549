#include "model/formats/openscop/body_writer.h"

#include "model/formats/openscop/extensions.h"
#include "model/formats/openscop/identifiers.h"
#include "model/kernel/access_functions.h"
#include "model/kernel/body_text.h"
#include "model/polyhedral/index_text.h"
#include "model/support/errors.h"
#include "model/support/text.h"

#include <fmt/core.h>

namespace lw::openscop {
namespace {

/// Returns the condition under which `access` executes; empty if it always does.
std::string formatAccessGuard(const Statement& statement, const Access& access) {
    const isl::set domain = *statement.domain;
    const isl::set accessDomain = (*access.accessRelation).domain();
    if (access.isIndirect || domain.is_subset(accessDomain))
        return {};
    return IndexPrinter(domain, statement.iterators).formatCondition(accessDomain);
}

std::string formatBodyOnOneLine(const Kernel& kernel, const Statement& statement,
                                const Body& body) {
    const std::vector<std::string> elementTexts = formatAccesses(kernel, statement);
    std::set<std::string> usedNames(kernel.parameters.begin(), kernel.parameters.end());
    usedNames.insert_range(statement.iterators);
    for (const Array& array : kernel.arrays)
        usedNames.insert(array.label);
    const auto formatVariable = [&](const Expression& variable,
                                    const std::vector<CText>& subscripts) -> CText {
        if (variable.kind == Expression::Kind::Iterator)
            return {statement.iterators[variable.index]};
        if (variable.kind == Expression::Kind::Parameter)
            return {kernel.parameters[variable.index]};
        // The usual names, t1 and so on, would shadow Pluto's loop variables.
        if (variable.kind != Expression::Kind::Element)
            return {makeUniqueName(fmt::format("local{}", variable.index), usedNames)};
        const Access& access = statement.accesses[variable.index];
        CText element = access.isIndirect && !subscripts.empty()
                            ? formatSubscripts(kernel.arrays[access.array].label, subscripts)
                            : CText{elementTexts[variable.index]};
        const std::string guard = formatAccessGuard(statement, access);
        if (guard.empty() || access.kind == AccessKind::Write)
            return element;
        return formatConditional({guard, Precedence::Conditional}, element, {"0"});
    };
    std::vector<std::string> lines;
    lines.reserve(body.size());
    bool needsBlock = body.size() != 1;
    for (const Assignment& assignment : body) {
        const std::string guard =
            assignment.target.kind == Expression::Kind::Element
                ? formatAccessGuard(statement, statement.accesses[assignment.target.index])
                : "";
        const std::string text = formatAssignment(assignment, {formatVariable});
        lines.push_back(guard.empty() ? text : fmt::format("if ({}) {}", guard, text));
        needsBlock |= assignment.target.kind == Expression::Kind::Local;
    }
    return needsBlock ? fmt::format("{{ {} }}", joinStrings(lines, " ")) : lines.front();
}

} // namespace

Extension writeBody(const Kernel& kernel, const Statement& statement,
                    const std::map<std::string, std::string>& fileNames) {
    BodyText body;
    body.expression =
        replaceIdentifiers(statement.body ? formatBodyOnOneLine(kernel, statement, *statement.body)
                                          : fmt::format("{}({});", statement.label,
                                                        joinStrings(statement.iterators, ", ")),
                           fileNames);
    if (body.expression.size() > maxOslStringBytes)
        throw UnsupportedInput(fmt::format(
            "the body of {} has {} characters, and the OpenScop library reads at most {}",
            statement.label, body.expression.size(), maxOslStringBytes));
    return makeBodyExtension(body);
}

} // namespace lw::openscop
