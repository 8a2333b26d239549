// The state of a window's document as a value type, and the non-trivial operations on it. The
// operations throw InputError, LimitExceeded or Cancelled.
#pragma once

#include "app/session/saved_results.h"

namespace lw {

struct DocumentState : Session {
    ParameterValues parameters; ///< The result of chooseTimingParameters.
    SessionHashes hashes;
    /// What the user should know about the change that produced this state.
    std::vector<std::string> changeNotes;

    /// The latest attempt to parse the edited source.
    struct ReparseState {
        std::string text;
        std::optional<Diagnostic> error;       ///< If set, the history belongs to an earlier text.
        bool isHeaderMissing = false;          ///< The cause of `error`.
        std::vector<std::string> droppedSteps; ///< The steps that no longer apply.
        /// The history before `droppedSteps` were dropped. The next reparse starts from it unless
        /// steps were applied since, so a typo in the editor loses no steps.
        std::shared_ptr<const History> completeHistory;
        std::size_t remainingNodeCount = 0;
    };
    ReparseState reparseState;
};

DocumentState loadDocumentState(const std::filesystem::path& path, const OpenOptions& openOptions);

/// Calls selectKernel, and updates the state that only the window has.
void switchKernel(DocumentState& state, const std::string& name);

/// Parses `text` in place of the source file, with the flags of `state.readOptions`. Errors in it
/// are not thrown, but stored in `state.reparseState`.
void reparseSource(DocumentState& state, std::string text, const std::stop_token& stopToken);

void attachSourceToState(DocumentState& state, const std::filesystem::path& sourcePath,
                         const std::stop_token& stopToken);

/// Reads the program's text as the file `path`, under which it has been saved. Keeps the history.
void renameSource(DocumentState& state, const std::filesystem::path& path,
                  const std::stop_token& stopToken);

/// Reads the program's text again, with the launch configuration and flags of
/// `state.readOptions`. Throws InputError if a step would be lost.
void applyLaunchConfiguration(DocumentState& state, const std::stop_token& stopToken);

/// Adds `script` as an edit after those of `startExploration`. The new node becomes current only if
/// `startExploration` was current. If `name` is in use, a number is appended.
void addBranch(DocumentState& state, const Exploration& startExploration, const std::string& script,
               const std::string& name);

/// Removes `flagName` from its `allow` step, and reapplies the later edits.
void removeFastMathFlag(History& history, const std::string& flagName);

/// The name of each variant of each kernel, by a hash of the edits that lead to it.
std::map<std::size_t, std::string> collectVariantNames(const History& history);
/// The hashes, as in collectVariantNames, of all variants on the path to `exploration`.
std::vector<std::size_t> computeVariantHashes(const Exploration& exploration);

} // namespace lw
