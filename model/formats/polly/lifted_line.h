// One line of the straight-line code that LLVM's instructions are lifted to.
#pragma once

#include "model/expression/expression.h"

namespace lw {

struct LiftedLine {
    ScalarType type = ScalarType::Int32;
    std::string operation;
    std::string text;      ///< Of a constant, or the name of an input.
    std::size_t index = 0; ///< Of an access, an iterator or a parameter.
    std::vector<std::size_t> operands;
    std::optional<std::size_t> guard;

    bool isAccess() const { return operation == "read" || operation == "write"; }
    bool isVariable() const { return operation == "iterator" || operation == "parameter"; }

    /// Throws InputError, reporting invalid arguments for `operation`, unless `isValid`.
    void requireValidArguments(bool isValid) const;
};

/// `lineIndex` is the index of this line; operands must refer to earlier lines. Throws InputError.
LiftedLine parseLiftedLine(const std::string& text, std::size_t lineIndex);

/// Returns the expression of a constant or an operation. Throws InputError.
Expression buildLineExpression(const LiftedLine& line, std::vector<Expression> operands);

} // namespace lw
