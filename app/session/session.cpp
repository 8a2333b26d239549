#include "app/session/session.h"

#include "app/session/files.h"
#include "app/session/lesson_file.h"
#include "app/session/saved_results_json.h"
#include "app/session/tools.h"
#include "codegen/measurement/run_request.h"
#include "model/formats/exploration_file.h"
#include "model/formats/registry.h"
#include "model/history/comparison.h"
#include "model/history/natural_order.h"
#include "model/support/errors.h"

#include <algorithm>

#include <fmt/core.h>

namespace lw {
namespace {

std::shared_ptr<const Program> withAttachedSource(const Program& program,
                                                  const std::filesystem::path& sourcePath,
                                                  ReadOptions options) {
    const std::optional<SourceAttaching>& attaching = getFormat(program).attaching;
    if (!attaching)
        throw InputError(fmt::format("{}: a file in the format {} takes no attached source",
                                     program.path.string(), getFormat(program).name));
    options.runTool = runTool;
    return attaching->attachSource(program, readBytes(sourcePath), sourcePath, options);
}

std::shared_ptr<const Program> withoutSteps(Program program, const std::string& kernelName) {
    for (Program::Entry& entry : program.entries)
        if (kernelName.empty() || entry.kernel->name == kernelName)
            entry.currentEdit = 0;
    return std::make_shared<const Program>(std::move(program));
}

/// The steps of a saved exploration or a lesson refer to the original that it has.
std::shared_ptr<const Program> withInferredOriginals(std::shared_ptr<const Program> program,
                                                     const std::filesystem::path& path) {
    if (!getFormat(*program).capabilities.mayHoldTransformedSchedule ||
        !program->settings.empty() || isLessonFile(path))
        return program;
    Program result = *program;
    withFileContext(path, [&] { inferOriginalSchedules(result); });
    return std::make_shared<const Program>(std::move(result));
}

ReadOptions selectLastingOptions(const Program& program, const ReadOptions& options) {
    const ReadOptions userOptions{.compilerFlags = options.compilerFlags,
                                  .compileCommandsPath = options.compileCommandsPath,
                                  .compileEntryNumber = options.compileEntryNumber};
    const auto hook = getFormat(program).getReadOptions;
    return hook != nullptr ? hook(program, userOptions) : userOptions;
}

SettingsByKernel collectSettings(const Session& session) {
    SettingsByKernel settings = session.otherKernelSettings;
    settings[session.getOriginalKernel().name] = {session.parameterOverrides,
                                                  session.inputDirectory};
    return settings;
}

void restoreSettings(Session& session) {
    const KernelSettings& settings = session.otherKernelSettings[session.getOriginalKernel().name];
    session.parameterOverrides = settings.parameters;
    session.inputDirectory = settings.inputDirectory;
    refreshInputs(session);
}

void clearInputFiles(Session& session) {
    session.inputFiles.clear();
    session.inputParameters.clear();
    session.inputError.clear();
}

void readInputFiles(Session& session) {
    const Kernel& kernel = session.getOriginalKernel();
    session.inputParameters = readParametersFromDirectory(session.inputDirectory, kernel);
    session.inputFiles = listInputFiles(session.inputDirectory, kernel);
}

} // namespace

Session openSession(const std::filesystem::path& path, const OpenOptions& options) {
    Json resultsJson;
    std::shared_ptr<const Program> program = openProgram(path, options.readOptions, &resultsJson);
    if (!options.attachedSourcePath.empty())
        program = withAttachedSource(*program, options.attachedSourcePath, options.readOptions);
    program = withInferredOriginals(std::move(program), path);
    if (options.resetsSteps)
        program = withoutSteps(*program, options.kernelName);
    Session session{.history = History(program, options.kernelName),
                    .readOptions = selectLastingOptions(*program, options.readOptions),
                    .otherKernelSettings = program->settings};
    if (!resultsJson.is_null()) {
        auto [results, errorMessage] = readSavedResults(resultsJson);
        session.savedResults = std::make_shared<const SavedResults>(std::move(results));
        if (!errorMessage.empty())
            session.savedResultsError = fmt::format("{}: {}. Those saved results are ignored.",
                                                    path.string(), errorMessage);
    }
    restoreSettings(session);
    withFileContext(path, [&] {
        const Kernel& kernel = session.getOriginalKernel();
        if (options.inputDirectory)
            loadInputDirectory(session, *options.inputDirectory);
        // A launch configuration is for the whole file, so it may name other kernels' arguments.
        for (const auto& [name, value] : options.readOptions.launchConfig.argumentValues)
            if (std::ranges::contains(kernel.parameters, name))
                session.parameterOverrides[name] = value;
        for (const auto& [name, value] : options.parameterOverrides)
            session.parameterOverrides[name] = value;
        if (!session.parameterOverrides.empty()) // Throws for an invalid name or value.
            chooseParameters(kernel, session.parameterOverrides, SizePurpose::Display);
    });
    return session;
}

void saveSession(const Session& session, const std::filesystem::path& path) {
    const Json resultsJson =
        session.savedResults ? writeSavedResults(*session.savedResults) : Json();
    writeFile(path, writeExploration(session.history, collectSettings(session), path,
                                     resultsJson.empty() ? nullptr : &resultsJson));
}

ReadOptions makeReadOptions(const Session& session, const std::stop_token& stopToken) {
    ReadOptions options = session.readOptions;
    options.runTool = runTool;
    options.stopToken = stopToken;
    return options;
}

void selectKernel(Session& session, const std::string& name) {
    session.otherKernelSettings = collectSettings(session);
    session.history =
        History(std::make_shared<const Program>(snapshotProgramWithEdits(session.history)), name);
    restoreSettings(session);
}

void attachSourceFile(Session& session, const std::filesystem::path& sourcePath,
                      const std::stop_token& stopToken) {
    session.history = History(withAttachedSource(snapshotProgramWithEdits(session.history),
                                                 sourcePath, makeReadOptions(session, stopToken)));
    refreshInputs(session);
}

ReplayResult replayOnEditedSource(const History& history, const std::string& text,
                                  const ReadOptions& options) {
    const Program& program = *history.getCurrentExploration().program;
    const std::optional<SourceEditing>& editing = getFormat(program).editing;
    if (!editing)
        throw UnsupportedInput("a file in the format " + getFormat(program).name +
                               " cannot be edited");
    return withErrorContext(program.sourceName, [&] {
        return replayHistory(history, editing->readEditedSource(program, text, options));
    });
}

std::vector<std::string> addComparisonFile(Session& session, const std::filesystem::path& path,
                                           const std::stop_token& stopToken) {
    ReadOptions options = makeReadOptions(session, stopToken);
    const std::optional<SourceBuild> build = findSourceBuild(session.getProgram());
    options.usesPollyFrontend =
        build && build->usesPollyFrontend && getCapabilitiesByExtension(path).takesCompilerFlags;
    if (build) {
        options.compilerFlags = build->flags;
        options.compileCommandsPath.clear();
        options.compileEntryNumber = 1;
    }
    return addComparisonBranch(session.history, openProgram(path, options));
}

std::optional<std::filesystem::path> findSiblingBaseline(const Program& program) {
    const std::optional<FormatWriter>& writer = getFormat(program).writer;
    const Program::Entry& entry = program.entries.front();
    if (!writer || writer->importer == nullptr ||
        (!entry.edits.empty() && entry.inferredOriginalTimes.empty()))
        return std::nullopt;
    std::filesystem::path baselinePath = writer->importer->getBaselinePath(program.path);
    if (std::error_code ignoredError; !std::filesystem::is_regular_file(baselinePath, ignoredError))
        return std::nullopt;
    return baselinePath;
}

void loadInputDirectory(Session& session, const std::filesystem::path& directory) {
    clearInputFiles(session);
    session.inputDirectory = directory;
    if (directory.empty())
        return;
    session.inputDirectory = std::filesystem::absolute(directory);
    readInputFiles(session);
    std::erase_if(session.parameterOverrides,
                  [&](const auto& entry) { return session.inputParameters.contains(entry.first); });
}

void refreshInputs(Session& session) {
    clearInputFiles(session);
    if (session.inputDirectory.empty())
        return;
    if (std::error_code ignoredError;
        !std::filesystem::is_directory(session.inputDirectory, ignoredError)) {
        session.inputError =
            fmt::format("The saved input directory {} does not exist, so the inputs are generated.",
                        session.inputDirectory.string());
        return;
    }
    try {
        readInputFiles(session);
    } catch (const InputError& error) {
        clearInputFiles(session);
        session.inputError = fmt::format("{}. The inputs are generated.", error.what());
    }
}

ParameterOverrides collectParameterOverrides(const Session& session) {
    ParameterOverrides overrides = session.parameterOverrides;
    overrides.insert(session.inputParameters.begin(), session.inputParameters.end());
    return overrides;
}

ParameterValues chooseTimingParameters(const Session& session) {
    return chooseParameters(session.getOriginalKernel(), collectParameterOverrides(session),
                            SizePurpose::Timing);
}

void setTimingParameter(Session& session, const std::string& name, long value) {
    const Kernel& kernel = session.getOriginalKernel();
    const ParameterValues previousValues = chooseTimingParameters(session);
    ParameterOverrides keptValues;
    for (std::size_t index = 0; const std::string& otherName : kernel.parameters) {
        if (otherName != name &&
            !std::ranges::contains(kernel.products, index, &ParameterProduct::parameter) &&
            (!session.inputParameters.contains(otherName) ||
             session.parameterOverrides.contains(otherName)))
            keptValues[otherName] = previousValues[index];
        ++index;
    }
    ParameterOverrides overrides{{name, value}};
    const auto addOverrides = [&](ParameterOverrides addedValues) {
        addedValues.insert(overrides.begin(), overrides.end());
        ParameterOverrides allValues = addedValues;
        allValues.insert(session.inputParameters.begin(), session.inputParameters.end());
        chooseParameters(kernel, allValues, SizePurpose::Display); // Throws outside the context.
        overrides = std::move(addedValues);
    };
    const auto tryAddOverrides = [&](const ParameterOverrides& addedValues) {
        try {
            addOverrides(addedValues);
            return true;
        } catch (const InputError&) {
            return false;
        }
    };
    if (!tryAddOverrides(keptValues)) {
        addOverrides({});
        for (const auto& keptValue : keptValues)
            tryAddOverrides({keptValue});
    }
    session.parameterOverrides = std::move(overrides);
}

RunOptions makeRunOptions(const Session& session, ParameterValues parameters, int threadCount) {
    return {.parameters = std::move(parameters),
            .threadCount = threadCount,
            .inputFiles = session.inputFiles,
            .program = session.history.getCurrentExploration().program,
            .runTool = runTool};
}

} // namespace lw
