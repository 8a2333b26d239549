// Where the kernels, statements and unmodelled loops of a program are in its source text.
#pragma once

#include "model/kernel/kernel.h"

namespace lw {

/// One-based; both ends are inclusive.
struct LineRange {
    long first = 0;
    long last = 0;
    bool operator==(const LineRange&) const = default;
};

struct UnmodelledLoop {
    std::string functionName;
    LineRange lines;
    std::string unsupportedConstruct; ///< Such as "a call of printf".
    long constructLine = 0;
};

struct KernelRange {
    std::string name; ///< Kernel::name
    std::string functionName;
    LineRange lines;
    bool isFromExport = false; ///< The opened file is an export that replaced these lines.
};

struct SourceOutline {
    std::vector<KernelRange> kernels; ///< In source order.
    std::vector<UnmodelledLoop> unmodelledLoops;
};

/// Parses one of Statement::sourceLocations or Statement::iteratorSourceLocations. Returns nullopt
/// unless it starts with "FIRST-LAST".
std::optional<LineRange> getLineRange(std::string_view sourceLocation);
std::optional<LineRange> getLineRange(const Statement& statement);

/// Such as "line 4" or "lines 4-9".
std::string formatLineRange(LineRange lines);

/// Such as "main, lines 4-9: a call of printf (line 6)".
std::string formatUnmodelledLoop(const UnmodelledLoop& loop);

} // namespace lw
