#include "model/formats/common/reference_request.h"
#include "model/formats/mlir/mlir.h"

#include <algorithm>

namespace lw {

std::optional<ReferenceModule> buildMlirReference(const Program& program, const Kernel& kernel,
                                                  const ToolRunner& runTool,
                                                  const std::stop_token& stopToken) {
    const Json& function = findMlirKernel(program, kernel.name);
    Json request = describeEntryArguments(kernel);
    const auto findArray = [arrays = request["arrays"]](const Json& port) {
        const auto isPort = [&](const Json& array) { return array["name"] == port.at("name"); };
        return std::ranges::find_if(arrays, isPort) - arrays.begin();
    };
    request["function_index"] = function.value(
        "function_index", &function - &program.document->at(mlirFunctionsKey).front());
    if (function.contains("region"))
        request["region"] = function["region"];
    request["origin"] = function.at("origin");
    request["globals"] = Json::object();
    request["results"] = Json::array();
    for (const Json& port : function.at("interface").at("arrays"))
        if (const std::string value = port.at("value"); value.starts_with('@'))
            request["globals"][value] = findArray(port);
    for (const Json& port : function.at("interface").at("results"))
        request["results"].push_back(findArray(port));
    const std::string header = request.dump(-1, ' ', false, Json::error_handler_t::replace);
    return requestReference({"loopwright-mlir", {"reference"}, header + '\n' + program.text},
                            runTool, stopToken);
}

} // namespace lw
