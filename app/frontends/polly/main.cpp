// loopwright-polly MODE PIPELINE PATH [LLVM OPTION...] -- [CLANG FLAG...] < CONTENTS
//
// Polly brings its own isl, so it runs here, where the system's is never loaded. MODE is `find` or
// `find-simplified`, which print JSON, or `import`, or `reference`, for which a line of JSON
// precedes the contents, or `optimize`, whose contents schedule_optimizer.h describes. Bad input
// ends with status 2 and a message.
#include "app/frontends/polly/pipelines.h"
#include "app/frontends/polly/schedule_optimizer.h"

#include <llvm/Support/CommandLine.h>
#include <llvm/Support/TargetSelect.h>
#include <sys/resource.h>

#include <iostream>
#include <span>
#include <sstream>

namespace lw {
namespace {

void handleRequest(std::span<const char* const> arguments) {
    constexpr std::size_t positionalCount = 4;
    if (arguments.size() < positionalCount)
        throw InputError(
            "loopwright-polly is an internal tool; usage: loopwright-polly MODE PIPELINE PATH");
    const std::string mode = arguments[1];
    std::string referenceRequest;
    if (mode == "reference")
        std::getline(std::cin, referenceRequest);
    std::ostringstream contents;
    contents << std::cin.rdbuf();
    PipelineJob job{arguments[3], contents.str(), arguments[2]};

    const auto optionArguments = arguments.subspan(positionalCount);
    const auto separator = std::ranges::find(optionArguments, std::string_view("--"));
    if (separator != optionArguments.end())
        job.flags.assign(separator + 1, optionArguments.end());
    std::vector<const char*> options{arguments[0]};
    options.insert(options.end(), optionArguments.begin(), separator);
    if (mode == "optimize")
        options.append_range(getOptimizerOptions());
    llvm::InitializeAllTargets();
    llvm::InitializeAllTargetMCs();
    llvm::cl::ParseCommandLineOptions(static_cast<int>(options.size()), options.data());

    Json output{{"scops", Json::array()}, {"rejected", Json::array()}};
    if (mode != "import")
        job.finder = ScopFinder{{}, &output, job.pipeline != "as-is", mode == "find-simplified"};
    if (mode == "reference") {
        const Json request = parseJson(referenceRequest);
        job.finder =
            ScopFinder{{}, &output, job.pipeline != "as-is", request.at("is_simplified"), request};
    }
    if (mode == "optimize") {
        const Json request = parseJson(job.contents);
        job.contents = buildSkeletonModule(request);
        job.finder = ScopFinder{{}, &output, false, false, std::nullopt, request};
    }
    if (job.pipeline == "prepared" || job.pipeline == "as-is")
        runOptPipeline(job);
    else
        runClangPipeline(job);
    if (job.finder)
        std::cout << output.dump(-1, ' ', false, Json::error_handler_t::replace);
}

} // namespace
} // namespace lw

int main(int argumentCount, char** arguments) {
    // Polly rejects a file by aborting, which must not leave a core dump.
    const rlimit zeroLimit{};
    setrlimit(RLIMIT_CORE, &zeroLimit);
    try {
        lw::handleRequest({arguments, static_cast<std::size_t>(argumentCount)});
        return 0;
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return 2;
    }
}
