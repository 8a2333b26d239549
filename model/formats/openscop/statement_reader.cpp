#include "model/formats/openscop/statement_reader.h"

#include "model/formats/openscop/identifiers.h"
#include "model/formats/openscop/relations.h"
#include "model/formats/openscop/tile_iterators.h"
#include "model/support/errors.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace lw::openscop {
namespace {

/// A statement without a DOMAIN has an unconstrained one.
MatrixRelation getDomainMatrices(const ScopStatement& statement, const isl::set& context) {
    if (statement.domain)
        return *statement.domain;
    MatrixRelation domain{.type = RelationType::Domain,
                          .parameterCount = getParameterNames(context.space()).size(),
                          .line = statement.lines.first};
    if (statement.scattering)
        domain.outputCount = statement.scattering->inputCount;
    else if (!statement.accesses.empty())
        domain.outputCount = statement.accesses.front().inputCount;
    domain.parts.emplace_back();
    return domain;
}

isl::map convertWithInputs(const MatrixRelation& relation, std::size_t inputCount,
                           const isl::set& context) {
    if (relation.inputCount != inputCount)
        throw InputError(fmt::format("the {} relation has {} input dimensions, but must have {}",
                                     relationKeywords[std::to_underlying(relation.type)],
                                     relation.inputCount, inputCount),
                         {.line = relation.line});
    return convertToIslMap(relation, context.space());
}

void checkBounded(const isl::set& domain, const std::vector<std::string>& names, long line) {
    if (isTrue(isl_set_is_bounded(domain.get())))
        return;
    std::size_t index = 0;
    while (isTrue(isl_set_is_bounded(keepLeadingDimensions(domain, index + 1).get())))
        ++index;
    throw UnsupportedInput(
        fmt::format("the domain is unbounded in iterator {}, so its loop would never end",
                    names[index].empty() ? std::to_string(index + 1) : quoteExcerpt(names[index])),
        {.line = line});
}

std::vector<bool> findReferencedIterators(const std::vector<std::string>& names,
                                          std::string_view bodyText) {
    const std::set<std::string> identifiers = collectIdentifiers(bodyText);
    std::vector<bool> isReferenced(names.size());
    for (std::size_t index = 0; index < names.size(); ++index)
        isReferenced[index] = identifiers.contains(names[index]);
    return isReferenced;
}

} // namespace

ConvertedStatement convertStatement(const ScopStatement& statement, const isl::set& context) {
    const MatrixRelation domainMatrices = getDomainMatrices(statement, context);
    const std::size_t iteratorCount = domainMatrices.outputCount;
    ConvertedStatement result;
    std::vector<std::string> names;
    if (std::optional<BodyText> body = findBodyText(statement)) {
        names = std::move(body->iterators);
        result.bodyText = std::move(body->expression);
    }
    names.resize(iteratorCount);

    isl::set domain =
        convertWithInputs(domainMatrices, 0, context).range().intersect_params(context);
    if (statement.scattering) {
        // Clay unrolls a loop by restricting the scattering, and CLooG omits the other points.
        const isl::set scheduledPoints =
            result.times.emplace(convertWithInputs(*statement.scattering, iteratorCount, context))
                .domain();
        result.hasPartialScattering = !domain.is_subset(scheduledPoints);
        if (result.hasPartialScattering)
            domain = domain.intersect(scheduledPoints);
    }
    checkBounded(domain, names, domainMatrices.line);
    for (const MatrixRelation& access : statement.accesses) {
        const long identifier = getArrayIdentifier(access);
        result.accesses.emplace_back(access.type, identifier,
                                     callIsl(isl_map_project_out,
                                             convertWithInputs(access, iteratorCount, context),
                                             isl_dim_out, 0, 1));
    }

    const ReducedDomain reduced = eliminateTileIterators(
        domain, domainMatrices, findReferencedIterators(names, result.bodyText.value_or("")));
    for (const std::size_t iterator : reduced.keptIterators)
        result.iteratorNames.push_back(names[iterator]);
    result.domain = callIsl(isl_set_remove_redundancies, reduced.domain.coalesce());
    if (reduced.keptIterators.size() < iteratorCount) {
        if (result.times)
            result.times = result.times->preimage_domain(reduced.expansion);
        for (ScopAccess& access : result.accesses)
            access.relation = (*access.relation).preimage_domain(reduced.expansion);
    }
    return result;
}

bool arePartsOfOneStatement(const ConvertedStatement& lhs, const ConvertedStatement& rhs) {
    const auto isSameAccess = [](const ScopAccess& access, const ScopAccess& other) {
        return access.type == other.type && access.arrayIdentifier == other.arrayIdentifier &&
               (*access.relation).space().is_equal((*other.relation).space()) &&
               (*access.relation).is_equal(*other.relation);
    };
    return lhs.times && rhs.times && lhs.iteratorNames == rhs.iteratorNames &&
           lhs.bodyText == rhs.bodyText &&
           std::ranges::equal(lhs.accesses, rhs.accesses, isSameAccess) &&
           lhs.domain.is_disjoint(rhs.domain);
}

} // namespace lw::openscop
