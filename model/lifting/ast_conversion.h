// Converts isl AST expressions to Expression.
#pragma once

#include "model/expression/expression.h"
#include "model/polyhedral/isl_tools.h"

namespace lw {

/// How to emit the isl divisions whose result does not depend on the rounding direction.
enum class DivisionMode : std::uint8_t { Truncate, Floor };

using IdentifierResolver = std::function<Expression(const std::string&)>;

Expression convertAstExpression(const isl::ast_expr& astExpression,
                                const IdentifierResolver& resolveIdentifier,
                                DivisionMode divisionMode);

} // namespace lw
