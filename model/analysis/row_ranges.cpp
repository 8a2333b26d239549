#include "model/analysis/row_ranges.h"

#include "model/polyhedral/isl_tools.h"
#include "model/polyhedral/thread_cache.h"

#include <algorithm>
#include <ranges>

namespace lw {
namespace {

bool isValidRowIndex(const isl::val& value) {
    return value.is_int() && value.abs().lt(makeIslValue(RowRange().last));
}

RowRange solveRowRange(const isl::map& accessRelation, const isl::set& domain, unsigned subscript) {
    if (accessRelation.range_tuple_dim() == 0)
        return {};
    const isl::val fixedValue =
        isl::manage(isl_map_plain_get_val_if_fixed(accessRelation.get(), isl_dim_out, subscript));
    if (isValidRowIndex(fixedValue))
        return {toLong(fixedValue), toLong(fixedValue)};
    const isl::set elements = accessRelation.intersect_domain(domain).range();
    const isl::val last = elements.dim_max_val(static_cast<int>(subscript));
    if (!isValidRowIndex(last))
        return {};
    const isl::val first = elements.dim_min_val(static_cast<int>(subscript));
    return {isValidRowIndex(first) ? toLong(first) : RowRange().first, toLong(last)};
}

using AccessWithDomain = std::pair<Relation, Set>;

/// Estimated from a sample. With few accesses, the selection costs more than it saves.
unsigned selectBestSubscript(const std::vector<AccessWithDomain>& accesses) {
    constexpr std::size_t sampleCount = 16;
    if (accesses.size() < 2 * sampleCount)
        return 0;
    const auto countOverlaps = [&](unsigned subscript) {
        std::vector<RowRange> earlierRanges;
        long count = 0;
        for (const auto& [accessRelation, domain] :
             accesses | std::views::stride(accesses.size() / sampleCount)) {
            const RowRange range = computeRowRange(accessRelation, domain, subscript);
            count += std::ranges::count_if(earlierRanges, [&](RowRange earlierRange) {
                return rangesOverlap(range, earlierRange);
            });
            earlierRanges.push_back(range);
        }
        return count;
    };
    const unsigned rank = std::max(1U, (*accesses.front().first).range_tuple_dim());
    return std::ranges::min(std::views::iota(0U, rank), {}, countOverlaps);
}

} // namespace

std::shared_ptr<const std::vector<unsigned>>
selectRowSubscripts(const std::shared_ptr<const Kernel>& kernel) {
    thread_local ObjectCache<Kernel, std::vector<unsigned>> cache;
    return cache.getOrCompute(kernel, [&] {
        std::vector<std::vector<AccessWithDomain>> accesses(kernel->arrays.size());
        for (const Statement& statement : kernel->statements)
            for (const Access& access : statement.accesses)
                accesses[access.array].emplace_back(access.accessRelation, statement.domain);
        return accesses | std::views::transform(selectBestSubscript) |
               std::ranges::to<std::vector>();
    });
}

RowRange computeRowRange(const Relation& accessRelation, const Set& domain, unsigned subscript) {
    thread_local ThreadCache<RowRange> cache(20'000);
    return cache.getOrCompute(accessRelation.getText() + domain.getText() +
                                  std::to_string(subscript),
                              [&] { return solveRowRange(*accessRelation, *domain, subscript); });
}

} // namespace lw
