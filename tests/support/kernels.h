// A compact notation for test kernels, and functions that build kernels from it.
#pragma once

#include "model/analysis/legality.h"
#include "model/history/history.h"

#include <functional>

namespace lw::test {

struct StatementSpec {
    std::string iterators;             ///< "i, j"
    std::string domain;                ///< "0 <= i < n and 0 <= j < n"
    std::string schedule;              ///< "i, 0, j"
    std::vector<std::string> accesses; ///< "r A[i]" or "w s[]"
    std::string body;
};

struct KernelSpec {
    std::vector<StatementSpec> statements;
    std::string parameters = "n";
    std::string context = "0 <= n <= 1000000";
    std::string arrays = "[]"; ///< JSON
};

std::string makeJscopText(const KernelSpec& kernel);
std::shared_ptr<const Program> parseTestProgram(const std::string& jscop,
                                                const std::string& name = "f___a---b.jscop");
Variant makeTestVariant(const KernelSpec& kernel, const std::string& script = "");

std::filesystem::path getExamplePath(const std::string& name);
Variant loadExampleVariant(const std::string& name, const std::string& script = "");

KernelSpec makeSingleLoopKernel(const std::vector<std::string>& accesses,
                                const std::string& body = "");
Legality checkScriptLegality(const KernelSpec& kernel, const std::string& script);

/// A matmul of constant size, without bodies, laid out as in Polly's tutorial.
KernelSpec makeBodilessMatmul(int size);

/// Returns `sweepCount` stencil sweeps in one time loop; each reads the output of the previous one.
KernelSpec makeStencilSweeps(int sweepCount);

/// Returns a string such as "i{j{S0} k:parallel{S1}}".
std::string formatLoopStructure(const Variant& variant);

/// Returns the message of the exception that `function` throws, or an empty string if it throws
/// none.
std::string captureErrorMessage(const std::function<void()>& function);

/// The directory of the shared samples, which is not part of a user's clone.
std::filesystem::path getSamplesDirectory();

} // namespace lw::test
