// The information needed to import a kernel back into the Polly build that detected it.
#pragma once

#include "model/formats/polly/polly_build.h"
#include "model/history/exploration.h"

namespace lw {

struct PollyRegion {
    std::string kernelName; ///< Kernel::name
    std::string fileName;   ///< The one that Polly looks for.
    bool isOnlyScop = true; ///< Its function has no other SCoP.
    Json jscop;             ///< Polly's export, with the lifted bodies.
    /// By file name: the JSCoP of each other region that Polly's options cannot exclude.
    Json siblingRegions = Json::object();
};

/// How the kernel of a JSCoP file corresponds to the SCoP in the source that was attached to it.
struct SourceAttachment {
    std::vector<std::size_t> parameterIndices; ///< For each of the SCoP's parameters, the kernel's.
    std::vector<std::string> arrayNames;       ///< For the kernel's first arrays, the SCoP's names.
    bool isSimplified = false; ///< The file matches the SCoP after Polly's simplifications.
    bool isImportable = false; ///< Polly would import the file for that region of that build.
};

/// The payload of a program whose kernels Polly found, or to which a source is attached.
struct IrSource {
    PollyBuild build;
    std::vector<PollyRegion> regions;
    std::optional<std::string> attachedSource; ///< The contents, if they are not Program::text.
    std::optional<SourceAttachment> attachment;
    std::size_t compileEntryCount = 0; ///< See SourceBuild.
    bool hasFastContraction = false;   ///< See SourceBuild.

    bool isImportable() const { return !attachment || attachment->isImportable; }
};

/// Null unless the program has an IrSource that Polly can import the kernel into.
const PollyRegion* findPollyRegion(const Exploration& exploration);

} // namespace lw
