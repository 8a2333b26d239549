#include "app/cli/invocation.h"

#include "app/session/files.h"
#include "app/session/polly_branch.h"
#include "app/session/scripts.h"
#include "model/steps/step.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <iostream>

namespace lw {
namespace {

ParameterOverrides parseParameterAssignments(const std::vector<std::string>& assignments) {
    ParameterOverrides overrides;
    for (const std::string& assignment : assignments)
        withErrorContext("--param " + quoteExcerpt(assignment), [&] {
            const std::size_t separatorIndex = assignment.find('=');
            if (separatorIndex == std::string::npos)
                throw InputError("the form is NAME=VALUE");
            overrides[assignment.substr(0, separatorIndex)] =
                parseInteger(assignment.substr(separatorIndex + 1));
        });
    return overrides;
}

void printOpeningNotes(const Session& session, const Options& options) {
    const Program& program = session.getProgram();
    if (!session.inputError.empty())
        printNote(session.inputError);
    if (getFormat(program).capabilities.reportsKernelChoice && program.entries.size() > 1 &&
        options.kernelName.empty())
        printNote(fmt::format(
            "Using {}, one of {} kernels. info lists them, and --kernel selects another.",
            session.getOriginalKernel().name, program.entries.size()));
    for (const ProgramNote& note : program.notes)
        printNote(note.message);
    if (const std::optional<SourceBuild> build = findSourceBuild(program);
        build && build->compileEntryCount > 1)
        printNote("--entry N selects another entry.");
    if (const auto baselinePath = findSiblingBaseline(program);
        baselinePath && options.schedulePath.empty())
        printNote(fmt::format("{}To compare it with {}, give that as FILE and this as --schedule.",
                              program.entries.front().edits.empty()
                                  ? "This file's own schedule is the baseline. "
                                  : "",
                              baselinePath->filename().string()));
}

} // namespace

OpenOptions makeOpenOptions(const Options& options) {
    const ParameterOverrides overrides = parseParameterAssignments(options.parameterAssignments);
    OpenOptions openOptions{
        .readOptions = {.compilerFlags = options.compilerFlags,
                        .compileCommandsPath = options.compileCommandsPath,
                        .usesPollyFrontend = options.readsThroughPolly,
                        .launchConfig = {options.globalSize, options.localSize,
                                         options.localArguments, overrides, options.assumesNoRaces},
                        .compileEntryNumber = options.compileEntryNumber},
        .kernelName = options.kernelName,
        .attachedSourcePath = options.attachedSourcePath,
        .resetsSteps = options.resetsSteps,
        .parameterOverrides = overrides};
    if (!options.inputDirectory.empty() || options.usesGeneratedInputs)
        openOptions.inputDirectory = options.inputDirectory;
    return openOptions;
}

Invocation createInvocation(const Options& options) {
    OpenOptions openOptions = makeOpenOptions(options);
    // A saved exploration holds every kernel of its file.
    if (!hasExtension(options.outputPath, {".loopwright"}))
        openOptions.readOptions.kernelName = options.kernelName;
    Invocation invocation{options, openSession(options.inputPath, openOptions)};
    printOpeningNotes(invocation.session, options);
    if (!options.schedulePath.empty())
        std::ranges::for_each(addComparisonFile(invocation.session, options.schedulePath),
                              printNote);
    if (options.usesPollySchedule) {
        const PollySteps polly =
            withFileContext(options.inputPath, [&] { return addPollyBranch(invocation.session); });
        std::ranges::for_each(polly.notes, printNote);
        invocation.commonJson["polly_optimizer"] = {
            {"steps", polly.steps}, {"complete", polly.isComplete}, {"notes", polly.notes}};
    }
    if (!invocation.getVariant().unknownReason.empty())
        printNote(invocation.getVariant().unknownReason + '.');

    const auto applyScript = [&](const std::string& script, const std::string& laterScript = {}) {
        for (const std::string& edit :
             convertScriptToEdits(script, invocation.getVariant(), laterScript))
            for (const std::string& step : splitSteps(edit))
                invocation.session.history.applyEdit(step);
    };
    const std::string lastScript = joinStrings(options.steps, "\n");
    if (options.allowsReassociation && !invocation.getKernel().fastMathFlags.allowReassociation)
        applyScript("allow reassociate");
    if (options.allowsVectorMath && !invocation.getKernel().fastMathFlags.allowVectorMath)
        applyScript("allow vector-math");
    if (!options.stepsFile.empty())
        withFileContext(options.stepsFile, [&, script = readText(options.stepsFile)] {
            applyScript(script, lastScript);
        });
    withFileContext(options.inputPath, [&] { applyScript(lastScript); });
    return invocation;
}

void printNote(const std::string& text) {
    std::cerr << replaceControlCharacters(text) << '\n';
}

} // namespace lw
