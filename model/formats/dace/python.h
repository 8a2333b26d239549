// Parser for the Python code of tasklets, conditions and sizes. Arithmetic has the semantics of the
// C++ that DaCe generates from it.
#pragma once

#include "model/expression/expression.h"
#include "model/formats/dace/dialect.h"

#include <stdexcept>

namespace lw::dace {

/// The input may be well-formed, but cannot be lifted.
struct UnsupportedError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

struct NameResolver {
    /// The value of a name, with its subscripts if it has any.
    std::function<Expression(const std::string&, const std::vector<Expression>&)> getValue;
    Dialect dialect;
};

/// Nullopt if `dtype` has no ScalarType. A bool is a byte that is 0 or 1.
std::optional<ScalarType> findScalarType(const std::string& dtype);

bool isBooleanType(const std::string& dtype);

/// Like `makeCast`, but an integer constant remains a constant, so that it can be used in a size, a
/// divisor or an exponent.
Expression convertTo(ScalarType type, Expression value);

/// 0 or 1, as C++ converts `value` to `bool`.
Expression convertToBoolean(Expression value);

Expression parsePythonExpression(std::string_view text, const NameResolver& resolver);

/// Parses a size or a subscript, in the syntax of DaCe 1 or DaCe 2. `/` is exact division.
Expression parseSymbolicInteger(const std::string& text, const NameResolver& resolver);

/// Like parseSymbolicInteger, for an expression that may be floating-point, such as a symbol
/// mapping.
Expression parseSymbolicNumber(std::string text, const NameResolver& resolver);

/// Applies `text`, of the form `lambda x, y: ...`, to `first` and `second`.
Expression applyLambda(const std::string& text, const Expression& first, const Expression& second,
                       const Dialect& dialect);

struct PythonAssignment {
    std::string name;
    std::vector<Expression> subscripts;
    Expression value;
};

/// One line, such as `a[i] += b`.
PythonAssignment parsePythonAssignment(std::string_view line, const NameResolver& resolver);

} // namespace lw::dace
