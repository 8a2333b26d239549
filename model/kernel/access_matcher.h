// Matches the array references of a user-supplied body to the statement's accesses. Dependences are
// computed from those accesses, so a body must not make any others.
#pragma once

#include "model/kernel/kernel.h"

namespace lw {

class AccessMatcher {
public:
    AccessMatcher(const Kernel& kernel, const Statement& statement);

    /// Returns the Element expression for `array[subscripts]`. Throws InputError if the statement
    /// has no such access.
    Expression matchAccess(AccessKind kind, std::size_t array,
                           const std::vector<Expression>& subscripts);

    /// Throws InputError if one of the statement's accesses was never matched.
    void checkAllMatched() const;

private:
    std::string formatAccessList(AccessKind kind) const;

    const Kernel& kernel_;
    const Statement& statement_;
    std::vector<bool> isMatched_;
};

} // namespace lw
