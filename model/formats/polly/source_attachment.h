#pragma once

#include "model/formats/common/read_options.h"

namespace lw {

/// Returns `jscop` with the bodies of the same SCoP in the C or IR file at `path`, whose contents
/// are `bytes`. The bodies become part of the program's text, so they are saved and exported with
/// it. Its saved steps are kept. Throws InputError, naming the file, unless exactly one SCoP
/// matches.
std::shared_ptr<const Program> attachSource(const Program& jscop, const std::string& bytes,
                                            const std::filesystem::path& path,
                                            const ReadOptions& options);

} // namespace lw
