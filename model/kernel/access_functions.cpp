#include "model/kernel/access_functions.h"

#include <utility>

#include "model/polyhedral/index_text.h"
#include "model/polyhedral/thread_cache.h"

namespace lw {
namespace {

isl::pw_multi_aff computeFirstElement(const isl::map& accessRelation, const isl::set& domain) {
    if (accessRelation.is_single_valued())
        return accessRelation.as_pw_multi_aff();
    const isl::map restrictedRelation = accessRelation.intersect_domain(domain);
    if (isTrue(isl_set_is_bounded(restrictedRelation.wrap().get())))
        return restrictedRelation.lexmin_pw_multi_aff();
    return restrictedRelation
        .intersect_range(callIsl(isl_set_nat_universe, restrictedRelation.space().range()))
        .lexmin_pw_multi_aff();
}

} // namespace

isl::pw_multi_aff getAccessFunction(const Statement& statement, const Access& access) {
    thread_local ThreadCache<isl::pw_multi_aff> cache(10'000);
    return cache.getOrCompute(access.accessRelation.getText() + statement.domain.getText(), [&] {
        return computeFirstElement(*access.accessRelation, *statement.domain);
    });
}

isl::map getAccessedElementMap(const Statement& statement, const Access& access) {
    return getAccessFunction(statement, access).as_map().intersect_domain(*statement.domain);
}

std::vector<std::string> formatAccesses(const Kernel& kernel, const Statement& statement) {
    thread_local ThreadCache<std::string> cache(10'000);
    std::string iteratorKey;
    for (const std::string& iterator : statement.iterators)
        iteratorKey += iterator + ',';
    std::vector<std::string> texts;
    for (const Access& access : statement.accesses) {
        const auto formatSubscriptList = [&] {
            const isl::pw_multi_aff accessFunction = getAccessFunction(statement, access);
            const isl::set accessDomain = accessFunction.domain().intersect(*statement.domain);
            const IndexPrinter printer(accessDomain, statement.iterators);
            std::string text;
            for (int index = 0; std::cmp_less(index, (*access.accessRelation).range_tuple_dim());
                 ++index)
                text += '[' +
                        (accessDomain.is_empty() ? "0"
                                                 : printer.formatValue(accessFunction.at(index))) +
                        ']';
            return text;
        };
        texts.push_back(kernel.arrays[access.array].label +
                        cache.getOrCompute(iteratorKey + access.accessRelation.getText() +
                                               statement.domain.getText(),
                                           formatSubscriptList));
    }
    return texts;
}

} // namespace lw
