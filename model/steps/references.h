// Resolves the references to loops, statements and arrays in a step's arguments. Each function
// throws InputError unless its reference has exactly one match.
#pragma once

#include "model/kernel/kernel.h"

namespace lw {

/// Nested loops, given by their depths around one scheduled statement, in argument order.
struct LoopChain {
    std::size_t scheduledStatement = 0;
    std::vector<std::size_t> depths;
};

/// `reference` is a loop name, such as "k", or is qualified by a statement, such as "S1.k".
ScheduleNode resolveLoop(const Variant& variant, const std::string& reference);

LoopChain resolveLoopChain(const Variant& variant, const std::vector<std::string>& references);

/// Returns the loop or statement that `reference` names.
ScheduleNode resolveNode(const Variant& variant, const std::string& reference);

/// Returns the scheduled statements that qualify `loopReference`: those of S1 for "S1.k", and none
/// for "k".
std::vector<std::size_t> resolveQualifier(const Variant& variant, const std::string& loopReference);

/// Returns the scheduled statement in `loop` through which `loopReference` names it, or else the
/// first.
std::size_t resolveReferenceStatement(const Variant& variant, const std::string& loopReference,
                                      ScheduleNode loop);

/// Returns the index of the array whose label or name is `name`.
std::size_t findArray(const Kernel& kernel, const std::string& name);

} // namespace lw
