// The variables of generated loops: the kernel's parameters and arrays, and the tasks' buffers.
#pragma once

#include "codegen/tasks/tasks.h"
#include "model/formats/common/generated_loops.h"
#include "model/lifting/ast_conversion.h"

namespace lw {

/// Collects like terms.
Expression simplifyIndex(const Expression& index);

class VariableTable {
public:
    /// Declares the kernel's arrays in `lowered`, and adds the context to its assumptions.
    VariableTable(const Kernel& kernel, const TaskNest& nest, LoweredRoutine& lowered);

    /// Returns a reference to a new variable, without subscripts.
    Expression addVariable(const std::string& name, ScalarType type,
                           const std::vector<Expression>& sizes = {});

    Expression lowerParameter(const std::string& name);

    /// The sizes of a buffer on the stack or on the heap.
    std::vector<Expression> lowerBufferSizes(const TaskBuffer& buffer);

    /// `subscripts` are those of the model.
    Expression lowerArrayElement(std::size_t array, std::vector<Expression> subscripts);

private:
    Expression lowerParametricValue(const isl::pw_aff& value);
    Expression lowerParametricExpression(const isl::ast_expr& expression);
    void declareArgument(const Array& array);
    void declareScratchArray(std::size_t array);
    void addContextAssumption();

    const Kernel& kernel_;
    LoweredRoutine& lowered_;
    std::map<std::string, Expression> parameters_;
    /// By scratch array: subtracted so that its subscripts start at zero.
    std::map<std::size_t, std::vector<Expression>> offsets_;
};

} // namespace lw
