#include "model/formats/c/compiler_flags.h"
#include "model/formats/common/reference_request.h"
#include "model/formats/opencl/opencl.h"
#include "model/kernel/work_groups.h"

namespace lw {

std::optional<ReferenceModule> buildOpenClReference(const Program& program, const Kernel& kernel,
                                                    const ToolRunner& runTool,
                                                    const std::stop_token& stopToken) {
    Json request = program.document->at("opencl");
    // A saved exploration supplies the flags, so they are filtered again.
    request["flags"] = selectFrontendFlags(request.at("flags"));
    request["reference"] = describeEntryArguments(kernel);
    request["reference"].update({{"kernel", kernel.name},
                                 {"global", kernel.workGroups->globalSize},
                                 {"local", kernel.workGroups->localSize}});
    // Includes are resolved beside the file that was opened, which may be a saved exploration.
    const std::filesystem::path path =
        std::filesystem::absolute(program.path.empty() ? "." : program.path).parent_path() /
        std::filesystem::path(program.sourceName).filename();
    const std::string argument = request.dump(-1, ' ', false, Json::error_handler_t::replace);
    ReferenceModule reference = requestReference(
        {"loopwright-opencl", {path.string(), argument}, program.text}, runTool, stopToken);
    reference.isTimingBaseline = false;
    reference.timingIr.clear();
    return reference;
}

} // namespace lw
