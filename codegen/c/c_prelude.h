// The definitions that generated code needs in place of headers, which are slow to compile.
#pragma once

#include "codegen/tasks/tasks.h"

#include <map>

namespace lw {

std::set<std::string> collectIdentifiers(std::string_view code);

/// Turns off the warnings that inlining and specialization provoke in code whose source has none,
/// such as a comparison that is always true or a value that only another iteration reads.
std::string formatDiagnosticPragmas(const TaskNest& nest);

class Prelude {
public:
    explicit Prelude(const TaskNest& nest);

    std::set<std::string> getDefinedNames() const;
    bool definesName(const std::string& name) const { return definitions_.contains(name); }

    /// Returns the definitions of the helpers in `usedNames`, each after its dependencies.
    std::string formatDefinitions(const std::set<std::string>& usedNames) const;

private:
    std::map<std::string, std::string> definitions_;
};

} // namespace lw
