#include "tests/bench/peers/table.h"

#include "model/support/text.h"

#include <fmt/core.h>

#include <cmath>

namespace lw::peers {
namespace {

constexpr double targetSpeedupOverPeers = 2;
constexpr double targetSpeedupOverClang = 6.5;

std::string formatMilliseconds(double seconds) {
    const double milliseconds = seconds * 1e3;
    return milliseconds < 100 ? fmt::format("{:#.3g}", milliseconds)
                              : fmt::format("{:.0f}", milliseconds);
}

std::string formatResult(const CompilerResult& result) {
    switch (result.kind) {
    case CompilerResult::Kind::Verified: return formatMilliseconds(result.seconds);
    case CompilerResult::Kind::TimedOut: return "> " + formatMilliseconds(result.seconds);
    case CompilerResult::Kind::BuildFailed: return "no build";
    case CompilerResult::Kind::Crashed: return "crashed";
    case CompilerResult::Kind::OutputMismatch: break;
    }
    return "wrong";
}

void printLine(const std::string& kernelName, const std::vector<std::string>& columnTexts) {
    fmt::print("{:<22}", replaceControlCharacters(kernelName));
    for (const std::string& columnText : columnTexts)
        fmt::print(" {:>11}", columnText);
    fmt::print("\n");
    std::fflush(stdout);
}

void printMetric(const std::string& label, const std::string& valueText, const std::string& target,
                 bool isMet) {
    fmt::print("{:<40}{:>8}   target {}: {}\n", label, valueText, target, isMet ? "met" : "MISSED");
}

} // namespace

ResultTable::ResultTable(const std::vector<PeerCompiler>& peerCompilers, int threadCount) {
    fmt::print("Median milliseconds, with {} and up to {} threads. Outputs are compared with "
               "clang's:\nours bit for bit, the peers' within {:g} (float) or {:g} (double).\n\n",
               commonFlags, threadCount, floatTolerance, doubleTolerance);
    for (const PeerCompiler& peerCompiler : peerCompilers)
        compilerNames_.push_back(peerCompiler.name);
    std::vector<std::string> columnHeaders = compilerNames_;
    columnHeaders.insert(columnHeaders.end(), {"over clang", "over best", "best peer"});
    printLine("kernel", columnHeaders);
}

void ResultTable::addRow(const std::string& kernelName,
                         const std::vector<CompilerResult>& results) {
    std::vector<std::string> columnTexts;
    std::size_t bestIndex = 0;
    for (std::size_t index = 0; index < results.size(); ++index) {
        columnTexts.push_back(formatResult(results[index]));
        if (index + 1 < results.size() && results[index].kind == CompilerResult::Kind::Verified &&
            results[index].seconds < results[bestIndex].seconds)
            bestIndex = index;
    }
    const bool isVerified = results.back().kind == CompilerResult::Kind::Verified;
    if (!isVerified)
        unverifiedKernels_.push_back(kernelName);
    const Row row{kernelName, results.front().seconds, results[bestIndex].seconds,
                  (isVerified ? results.back() : results.front()).seconds};
    rows_.push_back(row);
    columnTexts.insert(columnTexts.end(),
                       {fmt::format("{:.2f}x", row.clangSeconds / row.loopwrightSeconds),
                        fmt::format("{:.2f}x", row.bestPeerSeconds / row.loopwrightSeconds),
                        compilerNames_[bestIndex]});
    printLine(kernelName, columnTexts);
}

void ResultTable::addFailure(const std::string& kernelName, const std::string& errorMessage) {
    unverifiedKernels_.push_back(kernelName);
    printLine(kernelName, {"not run: " + replaceControlCharacters(errorMessage)});
}

bool ResultTable::printSummary() const {
    if (rows_.empty())
        return false;
    const auto computeGeometricMean = [&](double Row::* numerator, double Row::* denominator) {
        double logSum = 0;
        for (const Row& row : rows_)
            logSum += std::log(row.*numerator / row.*denominator);
        return std::exp(logSum / static_cast<double>(rows_.size()));
    };
    const auto printMean = [&](const std::string& label, double speedup, double target) {
        printMetric(label, fmt::format("{:.2f}x", speedup), fmt::format("{}x", target),
                    speedup >= target);
    };
    const auto printKernels = [](const std::string& label,
                                 const std::vector<std::string>& kernels) {
        printMetric(label, std::to_string(kernels.size()), "0", kernels.empty());
        if (!kernels.empty())
            fmt::print("  {}\n", replaceControlCharacters(joinStrings(kernels, ", ")));
    };
    fmt::print("\nGeometric means of {} kernels\n{:<40}{:>7.2f}x\n", rows_.size(),
               "The best peer per kernel over clang",
               computeGeometricMean(&Row::clangSeconds, &Row::bestPeerSeconds));
    printMean("Ours over clang", computeGeometricMean(&Row::clangSeconds, &Row::loopwrightSeconds),
              targetSpeedupOverClang);
    printMean("Ours over the best peer per kernel",
              computeGeometricMean(&Row::bestPeerSeconds, &Row::loopwrightSeconds),
              targetSpeedupOverPeers);
    std::vector<std::string> slowerKernels;
    for (const Row& row : rows_)
        if (row.loopwrightSeconds > allowedSlowdown * row.clangSeconds)
            slowerKernels.push_back(row.kernelName);
    printKernels("Kernels over 3% slower than with clang", slowerKernels);
    printKernels("Kernels without a verified result", unverifiedKernels_);
    return unverifiedKernels_.empty();
}

} // namespace lw::peers
