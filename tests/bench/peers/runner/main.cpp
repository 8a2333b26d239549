// Times one compiler's library in its own process, since each may load a different OpenMP runtime.
//
//     loopwright-peer-runner REQUEST.json SECONDS [DIGEST...]
//
// The request's source is the path of a library. If the first run exceeds SECONDS, and that is not
// zero, the process exits with status 3. An output is saved only if its digest differs from the
// given DIGEST.

#include "codegen/protocol/npy.h"
#include "codegen/worker/buffer.h"
#include "tests/bench/peers/library.h"

#include <dlfcn.h>
#include <sys/time.h>
#include <unistd.h>

#include <chrono>
#include <cmath>
#include <csignal>
#include <fstream>
#include <iostream>
#include <list>

namespace lw::peers {
namespace {

using Clock = std::chrono::steady_clock;

double getSecondsSince(Clock::time_point start) {
    return std::chrono::duration<double>(Clock::now() - start).count();
}

/// Exits the process after `seconds`. Zero cancels the timeout.
void setExitTimeout(double seconds) {
    std::signal(SIGALRM, [](int) { _exit(timeoutExitStatus); });
    const itimerval timer{.it_value = {static_cast<time_t>(seconds),
                                       static_cast<suseconds_t>(std::fmod(seconds, 1) * 1e6)}};
    setitimer(ITIMER_REAL, &timer, nullptr);
}

RunReport runTimedLibrary(const RunRequest& request, double timeoutSeconds,
                          const std::vector<std::string>& expectedDigests) {
    setenv("OMP_NUM_THREADS", std::to_string(request.threadCount).c_str(), 1);
    void* library = dlopen(request.source.c_str(), RTLD_NOW);
    if (library == nullptr)
        throw std::runtime_error(dlerror());
    const auto findFunction = [&](const char* name) {
        return reinterpret_cast<void (*)(void**)>(dlsym(library, name));
    };
    std::list<Buffer> buffers;
    std::vector<void*> arrays;
    for (const ArraySpec& spec : request.arrays) {
        buffers.emplace_back(spec, request.generator, buffers.size()).fillWithInputs();
        arrays.push_back(buffers.back().getBasePointer());
    }

    RunReport report{RunReport::Stage::Finished};
    const auto runOnce = [&,
                          entryFunction = findFunction(workerEntryName)](double runTimeoutSeconds) {
        findFunction(loadGlobalsName)(arrays.data());
        setExitTimeout(runTimeoutSeconds);
        const Clock::time_point start = Clock::now();
        entryFunction(arrays.data());
        report.runSeconds.push_back(getSecondsSince(start));
        setExitTimeout(0);
    };
    runOnce(timeoutSeconds);
    findFunction(storeGlobalsName)(arrays.data());
    for (std::size_t index = 0; const Buffer& buffer : buffers) {
        const ArraySpec& spec = buffer.getSpec();
        report.digests.push_back(spec.isWritten ? buffer.computeDigest() : "");
        if (spec.isWritten &&
            (expectedDigests.empty() || expectedDigests[index] != report.digests[index])) {
            report.outputClass = std::max(report.outputClass, buffer.classifyOutput());
            if (!spec.outputFile.empty())
                writeNpy(spec.outputFile, spec, buffer.getBytes());
        }
        ++index;
    }

    // Three runs if they fit in one second, and more while they fit in 0.25 seconds.
    const auto needsMoreRuns = [&, start = Clock::now()] {
        return report.runSeconds.size() < 3
                   ? 3 * report.runSeconds.front() < 1
                   : getSecondsSince(start) < 0.25 && report.runSeconds.size() < 99;
    };
    while (report.outputClass != OutputClass::NotFinite && needsMoreRuns()) {
        for (Buffer& buffer : buffers)
            if (buffer.getSpec().isWritten)
                buffer.fillWithInputs();
        runOnce(0);
    }
    return report;
}

} // namespace
} // namespace lw::peers

int main(int argc, char** argv) try {
    const std::vector<std::string> arguments(argv, argv + argc);
    std::ifstream requestFile(arguments.at(1));
    std::string line;
    std::getline(requestFile, line);
    const double timeoutSeconds = std::stod(arguments.at(2));
    std::cout << lw::encodeMessage(lw::peers::runTimedLibrary(
        lw::decodeRequest(line), timeoutSeconds, {arguments.begin() + 3, arguments.end()}));
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
}
