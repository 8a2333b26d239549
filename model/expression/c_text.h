// C expressions as text, with parentheses only where they are needed.
#pragma once

#include "model/expression/operator.h"

#include <string>
#include <string_view>
#include <vector>

namespace lw {

struct CText {
    std::string text;
    Precedence precedence = Precedence::Atom;
};

CText formatInfix(const CText& left, Operator opcode, const CText& right);
CText formatPrefix(Operator opcode, const CText& operand);
CText formatCastTo(std::string_view typeName, const CText& operand);
CText formatSubscripts(std::string array, const std::vector<CText>& subscripts);
CText formatConditional(const CText& condition, const CText& trueValue, const CText& falseValue);

} // namespace lw
