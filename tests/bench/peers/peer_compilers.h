#pragma once

#include "tests/bench/peers/options.h"

namespace lw::peers {

struct PeerCompiler {
    std::string name;
    std::string compileCommand; ///< A shell command, with compiler-specific flags.
    std::string rewriteCommand; ///< A shell command that first translates {in} to {out}, or empty.
};

/// Returns Clang, then the peers in the order in which they are timed, then Loopwright.
std::vector<PeerCompiler> listPeerCompilers(const Options& options);

/// The flags for every compiler.
inline constexpr const char* commonFlags = "-O3 -march=native -fno-math-errno";

} // namespace lw::peers
