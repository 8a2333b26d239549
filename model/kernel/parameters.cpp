#include "model/kernel/parameters.h"

#include "model/kernel/access_functions.h"
#include "model/kernel/filter_parameters.h"
#include "model/support/errors.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cmath>
#include <ranges>

namespace lw {
namespace {

constexpr long displaySize = 8;
constexpr double maxTimedIterations = 3e8;
constexpr double maxTimedBytes = 128e6;

/// { [parameters, coordinates] }
isl::set moveParametersToDimensions(const isl::set& set) {
    const isl::set points =
        isTrue(isl_set_is_params(set.get())) ? callIsl(isl_set_from_params, set) : set;
    return callIsl(isl_set_move_dims, points.flatten(), isl_dim_set, 0, isl_dim_param, 0,
                   getParameterNames(set.space()).size());
}

/// Returns the allowed value nearest to `targetValue`, preferring a positive one below it.
long findNearestAllowedValue(const isl::set& allowedValues, std::size_t index, long targetValue) {
    const int position = static_cast<int>(index);
    for (const long lowerBound : {std::min(1L, targetValue), LONG_MIN}) {
        const isl::set valuesBelow = boundDimension(allowedValues, index, lowerBound, targetValue);
        if (!valuesBelow.is_empty())
            return toLong(valuesBelow.dim_max_val(position));
        const isl::set valuesAbove = boundDimension(allowedValues, index, targetValue, LONG_MAX);
        if (!valuesAbove.is_empty())
            return toLong(valuesAbove.dim_min_val(position));
    }
    throw LimitExceeded("the context allows no parameter value that fits in 64 bits");
}

/// Returns the parameter values at which `statement` has at least one instance.
isl::set findNonEmptyValues(const Statement& statement) {
    return moveParametersToDimensions((*statement.domain).params());
}

/// The statements in descending order of their number of loops.
std::vector<const Statement*> sortStatementsByDepth(const Kernel& kernel) {
    std::vector<const Statement*> statements;
    statements.reserve(kernel.statements.size());
    for (const Statement& statement : kernel.statements)
        statements.push_back(&statement);
    std::ranges::stable_sort(statements, std::greater(), [](const Statement* statement) {
        return statement->iterators.size();
    });
    return statements;
}

/// Returns the parameter values at which one of the deepest statements runs.
isl::set findDeepestStatementValues(const Kernel& kernel) {
    isl::set values = isl::set::empty(moveParametersToDimensions(*kernel.context).space());
    for (const auto statements = sortStatementsByDepth(kernel);
         const Statement* statement : statements)
        if (statement->iterators.size() == statements.front()->iterators.size())
            values = values.unite(findNonEmptyValues(*statement)).coalesce();
    return values;
}

/// Returns the values by parameter index. Omits products, which their factors determine.
std::map<std::size_t, long> resolveOverrides(const Kernel& kernel,
                                             const ParameterOverrides& parameterOverrides) {
    std::map<std::size_t, long> valuesByIndex;
    for (const auto& [name, value] : parameterOverrides) {
        const auto it = std::ranges::find(kernel.parameters, name);
        if (it == kernel.parameters.end())
            throw InputError(fmt::format(
                "there is no parameter {}; the kernel has {}", quoteExcerpt(name),
                kernel.parameters.empty() ? "none" : joinStrings(kernel.parameters, ", ")));
        const auto index = static_cast<std::size_t>(it - kernel.parameters.begin());
        if (!std::ranges::contains(kernel.products, index, &ParameterProduct::parameter))
            valuesByIndex[index] = value;
    }
    return valuesByIndex;
}

isl::set fixDimensions(isl::set values, const std::map<std::size_t, long>& valuesByIndex) {
    for (const auto& [index, value] : valuesByIndex)
        values = boundDimension(values, index, value, value);
    return values;
}

/// The context allows a size that overruns an array as long as another loop is empty. Throws
/// InputError if `valuesByIndex` thus forces the other parameters to values at which the deepest
/// statements never run. A loop that is empty at the given values themselves is no error.
void requireNonEmptyLoops(const Kernel& kernel, const isl::set& contextValues,
                          const std::map<std::size_t, long>& valuesByIndex) {
    isl::set nonEmptyValues = contextValues.intersect(findDeepestStatementValues(kernel));
    isl::set otherValues = nonEmptyValues;
    for (const auto& [index, value] : valuesByIndex) {
        if (boundDimension(contextValues, index, value, value).is_empty())
            return; // computeAllowedValues reports it.
        otherValues = callIsl(isl_set_eliminate, otherValues, isl_dim_set, index, 1);
    }
    if (nonEmptyValues.is_empty() ||
        !fixDimensions(contextValues, valuesByIndex).intersect(otherValues).is_empty())
        return;
    for (const auto& [index, value] : valuesByIndex) {
        const isl::set fixedSet = boundDimension(nonEmptyValues, index, value, value);
        if (fixedSet.is_empty())
            throw InputError(fmt::format(
                "{}={} is outside the kernel's context or its array sizes, unless another size "
                "makes a loop empty; the nearest allowed value is {}",
                kernel.parameters[index], value,
                findNearestAllowedValue(nonEmptyValues, index, value)));
        nonEmptyValues = fixedSet;
    }
}

isl::set computeAllowedValues(const Kernel& kernel, const ParameterOverrides& parameterOverrides,
                              SizePurpose purpose) {
    isl::set allowedValues = moveParametersToDimensions(*kernel.context);
    const std::map<std::size_t, long> valuesByIndex = resolveOverrides(kernel, parameterOverrides);
    // For Display, it only finds the cause of a conflict, which is an error in any case.
    if (!valuesByIndex.empty() &&
        (purpose == SizePurpose::Timing || fixDimensions(allowedValues, valuesByIndex).is_empty()))
        requireNonEmptyLoops(kernel, allowedValues, valuesByIndex);
    for (const auto& [index, value] : valuesByIndex) {
        const isl::set fixedSet = boundDimension(allowedValues, index, value, value);
        if (fixedSet.is_empty())
            throw InputError(fmt::format("{}={} is outside the kernel's context or its array "
                                         "sizes; the nearest allowed value is {}",
                                         kernel.parameters[index], value,
                                         findNearestAllowedValue(allowedValues, index, value)));
        allowedValues = fixedSet;
    }
    // The launch's own size is used even if no work-item then runs the `else` of `if (id < n)`.
    for (const auto& [name, value] : kernel.defaultParameterValues)
        if (const auto index =
                std::ranges::find(kernel.parameters, name) - kernel.parameters.begin();
            kernel.workGroups && purpose == SizePurpose::Timing &&
            !boundDimension(allowedValues, index, value, value).is_empty())
            allowedValues = boundDimension(allowedValues, index, value, value);
    // Prefer values at which every statement runs. In a conflict, the deeper statement wins.
    for (const Statement* statement : sortStatementsByDepth(kernel)) {
        const isl::set nonEmptyDomainValues =
            allowedValues.intersect(findNonEmptyValues(*statement)).coalesce();
        if (!nonEmptyDomainValues.is_empty())
            allowedValues = nonEmptyDomainValues;
    }
    return allowedValues;
}

/// { [size] }
isl::set sizeToSet(const Affine& size) {
    return callIsl(isl_set_from_pw_aff, isl::pw_aff(*size));
}

/// Returns the parameter values at which `access` is outside the declared first dimension of its
/// array. The context already excludes an overrun of the other dimensions.
isl::set findOverrunValues(const Statement& statement, const Access& access, const Affine& size) {
    const isl::set elements = (*statement.domain).apply(*access.accessRelation);
    const isl::space space = elements.space();
    const isl::pw_aff subscript = makeCoordinateAff(space, 0);
    return elements.intersect(subscript.ge_set(isl::pw_aff(*size).insert_domain(space))).params();
}

/// Restricts `allowedValues` to those at which the accesses stay within the declared first
/// dimensions, without excluding the file's `defaultValues`. A size that would hold a parameter
/// below 2, as `a[n]` does for `a[2 i]`, is not a real bound and is ignored.
isl::set preferInBoundsValues(const Kernel& kernel, isl::set allowedValues,
                              const ParameterOverrides& defaultValues) {
    const auto excludesTooMuch = [&](const isl::set& inBoundsValues) {
        for (std::size_t index = 0; index < kernel.parameters.size(); ++index) {
            const auto it = defaultValues.find(kernel.parameters[index]);
            const Interval range = it == defaultValues.end() ? Interval{2, LONG_MAX}
                                                             : Interval{it->second, it->second};
            if (boundDimension(inBoundsValues, index, range.first, range.last).is_empty() &&
                !boundDimension(allowedValues, index, range.first, range.last).is_empty())
                return true;
        }
        return inBoundsValues.is_empty();
    };
    for (const Statement& statement : kernel.statements)
        for (const Access& access : statement.accesses) {
            const Array& array = kernel.arrays[access.array];
            if (access.isIndirect || array.storage == Storage::Private || array.sizes.empty())
                continue;
            const std::optional<Affine>& size = array.sizes.front();
            if (!size)
                continue;
            const isl::set overrunValues = allowedValues.intersect(moveParametersToDimensions(
                callIsl(isl_set_align_params, findOverrunValues(statement, access, *size),
                        (*kernel.context).space())));
            if (overrunValues.is_empty())
                continue;
            if (const isl::set inBoundsValues = allowedValues.subtract(overrunValues).coalesce();
                !excludesTooMuch(inBoundsValues))
                allowedValues = inBoundsValues;
        }
    return allowedValues;
}

long evaluateSize(const Affine& size, const Kernel& kernel, const ParameterValues& values) {
    return computeBounds(fixParameters(sizeToSet(size), kernel, values)).front().first;
}

/// The indices of the parameters, with each product after its factors.
std::vector<std::size_t> orderParameters(const Kernel& kernel) {
    const std::size_t count = kernel.parameters.size();
    std::vector<std::size_t> order(std::from_range, std::views::iota(0UZ, count));
    const auto hasLaterFactor = [&](const ParameterProduct& product) {
        return std::ranges::any_of(
            std::array{product.left, product.right}, [&](const Affine& factor) {
                const isl::aff alignedFactor =
                    callIsl(isl_aff_align_params, *factor, (*kernel.context).space());
                return isTrue(isl_aff_involves_dims(alignedFactor.get(), isl_dim_param,
                                                    product.parameter, count - product.parameter));
            });
    };
    if (std::ranges::any_of(kernel.products, hasLaterFactor))
        for (const ParameterProduct& product : kernel.products) {
            std::erase(order, product.parameter);
            order.push_back(product.parameter);
        }
    return order;
}

ParameterValues chooseValuesNear(const Kernel& kernel, isl::set allowedValues,
                                 const std::vector<bool>& isSize, long size,
                                 const ParameterOverrides& defaultValues = {}) {
    ParameterValues values(isSize.size());
    for (const std::size_t index : orderParameters(kernel)) {
        const auto product =
            std::ranges::find(kernel.products, index, &ParameterProduct::parameter);
        const auto it = defaultValues.find(kernel.parameters[index]);
        const long fallbackValue = isSize[index] ? size : 1;
        values[index] =
            product == kernel.products.end()
                ? findNearestAllowedValue(allowedValues, index,
                                          it == defaultValues.end() ? fallbackValue : it->second)
                : toLong(makeIslValue(evaluateSize(product->left, kernel, values))
                             .mul(evaluateSize(product->right, kernel, values)));
        if (const isl::set fixedSet =
                boundDimension(allowedValues, index, values[index], values[index]);
            !fixedSet.is_empty())
            allowedValues = fixedSet;
    }
    if (fixParameters(*kernel.context, kernel, values).is_empty())
        throw InputError(formatAssignments(kernel.parameters, values) +
                         " is outside the kernel's context or its array sizes");
    return values;
}

/// For each parameter: whether a loop or an array dimension depends on it, unlike an offset.
std::vector<bool> findSizeParameters(const Kernel& kernel) {
    std::vector<isl::set> shapes;
    shapes.reserve(kernel.statements.size());
    for (const Statement& statement : kernel.statements)
        shapes.push_back((*statement.domain).gist_params(*kernel.context));
    for (const Array& array : kernel.arrays)
        for (const std::optional<Affine>& size : array.sizes)
            if (size)
                shapes.push_back(sizeToSet(*size));
    for (const ParameterProduct& product : kernel.products)
        for (const Affine& factor : {product.left, product.right})
            shapes.push_back(
                callIsl(isl_set_align_params, sizeToSet(factor), (*kernel.context).space()));
    std::vector<bool> isSize(kernel.parameters.size());
    for (std::size_t index = 0; index < isSize.size(); ++index)
        isSize[index] = std::ranges::any_of(shapes, [&](const isl::set& shape) {
            return isTrue(isl_set_involves_dims(shape.get(), isl_dim_param, index, 1));
        });
    return isSize;
}

/// Whether the parameter is the length of an array with indirect subscripts, and bounds no loop.
bool isTableLength(const Kernel& kernel, std::size_t parameter) {
    bool isLength = false;
    for (const Statement& statement : kernel.statements) {
        const isl::set bounds = (*statement.domain).gist_params(*kernel.context);
        if (isTrue(isl_set_involves_dims(bounds.get(), isl_dim_param, parameter, 1)))
            return false;
        for (const Access& access : statement.accesses)
            if (const std::vector<std::optional<Affine>>& sizes = kernel.arrays[access.array].sizes;
                access.isIndirect && sizes.size() == 1)
                if (const std::optional<Affine>& length = sizes.front())
                    isLength |= isTrue(
                        isl_aff_involves_dims((**length).get(), isl_dim_param, parameter, 1));
    }
    return isLength;
}

/// An upper bound on the values of coordinate `index` of `domain` for fixed outer coordinates.
/// `range` is its range over all of `domain`, which is far larger for the point loop of a tile.
double countStridedValues(const isl::set& domain, std::size_t index, Interval range) {
    const isl::fixed_box box =
        callIsl(isl_map_move_dims,
                callIsl(isl_map_from_range, keepLeadingDimensions(domain, index + 1)), isl_dim_in,
                0, isl_dim_out, 0, index)
            .range_simple_fixed_box_hull();
    const long extent = range.last - range.first + 1;
    const long stride = toLong(domain.stride(static_cast<int>(index)).max(1));
    return std::ceil(
        static_cast<double>(box.is_valid() ? toLong(box.size().at(0).min(extent)) : extent) /
        static_cast<double>(stride));
}

/// Restricts `allowedValues` to small filters, where it permits them and the file gives no size.
isl::set preferSmallFilters(const Kernel& kernel, isl::set allowedValues,
                            const ParameterOverrides& defaultValues) {
    for (const std::size_t index : findFilterParameters(kernel))
        if (const isl::set smallValues =
                boundDimension(allowedValues, index, defaultFilterSize, defaultFilterSize);
            !defaultValues.contains(kernel.parameters[index]) && !smallValues.is_empty())
            allowedValues = smallValues;
    return allowedValues;
}

bool fitsTimingLimits(const Kernel& kernel, const ParameterValues& values) {
    return countIterations(kernel, values) <= maxTimedIterations &&
           computeTotalBytes(kernel, computeArrayShapes(kernel, values)) <= maxTimedBytes;
}

} // namespace

ParameterValues chooseParameters(const Kernel& kernel, const ParameterOverrides& parameterOverrides,
                                 SizePurpose purpose) {
    return withBudget(analysisBudget, "choosing parameter values", [&] {
        isl::set allowedValues = computeAllowedValues(kernel, parameterOverrides, purpose);
        const std::vector<bool> isSize = findSizeParameters(kernel);
        if (parameterOverrides.size() == isSize.size())
            return chooseValuesNear(kernel, allowedValues, isSize, displaySize);
        if (purpose == SizePurpose::Display)
            return chooseValuesNear(kernel, preferSmallFilters(kernel, allowedValues, {}), isSize,
                                    displaySize);
        const ParameterOverrides defaultValues(kernel.defaultParameterValues.begin(),
                                               kernel.defaultParameterValues.end());
        if (defaultValues.size() == isSize.size())
            return chooseValuesNear(kernel, allowedValues, isSize, displaySize, defaultValues);
        allowedValues = preferSmallFilters(
            kernel, preferInBoundsValues(kernel, allowedValues, defaultValues), defaultValues);
        // No powers of two: those measure cache conflicts more than schedules.
        constexpr std::array sizes{3L,    6L,      12L,      20L,        30L,       60L,
                                   100L,  200L,    300L,     500L,       1000L,     2000L,
                                   3000L, 10'000L, 100'000L, 1'000'000L, 4'000'000L};
        const auto* firstTooLargeSize =
            std::partition_point(sizes.begin() + 1, sizes.end(), [&](long size) {
                return fitsTimingLimits(
                    kernel, chooseValuesNear(kernel, allowedValues, isSize, size, defaultValues));
            });
        return chooseValuesNear(kernel, allowedValues, isSize, *(firstTooLargeSize - 1),
                                defaultValues);
    });
}

std::vector<ParameterValues> chooseEdgeCaseParameters(const Kernel& kernel) {
    constexpr double maxIterations = 5e6;
    constexpr long tableLength = 100'003; // Room for subscripts such as index[i] * n + j.
    constexpr std::array<std::array<long, 4>, 4> rounds{
        {{1, 2, 3, 1}, {7, 5, 3, 9}, {19, 23, 13, 11}, {71, 37, 67, 41}}};
    return withBudget(analysisBudget, "choosing parameter values", [&] {
        const isl::set allowedValues = computeAllowedValues(kernel, {}, SizePurpose::Display);
        const std::vector<bool> isSize = findSizeParameters(kernel);
        std::vector<ParameterValues> result;
        for (const auto [round, sizes] : std::views::enumerate(rounds)) {
            ParameterOverrides targets;
            for (const auto [index, name] : std::views::enumerate(kernel.parameters))
                targets[name] = isTableLength(kernel, index) ? tableLength
                                : isSize[index]              ? sizes[index % std::ssize(sizes)]
                                                             : round + 1;
            try {
                const ParameterValues values =
                    chooseValuesNear(kernel, allowedValues, isSize, 1, targets);
                if (result.empty() || (!std::ranges::contains(result, values) &&
                                       countIterations(kernel, values) <= maxIterations))
                    result.push_back(values);
            } catch (const InputError&) { // NOLINT(bugprone-empty-catch): outside the context
            }
        }
        return result;
    });
}

double countIterations(const Kernel& kernel, const ParameterValues& values) {
    double total = 0;
    for (const Statement& statement : kernel.statements) {
        const isl::set domain = fixParameters(*statement.domain, kernel, values);
        const bool hasStride = isTrue(isl_set_involves_locals(domain.get())) && !domain.is_empty();
        double count = 1;
        for (std::size_t index = 0; const Interval range : computeBounds(domain))
            count *= hasStride
                         ? countStridedValues(domain, index++, range)
                         : static_cast<double>(range.last) - static_cast<double>(range.first) + 1;
        total += count;
    }
    return total;
}

isl::set fixParameters(const isl::set& set, const Kernel& kernel, const ParameterValues& values) {
    isl::set fixedSet = callIsl(isl_set_align_params, set, (*kernel.context).space());
    for (std::size_t index = 0; index < values.size(); ++index)
        fixedSet =
            callIsl(isl_set_fix_val, fixedSet, isl_dim_param, index, makeIslValue(values[index]));
    return fixedSet.project_out_all_params();
}

std::vector<Interval> computeBounds(const isl::set& set) {
    std::vector<Interval> box(set.tuple_dim());
    if (!set.is_empty())
        for (int index = 0; Interval& range : box) {
            range = {toLong(set.dim_min_val(index)), toLong(set.dim_max_val(index))};
            ++index;
        }
    return box;
}

std::vector<ArrayShape> computeArrayShapes(const Kernel& kernel, const ParameterValues& values) {
    std::vector<std::vector<Interval>> accessedBounds;
    accessedBounds.reserve(kernel.arrays.size());
    for (const Array& array : kernel.arrays)
        accessedBounds.emplace_back(array.sizes.size(), Interval{0, 0});
    for (const Statement& statement : kernel.statements)
        for (const Access& access : statement.accesses) {
            const std::vector<Interval> box = computeBounds(fixParameters(
                (access.isIndirect ? (*statement.domain).apply(*access.accessRelation)
                                   : getAccessedElementMap(statement, access).range()),
                kernel, values));
            for (std::size_t index = 0; Interval& range : accessedBounds[access.array]) {
                range = {std::min(range.first, box[index].first),
                         std::max(range.last, box[index].last)};
                ++index;
            }
        }
    std::vector<ArrayShape> shapes(kernel.arrays.size());
    for (std::size_t array = 0; array < shapes.size(); ++array)
        for (std::size_t index = 0; const Interval range : accessedBounds[array]) {
            const std::optional<Affine>& size = kernel.arrays[array].sizes[index];
            const long requiredExtent = toLong(makeIslValue(range.last).sub(range.first).add(1));
            shapes[array].lowerBounds.push_back(range.first);
            // The context keeps the accesses within the known inner sizes.
            shapes[array].extents.push_back(size ? std::max(index == 0 ? requiredExtent : 1,
                                                            evaluateSize(*size, kernel, values))
                                                 : requiredExtent);
            ++index;
        }
    return shapes;
}

double computeTotalBytes(const Kernel& kernel, const std::vector<ArrayShape>& shapes) {
    double total = 0;
    for (std::size_t array = 0; array < shapes.size(); ++array) {
        auto bytes = static_cast<double>(getByteSize(kernel.arrays[array].type));
        for (const long extent : shapes[array].extents)
            bytes *= static_cast<double>(extent);
        total += bytes;
    }
    return total;
}

SamplePoint findSimplestSample(const isl::set& set) {
    const std::vector<long> coordinates = findSimplestPoint(moveParametersToDimensions(set));
    const auto firstCoordinate = coordinates.end() - set.tuple_dim();
    return {{coordinates.begin(), firstCoordinate}, {firstCoordinate, coordinates.end()}};
}

std::string formatParameterClause(const Kernel& kernel, const ParameterValues& values) {
    return values.empty() ? "" : " when " + formatAssignments(kernel.parameters, values);
}

} // namespace lw
