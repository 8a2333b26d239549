// Everything that the program knows about one kind of step. Each definition is in the file that
// implements the step, and step_table.h lists them.
#pragma once

#include "model/steps/references.h"
#include "model/steps/step_parameters.h"

#include <functional>

namespace lw {

/// The checked arguments of a step. `parameterIndex` is an index into the step's parameters.
class BoundArguments {
public:
    /// Throws InputError if `arguments` do not match `signature`.
    BoundArguments(const StepSignature& signature, const StepArgumentList& arguments)
        : arguments_(bindArguments(signature, arguments)) {}

    bool hasArgument(std::size_t parameterIndex) const {
        return !arguments_[parameterIndex].empty();
    }

    bool isString(std::size_t parameterIndex) const {
        return std::holds_alternative<std::string>(arguments_[parameterIndex].at(0));
    }

    const std::string& getString(std::size_t parameterIndex) const {
        return std::get<std::string>(arguments_[parameterIndex].at(0));
    }
    long getInteger(std::size_t parameterIndex) const {
        return std::get<long>(arguments_[parameterIndex].at(0));
    }
    std::optional<long> findInteger(std::size_t parameterIndex) const {
        return hasArgument(parameterIndex) ? std::optional(getInteger(parameterIndex))
                                           : std::nullopt;
    }

    /// Returns all arguments of a repeated parameter.
    template <class Value>
    std::vector<Value> getValues(std::size_t parameterIndex) const {
        std::vector<Value> values;
        for (const StepArgument& argument : arguments_[parameterIndex])
            values.push_back(std::get<Value>(argument));
        return values;
    }

private:
    std::vector<StepArgumentList> arguments_;
};

/// A loop, and the scheduled statement inside it through which a step refers to it.
struct SelectedLoop {
    const Variant& variant;
    ScheduleNode loop;
    std::size_t scheduledStatement;

    /// Returns the number of loops around `scheduledStatement`.
    std::size_t getLoopCount() const {
        return variant.schedule.scheduledStatements[scheduledStatement].loopDimensions.size();
    }
    std::string formatReference(std::size_t depth) const {
        return formatLoopReference(variant, scheduledStatement, depth);
    }
    std::string formatReference() const { return formatReference(loop.depth); }
};

/// The loop or statement that the user has selected, if any.
struct StepSelection {
    const Variant& variant;
    std::optional<ScheduleNode> node;
    std::size_t scheduledStatement = 0; ///< The one inside `node` through which it was selected.

    std::optional<SelectedLoop> findLoop() const;
};

/// Nullopt if the step does not apply to the selection.
using SuggestedArguments = std::optional<StepArgumentList>;
using ArgumentSuggester = std::function<SuggestedArguments(const StepSelection&)>;

/// Returns a suggester that calls `suggestForLoop` if a loop is selected.
ArgumentSuggester
makeLoopSuggester(std::function<SuggestedArguments(const SelectedLoop&)> suggestForLoop);

/// Returns a suggester of the selected loop, followed by `trailingArguments`.
ArgumentSuggester makeDefaultSuggester(StepArgumentList trailingArguments = {});

/// The sections of the Transform menu, in order.
enum class StepMenuGroup : std::uint8_t {
    Structure,
    Tiling,
    IndexTransforms, ///< A submenu of the section before it.
    Annotations,
    Advanced,
    FastMath,
};

struct FastMathOption {
    std::string keyword;
    bool FastMathFlags::* flag = nullptr;
};

struct StepMenuEntry {
    std::string title; ///< If it ends in "…", a dialog lets the user edit the suggested step.
    std::string shortcut;
    ArgumentSuggester suggestArguments; ///< Call it within a budget.
    std::string help; ///< Overrides the help of the definition, unless it is empty.
    /// If set, the entry is a check box that shows and toggles this option.
    std::optional<FastMathOption> toggledOption;
};

/// Returns a uniformly distributed index that is less than `count`.
using RandomIndexSource = std::function<std::size_t(std::size_t count)>;

/// Generates arguments that match the step's parameters, for a randomly selected loop. The step
/// must apply for some kernels, but need not be legal.
using ArgumentGenerator =
    std::function<StepArgumentList(const SelectedLoop&, const RandomIndexSource&)>;

template <class Element>
Element pickRandomElement(const std::vector<Element>& elements, const RandomIndexSource& random) {
    return elements.at(random(elements.size()));
}

/// Returns a reference to one of the loops around the statement of `selectedLoop`.
std::string pickRandomLoop(const SelectedLoop& selectedLoop, const RandomIndexSource& random);

/// Returns a reference to any loop or statement of `variant`.
std::string pickRandomNode(const Variant& variant, const RandomIndexSource& random);

/// Returns the label of an array that the statement of `selectedLoop` accesses, or of any array if
/// it has no accesses.
std::string pickRandomArray(const SelectedLoop& selectedLoop, const RandomIndexSource& random);

/// Returns a generator of the selected loop, followed by one of `secondArguments` if there are any.
ArgumentGenerator makeDefaultGenerator(StepArgumentList secondArguments = {});

/// Returns expressions of the parameters and of the loops around `selectedLoop`.
StepArgumentList listExampleExpressions(const SelectedLoop& selectedLoop);

/// Generates the selected loop and a random loop around the same statement.
StepArgumentList generateLoopPair(const SelectedLoop& selectedLoop,
                                  const RandomIndexSource& random);

/// A test checks that docs/steps.md shows `source`, and the C that `script` turns it into.
struct StepExample {
    /// C loops. They may use `long n`, the n by n matrices `A` and `B`, and the vectors
    /// `a`, `b` and `c`.
    std::string source;
    std::string script;
};

struct StepDefinition {
    StepSignature signature;
    std::string help;
    /// Throws InputError if the step does not apply. Called within a budget.
    Variant (*apply)(Variant, const BoundArguments&) = nullptr;
    /// The error message if `apply` returns its input.
    std::string unchangedMessage = "the schedule is unchanged";
    /// In a kernel with OpenMP directives, which may already specify the step's effect, returning
    /// the input is no error.
    bool mayRepeatOpenMpDirective = false;
    bool replacesSchedule = false; ///< The result does not depend on the previous schedule.
    bool changesResults = false;   ///< Even a legal variant may then compute different values.
    StepMenuGroup menuGroup = StepMenuGroup::Structure;
    std::vector<StepMenuEntry> menuEntries;
    ArgumentGenerator generateArguments;
    StepExample example;
};

/// In the order of step_table.h.
const std::vector<StepDefinition>& getStepDefinitions();

/// Throws InputError, listing the verbs, if `verb` is unknown.
const StepDefinition& getStepDefinition(std::string_view verb);

/// Returns a step of `definition` for a random loop, or nullopt if `variant` has no loop.
std::optional<Step> generateStep(const StepDefinition& definition, const Variant& variant,
                                 const RandomIndexSource& random);

} // namespace lw
