#include "app/frontends/opencl/child_process.h"

#include "model/support/errors.h"

#include <fmt/core.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/raw_ostream.h>

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>

namespace lw {
namespace {

constexpr rlim_t maxChildSeconds = 10;
constexpr int childErrorStatus = 2;

/// Writes the result or an error message to `descriptor`.
[[noreturn]] void runChildProcess(const std::function<Json()>& compute, int descriptor) {
    prctl(PR_SET_PDEATHSIG, SIGKILL); // Cancelling kills only the parent.
    const rlimit timeLimit{maxChildSeconds, maxChildSeconds + 1};
    setrlimit(RLIMIT_CPU, &timeLimit);
    llvm::raw_fd_ostream stream(descriptor, false, true);
    try {
        stream << compute().dump(-1, ' ', false, Json::error_handler_t::replace);
    } catch (const std::exception& error) {
        stream << error.what();
        _exit(childErrorStatus);
    }
    _exit(0);
}

} // namespace

Json computeInChildProcess(const std::function<Json()>& compute) {
    std::array<int, 2> descriptors{};
    const pid_t child = pipe(descriptors.data()) == 0 ? fork() : -1;
    if (child < 0)
        throw InputError(fmt::format("cannot start a process: {}", std::strerror(errno)));
    if (child == 0)
        runChildProcess(compute, descriptors[1]);
    close(descriptors[1]);
    const auto buffer = llvm::MemoryBuffer::getOpenFile(descriptors[0], "", -1);
    close(descriptors[0]);
    int status = 0;
    waitpid(child, &status, 0);
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGXCPU)
        throw InputError(
            fmt::format("the front end exceeded its timeout of {} s", maxChildSeconds));
    if (!buffer || !WIFEXITED(status) ||
        (WEXITSTATUS(status) != 0 && WEXITSTATUS(status) != childErrorStatus))
        throw InputError("the front end crashed, perhaps because an expression nests too deeply");
    if (WEXITSTATUS(status) == childErrorStatus)
        throw InputError((*buffer)->getBuffer().str());
    return parseJson((*buffer)->getBuffer().str());
}

} // namespace lw
