// Compiles and runs kernels for Loopwright. Only this process links LLVM, which bundles its own
// isl, and only this process terminates when a kernel crashes. With `--listing ir|assembly` it only
// compiles the C on its standard input.
#include "codegen/protocol/openmp_registration.h"
#include "codegen/worker/jit.h"
#include "codegen/worker/listing.h"
#include "codegen/worker/module_isolation.h"
#include "codegen/worker/runner.h"
#include "model/support/errors.h"

#include <llvm/Support/thread.h>
#include <sys/prctl.h>

#include <csignal>
#include <iostream>
#include <sstream>

namespace {

void writeReport(const lw::RunReport& report) {
    std::cout << lw::encodeMessage(report) << std::flush;
}

/// Pages in the compiler, so that the first real kernel does not wait for that.
void warmUpCompiler() {
    const lw::LoadedKernel kernel(std::string("void ") + lw::workerEntryName +
                                  "(const long* n, float** a) {\n"
                                  "#pragma omp parallel for\n"
                                  "for (long i = 0; i < n[0]; i++)\n"
                                  "  for (long j = 0; j < n[1]; j++) a[i][j] += 2 * a[0][j]; }");
}

int printListing(std::string_view kind) {
    try {
        const std::string source = (std::ostringstream() << std::cin.rdbuf()).str();
        std::cout << (kind == "ir" ? lw::generateIrListing(source)
                                   : lw::generateAssemblyListing(source));
        return 0;
    } catch (const std::exception& error) {
        std::cerr << error.what();
        return 1;
    }
}

int serveRequests() {
    using Stage = lw::RunReport::Stage;
    try {
        warmUpCompiler();
        writeReport({Stage::Ready});
        for (std::string line; std::getline(std::cin, line);)
            lw::executeRequest(lw::decodeRequest(line), writeReport);
        return 0;
    } catch (const lw::InputError& error) {
        writeReport({Stage::BadInput, error.what()});
    } catch (const lw::ForbiddenCode& error) {
        writeReport({Stage::Rejected, error.what()});
    } catch (const std::exception& error) {
        writeReport({Stage::Failed, error.what()});
    }
    return 1;
}

} // namespace

int main(int argc, char** argv) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    lw::removeOpenMpRegistration(getpid());
    if (argc == 3 && std::string_view(argv[1]) == "--listing")
        return printListing(argv[2]);
    // The user's own code may declare arrays on the stack, with sizes that were chosen for timing.
    constexpr unsigned stackBytes = 256U << 20U;
    setenv("OMP_STACKSIZE", "64M", 0);
    int status = 0;
    llvm::thread(std::optional(stackBytes), [&] { status = serveRequests(); }).join();
    return status;
}
