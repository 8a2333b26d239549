#include "app/window/document/document.h"

#include "app/session/polly_branch.h"
#include "app/session/scripts.h"
#include "model/steps/step.h"
#include "model/support/errors.h"
#include "model/support/text.h"

#include <algorithm>
#include <utility>

namespace lw {
namespace {

void applyUserEdit(History& history, const std::string& script,
                   const std::string& laterScript = {}) {
    for (const std::string& edit :
         convertScriptToEdits(script, history.getCurrentExploration().variant, laterScript))
        history.applyEdit(edit);
}

/// Returns the edits between `node` and the current node, if that is a descendant.
std::string joinLaterEdits(const History& history, std::size_t node) {
    if (!std::ranges::contains(history.getPathFromRoot(history.getCurrentIndex()), node))
        return {};
    const std::vector<std::string>& edits = history.getCurrentExploration().edits;
    return joinStrings(
        std::vector(edits.begin() + std::ssize(history.getNodes()[node].exploration->edits),
                    edits.end()),
        "\n");
}

bool hasChildWithEdit(const History& history, const std::string& edit) {
    return std::any_of(history.getNodes().begin() + 1, history.getNodes().end(),
                       [&](const History::Node& node) {
                           return node.parent == history.getCurrentIndex() &&
                                  node.exploration->edits.back() == edit;
                       });
}

} // namespace

RunConditions Document::getRunConditions(int threadCount) const {
    return makeRunConditions(state_->getOriginalKernel(), state_->hashes, state_->parameters,
                             threadCount);
}

Session Document::snapshotSession() const {
    Session session = static_cast<const Session&>(*state_);
    session.savedResults = std::make_shared<const SavedResults>(results_);
    return session;
}

void Document::openFiles(const std::vector<std::filesystem::path>& paths,
                         const OpenOptions& openOptions) {
    cancelChanges();
    isOpening_ = true;
    pendingChanges_ = {StateChange()}; // A placeholder; later changes queue behind it.
    emit openingStarted(paths, openOptions);
    emit busyChanged();
    const auto loadFiles = [this, paths, openOptions](const JobQueue::Job& job) {
        OpenOptions jobOptions = openOptions;
        jobOptions.readOptions.stopToken = job.getStopToken();
        jobOptions.readOptions.onBeforeLifting = [&](const Program& parsedProgram) {
            job.postResult([this, parsedProgram] { emit graphRead(parsedProgram); });
        };
        State state = loadDocumentState(paths.front(), jobOptions);
        std::vector<std::filesystem::path> unrelatedPaths;
        for (auto path = paths.begin() + 1; path != paths.end(); ++path)
            try {
                state.changeNotes.append_range(
                    lw::addComparisonFile(state, *path, job.getStopToken()));
            } catch (const InputError&) {
                unrelatedPaths.push_back(*path);
            }
        return std::pair(std::make_shared<const State>(std::move(state)), unrelatedPaths);
    };
    const auto commitLoadResult = [this](const auto& loadResult) {
        isOpening_ = false;
        pendingChanges_.resize(1); // Drop changes that targeted the previous file.
        savedVariantNames_ = collectVariantNames(loadResult.first->history);
        hasUnsavedResults_ = false;
        unsavedSource_.reset();
        results_ =
            loadResult.first->savedResults ? *loadResult.first->savedResults : SavedResults();
        commitState(loadResult.first, true);
        for (const std::filesystem::path& path : loadResult.second)
            emit unrelatedFileFound(path);
    };
    jobQueue_.startJob(
        [loadFiles, commitLoadResult](const JobQueue::Job& job) {
            job.postResult(
                [commitLoadResult, loadResult = loadFiles(job)] { commitLoadResult(loadResult); });
        },
        [this](const QString& message) {
            cancelChanges();
            emit failed(message);
        });
}

void Document::addComparisonFiles(const std::vector<std::filesystem::path>& paths) {
    const auto errorMessages = std::make_shared<std::vector<std::string>>();
    enqueueChange([paths, errorMessages](State& state, const std::stop_token& stopToken) {
        for (const std::filesystem::path& path : paths)
            try {
                state.changeNotes.append_range(addComparisonFile(state, path, stopToken));
            } catch (const DiagnosticError& error) {
                errorMessages->emplace_back(error.what());
            }
    });
    // A change that throws is discarded, so a second one reports the errors.
    changeState([errorMessages](State&) {
        if (!errorMessages->empty())
            throw InputError(joinStrings(*errorMessages, "\n"));
    });
}

void Document::addPollyBranch() {
    enqueueChange([](State& state, const std::stop_token& stopToken) {
        state.changeNotes = lw::addPollyBranch(state, stopToken).notes;
    });
}

void Document::selectKernel(const std::string& name) {
    changeState([name](State& state) { switchKernel(state, name); });
}

void Document::setSourceText(const std::string& text) {
    enqueueChange([text](State& state, const std::stop_token& stopToken) {
        reparseSource(state, text, stopToken);
    });
}

void Document::renameSource(const std::filesystem::path& path) {
    enqueueChange([path](State& state, const std::stop_token& stopToken) {
        lw::renameSource(state, path, stopToken);
    });
}

void Document::setCompilerFlags(const ReadOptions& options) {
    enqueueChange([options](State& state, const std::stop_token& stopToken) {
        state.readOptions = options;
        reparseSource(state, state.reparseState.text, stopToken);
    });
}

void Document::setLaunchConfiguration(const ReadOptions& options) {
    enqueueChange([options](State& state, const std::stop_token& stopToken) {
        state.readOptions = options;
        applyLaunchConfiguration(state, stopToken);
    });
}

void Document::attachSourceFile(const std::filesystem::path& sourcePath,
                                const ReadOptions& options) {
    enqueueChange([sourcePath, options](State& state, const std::stop_token& stopToken) {
        state.readOptions = options;
        lw::attachSourceToState(state, sourcePath, stopToken);
    });
}

void Document::addBranch(const Exploration& startExploration, const std::string& script,
                         const std::string& name) {
    changeState([=](State& state) { lw::addBranch(state, startExploration, script, name); });
}

void Document::setFastMathFlag(const std::string& flagName, bool isAllowed) {
    if (isAllowed)
        applyScript("allow " + flagName);
    else
        changeState([flagName](State& state) { removeFastMathFlag(state.history, flagName); });
}

void Document::applyScript(const std::string& script) {
    if (!splitSteps(script).empty())
        applyComputedScript([script] { return script; });
}

void Document::applyComputedScript(const std::function<std::string()>& computeScript) {
    changeState([computeScript](State& state) {
        if (const std::string edit = joinStrings(splitSteps(computeScript()), "; "); !edit.empty())
            applyUserEdit(state.history, edit);
    });
}

void Document::rewriteEdit(std::size_t nodeIndex, const std::string& script) {
    changeHistory([nodeIndex, edit = joinStrings(splitSteps(script), "; ")](History& history) {
        const History::Node& parent = history.getNodes()[history.getNodes()[nodeIndex].parent];
        history.replaceEditWithSequence(nodeIndex,
                                        convertScriptToEdits(edit, parent.exploration->variant,
                                                             joinLaterEdits(history, nodeIndex)));
    });
}

void Document::replayEditLines(const std::string& editLines) {
    changeState([editLines](State& state) {
        state.history.setCurrentIndex(0);
        const std::vector<std::string> edits = splitEdits(editLines);
        for (auto edit = edits.begin(); edit != edits.end(); ++edit)
            withErrorContext("Edit " + std::to_string(edit - edits.begin() + 1), [&] {
                // An edit that the history has, such as a saved `schedule` step, stays as it is.
                if (hasChildWithEdit(state.history, *edit))
                    state.history.applyEdit(*edit);
                else
                    applyUserEdit(state.history, *edit,
                                  joinStrings(std::vector(edit + 1, edits.end()), "\n"));
            });
    });
}

void Document::moveToNode(std::size_t nodeIndex) {
    changeHistory([nodeIndex](History& history) { history.setCurrentIndex(nodeIndex); });
}

void Document::undoEdit() {
    changeState([](State& state) {
        state.history.setCurrentIndex(
            state.history.getNodes()[state.history.getCurrentIndex()].parent);
    });
}

void Document::redoEdit() {
    changeState([](State& state) {
        History& history = state.history;
        history.setCurrentIndex(history.getNodes()[history.getCurrentIndex()].redoChild.value_or(
            history.getCurrentIndex()));
    });
}

void Document::renameVariant(std::size_t nodeIndex, const std::string& name) {
    changeHistory([nodeIndex, name](History& history) { history.renameNode(nodeIndex, name); });
}

void Document::setParameter(const std::string& name, long value) {
    changeState([name, value](State& state) {
        setTimingParameter(state, name, value);
        state.parameters = chooseTimingParameters(state);
    });
}

void Document::setParameters(const ParameterOverrides& overrides) {
    changeState([overrides](State& state) {
        state.parameterOverrides = overrides;
        state.parameters = chooseTimingParameters(state);
    });
}

void Document::setInputDirectory(const std::filesystem::path& directory) {
    changeState([directory](State& state) {
        loadInputDirectory(state, directory);
        state.parameters = chooseTimingParameters(state);
    });
}

void Document::cancelChanges() {
    jobQueue_.cancelJob();
    pendingChanges_.clear();
    if (std::exchange(isOpening_, false))
        emit openingStopped();
    emit busyChanged();
}

bool Document::isModified() const {
    return isOpen() &&
           (hasUnsavedResults_ ||
            !std::ranges::includes(savedVariantNames_, collectVariantNames(getHistory())));
}

void Document::markResultsUnsaved() {
    hasUnsavedResults_ = true;
    emit savedStateChanged();
}

void Document::markSaved() {
    hasUnsavedResults_ = false;
    savedVariantNames_ = collectVariantNames(getHistory());
    emit savedStateChanged();
}

void Document::markExported(const Exploration& exploration) {
    for (const std::size_t variantHash : computeVariantHashes(exploration))
        savedVariantNames_.try_emplace(variantHash);
    emit savedStateChanged();
}

void Document::setUnsavedSource(std::optional<std::string> unsavedSource) {
    if (unsavedSource == unsavedSource_)
        return;
    unsavedSource_ = std::move(unsavedSource);
    emit savedStateChanged();
}

void Document::markUnsaved() {
    savedVariantNames_.clear();
    emit savedStateChanged();
}

void Document::changeState(const std::function<void(State&)>& stateChange) {
    enqueueChange([stateChange](State& state, const std::stop_token&) { stateChange(state); });
}

void Document::changeHistory(const std::function<void(History&)>& stateChange) {
    if (isOpen())
        this->changeState(
            [stateChange,
             originalKernel =
                 getHistory().getNodes().front().exploration->variant.kernel](State& state) {
                if (&state.getOriginalKernel() == originalKernel.get())
                    stateChange(state.history);
            });
}

void Document::enqueueChange(StateChange stateChange) {
    if (!isOpen())
        return;
    pendingChanges_.push_back(std::move(stateChange));
    if (pendingChanges_.size() == 1)
        startNextChange();
}

void Document::startNextChange() {
    emit busyChanged();
    if (pendingChanges_.empty())
        return;
    jobQueue_.startJob(
        [this, previousState = state_,
         stateChange = pendingChanges_.front()](const JobQueue::Job& job) {
            const auto state = std::make_shared<State>(*previousState);
            state->changeNotes.clear();
            stateChange(*state, job.getStopToken());
            if (&state->getOriginalKernel() != &previousState->getOriginalKernel() ||
                state->inputFiles != previousState->inputFiles)
                state->hashes = computeSessionHashes(*state);
            job.postResult([this, state] { commitState(state, false); });
        },
        [this](const QString& message) {
            cancelChanges(); // Later changes may depend on the failed one.
            emit failed(message);
        });
}

void Document::commitState(std::shared_ptr<const State> state, bool isNewFile) {
    const std::shared_ptr<const State> previousState = std::exchange(state_, std::move(state));
    if (isNewFile || &previousState->getOriginalKernel() != &state_->getOriginalKernel())
        emit kernelReplaced();
    if (isNewFile)
        emit opened();
    pendingChanges_.pop_front();
    startNextChange();
    emit changed();
    emit savedStateChanged();
    if (!state_->changeNotes.empty())
        emit notesReported(QString::fromStdString(joinStrings(state_->changeNotes, " ")));
}

} // namespace lw
