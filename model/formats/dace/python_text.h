#pragma once

#include "model/expression/expression.h"

namespace lw::dace {

std::string getDtypeName(ScalarType type);

enum class CodeContext : std::uint8_t {
    Tasklet,  ///< DaCe translates it to C++ operator by operator.
    Symbolic, ///< On an edge or in a shape, where SymPy may simplify it first.
};

/// Whether the Python code for `expression` contains a cast such as `dace.int32(x)`. Outside a
/// tasklet, DaCe 1 parses `dace` as a symbol.
bool needsTasklet(const Expression& expression);

/// Python code with the same semantics in DaCe 1.0 and 2.0. `formatVariable` formats each Variable.
std::string formatPython(const Expression& expression, CodeContext context,
                         const std::function<std::string(const Expression&)>& formatVariable);

} // namespace lw::dace
