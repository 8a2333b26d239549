#include "model/formats/c/shapes.h"

#include "model/polyhedral/isl_tools.h"

#include <algorithm>
#include <map>

namespace lw {
namespace {

using Kind = Expression::Kind;

void collectSubscripts(const Expression& expression,
                       std::map<std::size_t, std::vector<const Expression*>>& subscripts) {
    if (expression.kind == Kind::Variable && expression.operands.size() == 1)
        subscripts[expression.index].push_back(expression.operands.data());
    for (const Expression& operand : expression.operands)
        collectSubscripts(operand, subscripts);
}

bool readsElement(const Expression& expression) {
    return (expression.kind == Kind::Variable && !expression.operands.empty()) ||
           std::ranges::any_of(expression.operands, readsElement);
}

bool containsMultiplication(const Expression& expression) {
    return expression.opcode == Operator::Multiply ||
           std::ranges::any_of(expression.operands, containsMultiplication);
}

/// Returns the parameter values at which the first subscript of `access` exceeds the array's
/// constant size.
isl::set computeOutOfBoundsParameters(const Kernel& kernel, const Statement& statement,
                                      const Access& access) {
    const std::vector<std::optional<Affine>>& sizes = kernel.arrays[access.array].sizes;
    const std::optional<Affine> rowCount = sizes.empty() ? std::nullopt : sizes.front();
    if (access.isIndirect || !rowCount || !(**rowCount).is_cst())
        return isl::set::empty((*kernel.context).space());
    return callIsl(isl_set_lower_bound_val, (*statement.domain).apply(*access.accessRelation),
                   isl_dim_set, 0, (**rowCount).constant_val())
        .params();
}

} // namespace

void makeVariableNamesUnique(Routine& routine) {
    std::set<std::size_t> assignedVariables;
    forEachStmt(routine.body, [&](const Stmt& stmt) {
        if (stmt.kind == Stmt::Kind::Assign)
            assignedVariables.insert(stmt.target.index);
    });
    std::set<std::string> usedNames;
    std::map<std::string, int> suffixCounts; // The number of suffixes used for each name.
    for (const bool isArgumentPass : {true, false})
        for (std::size_t index = 0; index < routine.variables.size(); ++index) {
            Variable& variable = routine.variables[index];
            if (variable.isArgument != isArgumentPass ||
                (!isArgumentPass && !assignedVariables.contains(index)))
                continue;
            const std::string baseName = variable.name;
            for (int& suffixCount = suffixCounts[baseName]; !usedNames.insert(variable.name).second;
                 ++suffixCount)
                variable.name = baseName + '_' + std::to_string(suffixCount + 2);
        }
}

void inferArrayShapes(Routine& routine) {
    std::map<std::size_t, std::vector<const Expression*>> subscripts;
    forEachStmt(routine.body, [&](const Stmt& stmt) {
        for (const Expression* expression : {&stmt.target, &stmt.value, &stmt.condition})
            collectSubscripts(*expression, subscripts);
    });
    for (const auto& [index, arraySubscripts] : subscripts) {
        std::optional<Expression>& length = routine.variables[index].sizes.front();
        const auto isIndirectSubscript = [](const Expression* subscript) {
            return readsElement(*subscript);
        };
        const auto isByte = [](const Expression* subscript) {
            return subscript->type == ScalarType::UInt8;
        };
        if (!length && std::ranges::any_of(arraySubscripts, isIndirectSubscript) &&
            std::ranges::all_of(arraySubscripts, isByte))
            length = makeIntegerConstant(UINT8_MAX + 1);
        else if (length && length->kind == Kind::Constant && routine.variables[index].isArgument &&
                 std::ranges::none_of(arraySubscripts, isIndirectSubscript) &&
                 std::ranges::any_of(arraySubscripts, [](const Expression* subscript) {
                     return subscript->opcode == Operator::Add &&
                            containsMultiplication(*subscript);
                 }))
            length.reset();
    }
}

void inferDefaultSizes(Kernel& kernel) {
    if (kernel.defaultParameterValues.size() == kernel.parameters.size())
        return;
    runWithinBudget(analysisBudget, "finding the sizes of the arrays", [&] {
        isl::set inBoundsParameters = *kernel.context;
        for (const Statement& statement : kernel.statements) {
            for (const Access& access : statement.accesses)
                inBoundsParameters = inBoundsParameters.subtract(
                    computeOutOfBoundsParameters(kernel, statement, access));
            if (const isl::set nonEmptyParameters =
                    inBoundsParameters.intersect((*statement.domain).params());
                !nonEmptyParameters.is_empty())
                inBoundsParameters = nonEmptyParameters.coalesce();
        }
        inBoundsParameters =
            callIsl(isl_set_move_dims, callIsl(isl_set_from_params, inBoundsParameters),
                    isl_dim_set, 0, isl_dim_param, 0, kernel.parameters.size());
        // A maximum above this threshold comes only from the parameter's type or from the absence
        // of overflow.
        const bool hasConstantArray = std::ranges::any_of(kernel.arrays, [](const Array& array) {
            return !array.sizes.empty() && array.sizes.front() && (**array.sizes.front()).is_cst();
        });
        const long unboundedThreshold = hasConstantArray ? 1L << 28 : 1L << 16;
        for (int index = 0; const std::string& name : kernel.parameters) {
            const isl::val maxValue = inBoundsParameters.dim_max_val(index);
            if (maxValue.is_int() && maxValue.is_pos() && maxValue.lt(unboundedThreshold) &&
                !std::ranges::contains(kernel.defaultParameterValues, name,
                                       &std::pair<std::string, long>::first)) {
                kernel.defaultParameterValues.emplace_back(name, toLong(maxValue));
                inBoundsParameters =
                    boundDimension(inBoundsParameters, index, toLong(maxValue), toLong(maxValue));
            }
            ++index;
        }
    });
}

} // namespace lw
