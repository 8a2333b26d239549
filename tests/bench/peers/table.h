// Prints a row for each kernel as its results arrive, and then the geometric means.
#pragma once

#include "tests/bench/peers/comparison.h"

namespace lw::peers {

class ResultTable {
public:
    ResultTable(const std::vector<PeerCompiler>& peerCompilers, int threadCount);

    void addRow(const std::string& kernelName, const std::vector<CompilerResult>& results);
    void addFailure(const std::string& kernelName, const std::string& errorMessage);

    /// Prints the means. Returns whether every kernel ran and Loopwright's outputs were verified;
    /// missed targets do not affect the result.
    bool printSummary() const;

private:
    struct Row {
        std::string kernelName;
        double clangSeconds = 0;
        double bestPeerSeconds = 0;
        double loopwrightSeconds = 0; ///< Clang's time if verification failed.
    };

    std::vector<std::string> compilerNames_;
    std::vector<Row> rows_;
    std::vector<std::string> unverifiedKernels_;
};

} // namespace lw::peers
