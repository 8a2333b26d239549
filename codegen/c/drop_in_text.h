// The three insertions that replace one nest of the user's file with scheduled code.
#pragma once

#include "codegen/c/checked_call.h"

namespace lw {

/// Complete lines, terminated by newlines and without export markers.
struct DropInText {
    std::string helperDefinitions; ///< Inserted before the enclosing function.
    std::string prologue;          ///< Precedes the nest; its last line opens the fallback block.
    std::string epilogue;          ///< One line after the nest.
    std::vector<std::optional<ScheduleNode>> lineRegions; ///< See GeneratedCode::lineRegions.
};

/// `functionName` names the wrapper function and prefixes all other generated names. Unless
/// `firstLineNumber` is zero, #line directives number the generated code from it. Throws
/// InputError.
DropInText formatDropIn(const Program& program, const Variant& variant,
                        const std::string& functionName, UnknownOverlapPolicy overlapPolicy,
                        std::size_t firstLineNumber = 0);

/// The indentation of the nest's first line that is not a directive.
std::string findIndentation(const std::string& text, const CKernel& nest);

} // namespace lw
