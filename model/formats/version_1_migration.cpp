#include "model/formats/version_1_migration.h"

#include <array>
#include <span>

namespace lw {
namespace {

// The enumerators in their order in version 1. These lists must never follow the enums.
constexpr std::array version1Types{"int8",   "uint8", "int16",  "uint16", "int32",
                                   "uint32", "int64", "uint64", "float",  "double"};
constexpr std::array version1ExpressionKinds{"constant",  "element",  "local", "iterator",
                                             "parameter", "variable", "unary", "binary",
                                             "select",    "cast",     "call"};
constexpr std::array version1StmtKinds{"assign", "loop", "branch"};
constexpr std::array version1AliasClasses{"local", "register", "object", "restrict",
                                          "unrestricted"};

void replaceOrdinal(Json& value, std::span<const char* const> names) {
    if (value.is_number_unsigned() && value.get<std::size_t>() < names.size())
        value = names[value.get<std::size_t>()];
}

template <class Visitor>
void visitMember(Json& object, const char* key, const Visitor& visitor) {
    if (object.contains(key))
        visitor(object[key]);
}

template <class Visitor>
void visitElements(Json& object, const char* key, const Visitor& visitor) {
    visitMember(object, key, [&](Json& array) { std::ranges::for_each(array, visitor); });
}

void migrateExpression(Json& nodes) {
    for (Json& node : nodes)
        if (node.is_array() && node.size() >= 2) {
            replaceOrdinal(node[0], version1ExpressionKinds);
            replaceOrdinal(node[1], version1Types);
        }
}

void migrateStmt(Json& stmt) {
    visitMember(stmt, "kind", [](Json& kind) { replaceOrdinal(kind, version1StmtKinds); });
    for (const char* key : {"target", "value", "condition"})
        visitMember(stmt, key, migrateExpression);
    for (const char* key : {"body", "otherwise"})
        visitElements(stmt, key, migrateStmt);
}

void migrateRoutine(Json& routine) {
    visitElements(routine, "variables", [](Json& variable) {
        visitMember(variable, "type", [](Json& type) { replaceOrdinal(type, version1Types); });
        visitElements(variable, "sizes", migrateExpression);
    });
    visitElements(routine, "assumptions", migrateExpression);
    visitElements(routine, "body", migrateStmt);
}

/// Routines and bindings occur at any depth, under the keys "routine" and "reach".
void migrateRecursively(Json& value) {
    if (!value.is_structured())
        return;
    for (const auto& [key, member] : value.items())
        if (key == "routine")
            migrateRoutine(member);
        else if (key == "reach")
            replaceOrdinal(member, version1AliasClasses);
        else
            migrateRecursively(member);
}

} // namespace

Json replaceEnumOrdinals(Json frontendOutput) {
    migrateRecursively(frontendOutput);
    return frontendOutput;
}

} // namespace lw
