#include "model/formats/openscop/scop_printer.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <utility>

namespace lw::openscop {
namespace {

std::string printRelation(const MatrixRelation& relation) {
    std::string text = fmt::format("{}\n", relationKeywords[std::to_underlying(relation.type)]);
    if (relation.parts.size() > 1)
        text += fmt::format("{} # Union parts\n", relation.parts.size());
    for (const ConstraintMatrix& part : relation.parts) {
        text += fmt::format("{} {} {} {} {} {}\n", part.rows.size(),
                            relation.outputCount + relation.inputCount + part.localCount +
                                relation.parameterCount + 2,
                            relation.outputCount, relation.inputCount, part.localCount,
                            relation.parameterCount);
        for (const ConstraintRow& row : part.rows)
            text += fmt::format("{:4}\n", fmt::join(row, " "));
    }
    return text + '\n';
}

std::string printExtension(const Extension& extension) {
    return fmt::format("<{0}>{1}</{0}>\n\n", extension.tag, extension.content);
}

std::string printScopStatement(const ScopStatement& statement, std::size_t number) {
    std::string text = fmt::format("# Statement {}\n{} # Relations\n\n", number,
                                   statement.accesses.size() + (statement.domain ? 1 : 0) +
                                       (statement.scattering ? 1 : 0));
    if (statement.domain)
        text += printRelation(*statement.domain);
    if (statement.scattering)
        text += printRelation(*statement.scattering);
    for (const MatrixRelation& access : statement.accesses)
        text += printRelation(access);
    text += fmt::format("{} # Extensions\n", statement.extensions.size());
    for (const Extension& extension : statement.extensions)
        text += printExtension(extension);
    return text;
}

} // namespace

std::string printScop(const Scop& scop) {
    std::string text =
        fmt::format("{}\n\n{} # Language\n\n{}{} # Whether parameter names follow\n", startTag,
                    scop.language, printRelation(scop.context), scop.parameters ? 1 : 0);
    if (scop.parameters)
        text += printExtension(*scop.parameters);
    text += fmt::format("{} # Statements\n\n", scop.statements.size());
    for (std::size_t number = 0; const ScopStatement& statement : scop.statements)
        text += printScopStatement(statement, ++number);
    for (const Extension& extension : scop.extensions)
        text += printExtension(extension);
    return text.append(endTag);
}

} // namespace lw::openscop
