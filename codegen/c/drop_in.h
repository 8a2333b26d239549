// The user's own C file, with scheduled nests in place of the original ones:
//
//     static int lw_f(long n, void *A) { checks; the generated code; return 1; }
//     void f(int n, double *A) {
//       if (guards && lw_f(n, A)) { final loop index values } else { the original nest }
//     }
#pragma once

#include "model/formats/c/c_reference.h"
#include "model/history/history.h"

namespace lw {

/// Whether the program was read from C, so that its export replaces nests in its own file.
bool hasDropInExport(const Program& program);

/// Returns the text that "Export C" writes: for a C file, that file with the kernels of
/// listExportedKernels replaced; otherwise the kernel alone. The caller must check that the current
/// variant is legal. Throws InputError or LimitExceeded.
std::string buildExportedSource(const History& history);

/// Likewise, for a caller that has the result of listExportedKernels.
std::string buildExportedSource(const Exploration& currentExploration,
                                const std::vector<Exploration>& exportedKernels);

/// Builds the export of one kernel of a C file, instrumented to report to the worker when it falls
/// back to the original nest.
RegionEdit buildMeasuredDropIn(const Program& program, const Variant& variant);

struct ProfiledDropIn {
    /// Above the line numbers of any source file, so that the two cannot be confused.
    static constexpr std::size_t firstLineNumber = 100'000'000;

    RegionEdit edit;
    /// GeneratedCode::lineRegions, for the lines from `firstLineNumber` on.
    std::vector<std::optional<ScheduleNode>> lineRegions;
};

/// Like buildMeasuredDropIn, with line tables.
ProfiledDropIn buildProfiledDropIn(const Program& program, const Variant& variant);

} // namespace lw
