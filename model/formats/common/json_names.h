// Collects the names that an unsupported JSON subtree may refer to.
#pragma once

#include "model/support/json_input.h"

#include <set>

namespace lw {

using NameSet = std::set<std::string>;

/// Returns the induction variables that `object` declares for itself and its children.
using BoundNameGetter = NameSet (*)(const Json& object);

/// Returns every string in `value` and every identifier in those strings, except under
/// `skippedKeys` and except for the names that `getBoundNames` returns for an enclosing object.
NameSet collectReferencedNames(const Json& value, const NameSet& skippedKeys,
                               BoundNameGetter getBoundNames = nullptr);

} // namespace lw
