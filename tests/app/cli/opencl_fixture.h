#pragma once

#include "tests/support/shell.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

namespace lw::test {

inline std::string eraseSubstring(std::string text, const std::string& substring,
                                  bool isLast = false) {
    return text.erase(isLast ? text.rfind(substring) : text.find(substring), substring.size());
}

class OpenCl : public testing::Test {
protected:
    /// Writes k.cl, in which `body` starts on line 3, and returns its path.
    std::string writeKernel(const std::string& body,
                            const std::string& extraParameters = "") const {
        return sandbox.writeTextFile(
            "k.cl",
            "kernel void k(global int* a, global int* b, local int* t, int n" + extraParameters +
                ") {\nconst int i = get_global_id(0), l = get_local_id(0);\n" + body + "\n}\n");
    }

    /// Returns the exit code, followed by standard output and standard error.
    std::string runCommand(const std::string& command, const std::string& file,
                           const std::vector<std::string>& options = {"--global", "64", "--local",
                                                                      "8"}) const {
        std::vector<std::string> arguments{command, file};
        arguments.append_range(options);
        const ProcessResult processResult = sandbox.runLoopwright(arguments);
        return fmt::format("exit {}: {}{}", processResult.exitCode, processResult.standardOutput,
                           processResult.standardError);
    }

    Sandbox sandbox;
};

} // namespace lw::test
