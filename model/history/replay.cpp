#include "model/history/replay.h"

#include "model/steps/step.h"
#include "model/support/errors.h"
#include "model/support/text.h"

#include <algorithm>

namespace lw {
namespace {

/// Fills `entry` with the edits of `oldEntry` that still apply. Returns the steps dropped on the
/// path to its current node.
std::vector<std::string> replayEdits(const Program::Entry& oldEntry, Program::Entry& entry) {
    struct ReplayState {
        std::size_t node = 0;
        Variant variant;
        std::vector<std::string> droppedSteps;
    };
    std::vector<ReplayState> states{{0, makeBaselineVariant(entry.kernel)}};
    for (const SavedEdit& edit : oldEntry.edits) {
        ReplayState state = states[edit.parent];
        std::vector<std::string> appliedSteps;
        for (const std::string& step : splitSteps(edit.script))
            try {
                state.variant = applyScript(state.variant, step);
                appliedSteps.push_back(step);
            } catch (const InputError& error) {
                state.droppedSteps.emplace_back(error.what());
            }
        if (!appliedSteps.empty()) {
            entry.edits.push_back(
                {state.node, joinStrings(appliedSteps, "; "), edit.name, edit.unknownReason});
            state.node = entry.edits.size();
        }
        states.push_back(std::move(state));
    }
    entry.currentEdit = states[oldEntry.currentEdit].node;
    return states[oldEntry.currentEdit].droppedSteps;
}

} // namespace

ReplayResult replayHistory(const History& history, Program program) {
    const Program oldProgram = snapshotProgramWithEdits(history);
    const auto getKernelName = [](const Program::Entry& entry) { return entry.kernel->name; };
    program.path = oldProgram.path;
    std::string selectedKernelName;
    std::vector<std::string> droppedSteps;
    for (const Program::Entry& oldEntry : oldProgram.entries) {
        const std::string& name = oldEntry.kernel->name;
        const auto entry = std::ranges::find(program.entries, name, getKernelName);
        const bool isSelected = name == history.getCurrentExploration().variant.kernel->name;
        if (entry != program.entries.end()) {
            std::vector<std::string> entryDroppedSteps = replayEdits(oldEntry, *entry);
            if (isSelected)
                std::tie(selectedKernelName, droppedSteps) =
                    std::pair(name, std::move(entryDroppedSteps));
        } else if (isSelected) { // Its function may only have been renamed.
            Program::Entry& firstEntry = program.entries.front();
            if (!std::ranges::contains(oldProgram.entries, firstEntry.kernel->name, getKernelName))
                droppedSteps = replayEdits(oldEntry, firstEntry);
            else
                droppedSteps = getSteps(history.getCurrentExploration());
        }
    }
    return ReplayResult{
        History(std::make_shared<const Program>(std::move(program)), selectedKernelName),
        std::move(droppedSteps)};
}

} // namespace lw
