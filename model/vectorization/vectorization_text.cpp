#include "model/vectorization/vectorization_text.h"

#include <fmt/core.h>

#include <algorithm>

namespace lw {

std::string_view toString(LaneAccess::Pattern pattern) {
    using enum LaneAccess::Pattern;
    switch (pattern) {
    case Constant: return "constant";
    case Contiguous: return "contiguous";
    case Reversed: return "reversed";
    case Strided: return "strided";
    case Gather: return "gather";
    case Scatter: return "scatter";
    default: return "one lane";
    }
}

std::string_view toString(LaneVariable::Role role) {
    switch (role) {
    case LaneVariable::Role::ReadOnly: return "read-only";
    case LaneVariable::Role::Private: return "private";
    case LaneVariable::Role::Parallel: return "parallel";
    case LaneVariable::Role::Reduction: return "reduction";
    default: return "dependent";
    }
}

std::string_view toString(VectorForm form) {
    switch (form) {
    case VectorForm::Instruction: return "vector";
    case VectorForm::PerLane: return "per lane";
    default: return "libmvec";
    }
}

std::string formatVectorVerdict(const VectorReport& report) {
    if (!report.isVectorizable)
        return "not vectorizable";
    if (!report.accesses.empty() &&
        std::ranges::all_of(report.accesses, [](const LaneAccess& access) {
            return access.pattern == LaneAccess::Pattern::SingleLane;
        }))
        return "vectorizable, but it would run one lane at a time";
    const std::string text = fmt::format("vectorizable, {} lanes", report.width);
    return report.maxSafeWidth ? fmt::format("{} (at most {} are safe)", text, *report.maxSafeWidth)
                               : text;
}

std::string formatAccessPattern(const LaneAccess& access) {
    return std::string(toString(access.pattern)) +
           (access.stride.empty() ? "" : " by " + access.stride);
}

std::string formatVariableRole(const LaneVariable& variable) {
    std::string text(toString(variable.role));
    if (!variable.reduction.empty())
        text += " (" + variable.reduction + ')';
    if (variable.distance)
        text += fmt::format(", distance {}", *variable.distance);
    if (variable.maxSafeWidth == 1)
        return text + ", no vector is safe";
    if (variable.maxSafeWidth)
        return text + fmt::format(", at most {} lanes", *variable.maxSafeWidth);
    return variable.distance ? text + ", any vector is safe" : text;
}

std::string formatLaneOperation(const LaneOperation& operation) {
    const bool isConversion = operation.name.contains(" to ");
    const std::string text =
        isConversion ? operation.name
                     : fmt::format("{} {}", getCTypeName(operation.type), operation.name);
    return operation.form == VectorForm::Instruction
               ? text
               : fmt::format("{} ({})", text, toString(operation.form));
}

} // namespace lw
