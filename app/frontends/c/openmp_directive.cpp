#include "app/frontends/c/openmp_directive.h"

#include <algorithm>
#include <climits>

namespace lw {

OpenMpDirective::OpenMpDirective(const ParallelDirective& directive)
    : name_(directive.tokens[0] + ' ' + directive.tokens[1]) {
    auto token = directive.tokens.begin() + 2;
    const auto end = directive.tokens.end();
    for (; token != end && llvm::is_contained({"parallel", "for", "simd", "loop", "sections",
                                               "teams", "distribute", "taskloop"},
                                              *token);
         ++token)
        name_ += ' ' + *token;
    for (long depth = 0; token != end; ++token) {
        depth -= *token == ")" ? 1 : 0;
        if (depth > 0 && !clauses_.empty())
            clauses_.back().second.push_back(*token);
        else if (depth == 0 && !llvm::is_contained({"(", ")", ","}, *token))
            clauses_.push_back({*token, {}});
        depth += *token == "(" ? 1 : 0;
    }
}

bool OpenMpDirective::hasKeyword(std::string_view keyword) const {
    return llvm::is_contained(llvm::split(name_, ' '), llvm::StringRef(keyword));
}

bool OpenMpDirective::isStandalone() const {
    return llvm::is_contained({"omp barrier", "omp flush", "omp taskwait", "omp taskyield",
                               "omp cancel", "omp cancellation", "omp threadprivate", "acc wait"},
                              name_);
}

std::vector<std::vector<std::string>> OpenMpDirective::findClauses(std::string_view name) const {
    std::vector<std::vector<std::string>> argumentLists;
    for (const auto& [clauseName, tokens] : clauses_)
        if (clauseName == name)
            argumentLists.push_back(tokens);
    return argumentLists;
}

std::vector<std::string> OpenMpDirective::listVariables(std::string_view clauseName) const {
    std::vector<std::string> allowedNames;
    for (const std::vector<std::string>& tokens : findClauses(clauseName)) {
        // A modifier or a reduction's operator comes before a colon, and an array section has one.
        const auto sectionStart = std::ranges::find(tokens, "[");
        const auto colon = std::find(tokens.begin(), sectionStart, ":");
        long depth = 0;
        for (auto token = colon == sectionStart ? tokens.begin() : colon + 1; token != tokens.end();
             ++token) {
            depth += (*token == "[" ? 1 : 0) - (*token == "]" ? 1 : 0);
            if (depth == 0 && *token != "," && *token != "]")
                allowedNames.push_back(*token);
        }
    }
    return allowedNames;
}

std::string
OpenMpDirective::findUnlistedClause(std::initializer_list<std::string_view> allowedNames) const {
    for (const auto& [clauseName, tokens] : clauses_)
        if (!llvm::is_contained(allowedNames, clauseName))
            return clauseName;
    return "";
}

long OpenMpDirective::countAssociatedLoops() const {
    long count = 1;
    for (const char* name : {"collapse", "ordered", "sizes", "permutation"})
        for (const std::vector<std::string>& tokens : findClauses(name))
            if (!tokens.empty() &&
                (tokens.size() > 1 || llvm::StringRef(tokens.front()).getAsInteger(0, count)))
                return LONG_MAX; // A macro or a list.
    return count;
}

} // namespace lw
