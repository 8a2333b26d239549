#include "model/formats/daisytuner/library_execution.h"

#include "model/support/json_input.h"
#include "model/support/lenient_json.h"

namespace lw {

LibraryNodeExecution classifyDaisytunerLibraryNode(const Json& node) {
    const std::string code = toDisplayText(node, "code");
    const bool callsBlas =
        code == "ml::MatMul" ||
        ((code == "GEMM" || code == "DOT") && !toDisplayText(node, "implementation_type").empty());
    return {callsBlas, callsBlas ? code : ""};
}

} // namespace lw
