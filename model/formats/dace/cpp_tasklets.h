// Translates C++ tasklets to Python if they stay within the C++ that DaCe generates from Python.
#pragma once

#include "model/formats/common/json_names.h"

#include <functional>
#include <optional>

namespace lw::dace {

/// Returns one line per statement, or nullopt unless every statement assigns an arithmetic
/// expression over known names to one of `outputs`.
std::optional<std::string>
translateCppToPython(const std::string& code, const NameSet& outputs,
                     const std::function<bool(const std::string&)>& isKnownName);

} // namespace lw::dace
