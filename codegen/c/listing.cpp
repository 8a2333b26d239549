#include "codegen/c/listing.h"

#include "codegen/c/lowering.h"
#include "model/support/errors.h"
#include "model/support/text.h"

#include <sstream>

namespace lw {
namespace {

std::optional<std::size_t> findStatementForSourceLines(const std::string& sourceLines,
                                                       const GeneratedCode& code,
                                                       const Schedule& schedule) {
    std::istringstream lineNumbers(sourceLines);
    for (std::size_t line = 0; lineNumbers >> line;)
        if (const std::optional<ScheduleNode> node =
                line - 1 < code.lineNodes.size() ? code.lineNodes[line - 1] : std::nullopt)
            return isLoop(schedule, *node) ? std::nullopt : std::optional(node->begin);
    return std::nullopt;
}

} // namespace

Listing generateListing(const Variant& variant, ListingKind kind, const ToolRunner& runTool,
                        const std::stop_token& stopToken) {
    const GeneratedCode code = lowerToC(variant);
    const ToolResult reply =
        runTool({.toolName = "loopwright-worker",
                 .arguments = {"--listing", kind == ListingKind::Ir ? "ir" : "assembly"},
                 .input = code.source,
                 .stopToken = stopToken});
    if (reply.exitStatus != 0)
        throw InputError("the compiler failed: " + replaceControlCharacters(reply.errorOutput));
    Listing listing;
    std::istringstream lines(reply.output);
    for (std::string loopId, sourceLines, text; std::getline(lines, loopId, '\t') &&
                                                std::getline(lines, sourceLines, '\t') &&
                                                std::getline(lines, text);) {
        listing.text += text + '\n';
        listing.scheduledStatements.push_back(
            findStatementForSourceLines(sourceLines, code, variant.schedule));
        listing.innermostLoopIds.push_back(loopId.empty() ? std::nullopt
                                                          : std::optional(std::stoi(loopId)));
    }
    return listing;
}

} // namespace lw
