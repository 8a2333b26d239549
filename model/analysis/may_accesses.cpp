#include "model/analysis/may_accesses.h"

#include "model/analysis/must_accesses.h"
#include "model/polyhedral/thread_cache.h"

#include <algorithm>

namespace lw {
namespace {

MayAccessCause classifyMayAccess(const Kernel& kernel, const Statement& statement,
                                 std::size_t accessIndex) {
    const Access& access = statement.accesses[accessIndex];
    if (!statement.unsupportedReason.empty())
        return MayAccessCause::UnliftedCode;
    if (access.isIndirect)
        return MayAccessCause::UnknownElement;
    if (!(*access.accessRelation).intersect_domain(*statement.domain).is_single_valued())
        return kernel.arrays[access.array].mayAlias ? MayAccessCause::Aliasing
                                                    : MayAccessCause::UnknownElement;
    return isConditionalAccess(kernel, statement, accessIndex) ? MayAccessCause::Condition
                                                               : MayAccessCause::None;
}

/// Indexed by statement, then by access. Reads of read-only arrays are not classified.
using MayAccessTable = std::vector<std::vector<MayAccessCause>>;

MayAccessTable buildMayAccessTable(const Kernel& kernel) {
    std::vector<bool> isArrayWritten(kernel.arrays.size());
    for (std::size_t array = 0; array < kernel.arrays.size(); ++array)
        isArrayWritten[array] = isWritten(kernel, array);
    MayAccessTable table;
    table.reserve(kernel.statements.size());
    for (const Statement& statement : kernel.statements) {
        std::vector<MayAccessCause>& causes = table.emplace_back(statement.accesses.size());
        for (std::size_t index = 0; index < causes.size(); ++index)
            if (isArrayWritten[statement.accesses[index].array])
                causes[index] = classifyMayAccess(kernel, statement, index);
    }
    return table;
}

/// The accesses of one statement that can be one end of a dependence.
struct EndpointAccesses {
    const Statement* statement = nullptr;
    MayAccessCause cause = MayAccessCause::None;
    /// The accesses whose element is known in each iteration.
    std::vector<std::size_t> knownElementAccesses;
};

EndpointAccesses collectEndpointAccesses(const Statement& statement,
                                         const std::vector<MayAccessCause>& causes,
                                         std::size_t array, AccessKind kind) {
    EndpointAccesses endpoint{&statement};
    for (std::size_t index = 0; index < causes.size(); ++index) {
        if (statement.accesses[index].array != array || statement.accesses[index].kind != kind)
            continue;
        endpoint.cause = std::max(endpoint.cause, causes[index]);
        if (causes[index] <= MayAccessCause::Condition)
            endpoint.knownElementAccesses.push_back(index);
    }
    return endpoint;
}

} // namespace

MayAccessCause findMayAccessCause(const std::shared_ptr<const Kernel>& kernel,
                                  const DependentPairs& dependence, const isl::map& pairs) {
    thread_local ObjectCache<Kernel, MayAccessTable> cache;
    const auto table = cache.getOrCompute(kernel, [&] { return buildMayAccessTable(*kernel); });
    const auto collectAccesses = [&](std::size_t statement, AccessKind kind) {
        return collectEndpointAccesses(kernel->statements[statement], (*table)[statement],
                                       dependence.array, kind);
    };
    const EndpointAccesses source =
        collectAccesses(dependence.source, getSourceAccessKind(dependence.kind));
    const EndpointAccesses target =
        collectAccesses(dependence.target, getTargetAccessKind(dependence.kind));
    const MayAccessCause cause = std::max(source.cause, target.cause);
    if (cause == MayAccessCause::None)
        return cause;
    for (const std::size_t sourceAccess : source.knownElementAccesses)
        for (const std::size_t targetAccess : target.knownElementAccesses) {
            const isl::map certainPairs =
                stripTupleNames(computeMustAccess(*kernel, *source.statement, sourceAccess))
                    .apply_range(
                        stripTupleNames(computeMustAccess(*kernel, *target.statement, targetAccess))
                            .reverse());
            if (!certainPairs.is_disjoint(stripTupleNames(pairs)))
                return MayAccessCause::None;
        }
    return cause;
}

std::vector<std::optional<std::size_t>> findUnliftedLocalOwners(const Kernel& kernel) {
    std::vector<std::optional<std::size_t>> owners(kernel.arrays.size());
    std::vector<bool> isAccessed(kernel.arrays.size());
    for (std::size_t index = 0; index < kernel.statements.size(); ++index)
        for (const Access& access : kernel.statements[index].accesses) {
            const Array& array = kernel.arrays[access.array];
            const bool isScalarTemporary =
                array.storage == Storage::Private ||
                (array.storage == Storage::Scratch && array.sizes.empty());
            if (!isAccessed[access.array] && isScalarTemporary &&
                !kernel.statements[index].unsupportedReason.empty())
                owners[access.array] = index;
            else if (owners[access.array] != index)
                owners[access.array].reset();
            isAccessed[access.array] = true;
        }
    return owners;
}

} // namespace lw
