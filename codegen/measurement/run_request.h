#pragma once

#include "codegen/c/lowering.h"
#include "codegen/protocol/protocol.h"
#include "model/formats/common/reference.h"
#include "model/kernel/parameters.h"
#include "model/kernel/untimed_parts.h"

#include <filesystem>

namespace lw {

/// Builds the code and array specifications for one run of `variant`. Throws LimitExceeded if the
/// arrays are too large.
RunRequest buildVariantRequest(const Variant& variant, const ParameterValues& parameters);

/// Like buildVariantRequest, for `code` that `kernel` was already lowered to. The request's arrays
/// start with those of findInterfaceArrays, in that order.
RunRequest buildRequest(const Kernel& kernel, const GeneratedCode& code,
                        const ParameterValues& parameters);

/// Likewise, with `interfaceArrays` instead of the kernel's own.
RunRequest buildRequest(const Kernel& kernel, const GeneratedCode& code,
                        const ParameterValues& parameters, const InterfaceArrays& interfaceArrays);

/// Like buildVariantRequest, for a `module` that takes the arguments of `kernel`.
RunRequest buildRequest(const Kernel& kernel, const ReferenceModule& module,
                        const ParameterValues& parameters);

/// Makes `spec` load its contents from `file`, unless `file` is empty.
void attachInputFile(ArraySpec& spec, const Array& array, const std::string& file);

/// Returns the parameters that have a NAME.npy in `directory` or follow from the shapes of the
/// array files there.
ParameterOverrides readParametersFromDirectory(const std::filesystem::path& directory,
                                               const Kernel& kernel);

/// Returns the path of NAME.npy in `directory` for each array, or an empty string if that file is
/// missing. Throws InputError if all are missing.
std::vector<std::string> listInputFiles(const std::filesystem::path& directory,
                                        const Kernel& kernel);

/// Returns the path of NAME.npy in `directory` for each argument array.
std::vector<std::string> listOutputFiles(const std::filesystem::path& directory,
                                         const Kernel& kernel);

} // namespace lw
