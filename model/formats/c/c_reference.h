// The reference implementation of a C nest is its source text, compiled in its original file and
// function with the file's flags. A harness around the text initializes the nest's variables. The
// drop-in export is run the same way.
#pragma once

#include "model/formats/common/reference.h"

namespace lw {

struct RegionEdit {
    std::string helperCode;  ///< Inserted before the enclosing function.
    std::string replacement; ///< Replaces the nest's text. If empty, the text is kept.
    bool trapsOnUndefinedBehavior = false;
    bool hasLineTables = false; ///< For the profiler.
};

/// `kernel` is one of the program's entries. Throws ReferenceUnavailable or Cancelled.
ReferenceModule compileCRegion(const Program& program, const Kernel& kernel, const RegionEdit& edit,
                               const ToolRunner& runTool, const std::stop_token& stopToken);

} // namespace lw
