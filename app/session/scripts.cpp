#include "app/session/scripts.h"

#include "app/session/tools.h"
#include "model/formats/registry.h"
#include "model/history/imported_steps.h"
#include "model/steps/step.h"

namespace lw {

std::vector<const ScheduleSyntax*> listScheduleSyntaxes() {
    std::vector<const ScheduleSyntax*> syntaxes;
    for (const Format* format : listFormats())
        if (const std::optional<ScheduleSyntax>& syntax = format->scheduleSyntax)
            syntaxes.push_back(&*syntax);
    return syntaxes;
}

std::string translateScript(std::string script, const Kernel& kernel) {
    for (const ScheduleSyntax* syntax : listScheduleSyntaxes())
        script = syntax->translateScript(script, kernel, runTool);
    return script;
}

std::vector<std::string> convertScriptToEdits(const std::string& script, const Variant& start,
                                              const std::string& laterScript) {
    const std::string translatedScript = translateScript(script, *start.kernel);
    const std::vector<std::string> steps = splitSteps(translatedScript);
    std::vector<std::string> expandedSteps = expandScheduleSteps(start, steps, laterScript);
    if (expandedSteps == steps && !steps.empty())
        return {translatedScript};
    return expandedSteps;
}

} // namespace lw
