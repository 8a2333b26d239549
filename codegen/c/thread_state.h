// Code that replaces a C nest must read and update the calling thread's state as the nest does.
//
// - Each thread of a team runs with the caller's floating-point environment, and the exception
//   flags that it raises are propagated to the caller.
// - errno ends with the value from the last failing math call in the original order. Each call
//   that sets it is recorded with its time in the original schedule, and the latest record wins.
#pragma once

#include "codegen/c/code_lines.h"
#include "model/kernel/body_text.h"

#include <map>

namespace lw {

/// The variable of type `math_error*` that has the current thread's latest record.
inline constexpr const char* mathErrorsName = "math_errors";

/// The helpers that the functions below refer to, by name.
std::map<std::string, std::string> defineThreadStateHelpers(std::size_t timeLength);

/// The names of the local variables that the functions below declare.
std::set<std::string> getThreadStateVariables();

/// `call` with a check of errno after it. `time` is the instance's time in the original schedule.
CText trackErrno(const CText& call, ScalarType type, const std::vector<CText>& time);

/// Wraps the kernel's `body` in code that saves errno and sets its final value.
CodeLines preserveErrno(CodeLines body);

/// Wraps `body` in a parallel region whose threads inherit the caller's state and merge theirs
/// back.
CodeLines makeParallelRegion(CodeLines body, bool sharesFloatingPointState);

} // namespace lw
