// The independent reference of a kernel: the user's own code, compiled without passing through the
// model, so that a misreading of the source shows as a mismatch.
#pragma once

#include "model/formats/common/read_options.h"

namespace lw {

/// Unoptimized LLVM IR that defines `void loopwright_entry(const long* sizes, void** arrays)`.
///
/// `arrays` has one pointer for each of the kernel's Storage::Argument arrays, in order, to the
/// element whose subscripts are all zero. A scalar is an array of one element. `sizes` holds the
/// values of Kernel::parameters, and then all extents of each of those arrays, outermost first.
///
/// The worker discards whatever the entry does not reach. It rejects inline assembly, and all
/// external symbols but libm, OpenMP, malloc, free and the mem* functions. It also provides
/// those of codegen/worker/kernel_call.h.
struct ReferenceModule {
    std::string ir;
    /// False if it is an emulation, whose run time says nothing about the user's program.
    bool isTimingBaseline = true;
    /// Unless empty, it is timed in the place of `ir`, from which it differs by fast-math flags.
    std::string timingIr;
    /// The compiler may reassociate its floating-point operations, as with -ffast-math.
    bool isInexact = false;
    /// The names of integer variables that it stores, as `long`, in one more array each.
    std::vector<std::string> extraOutputs;
};

/// The source exists but cannot be compiled or run here. The message gives the cause.
struct ReferenceUnavailable : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// `kernel` is one of the program's entries. Returns none for a format that has nothing to compile.
/// Throws ReferenceUnavailable, LimitExceeded or Cancelled.
std::optional<ReferenceModule> buildReference(const Program& program, const Kernel& kernel,
                                              const ToolRunner& runTool,
                                              const std::stop_token& stopToken);

} // namespace lw
