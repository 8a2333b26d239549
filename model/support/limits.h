#pragma once

#include <cstddef>

/// Input that exceeds these limits is rejected. docs/limits.md lists them for users.
namespace lw::limits {

inline constexpr std::size_t maxFileBytes = std::size_t{256} << 20;
inline constexpr std::size_t maxStatements = 1000;
inline constexpr std::size_t maxAccessesPerStatement = 1000;
inline constexpr std::size_t maxDimensions = 64;
inline constexpr std::size_t maxNestingDepth = 200;
inline constexpr std::size_t maxBodyTokens = 4000;
inline constexpr std::size_t maxScheduledStatements = 4000;
inline constexpr std::size_t maxDependences = 2'000'000;
inline constexpr long maxUnrolledCopies = 256;
inline constexpr long maxLocalBytes = 1L << 20;
inline constexpr long maxStepArgument = 1L << 30;

} // namespace lw::limits
