#include "tests/bench/peers/comparison.h"

#include "app/session/files.h"
#include "codegen/measurement/tolerance.h"
#include "codegen/protocol/statistics.h"
#include "model/support/errors.h"
#include "model/support/text.h"
#include "tests/bench/peers/benchmark_kernel.h"
#include "tests/bench/peers/library.h"

#include <QString>
#include <fmt/core.h>

#include <atomic>
#include <thread>

namespace lw::peers {
namespace {

using Kind = CompilerResult::Kind;
constexpr std::size_t clangIndex = 0;

struct LibraryRun {
    /// Verified means only that it finished, until the outputs are compared.
    CompilerResult result;
    RunReport report;
    std::vector<ArraySpec> arrays;
};

class CompilerComparison {
public:
    CompilerComparison(const std::filesystem::path& file,
                       const std::vector<PeerCompiler>& peerCompilers, const Options& options)
        : peerCompilers_(peerCompilers), options_(options),
          loopwrightIndex_(peerCompilers.size() - 1),
          benchmarkKernel_(
              loadBenchmarkKernel(std::filesystem::absolute(file), options, sandbox_)) {}

    std::vector<CompilerResult> runComparison() {
        generateLoopwrightSource();
        buildAllLibraries();
        std::vector<CompilerResult> results(peerCompilers_.size());
        // Loopwright's build is the fastest way to find inputs that keep the outputs finite.
        LibraryRun loopwrightRun = runWithFiniteOutputs(loopwrightIndex_);
        const LibraryRun referenceRun = hasFiniteOutputs(loopwrightRun)
                                            ? runLibrary(getLibraryName(clangIndex))
                                            : runWithFiniteOutputs(clangIndex);
        if (!hasFiniteOutputs(referenceRun))
            throw InputError(referenceRun.result.kind == Kind::Verified
                                 ? "the outputs are not finite for any generated inputs"
                                 : "clang's build of the kernel does not run");
        results[clangIndex] = referenceRun.result;
        if (loopwrightRun.result.kind == Kind::Verified &&
            loopwrightRun.report.digests != referenceRun.report.digests)
            loopwrightRun.result.kind = Kind::OutputMismatch;
        results[loopwrightIndex_] = loopwrightRun.result;
        remeasureIfClose(results[clangIndex], results[loopwrightIndex_]);

        double bestSeconds = results[clangIndex].seconds;
        for (std::size_t peerIndex = clangIndex + 1; peerIndex < loopwrightIndex_; ++peerIndex) {
            // The timeout has a margin, since a first run has cold caches and a short run may be
            // descheduled.
            const LibraryRun peerRun =
                runLibrary(getLibraryName(peerIndex), &referenceRun, 1.25 * bestSeconds + 0.05);
            results[peerIndex] = peerRun.result;
            if (peerRun.result.kind != Kind::Verified)
                continue;
            if (matchesReference(peerRun, referenceRun) || matchesReferenceWithoutFma(peerIndex))
                bestSeconds = std::min(bestSeconds, peerRun.result.seconds);
            else
                results[peerIndex].kind = Kind::OutputMismatch;
        }
        return results;
    }

private:
    static bool hasFiniteOutputs(const LibraryRun& libraryRun) {
        return libraryRun.result.kind == Kind::Verified &&
               libraryRun.report.outputClass != OutputClass::NotFinite;
    }

    static std::string getLibraryName(std::size_t index, bool allowsFma = true) {
        return fmt::format("{}{}.so", index, allowsFma ? "" : "-unfused");
    }

    std::filesystem::path getSourcePath(std::size_t index) const {
        return index == loopwrightIndex_ || !peerCompilers_[index].rewriteCommand.empty()
                   ? sandbox_.getPath(fmt::format("version{}.c", index))
                   : benchmarkKernel_.file;
    }

    bool checkExitStatus(const test::ProcessResult& outcome, const std::string& commandName) const {
        if (outcome.exitCode != 0)
            fmt::print(stderr, "{}: {} ended with status {}\n{}\n",
                       benchmarkKernel_.file.filename().string(), commandName, outcome.exitCode,
                       trimWhitespace(outcome.standardError).substr(0, 600));
        return outcome.exitCode == 0;
    }

    void generateLoopwrightSource() const {
        std::vector<std::string> arguments{options_.steps ? "export" : "optimize",
                                           benchmarkKernel_.file,
                                           "--json",
                                           "--threads",
                                           std::to_string(options_.threadCount),
                                           "-o",
                                           getSourcePath(loopwrightIndex_)};
        arguments.append_range(options_.preprocessorFlags);
        for (const std::string& assignment : options_.parameterAssignments)
            arguments.insert(arguments.end(), {"--param", assignment});
        if (!options_.kernelName.empty())
            arguments.insert(arguments.end(), {"--kernel", options_.kernelName});
        if (options_.steps)
            arguments.insert(arguments.end(), {"--steps", *options_.steps});
        else if (options_.budgetSeconds)
            arguments.insert(arguments.end(),
                             {"--budget", std::to_string(*options_.budgetSeconds)});
        const test::ProcessResult outcome = sandbox_.runLoopwright(arguments);
        const bool isGenerated = checkExitStatus(outcome, "loopwright");
        if (options_.artifactDirectory.empty())
            return;
        std::filesystem::create_directories(options_.artifactDirectory);
        const std::string stem = options_.artifactDirectory / benchmarkKernel_.file.stem();
        writeFile(stem + ".json", outcome.standardOutput);
        writeFile(stem + ".log", outcome.standardError);
        if (isGenerated)
            writeFile(stem + ".fast.c", readText(getSourcePath(loopwrightIndex_)));
    }

    /// Passes `arguments` to `command` as positional parameters, without shell expansion.
    test::ProcessResult runShell(const std::string& command,
                                 std::vector<std::string> arguments) const {
        constexpr const char* timeoutSeconds = "60";
        arguments.insert(arguments.begin(), {timeoutSeconds, "sh", "-c", command, "sh"});
        return sandbox_.runProgram("timeout", arguments);
    }

    void buildLibrary(std::size_t index, bool allowsFma) const {
        const PeerCompiler& peerCompiler = peerCompilers_[index];
        if (!peerCompiler.rewriteCommand.empty() && allowsFma) {
            const QString command = QString::fromStdString(peerCompiler.rewriteCommand)
                                        .replace("{in}", "\"$1\"")
                                        .replace("{out}", "\"$2\"");
            if (!checkExitStatus(
                    runShell(command.toStdString(), {benchmarkKernel_.file, getSourcePath(index)}),
                    peerCompiler.name))
                return;
        }
        if (!std::filesystem::exists(getSourcePath(index)))
            return;
        std::vector<std::string> arguments{
            sandbox_.writeTextFile(fmt::format("library{}.c", index),
                                   generateLibrarySource(benchmarkKernel_, getSourcePath(index))),
            "-o", getLibraryName(index, allowsFma)};
        arguments.append_range(benchmarkKernel_.compilerFlags);
        arguments.append_range(options_.compilerFlags);
        if (!allowsFma)
            arguments.emplace_back("-ffp-contract=off");
        // The file's own symbols bind as they would in a program.
        checkExitStatus(runShell(fmt::format("{} {} -w -shared -fPIC -fno-semantic-interposition "
                                             "-Wl,-Bsymbolic \"$@\" -lm",
                                             peerCompiler.compileCommand, commonFlags),
                                 arguments),
                        peerCompiler.name);
    }

    void buildAllLibraries() const {
        std::atomic<std::size_t> nextIndex = 0;
        std::vector<std::jthread> buildThreads;
        buildThreads.reserve(options_.threadCount);
        for (int threadIndex = 0; threadIndex < options_.threadCount; ++threadIndex)
            buildThreads.emplace_back([&] {
                for (std::size_t index = nextIndex++; index < peerCompilers_.size();
                     index = nextIndex++)
                    buildLibrary(index, true);
            });
    }

    /// Saves the outputs that differ from those of `referenceRun`, or all outputs if it is null.
    LibraryRun runLibrary(const std::string& libraryName, const LibraryRun* referenceRun = nullptr,
                          double timeoutSeconds = 0) const {
        if (!std::filesystem::exists(sandbox_.getPath(libraryName)))
            return {};
        RunRequest request{.source = sandbox_.getPath(libraryName),
                           .arrays = benchmarkKernel_.arrays,
                           .generator = generator_,
                           .threadCount = options_.threadCount};
        if (libraryName != getLibraryName(loopwrightIndex_))
            for (std::size_t index = 0; ArraySpec& spec : request.arrays)
                spec.outputFile = sandbox_.getPath(
                    fmt::format("{}.{}.npy", referenceRun ? "peer" : libraryName, index++));
        std::vector<std::string> arguments{
            sandbox_.writeTextFile("request.json", encodeMessage(request)),
            std::to_string(timeoutSeconds)};
        if (referenceRun != nullptr)
            arguments.insert(arguments.end(), referenceRun->report.digests.begin(),
                             referenceRun->report.digests.end());
        const test::ProcessResult outcome = sandbox_.runProgram(RUNNER_PATH, arguments);
        if (outcome.exitCode == timeoutExitStatus)
            return {{Kind::TimedOut, timeoutSeconds}};
        if (!checkExitStatus(outcome, "the run of " + peerCompilers_[std::stoul(libraryName)].name))
            return {{Kind::Crashed}};
        // The kernel's function may have printed something first.
        const RunReport report =
            decodeReport(outcome.standardOutput.substr(outcome.standardOutput.rfind('{')));
        return {{Kind::Verified, summarizeSamples(report.runSeconds).medianSeconds},
                report,
                request.arrays};
    }

    LibraryRun runWithFiniteOutputs(std::size_t index) {
        std::optional<InputGenerator> finiteGenerator;
        LibraryRun lastRun;
        for (const InputGenerator generator :
             {InputGenerator::Positive, InputGenerator::DiagonallyDominant,
              InputGenerator::Small}) {
            generator_ = generator;
            lastRun = runLibrary(getLibraryName(index));
            if (lastRun.report.outputClass == OutputClass::Normal)
                return lastRun;
            if (!finiteGenerator && hasFiniteOutputs(lastRun))
                finiteGenerator = generator;
        }
        generator_ = finiteGenerator.value_or(generator_);
        return finiteGenerator ? runLibrary(getLibraryName(index)) : lastRun;
    }

    /// If the ratio is close to allowedSlowdown, noise would decide. Runs both twice more, and
    /// keeps the minimum of each.
    void remeasureIfClose(CompilerResult& clangResult, CompilerResult& loopwrightResult) const {
        const double ratio = loopwrightResult.seconds / clangResult.seconds;
        if (loopwrightResult.kind != Kind::Verified || ratio < 0.9 || ratio > 1.3 ||
            clangResult.seconds > 1)
            return;
        for (int roundIndex = 0; roundIndex < 2; ++roundIndex)
            for (const auto& [index, result] : {std::pair(loopwrightIndex_, &loopwrightResult),
                                                std::pair(clangIndex, &clangResult)})
                if (const CompilerResult repeatedResult = runLibrary(getLibraryName(index)).result;
                    repeatedResult.kind == Kind::Verified)
                    result->seconds = std::min(result->seconds, repeatedResult.seconds);
    }

    static bool matchesReference(const LibraryRun& candidateRun, const LibraryRun& referenceRun) {
        if (!hasFiniteOutputs(candidateRun) || !hasFiniteOutputs(referenceRun))
            return false;
        for (std::size_t index = 0; index < candidateRun.arrays.size(); ++index) {
            const ArraySpec& spec = candidateRun.arrays[index];
            if (candidateRun.report.digests[index] != referenceRun.report.digests[index] &&
                (!isFloating(spec.type) ||
                 computeMaxError(spec, referenceRun.arrays[index].outputFile) >
                     (spec.type == ScalarType::Float ? floatTolerance : doubleTolerance)))
                return false;
        }
        return true;
    }

    /// In an ill-conditioned kernel, a different choice of fused multiply-adds can cause an
    /// arbitrarily large error. That is not the peer's bug, so compare again with contraction off
    /// on both sides.
    bool matchesReferenceWithoutFma(std::size_t peerIndex) {
        if (!unfusedReference_) {
            buildLibrary(clangIndex, false);
            unfusedReference_ = runLibrary(getLibraryName(clangIndex, false));
        }
        buildLibrary(peerIndex, false);
        return matchesReference(runLibrary(getLibraryName(peerIndex, false), &*unfusedReference_),
                                *unfusedReference_);
    }

    const std::vector<PeerCompiler>& peerCompilers_;
    const Options& options_;
    std::size_t loopwrightIndex_;
    test::Sandbox sandbox_;
    BenchmarkKernel benchmarkKernel_;
    InputGenerator generator_ = InputGenerator::Positive;
    std::optional<LibraryRun> unfusedReference_;
};

} // namespace

std::vector<CompilerResult> compareCompilers(const std::filesystem::path& file,
                                             const std::vector<PeerCompiler>& peerCompilers,
                                             const Options& options) {
    return CompilerComparison(file, peerCompilers, options).runComparison();
}

} // namespace lw::peers
