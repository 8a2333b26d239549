// A message about an input, with the location that it refers to.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace lw {

enum class Severity : std::uint8_t { Note, Warning, Error };

/// Lines and columns count from 1. Zero means unknown.
struct InputLocation {
    std::filesystem::path file;
    long line = 0;
    long column = 0;
    bool operator==(const InputLocation&) const = default;
};

struct Diagnostic {
    Severity severity = Severity::Error;
    std::string message;
    InputLocation location;
    /// What was being read, outermost first: files, JSON paths, kernels or steps.
    std::vector<std::string> contexts;
    bool operator==(const Diagnostic&) const = default;
};

/// Returns the contexts, the line and column, and the message, such as
/// "k.jscop: line 3, column 7: expected a value".
std::string formatDiagnostic(const Diagnostic& diagnostic);

} // namespace lw
