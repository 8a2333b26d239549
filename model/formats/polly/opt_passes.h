#pragma once

namespace lw {

/// The `opt -passes` pipeline that canonicalizes any IR, optimized or not, for Polly. Blocks get
/// names, because Polly can be restricted to one region only by name.
inline constexpr const char* canonicalizationPasses =
    "forceattrs,function(instnamer,sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,"
    "simplifycfg,loop(loop-rotate),instcombine<no-verify-fixpoint>,loop(indvars),loop-simplify,"
    "instnamer)";

inline constexpr const char* importPass = "polly-custom<import-jscop;ast;codegen>";
inline constexpr const char* prepareAndImportPass =
    "polly-custom<prepare;import-jscop;ast;codegen>";

} // namespace lw
