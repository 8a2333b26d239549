// A C file's kernel, with a driver that calls its function without the file's own `main`.
#pragma once

#include "codegen/protocol/protocol.h"
#include "tests/bench/peers/options.h"
#include "tests/support/shell.h"

namespace lw::peers {

struct BenchmarkKernel {
    std::filesystem::path file;
    std::vector<std::string> compilerFlags; ///< Valid for every version of the file.
    std::vector<ArraySpec> arrays;
    /// C code that is appended to the file. It passes the sizes as constants and forces inlining,
    /// so that every compiler has the same information.
    std::string driverSource;
};

/// Throws InputError or LimitExceeded.
BenchmarkKernel loadBenchmarkKernel(const std::filesystem::path& file, const Options& options,
                                    const test::Sandbox& sandbox);

/// Returns the source of a library that runs `sourcePath`: the kernel's own file, or a tool's
/// rewrite of it.
std::string generateLibrarySource(const BenchmarkKernel& benchmarkKernel,
                                  const std::filesystem::path& sourcePath);

} // namespace lw::peers
