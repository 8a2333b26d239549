#pragma once

#include <array>
#include <string_view>

namespace lw {

/// A function of math.h and the MLIR operation that implements it.
struct MathOperation {
    std::string_view function; ///< As math.h names it for doubles.
    std::string_view operation;
};

inline constexpr auto mathOperations = std::to_array<MathOperation>(
    {{"acos", "math.acos"},   {"asin", "math.asin"},         {"atan", "math.atan"},
     {"atan2", "math.atan2"}, {"cbrt", "math.cbrt"},         {"ceil", "math.ceil"},
     {"cos", "math.cos"},     {"copysign", "math.copysign"}, {"cosh", "math.cosh"},
     {"erf", "math.erf"},     {"exp", "math.exp"},           {"exp2", "math.exp2"},
     {"expm1", "math.expm1"}, {"fabs", "math.absf"},         {"floor", "math.floor"},
     {"fmod", "arith.remf"},  {"fmax", "arith.maxnumf"},     {"fmin", "arith.minnumf"},
     {"log", "math.log"},     {"log10", "math.log10"},       {"log1p", "math.log1p"},
     {"log2", "math.log2"},   {"pow", "math.powf"},          {"round", "math.round"},
     {"sin", "math.sin"},     {"sinh", "math.sinh"},         {"sqrt", "math.sqrt"},
     {"tan", "math.tan"},     {"tanh", "math.tanh"},         {"trunc", "math.trunc"},
     {"fma", "math.fma"}});

} // namespace lw
