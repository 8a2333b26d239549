// Scripts of steps, in which a schedule may have the notation of any format.
#pragma once

#include "model/formats/common/format.h"

namespace lw {

std::vector<const ScheduleSyntax*> listScheduleSyntaxes();

/// Returns `script` with each schedule in isl's notation. May run a front end. Throws InputError.
std::string translateScript(std::string script, const Kernel& kernel);

/// Returns the history's edits for a `script` that the user applies to `start`, before
/// `laterScript`. That is one edit, or one for each step if `schedule` or `autoschedule` could be
/// replaced by ordinary steps. Throws InputError.
std::vector<std::string> convertScriptToEdits(const std::string& script, const Variant& start,
                                              const std::string& laterScript = {});

} // namespace lw
