#include "model/polyhedral/index_text.h"

#include <fmt/core.h>

#include <climits>

namespace lw {
namespace {

/// No parameter name can start with this character.
constexpr char coordinatePrefix = '#';

} // namespace

CText formatIntegerLiteral(long value) {
    if (value == LONG_MIN) // C has no literal for LONG_MIN.
        return {std::to_string(value + 1) + " - 1", Precedence::Sum};
    return {std::to_string(value), value < 0 ? Precedence::Unary : Precedence::Atom};
}

CText formatIndexExpression(const isl::ast_expr& expression, const Renamer& renamer) {
    return foldAstExpression<CText>(
        expression, [&](const std::string& name) { return renamer ? renamer(name) : CText{name}; },
        formatIntegerLiteral, formatAstOperation);
}

CText formatAstOperation(const AstOperation& operation, const std::vector<CText>& operands) {
    switch (operation.kind) {
    case Expression::Kind::Unary: return formatPrefix(operation.opcode, operands[0]);
    case Expression::Kind::Binary: return formatInfix(operands[0], operation.opcode, operands[1]);
    case Expression::Kind::Select: return formatConditional(operands[0], operands[1], operands[2]);
    default:
        return {fmt::format("{}({}, {})", operation.function, operands[0].text, operands[1].text)};
    }
}

CText formatSizeExpression(const Affine& size, const Renamer& renamer) {
    const isl::pw_aff value = *size;
    return formatIndexExpression(isl::ast_build::from_context(value.domain()).expr_from(value),
                                 renamer);
}

IndexPrinter::IndexPrinter(const isl::set& points, const std::vector<std::string>& names) {
    std::vector<std::string> coordinateIds;
    for (const std::string& name : names) {
        coordinateIds.push_back(coordinatePrefix + std::to_string(coordinateIds.size()));
        names_.push_back({name});
    }
    coordinates_ = makeIslIds(points.space(), coordinateIds);
    const isl::set context = points.is_empty() ? points.space().universe_set() : points;
    build_ = isl::ast_build::from_context(context.bind(coordinates_));
}

std::string IndexPrinter::formatValue(const isl::pw_aff& value) const {
    return printExpression(buildExpression(value));
}

std::string IndexPrinter::formatCondition(const isl::set& subset) const {
    return printExpression(buildCondition(subset));
}

isl::ast_expr IndexPrinter::buildExpression(const isl::pw_aff& value) const {
    return build_.expr_from(value.bind_domain(coordinates_));
}

isl::ast_expr IndexPrinter::buildCondition(const isl::set& subset) const {
    return isl::manage(
        isl_ast_build_expr_from_set(build_.get(), subset.bind(coordinates_).release()));
}

std::optional<std::size_t> IndexPrinter::findCoordinateIndex(const std::string& name) {
    return name.front() == coordinatePrefix ? std::optional(std::stoul(name.substr(1)))
                                            : std::nullopt;
}

CText IndexPrinter::printExpression(const isl::ast_expr& expression,
                                    const std::vector<CText>& coordinates,
                                    const Renamer& parameterRenamer) {
    return formatIndexExpression(expression, [&](const std::string& name) {
        if (const std::optional<std::size_t> position = findCoordinateIndex(name))
            return coordinates[*position];
        return parameterRenamer ? parameterRenamer(name) : CText{name};
    });
}

std::string IndexPrinter::printExpression(const isl::ast_expr& expression) const {
    return printExpression(expression, names_, {}).text;
}

} // namespace lw
