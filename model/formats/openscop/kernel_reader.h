// Builds a kernel from each SCoP of a file.
#pragma once

#include "model/formats/openscop/statement_reader.h"
#include "model/history/program.h"

namespace lw::openscop {

/// Where a statement of the kernel came from.
struct StatementSource {
    std::size_t index = 0;                  ///< In Scop::statements.
    std::vector<std::string> iteratorNames; ///< As in the file; empty where it has none.
    std::vector<ScopAccess> accesses;       ///< All that the file lists, in its order.
};

struct ScopSource {
    Scop scop;
    std::string kernelName;
    std::vector<StatementSource> statements;
    Schedule schedule; ///< The order and the annotations that the file specifies.
};

/// The payload of a program: the SCoPs that became kernels, in file order.
using ScopSources = std::vector<ScopSource>;

/// A SCoP that cannot be modelled becomes a note, unless it is the only one left. A file's only
/// SCoP gives the kernel `name`. Throws InputError or LimitExceeded.
Program readScopProgram(std::string_view text, const std::string& name);

} // namespace lw::openscop
