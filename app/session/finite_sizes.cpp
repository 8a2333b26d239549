#include "app/session/finite_sizes.h"

#include "model/support/errors.h"

#include <algorithm>

namespace lw {
namespace {

/// Returns `targetValues`, with the default for each parameter whose target the context rules out.
ParameterValues chooseAllowedSizes(const Kernel& kernel, const ParameterValues& targetValues) {
    ParameterOverrides overrides;
    ParameterValues values = chooseParameters(kernel, overrides, SizePurpose::Display);
    for (std::size_t index = 0; index < targetValues.size(); ++index)
        try {
            overrides[kernel.parameters[index]] = targetValues[index];
            values = chooseParameters(kernel, overrides, SizePurpose::Display);
        } catch (const InputError&) {
            overrides.erase(kernel.parameters[index]);
        }
    return values;
}

} // namespace

std::optional<ParameterValues>
findFiniteSizes(const Kernel& kernel, const ParameterValues& values,
                const std::function<bool(const ParameterValues&)>& hasFiniteOutputs) {
    std::set<ParameterValues> triedValues{values};
    std::optional<ParameterValues> finiteValues;
    const auto trySizes = [&](const ParameterValues& targetValues) {
        const ParameterValues allowedValues = chooseAllowedSizes(kernel, targetValues);
        if (triedValues.insert(allowedValues).second && hasFiniteOutputs(allowedValues))
            finiteValues = allowedValues;
    };
    for (const long limit : {100'000L, 3000L, 1000L, 300L, 100L, 30L, 10L, 3L}) {
        ParameterValues cappedValues = values;
        for (long& value : cappedValues)
            value = std::min(value, limit);
        if (!finiteValues)
            trySizes(cappedValues);
    }
    for (std::size_t index = 0; finiteValues && index < values.size(); ++index) {
        ParameterValues restoredValues = *finiteValues;
        restoredValues[index] = values[index];
        trySizes(restoredValues);
    }
    return finiteValues;
}

} // namespace lw
