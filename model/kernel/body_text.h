// Formats a statement body as C, for display and for compilation.
#pragma once

#include "model/expression/c_text.h"
#include "model/kernel/kernel.h"

#include <array>
#include <functional>
#include <set>

namespace lw {

struct BodyStyle {
    /// Formats an Element, Local, Iterator or Parameter. An Element may come with its subscripts.
    std::function<CText(const Expression&, const std::vector<CText>&)> formatVariable;
    /// Spell out fused multiply-adds (as FMA and FMAF), and call functions as built-ins.
    bool isForCompiler = false;
    /// If set, it rewrites each call that may set errno, given the call's text and result type.
    std::function<CText(const CText&, ScalarType)> wrapLibraryCall;
};

CText formatExpression(const Expression& expression, const BodyStyle& style);

/// For a sum with a fused operand, returns a, b and c such that `sum` is a * b + c.
std::array<Expression, 3> getFmaOperands(const Expression& sum);

/// Formats `left` * `right` + `addend`, rounded once if the target supports it.
CText formatFma(ScalarType type, const CText& left, const CText& right, const CText& addend);

/// One C statement, with its semicolon.
std::string formatAssignment(const Assignment& assignment, const BodyStyle& style);

/// Formats `body` in the syntax of the body step, one assignment per line.
std::vector<std::string> formatBodyLines(const Kernel& kernel, const Statement& statement,
                                         const Body& body);

/// Returns the name under which generated code calls `function`, such as min or max, for `type`.
std::string getHelperFunctionName(const std::string& function, ScalarType type);

/// Returns a name for the body's local `index` that is not in `usedNames`.
std::string makeLocalName(std::size_t index, const std::set<std::string>& usedNames);

} // namespace lw
