// The two pass pipelines that run Polly: clang's for C, and opt's for IR.
#pragma once

#include "app/frontends/polly/scop_finder.h"

namespace lw {

struct PipelineJob {
    std::string path;
    std::string contents;
    std::string pipeline;           ///< As in PollyBuild.
    std::vector<std::string> flags; ///< For Clang.
    /// Runs instead of Polly. If it is not set, Polly itself runs and imports the JSCoP file.
    std::optional<ScopFinder> finder;
};

// Both throw InputError, with the line number.
void runClangPipeline(const PipelineJob& job);
void runOptPipeline(const PipelineJob& job);

} // namespace lw
