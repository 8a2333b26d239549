// Vector types and their operations, in C that Clang and GCC accept for any target.
#pragma once

#include "model/expression/scalar_type.h"

#include <map>
#include <string>

namespace lw {

inline constexpr std::string_view targetHasFmaDirective =
    "#if defined(__FMA__) || defined(__ARM_FEATURE_FMA) || defined(__FP_FAST_FMA)";
/// Before generated code, makes that condition false, so that each product is rounded.
inline constexpr std::string_view disableFmaDirectives =
    "#undef __FMA__\n#undef __ARM_FEATURE_FMA\n#undef __FP_FAST_FMA\n";

/// Vectors wider than the target's are passed only to functions that are inlined.
inline constexpr std::string_view vectorPreamble = "#pragma GCC diagnostic ignored \"-Wpsabi\"\n";

/// Each lane of a mask is -1 or 0.
inline constexpr ScalarType maskType = ScalarType::Int32;

/// The largest N for which `load_everyN` and `deinterleaveN` exist. Both load every Nth element of
/// a row; `deinterleaveN` also reads the elements in between.
inline constexpr long maxInterleaveStride = 4;

/// Such as "f32x16". An operation on that type is called, say, "load_f32x16".
std::string formatVectorTypeName(ScalarType type, long width);

/// Returns the definitions of all vector types and operations of `width`, keyed by name. With
/// `usesBuildContraction`, a contracted multiply-add is a plain `a * b + c`, subject to the build's
/// -ffp-contract.
std::map<std::string, std::string> buildVectorDefinitions(long width, bool usesBuildContraction);

} // namespace lw
