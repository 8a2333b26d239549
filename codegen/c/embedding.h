// Adapts generated code for insertion into the user's source file.
#pragma once

#include "codegen/c/lowering.h"
#include "model/formats/c/c_source.h"

namespace lw {

/// Returns `code` followed by `wrapperDefinition`. All definitions get internal linkage and the
/// prefix `namePrefix`, the macros of `source` are undefined around them, and only explicit
/// multiply-adds may be contracted.
std::string embedGeneratedCode(const GeneratedCode& code, const std::string& wrapperDefinition,
                               const std::string& namePrefix, const CSource& source);

/// Formats arbitrary `text` as one line comment, removing anything that could continue the line.
std::string formatCommentLine(const std::string& text);

} // namespace lw
