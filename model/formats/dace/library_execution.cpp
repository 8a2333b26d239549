#include "model/formats/dace/library_execution.h"

#include "model/support/json_input.h"
#include "model/support/lenient_json.h"
#include "model/support/text.h"

namespace lw {

LibraryNodeExecution classifyDaceLibraryNode(const Json& node) {
    if (toDisplayText(node, "type") != "LibraryNode" || !node.contains("attributes"))
        return {};
    const Json& attributes = node.at("attributes");
    const std::string classPath = toDisplayText(node, "classpath");
    const std::string name = toIdentifier(classPath.substr(classPath.rfind('.') + 1));
    LibraryNodeExecution execution;
    execution.usesThreads = toDisplayText(attributes, "schedule") != "Sequential";
    if (!classPath.starts_with("dace.libraries.blas.") || name == "Transpose")
        return execution;
    const Json implementation = attributes.value("implementation", Json());
    // A MatMul "specializes" to a node that has the default implementation.
    if (implementation.is_null() || implementation == "specialize")
        execution.note = "The file names no implementation for its matrix or vector products, so "
                         "they are timed as loops, which is DaCe's default. If your build gives "
                         "them to BLAS, set `implementation` in the graph first.";
    else if (implementation != "pure")
        execution.blasRoutine = name;
    return execution;
}

} // namespace lw
