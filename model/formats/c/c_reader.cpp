#include "model/formats/c/c_reader.h"

#include "model/formats/c/bindings_json.h"
#include "model/formats/c/c_format.h"
#include "model/formats/c/compiler_flags.h"
#include "model/formats/c/export_markers.h"
#include "model/formats/c/nest_reader.h"
#include "model/formats/common/frontend.h"
#include "model/formats/common/kernel_order.h"
#include "model/support/text.h"

#include <algorithm>

namespace lw {
namespace {

[[noreturn]] void throwNoKernelsError(const CSource& source) {
    constexpr std::size_t maxListedLoops = 10;
    std::vector<std::string> loopDescriptions;
    for (const UnmodelledLoop& loop : source.unmodelledLoops)
        if (loopDescriptions.size() < maxListedLoops)
            loopDescriptions.push_back(formatUnmodelledLoop(loop));
    throw UnsupportedInput(loopDescriptions.empty()
                               ? "the file has no loops"
                               : "no loop can be modelled: " + joinStrings(loopDescriptions, "; "));
}

} // namespace

bool isCFile(const std::filesystem::path& path) {
    return hasExtension(path, getCFormat().extensions);
}

std::string runClangFrontend(const std::string& text, const std::filesystem::path& path,
                             const std::vector<std::string>& flags, const ReadOptions& options,
                             bool emitsRegion) {
    if (!isCFile(path)) // A saved file supplies the path.
        throw InputError(quoteExcerpt(path.string()) + " has no extension of C or C++");
    const std::string absolutePath = std::filesystem::absolute(path).string();
    ToolRequest request{
        .toolName = "loopwright-clang",
        .arguments = {absolutePath, "-x", hasExtension(path, {".c", ".h"}) ? "c" : "c++"},
        .input = text,
        .stopToken = options.stopToken};
    if (emitsRegion)
        request.arguments.insert(request.arguments.begin(), "--region");
    request.arguments.append_range(flags);
    ToolResult reply = runFrontend(options.runTool, request);
    if (reply.exitStatus != 0 ||
        reply.errorOutput.contains("error: ")) // Also for an invalid flag value.
        throwFirstClangError(reply.errorOutput, absolutePath);
    return std::move(reply.output);
}

Json analyzeWithClang(const std::string& text, const std::filesystem::path& path,
                      const std::vector<std::string>& flags, const ReadOptions& options) {
    Json frontendOutput = parseJson(runClangFrontend(text, path, flags, options, false));
    frontendOutput["path"] = std::filesystem::absolute(path).string();
    frontendOutput["flags"] = flags;
    return frontendOutput;
}

Program readC(Json frontendOutput, std::string text, std::string name, std::string staleReason) {
    Program program{
        .sourceName = std::move(name), .text = std::move(text), .format = &getCFormat()};
    CSource source{.staleReason = std::move(staleReason)};
    try {
        source.isCxx = frontendOutput.at("c++");
        source.path = frontendOutput.at("path").get<std::string>();
        source.flags = frontendOutput.at("flags");
        for (const Json& header : frontendOutput.at("headers"))
            source.headers.emplace_back(header.get<std::string>());
        source.macros = frontendOutput.at("macros").get<std::set<std::string>>();
        source.prefixedIdentifiers = frontendOutput.at("names").get<std::set<std::string>>();
        source.hasAssumptions = frontendOutput.value("version", 1) == clangOutputVersion;
        readNests(frontendOutput.at("nests"), program, source);
    } catch (const Json::exception&) {
        throw InputError("the saved output of the C front end is malformed");
    }
    if (program.entries.empty())
        throwNoKernelsError(source);
    moveDeepestEntryToFront(program);
    setPayload(program, std::move(source));
    program.document = std::make_shared<const Json>(std::move(frontendOutput));
    return program;
}

Program readSavedC(const Json& frontendOutput, const std::string& text, const std::string& name,
                   const ReadOptions& options) {
    std::string staleReason = "no front end is available";
    std::optional<Program> reparsedProgram;
    try {
        const JsonField savedOutput(frontendOutput);
        std::vector<std::string> flags;
        for (const JsonField& flag : savedOutput["flags"].getElements())
            flags.push_back(flag.getString());
        if (options.runTool)
            reparsedProgram =
                readC(analyzeWithClang(text, savedOutput["path"].getString(), flags, options), text,
                      name);
    } catch (const InputError& error) {
        staleReason = std::string("the saved source does not compile here: ") + error.what();
    }
    if (reparsedProgram &&
        (*reparsedProgram->document)["nests"] == frontendOutput.value("nests", Json()))
        return *std::move(reparsedProgram);
    if (reparsedProgram)
        staleReason = "the saved source no longer yields the saved kernels";
    Program savedProgram = readC(frontendOutput, text, name, staleReason);
    // The saved steps refer to statements by name, so they apply only to a kernel with the same
    // statements.
    const auto hasMatchingEntry = [&](const Program::Entry& entry) {
        return std::ranges::any_of(reparsedProgram->entries, [&](const Program::Entry& candidate) {
            return candidate.kernel->name == entry.kernel->name &&
                   std::ranges::equal(candidate.kernel->statements, entry.kernel->statements, {},
                                      &Statement::iterators, &Statement::iterators);
        });
    };
    return reparsedProgram && std::ranges::all_of(savedProgram.entries, hasMatchingEntry)
               ? *std::move(reparsedProgram)
               : savedProgram;
}

Program readCFile(const std::string& text, const std::filesystem::path& path,
                  const ReadOptions& options) {
    const RecoveredSource recoveredSource = recoverOriginalSource(text);
    const CompilerFlags flags = resolveCompilerFlags(path, recoveredSource.text, options);
    try {
        Program program = readC(analyzeWithClang(recoveredSource.text, path, flags.flags, options),
                                recoveredSource.text, path.filename().string());
        restoreExportedSteps(recoveredSource.nests, program);
        program.notes.insert_range(program.notes.begin(), flags.notes);
        modifyPayload<CSource>(program, [&](CSource& source) {
            source.compileEntryCount = flags.entryCount;
            source.hasFastContraction = flags.hasFastContraction;
        });
        return program;
    } catch (InputError& error) {
        if (!flags.notes.empty()) { // Another entry or an ignored flag may be the cause.
            Diagnostic diagnostic = error.getDiagnostic();
            diagnostic.message += ". " + joinStrings(flags.notes, " ");
            error = InputError(std::move(diagnostic)); // The dynamic type is preserved.
        }
        throw;
    }
}

} // namespace lw
