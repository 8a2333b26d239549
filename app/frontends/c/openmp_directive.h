// The name and clauses of an OpenMP directive, from its tokens.
#pragma once

#include "app/frontends/c/preprocessor_log.h"

namespace lw {

class OpenMpDirective {
public:
    explicit OpenMpDirective(const ParallelDirective& directive);

    /// Such as "omp parallel for" or "acc kernels".
    const std::string& getName() const { return name_; }
    bool hasKeyword(std::string_view keyword) const;

    /// Whether the directive has no associated statement, like a barrier.
    bool isStandalone() const;

    /// Returns the argument tokens of each clause called `name`.
    std::vector<std::vector<std::string>> findClauses(std::string_view name) const;
    /// Returns the variables that the clauses called `clauseName` list.
    std::vector<std::string> listVariables(std::string_view clauseName) const;
    /// Returns the name of the first clause that is not in `allowedNames`; empty if there is none.
    std::string findUnlistedClause(std::initializer_list<std::string_view> allowedNames) const;

    /// Returns the number of nested canonical loops that the directive applies to.
    long countAssociatedLoops() const;

private:
    std::string name_;
    std::vector<std::pair<std::string, std::vector<std::string>>> clauses_;
};

} // namespace lw
