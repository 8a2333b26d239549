#include "codegen/loops/variable_table.h"

#include "model/expression/polynomial.h"

#include <algorithm>
#include <climits>

namespace lw {
namespace {

/// A size is undefined or negative for parameter values at which its array is not accessed.
Expression clampSize(const Expression& size) {
    return Polynomial(size).getConstant() > 0 ? size
                                              : makeCall("max", {makeIntegerConstant(1), size});
}

isl::set computeSubscriptRange(const Kernel& kernel, std::size_t array, std::size_t dimension) {
    isl::set subscripts = isl::set::empty((*kernel.context).space().add_unnamed_tuple(1));
    for (const Statement& statement : kernel.statements)
        for (const Access& access : statement.accesses)
            if (access.array == array) {
                const isl::set elements = (*statement.domain).apply(*access.accessRelation);
                subscripts = subscripts.unite(
                    elements.apply(makeCoordinateAff(elements.space(), dimension).as_map()));
            }
    return callIsl(isl_set_simple_hull, subscripts);
}

} // namespace

Expression simplifyIndex(const Expression& index) {
    return Polynomial(index).toExpression();
}

VariableTable::VariableTable(const Kernel& kernel, const TaskNest& nest, LoweredRoutine& lowered)
    : kernel_(kernel), lowered_(lowered) {
    lowered.routine.name = kernel.name;
    for (std::size_t index = 0; index < kernel.arrays.size(); ++index) {
        const Array& array = kernel.arrays[index];
        if (array.storage == Storage::Argument)
            declareArgument(array);
        else if (nest.buffers[index].kind == TaskBuffer::Kind::Argument)
            declareScratchArray(index);
        else
            addVariable(array.label, array.type);
        lowered.arrayVariables.push_back(lowered.routine.variables.size() - 1);
    }
    addContextAssumption();
}

Expression VariableTable::addVariable(const std::string& name, ScalarType type,
                                      const std::vector<Expression>& sizes) {
    // Writers find a parameter by its name.
    const bool isParameterName = std::ranges::contains(kernel_.parameters, name);
    std::vector<Variable>& variables = lowered_.routine.variables;
    variables.push_back({isParameterName ? name + '_' : name, type, {sizes.begin(), sizes.end()}});
    return makeVariable(Expression::Kind::Variable, variables.size() - 1, type);
}

Expression VariableTable::lowerParameter(const std::string& name) {
    const auto index = static_cast<std::size_t>(std::ranges::find(kernel_.parameters, name) -
                                                kernel_.parameters.begin());
    if (const auto product =
            std::ranges::find(kernel_.products, index, &ParameterProduct::parameter);
        product != kernel_.products.end()) {
        const Expression left = lowerParametricValue(*product->left);
        return makeBinary(left, Operator::Multiply, lowerParametricValue(*product->right));
    }
    const auto [entry, isNew] = parameters_.try_emplace(name);
    if (isNew) {
        lowered_.routine.variables.push_back({name, ScalarType::Int64, {}, true});
        entry->second =
            makeVariableReference(lowered_.routine, lowered_.routine.variables.size() - 1);
    }
    return entry->second;
}

std::vector<Expression> VariableTable::lowerBufferSizes(const TaskBuffer& buffer) {
    std::vector<Expression> sizes;
    sizes.reserve(buffer.sizes.size() + buffer.heapSizes.size());
    for (const long size : buffer.sizes)
        sizes.push_back(Polynomial(size).toExpression());
    for (const isl::pw_aff& size : buffer.heapSizes)
        sizes.push_back(clampSize(lowerParametricValue(size)));
    return sizes;
}

Expression VariableTable::lowerArrayElement(std::size_t array, std::vector<Expression> subscripts) {
    const Array& declaration = kernel_.arrays[array];
    if (const auto offsets = offsets_.find(array); offsets != offsets_.end()) {
        for (std::size_t dimension = 0; dimension < subscripts.size(); ++dimension)
            subscripts[dimension] = makeBinary(subscripts[dimension], Operator::Subtract,
                                               offsets->second.at(dimension));
    } else if (declaration.isFlatInFile && !subscripts.empty()) {
        for (std::size_t dimension = 1; dimension < subscripts.size(); ++dimension)
            if (const std::optional<Affine>& size = declaration.sizes[dimension])
                subscripts[0] = makeBinary(
                    makeBinary(subscripts[0], Operator::Multiply, lowerParametricValue(**size)),
                    Operator::Add, subscripts[dimension]);
        subscripts.resize(1);
    }
    std::ranges::transform(subscripts, subscripts.begin(), simplifyIndex);
    return makeVariableReference(lowered_.routine, lowered_.arrayVariables[array],
                                 std::move(subscripts));
}

Expression VariableTable::lowerParametricValue(const isl::pw_aff& value) {
    return lowerParametricExpression(isl::ast_build::from_context(value.domain()).expr_from(value));
}

Expression VariableTable::lowerParametricExpression(const isl::ast_expr& expression) {
    return convertAstExpression(
        expression, [&](const std::string& name) { return lowerParameter(name); },
        DivisionMode::Floor);
}

void VariableTable::declareArgument(const Array& array) {
    Variable declaration{array.name, array.type, {}, true};
    for (const std::optional<Affine>& size : array.sizes)
        declaration.sizes.push_back(size ? std::optional(lowerParametricValue(**size))
                                         : std::nullopt);
    if (array.isFlatInFile)
        declaration.sizes.assign(1, std::nullopt);
    lowered_.routine.variables.push_back(std::move(declaration));
}

/// Its shape is the bounding box of the accessed elements.
void VariableTable::declareScratchArray(std::size_t array) {
    std::vector<Expression>& offsets = offsets_[array];
    std::vector<Expression> sizes;
    for (std::size_t dimension = 0; dimension < kernel_.arrays[array].sizes.size(); ++dimension) {
        const isl::set range = computeSubscriptRange(kernel_, array, dimension);
        const auto lowerLimit = [&](auto findLimit) {
            return range.is_empty() ? makeIntegerConstant(0)
                                    : lowerParametricValue(callIsl(findLimit, range, 0));
        };
        offsets.push_back(lowerLimit(isl_set_dim_min));
        sizes.push_back(clampSize(
            (Polynomial(lowerLimit(isl_set_dim_max)) - Polynomial(offsets.back()) + Polynomial(1))
                .toExpression()));
    }
    addVariable(kernel_.arrays[array].label, kernel_.arrays[array].type, sizes);
}

/// Omits the constraints that the arguments' sizes imply.
void VariableTable::addContextAssumption() {
    isl::set impliedContext = (*kernel_.context).space().universe_set();
    for (std::size_t index = 0; index < kernel_.parameters.size(); ++index) {
        impliedContext = callIsl(isl_set_lower_bound_val, impliedContext, isl_dim_param, index,
                                 makeIslValue(INT_MIN));
        impliedContext = callIsl(isl_set_upper_bound_val, impliedContext, isl_dim_param, index,
                                 makeIslValue(INT_MAX));
    }
    for (const Array& array : kernel_.arrays)
        for (const std::optional<Affine>& size : array.sizes)
            if (size && array.storage == Storage::Argument)
                impliedContext =
                    impliedContext.intersect(callIsl(isl_pw_aff_nonneg_set, isl::pw_aff(**size)));
    if (impliedContext.is_subset(*kernel_.context))
        return;
    const Expression assumption =
        lowerParametricExpression(isl::ast_build::from_context(impliedContext)
                                      .expr_from((*kernel_.context).gist(impliedContext)));
    lowered_.routine.assumptions.push_back(assumption);
}

} // namespace lw
