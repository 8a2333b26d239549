#include "model/formats/polly/ir_reader.h"

#include "model/formats/common/frontend.h"
#include "model/formats/common/kernel_order.h"
#include "model/formats/common/llvm_ir.h"
#include "model/formats/polly/jscop.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

namespace lw {
namespace {

/// The front end names a loop "line N" if it has debug information. That is a line of the opened
/// file only if that file is C.
std::vector<ProgramNote> describeRejectedLoops(const JsonField& root, const PollyBuild& build) {
    constexpr std::size_t maxNoteCount = 20;
    const std::vector<JsonField> loops = root["rejected"].getElements();
    std::vector<ProgramNote> notes;
    for (const JsonField& loop : loops | std::views::take(maxNoteCount)) {
        const std::string& loopName = loop["loop"].getString();
        const std::string& reason = loop["reason"].getString();
        notes.emplace_back(
            fmt::format("The loop at {} in {} is not a SCoP. {}", loopName,
                        loop["function"].getString(), reason),
            build.isClang() ? parseFrontendMessage(fmt::format("{}: {}", loopName, reason)).location
                            : InputLocation());
    }
    if (loops.size() > maxNoteCount)
        notes.emplace_back(fmt::format("Nor are {} more loops.", loops.size() - maxNoteCount));
    return notes;
}

} // namespace

Json runPollyFrontend(const std::string& bytes, const std::filesystem::path& path,
                      const ReadOptions& options) {
    return runPollyFrontend(isLlvmIr(bytes, path) ? makeOptBuild(path, "prepared")
                                                  : makeClangBuild(path, options),
                            "find", bytes, options);
}

Json runPollyFrontend(const PollyBuild& build, const std::string& mode, const std::string& bytes,
                      const ReadOptions& options) {
    ToolRequest request = makePollyRequest(build, mode, bytes);
    request.stopToken = options.stopToken;
    const ToolResult toolResult = runFrontend(options.runTool, request);
    if (toolResult.exitStatus != 0)
        throwLlvmFrontendError(toolResult, bytes);
    Json frontendOutput = parseJson(toolResult.output);
    frontendOutput["build"] = toJson(build);
    return frontendOutput;
}

std::vector<PollyRegion> readPollyRegions(const Json& frontendOutput) {
    const JsonField root(frontendOutput);
    std::map<std::string, int> scopCounts;
    for (const JsonField& scop : root["scops"].getElements())
        ++scopCounts[scop["function"].getString()];
    std::map<std::string, int> scopOrdinals;
    std::vector<PollyRegion> regions;
    for (const JsonField& scop : root["scops"].getElements()) {
        const std::string& function = scop["function"].getString();
        PollyRegion region{
            scopCounts[function] == 1 ? function
                                      : fmt::format("{}#{}", function, ++scopOrdinals[function]),
            scop["file"].getString(), scop["alone"].getValue() == true, scop["jscop"].getValue()};
        if (!region.jscop.is_object())
            scop["jscop"].throwInputError("expected an object");
        region.jscop[jscopExtensionKey] = {{"version", jscopExtensionVersion},
                                           {"polly_file", region.fileName},
                                           {"lifted", scop["lifted"].getValue()}};
        for (const char* key : {"assumed", "products"})
            if (scop.hasKey(key))
                region.jscop[jscopExtensionKey][key] = scop[key].getValue();
        for (const auto& [name, companion] : scop["companions"].getMembers())
            region.siblingRegions[name] = companion.getValue();
        regions.push_back(std::move(region));
    }
    return regions;
}

Program readIr(Json frontendOutput) {
    const JsonField root(frontendOutput);
    IrSource source{readPollyBuild(root["build"]), readPollyRegions(frontendOutput)};
    Program program{.notes = describeRejectedLoops(root, source.build)};
    for (const PollyRegion& region : source.regions) {
        const std::string notePrefix = source.regions.size() > 1 ? region.kernelName + ": " : "";
        try {
            const Program regionProgram = readJscop(region.jscop);
            Kernel kernel = *regionProgram.entries.front().kernel;
            kernel.name = region.kernelName;
            program.entries.push_back({std::make_shared<const Kernel>(std::move(kernel))});
            for (const ProgramNote& note : regionProgram.notes)
                program.notes.emplace_back(notePrefix + note.message);
        } catch (const InputError& error) {
            program.notes.emplace_back(region.kernelName + " is left out: " + error.what() + '.');
        } catch (const LimitExceeded& error) {
            if (source.regions.size() == 1)
                throw;
            program.notes.emplace_back(region.kernelName + " is left out: " + error.what() + '.');
        }
    }
    if (program.entries.empty())
        throw UnsupportedInput(program.notes.empty()
                                   ? "the file has no loop, so Polly finds no SCoP"
                                   : "Polly finds no SCoP that can be opened. " +
                                         joinStrings(listNoteMessages(program), " "));
    moveDeepestEntryToFront(program);
    if (root.hasKey("disassembly"))
        program.text = root["disassembly"].getString();
    setPayload(program, std::move(source));
    program.document = std::make_shared<const Json>(std::move(frontendOutput));
    return program;
}

const PollyRegion* findPollyRegion(const Exploration& exploration) {
    const auto* source = findPayload<IrSource>(*exploration.program);
    if (source == nullptr || !source->isImportable())
        return nullptr;
    const auto it = std::ranges::find(source->regions, exploration.variant.kernel->name,
                                      &PollyRegion::kernelName);
    return it == source->regions.end() ? nullptr : &*it;
}

} // namespace lw
