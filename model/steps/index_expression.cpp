#include "model/steps/index_expression.h"

#include "model/polyhedral/linear_form.h"
#include "model/support/errors.h"
#include "model/support/limits.h"
#include "model/support/text.h"

#include <fmt/core.h>

namespace lw {
namespace {

/// Whether all numbers in `expression` are within the limit of a step's integer arguments.
bool hasBoundedCoefficients(const isl::aff& expression) {
    const isl::val denominator = isl::manage(isl_aff_get_denominator_val(expression.get()));
    const auto isBounded = [](const isl::val& value) {
        return value.abs().le(limits::maxStepArgument);
    };
    if (!isBounded(denominator) || !isBounded(expression.constant_val()))
        return false;
    for (const isl_dim_type type : {isl_dim_param, isl_dim_in, isl_dim_div})
        for (int index = 0; index < isl_aff_dim(expression.get(), type); ++index) {
            const isl::val coefficient = getAffCoefficient(expression, type, index);
            if (!isBounded(coefficient) ||
                (type == isl_dim_div && !coefficient.is_zero() &&
                 !hasBoundedCoefficients(isl::manage(isl_aff_get_div(expression.get(), index)))))
                return false;
        }
    return true;
}

/// Returns null on a syntax error.
isl_aff* tryParseAff(const std::string& text) {
    try {
        parseMap(text); // Checks the nesting depth, and that no text follows the function.
    } catch (const InputError&) {
        return nullptr;
    }
    return isl_aff_read_from_str(getIslContext(), text.c_str());
}

} // namespace

isl::aff parseIndexExpression(const Variant& variant, std::size_t scheduledStatement,
                              std::size_t depth, const std::string& text) {
    std::vector<std::string> loopNames(depth);
    for (std::size_t index = 0; index < depth; ++index)
        loopNames[index] =
            variant.schedule.scheduledStatements[scheduledStatement].loopDimensions[index].name;
    const std::string function =
        fmt::format("[{}] -> {{ [{}] -> [({})] }}", joinStrings(variant.kernel->parameters, ", "),
                    joinStrings(loopNames, ", "), text);
    isl_aff* const parsedFunction = tryParseAff(function);
    if (parsedFunction == nullptr)
        throw InputError(quoteExcerpt(text) +
                         " is not affine in the parameters and the outer loops");
    const isl::aff expression = isl::manage(parsedFunction).floor();
    if (!hasBoundedCoefficients(expression))
        throw InputError(fmt::format("{} has a number whose magnitude exceeds {}",
                                     quoteExcerpt(text), limits::maxStepArgument));
    return expression;
}

} // namespace lw
