#include "model/support/diagnostic.h"

#include <fmt/core.h>

namespace lw {

std::string formatDiagnostic(const Diagnostic& diagnostic) {
    std::string prefix;
    for (const std::string& context : diagnostic.contexts)
        prefix += fmt::format("{}: ", context);
    const InputLocation& location = diagnostic.location;
    if (location.line > 0)
        prefix += fmt::format("line {}{} ", location.line, location.column > 0 ? ',' : ':');
    if (location.column > 0)
        prefix += fmt::format("column {}: ", location.column);
    return prefix + diagnostic.message;
}

} // namespace lw
