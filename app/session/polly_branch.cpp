#include "app/session/polly_branch.h"

#include "app/session/tools.h"

namespace lw {

PollySteps addPollyBranch(Session& session, const std::stop_token& stopToken) {
    History history = session.history;
    const Kernel& originalKernel = session.getOriginalKernel();
    for (const std::size_t node : history.getPathFromRoot(history.getCurrentIndex())) {
        const Variant& variant = history.getNodes()[node].exploration->variant;
        if (variant.schedule != originalKernel.originalSchedule || !variant.unknownReason.empty() ||
            variant.kernel->arrays.size() != originalKernel.arrays.size())
            break;
        history.setCurrentIndex(node);
    }
    PollySteps polly =
        runPollyOptimizer(history.getCurrentExploration().variant, runTool, stopToken);
    for (const std::string& step : polly.steps)
        history.applyEdit(step);
    if (!polly.steps.empty() && history.getNodes()[history.getCurrentIndex()].name.empty())
        history.renameNode(history.getCurrentIndex(), pollyVariantName);
    session.history = std::move(history);
    return polly;
}

} // namespace lw
