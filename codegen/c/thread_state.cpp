#include "codegen/c/thread_state.h"

#include "codegen/c/c_prelude.h"
#include "codegen/c/openmp.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace lw {
namespace {

// The state is one word with the control bits and the exception flags. All threads have the same
// control bits, so a bitwise or merges their flags.
constexpr const char* getFpStateDefinition =
    R"(static inline unsigned long long get_fp_state(void) {
#if !defined(_OPENMP)
  return 0;
#elif defined(__SSE2_MATH__)
  return __builtin_ia32_stmxcsr();
#elif defined(__aarch64__)
  unsigned long long control, flags;
  __asm__ volatile("mrs %0, fpcr; mrs %1, fpsr" : "=r"(control), "=r"(flags));
  return control << 32 | flags;
#else
  extern int get_rounding(void) __asm__("fegetround");
  extern int get_flags(int) __asm__("fetestexcept");
  return (unsigned long long)get_rounding() << 32 | (unsigned)get_flags(-1);
#endif
}
)";

constexpr const char* swapFpStateDefinition = R"(#ifdef _OPENMP
__attribute__((noinline))
#endif
static unsigned long long swap_fp_state(unsigned long long state) {
  const unsigned long long previous = get_fp_state();
  if (state == previous) return previous;
#if !defined(_OPENMP)
#elif defined(__SSE2_MATH__)
  __builtin_ia32_ldmxcsr((unsigned)state);
#elif defined(__aarch64__)
  __asm__ volatile("msr fpcr, %0; msr fpsr, %1" : : "r"(state >> 32), "r"(state & 0xffffffff));
#else
  extern int set_rounding(int) __asm__("fesetround");
  extern int clear_flags(int) __asm__("feclearexcept");
  extern int raise_flags(int) __asm__("feraiseexcept");
  set_rounding((int)(state >> 32));
  clear_flags(-1);
  raise_flags((int)state);
#endif
  return previous;
}
)";

constexpr const char* mergeFpStateDefinition =
    R"(static inline void merge_fp_state(unsigned long long *merged, unsigned long long initial,
                                  unsigned long long state) {
  if (state != initial) __atomic_fetch_or(merged, state, __ATOMIC_RELAXED);
}
)";

constexpr const char* errnoAddressDefinition = R"(#if defined(__linux__) && !defined(__ANDROID__)
extern int *errno_address(void) __asm__("__errno_location") __attribute__((const));
#else
static inline int *errno_address(void) { static __thread int unused; return &unused; }
#endif
)";

constexpr const char* swapErrnoDefinition = R"(static inline int swap_errno(int code) {
  const int previous = *errno_address();
  *errno_address() = code;
  return previous;
}
)";

constexpr const char* mathSetsErrnoDefinition = R"(#ifdef __NO_MATH_ERRNO__
#define MATH_SETS_ERRNO 0
#else
#define MATH_SETS_ERRNO 1
#endif
)";

constexpr const char* keepLaterErrorDefinition =
    R"(static inline void keep_later_error(math_error *latest, const math_error *other) {{
  int d = 0;
  while (d < {} && other->time[d] == latest->time[d]) d++;
  // Only EDOM and ERANGE come from math functions. The OpenMP runtime may leave other codes.
  if ((other->code == 33 || other->code == 34) &&
      (!latest->code || other->time[d] >= latest->time[d]))
    *latest = *other;
}}
)";

constexpr const char* mergeErrorsDefinition =
    R"(static inline void merge_errors(math_error *merged, const math_error *other) {
  if (!other->code) return;
#ifdef _OPENMP
#pragma omp critical(loopwright_errno)
#endif
  keep_later_error(merged, other);
}
)";

constexpr const char* trackErrnoDefinition =
    R"(static inline __attribute__((always_inline)) {0} {1}({0} result, math_error *latest, long {2}) {{
  if (MATH_SETS_ERRNO && __builtin_expect(*errno_address() != 0, 0)) {{
    const math_error current = {{swap_errno(0), {{{3}}}}};
    keep_later_error(latest, &current);
  }}
  return result;
}}
)";

CodeLines surroundLines(const std::vector<std::string>& prologue, CodeLines body,
                        const std::vector<std::string>& epilogue) {
    CodeLines lines;
    for (const std::string& text : prologue)
        lines.push_back({text});
    appendLines(lines, std::move(body));
    for (const std::string& text : epilogue)
        lines.push_back({text});
    return lines;
}

} // namespace

std::map<std::string, std::string> defineThreadStateHelpers(std::size_t timeLength) {
    std::map<std::string, std::string> definitions{
        {"get_fp_state", getFpStateDefinition},
        {"swap_fp_state", swapFpStateDefinition},
        {"merge_fp_state", mergeFpStateDefinition},
        {"errno_address", errnoAddressDefinition},
        {"swap_errno", swapErrnoDefinition},
        {"MATH_SETS_ERRNO", mathSetsErrnoDefinition},
        {"math_error",
         fmt::format("typedef struct {{ int code; long time[{}]; }} math_error;\n", timeLength)},
        {"keep_later_error", fmt::format(keepLaterErrorDefinition, timeLength - 1)},
        {"merge_errors", mergeErrorsDefinition}};
    std::vector<std::string> timeParameters;
    while (timeParameters.size() < timeLength)
        timeParameters.push_back(fmt::format("time{}", timeParameters.size()));
    for (const ScalarType type : {ScalarType::Float, ScalarType::Double}) {
        const std::string name = getHelperFunctionName("track_errno", type);
        definitions[name] =
            fmt::format(trackErrnoDefinition, getCTypeName(type), name,
                        joinStrings(timeParameters, ", long "), joinStrings(timeParameters, ", "));
    }
    return definitions;
}

std::set<std::string> getThreadStateVariables() {
    return {mathErrorsName, "team_errors", "saved_errno", "caller_fp", "merged_fp", "thread_fp"};
}

CText trackErrno(const CText& call, ScalarType type, const std::vector<CText>& time) {
    std::vector<std::string> arguments{call.text, mathErrorsName};
    std::ranges::transform(time, std::back_inserter(arguments), &CText::text);
    return {fmt::format("{}({})", getHelperFunctionName("track_errno", type),
                        joinStrings(arguments, ", "))};
}

CodeLines preserveErrno(CodeLines body) {
    const std::set<std::string> usedIdentifiers = collectLineIdentifiers(body);
    const std::string saveStatement = "const int saved_errno = swap_errno(0);";
    const std::string restoreStatement = "swap_errno(saved_errno);";
    if (usedIdentifiers.contains(mathErrorsName))
        return surroundLines({saveStatement, "math_error math_errors[1] = {{0, {0}}};"},
                             std::move(body),
                             {"swap_errno(math_errors->code ? math_errors->code : saved_errno);"});
    // The allocator and the OpenMP runtime may change errno although they succeed.
    if (usedIdentifiers.contains("__builtin_malloc"))
        return surroundLines({saveStatement}, std::move(body), {restoreStatement});
    if (usedIdentifiers.contains("_OPENMP"))
        return surroundLines({"#ifdef _OPENMP", saveStatement, "#endif"}, std::move(body),
                             {"#ifdef _OPENMP", restoreStatement, "#endif"});
    return body;
}

CodeLines makeParallelRegion(CodeLines body, bool sharesFloatingPointState) {
    const bool tracksErrno = collectLineIdentifiers(body).contains(mathErrorsName);
    if (tracksErrno)
        body = surroundLines(
            {"const int saved_errno = swap_errno(0);", "math_error math_errors[1] = {{0, {0}}};"},
            std::move(body),
            {"merge_errors(team_errors, math_errors);", "swap_errno(saved_errno);"});
    if (sharesFloatingPointState)
        body = surroundLines({"const unsigned long long thread_fp = swap_fp_state(caller_fp);"},
                             std::move(body),
                             {"merge_fp_state(&merged_fp, caller_fp, swap_fp_state(thread_fp));"});
    CodeLines region = prependOpenMpDirective("parallel", makeBlock({}, std::move(body), true));
    if (tracksErrno)
        region =
            surroundLines({"math_error *const team_errors = math_errors;"}, std::move(region), {});
    if (sharesFloatingPointState)
        region = surroundLines({"const unsigned long long caller_fp = get_fp_state();",
                                "unsigned long long merged_fp = caller_fp;"},
                               std::move(region), {"swap_fp_state(merged_fp);"});
    return tracksErrno || sharesFloatingPointState ? makeBlock({}, std::move(region), true)
                                                   : region;
}

} // namespace lw
