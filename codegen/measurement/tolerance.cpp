#include "codegen/measurement/tolerance.h"

#include "codegen/protocol/npy.h"
#include "model/analysis/synthetic_bodies.h"
#include "model/analysis/violations.h"
#include "model/expression/expression_visitors.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <ranges>

namespace lw {
namespace {

bool hasMatchingSubexpression(const Kernel& kernel, const Statement& statement,
                              bool (*predicate)(const Expression&)) {
    bool hasMatch = false;
    for (const Assignment& assignment : getEffectiveBody(kernel, statement))
        forEachEvaluatedNode(assignment, [&](const Expression& subexpression) {
            hasMatch |= predicate(subexpression);
        });
    return hasMatch;
}

bool usesVectorMath(const Variant& variant) {
    const auto isVectorized = [](const LoopDimension& level) {
        return level.annotations.vectorWidth > 0;
    };
    const auto isMathCall = [](const Expression& subexpression) {
        return subexpression.kind == Expression::Kind::Call && isFloating(subexpression.type);
    };
    return variant.kernel->fastMathFlags.allowVectorMath &&
           std::ranges::any_of(
               variant.schedule.scheduledStatements,
               [&](const ScheduledStatement& scheduledStatement) {
                   return std::ranges::any_of(scheduledStatement.loopDimensions, isVectorized) &&
                          hasMatchingSubexpression(
                              *variant.kernel,
                              variant.kernel->statements[scheduledStatement.statement], isMathCall);
               });
}

/// The floating-point arrays whose reductions run in another order, or through partial results.
std::set<std::size_t> findReassociatedArrays(const Variant& variant) {
    const Kernel& kernel = *variant.kernel;
    std::set<std::size_t> arrays;
    if (!kernel.fastMathFlags.allowReassociation)
        return arrays;
    for (const ReorderedReduction& relaxation : findReorderedReductions(variant))
        arrays.insert(relaxation.array);
    for (const ScheduleNode loop : getLoops(variant.schedule))
        if (const LoopAnnotations annotations =
                getLoopDimension(variant.schedule, loop).annotations;
            annotations.isParallel || annotations.vectorWidth > 0)
            for (const auto& [scheduledStatement, reduction] : findCarriedReductions(variant, loop))
                arrays.insert(
                    kernel
                        .statements[variant.schedule.scheduledStatements[scheduledStatement]
                                        .statement]
                        .accesses[reduction.write]
                        .array);
    std::erase_if(arrays,
                  [&](std::size_t array) { return !isFloating(kernel.arrays[array].type); });
    return arrays;
}

/// Estimates the number of terms in the longest reduction into one of `arrays`.
double estimateMaxTermCount(const Kernel& kernel, const std::set<std::size_t>& arrays,
                            const ParameterValues& parameters) {
    const auto computeBoxVolume = [&](const isl::set& set) {
        double pointCount = 1;
        for (const Interval& range : computeBounds(fixParameters(set, kernel, parameters)))
            pointCount *= static_cast<double>(std::max(1L, range.last - range.first + 1));
        return pointCount;
    };
    double maxTermCount = 1;
    for (const Statement& statement : kernel.statements)
        for (const Reduction& reduction : findAllReductions(kernel, statement))
            if (const Access& accumulator = statement.accesses[reduction.write];
                arrays.contains(accumulator.array))
                maxTermCount = std::max(
                    maxTermCount,
                    computeBoxVolume(*statement.domain) /
                        computeBoxVolume((*statement.domain).apply(*accumulator.accessRelation)));
    return maxTermCount;
}

double getMachineEpsilon(const Kernel& kernel) {
    const auto isSinglePrecision = [](const auto& typedValue) {
        return typedValue.type == ScalarType::Float;
    };
    const bool hasSinglePrecision =
        std::ranges::any_of(kernel.arrays, isSinglePrecision) ||
        std::ranges::any_of(kernel.statements, [&](const Statement& statement) {
            return hasMatchingSubexpression(kernel, statement, isSinglePrecision);
        });
    return hasSinglePrecision ? std::numeric_limits<float>::epsilon()
                              : std::numeric_limits<double>::epsilon();
}

/// Allows the loss of half the significant digits, or the error bound of the original sum if that
/// is larger.
double computeReductionTolerance(const Kernel& kernel, const std::set<std::size_t>& arrays,
                                 const ParameterValues& parameters) {
    const double epsilon = getMachineEpsilon(kernel);
    return std::max(std::sqrt(epsilon),
                    estimateMaxTermCount(kernel, arrays, parameters) * epsilon / 2);
}

template <class Element>
double computeMaxErrorAs(const ArraySpec& spec, const std::string& referenceFile) {
    const std::vector<Element> actual = readNpyElements<Element>(spec.outputFile, spec);
    const std::vector<Element> reference = readNpyElements<Element>(referenceFile, spec);
    double meanMagnitude = 0;
    for (const double value : reference)
        meanMagnitude += std::abs(value) / static_cast<double>(reference.size());
    // Subnormal numbers have lost precision, so a product that underflows may or may not be zero.
    const double minMagnitude =
        std::max<double>(meanMagnitude, std::numeric_limits<Element>::min());
    double maxError = 0;
    for (std::size_t index = 0; index < actual.size(); ++index) {
        const double expected = reference[index];
        if (!std::isfinite(expected) || !std::isfinite(actual[index]))
            return std::numeric_limits<double>::infinity();
        if (actual[index] != reference[index])
            maxError = std::max(maxError, std::abs(actual[index] - expected) /
                                              std::max(minMagnitude, std::abs(expected)));
    }
    return maxError;
}

} // namespace

std::optional<double> computeVariantTolerance(const Variant& variant,
                                              const ParameterValues& parameters) {
    return withBudget(analysisBudget, "finding the tolerance", [&]() -> std::optional<double> {
        const std::set<std::size_t> arrays = findReassociatedArrays(variant);
        if (arrays.empty() && !usesVectorMath(variant))
            return std::nullopt;
        return computeReductionTolerance(*variant.kernel, arrays, parameters);
    });
}

double computeFastMathTolerance(const Kernel& kernel, const ParameterValues& parameters) {
    return withBudget(analysisBudget, "finding the tolerance", [&] {
        return computeReductionTolerance(
            kernel, {std::from_range, std::views::iota(0UZ, kernel.arrays.size())}, parameters);
    });
}

double computeMaxError(const ArraySpec& spec, const std::string& referenceFile) {
    return spec.type == ScalarType::Float ? computeMaxErrorAs<float>(spec, referenceFile)
                                          : computeMaxErrorAs<double>(spec, referenceFile);
}

} // namespace lw
