#pragma once

#include <QTemporaryDir>

#include <filesystem>
#include <string>
#include <vector>

namespace lw::test {

struct ProcessOutput {
    std::string standardOutput;
    std::string standardError;
};

struct [[nodiscard]] ProcessResult : ProcessOutput {
    /// -1 if the process did not start, timed out or was killed by a signal.
    int exitCode = -1;
};

/// A temporary directory in which to run commands.
class Sandbox {
public:
    std::filesystem::path getPath(const std::string& name = "") const;
    std::filesystem::path writeTextFile(const std::string& name, const std::string& contents) const;
    std::string readTextFile(const std::string& name) const;

    ProcessResult runProgram(const std::string& program,
                             const std::vector<std::string>& arguments) const;
    ProcessResult runLoopwright(const std::vector<std::string>& arguments) const;

    /// Throws, with the standard error, unless Loopwright exits with `expectedExitCode`.
    ProcessOutput runLoopwrightChecked(const std::vector<std::string>& arguments,
                                       int expectedExitCode = 0) const;

    /// Returns the standard output of `script`. Throws, with its standard error, if any command
    /// fails.
    std::string runShell(const std::string& script) const;

private:
    QTemporaryDir directory_;
};

/// Compiles `source` as kernel.c, to kernel.ll and to the program `original`, and lets Polly export
/// the function `kernel`. Returns the path of the JSCoP file.
std::filesystem::path exportWithPolly(const Sandbox& sandbox, const std::string& source);

/// Runs `commands`, the opt commands that Loopwright displays, and returns the output of the
/// program that they build.
std::string runAfterPollyImport(const Sandbox& sandbox, const std::string& commands);

/// A C program whose `kernel` is a float matmul, and which prints a checksum of each row.
std::string makeMatmulProgram(int size);

} // namespace lw::test
