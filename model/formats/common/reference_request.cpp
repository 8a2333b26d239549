#include "model/formats/common/reference_request.h"

#include "model/formats/common/frontend.h"
#include "model/formats/common/strided_layout.h"
#include "model/support/text.h"

#include <algorithm>

namespace lw {

Json describeEntryArguments(const Kernel& kernel) {
    Json arrays = Json::array();
    for (std::size_t index = 0; index < kernel.arrays.size(); ++index) {
        const Array& array = kernel.arrays[index];
        if (array.storage != Storage::Argument)
            continue;
        arrays.push_back({{"name", array.name},
                          {"bits", 8 * getByteSize(array.type)},
                          {"is_floating", isFloating(array.type)},
                          {"rank", array.sizes.size()},
                          {"is_written", isWritten(kernel, index)},
                          {"has_known_sizes",
                           std::ranges::all_of(array.sizes, &std::optional<Affine>::has_value)}});
        if (array.declaredLayout)
            arrays.back().update({{"axes", array.declaredLayout->axes},
                                  {"innermost_scale", array.declaredLayout->innermostScale}});
    }
    return {{"parameter_count", kernel.parameters.size()}, {"arrays", std::move(arrays)}};
}

ReferenceModule requestReference(ToolRequest request, const ToolRunner& runTool,
                                 const std::stop_token& stopToken) {
    constexpr std::size_t maxMessageLength = 500;
    request.stopToken = stopToken;
    const ToolResult toolResult = runFrontend(runTool, request);
    if (toolResult.exitStatus != 0)
        throw ReferenceUnavailable(replaceControlCharacters(
            trimWhitespace(toolResult.errorOutput.substr(0, maxMessageLength))));
    const Json frontendOutput = parseJson(toolResult.output);
    if (frontendOutput.contains("reference_error"))
        throw ReferenceUnavailable(
            replaceControlCharacters(JsonField(frontendOutput)["reference_error"].getString()));
    if (!frontendOutput.contains("reference"))
        throw ReferenceUnavailable("the source no longer has the modelled region");
    return {.ir = frontendOutput["reference"],
            .isTimingBaseline = !frontendOutput.contains("timing"),
            .timingIr = frontendOutput.value("timing", "")};
}

} // namespace lw
