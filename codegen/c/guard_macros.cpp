#include "codegen/c/guard_macros.h"

namespace lw {
namespace {

constexpr const char* expandsToMacro = R"(#define LW_STRINGIFY(tokens) #tokens
#define LW_EXPANDS_TO(macro, tokens) (__builtin_strcmp(LW_STRINGIFY(macro), LW_STRINGIFY(tokens)) == 0)
)";

constexpr const char* hasTypeMacroInC =
    "#define LW_HAS_TYPE(x, type) __builtin_types_compatible_p(__typeof__(x), type)\n";

constexpr const char* hasTypeMacroInCxx =
    "#define LW_HAS_TYPE(x, type) __is_same(const __typeof__(x), const type)\n";

constexpr const char* hasLengthMacro =
    "#define LW_HAS_LENGTH(array, length) (sizeof(array) == sizeof((array)[0]) * (unsigned "
    "long)(length))\n";

/// The square is rounded unless the build fuses it with the subtraction.
constexpr const char* contractionTestDefinition = R"(#ifndef LW_IS_CONTRACTING
#define LW_IS_CONTRACTING
__attribute__((unused)) static int lw_is_contracting(void) {
  const volatile double x = 1.0 + 1.0 / (1 << 30);
  return x * x - (1.0 + 1.0 / (1 << 29)) > 0;
}
#endif
)";

constexpr const char* exchangeThreadsDefinition = R"(#ifndef LW_IF_OPENMP
#ifdef _OPENMP
#define LW_IF_OPENMP(count) (count)
extern int lw_get_max_threads(void) __asm__("omp_get_max_threads");
extern void lw_set_num_threads(int) __asm__("omp_set_num_threads");
// Sets the number of threads unless `count` is 0, and returns the number before.
static int lw_exchange_threads(int count) {
  const int before = lw_get_max_threads();
  if (count > 0) lw_set_num_threads(count);
  return before;
}
#else
#define LW_IF_OPENMP(count) 0
static int lw_exchange_threads(int count) { return count; }
#endif
#endif
)";

} // namespace

std::string formatGuardDefinitions(const std::string& code, bool isCxx) {
    std::string text;
    for (const auto& [name, definition] :
         {std::pair{"LW_EXPANDS_TO", expandsToMacro},
          {"LW_HAS_TYPE", isCxx ? hasTypeMacroInCxx : hasTypeMacroInC},
          {"LW_HAS_LENGTH", hasLengthMacro},
          {"lw_is_contracting", contractionTestDefinition},
          {"LW_IF_OPENMP", exchangeThreadsDefinition}})
        if (code.contains(name))
            text += definition;
    return text;
}

} // namespace lw
