// Runs an OpenCL kernel in PoCL and in Loopwright, on the same inputs.
#pragma once

#include "codegen/measurement/measurer.h"
#include "model/formats/common/read_options.h"
#include "tests/support/shell.h"

namespace lw::test {

class PoclRun {
public:
    /// `kernel` must have been read from `source`. It provides the launch configuration and the
    /// types and sizes of the buffers.
    PoclRun(const std::string& source, const std::shared_ptr<const Kernel>& kernel,
            const ParameterOverrides& parameterOverrides = {});
    PoclRun(const PoclRun&) = delete;
    PoclRun& operator=(const PoclRun&) = delete;
    ~PoclRun();

    /// Runs the kernel again and returns the execution time that PoCL reports.
    double measureSeconds();

    /// Describes the first element whose relative difference from PoCL's result exceeds
    /// `tolerance`; returns an empty string if there is none. `variant` may come from another parse
    /// of the same kernel.
    std::string findDifference(const Variant& variant, Measurer& measurer,
                               double tolerance = 0) const;

    RunOptions makeRunOptions(const Kernel& kernel) const;

private:
    struct Buffer {
        ArraySpec spec;
        std::vector<std::byte> contents;
    };
    struct Handles;

    Sandbox inputDirectory_;
    ParameterOverrides parameters_;
    std::map<std::string, Buffer> buffers_;
    std::unique_ptr<Handles> handles_;
};

} // namespace lw::test
