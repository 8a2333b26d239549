#include "model/history/kernel_match.h"

#include "model/analysis/memory_dependences.h"
#include "model/analysis/schedule_import.h"
#include "model/history/natural_order.h"
#include "model/kernel/array_dimensions.h"
#include "model/kernel/schedule_export.h"
#include "model/support/errors.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <ranges>

namespace lw {
namespace {

/// The last three arguments are isl's functions for the type of `object`.
template <class IslObject>
IslObject renameIslParameters(IslObject object, const Kernel& kernel, const Kernel& otherKernel,
                              const std::vector<std::optional<std::size_t>>& parameterIndices,
                              auto alignParameters, auto removeDimensions, auto setDimensionId) {
    object = callIsl(alignParameters, object, (*otherKernel.context).space());
    for (std::size_t index = parameterIndices.size(); index-- > 0;)
        if (const std::optional<std::size_t> parameter = parameterIndices[index])
            object = callIsl(setDimensionId, object, isl_dim_param, index,
                             makeIslId(kernel.parameters[*parameter]));
        else
            object = callIsl(removeDimensions, object, isl_dim_param, index, 1);
    return callIsl(alignParameters, object, (*kernel.context).space());
}

std::vector<std::size_t> listDomainParameters(const Kernel& kernel, std::size_t statement) {
    const isl::set domain = callIsl(
        isl_set_align_params, (*kernel.statements[statement].domain).gist_params(*kernel.context),
        (*kernel.context).space());
    std::vector<std::size_t> parameters;
    for (std::size_t index = 0; index < kernel.parameters.size(); ++index)
        if (isTrue(isl_set_involves_dims(domain.get(), isl_dim_param, index, 1)))
            parameters.push_back(index);
    return parameters;
}

/// Returns iteration -> the number of earlier iterations in each of its loops.
isl::map computeNormalizedIterators(const isl::set& domain, const std::vector<int>& directions) {
    isl::map result = callIsl(isl_map_from_domain, domain);
    for (std::size_t depth = 0; depth < directions.size(); ++depth) {
        const isl::set values = keepLeadingDimensions(domain, depth + 1);
        isl::map sameLoop = callIsl(isl_map_from_domain_and_range, domain, values);
        for (std::size_t outer = 0; outer < depth; ++outer)
            sameLoop = callIsl(isl_map_equate, sameLoop, isl_dim_in, outer, isl_dim_out, outer);
        const isl::pw_aff firstValue = (directions[depth] > 0 ? sameLoop.lexmin_pw_multi_aff()
                                                              : sameLoop.lexmax_pw_multi_aff())
                                           .at(static_cast<int>(depth));
        const isl::pw_aff count = isl::pw_aff(makeCoordinateAff(domain.space(), depth))
                                      .sub(firstValue)
                                      .scale(directions[depth])
                                      .scale_down(values.stride(static_cast<int>(depth)))
                                      .floor();
        result = callIsl(isl_map_flat_range_product, result, count.as_map());
    }
    return result;
}

/// Returns the affine function that maps `domain` onto `otherDomain` as `relation` does, if any.
std::optional<isl::multi_aff> findAffineBijection(const isl::map& relation, const isl::set& domain,
                                                  const isl::set& otherDomain) {
    const isl::map hull = relation.affine_hull();
    std::optional<isl::multi_aff> result;
    if (hull.is_bijective())
        hull.as_pw_multi_aff().foreach_piece([&](const isl::set&, const isl::multi_aff& function) {
            if (domain.apply(function.as_map()).is_equal(otherDomain))
                result = function.floor();
        });
    return result;
}

using AccessSites = std::set<std::pair<std::size_t, AccessKind>>;

/// For each array that can cause a dependence or has a subscript, the statements that access it.
std::map<std::size_t, AccessSites> collectAccessSites(const Kernel& kernel) {
    std::map<std::size_t, AccessSites> sitesByArray;
    for (std::size_t statement = 0; statement < kernel.statements.size(); ++statement)
        for (const Access& access : kernel.statements[statement].accesses)
            sitesByArray[access.array].emplace(statement, access.kind);
    std::erase_if(sitesByArray, [&](const auto& entry) {
        return kernel.arrays[entry.first].sizes.empty() && !isWritten(kernel, entry.first);
    });
    return sitesByArray;
}

/// Whether `arrays` and `otherArrays` are scalars that the same statements access, and that one
/// reader has privatized. The C front end does that, and gives each live range its own array.
bool arePrivatizedScalars(const Kernel& kernel, const std::map<std::size_t, AccessSites>& arrays,
                          const Kernel& otherKernel,
                          const std::map<std::size_t, AccessSites>& otherArrays) {
    bool hasPrivateArray = false;
    bool hasOtherArray = false;
    const auto mergeSites = [&](const Kernel& owner,
                                const std::map<std::size_t, AccessSites>& sitesByArray) {
        AccessSites allSites;
        for (const auto& [array, sites] : sitesByArray) {
            const bool isPrivate = owner.arrays[array].storage == Storage::Private;
            hasPrivateArray |= isPrivate;
            hasOtherArray |= !isPrivate && !owner.arrays[array].sizes.empty();
            allSites.insert_range(sites);
        }
        return allSites;
    };
    return mergeSites(kernel, arrays) == mergeSites(otherKernel, otherArrays) && hasPrivateArray &&
           !hasOtherArray;
}

/// Returns `elements` with one subscript if the inner sizes of `array` are constants.
isl::map linearizeElements(const Array& array, const isl::map& elements) {
    if (array.sizes.size() < 2)
        return elements;
    const RowMajorOffset rowMajor = computeRowMajorOffset(array, elements.space().range(), 0);
    return rowMajor.isComplete ? elements.apply_range(rowMajor.offset.as_map()) : elements;
}

} // namespace

KernelMatch::KernelMatch(const Kernel& kernel, const Kernel& otherKernel)
    : kernel_(kernel), otherKernel_(otherKernel), iterationMaps_(kernel.statements.size()) {
    if (kernel.statements.size() != otherKernel.statements.size())
        throw InputError(fmt::format("the second kernel has {} statements, not {}",
                                     otherKernel.statements.size(), kernel.statements.size()));
    for (const std::string& name : otherKernel.parameters) {
        const auto parameter = std::ranges::find(kernel.parameters, name);
        parameterIndices_.emplace_back();
        if (parameter != kernel.parameters.end())
            parameterIndices_.back() = parameter - kernel.parameters.begin();
    }
    for (std::size_t statement = 0; statement < kernel.statements.size(); ++statement) {
        std::vector<std::size_t> otherParameters = listDomainParameters(otherKernel, statement);
        std::erase_if(otherParameters,
                      [&](std::size_t index) { return parameterIndices_[index].has_value(); });
        if (kernel.statements[statement].iterators.size() !=
                otherKernel.statements[statement].iterators.size() ||
            !matchParameters(statement, otherParameters, listDomainParameters(kernel, statement)))
            throw InputError(fmt::format("statements[{}].domain differs", statement));
    }
}

isl::set KernelMatch::renameParameters(const isl::set& set) const {
    return renameIslParameters(set, kernel_, otherKernel_, parameterIndices_, isl_set_align_params,
                               isl_set_project_out, isl_set_set_dim_id);
}

isl::map KernelMatch::renameParameters(const isl::map& relation) const {
    return renameIslParameters(relation, kernel_, otherKernel_, parameterIndices_,
                               isl_map_align_params, isl_map_project_out, isl_map_set_dim_id);
}

isl::aff KernelMatch::renameParameters(const isl::aff& function) const {
    return renameIslParameters(function, kernel_, otherKernel_, parameterIndices_,
                               isl_aff_align_params, isl_aff_drop_dims, isl_aff_set_dim_id);
}

/// Assigns unused `candidates` to `otherParameters` so that the domains of `statement` match.
bool KernelMatch::matchParameters(std::size_t statement,
                                  std::span<const std::size_t> otherParameters,
                                  const std::vector<std::size_t>& candidates) {
    if (otherParameters.empty())
        return matchIterators(statement);
    for (const std::size_t candidate : candidates) {
        if (std::ranges::contains(parameterIndices_, std::optional(candidate)))
            continue;
        parameterIndices_[otherParameters.front()] = candidate;
        if (matchParameters(statement, otherParameters.subspan(1), candidates))
            return true;
        parameterIndices_[otherParameters.front()].reset();
    }
    return false;
}

isl::set KernelMatch::getCommonDomain(std::size_t statement) const {
    return (*kernel_.statements[statement].domain)
        .intersect_params(renameParameters(*otherKernel_.context));
}

bool KernelMatch::matchIterators(std::size_t statement) {
    if (renameParameters(*otherKernel_.context).is_disjoint(*kernel_.context))
        return false;
    const isl::set domain = getCommonDomain(statement);
    const isl::set otherDomain = renameParameters(*otherKernel_.statements[statement].domain)
                                     .intersect_params(*kernel_.context);
    const std::vector<int> directions = findIteratorDirections(kernel_, statement);
    const std::vector<int> otherDirections = findIteratorDirections(otherKernel_, statement);
    const isl::multi_aff identity = domain.space().identity_multi_aff_on_domain();
    iterationMaps_[statement] = identity;
    const bool hasEqualDomains = domain.is_equal(otherDomain);
    if (hasEqualDomains && directions == otherDirections)
        return true;
    const std::optional<isl::multi_aff> normalization = findAffineBijection(
        computeNormalizedIterators(domain, directions)
            .apply_range(computeNormalizedIterators(otherDomain, otherDirections).reverse()),
        domain, otherDomain);
    if (!normalization)
        return hasEqualDomains;
    iterationMaps_[statement] = *normalization;
    // Opposite directions over equal domains are a reversed loop, unless the subscripts are
    // mirrored too.
    const auto hasEqualWrite = [&](const Access& access) {
        return access.kind != AccessKind::Write ||
               std::ranges::any_of(otherKernel_.statements[statement].accesses,
                                   [&](const Access& otherAccess) {
                                       return otherAccess.kind == AccessKind::Write &&
                                              areEqualAccesses(statement, AccessKind::Write,
                                                               access.array, otherAccess.array);
                                   });
    };
    const auto hasEqualWrites = [&] {
        return std::ranges::all_of(kernel_.statements[statement].accesses, hasEqualWrite);
    };
    if (hasEqualDomains) {
        const bool isMirrored = hasEqualWrites();
        iterationMaps_[statement] = identity;
        if (isMirrored && !hasEqualWrites())
            iterationMaps_[statement] = *normalization;
    }
    return true;
}

bool KernelMatch::areEqualAccesses(std::size_t statement, AccessKind kind, std::size_t array,
                                   std::size_t otherArray) const {
    isl::map elements = getMayAccessRelation(kernel_, kernel_.statements[statement], array, kind);
    isl::map otherElements =
        renameParameters(getMayAccessRelation(otherKernel_, otherKernel_.statements[statement],
                                              otherArray, kind))
            .preimage_domain(iterationMaps_[statement]);
    if (elements.range_tuple_dim() != otherElements.range_tuple_dim()) {
        elements = linearizeElements(kernel_.arrays[array], elements);
        otherElements = linearizeElements(otherKernel_.arrays[otherArray], otherElements);
    }
    const isl::set domain = getCommonDomain(statement);
    return elements.range_tuple_dim() == otherElements.range_tuple_dim() &&
           elements.intersect_domain(domain).is_equal(otherElements.intersect_domain(domain));
}

bool KernelMatch::haveSameAccesses() const {
    std::map<std::size_t, AccessSites> unmatchedOtherArrays = collectAccessSites(otherKernel_);
    std::map<std::size_t, AccessSites> unmatchedArrays;
    for (const auto& [array, sites] : collectAccessSites(kernel_)) {
        const std::string& name = kernel_.arrays[array].name;
        const bool matchesByName = std::ranges::contains(otherKernel_.arrays, name, &Array::name);
        const auto match = std::ranges::find_if(unmatchedOtherArrays, [&](const auto& other) {
            return (!matchesByName || otherKernel_.arrays[other.first].name == name) &&
                   other.second == sites && std::ranges::all_of(sites, [&](const auto& site) {
                       return areEqualAccesses(site.first, site.second, array, other.first);
                   });
        });
        if (match == unmatchedOtherArrays.end())
            unmatchedArrays.emplace(array, sites);
        else
            unmatchedOtherArrays.erase(match);
    }
    return (unmatchedArrays.empty() && unmatchedOtherArrays.empty()) ||
           arePrivatizedScalars(kernel_, unmatchedArrays, otherKernel_, unmatchedOtherArrays);
}

Schedule KernelMatch::translateOrder(const Variant& otherVariant) const {
    std::vector<isl::map> times;
    if (otherVariant.schedule.nonInjectiveTimes.empty())
        times = computeTimeRelations(otherVariant);
    for (const Relation& relation : otherVariant.schedule.nonInjectiveTimes)
        times.push_back(*relation);
    for (std::size_t index = 0; index < times.size(); ++index) {
        const Statement& statement = kernel_.statements[index];
        times[index] = renameParameters(times[index]).preimage_domain(iterationMaps_[index]);
        withErrorContext("the schedule of " + statement.label,
                         [&] { checkTimeRelation(kernel_, statement, times[index]); });
    }
    return buildScheduleFromTimes(kernel_, times);
}

Schedule KernelMatch::translateLoops(Schedule otherSchedule) const {
    otherSchedule.nonInjectiveTimes.clear();
    for (ScheduledStatement& scheduledStatement : otherSchedule.scheduledStatements) {
        const isl::multi_aff& iterationMap = iterationMaps_[scheduledStatement.statement];
        scheduledStatement.instances =
            renameParameters(*scheduledStatement.instances)
                .preimage(iterationMap)
                .intersect(*kernel_.statements[scheduledStatement.statement].domain)
                .coalesce();
        for (LoopDimension& loopDimension : scheduledStatement.loopDimensions) {
            loopDimension.scheduleFunction =
                renameParameters(*loopDimension.scheduleFunction).pullback(iterationMap);
            loopDimension.packs.clear();
        }
    }
    return otherSchedule;
}

} // namespace lw
