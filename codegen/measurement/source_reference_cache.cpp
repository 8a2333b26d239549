#include "codegen/measurement/source_reference_cache.h"

#include "model/support/errors.h"

namespace lw {

SourceReference SourceReferenceCache::getReference(const RunOptions& options,
                                                   const std::string& kernelName,
                                                   const std::stop_token& stopToken) {
    if (options.program == program_ && kernelName == kernelName_)
        return reference_;
    clear();
    try {
        reference_.module =
            buildReference(*options.program, *findEntry(*options.program, kernelName).kernel,
                           options.runTool, stopToken);
    } catch (const ReferenceUnavailable& error) {
        reference_.unavailableReason = error.what();
    } catch (const LimitExceeded& error) {
        reference_.unavailableReason = error.what();
    }
    program_ = options.program;
    kernelName_ = kernelName;
    return reference_;
}

bool SourceReferenceCache::rejectLastReference(const std::string& reason) {
    if (!reference_.module)
        return false;
    reference_ = {std::nullopt, reason};
    return true;
}

} // namespace lw
