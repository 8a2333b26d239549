#pragma once

#include "codegen/protocol/protocol.h"

#include <memory>

class QTemporaryDir;

namespace lw {

/// Temporary files for the floating-point outputs of the latest request.
class SavedOutputs {
public:
    /// Assigns a file to each floating-point output of `request` that has none. Consecutive equal
    /// requests get the same files, so that a cached run need not be repeated.
    void assignOutputFiles(RunRequest& request);

private:
    std::string requestKey_;
    std::shared_ptr<QTemporaryDir> directory_;
};

} // namespace lw
