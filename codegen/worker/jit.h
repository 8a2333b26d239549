#pragma once

#include <memory>
#include <string>

namespace lw {

class LineTable;

/// Compiled code, loaded into this process for as long as the object lives.
class LoadedKernel {
public:
    /// Throws ForbiddenCode or std::runtime_error.
    explicit LoadedKernel(const std::string& source, bool isLlvmIr = false,
                          bool hasLineTable = false);

    void operator()(const long* sizes, void** arrays) const { entry_(sizes, arrays); }

    /// Null unless the constructor was given `hasLineTable`.
    const LineTable* getLineTable() const { return lineTable_.get(); }

    /// Whether the code calls loopwright_start_timer, and so has a setup that is not timed.
    bool callsStartTimer() const { return callsStartTimer_; }

private:
    std::shared_ptr<void> jit_;
    void (*entry_)(const long*, void**) = nullptr;
    std::shared_ptr<const LineTable> lineTable_;
    bool callsStartTimer_ = false;
};

} // namespace lw
