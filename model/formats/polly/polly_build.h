// The pass pipeline and flags with which a file is compiled for Polly. Opening, verification and
// the displayed commands all use the same ones, since a JSCoP file matches only the IR that it was
// exported from.
#pragma once

#include "model/formats/common/read_options.h"
#include "model/support/json_input.h"

namespace lw {

struct PollyBuild {
    std::string path;
    /// For C, a value of -polly-position: "early" or "before-vectorizer". For IR, "prepared" by the
    /// passes of opt_passes.h, or "as-is".
    std::string pipeline;
    std::vector<std::string> userFlags; ///< Unfiltered; not all of them are used.

    bool isClang() const { return pipeline == "early" || pipeline == "before-vectorizer"; }
};

/// Polly's position is "early", unless the file's flags enable Polly and thereby determine its
/// position.
PollyBuild makeClangBuild(const std::filesystem::path& path, ReadOptions options);
PollyBuild makeOptBuild(const std::filesystem::path& path, std::string pipeline);

/// Keeps only the user flags that affect the code's semantics. None of them loads code or writes a
/// file, which matters because a saved exploration contains them.
std::vector<std::string> getPollyClangFlags(const PollyBuild& build);

/// The LLVM options that control Polly's SCoP detection.
std::vector<std::string> getDetectionOptions(const PollyBuild& build);

/// Builds a request for loopwright-polly. The front end's main.cpp lists the values of `mode`.
ToolRequest makePollyRequest(const PollyBuild& build, const std::string& mode, std::string contents,
                             const std::vector<std::string>& extraOptions = {});

Json toJson(const PollyBuild& build);
PollyBuild readPollyBuild(const JsonField& field);

} // namespace lw
