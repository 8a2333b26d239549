#pragma once

#include "model/history/program.h"

namespace lw {

/// One kernel of a program, after a sequence of edits. An edit is a script, because one user action
/// may need several steps.
struct Exploration {
    std::shared_ptr<const Program> program;
    std::vector<std::string> edits;
    Variant variant;
};

/// Returns the unedited kernel `kernelName`, or the first kernel if that is empty. Throws
/// InputError.
Exploration createExploration(const std::shared_ptr<const Program>& program,
                              const std::string& kernelName = {});

/// Throws InputError if a step does not apply.
Exploration withEdit(Exploration exploration, const std::string& script);

/// Returns the individual steps of all edits.
std::vector<std::string> getSteps(const Exploration& exploration);

} // namespace lw
