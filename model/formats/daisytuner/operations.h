// Tasklet codes. An operation is named by its operator or function in C, where C has one.
#pragma once

#include "model/expression/expression.h"
#include "model/formats/daisytuner/format_version.h"

namespace lw::daisytuner {

/// Throws InputError if `operands` are invalid for `operation`, and Unliftable for an unknown
/// operation.
Expression buildOperation(const std::string& operation, std::vector<Expression> operands);

Expression buildTaskletValue(FormatVersion formatVersion, long code,
                             std::vector<Expression> operands);

/// The code for `operation` on operands of `type`, if there is one.
std::optional<long> findTaskletCode(FormatVersion formatVersion, const std::string& operation,
                                    ScalarType type);

} // namespace lw::daisytuner
