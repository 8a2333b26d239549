// Turns the directives on a SCoP's scattering dimensions into annotations of a kernel's loops.
#pragma once

#include "model/formats/openscop/statement_reader.h"
#include "model/history/program.h"

namespace lw::openscop {

/// Annotates the original schedule of `kernel`. `statements` and `kernelStatements` have, for each
/// statement of `scop`, its relations and its index in `kernel`. A directive is ignored, with a
/// note, unless the dependences allow it.
std::vector<ProgramNote> applyLoopDirectives(Kernel& kernel, const Scop& scop,
                                             const std::vector<ConvertedStatement>& statements,
                                             const std::vector<std::size_t>& kernelStatements);

} // namespace lw::openscop
