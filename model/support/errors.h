// The errors that a user can act on. Each carries a Diagnostic.
#pragma once

#include "model/support/diagnostic.h"

#include <memory>
#include <stdexcept>

namespace lw {

/// `what()` is the formatted diagnostic.
class DiagnosticError : public std::runtime_error {
public:
    explicit DiagnosticError(std::string message, InputLocation location = {});
    explicit DiagnosticError(Diagnostic diagnostic);

    const Diagnostic& getDiagnostic() const { return *diagnostic_; }

    /// Adds `context` as the outermost one.
    void addContext(const std::string& context);

    /// Adds `path` as the outermost context, and as the file of a location that has none.
    void addFileContext(const std::filesystem::path& path);

private:
    std::shared_ptr<const Diagnostic> diagnostic_; ///< Shared, so that copying cannot throw.
};

/// A file, an option or a step is invalid.
struct InputError : DiagnosticError {
    using DiagnosticError::DiagnosticError;
};

/// The input is valid, but uses a construct that Loopwright cannot model or export.
struct UnsupportedInput : InputError {
    using InputError::InputError;
};

/// The operation would exceed a documented limit on size, time or memory.
struct LimitExceeded : DiagnosticError {
    using DiagnosticError::DiagnosticError;
};

/// A signal ended one of the programs that link Clang, LLVM, Polly or MLIR.
struct FrontendCrashed : DiagnosticError {
    using DiagnosticError::DiagnosticError;
};

/// The requester cancelled the operation.
struct Cancelled : std::runtime_error {
    Cancelled() : std::runtime_error("cancelled") {}
};

/// Calls `function`, and adds `context` to any DiagnosticError, whose type is preserved.
template <class Function>
auto withErrorContext(const std::string& context, const Function& function) {
    try {
        return function();
    } catch (DiagnosticError& error) {
        error.addContext(context);
        throw;
    }
}

/// Like withErrorContext, for a `function` that reads or writes the file `path`.
template <class Function>
auto withFileContext(const std::filesystem::path& path, const Function& function) {
    try {
        return function();
    } catch (DiagnosticError& error) {
        error.addFileContext(path);
        throw;
    }
}

} // namespace lw
