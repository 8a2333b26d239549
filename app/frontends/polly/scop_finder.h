// Polly's phases up to the point where it would import a JSCoP file.
#pragma once

#include "model/support/json_input.h"

#include <llvm/IR/PassManager.h>

namespace lw {

struct ScopFinder : llvm::PassInfoMixin<ScopFinder> {
    /// Appends to the arrays "scops" and "rejected" of `output`, which llvm.h describes.
    llvm::PreservedAnalyses run(llvm::Function& function,
                                llvm::FunctionAnalysisManager& analyses) const;

    Json* output = nullptr;
    bool runsPreparation = true;     ///< True for Polly's own pipelines, but not `polly-custom`.
    bool runsSimplification = false; ///< Continue to the point where Polly exports by default.
    /// If set, `output` gets only "reference" or "reference_error", for the SCoP that the request's
    /// "file" names.
    std::optional<Json> referenceRequest;
    /// If set, the function is the skeleton of this request, and `output` gets only "optimizer".
    std::optional<Json> optimizerRequest;
};

} // namespace lw
