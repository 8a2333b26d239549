#include "app/cli/invocation.h"
#include "app/session/kernel_listing.h"
#include "model/formats/common/format.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace lw {
namespace {

Json sourceLinesToJson(LineRange lines) {
    return {lines.first, lines.last};
}

void addKernel(const ListedKernel& kernel, Reply& reply) {
    Json json{{"name", kernel.name}, {"statements", kernel.statementCount}};
    if (kernel.range)
        json.update({{"function", kernel.range->functionName},
                     {"lines", sourceLinesToJson(kernel.range->lines)}});
    reply.json["kernels"].push_back(std::move(json));
    reply.text += fmt::format("{} {}: {}{} statement{}\n", kernel.isCurrent ? '*' : ' ',
                              replaceControlCharacters(kernel.name),
                              kernel.range ? formatLineRange(kernel.range->lines) + ", " : "",
                              kernel.statementCount, kernel.statementCount == 1 ? "" : "s");
}

void addUnmodelledLoops(const std::vector<UnmodelledLoop>& loops, Reply& reply) {
    reply.json["unmodelled"] = Json::array();
    if (!loops.empty())
        reply.text += "\nLoops that are not modelled\n";
    for (const UnmodelledLoop& loop : loops) {
        reply.json["unmodelled"].push_back({{"function", loop.functionName},
                                            {"lines", sourceLinesToJson(loop.lines)},
                                            {"construct", loop.unsupportedConstruct},
                                            {"line", loop.constructLine}});
        reply.text += "  " + formatUnmodelledLoop(loop) + '\n';
    }
}

/// Returns whether there are any.
bool addOmittedKernels(const KernelListing& listing, Reply& reply) {
    for (const ProgramNote& note : listing.notes) {
        if (note.contexts.empty() || note.contexts.front().empty() ||
            std::ranges::contains(listing.kernels, note.contexts.front(), &ListedKernel::name))
            continue;
        reply.json["omitted_kernels"].push_back({{"name", note.contexts.front()},
                                                 {"line", note.location.line},
                                                 {"reason", note.message}});
        reply.text += fmt::format("  {}\n", note.message);
    }
    return reply.json.contains("omitted_kernels");
}

} // namespace

Reply runInfoCommand(const Invocation& invocation) {
    const Program& program = invocation.session.getProgram();
    const KernelListing listing = listKernels(invocation.session.history);
    Reply reply = describeCurrentKernel(invocation);
    Reply kernelList{.text = "Kernels\n"};
    for (const ListedKernel& kernel : listing.kernels)
        addKernel(kernel, kernelList);
    const bool hasOmittedKernels = addOmittedKernels(listing, kernelList);
    if (listing.unmodelledLoops) {
        addUnmodelledLoops(*listing.unmodelledLoops, kernelList);
        for (std::size_t index = 0; const Statement& statement : invocation.getKernel().statements)
            reply.json["statements"][index++]["lines"] =
                sourceLinesToJson(getLineRange(statement).value_or(LineRange()));
    }
    reply.json.update(kernelList.json);
    if (const auto getInfoJson = getFormat(program).getInfoJson)
        reply.json.update(getInfoJson(program));
    if (listing.unmodelledLoops || listing.kernels.size() > 1 || hasOmittedKernels)
        reply.text.insert(0, kernelList.text + '\n');
    return reply;
}

} // namespace lw
