// LLVM IR, and C as Polly sees it. Polly runs in loopwright-polly, whose output is JSON:
//
//     scops        [{function, file, alone, jscop, lifted, companions, assumed, products}]
//     rejected     [{function, loop, reason}], the outermost loops that are in no SCoP
//     disassembly  only for bitcode
//     build        a PollyBuild, which is added here
#pragma once

#include "model/formats/common/reference.h"
#include "model/formats/polly/ir_source.h"

namespace lw {

/// Runs the Polly front end on `bytes`, which are LLVM IR or C. Throws as Format::read does.
Json runPollyFrontend(const std::string& bytes, const std::filesystem::path& path,
                      const ReadOptions& options);

/// Likewise for a given `build`. `mode` is "find" or "find-simplified".
Json runPollyFrontend(const PollyBuild& build, const std::string& mode, const std::string& bytes,
                      const ReadOptions& options);

/// Each kernel is named after its function, with a number appended if the function has several.
std::vector<PollyRegion> readPollyRegions(const Json& frontendOutput);

/// The deepest nest becomes the first entry. Validates all of `frontendOutput`, since saved
/// explorations contain it too. The program's `text` is set only for bitcode, to the disassembly.
/// Throws InputError unless there is a kernel.
Program readIr(Json frontendOutput);

/// As buildReference. None for a JSCoP file without an attached source.
std::optional<ReferenceModule> buildPollyReference(const Program& program, const Kernel& kernel,
                                                   const ToolRunner& runTool,
                                                   const std::stop_token& stopToken);

} // namespace lw
