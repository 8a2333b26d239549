#pragma once

#include "model/formats/common/read_options.h"
#include "model/kernel/parameters.h"

namespace lw {

struct RunOptions {
    ParameterValues parameters;
    int threadCount = 1;
    double timeoutSeconds = 300; ///< For each run.
    /// For each array, or empty: a .npy file to read it from or save it to.
    std::vector<std::string> inputFiles;
    std::vector<std::string> outputFiles;
    /// The file that the kernel comes from, and the runner for its front end. Without them, results
    /// are compared with the model's original order.
    std::shared_ptr<const Program> program;
    ToolRunner runTool;
};

} // namespace lw
