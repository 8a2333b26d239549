#include "model/formats/polly/polly_verification.h"

#include "model/formats/polly/ir_source.h"
#include "model/formats/polly/polly_format.h"
#include "model/formats/polly/polly_usage.h"
#include "model/support/text.h"

#include <cstdlib>
#include <fstream>
#include <sstream>

namespace lw {
namespace {

class PollyTemporaryDirectory {
public:
    PollyTemporaryDirectory()
        : path_(std::filesystem::temp_directory_path() / "loopwright-XXXXXX") {
        if (mkdtemp(path_.data()) == nullptr)
            throw InputError("cannot create the directory " + path_);
    }
    PollyTemporaryDirectory(const PollyTemporaryDirectory&) = delete;
    PollyTemporaryDirectory& operator=(const PollyTemporaryDirectory&) = delete;
    ~PollyTemporaryDirectory() {
        std::error_code ignoredError;
        std::filesystem::remove_all(path_, ignoredError);
    }

    std::filesystem::path getPath() const { return path_; }

private:
    std::string path_;
};

/// Returns the first few lines of `errorOutput`, without progress reports and the advice to disable
/// the legality check.
std::string extractPollyDiagnostics(const std::string& errorOutput) {
    constexpr std::size_t maxLineCount = 4;
    std::vector<std::string> diagnostics;
    std::istringstream lines(errorOutput);
    for (std::string line; diagnostics.size() < maxLineCount && std::getline(lines, line);)
        if (!line.empty() && !line.starts_with("Reading JScop"))
            diagnostics.push_back(line.substr(0, line.find(" Use -disable-polly-legality")));
    return joinStrings(diagnostics, " ");
}

/// -polly-print-ast gives a heading for each region, and then its loops under a run-time check.
std::string extractGeneratedLoops(const std::string& output, const PollyRegion& region) {
    const std::size_t heading = output.find(":: " + region.jscop.value("name", "") + '\n');
    if (heading == std::string::npos)
        return {};
    const std::size_t start = output.find('\n', heading);
    return std::string(
        trimWhitespace(output.substr(start, output.find("\nelse\n", start) - start)));
}

} // namespace

std::string getVerificationUnavailableReason(const Program& program) {
    if (const auto* source = findPayload<IrSource>(program);
        source != nullptr && source->isImportable())
        return {};
    if (program.format == &getJscopFormat())
        return "Polly needs the code: attach the C or IR file from which it exported this JSCoP, "
               "before its passes simplify, optree and delicm";
    return getFormat(program).capabilities.takesCompilerFlags
               ? "Polly imports only its own SCoPs: open the file as Polly sees it"
               : "Polly has no code for this kernel";
}

ImportVerdict verifyWithPolly(const Exploration& exploration, const ToolRunner& runTool,
                              const std::stop_token& stopToken) {
    const Program& program = *exploration.program;
    const PollyRegion* region = findPollyRegion(exploration);
    if (region == nullptr)
        throw InputError(getVerificationUnavailableReason(program));
    const PollyTemporaryDirectory directory;
    const std::filesystem::path path = directory.getPath() / getPollyFileName(exploration);
    for (const ExportedFile& file : buildPollyFiles(exploration, path))
        if (!(std::ofstream(file.path) << file.contents << std::flush))
            throw InputError("cannot write " + file.path.string());

    std::vector<std::string> options = getPollyImportOptions(exploration, path);
    options.emplace_back("-polly-print-ast");
    const auto& source = getPayload<IrSource>(program);
    ToolRequest request = makePollyRequest(source.build, "import",
                                           source.attachedSource.value_or(program.text), options);
    request.stopToken = stopToken;
    // Not runFrontend: Polly rejects a schedule by aborting.
    const ToolResult toolResult = runTool(request);
    if (toolResult.exitStatus != 0)
        return {false, (toolResult.exitStatus == 2 ? "LLVM no longer compiles the code: "
                                                   : "Polly aborted: ") +
                           extractPollyDiagnostics(toolResult.errorOutput)};
    if (!toolResult.errorOutput.contains("from '" + path.string() + '\''))
        return {false, "Polly did not find the region again, so it imported nothing."};
    const std::string generatedLoops = extractGeneratedLoops(toolResult.output, *region);
    if (!generatedLoops.starts_with("if (") || generatedLoops.starts_with("if (0)"))
        return {false, "Polly read the schedule, but gave up on it and keeps the original loops.",
                generatedLoops};
    return {true, "Polly imported the schedule, found it legal and generated code for it.",
            generatedLoops};
}

} // namespace lw
