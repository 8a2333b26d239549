// JSON conversion of bindings and assumptions, for the output of loopwright-clang and for saved
// files.
#pragma once

#include "model/formats/c/bindings.h"
#include "model/support/enum_names.h"

namespace lw {

/// Version 1 has no "version" key, no assumptions and none of the data needed to compile a
/// reference.
inline constexpr int clangOutputVersion = 2;

// Saved files contain these names.
inline constexpr auto aliasClassNames = std::to_array<EnumName<Binding::AliasClass>>(
    {{Binding::AliasClass::Local, "local"},
     {Binding::AliasClass::Register, "register"},
     {Binding::AliasClass::Object, "object"},
     {Binding::AliasClass::Restrict, "restrict"},
     {Binding::AliasClass::Unrestricted, "unrestricted"}});
inline constexpr auto valueKindNames = std::to_array<EnumName<Binding::ValueKind>>(
    {{Binding::ValueKind::Computed, "computed"},
     {Binding::ValueKind::Scalar, "scalar"},
     {Binding::ValueKind::Pointer, "pointer"},
     {Binding::ValueKind::Array, "array"},
     {Binding::ValueKind::TrailingArray, "trailing array"},
     {Binding::ValueKind::Constant, "constant"}});
inline constexpr auto assumptionKindNames =
    std::to_array<EnumName<Assumption::Kind>>({{Assumption::Kind::Preprocessor, "preprocessor"},
                                               {Assumption::Kind::Expression, "expression"}});

// NOLINTBEGIN(readability-identifier-naming): the JSON library finds these functions by name
inline void to_json(Json& json, const Binding& binding) {
    json = {{"text", binding.text},
            {"type", binding.elementType},
            {"reach", getEnumName(aliasClassNames, binding.aliasClass)}};
    if (binding.valueKind == Binding::ValueKind::Computed)
        return;
    json.update({{"form", getEnumName(valueKindNames, binding.valueKind)},
                 {"parameter", binding.isParameter},
                 {"underived", binding.isIndependentPointer},
                 {"copied", binding.isCopied}});
    for (const Binding::BasePointer& basePointer : binding.basePointers)
        json["owners"].push_back(
            {{"text", basePointer.text}, {"reference", basePointer.isReference}});
}

inline void from_json(const Json& json, Binding& binding) {
    binding = {json.at("text"),
               json.at("type"),
               parseEnumName(aliasClassNames, json.at("reach")),
               parseEnumName(valueKindNames, json.value("form", Json("computed"))),
               json.value("parameter", false),
               json.value("underived", false),
               json.value("copied", true)};
    for (const Json& basePointer : json.value("owners", Json::array()))
        binding.basePointers.push_back({basePointer.at("text"), basePointer.at("reference")});
}

inline void to_json(Json& json, const Assumption& assumption) {
    json = {{"kind", getEnumName(assumptionKindNames, assumption.kind)},
            {"condition", assumption.condition}};
}

inline void from_json(const Json& json, Assumption& assumption) {
    assumption = {parseEnumName(assumptionKindNames, json.at("kind")), json.at("condition")};
}
// NOLINTEND(readability-identifier-naming)

} // namespace lw
