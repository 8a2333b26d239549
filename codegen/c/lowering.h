// The only C emitter: the same code is displayed, timed and exported.
#pragma once

#include "model/kernel/kernel.h"

#include <set>

namespace lw {

inline constexpr const char* kernelFunctionName = "kernel";

/// An inner array extent that the kernel does not declare, and that the caller therefore passes.
struct RuntimeExtent {
    std::size_t array = 0;
    std::size_t dimension = 0;
};

struct GeneratedCode {
    std::string source;
    /// For each line of `source`: the loop or statement that it implements.
    std::vector<std::optional<ScheduleNode>> lineNodes;
    std::vector<RuntimeExtent> runtimeExtents;
    std::vector<bool> isArgument;         ///< For each array. The others are local variables.
    std::set<std::string> fileScopeNames; ///< The functions, types and macros that it defines.
    std::string diagnosticPragmas;        ///< Emitted before `source` in an export.
    /// For each line of `source`: the innermost loop or statement that its time counts towards.
    /// Unlike `lineNodes`, it also covers copies, buffers and OpenMP directives.
    std::vector<std::optional<ScheduleNode>> lineRegions;
};

enum class CodeTarget : std::uint8_t {
    Standalone, ///< For a build with -ffp-contract=off, in the default floating-point environment.
    /// Replaces a nest in the user's C. It follows that build's contraction setting, and treats
    /// errno and the floating-point environment as the nest does. It changes Clang's contraction
    /// setting, so it must stand between `float_control(push)` and `float_control(pop)`.
    DropIn,
};

/// A C11 file, without includes, that defines the function `kernel`. It omits opaque statements.
GeneratedCode lowerToC(const Variant& variant, CodeTarget target = CodeTarget::Standalone);

/// Returns the generated code, preceded by a comment that lists `steps` and the build flags. Throws
/// LimitExceeded if the kernel has an opaque statement.
std::string exportStandaloneC(const Variant& variant, const std::vector<std::string>& steps);

} // namespace lw
