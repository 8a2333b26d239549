// The wrapper function between the user's code and a generated kernel. It checks the kernel's
// assumptions (its context, and that no arrays overlap) and allocates its scratch arrays.
#pragma once

#include "codegen/c/lowering.h"
#include "model/formats/c/c_source.h"

namespace lw {

struct CheckedCall {
    std::string definition;
    /// Uses the user's identifiers. Evaluates to false, without side effects, if a check fails.
    std::string callExpression;
    std::vector<std::string> preconditions; ///< Must hold before the call is evaluated.
    std::vector<SubscriptScan> scans;       ///< Must run before the call.
    std::vector<std::string> copyInLines;   ///< Copy `register` variables to temporaries.
    std::vector<std::string> copyOutLines;  ///< Copy the temporaries back.
};

/// What to do if no run-time check can decide whether two arrays overlap.
enum class UnknownOverlapPolicy : std::uint8_t {
    Reject,
    AssumeNone, ///< For a measurement, whose arrays are disjoint.
};

/// Throws InputError.
CheckedCall buildCheckedCall(const Variant& variant, const GeneratedCode& code, const CKernel& nest,
                             const std::string& functionName, UnknownOverlapPolicy overlapPolicy);

} // namespace lw
