#include "model/reports/step_description.h"

#include "model/steps/step_definition.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>

namespace lw {
namespace {

/// In `sentence`, {0} to {2} are the step's arguments, {all} lists them, and {sizes} lists those of
/// a tile. In `clause`, {} lists the first `subjectCount` arguments of all steps with that clause.
struct StepWording {
    std::string_view verb;
    std::string_view clause;
    std::size_t subjectCount;
    std::string_view sentence;
    std::string_view optionalArgument; ///< Stands for the argument that the step may omit.
};

constexpr std::size_t allArguments = 99;

constexpr auto stepWordings = std::to_array<StepWording>({
    {"reorder", "reorders the loops", 0, "Nests the loops in the order {all}, outermost first."},
    {"move", "moves {}", 1, "Runs {0} {1} {2}."},
    {"distribute", "distributes {}", 1, "Gives each part of the body of {0} a loop of its own."},
    {"separate", "distributes {}", 1,
     "Distributes {0} into as many loops as its dependences allow."},
    {"fuse", "fuses {}", 2, "Merges {0} and {1} into one loop.", "the loop after it"},
    {"sink", "sinks {}", 1, "Moves {0} into {1}, as an extra iteration of it."},
    {"tile", "tiles {}", allArguments, "Runs {all} in tiles of {sizes} iterations."},
    {"stripmine", "strip-mines {}", 1, "Runs {0} in blocks of {1} iterations."},
    {"shift", "shifts {}", 1, "Adds {1} to the index of {0}."},
    {"skew", "skews {}", 1, "Adds {2} × {1} to the index of {0}.", "1"},
    {"reverse", "reverses {}", 1, "Runs {0} from its last iteration to its first."},
    {"scale", "scales {}", 1, "Multiplies the index of {0} by {1}."},
    {"wavefront", "runs wavefronts of {} in parallel", allArguments,
     "Runs {all} by diagonals, and each diagonal on all threads."},
    {"split", "splits {}", 1, "Splits {0} into two loops, at {1}."},
    {"peel", "peels {}", 1, "Gives the iterations at one end of {0} a loop of their own."},
    {"parallel", "runs {} in parallel", 1, "Divides the iterations of {0} among the threads."},
    {"vectorize", "vectorizes {}", 1, "Runs {1} iterations of {0} at once, in SIMD lanes.",
     "several"},
    {"unroll", "unrolls {}", 1, "Repeats the body of {0} {1} times in each iteration."},
    {"jam", "unrolls and jams {}", 1,
     "Interleaves {1} iterations of {0} in the innermost loop, where they share registers."},
    {"pack", "packs {}", 1,
     "Copies the part of {0} that one iteration of {1} uses into a contiguous buffer."},
    {"serial", "resets {}", 1, "Runs {0} as a plain sequential loop again."},
    {"expand", "expands {}", 1, "Gives each iteration of {1} its own {0}, in an array."},
    {"privatize", "privatizes {}", 1, "Gives each iteration of {1} its own {0}."},
    {"autoschedule", "lets isl schedule the loops", 0,
     "Lets isl's scheduler choose the order and the fusion of the loops."},
    {"schedule", "replaces the schedule", 0, "Replaces the whole schedule with these relations."},
    {"body", "defines the body of {}", 1, "Says what {0} computes."},
    {"allow", "allows {}", allArguments, "Allows {all}, which may change the results' last bits."},
});

/// The forms of steps that have optional arguments with another meaning, by their argument count.
constexpr auto longFormWordings = std::to_array<std::pair<std::size_t, StepWording>>({
    {3, StepWording{"distribute", "distributes {}", 1, "Cuts {0} into two loops, before {2}."}},
    {3, StepWording{"sink", "sinks {}", 1, "Moves {0} into {1}, at the index {2}."}},
    {2, StepWording{"schedule", "replaces a part of the schedule", 0,
                    "Replaces the schedule of the statements that these relations name."}},
});

const StepWording* findStepWording(const Step& step) {
    for (const auto& [argumentCount, wording] : longFormWordings)
        if (wording.verb == step.verb && argumentCount == step.arguments.size())
            return &wording;
    const auto* const it = std::ranges::find(stepWordings, step.verb, &StepWording::verb);
    return it == stepWordings.end() ? nullptr : it;
}

/// A loop is named without the statement that qualifies it.
std::string describeStepArgument(const Step& step, const StepArgument& argument) {
    if (const auto* value = std::get_if<long>(&argument))
        return std::to_string(*value);
    const auto* loopSize = std::get_if<LoopSize>(&argument);
    const std::string& text =
        loopSize != nullptr ? loopSize->loop : std::get<std::string>(argument);
    if (step.verb == "allow")
        return text == "reassociate" ? "reordered floating-point reductions"
                                     : "vector math functions";
    return text.substr(text.rfind('.') + 1);
}

} // namespace

std::string formatEnumeration(std::vector<std::string> items) {
    if (items.size() < 2)
        return joinStrings(items, "");
    const std::string lastItem = std::move(items.back());
    items.pop_back();
    return joinStrings(items, ", ") + " and " + lastItem;
}

std::string describeStepEffect(const Step& step) {
    const StepWording* const wording = findStepWording(step);
    if (wording == nullptr)
        return getStepDefinition(step.verb).help;
    std::vector<std::string> arguments;
    std::vector<long> sizes;
    for (const StepArgument& argument : step.arguments) {
        arguments.push_back(describeStepArgument(step, argument));
        if (const auto* loopSize = std::get_if<LoopSize>(&argument))
            sizes.push_back(loopSize->size);
    }
    const std::string allText =
        step.verb == "reorder" ? joinStrings(arguments, ", ") : formatEnumeration(arguments);
    arguments.resize(3, std::string(wording->optionalArgument));
    return fmt::format(fmt::runtime(wording->sentence), arguments[0], arguments[1], arguments[2],
                       fmt::arg("all", allText), fmt::arg("sizes", joinStrings(sizes, " × ")));
}

std::string summarizeSteps(const std::vector<Step>& steps) {
    using Clause = std::pair<std::string, std::vector<std::string>>; // Its text and its subjects.
    std::vector<Clause> clauses;
    for (const Step& step : steps) {
        const StepWording* const wording = findStepWording(step);
        const std::string text = wording != nullptr ? std::string(wording->clause)
                                                    : fmt::format("applies {}", step.verb);
        auto clause = std::ranges::find(clauses, text, &Clause::first);
        if (clause == clauses.end())
            clause = clauses.insert(clause, {text, {}});
        for (std::size_t index = 0;
             wording != nullptr && index < wording->subjectCount && index < step.arguments.size();
             ++index)
            if (std::string subject = describeStepArgument(step, step.arguments[index]);
                !std::ranges::contains(clause->second, subject))
                clause->second.push_back(std::move(subject));
    }
    std::string sentence;
    for (std::size_t index = 0; index < clauses.size(); ++index) {
        if (index > 0)
            sentence += index + 1 == clauses.size() ? ", and " : ", ";
        sentence += fmt::format(fmt::runtime(clauses[index].first),
                                formatEnumeration(clauses[index].second));
    }
    if (sentence.empty())
        return sentence;
    sentence.front() = static_cast<char>(std::toupper(sentence.front()));
    return sentence + '.';
}

} // namespace lw
