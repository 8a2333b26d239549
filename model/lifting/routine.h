// A program as ordinary loops, branches and assignments. Readers of non-polyhedral formats build a
// Routine and lift it; writers of those formats serialize one.
#pragma once

#include "model/expression/expression.h"

namespace lw {

/// Expressions refer to a variable as `Expression::Kind::Variable`, with its subscripts as
/// operands.
struct Variable {
    std::string name;
    ScalarType type = ScalarType::Double;
    /// One per dimension, over integer arguments, where known. A scalar has none.
    std::vector<std::optional<Expression>> sizes;
    /// Any other variable is undefined on entry and dead on exit.
    bool isArgument = false;
    /// The first size of an array that is a complete object. No access may exceed it.
    std::optional<long> objectExtent;
};

struct Stmt {
    enum class Kind : std::uint8_t {
        Assign, ///< target = value
        Loop,   ///< for (target = value; condition; target += step) body
        Branch, ///< if (condition) body else elseBody
    };

    Kind kind = Kind::Assign;
    std::string sourceLocation; ///< The JSON pointer of the construct in the input file.
    Expression target;
    Expression value;
    Expression condition;
    long step = 1;
    std::vector<Stmt> body;
    std::vector<Stmt> elseBody;

    bool isParallel = false; ///< The file declares, or will declare, this loop parallel.
    /// The file lets parallel iterations execute this assignment.
    bool isReduction = false;
    /// The variables that are private to each iteration.
    std::vector<std::size_t> privateVariables;

    /// Why the statement is unsupported. If not empty, it is modelled only as accessing the
    /// variables that it and its nested statements reference, and as reading and writing all of
    /// `accessedVariables`.
    std::string unsupportedReason;
    std::vector<std::size_t> accessedVariables;
};

struct Routine {
    std::string name;
    std::vector<Variable> variables;
    std::vector<Stmt> body;

    /// An assignment rounds its value: a product in a temporary is never fused into a later sum.
    bool preservesRounding = false;
    /// The caller checks the context before it runs the kernel. Lifting may therefore restrict the
    /// context to the sizes at which `lda * i + j` stays in its row and indices do not wrap. Other
    /// wrapping is preserved.
    bool canRestrictContext = false;
    std::vector<Expression> assumptions; ///< Conditions on integer arguments, for the context.
    /// The caller, not lifting, calls inferArrayDimensions.
    bool defersDimensionInference = false;
    /// With canRestrictContext: signed overflow may be defined, as under -fwrapv. Indices that
    /// could overflow then restrict the context, or are treated as non-affine.
    bool signedOverflowMayWrap = false;
};

/// Returns a reference to `routine.variables[index]`, or to its element at `subscripts`.
Expression makeVariableReference(const Routine& routine, std::size_t index,
                                 std::vector<Expression> subscripts = {});

Stmt makeAssignStmt(Expression target, Expression value, std::string sourceLocation);
Stmt makeLoopStmt(Expression inductionVariable, Expression start, Expression condition, long step,
                  std::vector<Stmt> body, std::string sourceLocation);
Stmt makeBranchStmt(Expression condition, std::vector<Stmt> body, std::vector<Stmt> elseBody,
                    std::string sourceLocation);
Stmt makeUnsupportedStmt(std::string reason, std::vector<std::size_t> accessedVariables,
                         std::vector<Stmt> nestedStmts, std::string sourceLocation);

/// Returns `nextValue - inductionVariable`, as for `1 + i` and `i`, or nullopt unless that is a
/// nonzero constant.
std::optional<long> computeLoopStep(const Expression& nextValue,
                                    const Expression& inductionVariable);

} // namespace lw
