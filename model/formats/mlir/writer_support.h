// What the writers of a standalone function and of a new function body share.
#pragma once

#include "model/formats/mlir/function_builder.h"
#include "model/history/exploration.h"

namespace lw {

/// The routine's arguments by name. A parameter that the loops do not use is not among them.
class RoutineArguments {
public:
    RoutineArguments(const Routine& routine, const Kernel& kernel);

    std::map<std::string, std::size_t> parameters;
    std::map<std::string, std::size_t> arrays;
};

/// Lists the steps, and says if bodies are synthetic.
void addHeaderComments(FunctionBuilder& builder, const Exploration& exploration);

bool isAccessed(const Kernel& kernel, std::size_t array);

} // namespace lw
