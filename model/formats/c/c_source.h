// Maps the kernels of a C file to its source text.
#pragma once

#include "model/formats/c/bindings.h"
#include "model/formats/common/source_outline.h"
#include "model/history/program.h"

#include <set>

namespace lw {

/// Offsets in Program::text.
struct ByteRange {
    std::size_t begin = 0;
    std::size_t end = 0;
};

/// C code that computes the range of an array's first subscript. It widens the interval from
/// `firstVariable` to `endVariable`, which both start at zero.
struct SubscriptScan {
    std::string firstVariable;
    std::string endVariable;
    std::vector<std::string> codeLines;
};

struct CKernel {
    std::string name;
    std::string functionName;
    LineRange lines;
    ByteRange textRange;
    std::optional<ByteRange>
        scopPragmaRange; ///< From `#pragma scop` to the end of `#pragma endscop`.
    /// The offset at which helper functions for the nest may be inserted.
    std::size_t helperOffset = 0;

    /// One for each of the kernel's leading parameters. The remaining parameters are products or
    /// unknown array lengths.
    std::vector<Binding> parameterBindings;
    std::vector<ScalarType> parameterTypes;
    std::vector<Binding> arrayBindings; ///< One for each argument array.
    std::vector<Assumption> assumptions;
    std::string
        checksum; ///< Covers the tokens of the nest and of the functions and tables it inlines.
    /// For each of Binding::basePointers that the nest dereferences only conditionally, in order of
    /// first use: the pointer and the C condition under which it is dereferenced. If the condition
    /// is false, the pointer may be invalid.
    std::vector<std::pair<std::string, std::string>> basePointerConditions;

    /// Lines of C that assign their exit values to the induction variables that are read after the
    /// nest.
    std::vector<std::string> exitValueLines;
    std::set<std::string> liveOutInductionVariables; ///< The variables that those lines assign.
    /// The arrays whose first subscript depends on data and is not bounded by a C type, each with
    /// the scan that computes its range, if there is one.
    std::map<std::size_t, std::optional<SubscriptScan>> unboundedArrays;
    std::set<std::size_t> narrowIndexArrays; ///< Their subscripts are computed in 32 bits.
    bool hasStrictAliasing = true;    ///< Arrays of different types may be assumed to be disjoint.
    bool hasUnsignedVariable = false; ///< If true, a negative flat subscript may have wrapped.

    /// A C expression for the thread count that the `num_threads` and `if` clauses of the nest's
    /// OpenMP directive request; 0 means the default. Empty if there are no such clauses.
    std::string threadCountExpression;
    /// The nest has an OpenMP loop that is not proved parallel, and so is modelled as sequential.
    bool hasUnmodelledThreads = false;
    bool isFromExport = false; ///< The file that was opened is an export that replaced this nest.

    /// Why the nest cannot be compiled in isolation. Usually empty.
    std::string referenceUnavailableReason;
    std::vector<ByteRange> outerDirectives; ///< The OpenMP directives that enclose the nest.
};

/// The payload of a C program.
struct CSource {
    bool isCxx = false;
    /// Why Clang could not parse the text of a saved file again. Empty if it has just parsed the
    /// text.
    std::string staleReason;
    bool hasAssumptions = true;                 ///< False for files saved by an earlier version.
    std::filesystem::path path;                 ///< The file's path at the time it was parsed.
    std::vector<std::string> flags;             ///< The flags that were passed to Clang.
    std::vector<std::filesystem::path> headers; ///< The included non-system headers.
    std::set<std::string> macros;
    std::set<std::string> prefixedIdentifiers; ///< The identifiers that begin with "lw".
    std::vector<CKernel> kernels;              ///< In source order.
    std::vector<UnmodelledLoop> unmodelledLoops;
    std::size_t compileEntryCount = 0; ///< See SourceBuild.
    bool hasFastContraction = false;   ///< See SourceBuild.
};

/// Throws InputError if no kernel is called `name`.
const CKernel& findKernel(const CSource& source, const std::string& name);

} // namespace lw
