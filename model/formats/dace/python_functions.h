// The semantics of Python's operators and DaCe's functions. Each function throws InputError for an
// unknown operator or name.
#pragma once

#include "model/expression/expression.h"
#include "model/formats/dace/dialect.h"

namespace lw::dace {

Expression buildPythonOperation(Expression left, const std::string& symbol, Expression right,
                                const Dialect& dialect);

/// The module of a function in a symbolic expression, where operands may be exact fractions.
inline constexpr const char* symbolicModule = "sympy";

/// `module` is empty for a bare name, and `std` for a function of a C++ tasklet.
Expression buildPythonCall(const std::string& module, const std::string& name,
                           std::vector<Expression> arguments, const Dialect& dialect);
Expression getPythonConstant(const std::string& name);

/// Rewrites the symbolic `value`, whose exact divisions were parsed as floating-point, in integer
/// arithmetic.
Expression convertToIntegerArithmetic(const Expression& value);

} // namespace lw::dace
