// An open file with its history, sizes and inputs, as the command line and the window both hold it.
// The functions throw InputError, LimitExceeded, FrontendCrashed or Cancelled.
#pragma once

#include "codegen/measurement/run_options.h"
#include "model/history/replay.h"

namespace lw {

inline constexpr const char* explorationExtension = ".loopwright";

class SavedResults;

struct OpenOptions {
    ReadOptions readOptions;
    std::string kernelName;
    std::filesystem::path attachedSourcePath;
    /// Starts from the original schedule of `kernelName`, or of every kernel if that is empty.
    bool resetsSteps = false;
    /// Replaces the saved input directory. An empty path selects generated inputs.
    std::optional<std::filesystem::path> inputDirectory;
    /// These take precedence over saved sizes and over the sizes of the inputs.
    ParameterOverrides parameterOverrides;
};

struct Session {
    History history;
    ReadOptions readOptions;               ///< Without a tool runner, a stop token or a callback.
    ParameterOverrides parameterOverrides; ///< The sizes that the user chose.

    std::filesystem::path inputDirectory; ///< Absolute. Empty for generated inputs.
    std::vector<std::string> inputFiles;  ///< One path for each array, or empty.
    ParameterOverrides inputParameters;   ///< The sizes that `inputDirectory` determines.
    std::string inputError;               ///< Why `inputDirectory` is not in use.

    SettingsByKernel otherKernelSettings; ///< The settings of the kernels that are not current.

    std::shared_ptr<const SavedResults> savedResults; ///< Null if there are none.
    std::string savedResultsError; ///< Why some of the file's results were ignored.

    const Program& getProgram() const { return *history.getCurrentExploration().program; }
    const Variant& getVariant() const { return history.getCurrentExploration().variant; }
    const Kernel& getOriginalKernel() const {
        return *history.getNodes().front().exploration->variant.kernel;
    }
};

Session openSession(const std::filesystem::path& path, const OpenOptions& options = {});

/// Writes a .loopwright file with the history, sizes, input directory and results of every kernel.
void saveSession(const Session& session, const std::filesystem::path& path);

/// Returns `session.readOptions`, ready for Format::read.
ReadOptions makeReadOptions(const Session& session, const std::stop_token& stopToken);

/// Every kernel keeps its history, its sizes and its inputs.
void selectKernel(Session& session, const std::string& name);

/// Takes the statement bodies from the file `sourcePath`.
void attachSourceFile(Session& session, const std::filesystem::path& sourcePath,
                      const std::stop_token& stopToken);

/// Reads `text` as the new contents of the source file of `history`, with the flags of `options`
/// and the current headers, and replays `history` on the result.
ReplayResult replayOnEditedSource(const History& history, const std::string& text,
                                  const ReadOptions& options);

/// Adds the schedule of another file of the same kernel to the history, and makes it current. The
/// file gets the compiler flags of the open one, since a modified copy has no entry in
/// compile_commands.json. Returns a sentence for each annotation that was omitted.
std::vector<std::string> addComparisonFile(Session& session, const std::filesystem::path& path,
                                           const std::stop_token& stopToken = {});

/// If the open file has no saved history and is named like X.jscop.interchanged, returns the
/// X.jscop in the same directory, if it exists.
std::optional<std::filesystem::path> findSiblingBaseline(const Program& program);

/// Takes arrays and sizes from the .npy files in `directory`, or generates them if it is empty. Its
/// sizes replace those that the user chose earlier.
void loadInputDirectory(Session& session, const std::filesystem::path& directory);

/// Looks up the current kernel's files in the input directory again. If they are missing or do not
/// match the kernel, sets `inputError` and generates inputs, but the directory is still saved.
void refreshInputs(Session& session);

/// The user's sizes, completed with those of the inputs.
ParameterOverrides collectParameterOverrides(const Session& session);

/// The result of collectParameterOverrides, completed with defaults for timing.
ParameterValues chooseTimingParameters(const Session& session);

/// Sets the parameter `name` to `value`, and keeps the others at the values that are timed now.
/// Only a parameter whose value the kernel's context then rules out is chosen again.
void setTimingParameter(Session& session, const std::string& name, long value);

RunOptions makeRunOptions(const Session& session, ParameterValues parameters, int threadCount);

} // namespace lw
