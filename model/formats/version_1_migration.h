// Upgrades the front end's output in a .loopwright file of version 1 or 2.
#pragma once

#include "model/support/json_input.h"

namespace lw {

/// Replaces each enumerator's ordinal by its name. Malformed parts are left for the readers to
/// reject.
Json replaceEnumOrdinals(Json frontendOutput);

} // namespace lw
