// A reference is built by a front-end process, so it is kept from one measurement to the next.
#pragma once

#include "codegen/measurement/run_options.h"
#include "codegen/measurement/worker_process.h"
#include "model/formats/common/reference.h"

namespace lw {

struct SourceReference {
    std::optional<ReferenceModule> module;
    std::string unavailableReason; ///< Set if the format has source but there is no module.
};

class SourceReferenceCache {
public:
    /// For the kernel of `options.program` that has this name. Throws Cancelled.
    SourceReference getReference(const RunOptions& options, const std::string& kernelName,
                                 const std::stop_token& stopToken);

    /// Makes the reference that was last returned unavailable. False if it had no module.
    bool rejectLastReference(const std::string& reason);

    void clear() { *this = {}; }

private:
    std::shared_ptr<const Program> program_;
    std::string kernelName_;
    SourceReference reference_;
};

/// Runs `operation`. If a worker rejects the source module, runs it again against the model.
template <class Operation>
auto withSourceFallback(SourceReferenceCache& referenceCache, const Operation& operation) {
    try {
        return operation();
    } catch (const ModuleRejected& error) {
        if (!referenceCache.rejectLastReference(error.what()))
            throw;
    }
    return operation();
}

} // namespace lw
