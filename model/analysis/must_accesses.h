// An access relation has the elements that a statement may access. Under a condition on data, the
// others may not exist, or may belong to another thread of the caller. Code that moves or adds an
// access must therefore stay within the elements that the kernel certainly accesses.
#pragma once

#include "model/kernel/kernel.h"
#include "model/polyhedral/isl_tools.h"

namespace lw {

/// Returns iteration -> element, for the iterations that perform `access` regardless of the data.
isl::map computeMustAccess(const Kernel& kernel, const Statement& statement, std::size_t access);

/// Whether some iteration in the access's relation may skip it.
bool isConditionalAccess(const Kernel& kernel, const Statement& statement, std::size_t access);

/// Whether generated code may read (or write) all `elements` of `array` regardless of the data:
/// the array is the kernel's own, or some statement certainly accesses (or writes) each of them.
bool isSafeToAccess(const Kernel& kernel, std::size_t array, const isl::set& elements,
                    AccessKind kind);

} // namespace lw
