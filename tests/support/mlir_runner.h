// Runs a function through mlir-runner, and a kernel through the worker, on the same arguments.
#pragma once

#include "model/history/exploration.h"
#include "model/kernel/parameters.h"
#include "tests/support/shell.h"

namespace lw::test {

/// The value of every integer argument and of every dynamic dimension.
inline constexpr long dynamicSize = 20;

/// The bytes of each non-integer argument, then of each result, after one call.
using OutputBuffers = std::vector<std::string>;

/// Returns the export, with three partial results for each parallel reduction.
std::string exportAsMlir(const Exploration& exploration);

/// Returns `text` as transformed and verified by mlir-opt with `options`. Throws if mlir-opt fails.
std::string runMlirOpt(const Sandbox& sandbox, const std::string& text, const std::string& options);

ParameterValues chooseDynamicSizes(const Kernel& kernel);

/// If `shapes` is not empty, it determines the dynamic dimensions of the arrays.
OutputBuffers runWithMlirRunner(const Sandbox& sandbox, const std::string& text,
                                const std::string& functionName,
                                const std::vector<ArrayShape>& shapes = {});
OutputBuffers runWithWorker(const Sandbox& sandbox, const Variant& variant);

} // namespace lw::test
