#include "model/formats/mlir/writer_support.h"

#include "model/analysis/synthetic_bodies.h"

#include <algorithm>

namespace lw {

RoutineArguments::RoutineArguments(const Routine& routine, const Kernel& kernel) {
    for (std::size_t index = 0; const Variable& variable : routine.variables) {
        const bool isParameter = variable.sizes.empty() && variable.type == ScalarType::Int64 &&
                                 std::ranges::contains(kernel.parameters, variable.name);
        if (variable.isArgument)
            (isParameter ? parameters : arrays)[variable.name] = index;
        ++index;
    }
}

void addHeaderComments(FunctionBuilder& builder, const Exploration& exploration) {
    const std::vector<std::string> steps = getSteps(exploration);
    builder.addHeaderComment(steps.empty() ? "Scheduled with Loopwright."
                                           : "Scheduled with Loopwright:");
    for (const std::string& step : steps)
        builder.addHeaderComment("  " + step);
    if (usesSyntheticBodies(*exploration.variant.kernel))
        builder.addHeaderComment(
            "Some statements have synthetic bodies: the accesses are real, the results are not.");
}

bool isAccessed(const Kernel& kernel, std::size_t array) {
    return std::ranges::any_of(kernel.statements, [&](const Statement& statement) {
        return accessesArray(statement, array);
    });
}

} // namespace lw
