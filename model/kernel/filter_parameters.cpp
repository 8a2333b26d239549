#include "model/kernel/filter_parameters.h"

#include "model/kernel/access_functions.h"
#include "model/polyhedral/isl_tools.h"

#include <algorithm>
#include <ranges>

namespace lw {
namespace {

/// For one subscript: the magnitude of each iterator's coefficient.
using CoefficientRow = std::vector<long>;

std::vector<CoefficientRow> listSubscriptCoefficients(const Statement& statement, AccessKind kind) {
    std::vector<CoefficientRow> rows;
    const auto addSubscripts = [&](const isl::set&, const isl::multi_aff& subscripts) {
        subscripts.list().foreach ([&](const isl::aff& subscript) {
            CoefficientRow& row = rows.emplace_back(statement.iterators.size());
            for (int iterator = 0; long& coefficient : row) {
                const isl::val value = isl::manage(
                    isl_aff_get_coefficient_val(subscript.get(), isl_dim_in, iterator++));
                coefficient = value.is_int() ? toLong(value.abs().min(1L << 40)) : 0;
            }
        });
    };
    for (const Access& access : statement.accesses)
        if (access.kind == kind && !access.isIndirect)
            getAccessFunction(statement, access).foreach_piece(addSubscripts);
    return rows;
}

/// Returns the iterators that the statement reduces over, and that a read adds to an iterator of
/// the written element.
std::set<std::size_t> findWindowIterators(const Statement& statement) {
    constexpr long maxStrideRatio = 4; // A larger one is the row length of a flat subscript.
    const std::vector<CoefficientRow> writes =
        listSubscriptCoefficients(statement, AccessKind::Write);
    const auto isInWrite = [&](std::size_t iterator) {
        return std::ranges::any_of(writes, [&](const auto& row) { return row[iterator] != 0; });
    };
    std::set<std::size_t> windows;
    const auto iterators = std::views::iota(0UZ, statement.iterators.size());
    if (std::ranges::all_of(iterators, isInWrite))
        return windows;
    for (const CoefficientRow& row : listSubscriptCoefficients(statement, AccessKind::Read))
        for (const auto [window, position] : std::views::cartesian_product(iterators, iterators))
            if (const auto [smaller, larger] = std::minmax(row[window], row[position]);
                smaller != 0 && larger <= maxStrideRatio * smaller && isInWrite(position) &&
                !isInWrite(window))
                windows.insert(window);
    return windows;
}

/// The difference between the extremes of `iterator` over all parameter values; may be infinite.
isl::val computeIteratorSpan(const isl::set& domain, std::size_t iterator) {
    const auto position = static_cast<int>(iterator);
    return domain.dim_max_val(position).sub(domain.dim_min_val(position));
}

bool sizesOnlyWindows(const isl::set& domain, std::size_t parameter,
                      const std::set<std::size_t>& windows) {
    constexpr long maxWindowSpan = 4 * defaultFilterSize; // The parameter may be a radius.
    const isl::set smallDomain =
        callIsl(isl_set_fix_si, domain, isl_dim_param, parameter, defaultFilterSize);
    const auto becomesShort = [&](std::size_t iterator) {
        return computeIteratorSpan(smallDomain, iterator).le(maxWindowSpan) &&
               computeIteratorSpan(domain, iterator).gt(maxWindowSpan);
    };
    return !smallDomain.is_empty() && std::ranges::any_of(windows, becomesShort) &&
           std::ranges::none_of(std::views::iota(0UZ, std::size_t{domain.tuple_dim()}),
                                [&](std::size_t iterator) {
                                    return !windows.contains(iterator) && becomesShort(iterator);
                                });
}

} // namespace

std::set<std::size_t> findFilterParameters(const Kernel& kernel) {
    std::set<std::size_t> parameters;
    if (kernel.parameters.empty())
        return parameters;
    for (const Statement& statement : kernel.statements) {
        const std::set<std::size_t> windows = findWindowIterators(statement);
        if (windows.empty())
            continue;
        const isl::set domain =
            callIsl(isl_set_align_params, *statement.domain, (*kernel.context).space());
        const isl::set bounds = domain.gist_params(domain.params());
        for (std::size_t index = 0; index < kernel.parameters.size(); ++index)
            if (!parameters.contains(index) &&
                !std::ranges::contains(kernel.products, index, &ParameterProduct::parameter) &&
                isTrue(isl_set_involves_dims(bounds.get(), isl_dim_param, index, 1)) &&
                sizesOnlyWindows(domain, index, windows))
                parameters.insert(index);
    }
    return parameters;
}

} // namespace lw
