#include "codegen/measurement/input_selection.h"

#include "codegen/measurement/run_request.h"
#include "codegen/measurement/worker_process.h"

#include <algorithm>
#include <array>
#include <csignal>

namespace lw {

RunRequest withInputFiles(RunRequest request, const Kernel& kernel, const RunOptions& options) {
    for (std::size_t array = 0; array < options.inputFiles.size(); ++array)
        attachInputFile(request.arrays[array], kernel.arrays[array], options.inputFiles[array]);
    return request;
}

bool hasAllInputs(const RunOptions& options) {
    return !options.inputFiles.empty() &&
           std::ranges::none_of(options.inputFiles, &std::string::empty);
}

void selectInputGenerator(const RunOptions& options,
                          const std::function<OutputClass(InputGenerator)>& runKernel) {
    std::optional<InputGenerator> finiteGenerator;
    OutputClass outputClass = OutputClass::Normal;
    for (const InputGenerator generator :
         {InputGenerator::Positive, InputGenerator::DiagonallyDominant, InputGenerator::Small}) {
        try {
            outputClass = runKernel(generator);
        } catch (const KernelCrashed& crash) {
            // A range check or a division may reject one generator's integers and not another's.
            if (hasAllInputs(options) ||
                !std::ranges::contains(std::array{SIGILL, SIGTRAP, SIGFPE}, crash.signalNumber) ||
                (generator == InputGenerator::Small && !finiteGenerator))
                throw;
            outputClass = OutputClass::NotFinite;
        }
        if (outputClass == OutputClass::Normal || hasAllInputs(options))
            return;
        if (!finiteGenerator && outputClass == OutputClass::Subnormal)
            finiteGenerator = generator;
    }
    if (finiteGenerator && outputClass == OutputClass::NotFinite)
        runKernel(*finiteGenerator);
}

} // namespace lw
