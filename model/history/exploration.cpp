#include "model/history/exploration.h"

#include "model/steps/step.h"
#include "model/support/text.h"

namespace lw {

Exploration createExploration(const std::shared_ptr<const Program>& program,
                              const std::string& kernelName) {
    return {program, {}, makeBaselineVariant(findEntry(*program, kernelName).kernel)};
}

Exploration withEdit(Exploration exploration, const std::string& script) {
    exploration.variant = applyScript(exploration.variant, script);
    exploration.edits.push_back(script);
    return exploration;
}

std::vector<std::string> getSteps(const Exploration& exploration) {
    return splitSteps(joinStrings(exploration.edits, "\n"));
}

} // namespace lw
