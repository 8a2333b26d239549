// OpenCL kernels, from OpenCL C or LLVM IR. loopwright-opencl reads them, and its output is JSON:
//
//     kernels      [{name, line, pointers}], each with {error} or with {global, local, guessed,
//                  views, general, fixed, guessed_arguments}. `general` is a WorkItem or {error}.
//                  So is `fixed`, in which the integer arguments that were given or guessed are
//                  constants.
//     disassembly  only for bitcode
//     opencl       the request, which is added here
#pragma once

#include "model/formats/common/reference.h"
#include "model/support/json_input.h"

namespace lw {

bool isOpenClSource(const std::filesystem::path& path);

/// True for OpenCL C, and for LLVM IR that names a work-item function.
bool mayBeOpenCl(std::string_view bytes, const std::filesystem::path& path);

/// Returns nullopt for LLVM IR without a kernel. Throws as Format::read does.
std::optional<Json> runOpenClFrontend(const std::string& bytes, const std::filesystem::path& path,
                                      const ReadOptions& options);

/// `frontendOutput` may come from a saved exploration, so it is validated. The program's `text` is
/// set only for bitcode, to the disassembly. Throws InputError unless there is a kernel.
Program readOpenCl(Json frontendOutput);

/// Implements buildReference for OpenCL programs.
std::optional<ReferenceModule> buildOpenClReference(const Program& program, const Kernel& kernel,
                                                    const ToolRunner& runTool,
                                                    const std::stop_token& stopToken);

/// The options with which the OpenCL `program` was read.
ReadOptions getOpenClReadOptions(const Program& program);

} // namespace lw
