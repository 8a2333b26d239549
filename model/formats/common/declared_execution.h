// How a graph says that it runs: which loops use threads, and which library nodes call BLAS.
#pragma once

#include "model/lifting/lift.h"

#include <nlohmann/json_fwd.hpp>

namespace lw {

struct LibraryNodeExecution {
    bool usesThreads = false;
    std::string blasRoutine; ///< As in Statement.
    std::string note;        ///< For the user, if the file leaves the implementation open.
};

/// Returns the default value for a `node` that is not a library node.
using LibraryNodeClassifier = LibraryNodeExecution (*)(const nlohmann::ordered_json& node);

/// Sets Statement::isIteratorParallel and Statement::blasRoutine, and gives the original schedule
/// the declared threads. The kernel's source locations must be JSON pointers into `document`.
void applyDeclaredExecution(LiftResult& liftResult, const nlohmann::ordered_json& document,
                            LibraryNodeClassifier classifyLibraryNode);

} // namespace lw
