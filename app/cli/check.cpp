#include "app/cli/invocation.h"
#include "app/session/verdict.h"
#include "model/support/text.h"

#include <fmt/core.h>

namespace lw {
namespace {

Reply buildVerdictReply(const Invocation& invocation, const Verdict& verdict) {
    const Kernel& kernel = invocation.getKernel();
    const History& history = invocation.session.history;
    Reply reply{ExitStatus::Success,
                std::string(toString(verdict.legality)) + '\n',
                {{"verdict", toString(verdict.legality)},
                 {"violations", Json::array()},
                 {"repairs", Json::array()},
                 {"steps", getSteps(history.getCurrentExploration())}}};
    const std::vector<std::string> problems = listProblems(kernel, verdict);
    for (const std::string& problem : problems)
        reply.text += fmt::format("  {}\n", problem);
    for (std::size_t index = 0; const ViolatedDependence& violation : verdict.violations)
        reply.json["violations"].push_back(
            {{"source", kernel.statements[violation.source.statement].name},
             {"target", kernel.statements[violation.target.statement].name},
             {"array", kernel.arrays[violation.array].name},
             {"kind", toString(violation.kind)},
             {"source_iteration", violation.source.iteration},
             {"target_iteration", violation.target.iteration},
             {"cell", violation.element},
             {"parameters", violation.parameters},
             {"message", problems[index++]}});
    if (!verdict.unknownReason.empty())
        reply.json["reason"] = verdict.unknownReason;
    if (verdict.legality != Legality::Legal)
        reply.status =
            verdict.legality == Legality::Unknown ? ExitStatus::Undecided : ExitStatus::CheckFailed;
    if (const std::optional<BreakingStep> step = findBreakingStep(history, verdict)) {
        reply.json["breaking_step"] = {{"step", step->text}, {"number", step->number}};
        reply.text += describeBreakingStep(*step) + '\n';
    }
    for (const ProposedRepair& repair : proposeRepairs(history, verdict)) {
        reply.json["repairs"].push_back({{"steps", repair.steps}, {"before", repair.illegalEdit}});
        reply.text +=
            fmt::format("Repair, before {}: {}\n", quoteExcerpt(repair.illegalEdit), repair.steps);
    }
    return reply;
}

} // namespace

Reply checkSchedule(const Invocation& invocation) {
    return buildVerdictReply(invocation, checkLegality(invocation.getVariant()));
}

Reply runCheckCommand(const Invocation& invocation) {
    return checkSchedule(invocation);
}

} // namespace lw
