#pragma once

#include "model/support/json_input.h"

namespace lw {

/// Throws InputError if `value` contains a floating-point number, which no front end's output does.
/// The JSON library would convert 1e300 to an integer on request, with undefined behaviour.
inline void requireIntegerNumbers(const Json& value) {
    if (value.is_number_float())
        throw InputError("expected an integer, found " + value.dump());
    if (value.is_structured())
        for (const Json& element : value)
            requireIntegerNumbers(element);
}

} // namespace lw
