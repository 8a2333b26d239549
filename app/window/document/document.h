// The exploration that a window shows. Every change is a job in one queue, so the window never
// blocks on a step, and a step that fails or is cancelled leaves the state unchanged.
#pragma once

#include "app/window/document/document_state.h"
#include "app/window/document/job_queue.h"

#include <deque>

namespace lw {

class Document : public QObject {
    Q_OBJECT

public:
    using State = DocumentState;

    bool isOpen() const { return state_ != nullptr; }
    const State& getState() const { return *state_; }
    const Program& getProgram() const { return state_->getProgram(); }
    const History& getHistory() const { return state_->history; }
    const Variant& getVariant() const { return getHistory().getCurrentExploration().variant; }
    std::shared_ptr<const Exploration> getCurrentExploration() const {
        return getHistory().getNodes()[getHistory().getCurrentIndex()].exploration;
    }

    /// The measurements, sweeps and searches that are saved with the exploration. Changing them
    /// does not make the document modified.
    SavedResults& getResults() { return results_; }
    const SavedResults& getResults() const { return results_; }
    RunConditions getRunConditions(int threadCount) const;
    /// Returns the state with the current results, for saveSession.
    Session snapshotSession() const;

    /// Opens the first file, and adds the others' schedules to compare them with it.
    void openFiles(const std::vector<std::filesystem::path>& paths,
                   const OpenOptions& openOptions = {});
    /// Adds the files that can be compared, and then reports the errors of the others.
    void addComparisonFiles(const std::vector<std::filesystem::path>& paths);
    /// Adds the schedule that Polly's optimizer chooses as a named variant, and moves to it.
    void addPollyBranch();

    // These functions are documented in document_state.h.
    void selectKernel(const std::string& name);
    void setSourceText(const std::string& text);
    void renameSource(const std::filesystem::path& path);
    void setCompilerFlags(const ReadOptions& options);
    void setLaunchConfiguration(const ReadOptions& options);
    void attachSourceFile(const std::filesystem::path& sourcePath, const ReadOptions& options);
    void addBranch(const Exploration& startExploration, const std::string& script,
                   const std::string& name);
    void setFastMathFlag(const std::string& flagName, bool isAllowed);

    void applyScript(const std::string& script);
    /// Calls `computeScript` on the worker thread, after the pending changes, and applies its
    /// result unless that is empty.
    void applyComputedScript(const std::function<std::string()>& computeScript);
    void rewriteEdit(std::size_t nodeIndex, const std::string& script);
    /// Moves to the original variant, and applies each line of `editLines` as one edit.
    void replayEditLines(const std::string& editLines);
    void moveToNode(std::size_t nodeIndex);
    void undoEdit();
    void redoEdit();
    void renameVariant(std::size_t nodeIndex, const std::string& name);
    /// Keeps the other parameters' values, as setTimingParameter does.
    void setParameter(const std::string& name, long value);
    /// Replaces all values that the user has chosen.
    void setParameters(const ParameterOverrides& overrides);
    /// Reads arrays and parameter values from the .npy files in `directory`. An empty path selects
    /// generated inputs.
    void setInputDirectory(const std::filesystem::path& directory);

    bool isBusy() const { return !pendingChanges_.empty(); }
    void cancelChanges();

    /// Whether any variant, variant name or sweep is unsaved.
    bool isModified() const;
    void markSaved();
    void markExported(const Exploration& exploration);
    void markUnsaved();
    void markResultsUnsaved();

    /// The text of the Source pane while it has unsaved edits.
    const std::optional<std::string>& getUnsavedSource() const { return unsavedSource_; }
    void setUnsavedSource(std::optional<std::string> unsavedSource);

signals:
    void openingStarted(const std::vector<std::filesystem::path>& paths,
                        const lw::OpenOptions& openOptions);
    /// The graph of the file that is being opened has been parsed. `unliftedProgram` has neither
    /// its text nor its kernel yet.
    void graphRead(const lw::Program& unliftedProgram);
    /// Opening a file failed or was cancelled.
    void openingStopped();
    /// A different file or kernel was loaded, or the file was read again: all statement and node
    /// indices are invalid. Emitted before `opened` and `changed`.
    void kernelReplaced();
    /// Emitted before `changed`.
    void opened();
    void changed();
    void savedStateChanged();
    void busyChanged();
    /// Emitted after `changed`, if the change has notes.
    void notesReported(const QString& text);
    void failed(const QString& message);
    /// A file passed to openFiles contains a different kernel than the first file.
    void unrelatedFileFound(const std::filesystem::path& path);

private:
    using StateChange = std::function<void(State&, const std::stop_token&)>;

    void enqueueChange(StateChange stateChange);
    void changeState(const std::function<void(State&)>& stateChange);
    /// For a change that refers to a node index. It is skipped if the history has been replaced
    /// before it runs.
    void changeHistory(const std::function<void(History&)>& stateChange);
    void startNextChange();
    void commitState(std::shared_ptr<const State> state, bool isNewFile);

    std::shared_ptr<const State> state_;
    SavedResults results_;
    std::deque<StateChange> pendingChanges_;
    /// The names of the variants that are saved in a file, by hash.
    std::map<std::size_t, std::string> savedVariantNames_;
    std::optional<std::string> unsavedSource_;
    bool hasUnsavedResults_ = false;
    bool isOpening_ = false;
    JobQueue jobQueue_;
};

} // namespace lw
