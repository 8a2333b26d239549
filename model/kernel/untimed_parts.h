// The parts of a program that a run does not execute as the user's build would. An opaque statement
// is omitted, and a BLAS call runs as plain loops. Every report of a time must name them.
#pragma once

#include "model/kernel/kernel.h"

namespace lw {

/// Why `kernel` cannot be run even in part; empty if it can. A kernel with an opaque statement runs
/// without that statement, provided that some loop has a lifted one.
std::string findRunBlocker(const Kernel& kernel);

/// The indices of the opaque statements.
std::set<std::size_t> findOmittedStatements(const Kernel& kernel);

/// Such as "S1, S3", or "S1, S3, S4 and 7 more". Empty if `statements` is.
std::string formatStatementLabels(const Kernel& kernel, const std::set<std::size_t>& statements);

/// A sentence that names the opaque statements and says that times exclude them; empty if there are
/// none.
std::string describeOmittedStatements(const Kernel& kernel);

bool isAccessedByOmittedStatement(const Kernel& kernel, std::size_t array);

/// The arrays that get the same contents in a run of `kernel` and in that of any of its variants.
struct InterfaceArrays {
    /// The arguments, and then the temporaries whose final values an opaque statement would read.
    std::vector<std::size_t> compared;
    /// The other temporaries that opaque statements access.
    std::vector<std::size_t> inputOnly;
};
InterfaceArrays findInterfaceArrays(const Kernel& kernel);

/// The statements of BLAS calls that an export of `variant` would write as loops, because steps
/// have changed them.
std::set<std::size_t> findReplacedBlasStatements(const Variant& variant);

/// The statements of BLAS calls that no step has changed.
std::set<std::size_t> findKeptBlasStatements(const Variant& variant);

/// Such as "MatMul (S0, S1)".
std::string formatBlasCalls(const Kernel& kernel, const std::set<std::size_t>& statements);

/// Sentences that say how the BLAS calls of `variant` are timed; empty if it has none.
std::string describeBlasTiming(const Variant& variant);

} // namespace lw
