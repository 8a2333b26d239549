// Random C expressions without undefined behaviour.
#pragma once

#include "tests/support/random_programs/program_context.h"

namespace lw::test::random_programs {

/// Clamps and converts `value` if it is floating-point.
Operand convertToInteger(const Operand& value);

class ExpressionGenerator {
public:
    explicit ExpressionGenerator(ProgramContext& context)
        : context_(context), random_(context.random) {}

    Operand generateValue(int depth);
    Operand generateInteger(int depth);
    std::string generateCondition();
    Operand generateElement(const GeneratedArray& array);
    /// `table` points at the middle of 16 elements, and `indices` has values from -8 to 7.
    Operand generateTableElement();
    /// Switches to unsigned arithmetic if the signed result could overflow.
    Operand combineOperands(const Operand& left, const std::string& symbol,
                            const Operand& right) const;

    /// Like generateValue, but with `maySetErrno` the first call in the value is one that sets
    /// errno.
    Operand generateAssignedValue(int depth, bool maySetErrno);

private:
    std::string generateSubscript(const Dimension& dimension);
    Operand generateLeaf();
    Operand generateHash();
    /// C does not order the calls within an expression, so only one of them may set errno.
    Operand generateCall(int depth);
    /// A value that is only valid under the condition that guards it.
    Operand generateGuardedValue();

    ProgramContext& context_;
    Random& random_;
    bool maySetErrno_ = false;
};

} // namespace lw::test::random_programs
