// Matches the kernels of two files that describe the same code. Statements are matched by position.
// Parameters and arrays are matched by name, or else by their role in the domains and the accesses.
// Loops may be normalized in one file only, as Polly makes them count from 0 in steps of 1.
#pragma once

#include "model/kernel/kernel.h"
#include "model/polyhedral/isl_tools.h"

#include <span>

namespace lw {

/// Use it within a budget, on one thread. Both kernels must outlive it.
class KernelMatch {
public:
    /// Throws InputError, naming the first difference, unless the domains match.
    KernelMatch(const Kernel& kernel, const Kernel& otherKernel);

    /// Scalars that are only read are ignored, since only some formats list them.
    bool haveSameAccesses() const;

    /// Returns the order of `otherVariant` as a schedule of the first kernel, without annotations.
    /// Throws InputError if it uses a parameter that has no counterpart.
    Schedule translateOrder(const Variant& otherVariant) const;

    /// Returns the loops of `otherSchedule` with their annotations, but without packs.
    Schedule translateLoops(Schedule otherSchedule) const;

private:
    /// These rename the other kernel's parameters, and project out those without a counterpart.
    isl::set renameParameters(const isl::set& set) const;
    isl::map renameParameters(const isl::map& relation) const;
    isl::aff renameParameters(const isl::aff& function) const;

    bool matchParameters(std::size_t statement, std::span<const std::size_t> otherParameters,
                         const std::vector<std::size_t>& candidates);
    bool matchIterators(std::size_t statement);
    isl::set getCommonDomain(std::size_t statement) const;
    bool areEqualAccesses(std::size_t statement, AccessKind kind, std::size_t array,
                          std::size_t otherArray) const;

    const Kernel& kernel_;
    const Kernel& otherKernel_;
    /// For each parameter of the other kernel, its index in the first.
    std::vector<std::optional<std::size_t>> parameterIndices_;
    /// For each statement: iteration -> iteration of the other kernel.
    std::vector<isl::multi_aff> iterationMaps_;
};

} // namespace lw
