#include "model/support/errors.h"

namespace lw {

DiagnosticError::DiagnosticError(std::string message, InputLocation location)
    : DiagnosticError(Diagnostic{Severity::Error, std::move(message), std::move(location)}) {}

DiagnosticError::DiagnosticError(Diagnostic diagnostic)
    : std::runtime_error(formatDiagnostic(diagnostic)),
      diagnostic_(std::make_shared<const Diagnostic>(std::move(diagnostic))) {}

void DiagnosticError::addContext(const std::string& context) {
    Diagnostic diagnostic = *diagnostic_;
    diagnostic.contexts.insert(diagnostic.contexts.begin(), context);
    *this = DiagnosticError(std::move(diagnostic));
}

void DiagnosticError::addFileContext(const std::filesystem::path& path) {
    Diagnostic diagnostic = *diagnostic_;
    if (diagnostic.location.file.empty())
        diagnostic.location.file = path;
    diagnostic.contexts.insert(diagnostic.contexts.begin(), path.string());
    *this = DiagnosticError(std::move(diagnostic));
}

} // namespace lw
