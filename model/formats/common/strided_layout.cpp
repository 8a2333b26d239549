#include "model/formats/common/strided_layout.h"

#include "model/expression/polynomial.h"
#include "model/kernel/affine_value.h"
#include "model/lifting/operations.h"
#include "model/support/errors.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <ranges>

namespace lw {
namespace {

using Kind = Expression::Kind;
using ElementRewriter = std::function<Expression(const Expression&)>;

/// `getValue` maps the index of a Variable or Parameter to its value.
std::optional<long> evaluateSize(const Expression& size,
                                 const std::function<long(std::size_t)>& getValue) {
    const Expression constant = rewriteExpression(size, [&](const Expression& subexpression) {
        return subexpression.kind == Kind::Variable || subexpression.kind == Kind::Parameter
                   ? makeIntegerConstant(getValue(subexpression.index), ScalarType::Int64)
                   : subexpression;
    });
    const auto value = toAffineValue(constant, {}, isl::space::unit(getIslContext()));
    return value ? std::optional(toLong(value->max_val())) : std::nullopt;
}

long evaluateAtParameters(const Expression& size, const std::vector<long>& parameters) {
    const auto value = evaluateSize(size, [&](std::size_t index) { return parameters.at(index); });
    if (!value || *value < 0)
        throw InputError("an array size is negative or undefined for these parameter values");
    return *value;
}

/// Multivariate long division; none unless it leaves no remainder.
std::optional<Polynomial> divideExactly(const Polynomial& dividend, const Polynomial& divisor) {
    const std::vector<std::vector<Expression>> terms = divisor.getTermFactors();
    if (terms.empty())
        return std::nullopt;
    Polynomial leadingTerm(1);
    for (const Expression& factor :
         *std::ranges::max_element(terms, {}, &std::vector<Expression>::size))
        leadingTerm = leadingTerm * Polynomial(factor);
    leadingTerm = leadingTerm * divisor.divideByMonomial(leadingTerm).first;
    constexpr int maxRounds = 8;
    Polynomial quotient;
    for (int round = 0; round < maxRounds; ++round) {
        const Polynomial remainder = dividend - quotient * divisor;
        if (remainder.getConstant() == 0)
            return quotient;
        quotient = quotient + remainder.divideByMonomial(leadingTerm).first;
    }
    return std::nullopt;
}

/// Its expressions are over the routine's Variables.
struct LayoutPlan {
    DeclaredLayout layout;
    bool isExact = true; ///< The memory layout has the declared strides.
    bool hasOverlap = false;
    bool isArgument = false;

    /// Whether the kernel's own sizes describe the array. They are only affine ones, and a size
    /// such as `N / 2` is not.
    bool isIdentity() const {
        const auto toPolynomial = [](const Expression& size) { return Polynomial(size); };
        const auto isPolynomial = [](const Expression& size) {
            return std::ranges::all_of(
                Polynomial(size).getTermFactors() | std::views::join,
                [](const Expression& factor) { return factor.operands.empty(); });
        };
        return std::ranges::is_sorted(layout.axes) && layout.innermostScale == 1 &&
               std::ranges::equal(layout.paddedSizes, layout.shape, {}, toPolynomial,
                                  toPolynomial) &&
               (!isArgument || layout.shape.size() == 1 ||
                std::ranges::all_of(layout.shape, isPolynomial));
    }
};

/// The axes that have more than one element, by decreasing stride when all symbols are large.
std::vector<std::size_t> sortAxesByStride(const DeclaredLayout& layout) {
    constexpr long largeSize = 1000;
    std::vector<std::size_t> axes;
    std::vector<long> magnitudes;
    for (std::size_t axis = 0; axis < layout.shape.size(); ++axis) {
        const long stride =
            evaluateSize(layout.strides[axis], [](std::size_t) { return largeSize; }).value_or(0);
        magnitudes.push_back(std::abs(stride));
        if (Polynomial(layout.shape[axis]).getConstant() != 1)
            axes.push_back(axis);
    }
    std::ranges::stable_sort(axes, std::greater<>(),
                             [&](std::size_t axis) { return magnitudes[axis]; });
    return axes;
}

LayoutPlan planLayout(const std::vector<Expression>& shape,
                      const std::vector<Expression>& strides) {
    LayoutPlan plan{{shape, strides}};
    DeclaredLayout& layout = plan.layout;
    const std::vector<std::size_t> sortedAxes = sortAxesByStride(layout);
    // An axis of one element has no meaningful stride. It keeps its position unless it is last.
    layout.axes.resize(shape.size());
    std::ranges::iota(layout.axes, std::size_t{0});
    layout.paddedSizes = shape;
    if (sortedAxes.empty())
        return plan;
    const Polynomial minStride(strides[sortedAxes.back()]);
    if (!std::ranges::is_sorted(sortedAxes) || minStride.getConstant() != 1) {
        std::erase_if(layout.axes,
                      [&](std::size_t axis) { return std::ranges::contains(sortedAxes, axis); });
        layout.axes.append_range(sortedAxes);
    }
    std::vector<Expression> sizes = shape; // By declared axis.
    const long scale = minStride.getConstant().value_or(1);
    sizes[sortedAxes.back()] =
        (Polynomial(shape[sortedAxes.back()]) * Polynomial(scale)).toExpression();
    for (const std::size_t axis : sortedAxes) {
        const std::optional<long> stride = Polynomial(strides[axis]).getConstant();
        plan.hasOverlap |= stride == 0;
        plan.isExact &= stride.value_or(1) > 0;
    }
    for (const auto [outerAxis, innerAxis] : sortedAxes | std::views::pairwise) {
        const Polynomial outerStride(strides[outerAxis]);
        const Polynomial innerStride(strides[innerAxis]);
        const Polynomial slack =
            outerStride - innerStride * (Polynomial(shape[innerAxis]) - Polynomial(1));
        const bool isScaled = innerAxis == sortedAxes.back() && minStride.getConstant();
        const auto size = isScaled ? outerStride : divideExactly(outerStride, innerStride);
        plan.hasOverlap |=
            plan.isExact && (slack.getConstant().value_or(1) <= 0 || outerStride == innerStride);
        plan.isExact &= size.has_value();
        sizes[innerAxis] = size.value_or(Polynomial()).toExpression();
    }
    plan.isExact &= !plan.hasOverlap;
    for (std::size_t dimension = 0; const std::size_t axis : layout.axes)
        layout.paddedSizes[dimension++] = plan.isExact ? sizes[axis] : shape[axis];
    if (plan.isExact && minStride.getConstant())
        layout.innermostScale = scale;
    else if (plan.isExact)
        layout.paddedSizes.push_back(minStride.toExpression());
    return plan;
}

void forEachStmt(std::vector<Stmt>& stmts, const std::function<void(Stmt&)>& visit) {
    for (Stmt& stmt : stmts) {
        visit(stmt);
        forEachStmt(stmt.body, visit);
        forEachStmt(stmt.elseBody, visit);
    }
}

/// In place, so that types and fused operands stay as the reader set them.
void rewriteElements(Expression& expression, const ElementRewriter& rewrite) {
    for (Expression& operand : expression.operands)
        rewriteElements(operand, rewrite);
    if (expression.kind == Kind::Variable && !expression.operands.empty())
        expression = rewrite(expression);
}

void rewriteElements(Routine& routine, const ElementRewriter& rewrite) {
    forEachStmt(routine.body, [&](Stmt& stmt) {
        for (Expression* subexpression : {&stmt.target, &stmt.value, &stmt.condition})
            rewriteElements(*subexpression, rewrite);
    });
}

/// The variables that lifting turns into the kernel's first parameters, in that order.
std::vector<std::size_t> findParameterVariables(Routine& routine) {
    std::set<std::size_t> assignedVariables;
    forEachStmt(routine.body, [&](const Stmt& stmt) {
        assignedVariables.insert_range(stmt.accessedVariables);
        if (stmt.target.kind == Kind::Variable)
            assignedVariables.insert(stmt.target.index);
    });
    std::vector<std::size_t> parameters;
    for (std::size_t index = 0; index < routine.variables.size(); ++index)
        if (const Variable& symbol = routine.variables[index];
            symbol.isArgument && symbol.sizes.empty() && !isFloating(symbol.type) &&
            !assignedVariables.contains(index))
            parameters.push_back(index);
    return parameters;
}

/// Only for variables whose sizes and strides depend on nothing but parameters.
std::map<std::size_t, LayoutPlan> planLayouts(Routine& routine, const StrideTable& table) {
    const std::vector<std::size_t> parameters = findParameterVariables(routine);
    std::map<std::size_t, LayoutPlan> plans;
    for (const auto& [index, strides] : table) {
        std::vector<Expression> shape;
        for (const std::optional<Expression>& size : routine.variables[index].sizes)
            if (size)
                shape.push_back(*size);
        std::set<std::size_t> symbols;
        for (const auto* expressions : {&std::as_const(shape), &strides})
            for (const Expression& subexpression : *expressions)
                collectVariables(subexpression, symbols);
        if (shape.size() == strides.size() && std::ranges::includes(parameters, symbols))
            (plans[index] = planLayout(shape, strides)).isArgument =
                routine.variables[index].isArgument;
    }
    return plans;
}

/// Padding is not negative, and a symbolic stride is positive.
void addPaddingAssumptions(Routine& routine, const DeclaredLayout& layout) {
    for (std::size_t dimension = 0; dimension < layout.paddedSizes.size(); ++dimension) {
        Polynomial minSize(1);
        if (dimension < layout.axes.size())
            minSize = Polynomial(layout.shape[layout.axes[dimension]]);
        if (dimension + 1 == layout.axes.size())
            minSize = (minSize - Polynomial(1)) * Polynomial(layout.innermostScale) + Polynomial(1);
        if (!(Polynomial(layout.paddedSizes[dimension]) - minSize).getConstant())
            routine.assumptions.push_back(makeBinary(
                layout.paddedSizes[dimension], Operator::GreaterEqual, minSize.toExpression()));
    }
}

void applyPlans(Routine& routine, const std::map<std::size_t, LayoutPlan>& plans) {
    std::set<std::string> names;
    for (const Variable& declaration : routine.variables)
        names.insert(declaration.name);
    for (const auto& [index, plan] : plans) {
        Variable& array = routine.variables[index];
        if (plan.isIdentity())
            continue;
        array.sizes.assign_range(plan.layout.paddedSizes);
        // The kernel's array is looked up by name.
        if (!array.isArgument &&
            std::ranges::count(routine.variables, array.name, &Variable::name) > 1)
            array.name = *names.insert(makeUniqueName(array.name, names)).first;
        if (array.isArgument)
            addPaddingAssumptions(routine, plan.layout);
    }
    rewriteElements(routine, [&](const Expression& element) {
        const auto plan = plans.find(element.index);
        if (plan == plans.end() || plan->second.isIdentity())
            return element;
        const DeclaredLayout& layout = plan->second.layout;
        std::vector<Expression> subscripts;
        subscripts.reserve(layout.paddedSizes.size());
        for (const std::size_t axis : layout.axes)
            subscripts.push_back(element.operands.at(axis));
        if (layout.innermostScale != 1)
            subscripts.back() = makeBinary(makeIntegerConstant(layout.innermostScale),
                                           Operator::Multiply, subscripts.back());
        subscripts.resize(layout.paddedSizes.size(), makeIntegerConstant(0));
        return makeVariableReference(routine, element.index, std::move(subscripts));
    });
    forEachStmt(routine.body, [&](Stmt& stmt) {
        const auto plan = plans.find(stmt.target.index);
        if (stmt.target.kind == Kind::Variable && plan != plans.end() && plan->second.hasOverlap)
            stmt.unsupportedReason =
                fmt::format("a write to {}, whose strides make its elements overlap",
                            quoteExcerpt(routine.variables[stmt.target.index].name));
    });
}

DeclaredLayout replaceSymbols(DeclaredLayout layout, Kind kind, const ElementRewriter& replace) {
    for (std::vector<Expression>* expressions :
         {&layout.shape, &layout.strides, &layout.paddedSizes})
        for (Expression& size : *expressions)
            size = rewriteExpression(size, [&](const Expression& subexpression) {
                return subexpression.kind == kind ? replace(subexpression) : subexpression;
            });
    return layout;
}

void attachLayout(Array& array, Routine& routine, const DeclaredLayout& plannedLayout) {
    const std::vector<std::size_t> parameters = findParameterVariables(routine);
    array.declaredLayout = std::make_shared<const DeclaredLayout>(
        replaceSymbols(plannedLayout, Kind::Variable, [&](const Expression& symbol) {
            return makeVariable(Kind::Parameter,
                                std::ranges::find(parameters, symbol.index) - parameters.begin(),
                                symbol.type);
        }));
    const DeclaredLayout& layout = *array.declaredLayout;
    // Lifting replaces a size that is not affine with the extent in use, if that is constant.
    if (array.sizes.size() == layout.paddedSizes.size())
        for (const auto [size, paddedSize] : std::views::zip(array.sizes, layout.paddedSizes))
            if (size && (**size).is_cst() && containsKind(paddedSize, Kind::Parameter))
                size.reset();
}

/// A parameter that is only a stride defaults to its smallest valid value, which means no padding.
void addDefaultStrides(Kernel& kernel, Routine& routine,
                       const std::map<std::size_t, LayoutPlan>& plans) {
    std::set<std::size_t> sizeSymbols;
    for (std::size_t index = 0; index < routine.variables.size(); ++index)
        if (plans.contains(index))
            for (const Expression& size : plans.at(index).layout.shape)
                collectVariables(size, sizeSymbols);
        else
            for (const std::optional<Expression>& size : routine.variables[index].sizes)
                collectVariables(size.value_or(Expression()), sizeSymbols);
    const std::vector<std::size_t> parameters = findParameterVariables(routine);
    for (const LayoutPlan& plan : std::views::values(plans)) {
        std::set<std::size_t> shapeSymbols;
        for (const Expression& size : plan.layout.shape)
            collectVariables(size, shapeSymbols);
        // Values are chosen in order, and an earlier stride would limit the sizes.
        for (const Expression& stride : plan.layout.paddedSizes)
            if (stride.kind == Kind::Variable && !sizeSymbols.contains(stride.index) &&
                shapeSymbols.upper_bound(stride.index) == shapeSymbols.end()) {
                const std::size_t index =
                    std::ranges::find(parameters, stride.index) - parameters.begin();
                if (index < kernel.parameters.size() &&
                    !std::ranges::contains(std::views::keys(kernel.defaultParameterValues),
                                           kernel.parameters[index]))
                    kernel.defaultParameterValues.emplace_back(kernel.parameters[index], 1);
            }
    }
}

/// The last subscripts of `element` are in memory order, and become those of the declared axes.
Expression restoreSubscripts(Expression element, const DeclaredLayout& layout) {
    const std::vector<Expression> memorySubscripts = element.operands;
    const std::size_t firstDimension = memorySubscripts.size() - layout.paddedSizes.size();
    element.operands.resize(firstDimension + layout.axes.size());
    for (std::size_t dimension = firstDimension; const std::size_t axis : layout.axes)
        element.operands[firstDimension + axis] = memorySubscripts[dimension++];
    if (layout.innermostScale != 1) {
        Expression& scaledSubscript = element.operands[firstDimension + layout.axes.back()];
        const Polynomial scale(layout.innermostScale);
        const std::optional<Polynomial> quotient =
            divideExactly(Polynomial(scaledSubscript), scale);
        scaledSubscript = quotient
                              ? quotient->toExpression()
                              : makeBinary(scaledSubscript, Operator::Divide, scale.toExpression());
    }
    return element;
}

} // namespace

Routine convertToMemoryOrder(Routine routine, const StrideTable& strides) {
    applyPlans(routine, planLayouts(routine, strides));
    return routine;
}

LiftResult liftStrided(Routine routine, const StrideTable& strides) {
    const std::map<std::size_t, LayoutPlan> plans = planLayouts(routine, strides);
    applyPlans(routine, plans);
    LiftResult liftResult = liftRoutine(routine);
    addDefaultStrides(liftResult.kernel, routine, plans);
    for (const auto& [index, plan] : plans) {
        const Variable& declaration = routine.variables[index];
        const auto array =
            std::ranges::find(liftResult.kernel.arrays, declaration.name, &Array::name);
        if (array == liftResult.kernel.arrays.end())
            continue;
        if (!plan.isIdentity())
            attachLayout(*array, routine, plan.layout);
        if (!plan.isExact)
            liftResult.notes.push_back(fmt::format(
                "The strides of {} are not positive multiples of each other that keep its elements "
                "apart, so it is analysed and timed as a dense array.",
                array->label));
    }
    return liftResult;
}

StrideTable restoreDeclaredAxes(LoweredRoutine& loweredRoutine, const Kernel& kernel) {
    Routine& routine = loweredRoutine.routine;
    const auto getParameterVariable = [&](const Expression& parameter) {
        const std::string& name = kernel.parameters[parameter.index];
        const std::size_t index =
            std::ranges::find(routine.variables, name, &Variable::name) - routine.variables.begin();
        if (index == routine.variables.size())
            routine.variables.push_back({name, ScalarType::Int64, {}, true});
        return makeVariableReference(routine, index);
    };
    StrideTable strides;
    std::map<std::size_t, DeclaredLayout> layouts;
    // Arrays that steps have added come after those of the file.
    const std::size_t arrayCount =
        (kernel.sourceKernel ? *kernel.sourceKernel : kernel).arrays.size();
    for (std::size_t array = 0; array < arrayCount; ++array) {
        const std::size_t index = loweredRoutine.arrayVariables[array];
        const auto& declaredLayout = kernel.arrays[array].declaredLayout;
        if (!declaredLayout ||
            routine.variables[index].sizes.size() < declaredLayout->paddedSizes.size())
            continue;
        const DeclaredLayout& layout = layouts[index] =
            replaceSymbols(*declaredLayout, Kind::Parameter, getParameterVariable);
        auto& sizes = routine.variables[index].sizes;
        sizes.resize(sizes.size() - layout.paddedSizes.size());
        sizes.append_range(layout.shape);
        strides[index] = layout.strides;
    }
    rewriteElements(routine, [&](const Expression& element) {
        const auto layout = layouts.find(element.index);
        return layout == layouts.end() ? element : restoreSubscripts(element, layout->second);
    });
    return strides;
}

void applyDeclaredExtents(const Array& array, const std::vector<long>& parameters,
                          std::vector<long>& extents) {
    if (array.declaredLayout && extents.size() == array.declaredLayout->paddedSizes.size())
        for (const auto [extent, size, paddedSize] :
             std::views::zip(extents, array.sizes, array.declaredLayout->paddedSizes))
            if (!size)
                extent = std::max(extent, evaluateAtParameters(paddedSize, parameters));
}

std::pair<std::vector<long>, std::vector<long>>
evaluateDeclaredLayout(const Array& array, const std::vector<long>& parameters,
                       const std::vector<long>& extents) {
    const DeclaredLayout* layout = array.declaredLayout.get();
    if (layout == nullptr || array.storage != Storage::Argument)
        return {};
    std::vector<long> shape;
    shape.reserve(layout->shape.size());
    for (const Expression& size : layout->shape)
        shape.push_back(evaluateAtParameters(size, parameters));
    // Lifting may have split a single dimension into rows, or merged rows into one.
    std::vector<long> sizes = extents;
    if (sizes.size() != layout->paddedSizes.size())
        sizes.assign_range(layout->paddedSizes | std::views::transform([&](const Expression& size) {
                               return evaluateAtParameters(size, parameters);
                           }));
    std::vector<long> strides(shape.size());
    double lastOffset = 0;
    for (long dimension = 0; const std::size_t axis : layout->axes) {
        strides[axis] = std::reduce(sizes.begin() + ++dimension, sizes.end(),
                                    axis == layout->axes.back() ? layout->innermostScale : 1,
                                    std::multiplies<>());
        lastOffset += static_cast<double>(strides[axis]) * static_cast<double>(shape[axis] - 1);
    }
    if (lastOffset >= std::reduce(extents.begin(), extents.end(), 1.0, std::multiplies<>()) &&
        !std::ranges::contains(shape, 0))
        throw InputError(fmt::format("the shape ({}) of {} exceeds what its strides allow",
                                     joinStrings(shape, ", "), array.label));
    return {shape, strides};
}

std::map<std::size_t, long> matchDeclaredShape(const Array& array, const std::vector<long>& shape) {
    std::map<std::size_t, long> values;
    if (shape.size() == array.declaredLayout->shape.size())
        for (const auto [size, extent] : std::views::zip(array.declaredLayout->shape, shape))
            if (size.kind == Kind::Parameter)
                values.try_emplace(size.index, extent);
    return values;
}

} // namespace lw
