#include "model/formats/registry.h"

#include "model/formats/c/c_format.h"
#include "model/formats/dace/dace_format.h"
#include "model/formats/daisytuner/daisytuner_format.h"
#include "model/formats/mlir/mlir_format.h"
#include "model/formats/opencl/opencl_format.h"
#include "model/formats/openscop/openscop_format.h"
#include "model/formats/polly/polly_format.h"

namespace lw {
namespace {

std::vector<const Format*>& getRegisteredFormats() {
    static std::vector<const Format*> formats{
        &getCFormat(),      &getMlirFormat(),
        &getOpenClFormat(), // Before LLVM IR, since it takes the IR files that have kernels.
        &getLlvmIrFormat(), &getDaceFormat(), &getDaisytunerFormat(), &getOpenScopFormat(),
        &getJscopFormat(), // Last, since it takes any JSON document.
    };
    return formats;
}

} // namespace

const std::vector<const Format*>& listFormats() {
    return getRegisteredFormats();
}

FormatRegistration::FormatRegistration(const Format& format) : format_(&format) {
    getRegisteredFormats().insert(getRegisteredFormats().begin(), format_);
}

FormatRegistration::~FormatRegistration() {
    std::erase(getRegisteredFormats(), format_);
}

FormatCapabilities getCapabilitiesByExtension(const std::filesystem::path& path) {
    for (const Format* format : listFormats())
        if (hasExtension(path, format->extensions))
            return format->capabilities;
    return {};
}

} // namespace lw
