// A step is one transformation of a variant: a verb and its arguments. Its text, such as
// "tile i=32 j=32", is the form that users type and that files save. step_table.h lists the verbs.
#pragma once

#include "model/kernel/kernel.h"

#include <variant>

namespace lw {

/// The argument LOOP=SIZE.
struct LoopSize {
    std::string loop;
    long size = 0;
    bool operator==(const LoopSize&) const = default;
};

/// A string is a keyword, a reference to a loop, statement or array, or text in C or isl syntax.
using StepArgument = std::variant<std::string, long, LoopSize>;
using StepArgumentList = std::vector<StepArgument>;

/// parseStep and applyStep check `arguments` against the parameters of the verb's definition.
struct Step {
    std::string verb;
    StepArgumentList arguments;
    bool operator==(const Step&) const = default;
};

/// Returns the text of each step of `script`. Semicolons and newlines outside braces separate
/// steps, and `#` starts a comment.
std::vector<std::string> splitSteps(std::string_view script);

/// Like splitSteps, but the steps of one line stay together.
std::vector<std::string> splitEdits(std::string_view script);

/// Throws InputError, naming the step, for an unknown verb or invalid arguments. References to
/// loops, statements and arrays are resolved only when the step is applied.
Step parseStep(std::string_view text);
std::vector<Step> parseScript(std::string_view script);

/// Returns the text that parseStep maps to `step`.
std::string formatStep(const Step& step);
std::vector<std::string> formatSteps(const std::vector<Step>& steps);

/// Returns the text of `steps` on one line.
std::string formatScript(const std::vector<Step>& steps);

/// Throws InputError, naming the step, if it does not apply. The result may be illegal.
Variant applyStep(const Variant& variant, const Step& step);
Variant applyStep(const Variant& variant, const std::string& text);

Variant applySteps(Variant variant, const std::vector<Step>& steps);
Variant applyScript(Variant variant, std::string_view script);

/// Returns the text by which a step refers to the loop or statement `node`.
std::string formatNodeReference(const Variant& variant, ScheduleNode node);

/// Returns the text by which a step refers to `loop`: through a statement inside it, such as
/// "S1.k".
std::string formatLoopReference(const Variant& variant, ScheduleNode loop);

/// Refers to the loop at `depth` through `scheduledStatement`.
std::string formatLoopReference(const Variant& variant, std::size_t scheduledStatement,
                                std::size_t depth);

/// Returns the statement's label, with "@2" for the second part of a split statement.
std::string formatStatementReference(const Variant& variant, std::size_t scheduledStatement);

} // namespace lw
