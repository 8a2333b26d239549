#include "app/window/document/document_state.h"

#include "model/formats/common/frontend.h"
#include "model/formats/formats.h"
#include "model/steps/step.h"
#include "model/support/errors.h"
#include "model/support/text.h"

#include <QHash>
#include <QStringList>
#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <utility>

namespace lw {
namespace {

History createKernelHistory(Program program, const std::string& kernelName) {
    return History(std::make_shared<const Program>(std::move(program)), kernelName);
}

/// Keeps the parameter overrides that the kernel still has and whose values it allows.
void revalidateParameters(DocumentState& state) {
    const Kernel& kernel = state.getOriginalKernel();
    std::erase_if(state.parameterOverrides, [&](const auto& entry) {
        return !std::ranges::contains(kernel.parameters, entry.first);
    });
    try {
        state.parameters = chooseTimingParameters(state);
    } catch (const InputError&) {
        state.parameterOverrides.clear();
        state.inputParameters.clear();
        state.parameters = chooseTimingParameters(state);
    }
}

std::size_t countHistorySteps(const History& history) {
    std::size_t count = 0;
    for (const Program::Entry& entry : snapshotProgramWithEdits(history).entries)
        for (const SavedEdit& edit : entry.edits)
            count += splitSteps(edit.script).size();
    return count;
}

/// Leaves `state` unchanged if it throws.
void replaceSource(DocumentState& state, const std::stop_token& stopToken) {
    DocumentState nextState = state;
    DocumentState::ReparseState& reparseState = nextState.reparseState;
    if (!reparseState.completeHistory ||
        reparseState.remainingNodeCount != collectVariantNames(state.history).size())
        reparseState.completeHistory = std::make_shared<const History>(state.history);
    const History& completeHistory = *reparseState.completeHistory;
    auto [history, droppedSteps] =
        replayOnEditedSource(completeHistory, reparseState.text, makeReadOptions(state, stopToken));
    if (const std::size_t lostStepCount =
            countHistorySteps(completeHistory) - countHistorySteps(history);
        lostStepCount > droppedSteps.size())
        droppedSteps.push_back(
            fmt::format("{} in other branches or kernels", lostStepCount - droppedSteps.size()));
    nextState.history = std::move(history);
    reparseState.droppedSteps = std::move(droppedSteps);
    reparseState.remainingNodeCount = collectVariantNames(nextState.history).size();
    reparseState.error.reset();
    if (reparseState.droppedSteps.empty())
        reparseState.completeHistory.reset();
    if (!std::ranges::equal(state.getOriginalKernel().arrays, nextState.getOriginalKernel().arrays,
                            {}, &Array::name, &Array::name))
        refreshInputs(nextState);
    revalidateParameters(nextState);
    state = std::move(nextState);
}

std::size_t hashChildVariant(std::size_t parentHash, const std::string& kernelName,
                             const std::string& script) {
    return qHashMulti(0, parentHash, kernelName, script);
}

} // namespace

DocumentState loadDocumentState(const std::filesystem::path& path, const OpenOptions& openOptions) {
    DocumentState state{openSession(path, openOptions)};
    if (getFormat(state.getProgram()).editing)
        state.reparseState.text = state.getProgram().text;
    state.parameters = withFileContext(path, [&] { return chooseTimingParameters(state); });
    state.hashes = computeSessionHashes(state);
    return state;
}

void switchKernel(DocumentState& state, const std::string& name) {
    if (name == state.getOriginalKernel().name)
        return;
    selectKernel(state, name);
    revalidateParameters(state);
    std::shared_ptr<const History>& completeHistory = state.reparseState.completeHistory;
    if (completeHistory &&
        std::ranges::contains(completeHistory->getCurrentExploration().program->entries, name,
                              [](const Program::Entry& entry) { return entry.kernel->name; }))
        completeHistory = std::make_shared<const History>(
            createKernelHistory(snapshotProgramWithEdits(*completeHistory), name));
}

void reparseSource(DocumentState& state, std::string text, const std::stop_token& stopToken) {
    state.reparseState.text = std::move(text);
    try {
        replaceSource(state, stopToken);
    } catch (const DiagnosticError& error) {
        state.reparseState.error = error.getDiagnostic();
        state.reparseState.isHeaderMissing = dynamic_cast<const MissingHeader*>(&error) != nullptr;
    }
}

void attachSourceToState(DocumentState& state, const std::filesystem::path& sourcePath,
                         const std::stop_token& stopToken) {
    attachSourceFile(state, sourcePath, stopToken);
    revalidateParameters(state);
}

void renameSource(DocumentState& state, const std::filesystem::path& path,
                  const std::stop_token& stopToken) {
    const auto renamedProgram =
        readProgram(state.getProgram().text, path, makeReadOptions(state, stopToken));
    Program program =
        snapshotProgramWithEdits(replayHistory(state.history, *renamedProgram).history);
    program.path = path;
    state.history = createKernelHistory(std::move(program), state.getOriginalKernel().name);
    state.reparseState.completeHistory.reset();
}

void applyLaunchConfiguration(DocumentState& state, const std::stop_token& stopToken) {
    const Program& oldProgram = *state.history.getCurrentExploration().program;
    Program program =
        *readProgram(oldProgram.text, oldProgram.path.parent_path() / oldProgram.sourceName,
                     makeReadOptions(state, stopToken));
    const auto [history, droppedSteps] = replayHistory(state.history, std::move(program));
    if (countHistorySteps(history) < countHistorySteps(state.history))
        throw InputError("Some steps in the history do not apply to that launch, so it is not "
                         "changed. Open the file again to start afresh. " +
                         joinStrings(droppedSteps, ". "));
    state.history = history;
    state.parameterOverrides = state.readOptions.launchConfig.argumentValues;
    refreshInputs(state);
    revalidateParameters(state);
}

void addBranch(DocumentState& state, const Exploration& startExploration, const std::string& script,
               const std::string& name) {
    const std::string shownKernelName = state.getOriginalKernel().name;
    const std::string& branchKernelName = startExploration.variant.kernel->name;
    History history =
        branchKernelName == shownKernelName
            ? state.history
            : createKernelHistory(snapshotProgramWithEdits(state.history), branchKernelName);
    const std::size_t previousNode = history.getCurrentIndex();
    history.setCurrentIndex(0);
    for (const std::string& edit : startExploration.edits)
        history.applyEdit(edit);
    const bool movesToBranch = history.getCurrentIndex() == previousNode;
    history.applyEdit(script);
    std::string uniqueName = name;
    for (int suffixNumber = 2;
         std::ranges::contains(history.getNodes(), uniqueName, &History::Node::name);)
        uniqueName = fmt::format("{} {}", name, suffixNumber++);
    if (history.getNodes()[history.getCurrentIndex()].name.empty())
        history.renameNode(history.getCurrentIndex(), uniqueName);
    if (!movesToBranch)
        history.setCurrentIndex(previousNode);
    state.history = branchKernelName == shownKernelName
                        ? history
                        : createKernelHistory(snapshotProgramWithEdits(history), shownKernelName);
}

void removeFastMathFlag(History& history, const std::string& flagName) {
    for (const std::size_t node :
         history.getPathFromRoot(history.getCurrentIndex()) | std::views::drop(1)) {
        std::vector<Step> steps = parseScript(history.getNodes()[node].exploration->edits.back());
        for (auto step = steps.begin(); step != steps.end(); ++step) {
            if (step->verb != "allow" || std::erase(step->arguments, StepArgument(flagName)) == 0)
                continue;
            if (step->arguments.empty())
                steps.erase(step);
            history.replaceEdit(node, formatScript(steps));
            return;
        }
    }
}

std::map<std::size_t, std::string> collectVariantNames(const History& history) {
    std::map<std::size_t, std::string> names{{0, ""}};
    const std::string& shownKernelName = history.getCurrentExploration().variant.kernel->name;
    for (const Program::Entry& entry : history.getCurrentExploration().program->entries) {
        const std::string& kernelName = entry.kernel->name;
        std::vector<std::size_t> hashes{0};
        const auto addVariant = [&](std::size_t parentIndex, const std::string& script,
                                    const std::string& name) {
            hashes.push_back(hashChildVariant(hashes[parentIndex], kernelName, script));
            names[hashes.back()] += name;
        };
        if (kernelName == shownKernelName)
            for (const History::Node& node : history.getNodes() | std::views::drop(1))
                addVariant(node.parent, node.exploration->edits.back(), node.name);
        else
            for (const SavedEdit& edit : entry.edits)
                addVariant(edit.parent, edit.script, edit.name);
    }
    return names;
}

std::vector<std::size_t> computeVariantHashes(const Exploration& exploration) {
    std::vector<std::size_t> hashes{0};
    for (const std::string& edit : exploration.edits)
        hashes.push_back(hashChildVariant(hashes.back(), exploration.variant.kernel->name, edit));
    return hashes;
}

} // namespace lw
