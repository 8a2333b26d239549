// Builds one file with every compiler, and times and verifies each build.
#pragma once

#include "tests/bench/peers/peer_compilers.h"

#include <cstdint>
#include <filesystem>

namespace lw::peers {

struct CompilerResult {
    enum class Kind : std::uint8_t {
        Verified,
        TimedOut, ///< Clearly slower than the best peer.
        BuildFailed,
        Crashed,
        OutputMismatch,
    };
    Kind kind = Kind::BuildFailed;
    double seconds = 0; ///< The median, or the timeout if it timed out.
};

/// The maximum relative error of a peer, as computed by largestError. Loopwright's output must
/// match bit for bit.
inline constexpr double floatTolerance = 1e-4;
inline constexpr double doubleTolerance = 1e-10;

/// The maximum ratio of Loopwright's run time to Clang's.
inline constexpr double allowedSlowdown = 1.03;

/// Returns one result for each of `peerCompilers`. Throws if there is no reference: if the file
/// cannot be read or called, or if Clang's outputs are not finite.
std::vector<CompilerResult> compareCompilers(const std::filesystem::path& file,
                                             const std::vector<PeerCompiler>& peerCompilers,
                                             const Options& options);

} // namespace lw::peers
