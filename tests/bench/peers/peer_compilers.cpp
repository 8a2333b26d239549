#include "tests/bench/peers/peer_compilers.h"

#include <algorithm>

namespace lw::peers {

std::vector<PeerCompiler> listPeerCompilers(const Options& options) {
    // Those that are often fast come first, so that the others can be stopped early.
    const std::string pollyFlags = " -mllvm -polly";
    const std::string parallelPollyFlags = pollyFlags + " -mllvm -polly-parallel -lgomp";
    std::vector<PeerCompiler> peerCompilers{{"clang", "clang-22"},
                                            {"polly19-par", "clang-19" + parallelPollyFlags},
                                            {"polly22-par", "clang-22" + parallelPollyFlags},
                                            {"gcc", "gcc"},
                                            {"polly19", "clang-19" + pollyFlags},
                                            {"polly22", "clang-22" + pollyFlags}};
    for (const std::string& assignment : options.extraCompilers) {
        const auto [name, command] = splitAssignment(assignment);
        peerCompilers.push_back({name, command});
    }
    for (const std::string& assignment : options.rewriters) {
        const auto [name, command] = splitAssignment(assignment);
        peerCompilers.push_back({name + "+gcc", "gcc -fopenmp", command});
        peerCompilers.push_back({name + "+clang", "clang-22 -fopenmp", command});
    }
    peerCompilers.erase(std::remove_if(peerCompilers.begin() + 1, peerCompilers.end(),
                                       [&](const PeerCompiler& peerCompiler) {
                                           return std::ranges::contains(options.excludedPeers,
                                                                        peerCompiler.name);
                                       }),
                        peerCompilers.end());
    peerCompilers.push_back({"ours", "clang-22 -fopenmp"});
    return peerCompilers;
}

} // namespace lw::peers
